"""The GL filter on arcade's examples, or on others: `gl_filter.py [pixels | time] [EXAMPLE...]`.

An example is a module's name or a script's path. It needs a display. With PYGLET_DEBUG_GL=0 pyglet
makes no error checks, which is the filter's harder case.
"""

import os
import sys
from pathlib import Path

import measuring

DRIVER = Path(__file__).parent.parent / "tests/render/gl_filter/programs/example_runner.py"
MENU = Path(__file__).parent.parent / "examples" / "gl_filter.py"
EXAMPLES = [
    f"arcade.examples.{name}"
    for name in (
        "sprite_collect_coins drawing_text_objects drawing_primitives shapes happy_face "
        "light_demo minimap_camera tetris gui.2_widgets gui.3_buttons "
        "platform_tutorial.14_multiple_levels"
    ).split()
]
_SEARCH_PATH = [Path(sys.prefix, "separate", "arcade"), os.environ.get("PYTHONPATH", "")]
ARCADE = {"PYTHONPATH": os.pathsep.join(map(str, _SEARCH_PATH))}


def run_example(variant, frames, example):
    return measuring.run_python(DRIVER, variant, frames, example, env=ARCADE)


def get_example_name(example):
    return Path(example).name.removeprefix("arcade.examples.")


def main(part="all", *examples):
    if part != "time":
        measuring.print_heading(
            "Frames of 8 whose pixels differ, and the state calls that reach OpenGL"
        )
        for example in examples or (*EXAMPLES, MENU):
            plain, filtered = (
                run_example(variant, 8, example) for variant in ("plain", "filtered")
            )
            pairs = list(zip(plain["hashes"], filtered["hashes"], strict=True))
            assert any(plain["hashes"]), f"{example} drew nothing"
            measuring.print_row(
                f"{get_example_name(example)}: differing",
                sum(a != b for a, b in pairs),
                0,
                "frames",
            )
            passed = 1 - filtered["skipped"] / filtered["calls"]
            target = 0.333 if example == MENU else None
            measuring.print_row(
                f"  of {filtered['calls'] // 8:,} calls a frame", passed, target, "pass"
            )
    if part != "pixels":
        measuring.print_heading("A frame's time before the present, filtered over plain")
        for example in examples or (*EXAMPLES, MENU):
            times = run_example("timed", os.environ.get("FRAMES", 200), example)
            label = f"{get_example_name(example)}: {times['plain_ms']:.2f} ms"
            measuring.print_row(label, times["filtered_ms"] / times["plain_ms"], 1, "times")


if __name__ == "__main__":
    main(*sys.argv[1:])
