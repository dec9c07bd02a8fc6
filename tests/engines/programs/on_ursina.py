import scenario
from panda3d.core import ClockObject, loadPrcFileData
from ursina import Entity, Texture, Ursina, application

loadPrcFileData("", "model-cache-dir")
app = Ursina(size=(160, 120), development_mode=False, fullscreen=False)
clock = ClockObject.get_global_clock()
clock.set_mode(ClockObject.M_limited)
clock.set_frame_rate(scenario.RATE)
cube = Entity(model="cube")


def load_image(path):
    Texture(path)  # the load


def update():
    if scenario.is_finished():
        application.quit()
    scenario.update(load_image)
    cube.rotation_y += 1
    scenario.draw()


app.run(info=False)
