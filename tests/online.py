"""A real server on loopback, and a participant at a real browser."""

import json
import re
import secrets
import urllib.error
import urllib.request
from contextlib import contextmanager

from deno import find_deno_bin
from helpers import Scripted, wait_for
from launcher import PATIENCE, Program
from sortal.experiment.screen import Input

FAST = {"timing.fixation": 0.02, "timing.feedback": 0.02, "timing.blank": 0, "timing.thanks": 0.02}
KEYS = {"space": "Space", "left": "ArrowLeft", "right": "ArrowRight", "comma": "Comma"}
# Gives `read()` as soon as a change to the page makes it true.
_ONCE = """new Promise((resolve, reject) => {{
    const look = () => {{
        const found = ({read})();
        if (found) observer.disconnect(), clearTimeout(timer), resolve(found);
    }};
    const timer = setTimeout(() => reject(new Error(`stuck: ${{document.body.innerText}}`)), 6e5);
    const observer = new MutationObserver(look);
    observer.observe(document, {{ subtree: true, attributes: true, childList: true }});
    look();
}})"""
AWAITED = """() => {
    const [canvas, main] = ["canvas", "main"].map((name) => document.querySelector(name));
    const awaits = (canvas?.hidden ? main : canvas)?.dataset.awaits;
    const shown = canvas?.hidden ? main.firstChild?.innerText : canvas?.getAttribute("aria-label");
    const text = shown?.trim().replace(/\\s+/g, " ");
    if (awaits === "nothing") return { notice: main.innerText.trim().replace(/\\s+/g, " ") };
    if (awaits === "answer") return { text, typed: true };
    return awaits && { text, keys: awaits.split(" ") };
}"""
# Frames come at once, 1/60 s apart on the page's clock. While a screen awaits a key they stop,
# unless `letTimePass` is called, so no deadline depends on the machine's speed.
_STEPPED_CLOCK = """{
    const FRAME = 1000 / 60, callbacks = [], { port1, port2 } = new MessageChannel();
    let now = 0, until = 0, arrive;
    port1.onmessage = () => {
        if (!callbacks.length) return;
        if (now >= until && document.querySelector("canvas").dataset.awaits) return arrive?.();
        now += FRAME;
        for (const callback of callbacks.splice(0)) callback(now);
    };
    requestAnimationFrame = (callback) => (callbacks.push(callback), port2.postMessage(0));
    performance.now = () => now;
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => now + FRAME / 2 });
    globalThis.letTimePass = (seconds) => new Promise((resolve) => {
        [until, arrive] = [now + 1000 * seconds - FRAME / 2, resolve];
        port2.postMessage(0);
    });
}"""


class Server:
    def __init__(self, folder, *flags, port=0, seconds_ahead=0):
        arguments, setup = (
            ["serve", folder, "--port", port, *flags],
            f"skipped += [{seconds_ahead}]",
        )
        self._program = Program("stepped_server", arguments, setup=setup)
        wait_for(lambda: "Ctrl-C" in self._program.output() or self._program.connection.poll())
        found = re.search(r"http://\S+?:(\d+)/", said := self._program.output())
        assert found, said
        self.address, self.port = found[0], int(found[1])

    def let_time_pass(self, seconds):
        self._program.ask(seconds)

    def said(self):
        return self._program.output()

    def kill(self):
        self._program.kill()


@contextmanager
def serving(folder, *flags):
    server = Server(folder, *flags)
    try:
        yield server
    finally:
        server.kill()


class Client:
    """The player's requests, without a browser."""

    def __init__(self, address, query):
        self.address, self.query, self.token = address, query, secrets.token_hex(32)

    def ask(self, path, body=None, token=None):
        """The status, and the JSON or bytes."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token if token is None else token}"}
        request = urllib.request.Request(f"{self.address}{path}?{self.query}", data, headers)
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            is_json = "json" in response.headers["Content-Type"]
            return response.status, json.load(response) if is_json else response.read()

    def post(self, first, entries):
        return self.ask("api/entries", {"first": first, "entries": entries})


def sitting(visit=1):
    display = {"browser": "other", "window_pixels": [1280, 800], "full_screen": True}
    about = {"kind": "sitting", "visit": visit, "time": "2030-01-01T10:00:00Z"}
    return about | {"display": display | {"refresh_hz": 60}}


def press(key, rt=0.5):
    return {"kind": "key", "key": key, "rt": rt, "onset": 1.0, "late_frames": 0}


def entries_for(plan):
    """A whole session of one visit, with the first key each time, where no criterion ends it."""
    entries = [sitting()]
    for place in (step for part in plan["parts"] for step in part["steps"]):
        while place >= 0:
            node = plan["nodes"][place]
            key, place = next(iter(node["on"].items()))
            entries += [press(key)] if node["logged"] else []
    return entries


class Recording(Scripted):
    """Random answers in the lab. `steps` has each screen that awaited one, and what it got."""

    def __init__(self, rng, right=0.8):
        super().__init__()
        self.rng, self.right, self.steps, self.has_failed = rng, right, [], False

    def read(self, page):
        given = super().read(page)
        if page.expected and not self.has_failed:
            given, self.has_failed = Input("return", text="21"[page.expected != "1"]), True
        if page.seconds is None:
            words = re.sub(r"!\[\]\(.*\)|\*\*|^(-|\d\.) ", "", page.text, flags=re.MULTILINE)
            self.steps.append((" ".join(words.split()), given))
        return given

    def show(self, screen):
        given = super().show(screen)
        if screen.trial and self.rng.random() > self.right:
            given = Input(str(self.rng.choice(list(screen.inputs))), rt=0.5)
        if screen.trial:
            text = " ".join(caption.text for caption in screen.captions)
            self.steps.append((" ".join(text.split()), given))
        return given


def deno(script, *arguments):
    """The command that runs one of the player's modules without a browser."""
    allowed = ["--allow-net=127.0.0.1", "--no-check", "--no-config", "--quiet"]
    return [find_deno_bin(), "run", *allowed, str(script), *map(str, arguments)]


def awaited(page):
    """The next screen that awaits an answer, or the notice that has taken its place."""
    return page.evaluate(_ONCE.format(read=AWAITED))


def let_time_pass(page, seconds):
    """Returns once that time has passed and a screen awaits a key."""
    page.evaluate(f"letTimePass({seconds})")


def wait_for_notice(page, words):
    """Lets a last screen run out, and waits until the page says these words."""
    page.evaluate("void globalThis.letTimePass?.(60)")
    page.evaluate(_ONCE.format(read=f"() => document.body.innerText.includes({words!r})"))


def give(page, given):
    """Presses the key, or gives the answer and goes on."""
    if given.key == "space":  # which would first scroll a long page
        page.evaluate("scrollTo(0, 1e6)")
    if given.key != "return":
        return page.keyboard.press(KEYS.get(given.key, given.key))
    if page.get_by_role("radio").count():
        page.locator(f"[value='{given.text}'][type=radio]").dispatch_event("click")
    else:
        page.get_by_role("textbox").fill(given.text)
    return page.keyboard.press("Control+Enter")


def follow(page, steps):
    """Gives the lab's answers, and requires the lab's texts."""
    for text, given in steps:
        assert awaited(page).get("text") == text
        give(page, given)


def follow_keys(page, *keys):
    """Anything that is not a key's name is an answer, after `=`."""
    for key in keys:
        awaited(page)
        give(page, Input("return", text=key[1:]) if key.startswith("=") else Input(key))


def answer(page, rng):
    """Gives any key that is awaited. False once the page has only a notice."""
    found = awaited(page)
    if "keys" in found:
        keys = ["space"] if "space" in found["keys"] else found["keys"]
        give(page, Input(str(rng.choice(keys))))
    return "keys" in found


@contextmanager
def tab(browser, address, **options):
    with browser.new_context(**{"viewport": {"width": 480, "height": 300}} | options) as context:
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(_STEPPED_CLOCK)
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(address)
        yield page
        assert errors == []
