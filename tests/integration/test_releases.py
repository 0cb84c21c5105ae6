"""A wheel and a jar of different releases, in one process."""

import sys
from pathlib import Path

import environments
import pytest
import support
from support import ROOT, run

RELEASED = {"1.0.0": "22ca8e4"}

HOST = """
public class Host {
  public static void main(String[] arguments) {
    var python = org.libflow.Python.start();
    Object handler = python.call("builtins:eval", "lambda: print('left')", java.util.Map.of());
    python.call("atexit:register", handler);
    Object numbers = python.publisher(Long.class, "builtins:range", 5);
    System.out.println(python.call("builtins:sum", numbers));
    System.out.println(python.call("libflow.jvm:call", "java.lang.Math#abs", -3));
  }
}
"""

JOINING = """
import sys, jpype
jpype.startJVM(classpath=[sys.argv[1]])
from libflow import jvm
print(sum(jvm.publisher("java.util.stream.IntStream#range", 0, 5)))
print(jpype.JClass("org.libflow.Python").start().call("builtins:abs", -3))
"""


@pytest.fixture(scope="module", params=RELEASED)
def earlier(request):
    """The interpreter and the jar of that release."""
    package = f"git+{ROOT.as_uri()}@{RELEASED[request.param]}"
    python = environments.virtual(f"release-{request.param}", package, "jpype1")
    return python, Path(run(python, "-m", "libflow", "classpath").stdout.strip())


def host(folder, jar, python, **options):
    (folder / "Host.java").write_text(HOST)
    return run(
        "java", "-cp", jar, "Host.java", cwd=folder, env={"LIBFLOW_PYTHON": python}, **options
    )


def test_this_jar_hosts_an_earlier_wheel(earlier, tmp_path):
    done = host(tmp_path, support.JAR, earlier[0])
    assert (done.stdout.split(), done.stderr) == (["10", "3", "left"], "")


def test_an_earlier_jar_refuses_this_wheel_and_names_both(earlier, tmp_path):
    done = host(tmp_path, earlier[1], sys.executable, status=1)
    assert "use the same version of both" in done.stderr


def test_this_wheel_joins_a_jvm_that_has_an_earlier_jar(earlier):
    assert run(sys.executable, "-c", JOINING, earlier[1]).stdout.split() == ["10", "3"]


def test_an_earlier_wheel_refuses_a_jvm_that_has_this_jar(earlier):
    done = run(earlier[0], "-c", JOINING, support.JAR, status=1)
    assert "use the same version of both" in done.stderr
