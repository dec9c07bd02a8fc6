import scenario
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, loadPrcFileData

loadPrcFileData("", "win-size {} {}".format(*scenario.SIZE))
loadPrcFileData("", f"window-title {scenario.TITLE}\naudio-library-name null")
base = ShowBase()
base.setBackgroundColor(*(value / 255 for value in scenario.GREEN))
base.clock.mode = ClockObject.M_limited
base.clock.set_frame_rate(30)
for letter in "ehjkopsuxz":
    for name in (letter, f"shift-control-alt-{letter}", f"{letter}-up"):
        base.accept(name, scenario.log_input, [name.split("alt-")[-1].replace("-", " ")])
base.accept("mouse1", scenario.log_input, ["click"])
base.accept("mouse1-up", scenario.log_input, ["click up"])
base.accept("wheel_down", scenario.log_input, ["wheel"])
base.taskMgr.add(lambda task: scenario.update() or task.cont, "update")
base.run()
