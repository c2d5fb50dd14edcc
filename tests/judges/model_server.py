"""A stand-in for a model server on loopback. It speaks Ollama's protocol and OpenAI's."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.judges.asking import policy_with

QUESTION, PASSAGE = "How long is the warranty?", "Thank you. The warranty lasts\n24 months."


def finding(verdict="answers", quote="The warranty lasts 24 months.", detail="24 months"):
    return {"verdict": verdict, "quote": quote, "detail": detail}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.calls.append((self.path, self.headers.get("Authorization"), body))
        server.last_headers = self.headers
        if server.hangs:
            server.closing.wait(10)
        if server.busy_for:
            return self.reply(429, b"{}", {"Retry-After": server.busy_for.pop(0)})
        if reason := server.objection(body):
            return self.reply(400, json.dumps({"error": reason}).encode())
        screening = "passages" not in json.loads(body["messages"][1]["content"])
        content = {"decision_request": server.decision, "kind": server.kind} if screening else server.reading
        message = {"content": content if isinstance(content, str) else json.dumps(content)}
        reply = {"message": message, "done": True, "done_reason": server.finish}
        if "/chat/completions" in self.path:
            reply = {"choices": [{"message": message, "finish_reason": server.finish}]}
        return self.reply(server.status, json.dumps(reply).encode() if server.raw is None else server.raw)

    def reply(self, status, content, headers=None):
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    status, finish, decision, kind, raw, hangs, scheme = 200, "stop", "no", "question", None, False, "http"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.busy_for, self.closing = [], [], threading.Event()
        self.reading = {"P1": finding(), "conflicts": []}
        self.objection = lambda body: None

    def policy(self, path="/v1", more=""):
        url = f"{self.scheme}://127.0.0.1:{self.server_port}{path}"
        return policy_with(f'kind = "llm"\nmodel = "m"\nurl = "{url}"\n{more}')


@contextmanager
def serving(tls=None):
    with StandIn() as server:
        if tls:
            server.socket, server.scheme = tls.wrap_socket(server.socket, server_side=True), "https"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
