"""Runs the C examples, which are built in the directory that LIBFLOW_EXAMPLES names."""

import gzip
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest
import support

DEADLINE = 60
CHUNK_SIZE = 64 * 1024
WINDOW_ITEMS = 256
TRACING = {**os.environ, "LIBFLOW_TRACE": "1"}

TEXT = b"".join(b"line %d\n" % number for number in range(100_000))
MEMBER = gzip.compress(TEXT)


def program(name):
    return Path(os.environ["LIBFLOW_EXAMPLES"], name)


def run(name, **options):
    return subprocess.run([program(name)], capture_output=True, timeout=DEADLINE, **options)


def lines_of(name):
    result = run(name, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def signals_of(source, trace):
    """The signals in a trace that belong to the stream from `source`."""
    stream = re.search(rf"(#\d+) subscribe to {source}\n", trace)
    return re.findall(rf"{stream[1]} (.*)\n", trace) if stream else []


def chunk_sizes(trace):
    chunks = (re.fullmatch(r"on_next\((\d+) bytes\)", s) for s in signals_of("gunzip", trace))
    return [int(chunk[1]) for chunk in chunks if chunk]


def was_cancelled(source, trace):
    return any(signal.startswith("cancel") for signal in signals_of(source, trace))


@pytest.fixture
def stalled_gzcat(tmp_path):
    """A traced gzcat whose input stays open and whose output nobody reads, and its trace."""
    trace = tmp_path / "trace"
    with (
        trace.open("w") as log,
        subprocess.Popen(
            [program("gzcat")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            env=TRACING,
            restore_signals=False,  # SIGPIPE stays ignored, so gzcat lives to cancel
        ) as process,
    ):
        yield process, trace.read_text
        process.kill()


def test_a_pipeline_filters_maps_and_ends_an_endless_source():
    assert lines_of("pipeline") == ["866 mV", "1000 mV", "866 mV"] * 2


def test_records_cross_as_cbor_maps():
    assert lines_of("records") == [
        "id=1 product=tea price=0.25",
        "id=2 product=coffee price=0.50",
        "id=3 product=tea price=0.75",
    ]


def test_the_probe_passes_correct_publishers_and_names_a_broken_rule():
    sensor, gunzip, eager = lines_of("probe")
    assert sensor == "sensor waits for demand: yes"
    assert gunzip == "gunzip refuses integers: yes"
    assert eager.startswith("eager waits for demand: rule 1.1:")


@pytest.mark.parametrize(
    "compressed",
    [
        pytest.param(b"", id="no member"),
        pytest.param(gzip.compress(b""), id="empty member"),
        pytest.param(MEMBER, id="text"),
        pytest.param(gzip.compress(random.Random(1).randbytes(1_000_000)), id="incompressible"),
        pytest.param(gzip.compress(bytes(2 * CHUNK_SIZE)), id="whole chunks"),
        pytest.param(MEMBER + gzip.compress(b"") + gzip.compress(b"end"), id="concatenated"),
    ],
)
def test_gunzip_agrees_with_python(compressed):
    result = run("gzcat", input=compressed)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == gzip.decompress(compressed)


@pytest.mark.parametrize(
    ("compressed", "output", "problem"),
    [
        pytest.param(b"plain text", b"", "corrupt (incorrect header check)", id="not gzip"),
        pytest.param(MEMBER[:-8] + bytes(8), TEXT, "corrupt (incorrect data check)", id="checksum"),
        pytest.param(MEMBER + b"junk", TEXT, "corrupt (incorrect header check)", id="junk"),
        pytest.param(MEMBER[:1], b"", "truncated", id="cut in the header"),
        pytest.param(MEMBER[:-1], TEXT, "truncated", id="cut in the trailer"),
        pytest.param(MEMBER + MEMBER[:5], TEXT, "truncated", id="cut in the second member"),
    ],
)
def test_gunzip_delivers_what_it_can_and_then_fails(compressed, output, problem):
    result = run("gzcat", input=compressed)
    assert (result.returncode, result.stderr.decode()) == (1, f"gunzip: the input is {problem}\n")
    assert result.stdout == output


def test_gunzip_passes_on_the_error_of_its_input(tmp_path):
    directory = os.open(tmp_path, os.O_RDONLY)
    try:
        result = run("gzcat", stdin=directory, text=True)
    finally:
        os.close(directory)
    assert result.returncode == 1
    assert "Is a directory" in result.stderr


def test_a_zip_bomb_stops_at_the_window_and_cancel_reaches_its_source(stalled_gzcat):
    process, trace = stalled_gzcat
    process.stdin.write(gzip.compress(bytes(3 * WINDOW_ITEMS * CHUNK_SIZE)))
    wait_until(lambda: len(chunk_sizes(trace())) >= WINDOW_ITEMS)

    process.stdout.close()
    assert process.wait(DEADLINE) == 1
    assert len(chunk_sizes(trace())) == WINDOW_ITEMS
    assert max(chunk_sizes(trace())) == CHUNK_SIZE
    assert was_cancelled("read_fd", trace())


def test_cancel_wakes_a_gunzip_that_waits_for_input(stalled_gzcat):
    process, trace = stalled_gzcat
    process.stdout.close()
    process.stdin.write(gzip.compress(b"hello")[:-1])

    assert process.wait(DEADLINE) == 1
    assert chunk_sizes(trace()) == [len(b"hello")]
    assert was_cancelled("read_fd", trace())


def test_a_c_program_streams_a_python_generator_and_stops_it():
    done = support.run(support.C_EXAMPLES / "stream_python", cwd=support.ROOT / "examples/c")
    assert (done.stdout.split(), done.stderr) == (
        ["for", "ever", "for", "ever", "for"],
        "stopped\n",
    )
