import os
import shutil
import subprocess
import sys

from raycast.jit import ROOT

KERNEL = """
from raycast.answer import ANSWER
from raycast.jit import compiled

@compiled()
def ask():
    return ANSWER
"""


def test_a_kernel_is_cached_until_a_file_that_it_imports_changes(tmp_path):
    package = tmp_path / "raycast"
    package.mkdir()
    for name in ("__init__.py", "jit.py", "files.py", "errors.py"):
        shutil.copy(ROOT / "raycast" / name, package)
    (package / "kernel.py").write_text(KERNEL)

    def answer_and_hits(answer):
        (package / "answer.py").write_text(f"ANSWER = {answer}")
        program = "from raycast.kernel import ask; print(ask(), len(ask.stats.cache_hits))"
        environment = os.environ | {"VOXMEM_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-Bc", program], cwd=tmp_path, env=environment
        ).split()

    assert [answer_and_hits(answer) for answer in (1, 1, 2)] == [
        [b"1", b"0"],
        [b"1", b"1"],
        [b"2", b"0"],
    ]
    assert list(package.rglob("*.nbi")) == []
