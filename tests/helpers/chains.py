"""Random chains of Python, Java and C stages. `run_chain(seed)` builds and checks one."""

import asyncio
import contextlib
import random
import signal
import threading
import time
import unittest.mock
import weakref

from peers import Steps, c_range
from support import DEADLINE

import libflow
from libflow import jvm

PLANTED = "outer"  # as fixtures.Counter words its failure

#: The Python sources that anything still holds.
sources = weakref.WeakSet()


class PlantedError(OSError):
    """Raised as a class: a source that stored the instance would be in a cycle with its readers."""

    def __init__(self):
        super().__init__(PLANTED)


def dawdle(chance):
    if chance.random() < 0.02:
        time.sleep(chance.random() / 1000)


def python_source(flavour):
    def make(count, fails, cleanups):
        steps = Steps(count, PlantedError if fails else None)
        cleanups.append(steps)
        return libflow.publisher(getattr(steps, flavour))

    return make


def failing_to_clean_up(count, fails, cleanups):
    steps = Steps(count, PlantedError if fails else None)
    cleanups.append(steps)

    def source():
        try:
            yield from steps.plain()
        except GeneratorExit:
            raise PlantedError from None

    return libflow.publisher(source)


def java_source(count, fails, _):
    counter = jvm.call("fixtures.Counter#new", count, "FAIL" if fails else "COMPLETE")
    jvm.call("hosts.Tricks#watch", counter)
    return libflow.publisher(counter)


def c_source(count, fails, _):
    failure = libflow.publisher(Steps(0, PlantedError).plain)
    return c_range(count).concat(failure) if fails else c_range(count)


def generator_stage(upstream, chance):
    def stage():
        for item in upstream:
            dawdle(chance)
            yield item

    return libflow.publisher(stage)


def async_stage(upstream, chance):
    async def stage():
        async for item in upstream:
            if chance.random() < 0.05:
                await asyncio.sleep(chance.random() / 2000)
            yield item

    return libflow.publisher(stage)


SOURCES = (
    python_source("plain"),
    python_source("awaiting"),
    failing_to_clean_up,
    java_source,
    c_source,
)

# Each passes its items on unchanged.
STAGES = (
    generator_stage,
    async_stage,
    lambda upstream, chance: upstream.map(lambda item: dawdle(chance) or item),
    lambda upstream, _: jvm.publisher("fixtures.Relay#new", upstream),
    lambda upstream, _: upstream.take(2**62),
    lambda upstream, _: upstream.timeout(10 * DEADLINE),
    lambda upstream, _: upstream.broadcast(),
    lambda upstream, chance: upstream.batch(chance.randint(1, 99), max_wait=0.001).flat_map(iter),
    lambda upstream, _: libflow.native("libflow.so.1", "flow_limit", upstream, 1),
)


class Judge:
    """Requests at random, from its callbacks and from other threads, and notes broken rules."""

    def __init__(self, chance, cancel_at):
        self.chance, self.cancel_at = chance, cancel_at
        self.requested = 0
        self.items, self.endings, self.faults = [], [], []

    def soon(self, action, *arguments):
        if self.chance.random() < 0.1:
            threading.Timer(self.chance.random() / 1000, action, arguments).start()
        else:
            action(*arguments)

    def proceed(self):
        if len(self.items) == self.cancel_at:
            self.soon(self.subscription.cancel)
        if len(self.items) == self.requested:
            more = self.chance.choice([1, 1, 2, 7, 100, 300, 2**63 - 1])
            self.requested += more
            self.soon(self.subscription.request, more)

    def on_subscribe(self, subscription):
        self.subscription = subscription
        self.proceed()

    def on_next(self, item):
        if self.endings or len(self.items) >= self.requested:
            self.faults.append(f"item {item} came after the end, or beyond the demand")
        self.items.append(item)
        dawdle(self.chance)
        self.proceed()

    def on_error(self, error):
        self.endings.append(error)

    def on_complete(self):
        self.endings.append(None)


def is_refusal(error):
    return "cannot start a thread" in str(error)


def is_planted(error):
    return str(error).endswith(PLANTED)


def build_chain(chance, generators):
    count, fails = chance.choice([0, 1, 2, 50, 257, 1000]), chance.random() < 0.3
    stream = chance.choice(SOURCES)(count, fails, generators)
    for _ in range(chance.randint(0, 5)):
        if chance.random() < 0.5:
            stream = stream.hop(window=chance.choice([1, 2, 3, 16, 1000]))
        stream = chance.choice(STAGES)(stream, random.Random(chance.random()))
    return stream, count, fails


def judge_run(stream, count, fails, chance):
    judge = Judge(chance, chance.randint(0, count) if chance.random() < 0.4 else None)
    assert stream.subscribe(judge).wait(DEADLINE), libflow.streams()
    assert judge.faults == []
    assert judge.items == list(range(len(judge.items)))
    assert len(judge.endings) == 1 or (not judge.endings and judge.cancel_at is not None)
    if judge.endings and not is_refusal(judge.endings[0]):
        assert len(judge.items) == count
        assert is_planted(judge.endings[0]) if fails else judge.endings == [None], judge.endings


def interrupt_run(stream, chance):
    def ring(*_):
        if armed and armed.pop():
            raise KeyboardInterrupt

    armed, items = [], []  # The timer of an earlier run may still ring.
    signal.signal(signal.SIGALRM, ring)
    try:
        try:
            armed.append(True)
            signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-6, 2e-3))
            items.extend(stream)
        finally:
            armed.clear()
    except (KeyboardInterrupt, PlantedError, libflow.JavaError) as error:
        assert isinstance(error, KeyboardInterrupt) or is_planted(error), error
    assert items == list(range(len(items)))


@contextlib.contextmanager
def refusing_threads(chance):
    """Python's pool is refused half of the threads that it asks for."""

    def start_or_refuse(thread):
        if thread.name == "libflow-pool" and chance.random() < 0.5:
            raise RuntimeError("can't start new thread")
        start(thread)

    start = threading.Thread.start
    with unittest.mock.patch.object(threading.Thread, "start", start_or_refuse):
        yield


def run_chain(seed):
    chance, generators, reported = random.Random(seed), [], []
    # The hook outlives this run, and a traceback would keep its source.
    libflow.set_error_hook(lambda error: reported.append(f"{type(error).__name__}: {error}"))
    jvm.call("hosts.Tricks#keepReportedErrors")
    stream, count, fails = build_chain(chance, generators)
    trouble = chance.random()
    if trouble < 0.15:
        interrupt_run(stream, chance)
    else:
        with refusing_threads(chance) if trouble < 0.3 else contextlib.nullcontext():
            judge_run(stream, count, fails, chance)
    assert libflow.wait_idle(DEADLINE), libflow.streams()

    reported += jvm.call("hosts.Tricks#takeReportedMessages")
    assert all(is_planted(error) or is_refusal(error) for error in reported), reported
    assert all(steps.cleanups == 1 or steps.steps == steps.cleanups == 0 for steps in generators)
    sources.update(generators)
