"""An OpenAI-compatible endpoint on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def endpoint(answer):
    """`answer(prompt)` gives the reply's text, or a status to fail with, or the whole body as a dict."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = body["messages"][0]["content"]
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, model=body["model"], prompt=prompt))
            reply = answer(prompt)
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            completion = {"choices": [{"message": {"role": "assistant", "content": reply}}]}
            self.wfile.write(json.dumps(reply if isinstance(reply, dict) else completion).encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 32

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests)
        finally:
            server.shutdown()
