import os

import pytest
import support

os.environ.setdefault("LIBFLOW_PREFIX", str(support.BUILD / "prefix"))
os.environ.setdefault("LIBFLOW_EXAMPLES", str(support.C_EXAMPLES))
os.environ.setdefault("LIBFLOW_JAR", str(support.JAR))


@pytest.fixture(scope="session")
def jvm():
    """The one JVM of this process, with the fixtures of every test that runs in it."""
    from libflow import jvm

    arrow = support.java_project("bindings/java/arrow")
    classpath = support.java_project("tests/python") + support.java_project("tests/values", arrow)
    opens = "--add-opens=java.base/java.nio=ALL-UNNAMED"
    jvm.start(classpath, ["-Xcheck:jni", "-XX:TieredStopAtLevel=1", opens])
    return jvm
