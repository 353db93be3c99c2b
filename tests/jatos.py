"""A stand-in for a JATOS server, which hosts one archive on loopback.

JATOS's client script is not ours to keep. Set JATOS_CLIENT to its `javascripts` folder to use it.
"""

import json
import os
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qsl

from playwright.sync_api import Error

COMPONENT = "/publix/run/component/"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_SMALL_CLIENT = b"""
const call = async (path, body) => (await fetch(path, { method: "POST", body })).json();
let batch;
globalThis.jatos = {
  async onLoad(begin) {
    Object.assign(jatos, await call("initData"));
    batch = await call("batch", "{}").catch(() => ({}));
    begin();
  },
  batchSession: {
    getAll: () => batch,
    set: async (key, value) => batch = await call("batch", JSON.stringify({ [key]: value })),
  },
  appendResultData: (text) => call("resultData", text),
  endStudyAjax: () => call("../end"),
};
"""


class Jatos(ThreadingHTTPServer):
    """`results` has a text for each opening of the page.

    `fault` is "outage", "lost replies" or
    "no WebSocket"."""

    def __init__(self, archive):
        super().__init__(("127.0.0.1", 0), _Handler)
        with zipfile.ZipFile(archive) as opened:
            (listing,) = (name for name in opened.namelist() if name.endswith(".jas"))
            study = json.loads(opened.read(listing))["data"]
            self.files = {
                name.removeprefix(study["dirName"] + "/"): opened.read(name)
                for name in opened.namelist()
            }
        self.files["jatos.js"] = _SMALL_CLIENT
        for path in Path(os.environ["JATOS_CLIENT"]).glob("*.js") if self.has_real_client else ():
            self.files[path.name] = path.read_bytes()
            self.files[f"jatos-publix/javascripts/{path.name}"] = path.read_bytes()
        self.page = study["componentList"][0]["htmlFilePath"]
        self.address = f"http://127.0.0.1:{self.server_port}{COMPONENT}start"
        self.results, self.batch, self.version, self.query, self.fault = [], {}, 0, {}, None
        self.n_ended = 0

    @property
    def has_real_client(self):
        return "JATOS_CLIENT" in os.environ

    def serve(self, context):
        """Gives a browser its WebSocket. As in JATOS, a second tab closes that of the first."""
        channels = []

        def connect(channel):
            if self.fault == "no WebSocket":
                return channel.close()
            with suppress(Error):
                for earlier in channels[-1:]:
                    earlier.send(json.dumps({"action": "CLOSED"}))
            channels.append(channel)
            return self._open_batch_channel(channel)

        context.route_web_socket("**/batch/open", connect)

    def _open_batch_channel(self, channel):
        def receive(text):
            message = json.loads(text)
            if "patches" in message:
                self.batch |= {patch["path"][1:]: patch["value"] for patch in message["patches"]}
                self.version += 1
                channel.send(json.dumps({"data": self.batch, "version": self.version}))
                channel.send(json.dumps({"action": "SESSION_ACK", "id": message["id"]}))

        channel.on_message(receive)
        channel.send(json.dumps({"data": self.batch, "version": self.version}))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        name = path.removeprefix(COMPONENT)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        reply, status = {}, 200
        if name == "start":
            name, server.query = server.page, dict(parse_qsl(query))
            server.results.append("")
        elif name == "initData":
            reply = {f"{kind}Properties": {} for kind in ("batch", "study", "component")}
            reply |= {"studySessionData": "{}", "componentList": [{}]}
            reply["urlQueryParameters"] = server.query
        elif name == "batch" and server.fault == "no WebSocket":
            status = 404
        elif name.endswith("/end"):
            server.n_ended += 1
        elif name == "batch":
            reply = server.batch = server.batch | json.loads(body)
        elif name == "resultData":
            server.results[-1] += "" if server.fault == "outage" else body
            status = 502 if server.fault in ("outage", "lost replies") else 200
        content = server.files.get(name, json.dumps(reply).encode() if status == 200 else b"")
        self.send_response(status)
        self.send_header("Content-Type", _TYPES.get(PurePosixPath(name).suffix, "application/json"))
        self.send_header("Set-Cookie", "JATOS_IDS_0=urlBasePath=/&studyResultUuid=run; Path=/")
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def hosting(archive):
    with Jatos(archive) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
