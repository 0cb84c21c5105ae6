"""libflow, through its public API and with its default settings."""

import asyncio
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import measure
import psutil

import libflow
from libflow import jvm


def source(kind, count):
    return jvm.publisher("bench.Sources#publisher", kind, count)


def to_java(items, times=False):
    sink = jvm.call("bench.Sink#new", times)
    libflow.publisher(items).subscribe(sink).wait()
    return sink.call("result").tolist()


def from_jvm(count):
    return measure.add_up(source("longs", count))


def to_jvm(count):
    return to_java(measure.numbers(count))


longs, texts, records = measure.iterating(source)


def generator():
    return measure.per_item(to_jvm)


def submitted():
    def run(count):
        return asyncio.run(measure.add_up_async(jvm.publisher("bench.Sources#submitted", count)))

    return measure.per_item(run)


class OneAtATime:
    count = total = 0

    def on_subscribe(self, subscription):
        self.subscription = subscription
        subscription.request(1)

    def on_next(self, item):
        self.count += 1
        self.total ^= item
        self.subscription.request(1)

    def on_error(self, error):
        raise error

    def on_complete(self):
        pass


def ping_pong():
    def run(count):
        source("longs", count).subscribe(subscriber := OneAtATime()).wait()
        return subscriber.count, subscriber.total

    return measure.per_item(run)


def arrays():
    def run(count):
        stream = jvm.publisher("bench.Sources#arrays", count, 64 << 10)
        return measure.add_up(memoryview(array)[0] for array in stream)

    return measure.per_item(run)


def shared_tensors(size):
    size = int(size)

    def run(count):
        stream = jvm.publisher("bench.Sources#sharedTensors", count, size)
        return measure.add_up_lengths(map(memoryview, stream))

    return measure.per_item(run, lambda count: count * size)


def arrow_batches(rows):
    import pyarrow

    batch = pyarrow.record_batch({"id": range(int(rows)), "price": [0.25] * int(rows)})
    return measure.per_item(lambda count: to_java(itertools.repeat(batch, count)), int)


def rows():
    connection = jvm.call("java.sql.DriverManager#getConnection", measure.DATABASE)
    connection.call("createStatement").call("execute", measure.TABLE)
    statement = connection.call("prepareStatement", measure.QUERY)

    def run(count):
        statement.call("setLong", 1, count)
        return measure.add_up_field(statement.publisher("executeQuery"), "ID")

    return measure.per_row(run)


def latency_from_jvm():
    return measure.latency(lambda n: measure.delays_of(jvm.publisher("bench.Sources#ticks", n)))


def latency_to_jvm():
    return measure.latency(lambda count: to_java(measure.ticks(count), times=True))


def idle():
    def cpu_share():
        used = time.process_time()
        time.sleep(1)
        return 100 * (time.process_time() - used)

    jvm.start()
    without = [cpu_share() for _ in range(5)]
    silent = jvm.publisher("java.util.concurrent.SubmissionPublisher#new")
    for _ in range(100):
        silent.subscribe(OneAtATime())
    return {"without": without, "with": [cpu_share() for _ in range(5)]}


def longest_gap(is_over):
    """Keeps the interpreter busy, and returns its longest pause in milliseconds."""
    longest, last = 0, time.perf_counter()
    while not is_over():
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
    return longest * 1000


def beside_a_busy_thread(run):
    count = measure.calibrate(run, measure.xor_below, 0.5)
    samples = {"alone": [], "ns": [], "starved": []}
    with ThreadPoolExecutor(1) as threads:
        for _ in measure.turns():
            samples["alone"].append(measure.timed(run, count, measure.xor_below) / count * 1e9)
            gap = threads.submit(longest_gap, (over := threading.Event()).is_set)
            samples["ns"].append(measure.timed(run, count, measure.xor_below) / count * 1e9)
            over.set()
            samples["starved"].append(gap.result())
    return samples


def busy_from_jvm():
    return beside_a_busy_thread(from_jvm)


def busy_to_jvm():
    return beside_a_busy_thread(to_jvm)


def sixty_four(run_all):
    def run(count):
        counts, totals = zip(*run_all([count] * 64), strict=True)
        return sum(counts) / 64, sum(totals)

    samples = measure.per_item(run, lambda count: 64 * measure.xor_below(count), 0.25)
    return {"ns": [each / 64 for each in samples["ns"]]}


def many_from_jvm():
    with ThreadPoolExecutor(64) as threads:
        return sixty_four(lambda counts: threads.map(from_jvm, counts))


def many_to_jvm():
    with ThreadPoolExecutor(64) as threads:
        return sixty_four(lambda counts: threads.map(to_jvm, counts))


def one_task():
    return measure.per_item(lambda n: asyncio.run(measure.add_up_async(source("longs", n))))


def many_tasks():
    async def run_all(counts):
        return await asyncio.gather(*(measure.add_up_async(source("longs", n)) for n in counts))

    return sixty_four(lambda counts: asyncio.run(run_all(counts)))


def fairness():
    async def longest_wait():
        busy = asyncio.create_task(measure.add_up_async(source("longs", 3_000_000)))
        longest = 0
        while not busy.done():
            start = time.perf_counter()
            await asyncio.sleep(0)
            longest = max(longest, time.perf_counter() - start)
        assert busy.result()[1] == measure.xor_below(3_000_000)
        return longest * 1000

    return {"ms": [asyncio.run(longest_wait()) for _ in range(5 + measure.SAMPLES)][5:]}


def one_item():
    def run(count):
        return measure.add_up(n + next(iter(source("longs", 10**9))) for n in range(count))

    return measure.per_item(run)


def open_streams(count):
    """The cost of each of `count` streams, all open at once, from an async generator via Java."""

    async def run(count):
        async def items():
            yield 1
            await asyncio.Event().wait()

        stream = jvm.publisher("java.util.Objects#requireNonNull", libflow.publisher(items))
        resident, start = psutil.Process().memory_info().rss, time.perf_counter()
        readers = [stream.reader() for _ in range(count)]
        assert sum([await anext(reader) for reader in readers]) == count
        grown = psutil.Process().memory_info().rss - resident
        readers.clear()
        assert await asyncio.to_thread(libflow.wait_idle, 60)
        return (time.perf_counter() - start) / count * 1e6, grown / count / 1024

    for _ in range(100):
        asyncio.run(run(50))
    runs = [asyncio.run(run(int(count))) for _ in measure.turns(5)]
    return {"us": [each[0] for each in runs], "kib": [runs[0][1]]}  # later runs reuse memory


def interrupt():
    def once(delay):
        def send():
            sent.append(time.perf_counter())
            os.kill(os.getpid(), signal.SIGINT)

        sent = []
        try:
            threading.Timer(delay, send).start()
            list(jvm.publisher("java.util.concurrent.SubmissionPublisher#new"))
        except KeyboardInterrupt:
            return (time.perf_counter() - sent[0]) * 1000

    signal.signal(signal.SIGINT, signal.default_int_handler)
    jvm.start()
    return {"ms": [once(0.2 + turn / 100) for turn in measure.turns()]}


def call():
    return measure.per_item(
        lambda count: measure.add_up(jvm.call("java.lang.Math#absExact", -n) for n in range(count))
    )
