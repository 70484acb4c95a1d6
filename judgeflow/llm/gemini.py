"""Google's Gemini API, directly or on Vertex."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types
from pydantic import ValidationError

from judgeflow.errors import UserError, explain
from judgeflow.hosts import ProviderConfig
from judgeflow.llm import wire
from judgeflow.llm.failures import classify
from judgeflow.llm.markup import final_text
from judgeflow.llm.protocol import (
    BadAccount,
    Bill,
    Declined,
    Down,
    Reply,
    Request,
    Sample,
    Throttled,
    Transient,
)

BLOCKS = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "MODEL_ARMOR"}
OPTIONAL = {
    "thinking_config": r"thinking",
    "response_json_schema": r"schema",
    "response_mime_type": r"json mode|mime.?type",
    "logprobs": r"logprobs",
    "seed": r"\bseed\b",
}


class GeminiProvider:
    def __init__(self, config: ProviderConfig) -> None:
        self._config, self._refusals = config, wire.Refusals(OPTIONAL)
        try:
            self._options = types.GenerateContentConfig.model_validate(config.options)
        except ValidationError as error:
            raise UserError(f"The options of {config.host}: {explain(error)}") from None
        # Our own client, since the SDK's follows redirects with the key still attached.
        self._http = httpx2.AsyncClient(
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"response": [wire.read_within_limit]},
        )
        vertex = config.kind == "vertex"
        self._client = genai.Client(
            api_key=config.key or "none",  # left out, the SDK would send GOOGLE_API_KEY
            vertexai=vertex,
            http_options=types.HttpOptions(
                base_url=config.base_url,
                api_version="v1beta1" if vertex else "v1beta",  # v1 lacks the -latest aliases
                timeout=int(config.timeout * 1000),
                httpx_async_client=self._http,
            ),
        )

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        return await self._refusals.around(model, partial(self._post, model, request, indices))

    def _settings(
        self, request: Request, indices: Sequence[int], refused: set[str]
    ) -> types.GenerateContentConfig:
        # No temperature: recent models ignore it, and later ones are to refuse it.
        settings: dict[str, Any] = {
            "system_instruction": request.instructions,
            "max_output_tokens": self._config.output_cap(request.max_tokens),
            "seed": request.seed_of(indices[0]),
            "candidate_count": len(indices) if len(indices) > 1 else None,
            "response_mime_type": "application/json" if request.schema else None,
            "response_json_schema": None
            if "response_mime_type" in refused
            else request.whole_schema,
            "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        }
        if request.logprobs and "logprobs" not in refused:
            settings |= {"response_logprobs": True, "logprobs": wire.TOP_LOGPROBS}
        return self._options.model_copy(update=settings | dict.fromkeys(refused))

    async def _post(
        self, model: str, request: Request, indices: Sequence[int], refused: set[str]
    ) -> Reply:
        try:
            response = await self._client.aio.models.generate_content(
                model=model, contents=request.user, config=self._settings(request, indices, refused)
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            body = json.dumps(error.details)
            failure = classify(error.code, str(error.message or "no details")[:1000], body, headers)
            if isinstance(failure, Throttled) and failure.wait is None and "PerMinute" not in body:
                raise Down("HTTP 429 with no details") from None
            raise failure from None
        except httpx2.TimeoutException:
            raise Down("timed out", Bill()) from None
        except httpx2.HTTPError as error:
            raise wire.broken_connection(error, self._config.host) from None
        except (ValueError, TypeError):  # the SDK parses whatever comes with a 200
            raise Down("the reply is not Gemini's JSON", Bill()) from None

        bill = _bill(response)
        if response.prompt_feedback and (reason := response.prompt_feedback.block_reason):
            samples = [Sample(reason.value, "blocked")] * len(indices)
        else:
            samples = [_sample(each, request.choices, bill) for each in response.candidates or []]
        if not any(sample.text.strip() or sample.finish != "stop" for sample in samples):
            raise Transient("empty reply", bill)
        return Reply(samples, response.model_version or model, bill)

    async def close(self) -> None:
        await self._http.aclose()


def _parts(candidate: types.Candidate) -> list[types.Part]:
    return (candidate.content.parts if candidate.content else None) or []


def _bill(response: types.GenerateContentResponse) -> Bill:
    usage, candidates = vars(response.usage_metadata or Bill()), response.candidates or []
    prompt = wire.amount(usage, "prompt_token_count")
    output = sum(wire.amount(usage, f"{kind}_token_count") for kind in ("candidates", "thoughts"))
    return Bill(
        int(prompt),
        int(max(output, wire.amount(usage, "total_token_count") - prompt)),
        characters=sum(len(part.text or "") for each in candidates for part in _parts(each)),
        ran_out=any(each.finish_reason == "MAX_TOKENS" for each in candidates),
    )


def _sample(candidate: types.Candidate, choices: Sequence[str], bill: Bill) -> Sample:
    reason = candidate.finish_reason.value if candidate.finish_reason else "no reason"
    if reason in BLOCKS:
        return Sample(reason, "blocked")
    if reason == "PUP_LIMITED_DISABLED":
        raise BadAccount("the account is disabled", bill)
    if reason not in ("STOP", "MAX_TOKENS"):
        raise Declined(f"stopped early ({reason})", bill)
    text = final_text("".join(p.text or "" for p in _parts(candidate) if not p.thought))
    if reason == "MAX_TOKENS":
        return Sample(text, "length")
    logprobs = candidate.logprobs_result or types.LogprobsResult()
    places = (
        (
            chosen.token or "",
            [(r.token or "", r.log_probability or 0) for r in top.candidates or []],
        )
        for chosen, top in zip(
            logprobs.chosen_candidates or [], logprobs.top_candidates or [], strict=False
        )
    )
    return Sample(text, "stop", wire.choice_probabilities(choices, places))
