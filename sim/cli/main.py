"""How the `voxmem` program ends. It imports the rest late, so that an early Ctrl-C is quiet too."""

import atexit
import gc
import io
import signal
import sys
from typing import NoReturn

INTERRUPTED = 130
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def main() -> None:
    # Numba and Amaranth make a great many objects that last. Searching them for garbage, as they are made
    # and again at exit, would take a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # These unwind as Ctrl-C does, which removes scratch files and closes simulators. `nohup` is respected.
    caught = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, signal.default_int_handler)
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _run() -> None:
    from hdl.errors import ConfigError
    from raycast.errors import InputError
    from sim.cli.app import app
    from sim.errors import DesignHang, ToolError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name may hold any bytes.
    try:
        app()
    except DesignHang as error:
        _fail(error, 1)
    except (InputError, ConfigError, ToolError) as error:
        _fail(error, 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error, 2)
    except MemoryError:
        _fail("there is not enough memory; use a smaller volume or --size", 2)


def _fail(cause: object, status: int) -> NoReturn:
    from sim.cli.output import notes

    notes.print(f"voxmem: {cause}")
    sys.exit(status)
