"""`framemeter atlas`."""

from pathlib import Path

import click

from framemeter.cli.common import raise_on_sigterm, translate_input_errors
from framemeter.format.display_text import escape_unprintable


@click.command("atlas", context_settings={"show_default": True})
@click.argument("directory", metavar="DIR", type=click.Path(readable=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="OUT.json",
    type=click.Path(readable=False, path_type=Path),
    required=True,
    help="The output JSON file. The PNG file is written beside it.",
)
@click.option(
    "--max-size", metavar="PX", default=4096, help="The maximum width and height of a page."
)
@click.option("--padding", metavar="PX", default=2, help="Transparent pixels between images.")
@click.option(
    "--extrude", metavar="PX", default=1, help="Pixels by which to repeat each image's edge."
)
def command(directory: Path, output: Path, max_size: int, padding: int, extrude: int) -> None:
    """Pack a directory of images into a texture atlas."""
    with translate_input_errors(ModuleNotFoundError):
        from framemeter.render import Atlas, AtlasError
        from framemeter.render.atlas_files import check_json_suffix

    raise_on_sigterm()
    with translate_input_errors(AtlasError):
        check_json_suffix(output)
        atlas = Atlas.pack(directory, max_size=max_size, padding=padding, extrude=extrude)
        json_paths = atlas.save(output)
    for note in atlas.notes:
        click.echo(escape_unprintable(note), err=True)
    for page_index, (json_path, page) in enumerate(zip(json_paths, atlas.pages, strict=True)):
        rects = [region.rect for region in atlas.regions.values() if region.page == page_index]
        image_count = f"{len(rects):,} image{'s' * (len(rects) != 1)}"
        width, height = page.size
        occupancy = sum(rect[2] * rect[3] for rect in rects) / (width * height)
        files = f"{json_path}, {json_path.with_suffix('.png').name}"
        click.echo(
            escape_unprintable(f"{files}: {image_count} on {width}x{height}, {occupancy:.0%} full")
        )
