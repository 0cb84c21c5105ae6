"""What the scenarios call in a Python worker."""

import asyncio
import contextlib
import datetime
import decimal
import itertools
import os
import queue
import signal
import threading
import time

steps = 0
stopped = threading.Event()
endings = queue.SimpleQueue()


def counting():
    global steps
    try:
        while True:
            steps += 1
            yield steps
    finally:
        stopped.set()


def settled_steps():
    """Once the generator has had time to run on, if anything let it."""
    before = None
    while before != steps:
        before = steps
        time.sleep(0.05)
    return steps


async def stalled():
    try:
        yield 1
        await asyncio.Event().wait()
    finally:
        stopped.set()


def has_stopped():
    return stopped.wait(60)


def failing():
    yield from (1, 2)
    raise ValueError("the disk is full") from KeyError("sda")


def dying():
    yield 1
    os.kill(os.getpid(), signal.SIGKILL)


def announcing():
    try:
        yield from itertools.repeat(os.getpid())
    finally:
        print("stopped", flush=True)


VALUES = [
    *(True, 0, -(2**63), 2**63 - 1, 2**70, 2.5, float("inf"), "", "héllo 😀", b"\0\xff"),
    *([], [1, [None, "x"]], {"b": 1, "a": {"c": []}}, {1: "one"}),
    datetime.datetime(2020, 2, 29, 12, 0, 0, 250_000, datetime.UTC),
]


def values():
    return VALUES


def changed(returned):
    pairs = zip(VALUES, returned, strict=True)
    return [f"{was!r} is {now!r}" for was, now in pairs if type(now) is not type(was) or now != was]


def event():
    return {"at": VALUES[-1]}


def orders():
    day, price = datetime.date(2020, 2, 29), decimal.Decimal("19.90")
    yield {"order_id": 7, "day": day, "price": price, "tags": ["new"], "note": None}


def first(count, items):
    """Leaves the stream open for a while, in which it must not run on."""
    with iter(items) as reader:
        taken = list(itertools.islice(reader, count))
        time.sleep(0.05)
    return taken


def caught(items):
    try:
        list(items)
    except Exception as error:
        return str(error)


def store(items):
    endings.put(caught(items) or "committed")


def next_ending():
    return endings.get(timeout=60)


def doubled(items):
    return (2 * item for item in items)


def passes_on_late(items):
    """Holds its input's error back until the reader has left."""
    try:
        yield from items
    except Exception:
        with contextlib.suppress(GeneratorExit):
            yield from itertools.repeat("failed")
        raise


def scaled(number, factor, *, offset):
    return number * factor + offset


class Model:
    def __init__(self, name):
        self.name = name

    def greet(self, other):
        return f"{self.name} greets {other}"


def name_of(model):
    return model.name
