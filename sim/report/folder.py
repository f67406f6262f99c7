"""A folder of results that changes only when all of them are ready."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from raycast.errors import InputError

REPORT = "report.html"


@contextmanager
def staged(out: Path, names: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `out` if the block succeeds.

    Refuses at once a folder that cannot be written, or in which one of `names` could not be replaced.
    """
    try:
        made = [folder for folder in (out, *out.parents) if not folder.exists()]
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out, prefix=".voxmem-")
    except OSError as error:
        reason = "it is a file" if out.is_file() else error.strerror
        raise InputError(f"cannot write results into the folder {out}: {reason}") from None
    try:
        with scratch as folder:
            _check_replaceable(out, names)
            yield Path(folder)
            ready = sorted(path.name for path in Path(folder).iterdir())
            _check_replaceable(out, ready)
            for name in ready:
                Path(folder, name).replace(out / name)
    except BaseException:
        with suppress(OSError):
            for empty in made:
                empty.rmdir()
        raise


def _check_replaceable(out: Path, names: Iterable[str]) -> None:
    for name in names:
        if (out / name).is_dir():
            raise InputError(f"cannot write {out / name}: it is a folder")
