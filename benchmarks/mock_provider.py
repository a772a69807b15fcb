"""A loopback server that speaks OpenAI's, Anthropic's and Ollama's chat formats. The tests use it too.

with MockProvider(["first reply", Fault(429), Answer("cut", finish="length")]) as server:
    rlm.analyze(question, path, model="openai/mock", api_base=server.url)
server.requests[0].body

The format follows the path that the client calls. The last reply repeats. In place of the list, a function
may turn each `Received` into a reply. `reports` holds the bodies of the pages on which a server describes
itself, by path; requests for those are not among `requests`.
"""

import json
import math
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The ports that tests have opened. No provider test may connect to any other.
OWN_PORTS = set()


@dataclass
class Answer:
    """Token counts default to a quarter of the characters."""

    text: str | list | None
    finish: str = "stop"
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    delay: float = 0.0
    # Sends a space every so many seconds and never ends, as a gateway does to keep a connection open.
    drip: float = 0.0
    # Each written token, with the probability of every token that could have stood there.
    tokens: list[tuple[str, dict[str, float]]] = field(default_factory=list)


@dataclass
class Fault:
    """An error in the provider's own format, or `raw` as it is. Status 0 drops the connection."""

    status: int
    message: str = "something went wrong"
    headers: dict = field(default_factory=dict)
    raw: str | None = None


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def texts(self):
        """The text of each message."""
        contents = [message["content"] for message in self.body.get("messages", [])]
        return [
            text if isinstance(text, str) else "".join(part["text"] for part in text) for text in contents
        ]


def closed_url():
    """The address of a port that was opened and closed again."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    OWN_PORTS.add(port)
    return f"http://127.0.0.1:{port}"


class MockProvider(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, replies, reports=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        OWN_PORTS.add(self.server_port)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.reports = reports or {}
        self.closing = threading.Event()
        self._replies = replies
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not self.closing.is_set():
            super().handle_error(request, client_address)

    def reply_to(self, received):
        with self._lock:
            self.requests.append(received)
            count = len(self.requests)
        replies = self._replies
        reply = replies(received) if callable(replies) else replies[min(count, len(replies)) - 1]
        return Answer(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        report = self.server.reports.get(self.path)
        self._send(404 if report is None else 200, json.dumps(report), {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.reports:
            self.do_GET()
            return
        received = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.server.reply_to(received)
        wire = (
            _ollama if self.path.startswith("/api/") else _anthropic if "/messages" in self.path else _openai
        )
        if isinstance(reply, Answer) and reply.drip:
            self.send_response(200)
            self.end_headers()
            while not self.server.closing.wait(reply.drip):
                self.wfile.write(b" ")
        elif isinstance(reply, Answer):
            self.server.closing.wait(reply.delay)
            read = reply.input_tokens or len(json.dumps([body.get("system"), received.texts])) // 4
            written = reply.output_tokens or len(reply.text or "") // 4 + 1
            self._send(200, json.dumps(wire(reply, body["model"], read, written)), {})
        elif reply.status:
            error = reply.message if wire is _ollama else {"type": "error", "message": reply.message}
            self._send(reply.status, reply.raw or json.dumps({"error": error}), reply.headers)

    def _send(self, status, text, headers):
        data = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _logprobs(answer):
    def entry(token, probability):
        return {"token": token, "logprob": math.log(probability), "bytes": list(token.encode())}

    return [
        entry(token, odds[token]) | {"top_logprobs": [entry(*each) for each in odds.items()]}
        for token, odds in answer.tokens
    ]


def _openai(answer, model, read, written):
    message = {"role": "assistant", "content": answer.text, "reasoning_content": answer.reasoning}
    logprobs = {"content": _logprobs(answer)} if answer.tokens else None
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish, "logprobs": logprobs}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
        },
    }


def _anthropic(answer, model, read, written):
    thinking = (
        [{"type": "thinking", "thinking": answer.reasoning, "signature": "s"}] if answer.reasoning else []
    )
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": thinking + ([{"type": "text", "text": answer.text}] if answer.text else []),
        "stop_reason": "max_tokens" if answer.finish == "length" else "end_turn",
        "usage": {
            "input_tokens": read - answer.cached_tokens,
            "cache_read_input_tokens": answer.cached_tokens,
            "output_tokens": written,
        },
    }


def _ollama(answer, model, read, written):
    thinking = {"thinking": answer.reasoning} if answer.reasoning else {}
    return {
        "model": model,
        "created_at": "2026-01-01T00:00:00Z",
        "message": {"role": "assistant", "content": answer.text or "", **thinking},
        "done": True,
        "done_reason": answer.finish,
        "prompt_eval_count": read,
        "eval_count": written,
        **({"logprobs": _logprobs(answer)} if answer.tokens else {}),
    }
