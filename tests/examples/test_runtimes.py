"""Builds and runs the Node.js, Go and Rust examples against the core in LIBFLOW_PREFIX."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
BUILD_DEADLINE = 600
RUN_DEADLINE = 60
WINDOW = 4  # as the examples set it
GO_BUILD = ["go", "build", "-buildvcs=false"]


def require(*tools):
    for tool in tools:
        if not shutil.which(tool):
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"{tool} is not installed")


def execute(command, directory, deadline, **variables):
    result = subprocess.run(
        command,
        cwd=directory,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=deadline,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def core(directory):
    return str(Path(os.environ["LIBFLOW_PREFIX"], directory).resolve())


def build(command, directory):
    execute(command, directory, BUILD_DEADLINE, CPATH=core("include"), LIBRARY_PATH=core("lib"))


def report_of(command, directory, library_path):
    """Runs an example, and returns its `label: text` lines as a dict."""
    result = execute(command, directory, RUN_DEADLINE, LD_LIBRARY_PATH=library_path)
    assert result.stderr == ""
    return dict(line.split(": ", 1) for line in result.stdout.splitlines())


def copy_of(example, tmp_path_factory):
    leftovers = shutil.ignore_patterns("node_modules", "target")
    copy = tmp_path_factory.mktemp(example) / example
    return shutil.copytree(EXAMPLES / example, copy, ignore=leftovers)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    require("node", "npm")
    directory = copy_of("node", tmp_path_factory)
    build(["npm", "ci", "--ignore-scripts", "--prefer-offline"], directory)
    return report_of(["node", "main.js"], directory, core("lib"))


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    require("go")
    directory = copy_of("go", tmp_path_factory)
    # As a PIE it shares its compiled packages with the library that Java loads.
    build([*GO_BUILD, "-buildmode=pie", "-o", "demo"], directory)
    return report_of(["./demo"], directory, core("lib"))


@pytest.fixture(scope="module")
def rust(tmp_path_factory):
    require("cargo")
    directory = copy_of("rust", tmp_path_factory)
    build(["cargo", "build", "--locked", "--target-dir", "target"], directory)
    return report_of(["target/debug/flow"], directory, core("lib"))


@pytest.fixture(scope="module")
def java_through_go(tmp_path_factory):
    require("go", "javac", "java")
    jar = Path(os.environ["LIBFLOW_JAR"]).resolve()
    directory = copy_of("go", tmp_path_factory)
    build([*GO_BUILD, "-buildmode=c-shared", "-o", "libtotals.so", "./java"], directory)
    build(["javac", "-Xlint:all", "-Werror", "-cp", jar, "java/Main.java"], directory)
    command = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", f"{jar}:java", "Main"]
    # With no library path, Go can only use the core that the jar has loaded.
    return report_of([*command, "./libtotals.so"], directory, library_path="")


@pytest.fixture(params=["node", "go", "rust"])
def report(request):
    return request.getfixturevalue(request.param)


def test_a_c_source_is_consumed(report):
    assert report["consume"] == "1 2 3"


def test_values_are_produced_into_a_c_stage(report):
    assert report["produce"] == "42 2.5 héllo bytes"


def test_an_endless_source_stays_within_the_window_of_a_slow_consumer(report):
    produced = re.fullmatch(r"consumed 20, produced (\d+)", report["backpressure"])
    assert 20 <= int(produced[1]) < 20 + WINDOW


def test_cancel_reaches_a_source_that_is_waiting(report):
    assert report["source"] == "cleaned up"


@pytest.mark.parametrize("runtime", ["node", "go"])
def test_a_signal_or_context_ends_a_read_with_its_reason(runtime, request):
    assert request.getfixturevalue(runtime)["cancel"] == "(cancelled)"


def test_an_error_follows_the_items_before_it(report):
    assert report["error"] == "1 2 (the disk is full)"


def test_an_endless_stream_leaves_the_node_event_loop_running(node):
    assert node["event loop"] == "a timer fired during an endless stream"


def test_go_consumes_a_java_publisher(java_through_go):
    assert java_through_go["totals"] == "1 3 6 10 15 21"


def test_go_holds_back_and_then_cancels_a_java_publisher(java_through_go):
    submitted = re.fullmatch(r"Java stopped after (\d+)", java_through_go["cancel"])
    held_in_java = 2 * 2 + 1  # its buffer, which cancelling may empty once, and a blocked submit
    assert 6 <= int(submitted[1]) < 6 + WINDOW + held_in_java


def test_a_java_exception_reaches_go_with_its_type(java_through_go):
    assert java_through_go["error"] == "(Go saw java.lang.IllegalStateException: the disk is full)"
