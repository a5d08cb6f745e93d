"""The part of Docker's API that Prefect's worker uses, on a socket of our own. Its containers run on a `Host`."""

import json
import re
import socketserver
import struct
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tests.infra.host import Container


class Engine(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path, host):
        super().__init__(str(path), _Request)
        self.host = host
        self.created = {}  # by name: what the worker sent

    def start(self, name):
        sent = self.created[name]
        mounts = {}
        for bind in sent["HostConfig"].get("Binds", []):
            source, target, *mode = bind.split(":")
            # Even a named volume is new each time, as on another machine.
            mounts[target] = (source if source.startswith("/") else None, mode == ["ro"])
        environment = dict(pair.split("=", 1) for pair in sent["Env"])
        self.host.start(Container(name, sent["Image"], sent["Cmd"], environment, mounts))

    def inspect(self, name):
        code = self.host.started[name][1].poll() if name in self.host.started else 0
        status = "created" if name not in self.host.started else "running" if code is None else "exited"
        return {"Id": name, "Name": name, "State": {"Status": status, "ExitCode": code}, "Config": {"Tty": False}}


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        engine, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match re.sub(r"^/v[\d.]+/", "/", url.path).split("/")[1:]:
            case ["version"]:
                self.answer({"ApiVersion": "1.47", "Version": "27.0.0"})
            case ["images", name, "json"]:
                self.answer({"Id": name})
            case ["containers", "create"]:
                [name] = parse_qs(url.query)["name"]
                engine.created[name] = json.loads(body)
                self.answer({"Id": name})
            case ["containers", name, "json"]:
                self.answer(engine.inspect(name))
            case ["containers", name, "start"]:
                engine.start(name)
                self.answer({})
            case ["containers", name, "logs"]:
                self.answer(b"")  # The client waits for a stream's body without limit, but not for its headers.
                engine.host.started[name][1].wait()
                log = engine.host.log(name).encode()
                self.wfile.write(struct.pack(">BxxxL", 1, len(log)) + log)
            case ["containers", name, "wait"]:
                self.answer({"StatusCode": engine.host.started[name][1].wait()})
            case _:
                self.send_error(501)

    do_POST = do_GET

    def answer(self, content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    def log_message(self, *arguments):
        """A Unix socket has no client address to log."""
