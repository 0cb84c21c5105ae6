"""Finds a JDK, and starts its JVM or joins the one that is running."""

import os
import signal
import warnings
from collections.abc import Sequence

from . import _exit, _faults
from ._core import address_of, ffi, lib, text
from ._objects import JavaObject

DIRECTORY = os.path.dirname(os.path.abspath(__file__))
JAR = os.path.join(DIRECTORY, "libflow.jar")

# -Xrs leaves Ctrl-C and SIGTERM to Python.
OPTIONS = ("-Xrs", "--enable-native-access=ALL-UNNAMED")

# HotSpot would take SIGUSR2 for suspending threads, and servers use that one.
SUSPEND_VARIABLE, SUSPEND_SIGNAL = "_JAVA_SR_SIGNUM", signal.SIGRTMAX - 3


def find_jvm() -> str:
    """The path of libjvm.so."""
    tried: list[str] = []
    homes = {"JAVA_HOME": os.environ.get("JAVA_HOME"), "java on PATH": None}
    for directory in os.get_exec_path():
        if os.access(java := os.path.join(directory, "java"), os.X_OK):
            homes["java on PATH"] = os.path.dirname(os.path.dirname(os.path.realpath(java)))
            break
    for origin, home in homes.items():
        library = os.path.join(home or "", "lib", "server", "libjvm.so")
        if home and os.path.isfile(library):
            if homes["JAVA_HOME"] and tried:
                warnings.warn(f"using {library}, not {tried[0]}", stacklevel=1)
            return library
        tried.append(f"{origin} ({f'there is no {library}' if home else 'there is none'})")
    raise RuntimeError(
        f"no JVM was found. Tried {' and '.join(tried)}. "
        "Install a JDK, 17 or later, and set JAVA_HOME to its folder"
    )


def expand(classpath: Sequence[str]) -> list[str]:
    """As the java command does, where `lib/*` means the jars in `lib`."""
    entries = []
    for entry in classpath:
        directory, name = os.path.split(entry)
        if not os.path.exists(directory if name == "*" else entry):
            advice = '; write "lib/*" for the jars in a folder' * ("*" in name != "*")
            raise FileNotFoundError(f"the class path names {entry}, which does not exist{advice}")
        jars = sorted(os.listdir(directory)) if name == "*" else []
        entries += [os.path.join(directory, jar) for jar in jars if jar.lower().endswith(".jar")]
        entries += [entry] * (name != "*")
    return entries


def _check(failure: object, library: str) -> None:
    if failure:
        needs_locale = not JAR.isascii() and os.environ.get("LC_ALL") in ("C", "POSIX")
        advice = f". For the path {JAR}, set LC_ALL=C.UTF-8" if needs_locale else ""
        raise RuntimeError(f"{library} cannot run libflow: {text(failure)}{advice}")


def create(classpath: Sequence[str], options: Sequence[str]) -> None:
    from . import _jpype

    library = find_jvm()
    path = os.pathsep.join([JAR, *classpath, *_jpype.support_jars()])
    words = [*OPTIONS, f"-Djava.class.path={path}", *options]
    strings = [ffi.new("char[]", os.fsencode(word)) for word in words]
    _faults.stand_down()
    chooses_signal = SUSPEND_VARIABLE not in os.environ
    os.environ.setdefault(SUSPEND_VARIABLE, str(SUSPEND_SIGNAL))
    try:
        _check(lib.launcher_create_jvm(os.fsencode(library), strings, len(strings)), library)
    finally:
        if chooses_signal:
            del os.environ[SUSPEND_VARIABLE]
        if lib.launcher_has_jvm():  # even if Ctrl-C came meanwhile
            _faults.guard()
            _exit.jvm_owner = os.getpid()


def lookup() -> JavaObject | None:
    address = address_of(lib.flow_object_lookup(b"jvm"))
    return JavaObject._adopt(address) if address else None


def start_guest() -> JavaObject:
    url = "file:" + "".join(
        c if c == "/" else f"%{ord(c):02X}" for c in os.fsencode(JAR).decode("latin-1")
    )
    _check(lib.launcher_start_guest(url.encode(), os.fsencode(DIRECTORY)), "the JVM")
    return JavaObject._adopt(address_of(lib.flow_object_lookup(b"jvm")))
