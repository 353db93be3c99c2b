"""The driver of the tests' servers. The test can move on the clock that measures silences."""

import os
import threading
import time
from types import SimpleNamespace

import uvicorn.lifespan.on
import uvicorn.protocols.http.auto  # noqa: F401
from sortal.experiment.frontends.web import app, service, serving  # noqa: F401


def attach(test):
    skipped = []

    def listen():
        try:
            while True:
                skipped.append(test.recv())
                test.send(True)
        finally:
            os._exit(1)  # the test has gone

    service.time = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped))
    threading.Thread(target=listen, daemon=True).start()
