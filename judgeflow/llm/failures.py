"""What an HTTP error means, whichever SDK met it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from judgeflow.llm.protocol import (
    BadAccount,
    BadRequest,
    Declined,
    Failure,
    Throttled,
    Transient,
    Unusable,
)

LONGEST_WAIT = 900  # seconds; a longer one is a spent quota by another name
UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h)")
HINT = re.compile(r"(?:retryDelay\W+|(?:try again|retry) in )((?:[\d.]+(?:ms|s|m|h))+)")

NOT_IN_PLAN = re.compile(r"limit: 0\b(?!\.\d)")
DAILY = re.compile(r"per[ -]?day|\([RT]PD\)|daily", re.IGNORECASE)
NO_CREDIT = re.compile(r"insufficient_quota|insufficient (?:credit|balance)", re.IGNORECASE)
BAD_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)|invalid_api_key")
NO_MODEL = re.compile(r"model_not_found|model_decommissioned|not a valid model")
MODERATED = re.compile(r"moderat|flagged|content[_ ](?:policy|filter)", re.IGNORECASE)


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


def is_moderation(status: int, body: str) -> bool:
    """Some hosts block one input with the status that otherwise means a bad key."""
    return status in (400, 403) and bool(MODERATED.search(body))


def classify(status: int, message: str, body: str, headers: Mapping[str, str]) -> Failure:
    wait = told_wait(body, headers)
    if status == 429 or (status == 402 and wait is not None):
        # The order matters: a spent day also comes with a short wait.
        if NOT_IN_PLAN.search(body):
            return Unusable("your plan does not include this model; upgrade it or choose another")
        if NO_CREDIT.search(body):
            return classify(402, message, "", {})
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
    if status == 413:
        return Declined("the request is too large for this host")
    if status in (408, 409, 425) or not 400 <= status < 500:
        return Transient(f"HTTP {status}: {message}")
    return BadRequest(f"HTTP {status}: {message}")
