"""Measurements that are programs of their own: C, JMH, and the time to a first item."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

import measure
import support

BENCH = support.ROOT / "bench"
FORKS = 5  # each JVM compiles a little differently

FIRST_ITEM = {
    "libflow": """
from libflow import jvm
print(next(iter(jvm.publisher("bench.First#publisher"))), flush=True)
""",
    "jpype": """
import os, jpype
jpype.startJVM(classpath=os.environ["CLASSPATH"].split(os.pathsep))
signals = dict.fromkeys(["onError", "onComplete"], print)
signals.update(onSubscribe=lambda s: s.request(1), onNext=lambda item: print(item, flush=True))
subscriber = jpype.JProxy("java.util.concurrent.Flow$Subscriber", dict=signals)
jpype.JClass("bench.First").publisher().subscribe(subscriber)
""",
}


def in_c(name):
    prefix, program = support.BUILD / "prefix", support.BUILD / "c" / f"pipeline-{name}"
    flags = (
        "-O2",
        "-fno-plt",
        f"-I{prefix}/include",
        f"-L{prefix}/lib",
        "-lflow",
        f"-Wl,-rpath,{prefix}/lib",
    )
    support.run("cc", BENCH / "c/pipelines.c", "-o", program, *flags)
    with subprocess.Popen([program, name], stdin=PIPE, stdout=PIPE, bufsize=0) as child:

        def once():
            child.stdin.write(b"\n")
            return float(child.stdout.readline())

        once()
        return {"ns": [once() for _ in measure.turns(measure.RATE_SAMPLES)]}


def give_turns(referee):
    """JMH connects before each iteration, which also tells that the one before it is over."""
    referee.settimeout(support.DEADLINE)
    for _ in range(measure.RATE_SAMPLES):
        with referee.accept()[0]:
            measure.await_turn()


def in_jmh(name):
    libraries = support.java_project("bench/jmh")[1:]
    with tempfile.TemporaryDirectory() as scratch:
        classpath, results = support.joined([scratch, *libraries]), Path(scratch, "results.json")
        source = BENCH / "jmh/bench/Pipelines.java"
        processor = "-processor", "org.openjdk.jmh.generators.BenchmarkProcessor"
        support.run("javac", "-cp", classpath, *processor, "-d", scratch, source)
        address = f"{scratch}/referee"
        jmh = "java", f"-Dreferee={address}", "-cp", classpath, "org.openjdk.jmh.Main", name
        iterations = "-f", str(FORKS), "-i", str(measure.RATE_SAMPLES // FORKS)
        length = "-r", f"{measure.RATE_SECONDS * 1000:g}ms"
        output = "-rf", "json", "-rff", results
        referee = socket.create_server(address, family=socket.AF_UNIX)
        # The referee closes first, or a failure here would leave JMH waiting for its turn.
        with subprocess.Popen([*jmh, *iterations, *length, *output], stdout=sys.stderr), referee:
            give_turns(referee)
        forks = json.loads(results.read_text())[0]["primaryMetric"]["rawData"]
    return {"ns": [sample for fork in forks for sample in fork]}


def first_item(contender):
    def once():
        start = time.perf_counter()
        command = sys.executable, "-c", FIRST_ITEM[contender]
        with subprocess.Popen(command, stdout=PIPE, env=compiled) as child:
            assert child.stdout.readline() == b"7\n"
            first = time.perf_counter()
        return (first - start) * 1000, (time.perf_counter() - first) * 1000

    with tempfile.TemporaryDirectory() as cache:
        compiled = support.environment(PYTHONDONTWRITEBYTECODE=None, PYTHONPYCACHEPREFIX=cache)
        once()
        to_first, to_exit = zip(*[once() for _ in measure.turns()], strict=True)
    return {"ms": to_first, "exit": to_exit}
