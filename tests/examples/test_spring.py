"""examples/spring: a Python model's tokens as server-sent events."""

import contextlib
import shutil
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
import servers
import support

EXAMPLE = "examples/spring"

shares_the_server = pytest.mark.xdist_group("spring")


class Application(servers.Child):
    def __init__(self, *arguments, **variables):
        super().__init__(EXAMPLE, "java", *arguments, **variables)

    @contextlib.contextmanager
    def request(self, path, **query):
        port = int(self.wait_for(r"Netty started on port (\d+) ")[1])
        with contextlib.closing(HTTPConnection("127.0.0.1", port, support.DEADLINE)) as client:
            client.request("GET", f"{path}?{urlencode(query)}")
            yield client

    def get(self, path):
        with self.request(path) as client:
            return client.getresponse().read().decode()


def events(client):
    response = client.getresponse()
    assert response.headers.get_content_type() == "text/event-stream"
    return (line.decode().removeprefix("data:").strip() for line in response if line.strip())


@pytest.fixture(scope="module")
def audited():
    """With one Netty thread, so that if it waits, every request does."""
    with Application(
        "-XX:+AllowRedefinitionToAddDeleteMethods",
        "-Dreactor.netty.ioWorkerCount=1",
        "example.Audit",
        "--model.loader=gated_model:load",
        PYTHONPATH=support.joined([support.ROOT / "tests", "src/test/python"]),
    ) as application:
        yield application


@pytest.fixture
def server(audited):
    """Each test must leave no stream behind, and block no Netty thread."""
    start = len(audited.output)
    yield audited
    support.wait_until(lambda: not audited.get("/streams"))
    assert "blocked in" not in audited.output[start:]


@shares_the_server
def test_leaving_after_the_first_token_runs_finally(server):
    with server.request("/tokens", prompt="endless", limit=10**9) as client:
        tokens = events(client)
        assert next(tokens) == "endless"
        assert "'endless' stopped" not in server.output
    server.wait_for("'endless' stopped")


@shares_the_server
def test_leaving_before_the_first_token_runs_finally(server):
    with server.request("/tokens", prompt="abandoned"):
        server.wait_for("waiting for cancel")
    server.wait_for("'abandoned' stopped after 0 tokens")


@shares_the_server
def test_one_model_serves_200_clients_at_once(server):
    """No generator yields until all 200 are running."""
    with contextlib.ExitStack() as stack:
        requests = [server.request("/tokens", prompt=f"crowd {n}", limit=4) for n in range(200)]
        for n, client in enumerate([stack.enter_context(each) for each in requests]):
            assert list(events(client)) == ["crowd", str(n)] * 2
    assert server.output.count("model:loading") == 1


@shares_the_server
def test_netty_never_waits_for_the_gil(server):
    """BlockHound cannot see a wait in native code."""
    with server.request("/tokens", prompt="hog", limit=1) as hog:
        server.wait_for("holding the GIL")
        before = server.get("/streams")
        with server.request("/tokens", prompt="impatient"):
            support.wait_until(lambda: server.get("/streams") != before)
        support.wait_until(lambda: "CLEANUP" in server.get("/streams"))
        server.process.stdin.write(b"\n")
        assert list(events(hog)) == ["hog"]


@shares_the_server
def test_blockhound_notices_a_blocked_thread(audited):
    assert audited.get("/sleep") == "slept"
    audited.wait_for(r"blocked in java\.lang\.Thread\.sleep")


def test_in_a_fat_jar_python_calls_back_into_the_application(tmp_path):
    project = shutil.copytree(support.ROOT / EXAMPLE, tmp_path / "spring")
    support.maven("package", "-Dmaven.test.skip", cwd=project)
    with (
        Application("-jar", project / "target" / "tokens.jar", CLASSPATH=None) as application,
        application.request("/tokens", prompt="what the heck", limit=4) as client,
    ):
        assert list(events(client)) == ["what", "the", "****", "what"]
