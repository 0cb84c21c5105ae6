import gc
import itertools
import os
import sys
import threading
import time

import psutil
from chains import run_chain, sources
from children import python
from support import DEADLINE, SOAK_MINUTES, ignoring_dropped, wait_until

import libflow
from libflow import jvm


def test_random_chains_keep_every_rule():
    """LIBFLOW_SEED sets the first seed, to repeat a failure."""

    def scenario():
        jvm.start(options=["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"])
        list(libflow.publisher([]))  # a refusal of the pool's first thread raises in the caller
        sys.unraisablehook = ignoring_dropped(KeyboardInterrupt)
        seeds, process = itertools.count(int(os.environ.get("LIBFLOW_SEED", "0"))), psutil.Process()

        def count_files():
            """The JVM's own threads open its cgroup's files for a moment."""
            return min(time.sleep(0.005) or process.num_fds() for _ in range(10))

        for _ in range(10):
            deadline = time.monotonic() + SOAK_MINUTES * 6
            for done, seed in enumerate(seeds):
                try:
                    run_chain(seed)
                except BaseException as failure:
                    failure.add_note(f"the seed was {seed}")
                    raise
                if done >= 29 and time.monotonic() > deadline:
                    break
            gc.collect()
            jvm.call("java.lang.System#gc")
            print(seed, process.memory_info().rss >> 20, process.num_threads(), count_files())

        def count_sources():
            time.sleep(0.1)
            gc.collect()
            jvm.call("java.lang.System#gc")
            return len(list(sources))  # An interrupt in its callback leaves a dead entry.

        def count_pool():
            return sum(thread.name == "libflow-pool" for thread in threading.enumerate())

        wait_until(lambda: count_sources() == 0)
        wait_until(lambda: count_sources() + jvm.call("hosts.Tricks#countUncollected") == 0)
        wait_until(lambda: count_pool() <= 4)

    output = python(scenario, seconds=SOAK_MINUTES * 60 + 3 * DEADLINE)
    print("seed, resident MiB, threads, descriptors", output, sep="\n")
    samples = [[int(field) for field in line.split()] for line in output.splitlines()]
    (_, memory, threads, descriptors), last = samples[2], samples[-1]
    assert last[1] <= memory + 16
    assert last[2] <= threads + 16  # the pools keep spare threads for ten seconds
    assert last[3] <= descriptors
