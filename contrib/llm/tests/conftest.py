"""A real HTTP server on loopback that speaks the chat completions protocol."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-not-a-real-key"
WORDS = {"sport": "football", "money": "bank", "health": "doctor"}


def completion(content):
    return 200, {}, {"choices": [{"message": {"role": "assistant", "content": content}}]}


def truthful(text):
    return completion(next((name for name, word in WORDS.items() if word in text), "(none)"))


class Service(ThreadingHTTPServer):
    """Answers from `script` while that lasts, and then by `reply`: a status, headers and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}/v1", KEY
        self.requests, self.script, self.reply, self.drip = [], [], truthful, 0

    def answer_with(self, content):
        self.reply = lambda text: completion(content(text))

    def handle_error(self, request, address):
        pass  # a client that has given up


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, service = (
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
            self.server,
        )
        seen = {"path": self.path, "key": self.headers["Authorization"], "at": time.monotonic()}
        service.requests.append(request | seen)
        text = request["messages"][-1]["content"]
        status, headers, body = service.script.pop(0) if service.script else service.reply(text)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for _ in range(service.drip):
            self.wfile.write(b" ")
            time.sleep(0.05)
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    with Service() as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TAGTIDE_LLM_URL", service.url)
        monkeypatch.setenv("TAGTIDE_LLM_MODEL", "small")
        monkeypatch.setenv("TAGTIDE_LLM_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr("tagtide_llm.endpoint._FIRST_PAUSE", 0.01)
        yield service
        service.shutdown()
