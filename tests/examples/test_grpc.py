"""examples/grpc: a Python generator behind grpc-java, read by a stock grpcio client."""

import pytest
import servers

EXAMPLE = "examples/grpc"

# gRPC's demand is in bytes. Without its probing, grpcio keeps the window that it is given.
CLIENT = """
import client, functools, servers
options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 64 * servers.ITEM_BYTES)]
servers.obey(functools.partial(client.stream, options=options))
"""


@pytest.mark.xdist_group("grpc")
class TestGrpc(servers.NetworkChecks):
    example = EXAMPLE
    client_code = CLIENT
    greatest_lead = 128  # that window of 64 items, and the buffers at both ends
    lost_server = "UNAVAILABLE"


def test_a_script_iterates_a_remote_generator():
    with servers.serve(EXAMPLE, "hailstones:starting_at") as server:
        printed = servers.run_script(EXAMPLE, "client.py", server.address, 5)
    assert printed == ["5", "16", "8", "4", "2", "1"]
