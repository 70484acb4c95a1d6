"""Any host that speaks OpenAI's chat completions."""

from collections.abc import Sequence
from typing import Any

import httpx2
import openai
from aiohttp import ClientError
from aiohttp.http_exceptions import HttpProcessingError
from pydantic import BaseModel, ValidationError

from judgeflow.config import ProviderConfig
from judgeflow.llm.failures import classify, is_moderation
from judgeflow.llm.protocol import Reply, Request, Sample, Transient

HEADERS = b"host accept accept-encoding content-type content-length user-agent".split()


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class Choice(BaseModel):
    message: Message | None = None
    finish_reason: str | None = None
    error: Any = None


class Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class Completion(BaseModel):
    """The SDK's own types are not validated, and hosts send anything with a 200."""

    choices: list[Choice] | None = None
    error: Any = None
    model: str | None = None
    usage: Usage | None = None


class OpenAIProvider:
    def __init__(self, config: ProviderConfig) -> None:
        self._config = config
        self._client = openai.AsyncOpenAI(
            api_key=config.key or "none",  # left out, the SDK would send OPENAI_API_KEY
            base_url=config.base_url,
            timeout=config.timeout,
            max_retries=0,
            http_client=openai.DefaultAioHttpClient(  # half the processor time of the default
                follow_redirects=False, event_hooks={"request": [self._only_our_headers]}
            ),
        )
        self._url = str(self._client.base_url.join("chat/completions"))

    async def _only_our_headers(self, request: httpx2.Request) -> None:
        """The SDK adds account ids and custom headers from the environment, whatever the host."""
        ours = {name: value for name, value in request.headers.raw if name.lower() in HEADERS}
        ours[b"authorization"] = f"Bearer {self._client.api_key}".encode()
        request.headers = httpx2.Headers(ours)

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        body = {
            "model": model,
            "messages": request.messages,
            "temperature": request.temperature,
            "seed": indices[0] + 1,
            self._config.length_field: request.max_tokens,
            **({"n": len(indices)} if len(indices) > 1 else {}),
            **self._config.options,
        }
        try:
            response = await self._client.post(self._url, body=body, cast_to=httpx2.Response)
            completion = Completion.model_validate_json(response.content)
        except openai.APIStatusError as error:
            status, text = error.status_code, error.response.text
            if is_moderation(status, text):
                return Reply([Sample("moderation", "blocked")] * len(indices), model, 0, 0)
            raise classify(status, _message(error.body), text, error.response.headers) from None
        except (openai.APIConnectionError, ClientError, HttpProcessingError) as error:
            # The SDK lets a malformed reply's error through, and calls a dropped one a timeout.
            if isinstance(error.__cause__ and error.__cause__.__cause__, TimeoutError):
                raise Transient("timed out") from None
            raise Transient(f"no connection to {self._config.host}") from None
        except ValidationError:
            raise Transient("the reply is not a chat completion") from None

        choices = completion.choices or []
        samples = [sample for choice in choices if (sample := _sample(choice))]
        if not any(sample.text.strip() or sample.finish != "stop" for sample in samples):
            cause = completion.error or next((each.error for each in choices if each.error), None)
            if isinstance(cause, dict) and cause.get("code") == 429:
                raise classify(429, _message(cause), str(cause), response.headers)
            raise Transient(f"error inside a 200: {_message(cause)}" if cause else "empty reply")
        if not (usage := completion.usage):
            return Reply(samples, completion.model or model)
        # Some hosts count thinking in the total alone.
        output = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
        return Reply(samples, completion.model or model, usage.prompt_tokens, output)

    async def close(self) -> None:
        await self._client.close()


def _sample(choice: Choice) -> Sample | None:
    message = choice.message or Message()
    if choice.error or choice.finish_reason == "error":
        return None
    if message.refusal or choice.finish_reason == "content_filter":
        return Sample("refused" if message.refusal else "content filter", "blocked")
    answer = (message.content or "").rpartition("</think>")[2]
    return Sample(answer, "length" if choice.finish_reason == "length" else "stop")


def _message(error: object) -> str:
    if isinstance(error, dict):
        return str(error.get("message") or error.get("detail") or error)
    return "no details" if not error or str(error).lstrip().startswith("<") else str(error)
