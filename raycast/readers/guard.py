"""Turns whatever a format's library says or raises into one message about the file."""

import logging
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raycast.errors import InputError

# The streams belong to the whole process, so overlapping redirections would restore the wrong ones.
_one_at_a_time = threading.RLock()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Keep libraries quiet inside the block, and raise any failure as an InputError that names `path`."""
    with explained(path), _one_at_a_time, _quiet():
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Raise any failure inside the block as an InputError that names `path`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: its companion file {error.filename or error} is missing") from error
    except PermissionError as error:
        raise InputError(f"{path}: no permission to read {error.filename}") from error
    except MemoryError as error:
        raise InputError(f"{path}: there is not enough memory to read it") from error
    except Exception as error:  # Damaged bytes surface as almost any exception inside the libraries.
        raise InputError(f"{path}: the file is cut off or damaged ({_cause(error)})") from error


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"its header lacks {error}"
    # ITK puts its source location and an object's address in front of the reason.
    text = re.sub(r"(?s)Exception thrown in SimpleITK.*?ERROR: (\w+\(0x\w+\): )?", "", str(error))
    return " ".join(text.split())[:300] or type(error).__name__


@contextmanager
def _quiet() -> Iterator[None]:
    """ITK and VTK write straight to the process's streams, so those are redirected too."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    logging_floor = logging.root.manager.disable
    try:
        logging.disable()
        with Path(os.devnull).open("wb") as sink, warnings.catch_warnings(action="ignore"):
            for descriptor in saved:
                os.dup2(sink.fileno(), descriptor)
            yield
    finally:
        logging.disable(logging_floor)
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)
