import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from judgeflow import hosts
from judgeflow.cli import exit_status, terminal
from judgeflow.llm import health, sender
from tests import tiny
from tests.host import Host

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    """Each test has its own folder, no real key, and every provider on a loopback server."""
    server = Host()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    for console in (terminal.out, terminal.err):  # which read it when they were imported
        monkeypatch.setattr(console, "width", 200)
    for name in os.environ:
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "GOOGLE_", "AZURE_")):
            monkeypatch.delenv(name)
    for name, built_in in hosts.HOSTS.items():
        monkeypatch.setitem(built_in, "base_url", f"{server.url}/{name}")
    monkeypatch.setattr(sender, "FIRST_BACKOFF", 0.002)
    monkeypatch.setattr(health, "PATIENCE", 3)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def lab(host):
    """A config with an OpenAI-style provider `lab` and a Gemini-style one, `gem`."""
    Path("judgeflow.toml").write_text(
        f'[providers.gem]\nkind = "gemini"\nbase_url = "{host.url}"\n'
        f'[providers.lab]\nbase_url = "{host.url}/v1"\n'
    )
    return host


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        capsys.readouterr()
        status = exit_status([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return invoke


@pytest.fixture
def run(cli, lab):
    """`judgeflow run` with given labels, on the loopback server."""

    def invoke(*arguments, file="tweets.csv", generator=("lab:writer",), judge=("gem:judge",)):
        chains = [f"--generator={name}" for name in generator] + [
            f"--judge={name}" for name in judge
        ]
        return cli("run", file, "--detector", "given", *chains, *arguments)

    return invoke


@pytest.fixture(scope="session")
def bertweet(tmp_path_factory):
    return tiny.bertweet(tmp_path_factory.mktemp("models") / "bertweet-uncased")


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return tiny.llama(tmp_path_factory.mktemp("models") / "llama")


@pytest.fixture(scope="session")
def _board_models():
    return {}


@pytest.fixture
def board_models(_board_models, monkeypatch):
    """The real ones, loaded once for all tests."""
    from judgeflow.board.models import Models

    for name in ("_reader", "_embedder", "_entailment", "_reranker"):
        load = getattr(Models, name).func

        def shared(self, name=name, load=load):
            return _board_models.get(name) or _board_models.setdefault(name, load(self))

        monkeypatch.setattr(Models, name, property(shared))
