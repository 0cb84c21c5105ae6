"""The JUnit tests, with each runtime as the host."""

from pathlib import Path

SOURCES = Path(__file__).parent / "src"


def assert_all_passed(report, *packages):
    assert all(line.startswith("SUCCESSFUL") for line in report), "\n".join(report)
    for package in packages:
        for file in (SOURCES / package).glob("*Test.java"):
            assert any(f"{package}.{file.stem}]" in line for line in report), file.stem


def test_with_the_jvm_as_host(children):
    assert_all_passed(children.java("common.Suite", "api", "libraries"), "api", "libraries")


def test_with_python_as_host(children):
    script = """
import libflow, probes

jvm.call("common.Suite#start", "api")
probes.suite_finished.wait()
assert libflow.wait_idle(60)  # exit would cancel the call that has just told us
"""
    assert_all_passed(children.python(script), "api")


def test_reactive_streams_publishers_need_no_adapter_in_either_direction(children):
    script = """
import libflow, probes

print(list(jvm.publisher("libraries.ForPython#flux", 3)))
print(list(jvm.publisher("libraries.ForPython#flowable", 3)))
print(list(libflow.publisher(jvm.call("libraries.ForPython#flux", 3))))
print(list(jvm.publisher("libraries.ForPython#lengths", libflow.publisher(["", "a", "ab"]))))

counter = probes.Counter()
print(jvm.call("libraries.ForPython#firstThree", libflow.publisher(counter.numbers)))
print(libflow.wait_idle(60), counter.steps, counter.cleanups)
"""
    assert children.python(script) == ["[0, 1, 2]"] * 5 + ["True 3 1"]
