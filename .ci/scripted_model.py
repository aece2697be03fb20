"""A model on loopback that answers every request by applying one patch.

Usage: scripted_model.py PATCH. It prints its base URL, and serves until it is stopped.
"""

import json
import shlex
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def stream(patch: str) -> bytes:
    """Return the reply as a stream of Chat Completions."""
    calls = {
        "bash": {"command": f"printf %s {shlex.quote(patch)} | git apply"},
        "submit": {"explanation": "Apply the patch."},
    }
    tool_calls = [
        {"index": i, "id": name, "function": {"name": name, "arguments": json.dumps(a)}}
        for i, (name, a) in enumerate(calls.items())
    ]
    choice = {"delta": {"tool_calls": tool_calls}, "finish_reason": "tool_calls"}
    return f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()


class Model(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer("application/json", b'{"data": [{"id": "scripted"}]}')

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer("text/event-stream", stream(Path(sys.argv[1]).read_text()))

    def answer(self, kind: str, body: bytes) -> None:
        self.send_response_only(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Model)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
