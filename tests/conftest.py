import json
import signal
from dataclasses import dataclass

import pytest
from typer.testing import CliRunner

from hazecli.cli.main import app


def pytest_configure():
    """A shell starts a background job with SIGINT ignored, which the programs that tests interrupt would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Run:
    status: int
    out: str
    err: str
    bytes: bytes  # of standard output

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the program in this process, in an empty folder. An exception that escapes it fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return Run(result.exit_code, result.stdout, result.stderr, result.stdout_bytes)

    return run
