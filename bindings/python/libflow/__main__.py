"""python -m libflow: where the jar and the core are, and whether everything works."""

import argparse
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable

import libflow

from . import _native
from ._core.lazy import metadata
from ._hosting import system
from ._hosting.package import DIRECTORY, JAR
from ._runtime import hooks

NO_JAR = "this build has no jar, as it was made with LIBFLOW_JAVA=OFF"
NO_JAVA = "JAVA_HOME is unset and java is not on the PATH. Only a program that uses Java needs it."


def find_libpython() -> str:
    return system.find_libpython(*sysconfig.get_config_vars("LDVERSION", "LIBDIR"))


def find_core() -> str:
    return os.path.realpath(_native.core_path())


def describe_package() -> str:
    if other := next(iter(metadata.distributions(name="libflow")), None):
        raise RuntimeError(
            f"the distribution libflow {other.version} claims the same files. Run `pip uninstall "
            "libflow`, and then install libflow-streams again with --force-reinstall"
        )
    return f"{libflow.__version__}, core {find_core()}"


def stream_from_worker() -> str:
    with libflow.workers(1) as pool:
        return f"received {list(pool.publisher('builtins:list', ['one item']))}"


def doctor() -> int:
    checks: dict[str, Callable[[], str]] = {
        "libflow": describe_package,
        "jar": lambda: JAR if os.path.exists(JAR) else NO_JAR,
        "Python": lambda: f"{sys.version.split()[0]}, {sys.executable}",
        "a worker": stream_from_worker,
    }
    extension = hooks.installed.extension
    uses_java = os.path.exists(JAR) and (os.environ.get("JAVA_HOME") or shutil.which("java"))
    if uses_java:
        checks |= {"libpython": find_libpython, **extension.checks()}
    failures = 0
    for name, check in checks.items():
        try:
            print(f"ok    {name}: {check()}")
        except Exception as error:
            print(f"FAIL  {name}: {error}")
            failures += 1
    if failures:
        return 1
    if os.path.exists(JAR):
        for name, note in (extension.notes() if uses_java else {"JDK": NO_JAVA}).items():
            print(f"note  {name}: {note}")
    return 0


def classpath() -> int:
    if not os.path.exists(JAR):
        sys.exit(f"{NO_JAR}; install a wheel of libflow-streams, or build it again with a JDK")
    print(JAR)
    return 0


def library() -> int:
    print(find_core())
    return 0


def prefix() -> int:
    print(DIRECTORY)
    return 0


def embedding() -> int:
    """The first field takes whatever else the interpreter has printed."""
    try:
        fields = (
            "",
            libflow.__version__,
            sys.executable,
            find_libpython(),
            sys.getfilesystemencoding(),
        )
    except RuntimeError as error:
        sys.exit(str(error))
    sys.stdout.flush()
    sys.stdout.buffer.write(b"\0".join(map(os.fsencode, fields)))
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m libflow")
    commands = parser.add_subparsers(required=True, metavar="{classpath,library,prefix,doctor}")
    commands.add_parser("classpath", help="print the path of the jar").set_defaults(run=classpath)
    commands.add_parser("library", help="print the path of the core").set_defaults(run=library)
    commands.add_parser(
        "prefix", help="print the folder with the C headers, for CMake and pkg-config"
    ).set_defaults(run=prefix)
    commands.add_parser(
        "doctor",
        help="report the JDK, libpython and core, start a worker, and stream an item each way",
    ).set_defaults(run=doctor)
    commands.add_parser("embedding").set_defaults(run=embedding)  # for the jar's launcher
    status: int = parser.parse_args().run()
    return status


if __name__ == "__main__":
    sys.exit(main())
