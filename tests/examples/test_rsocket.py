"""examples/rsocket: a Python generator read from another process, and a stage spread over two."""

import re

import pytest
import servers
import support

EXAMPLE = "examples/rsocket"


@pytest.mark.xdist_group("rsocket")
class TestRSocket(servers.NetworkChecks):
    example = EXAMPLE
    client_code = "import remote, servers; servers.obey(remote.stream)"
    greatest_lead = 256  # the reader's window: RSocket carries its demand exactly
    lost_server = "ClosedChannelException|Connection reset"


def test_a_script_iterates_a_remote_generator():
    with servers.serve(EXAMPLE, "primes:starting_at") as server:
        printed = servers.run_script(EXAMPLE, "client.py", server.address)
        assert printed == ["101", "103", "107", "109", "113"]
        server.wait_for("the client has left")


def test_workers_share_a_stream_in_order():
    with (
        servers.serve(EXAMPLE, "primes:count_below") as one,
        servers.serve(EXAMPLE, "primes:count_below") as two,
    ):
        printed = servers.run_script(EXAMPLE, "spread.py", one.address, two.address)
    assert printed == [
        f"9592 primes below 100000, says process {one.process.pid}",
        f"4 primes below 10, says process {two.process.pid}",
        f"1229 primes below 10000, says process {one.process.pid}",
        f"25 primes below 100, says process {two.process.pid}",
        f"168 primes below 1000, says process {one.process.pid}",
    ]


def test_the_benchmark_runs():
    script = support.ROOT / "bench" / "workers.py"
    printed = servers.run_script(EXAMPLE, script, "--items=4", "--rounds=1")
    assert re.fullmatch(r"ratio: +\d+\.\d\d", printed[-1])
