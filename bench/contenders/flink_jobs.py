"""One generator in the Flink example's job, and in PyFlink's. Each has a cluster of its own."""

import shutil
import tempfile
from pathlib import Path

import flink
import measure
import support

JOBS = {"multiples": (4000, 1000), "square": (200_000, 1)}  # records, and lines for each
TABLES = flink.EXAMPLE / "src/main/resources/python/tables.py"


def duration(way):
    """Of the whole job, as Flink reports it, so with the start of its Python processes."""

    def run(function):
        records, lines = JOBS[function]
        arguments = f"tables:{function}", records, output
        if way == "libflow":
            job = cluster.submit_example(*arguments)
        else:
            python = "-pyexec", cluster.python, "-pyclientexec", cluster.python, "-pyfs", TABLES
            job = cluster.submit(*python, "-py", support.ROOT / "bench/flink/job.py", *arguments)
        milliseconds = cluster.await_end(job)["duration"]
        assert len(set(flink.committed(output))) == records * lines
        shutil.rmtree(output)
        return milliseconds / 1000

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        with flink.Cluster(Path(folder), JAVA_TOOL_OPTIONS=None, CLASSPATH=None) as cluster:
            run("multiples")
            samples = [[run(function) for function in JOBS] for _ in measure.turns(3)]
    return dict(zip(JOBS, zip(*samples, strict=True), strict=True))
