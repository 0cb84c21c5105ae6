"""Values of 64 KiB and more, which cross in shared memory."""

import contextlib
import itertools
import os
import random
import resource
import signal
import time
import traceback
from pathlib import Path

import large_work
import numpy
import pandas
import psutil
import pyarrow
import pytest
import work
from children import is_gone, python
from large_work import FRAME, frames, is_frame
from peers import Recorder
from support import DEADLINE, SOAK_MINUTES, wait_until

import libflow

THRESHOLD = 64 << 10
needs_shared_memory = pytest.mark.linux_layer("shares memory")


def segments(pid="self"):
    with open(f"/proc/{pid}/maps") as maps:
        return sum("memfd:libflow" in line for line in maps)


@pytest.mark.parametrize("size", [THRESHOLD - 1, THRESHOLD, THRESHOLD + 1, 1 << 20])
def test_each_kind_arrives_equal_as_an_argument_a_result_and_an_item(one, size):
    data = numpy.random.default_rng(size).bytes(size)
    array = numpy.frombuffer(data, "u1").copy()
    words = pyarrow.array([None if byte < 9 else str(byte) for byte in data[:50_000]])
    batch = pyarrow.record_batch([array[:50_000], words], ["byte", "word"]).slice(3)
    table = pandas.DataFrame({"byte": array, "half": array / 2})
    values = [data, data.hex(), {"data": data}, bytearray(data), array, libflow.share(array)]
    values += [batch, large_work.as_arrow_batch(batch), table]
    called = [one.call(work.same, value) for value in values]
    values[5] = libflow.share(array)
    for *plain, their_array, tensor, their_batch, of_the_core, their_table in (
        called,
        list(one.publisher(iter, values)),
    ):
        assert plain == values[:4]
        assert their_array.tobytes() == bytes(tensor) == data
        assert their_array.flags.writeable
        assert their_batch.equals(batch)
        assert pyarrow.record_batch(of_the_core).equals(batch)
        assert their_table.equals(table)


@needs_shared_memory
def test_an_array_is_read_in_place_in_both_directions(one):
    frame = numpy.ones(THRESHOLD, "u1")
    for _ in range(50):
        assert one.call(large_work.is_mapped, frame)
        assert large_work.is_mapped(one.call(work.same, frame))
    assert all(map(large_work.is_mapped, one.publisher(frames, 1 << 20, 100)))


@pytest.mark.parametrize("fate", ["goes on", "dies", "is retired", "is closed"])
def test_a_kept_item_never_changes(one, fate):
    pid = one.workers()[0].pid
    with one.publisher(frames, 1 << 20).reader() as reader:
        kept = list(itertools.islice(reader, 0, 100, 10))
    if fate == "dies":
        os.kill(pid, signal.SIGKILL)
    elif fate == "is retired":
        one.restart()
    elif fate == "is closed":
        one.shutdown()
    wait_until(lambda: fate == "goes on" or is_gone(pid))
    if fate != "is closed":
        wait_until(lambda: all(w.state == "ready" and not is_gone(w.pid) for w in one.workers()))
        assert sum(1 for _ in one.publisher(frames, 1 << 20, 50)) == 50
    assert [is_frame(frame, 10 * index) for index, frame in enumerate(kept)] == [True] * 10


@pytest.mark.parametrize("rows", [10, THRESHOLD])
def test_a_batch_over_a_refilled_array_is_a_snapshot(one, rows):
    streams = (
        one.publisher(large_work.batches, rows, 50),
        one.map(work.same, large_work.batches(rows, 50)),
    )
    for stream in streams:
        assert [batch["byte"][-1].as_py() for batch in list(stream)] == list(range(50))


def test_a_write_stays_with_the_one_who_made_it(one):
    for number, frame in enumerate(one.publisher(frames, THRESHOLD, 600)):
        assert is_frame(frame, number)
        frame[:: 1 + number % 5 * 9000] = 255

    again = one.publisher(map, large_work.scribble, [numpy.ones(FRAME, "u1")])
    assert [*again, *again, *again] == [1, 1, 1]

    shared = one.publisher(frames, 1 << 20, 40).broadcast(subscribers=2)
    with shared.reader() as first, shared.reader() as second:
        for number, (ours, theirs) in enumerate(zip(first, second, strict=True)):
            ours.fill(255)
            assert is_frame(theirs, number)


def test_a_forked_child_and_its_parent_keep_their_own():
    def scenario():
        with libflow.workers(1) as pool, pool.publisher(frames, 1 << 20).reader() as reader:
            dropped, kept = next(reader), next(reader)
            if not (child := os.fork()):
                kept.fill(255)
                os.kill(os.getpid(), signal.SIGSTOP)
                os._exit(not is_frame(dropped, 0))
            os.waitpid(child, os.WUNTRACED)
            del dropped
            print(sum(1 for _ in itertools.islice(reader, 100)), is_frame(kept, 1))
            os.kill(child, signal.SIGCONT)
            print(os.waitpid(child, 0)[1])

    assert python(scenario, flags=["-Wignore"]) == "100 True\n0\n"


@needs_shared_memory
@pytest.mark.parametrize("count", [4500, pytest.param(100_000, marks=pytest.mark.integration)])
def test_a_consumer_may_keep_any_number_of_items(count):
    def scenario(count):
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        with libflow.workers(1) as pool:
            kept = list(pool.publisher(frames, 64 << 10, int(count)))
            with open("/proc/self/maps") as maps:
                print(sum("memfd" in line for line in maps) <= 4400)
            print(psutil.Process().memory_info().rss < (80 << 10) * len(kept) + (150 << 20))
            print(sum(map(is_frame, kept, itertools.count())))

    assert python(scenario, count, seconds=10 * DEADLINE) == f"True\nTrue\n{count}\n"


@needs_shared_memory
def test_a_worker_does_not_hold_what_its_host_keeps(one):
    pid = one.workers()[0].pid
    kept = list(one.publisher(frames, FRAME, 5))
    wait_until(lambda: not segments(pid))
    assert all(map(large_work.is_mapped, kept))


@needs_shared_memory
def test_nothing_has_a_name_and_nothing_is_left_after_a_kill():
    def scenario():
        def is_mapped(name):
            return name in Path("/proc/self/maps").read_text()

        with libflow.workers(1, on_event=lambda event: None) as pool:
            with pool.publisher(frames, FRAME).reader() as reader:
                frame = next(reader)
                os.kill(pool.workers()[0].pid, signal.SIGKILL)
            print(is_mapped("/dev/shm"), is_mapped("memfd"), is_frame(frame, 0))
            del frame
            wait_until(lambda: not is_mapped("memfd"))

    assert python(scenario) == "False True True\n"


def test_without_memory_a_stream_fails_and_the_others_go_on():
    def scenario():
        with libflow.workers(1) as pool, pool.publisher(work.numbers).reader() as bystander:
            print(next(bystander), len(pool.call(bytes, 1 << 20)))
            room = psutil.Process().memory_info().vms + (200 << 20)
            resource.setrlimit(resource.RLIMIT_AS, (room, resource.RLIM_INFINITY))
            try:
                pool.call(bytes, 300 << 20)
            except MemoryError as error:
                print("out of memory for a value" in str(error))
            print(sum(itertools.islice(bystander, 1000)), len(pool.call(bytes, 1 << 20)))

    assert python(scenario) == "0 1048576\nTrue\n500500 1048576\n"


@pytest.mark.timeout(0)
def test_under_random_deaths_every_large_item_is_and_stays_right(two):
    """LIBFLOW_SEED sets the seed."""
    chance = random.Random(int(os.environ.get("LIBFLOW_SEED", "0")))
    deadline, kept, checked = time.monotonic() + SOAK_MINUTES * 10, [], 0
    shapes = [
        lambda size: two.publisher(frames, size, 20),
        lambda size: two.map(work.same, libflow.publisher(frames(size, 20))),
        lambda size: two.publisher(iter, two.publisher(frames, size, 20)),
    ]
    while checked < 200 or time.monotonic() < deadline:
        runs = [(shape(chance.randrange(THRESHOLD // 2, 1 << 20)), Recorder()) for shape in shapes]
        handles = [stream.subscribe(recorder) for stream, recorder in runs]
        time.sleep(chance.random() / 20)
        if chance.random() < 0.5 and (victim := chance.choice(two.workers())).state == "ready":
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim.pid, signal.SIGKILL)
        for (_, recorder), handle in zip(runs, handles, strict=True):
            assert handle.wait(DEADLINE), libflow.streams()
            (ending,) = recorder.endings
            if ending == "complete":
                assert len(recorder.items) == 20
            else:
                assert "SIGKILL" in str(ending), traceback.format_exception(ending)
            kept += [(frame, number) for number, frame in enumerate(recorder.items)]
            checked += len(recorder.items)
        assert all(itertools.starmap(is_frame, kept))
        kept = chance.sample(kept, min(len(kept), 30))
