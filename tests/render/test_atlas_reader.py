"""PixiJS, which loads TexturePacker files, finds every image on every page."""

import mimetypes
from urllib.parse import unquote, urlsplit

from support import ROOT, skip_missing_dependency

READ_TEXTURES_SCRIPT = """async () => {
    await PIXI.Assets.init({ skipDetections: true, preferences: { preferWorkers: false } });
    const first = await PIXI.Assets.load("out/atlas.json");
    const pixelsByName = {};
    for (const sheet of [first, ...first.linkedSheets]) {
        for (const [name, { frame, source }] of Object.entries(sheet.textures)) {
            const canvas = new OffscreenCanvas(frame.width, frame.height).getContext("2d");
            canvas.drawImage(source.resource, -frame.x, -frame.y);
            pixelsByName[name] = [...canvas.getImageData(0, 0, frame.width, frame.height).data];
        }
    }
    return pixelsByName;
}"""


def test_pixijs_loads_every_image(project, images, browser):
    pixi = ROOT / "node_modules/pixi.js/dist/pixi.min.js"
    if not pixi.exists():
        skip_missing_dependency("pixi.js (npm install)")
    for index in range(20):
        images.add_image(f"敵 'é'/{index}.png", (5 + index, 20 - index // 2), opaque=True)
    result = project.framemeter("atlas", "art", "-o", "out/atlas.json", "--max-size=48")
    assert len(result.stdout.splitlines()) > 2

    def serve_file(route):
        path = project.directory / unquote(urlsplit(route.request.url).path)[1:]
        route.fulfill(path=path, content_type=mimetypes.guess_file_type(path)[0])

    project.write("<!doctype html>", "index.html")
    page = browser.new_page()
    # All requests are intercepted, so none reaches a socket.
    page.route("**/*", serve_file)
    page.goto("http://localhost/index.html")
    page.add_script_tag(path=pixi)
    assert page.evaluate(READ_TEXTURES_SCRIPT) == {
        name: pixels.ravel().tolist() for name, pixels in images.pixels.items()
    }
