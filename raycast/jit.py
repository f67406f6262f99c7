"""Compiles Numba kernels, and keeps them in the user's cache folder.

Numba's own cache looks only at a kernel's file, so after an upgrade it would go on running the old code of a
callee or constant from another file. Here the folder is named by every source that the kernel's file imports.
"""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

from raycast.files import cache_folder

ROOT = Path(__file__).parent.parent
IMPORT = re.compile(r"^from ((?:hdl|raycast|cellmodel|sim)\b[\w.]*) import (.*)", re.MULTILINE)

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def fingerprint(module: str) -> str:
    """A hash of the module's source and of all the project's modules that it imports, however indirectly."""
    sources: dict[Path, str] = {}
    waiting = [module]
    while waiting:
        path = ROOT.joinpath(*waiting.pop().split(".")).with_suffix(".py")
        if path not in sources and path.is_file():
            sources[path] = path.read_text(encoding="utf-8")
            for parent, names in IMPORT.findall(sources[path]):
                waiting += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return hashlib.sha256("".join(sources.values()).encode()).hexdigest()[:16]


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit(**options)`, cached and free of the interpreter's lock."""

    def decorate(function: Function) -> Function:
        config: Any = numba.config
        users_folder = config.CACHE_DIR
        config.CACHE_DIR = str(cache_folder() / "kernels" / fingerprint(function.__module__))
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = users_folder

    return decorate
