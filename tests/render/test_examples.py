"""Both variants of each example render the same image, with different counter values."""

import re

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("example", "counter", "before", "after"),
    [
        ("draw_list.py", "draw_calls", 50_000, pytest.approx(1000, rel=0.1)),
        ("atlas.py", "draw_calls", 500, 1),
        ("stream_buffer.py", "objects_made", 800, 0),
    ],
)
def test_optimized_variant_renders_the_same_with_fewer_calls(
    project, display, example, counter, before, after
):
    checksums, counts = [], []
    for variant in ("before", "after"):
        checksums.append(
            project.run("--gpu", ROOT / "examples" / example, variant, 4, env=display).stdout
        )
        counts.append(project.report()["counters"][counter]["last"])
    assert checksums[0].startswith("Checksum") and checksums[0] == checksums[1]
    assert counts == [before, after]


def test_documented_pygame_examples_run(project, images):
    images.add_image("enemies/bat.png")
    blocks = re.findall(
        r"```python\n(import.*?)```", (ROOT / "docs/render.md").read_text("utf-8"), re.DOTALL
    )
    project.write("\n".join([*blocks, "print(screen.get_at((325, 225))[:3], bat.size)"]))
    assert project.python("game.py").stdout == "(255, 215, 0) (9, 7)\n"
