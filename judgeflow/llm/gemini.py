"""Google's Gemini API."""

import json
from collections.abc import Sequence

import httpx2
from google import genai
from google.genai import errors, types
from pydantic import ValidationError

from judgeflow.config import ProviderConfig
from judgeflow.errors import UserError, explain
from judgeflow.llm.failures import classify
from judgeflow.llm.protocol import Declined, Reply, Request, Sample, Throttled, Transient

BLOCKS = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION"}


class GeminiProvider:
    def __init__(self, config: ProviderConfig) -> None:
        self._config = config
        try:
            self._options = types.GenerateContentConfig.model_validate(config.options)
        except ValidationError as error:
            raise UserError(f"The options of {config.host}: {explain(error)}") from None
        # Our own client, since the SDK's follows redirects with the key still attached.
        self._http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None))
        self._client = genai.Client(
            api_key=config.key or "none",  # left out, the SDK would send GOOGLE_API_KEY
            vertexai=False,
            http_options=types.HttpOptions(
                base_url=config.base_url,
                api_version="v1beta",  # the only one with the -latest aliases
                timeout=int(config.timeout * 1000),
                httpx_async_client=self._http,
            ),
        )

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        # No temperature: recent models ignore it, and later ones are to refuse it.
        settings = {
            "system_instruction": request.system,
            "max_output_tokens": self._config.output_cap(request.max_tokens),
            "seed": indices[0] + 1,
            "candidate_count": len(indices) if len(indices) > 1 else None,
            "response_mime_type": "application/json" if request.schema else None,
            "response_json_schema": request.schema,
            "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        }
        try:
            response = await self._client.aio.models.generate_content(
                model=model, contents=request.user, config=self._options.model_copy(update=settings)
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            body = json.dumps(error.details)
            failure = classify(error.code, error.message or "no details", body, headers)
            if isinstance(failure, Throttled) and failure.wait is None and "PerMinute" not in body:
                raise Transient("HTTP 429 with no details") from None
            raise failure from None
        except httpx2.TimeoutException:
            raise Transient("timed out") from None
        except httpx2.HTTPError:
            raise Transient(f"no connection to {self._config.host}") from None
        except (ValueError, TypeError):  # the SDK parses whatever comes with a 200
            raise Transient("the reply is not Gemini's JSON") from None

        if response.prompt_feedback and (reason := response.prompt_feedback.block_reason):
            samples = [Sample(reason.value, "blocked")] * len(indices)
        else:
            samples = [_sample(candidate) for candidate in response.candidates or []]
        if not any(sample.text.strip() or sample.finish != "stop" for sample in samples):
            raise Transient("empty reply")
        if not (usage := response.usage_metadata):
            return Reply(samples, response.model_version or model)
        output = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        return Reply(samples, response.model_version or model, usage.prompt_token_count, output)

    async def close(self) -> None:
        await self._http.aclose()


def _sample(candidate: types.Candidate) -> Sample:
    reason = candidate.finish_reason.value if candidate.finish_reason else "no reason"
    if reason in BLOCKS:
        return Sample(reason, "blocked")
    if reason not in ("STOP", "MAX_TOKENS"):
        raise Declined(f"stopped early ({reason})")
    parts = (candidate.content.parts if candidate.content else None) or []
    text = "".join(part.text or "" for part in parts if not part.thought)
    return Sample(text, "stop" if reason == "STOP" else "length")
