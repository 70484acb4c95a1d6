"""Replies in the forms that hosts really send."""

import json
from pathlib import Path

import pytest

from tests.helpers import configure, enthymemes, results

CASES = json.loads(Path(__file__).with_name("replies.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_comes_of_it(run, lab, case):
    kind, expected = {"generator": "generate", "judge": "judge"}[case["role"]], case["expected"]

    def script(call):
        if call.kind != kind or case.get("when_request_has", "model") not in call.body:
            return None
        return (case["status"], case["body"]) if "body" in case else call.reply([case["content"]])

    lab.script = script
    configure("generator.scheme_samples = 0\ngenerator.plain_samples = 3")
    enthymemes(1)
    run(judge=["lab:judge"])
    (row,) = results()
    shown = lab.of("judge")[0].candidates if kind == "judge" else []
    outcome = {
        "proposition": row["proposition"],
        "finishes": row["status"] == "ok",
        "ranking": shown
        and row["judge"]
        and [shown.index(c["text"]) + 1 for c in row["candidates"]],
        "reason_has": "blocked" if "blocked" in str(row["fallbacks"]) else None,
    }
    assert {name: outcome[name] for name in expected} == expected
