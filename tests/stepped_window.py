"""The driver of the window tests: it holds PsychoPy at each frame until the test lets it go on.

The window, the drawing and the keyboard are real. Only time is not: PsychoPy's clock moves by one
frame at each flip, and otherwise only when the test says so. A key's real time stamp is converted
to that clock. So a session sees the same times however slow the machine is.
"""

import bisect
import time

import pyglet
from PIL import Image

Image.init()
# Nothing that is imported here may connect to the X server, since each fork needs a connection.
pyglet.options["shadow_window"] = False

import pyglet.text  # noqa: E402
import sortal.experiment.frontends.psychopy.doctor  # noqa: E402, F401
from psychopy import clock as real_clock  # noqa: E402
from psychopy import logging, visual  # noqa: E402
from psychopy.hardware import keyboard  # noqa: E402
from pyglet.libs.x11 import xlib  # noqa: E402

FRAME = 1 / 60
LAST_KEY = "f12"  # The test presses it after its own keys, to learn when those have arrived.
_CREEP = 1e-6  # The clock's speed while it is held, which keeps events in their true order.


class SteppedClock:
    def __init__(self):
        self._real_times, self._readings = [real_clock.getTime()], [0.0]

    def advance(self, seconds):
        self._real_times.append(real_clock.getTime())
        self._readings.append(self._readings[-1] + seconds)

    def at(self, real_time):
        reading = self._readings[bisect.bisect(self._real_times, real_time) - 1]
        return reading + _CREEP * (real_time - self._real_times[0])

    def getTime(self, *_, **__):
        return self.at(real_clock.getTime())

    def getLastResetTime(self):
        return 0.0


clock = SteppedClock()


def after(owner, method, action):
    """Calls `action` with the object each time that this method of its class returns."""
    original = getattr(owner, method)

    def followed(self, *arguments, **options):
        result = original(self, *arguments, **options)
        action(self)
        return result

    setattr(owner, method, followed)


def attach(test):
    """The test sends "frame", "keys" or a number of seconds, and is answered with the time."""
    flip, parse = visual.Window.flip, keyboard.KeyboardDevice.parseMessage
    has_begun, last_keys = set(), []

    def parse_on_the_stepped_clock(device, message):
        if keyboard.keyNames.get(message["keycode"]) != LAST_KEY:
            return parse(device, message | {"time": clock.at(message["time"])})
        if not message["down"]:
            last_keys.append(message)
        return None

    def wait_for_keys():
        while not last_keys:
            time.sleep(0.002)
            keyboard.KeyboardDevice._instance.dispatchMessages()
        last_keys.clear()

    def flip_and_hold(window, *arguments, **options):
        clock.advance(FRAME)
        flipped = flip(window, *arguments, **options)
        while has_begun:
            xlib.XSync(window.winHandle._x_display, False)  # pixels are out, and events are in
            test.send(clock.getTime())
            if (command := test.recv()) == "frame":
                break
            wait_for_keys() if command == "keys" else clock.advance(command)
        return flipped

    logging.setDefaultClock(clock)
    visual.Window.flip = flip_and_hold
    keyboard.KeyboardDevice.parseMessage = parse_on_the_stepped_clock
    # The empty frames that measure the refresh rate are not held.
    for stimulus in (visual.TextStim, visual.ImageStim):
        after(stimulus, "draw", lambda _: has_begun.add(True))
    # No window manager shows the icon, and converting it is a third of the time to open a window.
    pyglet.window.Window.set_icon = lambda *_: None
    # PsychoPy makes mipmaps of each picture and never samples them. In software, that is slow.
    pyglet.gl.glGenerateMipmap = lambda *_: None
