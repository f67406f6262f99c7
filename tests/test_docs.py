"""Runs every `sh` and `python` block of the manual, each in a folder of its own.

A block fenced as `sh slow` runs with the slow tests. One fenced as `sh ci` is what `.ci/run` does.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*) ?(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NEEDS_DATA = re.compile(r"bluntfin|--meshes|CT_AVM")


def blocks():
    for page in PAGES:
        for number, (language, kind, code) in enumerate(FENCE.findall(page.read_text()), 1):
            if language in ("sh", "python") and kind != "ci":
                marks = [pytest.mark.slow] if kind == "slow" else []
                yield pytest.param(language, code, id=f"{page.stem}-{number}", marks=marks)


def run(language, code, folder):
    """The exit status and all output. Servers that the block left running are ended."""
    script, log = folder / "example", folder / "example.log"
    script.write_text(code)
    command = ["bash", "-e", script] if language == "sh" else [sys.executable, script]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True
        )
        try:
            process.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
    return process.returncode, log.read_text()


@pytest.mark.parametrize(("language", "code"), list(blocks()))
def test_example(language, code, tmp_path, request):
    inputs = [ROOT / "examples", *ROOT.glob("examples/*/*")]
    if NEEDS_DATA.search(code):
        data = request.getfixturevalue("data")
        inputs += [*data.glob("meshes/*.bin"), data / "volumes/CT_AVM.nii.gz"]
    for path in inputs:
        (tmp_path / path.name).symlink_to(path)
    status, output = run(language, code, tmp_path)
    assert status == 0, output


def test_a_block_fails_if_any_of_its_commands_does(tmp_path):
    assert run("sh", "voxmem run --no-such-option\ntrue\n", tmp_path)[0] == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_no_command_escapes_a_fence(page):
    prose = FENCE.sub("", page.read_text())
    assert re.findall(r"^    (?:voxmem|python|dask|iverilog|verilator) .*", prose, re.MULTILINE) == []
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
