"""Signal handlers that raise, and interpreters that libflow cannot serve."""

import asyncio
import datetime
import decimal
import gc
import random
import signal
import sys
import threading

import pytest
from children import python
from peers import Recorder, Steps
from support import DEADLINE, ignoring_dropped, repeats

import libflow


@pytest.mark.parametrize("kind", ["ValueError", "OverflowError", "TimeoutError"])
def test_a_handlers_exception_reaches_a_reader_and_no_item_is_lost(kind):
    def scenario(name):
        def ring(*_):
            raise alarm

        def rows():
            for number in range(10**9):
                yield [number, datetime.datetime(2020, 1, 1), decimal.Decimal("1.10")]

        signal.signal(signal.SIGALRM, ring)
        reader, rows_read = libflow.publisher(rows).reader(), []
        for turn in range(100):
            alarm = getattr(__builtins__, name)()
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.002 + turn / 40_000)
                rows_read.extend(reader)
            except Exception as error:
                assert error is alarm, repr(error)
        print([row[0] for row in rows_read] == list(range(len(rows_read))), bool(rows_read))

    assert python(scenario, kind) == "True True\n"


def test_a_handlers_exception_reaches_a_sender():
    def scenario():
        def ring(*_):
            raise alarm

        signal.signal(signal.SIGALRM, ring)
        list(libflow.publisher([]))  # starts the pool, as Thread.start mishandles such an exception
        channel = libflow.channel(overflow="drop_oldest")
        for turn in range(100):
            alarm = KeyError()
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.002 + turn / 40_000)
                while True:
                    channel.send([datetime.datetime(2020, 1, 1)])
            except Exception as error:
                assert error is alarm, repr(error)

    assert python(scenario) == ""


@pytest.mark.parametrize("kind", ["KeyboardInterrupt", "TimeoutError"])
def test_an_interrupt_at_any_instant_leaves_no_stream(kind):
    def scenario(name):
        def ring(*_):
            if armed and armed.pop():
                raise getattr(__builtins__, name)

        armed, hits, reported = [], 0, []
        numbers = libflow.publisher([1, 2])
        actions = (
            lambda: numbers.subscribe(Recorder()).wait(),
            lambda: list(numbers.map(str).concat(numbers)),
            lambda: libflow.jvm.call("java.lang.Math#abs", 1),
            lambda: libflow.jvm.call("fixtures.Relay#new", numbers),
        )
        libflow.set_error_hook(reported.append)
        sys.unraisablehook = ignoring_dropped(KeyboardInterrupt, TimeoutError)
        signal.signal(signal.SIGALRM, ring)
        for action in actions:
            action()
        while hits < repeats(2000, 200_000):
            try:
                armed.append(True)
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-6, 2e-4))
                random.choice(actions)()
                armed.clear()
            except (KeyboardInterrupt, TimeoutError):
                hits += 1
        gc.collect()
        print(libflow.wait_idle(DEADLINE) or libflow.streams(), reported)

    assert python(scenario, kind, seconds=10 * DEADLINE) == "True []\n"


def test_exit_is_silent_while_daemon_threads_read_async_sources():
    def scenario():
        async def read_async():
            async for _ in libflow.publisher(Steps().awaiting):
                started.set()

        def read():
            while True:
                for _ in libflow.publisher(Steps(300).awaiting):
                    started.set()

        started = threading.Event()
        for target in read, read, read, lambda: asyncio.run(read_async()):
            threading.Thread(target=target, daemon=True).start()
        started.wait()

    for _ in range(repeats(15, 300)):
        assert python(scenario) == ""


@pytest.mark.parametrize(("threads", "result"), [("", "[0, 1, 2]"), ("yes", "thread=False")])
def test_gevent_works_or_is_told_the_remedy(threads, result):
    def scenario(patches_threads):
        from gevent import monkey

        monkey.patch_all(thread=bool(patches_threads))
        try:
            print(list(libflow.publisher(range(3))))
        except RuntimeError as error:
            print(error)

    assert result in python(scenario, threads)


@pytest.mark.parametrize("first", ["main", "sub"])
def test_a_subinterpreter_is_refused_and_the_main_one_is_unharmed(first):
    def scenario(first):
        import _testcapi
        import importlib

        code = "try: import libflow\nexcept ImportError as error: print(error, flush=True)"
        if first == "main":
            importlib.import_module("libflow")
        _testcapi.run_in_subinterp(code)
        print(list(importlib.import_module("libflow").publisher(range(3))))

    refusal, items = python(scenario, first).splitlines()
    assert (refusal.startswith("libflow cannot run in a sub-interpreter"), items) == (
        True,
        "[0, 1, 2]",
    )
