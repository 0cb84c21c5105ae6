"""What the tests run in workers."""

import asyncio
import ctypes
import itertools
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libflow

steps = cleanups = 0


def counts():
    return [steps, cleanups]


def numbers(limit=None, size=0):
    global steps, cleanups
    try:
        for number in itertools.islice(itertools.count(), limit):
            steps += 1
            yield bytes(size) if size else number
    finally:
        cleanups += 1


def pids():
    yield from itertools.repeat(os.getpid())


def same(value):
    return value


async def eventually(value):
    await asyncio.sleep(0)
    return value


def scaled(number, factor=1, *, offset=0):
    return number * factor + offset


def doubled(items):
    return (2 * item for item in items)


def appear(path):
    while not os.path.exists(path):
        time.sleep(0.001)


def store(report, items, gate=None):
    """Makes the file `report` as it begins, and writes there how its input ended."""
    Path(report).touch()
    if gate:
        appear(gate)
    try:
        ending = f"committed {list(items)}"
    except Exception as error:
        ending = type(error).__name__
    with open(report, "a") as file:
        file.write(ending)


def store_on_a_thread(report, items):
    with ThreadPoolExecutor(1) as executor:
        executor.submit(store, report, items).result()


def substreams(items):
    while True:
        yield items.map(abs)


class Upload:
    def __init__(self, items):
        self.reader = items.reader()

    def rest(self):
        return list(self.reader)


def held_up_at(number, slow, gate):
    if number == slow:
        appear(gate)
    return number


def slow_or_fatal(number):
    die("kill") if number else time.sleep(600)


def meet(name, folder):
    """Returns only if the other item is being mapped at the same time."""
    Path(folder, name).touch()
    appear(Path(folder, {"left": "right", "right": "left"}[name]))
    return os.getpid()


class Refused(KeyError):
    def __init__(self, code):
        super().__init__("no")
        self.code = code


def refuse(code):
    raise Refused(code) from OSError(2, "gone")


def is_own_error(stream):
    try:
        list(stream)
    except Refused:
        return True


class Model:
    def __init__(self, name="model", poison=None):
        if poison and os.path.exists(poison):
            print("no device was found", file=sys.stderr, flush=True)
            die(Path(poison).read_text())
        self.name = name
        self.is_on_main_thread = threading.current_thread() is threading.main_thread()

    def describe(self, _item=None):
        return [self.name, os.getpid(), self.is_on_main_thread]

    def forever(self):
        yield from itertools.repeat(self.describe())


def die(how):
    {
        "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "crash": lambda: ctypes.string_at(0),
        "exit": lambda: os._exit(3),
        "raise": lambda: 1 / 0,
    }[how]()


def die_on_request(how, count):
    yield from range(count)
    die(how)


def link_socket():
    """The first socket that the core has moved high. The POSIX layer has two more after it."""

    def is_socket(fd):
        return os.path.exists(f"/dev/fd/{fd}") and stat.S_ISSOCK(os.fstat(fd).st_mode)

    high = min(os.sysconf("SC_OPEN_MAX") // 2, 512)
    return min(fd for fd in map(int, os.listdir("/dev/fd")) if fd >= high and is_socket(fd))


def share_the_socket():
    """With a process that is outside the worker's group, and so outlives it."""
    return subprocess.Popen(["sleep", "600"], pass_fds=[link_socket()], process_group=0).pid


def write_to_the_link(data, then=None):
    os.write(link_socket(), data)
    die(then) if then else time.sleep(600)


def hold_the_gil(seconds):
    ctypes.PyDLL(None).sleep(seconds)


def spin_with_children(report):
    children = [subprocess.Popen(["sleep", "600"]).pid, os.fork() or time.sleep(600)]
    Path(f"{report}.new").write_text(" ".join(map(str, [os.getpid(), *children])))
    os.rename(f"{report}.new", report)
    hold_the_gil(600)


def misbehave():
    print("to stdout")
    print("to stderr", file=sys.stderr)
    return sys.stdin.read()


def close_everything():
    os.closerange(3, 2**16)
    return [open(os.devnull).fileno() for _ in range(5)]


def stuck_after_one(marker=os.devnull):
    """Wait for the marker, as a cancel that came between the steps would simply close it."""
    yield os.getpid()
    Path(marker).write_text("")
    time.sleep(600)


def peak_memory():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10


def is_idle():
    return libflow.wait_idle(60)


class SlowToFree:
    """As a large model is."""

    def __init__(self, path):
        self.path = path

    def __del__(self):
        time.sleep(0.1)
        Path(self.path).touch()
