import sys

import scenario
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, Filename, loadPrcFileData

loadPrcFileData("", "win-size 160 120\nsync-video 0\naudio-library-name null\nmodel-cache-dir")
loadPrcFileData("", "\n".join(sys.argv[1:]))
base = ShowBase()
box = base.loader.loadModel("models/box")
box.reparentTo(base.render)
clock = ClockObject.getGlobalClock()
clock.setMode(ClockObject.MLimited)
clock.setFrameRate(scenario.RATE)


def load_image(path):
    base.loader.loadTexture(Filename.fromOsSpecific(path))  # the load


def update(task):
    if scenario.is_finished():
        sys.exit()
    scenario.update(load_image)
    box.setPos(0, 5 + scenario.draw_count / 10, 0)
    scenario.draw()
    return task.cont


base.taskMgr.add(update)
base.run()
