"""Compiles Numba kernels, and keeps them in the user's cache folder.

Numba's own cache looks only at a kernel's file, so after an upgrade it would go on running the old code of a
callee or constant from another file. Here the folder is named by every source that the kernel's file imports.
"""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from raycast.files import cache_folder

ROOT = Path(__file__).parent.parent
IMPORT = re.compile(r"^from ((?:hdl|raycast|cellmodel|sim)\b[\w.]*) import (.*)", re.MULTILINE)

# Without Numba's runtime (`_nrt`) no references are counted; that can cost more than the work itself.
INNER = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}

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
        njit: Callable[..., Callable[[Function], Function]] = numba.njit
        users_folder = config.CACHE_DIR
        config.CACHE_DIR = str(cache_folder() / "kernels" / fingerprint(function.__module__))
        try:
            return njit(cache=True, nogil=True, no_cfunc_wrapper=True, **options)(function)
        finally:
            config.CACHE_DIR = users_folder

    return decorate


def inner(**options: Any) -> Callable[[Function], Function]:
    """For a part of a kernel. It is inlined, may not allocate, and runs uncompiled if Python calls it.

    It compiles faster than a kernel: without an entry from Python, and once for all constant arguments.
    """
    return cast(Callable[[Function], Function], register_jitable(**INNER | options))
