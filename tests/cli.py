"""Runs the `voxmem` program inside the test's own process."""

import contextlib
import io
import json
from dataclasses import dataclass
from unittest import mock

import pytest

from sim.cli.main import main


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def voxmem(*arguments):
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["voxmem", *map(str, arguments)]),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Outcome(stop.value.code or 0, stdout.getvalue(), stderr.getvalue())
