"""Where files go: atomic outputs, and the cache."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from raycast.errors import InputError


def cache_folder() -> Path:
    return Path(os.environ.get("VOXMEM_CACHE") or user_cache_path("voxmem"))


def check_writable(path: Path) -> None:
    """Refuse a file that could not be written, or that is no ordinary file and must not be replaced."""
    folder = next((folder for folder in Path(os.path.realpath(path)).parents if folder.exists()), path)
    if path.is_dir():
        reason = "it is a folder"
    elif path.exists() and not path.is_file():
        reason = "it is a device or a pipe, not a regular file"
    elif path.exists() and not os.access(path, os.W_OK):
        reason = "it is write-protected"
    elif not folder.is_dir():
        reason = f"{folder} is a file, not a folder"
    elif not os.access(folder, os.W_OK | os.X_OK):
        reason = f"no permission to write in {folder}"
    else:
        return
    raise InputError(f"cannot write {path}: {reason}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces `path` only if the block succeeds.

    A symbolic link stays, and what it points to is replaced.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".voxmem-") as folder:
        scratch = Path(folder) / path.name
        yield scratch
        scratch.replace(target)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
