"""What an HTTP error means, whichever SDK met it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from judgeflow.llm.protocol import (
    BadAccount,
    BadRequest,
    Blocked,
    Declined,
    Down,
    Failure,
    Throttled,
    Unusable,
)

LONGEST_WAIT = 900  # seconds; a longer one is a spent quota by another name
UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h)")
HINT = re.compile(r"(?:retryDelay\W+|(?:try again|retry) in )((?:[\d.]+(?:ms|s|m|h))+)")

NOT_IN_PLAN = re.compile(r"limit: 0\b(?!\.\d)")
DAILY = re.compile(r"per[ -]?day|\([RT]PD\)|daily", re.IGNORECASE)
NO_CREDIT = re.compile(
    r"insufficient[_ ](?:quota|credit|balance|funds)|credit[_ ]balance|spend[_ ]limit"
    r"|usage_limit_exceeded|credits are depleted|blocked_api_access",
    re.IGNORECASE,
)
BAD_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)|invalid_api_key")
NO_MODEL = re.compile(
    r"model_not_(?:found|available)|model_decommissioned|not a valid model|invalid_model"
)
MODERATED = re.compile(r"moderat|flagged|content[_ ](?:policy|filter)", re.IGNORECASE)
TOO_LARGE = re.compile(
    r"request too large|context[_ ](?:length|window)|max(?:imum)?[_ ]context|token count"
    r"|max_new_tokens|(?:prompt|input|context) is too long",
    re.IGNORECASE,
)
THIS_REQUEST = re.compile(r"request blocked|data policy", re.IGNORECASE)


def told_wait(body: str, headers: Mapping[str, str]) -> float | None:
    """The seconds for which the host asked us to wait, if it said."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if hint := HINT.search(body):
        return sum(float(number) * UNITS[unit] for number, unit in DURATION.findall(hint[1]))
    with suppress(KeyError, ValueError):  # OpenRouter, in milliseconds since the epoch
        return max(0.0, float(headers["x-ratelimit-reset"]) / 1000 - time.time()) or None
    return None


def classify(status: int, message: str, body: str, headers: Mapping[str, str]) -> Failure:
    body = body[:20_000]
    wait = told_wait(body, headers)
    # These first, as they can quote the post, which may say anything.
    if status in (403, 404) and THIS_REQUEST.search(body):
        return Declined(f"HTTP {status}: {message}")
    if status in (400, 403) and MODERATED.search(body):  # 403 otherwise means a bad key
        return Blocked("moderation")
    if 400 <= status < 500 and NO_CREDIT.search(body) and not (status == 402 and wait):
        return classify(402, message, "", {})
    if status == 413 or (status in (400, 403, 422, 429) and TOO_LARGE.search(body)):
        return Declined(f"the request is too large for this host ({message})")
    if status == 429 or (status == 402 and wait is not None):
        # The order matters: a spent day also comes with a short wait.
        if NOT_IN_PLAN.search(body):
            return Unusable("your plan does not include this model; upgrade it or choose another")
        if DAILY.search(body) or (wait or 0) > LONGEST_WAIT:
            return Unusable("daily quota spent; run again once it resets, or choose another model")
        return Throttled(wait)
    if status == 402:
        return BadAccount("no credit left; top up the account or choose another provider")
    if status == 401 or BAD_KEY.search(body):
        return BadAccount("the key was refused")
    if status == 403 or "FAILED_PRECONDITION" in body:
        return Unusable(f"access denied ({message}); check the key's rights and your region")
    if status in (404, 405, 410) or NO_MODEL.search(body):
        return Unusable("the model is unknown or retired; check its id and the base_url")
    if 300 <= status < 400:
        return Unusable("the host redirects elsewhere; set base_url to its final address")
    if status == 503 and wait and wait <= LONGEST_WAIT:
        return Throttled(wait)
    if status in (408, 409, 425, 498) or not 400 <= status < 500:
        return Down(f"HTTP {status}: {message}")
    failure = BadRequest(f"HTTP {status}: {message}")
    failure.body = body
    return failure
