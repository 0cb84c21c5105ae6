"""What a JVM calls to start Python, configure it and leave it."""

import atexit
import contextlib
import os
import sys

from . import _exit, _faults, _pool
from ._core import ffi, lib, pointer_to
from ._service import Root


def join() -> None:
    root = ffi.gc(pointer_to(_pool.lend(Root())._retain()), lib.flow_object_release)
    if lib.flow_object_register(b"python", root) != lib.FLOW_OK:
        raise MemoryError


def embed() -> None:
    _exit.uninstall()  # the JVM's own hook cancels the streams
    _faults.stand_down()
    _faults.guard()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    join()


def configure(executable: str | None, path: list[str]) -> str | None:
    """Return the running interpreter if it is not the one that is wanted."""
    if executable is not None and not _is_running(executable):
        return sys.executable
    sys.path[:0] = [entry for entry in path if entry not in sys.path]
    return None


def _is_running(executable: str) -> bool:
    """A virtual environment's executable is a link, so it is the folder that tells them apart."""
    if os.path.dirname(executable) == os.path.dirname(sys.executable):
        return os.path.realpath(executable) == os.path.realpath(sys.executable)
    import subprocess

    with contextlib.suppress(OSError):
        report = [executable, "-c", "import sys; print(sys.prefix, sys.version)"]
        said = subprocess.run(report, capture_output=True, check=False).stdout
        return os.fsdecode(said) == f"{sys.prefix} {sys.version}\n"
    return False


def leave() -> None:
    """An embedded interpreter is never finalized, so this does the part that users rely on."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
