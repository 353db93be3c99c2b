"""The driver of the tests' servers. The test can move on the clock that measures silences
and the time between visits.
"""

import os
import threading
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import uvicorn.lifespan.on
import uvicorn.protocols.http.auto  # noqa: F401
from sortal.experiment.frontends.web import app, service, serving  # noqa: F401
from sortal.study.storage import record

skipped = []  # seconds


def attach(test):
    def listen():
        try:
            while True:
                skipped.append(test.recv())
                test.send(True)
        finally:
            os._exit(1)  # the test has gone

    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(seconds=sum(skipped))

    record.datetime = Later
    service.time = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped))
    threading.Thread(target=listen, daemon=True).start()
