import asyncio
import resource

import psutil
from support import DEADLINE

import libflow
from libflow import jvm


def test_ten_thousand_streams_need_few_threads_and_descriptors_and_little_memory(hosted):
    def scenario():
        process, count = psutil.Process(), 10_000
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

        def count_streams():
            return sum("run_script" not in each.source for each in libflow.streams())

        async def main():
            gate, started = asyncio.Event(), []

            async def items():
                yield 1
                await gate.wait()
                yield 2

            async def consume():
                async for item in stream:
                    started.append(item)

            stream = jvm.publisher("fixtures.Relay#new", libflow.publisher(items))
            # One run first, since the pool also grows for as long as the JVM is loading classes.
            gate.set()
            await consume()
            gate.clear()
            started.clear()
            while count_streams():
                await asyncio.sleep(0.01)
            before, threads = process.memory_info().rss, 0
            tasks = [asyncio.create_task(consume()) for _ in range(count)]
            while len(started) < count:
                threads = max(threads, process.num_threads())
                await asyncio.sleep(0.01)
            streams = count_streams()
            print(streams, threads, (process.memory_info().rss - before) // streams)
            gate.set()
            await asyncio.gather(*tasks)
            assert sum(started) == 3 * count

        asyncio.run(main())
        assert libflow.wait_idle(DEADLINE)

    streams, threads, bytes_each = map(int, hosted(scenario, seconds=3 * DEADLINE).split())
    assert streams == 20_000  # each crosses to Java and back
    assert threads < 100
    assert bytes_each < 16 << 10  # of the whole process, with the user's tasks and generators
