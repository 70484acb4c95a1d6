"""A loopback server that speaks OpenAI's and Gemini's wire formats."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from time import monotonic

DROP = object()  # close the connection without a reply


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=monotonic)
    status: int | None = None

    @property
    def gemini(self):
        return "generateContent" in self.path

    @property
    def model(self):
        return re.search(r"models/(.*):", self.path)[1] if self.gemini else self.body["model"]

    @property
    def prompt(self):
        if self.gemini:
            return self.body["contents"][0]["parts"][0]["text"]
        return self.body["messages"][-1]["content"]

    @property
    def tweet(self):
        return self.prompt.rpartition("<tweet>\n")[2].removesuffix("\n</tweet>")

    @property
    def kind(self):
        if '"ranking"' in self.prompt:
            return "judge"
        if "Label the tweet" in self.prompt:
            return "detect"
        return "scheme" if self.prompt.startswith("Which of these") else "generate"

    @property
    def n(self):
        return self.body.get("n") or self.body.get("generationConfig", {}).get("candidateCount", 1)

    @property
    def seed(self):
        return self.body.get("generationConfig", self.body).get("seed", 1)

    @property
    def candidates(self):
        return re.findall(r"^\d+\. (.*)$", self.prompt.rpartition("<tweet>")[0], re.MULTILINE)

    def texts(self):
        """A good answer. The judge ranks alphabetically, so the right pick is known."""
        if self.kind == "judge":
            ranking = sorted(range(len(self.candidates)), key=self.candidates.__getitem__)
            return [json.dumps({"rationale": "It is needed.", "ranking": [i + 1 for i in ranking]})]
        if self.kind in ("scheme", "detect"):
            return ["values"] if self.kind == "scheme" else ["premise"] * self.n
        style = "Scheme" if "reasoning is an" in self.prompt else "Plain"
        return [sentence(self.tweet, style, self.seed + i) for i in range(self.n)]

    def reply(self, texts=None, finish=None):
        texts = self.texts() if texts is None else texts
        if self.gemini:
            candidates = [
                {
                    "content": {"role": "model", "parts": [{"text": t}]},
                    "finishReason": finish or "STOP",
                }
                for t in texts
            ]
            usage = {"promptTokenCount": 410, "candidatesTokenCount": 6, "thoughtsTokenCount": 380}
            served = {"modelVersion": f"{self.model}-served"}
            return 200, {"candidates": candidates, "usageMetadata": usage, **served}
        choices = [
            {"index": i, "finish_reason": finish or "stop", "message": {"content": text}}
            for i, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": 200, "completion_tokens": 20 * len(texts)}
        return 200, {"model": f"{self.model}-served", "choices": choices, "usage": usage}


def sentence(tweet, style="Plain", number=1):
    mark = hashlib.sha256(tweet.encode()).hexdigest()[:8]
    return f"{style} assumption {number} is what carries argument {mark}."


class Host(ThreadingHTTPServer):
    """`script(call)` returns (status, body[, headers]), DROP, or None for a good answer."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.script = lambda call: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def of(self, kind=None, model=None):
        return [c for c in self.calls if kind in (None, c.kind) and model in (None, c.model)]

    def handle_error(self, request, client_address):
        """Tests kill their clients."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.calls.append(call)
        answer = self.server.script(call) or call.reply()
        if answer is DROP:
            self.close_connection = True
            return
        call.status, body, *headers = answer
        if isinstance(body, Iterator):
            self.stream(call.status, body, dict(*headers))
            return
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(call.status)
        kind = "text/html" if isinstance(body, str) else "application/json"
        for name, value in {
            "content-type": kind,
            "content-length": len(data),
            **dict(*headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, status, chunks, headers):
        self.send_response(status)
        for name, value in {"connection": "close", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in islice(chunks, 400):  # as good as endless
            self.wfile.write(chunk)
            self.wfile.flush()

    def log_message(self, *_):
        pass


def error(status, message, headers=(), **fields):
    return status, {"error": {"message": message, **fields}}, headers


def gemini_quota(quota, message="Quota exceeded, limit: 20.", delay="0.05s"):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    return error(429, message, code=429, details=details)
