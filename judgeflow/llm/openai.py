"""Any host that speaks OpenAI's chat completions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import httpx2
import openai
from aiohttp import ClientError
from aiohttp.http_exceptions import HttpProcessingError
from pydantic import ValidationError

from judgeflow.hosts import ProviderConfig
from judgeflow.llm import wire
from judgeflow.llm.completion import Completion
from judgeflow.llm.failures import classify
from judgeflow.llm.protocol import Bill, Down, Failure, Reply, Request, Transient

HEADERS = b"host accept accept-encoding content-type content-length user-agent".split()
LENGTH_FIELDS = {"max_tokens", "max_completion_tokens"}
OPTIONAL = {
    "response_format": r"response_format|json_schema|structured.output",
    "top_logprobs": r"top_logprobs|logprobs\W.{0,80}integer",
    "logprobs": r"logprobs",
    "seed": r"\bseed\b",
    "temperature": r"\btemperature\b",
    "length_field": r"\bmax_(?:completion_)?tokens\b",
    "length": r"(?:unsupported|not supported|extra_forbidden|unknown)(?s:.*)\bmax_\w*tokens\b",
}


class OpenAIProvider:
    def __init__(self, config: ProviderConfig) -> None:
        self._config, self._refusals = config, wire.Refusals(OPTIONAL)
        hooks: dict[str, Any] = {
            "request": [self._only_our_headers],
            "response": [wire.read_within_limit],
        }
        self._client = openai.AsyncOpenAI(
            api_key=config.key or "none",  # left out, the SDK would send OPENAI_API_KEY
            base_url=config.base_url,
            timeout=config.timeout,
            max_retries=0,
            # Half the processor time of the default.
            http_client=openai.DefaultAioHttpClient(follow_redirects=False, event_hooks=hooks),
        )
        self._url = str(self._client.base_url.join("chat/completions"))

    async def _only_our_headers(self, request: httpx2.Request) -> None:
        """The SDK adds account ids and custom headers from the environment, whatever the host."""
        ours = {name: value for name, value in request.headers.raw if name.lower() in HEADERS}
        ours[b"authorization"] = f"Bearer {self._client.api_key}".encode()
        request.headers = httpx2.Headers(ours)

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        return await self._refusals.around(model, partial(self._post, model, request, indices))

    def _body(self, request: Request, indices: Sequence[int], refused: set[str]) -> dict[str, Any]:
        length: str = self._config.length_field
        if "length_field" in refused:
            (length,) = LENGTH_FIELDS - {length}
        body: dict[str, Any] = {
            "temperature": request.temperature,
            "seed": request.seed_of(indices[0]),
        }
        if "length" not in refused:
            body[length] = request.max_tokens
        if len(indices) > 1:
            body["n"] = len(indices)
        if schema := request.whole_schema:
            schema = schema | {"additionalProperties": False}
            shape = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if request.logprobs and "logprobs" not in refused:
            body |= {"logprobs": True, "top_logprobs": wire.TOP_LOGPROBS}
            if "top_logprobs" in refused:  # Together's way
                body["logprobs"] = wire.TOP_LOGPROBS
        kept = {name: value for name, value in body.items() if name not in refused}
        return {"messages": request.messages} | kept | self._config.options

    async def _post(
        self, model: str, request: Request, indices: Sequence[int], refused: set[str]
    ) -> Reply:
        body = {"model": model} | self._body(request, indices, refused)
        try:
            response = await self._client.post(self._url, body=body, cast_to=httpx2.Response)
            completion = Completion.model_validate_json(response.content)
        except openai.APIStatusError as error:
            status, reply = error.status_code, error.response
            raise classify(status, _message(error.body), reply.text, reply.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError, ClientError, HttpProcessingError) as e:
            raise wire.broken_connection(e, self._config.host) from None
        except ValidationError:
            raise Down("the reply is not a chat completion", Bill()) from None

        samples, bill = completion.samples(request.choices), completion.bill()
        if any(sample.text.strip() or sample.finish != "stop" for sample in samples):
            return Reply(samples, completion.model or model, bill)
        if not (cause := completion.cause()):
            raise Transient("empty reply", bill)
        failure: Failure = Down(f"error inside a 200: {_message(cause)}")
        if 400 <= (status := int(wire.amount(cause, "code"))) < 500:
            failure = classify(status, _message(cause), str(cause), response.headers)
        failure.bill = bill
        raise failure

    async def close(self) -> None:
        await self._client.close()


def _message(error: object) -> str:
    if isinstance(error, dict):
        return str(error.get("message") or error.get("detail") or error)[:1000]
    return "no details" if not error or str(error).lstrip().startswith("<") else str(error)[:1000]
