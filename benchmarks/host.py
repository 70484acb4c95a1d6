"""A loopback OpenAI-style host, light enough not to be the bottleneck: python host.py KIND"""

import asyncio
import hashlib
import json
import random
import re
import sys
import time

LIMIT = 20  # requests a second, for the kinds "bucket" and "window"


def answer(body: dict) -> dict:
    prompt = body["messages"][-1]["content"] if body["messages"] else ""  # Curator probes with none
    everything = json.dumps(body["messages"])
    mark = hashlib.sha256(f"{everything}{body.get('seed')}".encode()).hexdigest()[:8]
    ranking = list(range(1, len(re.findall(r"^\d+\. ", prompt.split("<tweet>")[0], re.M)) + 1))
    if re.search(r'"ranking|a ranking as JSON', everything):
        texts = [json.dumps({"rationale": "The argument needs it.", "ranking": ranking})]
    else:
        sentence = "People who hold view {} should not be trusted on point {}."
        texts = [sentence.format(mark, i) for i in range(body.get("n") or 1)]
    if "`reply`" in everything:  # DSPy asks for its output field in JSON
        texts = [json.dumps({"reply": text}) for text in texts]
    choices = [
        {"index": i, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        for i, text in enumerate(texts)
    ]
    usage = {"prompt_tokens": 300, "completion_tokens": 60, "total_tokens": 360}
    header = {"id": mark, "object": "chat.completion", "created": 0, "model": body["model"]}
    return header | {"choices": choices, "usage": usage}


class Host:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.reset()

    def reset(self) -> None:
        self.rng = random.Random(0)
        self.log: list[tuple[float, int]] = []
        self.tokens, self.filled = float(LIMIT), time.monotonic()

    def status_and_delay(self) -> tuple[int, float]:
        now = time.monotonic()
        if self.kind == "flaky":  # a median of 200 ms, and one reply in a hundred above 1.3 s
            status = self.rng.choices([200, 429, 503], [95, 2.5, 2.5])[0]
            return status, 0.2 * self.rng.lognormvariate(0, 0.8)
        if self.kind == "bucket":
            self.tokens = min(LIMIT, self.tokens + LIMIT * (now - self.filled))
        elif self.kind == "window":
            self.tokens = LIMIT if int(now) > int(self.filled) else self.tokens
        else:
            return 200, 0.2 if self.kind == "steady" else 0
        self.filled = now
        if self.tokens < 1:
            return 429, 0
        self.tokens -= 1
        return 200, 0.05

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := re.search(rb"content-length: (\d+)", head, re.I):
                    body = json.loads(await reader.readexactly(int(length[1])))
                    status, delay = self.status_and_delay()
                    self.log.append((time.monotonic(), status))
                    await asyncio.sleep(delay)
                    busy = {"error": {"message": "Rate limit" if status == 429 else "Overloaded"}}
                    reply = answer(body) if status == 200 else busy
                else:  # a GET takes the log, and starts afresh
                    status, reply = 200, self.log
                    self.reset()
                data = json.dumps(reply).encode()
                wait = "retry-after: 1\r\n" if status == 429 else ""
                head = f"HTTP/1.1 {status} X\r\n{wait}content-length: {len(data)}\r\n"
                writer.write(f"{head}content-type: application/json\r\n\r\n".encode() + data)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


async def main() -> None:
    server = await asyncio.start_server(Host(sys.argv[1]).serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
