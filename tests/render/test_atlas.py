import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from framemeter.render import Atlas, AtlasError
from framemeter.render.atlas_layout import get_bounding_size, pack_rectangles


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), max_size=80), st.integers(40, 200)
)
def test_packed_rectangles_do_not_overlap(sizes, max_side):
    pages = pack_rectangles(sizes, max_side)
    assert sorted(itertools.chain(*pages)) == list(range(len(sizes)))
    for positions in pages:
        covered = np.zeros((max_side, max_side), int)
        for index, (x, y) in positions.items():
            covered[x : x + sizes[index][0], y : y + sizes[index][1]] += 1
        assert covered.max() == 1
        assert covered.sum() == sum(sizes[index][0] * sizes[index][1] for index in positions)


@pytest.mark.parametrize("count", [30, 300, 3000])
def test_packing_fills_most_of_each_page(count):
    rng = random.Random(1)
    sizes = [(rng.randint(8, 90), rng.randint(8, 90)) for _ in range(count)]
    page_area = sum(
        np.prod(get_bounding_size(sizes, positions)) for positions in pack_rectangles(sizes, 2048)
    )
    assert sum(map(np.prod, sizes)) / page_area > 0.88


@pytest.mark.parametrize(("padding", "extrude"), [(0, 0), (3, 0), (0, 2), (2, 1)])
def test_padding_extrusion_and_pages(images, padding, extrude):
    for index in range(30):
        images.add_image(f"{index}.png", (3 + index % 11, 1 + index % 13))
    images.add_image("fills a page.png", (32 - 2 * extrude,) * 2)
    atlas = Atlas.pack(images.directory, max_size=32, padding=padding, extrude=extrude)
    images.assert_packed_in(atlas)
    assert len(atlas.pages) > 2 and max(max(page.size) for page in atlas.pages) == 32
    covered = np.zeros((len(atlas.pages), 40, 40), int)
    for name, region in atlas.regions.items():
        x, y, width, height = region.rect
        rows, columns = (
            np.clip(np.arange(-extrude, index + extrude), 0, index - 1) for index in (height, width)
        )
        assert np.array_equal(
            images.get_region_pixels(atlas, name, extrude), images.pixels[name][rows][:, columns]
        )
        right, bottom = x + width + extrude + padding, y + height + extrude + padding
        covered[region.page, x - extrude : right, y - extrude : bottom] += 1
        scaled = np.multiply(region.uv, atlas.pages[region.page].size * 2)
        assert scaled == pytest.approx([x, y, x + width, y + height])
    assert covered.max() == 1


def test_packs_nested_linked_and_unicode_files_and_skips_others(images, tmp_path):
    for name in [
        "hero.png",
        "hero.PNG.png",
        "Boss.PNG",
        "a/hero.png",
        "敵/ボス 😀.png",
        "hero.jpg",
    ]:
        images.add_image(name)
    images.add_image("caf\xe9.png")
    (images.directory / "caf\xe9.png").rename(images.directory / "cafe\u0301.png")
    (images.directory / "__MACOSX").mkdir()
    for other_name in [
        "notes.txt",
        "hero.psd",
        ".DS_Store",
        "._hero.png",
        "Thumbs.db",
        "__MACOSX/a.png",
    ]:
        (images.directory / other_name).write_bytes(b"\0\5\26\7")
    (images.directory / "a/loop").symlink_to(images.directory)
    (images.directory / "linked").symlink_to(images.directory / "敵")
    images.pixels["linked/ボス 😀.png"] = images.pixels["敵/ボス 😀.png"]
    atlas = Atlas.pack(images.directory)
    images.assert_packed_in(atlas)
    assert atlas.notes == ("Skipped, not a supported image format: hero.psd; notes.txt",)
    atlas.save(tmp_path / "new/ätlas.json")
    assert Atlas.load(tmp_path / "new/ätlas.json") == atlas


def test_rejects_names_that_differ_only_in_normalization(images):
    images.add_image("caf\xe9.png")
    images.add_image("cafe\u0301.png")
    if len(list(images.directory.iterdir())) == 1:
        pytest.skip("this file system normalizes names")
    with pytest.raises(AtlasError, match="two files have this name"):
        Atlas.pack(images.directory)


def read_directory(directory):
    return {path.name: path.is_file() and path.read_bytes() for path in directory.iterdir()}


def test_output_is_deterministic_inside_the_input_directory(project, images):
    for index in range(9):
        images.add_image(f"{index}.png", (20, 20))
    runs = []
    for seed in "12":
        command = ["atlas", "art", "-o", "art/all.json", "--max-size=50"]
        result = project.framemeter(*command, env={"PYTHONHASHSEED": seed})
        runs.append((result.stdout, result.stderr, read_directory(images.directory)))
    assert runs[0] == runs[1]
    assert "all.json, all.png: 4 images on 46x46, 76% full\n" in result.stdout
    images.assert_packed_in(Atlas.load(images.directory / "all.json"))


def test_save_removes_only_stale_pages(images, tmp_path):
    for index in range(4):
        images.add_image(f"{index}.png", (20, 20))
    output_path = tmp_path / "out/a.json"
    assert len(Atlas.pack(images.directory, max_size=22).save(output_path)) == 4
    (output_path.parent / "a.page2.json").unlink()
    # Strip the image's metadata, as a PNG optimizer would.
    with Image.open(output_path.parent / "a.page3.png") as image:
        image.copy().save(output_path.parent / "a.page3.png")
    (output_path.parent / "a.page5.png").write_bytes(b"user data")
    Atlas.pack(images.directory).save(output_path)
    assert sorted(read_directory(output_path.parent)) == ["a.json", "a.page5.png", "a.png"]
    images.assert_packed_in(Atlas.load(output_path))


def test_save_never_overwrites_a_source_image(images):
    images.add_image("hero.png")
    before = read_directory(images.directory)
    with pytest.raises(AtlasError, match=r"hero\.png: the file exists"):
        Atlas.pack(images.directory).save(images.directory / "hero.json")
    assert read_directory(images.directory) == before


def test_failed_write_keeps_the_previous_atlas(project, images):
    pytest.importorskip("resource")
    images.add_image("small.png")
    output_path = project.directory / "out"
    Atlas.pack(images.directory).save(output_path / "a.json")
    before = read_directory(output_path)
    images.add_image("large.png", (200, 200))
    project.write("""
        import resource, sys
        from framemeter.cli.main import main
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        main()
    """)
    result = project.python("game.py", "atlas", "art", "-o", "out/a.json", status=2)
    assert result.stderr == "Error: out/a.json: File too large\n"
    assert read_directory(output_path) == before


def test_lists_all_invalid_images_and_writes_nothing(project, images):
    images.add_image("good.png")
    images.add_image("wide.png", (4095, 1))
    png_bytes = (images.directory / "good.png").read_bytes()
    (images.directory / "truncated.png").write_bytes(png_bytes[: len(png_bytes) // 2])
    (images.directory / "empty.jpg").touch()
    (images.directory / "dangling.png").symlink_to("nowhere")
    (images.directory / "\x1b[2J.png").write_text("version https://git-lfs")
    result = project.framemeter("atlas", "art", "-o", "out/a.json", status=2)
    [line] = result.stderr.splitlines()
    assert "wide.png: the image is 4095x1, but a page has room for 4094x4094" in line
    for name in ("truncated.png", "empty.jpg", "dangling.png", r"\x1b[2J.png"):
        assert f"{name}: " in line
    assert "good.png" not in line and not (project.directory / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing -o a.json", "missing: No such file"),
        ("art/a.png -o a.json", "a.png: Not a directory"),
        ("empty -o a.json", "empty: the directory contains no images"),
        ("art -o a.png", "a.png: the output path must end in .json"),
        ("art -o a.json --padding -1", "cannot be negative"),
        ("art -o a.json --max-size 99999", "from 3 to 16384"),
    ],
)
def test_invalid_arguments_exit_with_status_2(project, images, arguments, message):
    images.add_image("a.png")
    (project.directory / "empty").mkdir()
    [line] = project.framemeter("atlas", *arguments.split(), status=2).stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("module", ["PIL", "rpack"])
def test_missing_dependency_error_names_the_extra(project, images, module):
    source = f"import sys; sys.modules['{module}'] = None; import framemeter.__main__"
    result = project.python("-c", source, "atlas", "art", "-o", "a.json", status=2)
    assert result.stderr.endswith('pip install "framemeter[atlas]"\n')


@pytest.mark.parametrize(
    ("corrupt_sheet", "message"),
    [
        (lambda sheet: sheet.pop("meta"), "not TexturePacker's JSON"),
        (lambda sheet: sheet.update(frames=[]), "not TexturePacker's JSON"),
        (lambda sheet: sheet["frames"]["a.png"].update(rotated=True), "a.png is rotated"),
        (lambda sheet: sheet["frames"]["a.png"]["frame"].update(w=99), "a.png lies outside"),
    ],
)
def test_load_rejects_invalid_or_unsupported_json(images, tmp_path, corrupt_sheet, message):
    images.add_image("a.png")
    [path] = Atlas.pack(images.directory).save(tmp_path / "a.json")
    sheet = json.loads(path.read_bytes())
    corrupt_sheet(sheet)
    path.write_text(json.dumps(sheet))
    with pytest.raises(AtlasError, match=message):
        Atlas.load(path)
