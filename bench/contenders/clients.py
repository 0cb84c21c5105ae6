"""Node, Go and Rust read a generator, from a worker or from a Python gRPC server.

A client gets a count on each line, and answers with how many items it saw, and their checksum.
"""

import subprocess
import tempfile
from pathlib import Path
from subprocess import PIPE

import measure
import support
from contenders import processes
from toolchains import FOR_PROGRAMS, TOOLCHAINS


def ints(contender):
    def run(count):
        client.stdin.write(b"%d\n" % count)
        return map(int, client.stdout.readline().split())

    language, way = contender.split("-")
    with tempfile.TemporaryDirectory() as home:
        tools = TOOLCHAINS[language](Path(home))
        command = tools.build(tools.copy(f"bench/clients/{language}"))
        if way == "grpc":
            command.append(f"127.0.0.1:{processes.start(processes.serve_grpc).recv()}")
        env = support.environment(**FOR_PROGRAMS, no_proxy="127.0.0.1")
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0, env=env) as client:
            return measure.per_item(run)
