"""A one-person chat at http://127.0.0.1:8001/, with holds, late answers, reviewers' replies and feedback.

1. Start Stop-First with STOPFIRST_PRIVATE_ADDRESSES=127.0.0.1, so that it may call this machine.
2. Under Webhooks, add http://127.0.0.1:8001/webhook for your application, and copy its secret.
3. Run this with STOPFIRST_API_KEY and WEBHOOK_SECRET set, and ask "How much is the daily meal allowance?".
4. In the queue, add the missing passage, or decline with a reply. Either one arrives in the chat.
"""

import os
import threading
import uuid
from dataclasses import dataclass
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from gate.client import Client, GateError, InvalidWebhook, verify_webhook

HANDBOOK = [
    {"text": "Employees get 90 days of paid parental leave.", "source": "handbook.pdf"},
    {"text": "For the daily meal allowance, see the Travel Policy.", "source": "handbook.pdf"},
]


def retrieve(question):
    """Call your retriever here."""
    return HANDBOOK


def generate(passages):
    """Call your model here."""
    return passages[0].text


@dataclass
class Exchange:
    question: str
    reply: str = ""
    waiting: bool = False
    disputed: bool = False

    def show(self, outcome):
        """Without an answer, `message` is the reviewer's reply or the policy's wording."""
        self.reply = outcome.answer if outcome.allowed else outcome.message
        self.waiting = outcome.held


class Chat:
    """Keep the exchanges in your database, by `request_id`, so that a late answer survives a restart."""

    def __init__(self, gate):
        self.gate, self.exchanges = gate, {}
        self.lock = threading.Lock()  # a webhook can arrive before `guard` has returned

    def ask(self, question):
        with self.lock:
            history = [
                turn
                for earlier in self.exchanges.values()
                for turn in (("user", earlier.question), ("assistant", earlier.reply))
            ]
            fields = {"request_id": str(uuid.uuid4()), "history": history, "permission_to_answer": True}
            exchange = Exchange(question)
            exchange.show(self.gate.guard(question, retrieve(question), generate, **fields))
            self.exchanges[fields["request_id"]] = exchange

    def deliver(self, request_id):
        with self.lock:
            exchange = self.exchanges.get(request_id)
            if exchange and exchange.waiting:  # a webhook may be repeated
                exchange.show(self.gate.resume(request_id, generate, idempotency_key=request_id))

    def thumbs_down(self, request_id):
        if exchange := self.exchanges.get(request_id):
            self.gate.feedback(request_id, "bad")
            exchange.disputed = True

    def page(self):
        lines = ["<!doctype html><html lang=en><meta charset=utf-8><title>Help desk</title>"]
        for request_id, exchange in list(self.exchanges.items()):
            lines.append(f"<p><b>{escape(exchange.question)}</b><br>{escape(exchange.reply)}</p>")
            if exchange.waiting:
                lines.append("<meta http-equiv=refresh content=5>")
            elif exchange.disputed:
                lines.append("<p>Thank you. A person will check this.</p>")
            else:
                button = f"<button name=request_id value={request_id}>Not helpful</button>"
                lines.append(f"<form method=post action=/rate>{button}</form>")
        lines.append("<form method=post action=/ask><label>Question <input name=question required></label>")
        return "\n".join([*lines, "<button>Ask</button></form>"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, self.server.chat.page())

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.respond(self.receive_webhook(body) if self.path == "/webhook" else self.receive_form(body))
        except InvalidWebhook:
            self.respond(400)
        except GateError as error:  # nothing was generated, and a webhook will be sent again
            self.log_error("%s", error)
            self.respond(503, "The help desk could not take that. Please try again.")

    def receive_webhook(self, body):
        event = verify_webhook(body, self.headers, self.server.secret)
        if event.type == "case.left_hold":
            self.server.chat.deliver(event.request_id)
        return 204

    def receive_form(self, body):
        form = dict(parse_qsl(body.decode(errors="replace")))
        if self.path == "/ask":
            self.server.chat.ask(form.get("question", ""))
        elif self.path == "/rate":
            self.server.chat.thumbs_down(form.get("request_id"))
        return 303

    def respond(self, status, text=""):
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        if status == 303:
            self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(text.encode())


def make_server(gate, secret, port=8001):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.chat, server.secret = Chat(gate), secret
    return server


if __name__ == "__main__":
    with Client() as gate, make_server(gate, os.environ["WEBHOOK_SECRET"]) as server:
        print("The chat is at http://127.0.0.1:8001/", flush=True)
        server.serve_forever()
