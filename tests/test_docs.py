"""The manual's examples, and its first command with the real bundled models."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

import judgeflow
from judgeflow.cli import app
from judgeflow.config import Config
from judgeflow.reconstruct.schemes import Scheme
from judgeflow.training.recipe import Recipe
from tests.helpers import ROOT, annotated, results, run_info, write_csv

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = rf"```{language}\n(.*?)```"
    return [block for page in PAGES for block in re.findall(pattern, page.read_text(), re.DOTALL)]


@pytest.mark.parametrize("block", blocks("toml"))
def test_config_examples_are_valid(block):
    settings = tomllib.loads(block)
    kind = Recipe if "members" in settings else Scheme if "premises" in settings else Config
    assert kind.model_validate(settings).model_fields_set >= set(settings)


def test_commands_in_the_docs_parse():
    lines = re.findall(r"^judgeflow (.*)", "".join(blocks("sh")), re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert not command.make_context(line, words).args


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_papers_commands_on_tiny_models(cli, monkeypatch, bertweet, llama):
    shutil.copytree(ROOT / "examples", "examples")
    for name, count in (("merged_annotations_v2.csv", 45), ("test_v2.csv", 9), ("gold.csv", 9)):
        annotated(count, name)
    for name in ("OPENROUTER_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "a-test-key")
    tiny = {
        "train": ["--encoder", bertweet, "--epochs", 2],
        "finetune": ["--base", llama, "--epochs", 5, "--learning-rate", 0.01],
        "compare": ["--embedder", bertweet],
    }
    tables = []
    for line in re.findall(r"^judgeflow (.*)", (ROOT / "docs/papers.md").read_text(), re.MULTILINE):
        command, *words = shlex.split(line)
        done = cli(command, *words, *tiny.get(command, []))
        assert done.status == 0, (line, done.err)
        tables += [done.out] * (command == "compare")
    assert ["Binary macro-F1" in table for table in tables] == [True] * 3
    assert "no-schemes" in tables[1]


def test_a_newcomers_first_run(cli, host, board_models):
    Path("examples").mkdir()
    opening = (ROOT / "examples/tweets.csv").read_text().splitlines()[:4]
    Path("examples/tweets.csv").write_text("\n".join(opening))
    done = cli("run", "examples/tweets.csv")
    rows = results()
    assert (done.status, len(rows), host.calls) == (0, 3, [])
    assert all(bool(row["proposition"]) == (row["label"] != "none") for row in rows)
    assert [row["label"] != "none" for row in rows] == [True, False, True]
    assert all("fairness" in row["judge"]["rationale"] for row in rows if row["proposition"])
    for text in (done.err, run_info()["detector"]["description"]):
        assert "Open run" in text
        assert "judgeflow train" in text

    for arguments in (["run", "examples/tweets.csv"], ["show", "1"], ["--help"]):
        command = [sys.executable, "-X", "importtime", "-m", "judgeflow", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert not re.search(
            r"\| +(torch|transformers|openai|google\.genai)$", imports, re.MULTILINE
        )
    assert results() == rows

    write_csv("gold.csv", [{"id": row["id"], "label": row["label"]} for row in rows])
    shutil.copy(ROOT / "examples/checks.csv", "examples")
    names = {}
    for block in blocks("python"):
        exec(block, names)
    assert names["scores"]["binary"]["macro_f1"] == 1
    assert names["frame"]["desk"].tolist() == ["health"] * 3


def test_the_starter_on_other_subjects_and_languages_whatever_is_beside_a_post():
    posts = {
        "The referee's brother plays for the other team, so the match cannot be fair.": True,
        "The match kicks off at three, and the gates open at noon.": False,
        "El alcalde cerró la biblioteca, así que no le importan los niños.": True,
        "Mañana a las diez abre la biblioteca del centro.": False,
    }
    together = judgeflow.classify([*posts, *(f"{text} Yes" for text in posts)])
    assert [row.label != "none" for row in together[:4]] == list(posts.values())
    assert together[2].doubts == ["the post is in Spanish"]
    (alone,) = judgeflow.classify([together[0].text], config={"cache": "other"})
    assert alone.probabilities == together[0].probabilities
