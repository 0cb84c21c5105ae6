"""A worker: python -m libflow._worker SCRIPT PACKAGE FOLDER...

Hosts of every release start it so. SCRIPT and PACKAGE are those of a Python host's __main__, or
empty. The folders go to the front of sys.path.
"""

import faulthandler
import os
import queue
import sys
import threading
from collections.abc import Callable

from ._calls import service
from ._calls.targets import HostScript
from ._core.ffi import lib, pointer_to, text
from ._runtime.pool import become_main_thread


def main(script: str = "", package: str = "", *path: str) -> str | None:
    def serve() -> None:
        jobs.put(lib.flow_worker_serve(pointer_to(root._address)))

    HostScript.path, HostScript.package = script, package
    sys.path[:] = dict.fromkeys([*path, *sys.path])
    del sys.argv[1:]
    faulthandler.enable(all_threads=False)  # the host puts this stack in its error
    if sys.stdout is not None:  # or a kill would lose what it had printed
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]

    os.register_at_fork(after_in_child=become_main_thread)

    jobs = queue.SimpleQueue[Callable[[], None] | int]()
    service.on_main_thread = jobs.put
    root = service.register_root()
    threading.Thread(target=serve, name="libflow-link", daemon=True).start()
    while not isinstance(job := jobs.get(), int):
        job()
        del job
    if job == lib.FLOW_EINVAL:
        return "only libflow can start this module; use libflow.workers or Python.builder().workers"
    return text(lib.flow_status_text(job)) if job else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
