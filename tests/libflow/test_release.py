"""The wheel, the jar and the workers of one program must be of one release."""

import shutil
import sys
from pathlib import Path

import pytest
from support import JAR, ROOT, run

import libflow

OURS = libflow.__version__
OTHER = "2.99.7"
CORE = ROOT / "libflow"

WORKER = """
import ctypes, pathlib
core = ctypes.CDLL(pathlib.Path(__file__).with_name("libflow.so.1"))
core.flow_object_new.restype = ctypes.c_void_p
core.flow_worker_serve(ctypes.c_void_p(core.flow_object_new(b"root", None, 0, None)))
"""


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """A package with a core that is built as another release, a JNI shim, and a bare worker."""
    package = tmp_path_factory.mktemp("other") / "libflow"
    version = Path(shutil.copytree(CORE / "include", package)) / "flow/version.h"
    version.write_text(version.read_text().replace(f'"{OURS}"', f'"{OTHER}"'))
    sources = [file for file in CORE.rglob("*.c") if not file.stem.endswith(("_posix", "_macos"))]
    run(
        *("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{package}", f"-I{CORE / 'src'}"),
        *(f"-Wl,-soname,libflow.so.1,--version-script={CORE / 'flow.map'}", *sources),
        *("-lffi", "-o", package / "libflow.so.1"),
    )
    shutil.copy(Path(libflow.__file__).with_name("libflow_jni.so"), package)
    (package / "__init__.py").touch()
    (package / "_worker.py").write_text(WORKER)
    return package


def test_a_worker_of_another_release_is_refused(other):
    script = (
        "import libflow, os, sys; os.environ['PYTHONPATH'] = sys.argv[1]\n"
        "libflow.workers(1).call('os:getpid')"
    )
    said = run(sys.executable, "-c", script, other.parent, status=1).stderr
    assert f"has libflow {OTHER}, which cannot talk to libflow {OURS}" in said
    assert "for both before" not in said


def test_the_wheel_refuses_a_core_of_another_release(other):
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); import libflow"
    said = run(sys.executable, "-c", script, other / "libflow.so.1", status=1).stderr
    assert f"release {OURS}, but this process has loaded libflow {OTHER}" in said


def test_the_jar_refuses_a_core_of_another_release(other):
    options = f"-Dlibflow.native.dir={other}", "-cp", JAR
    said = run("java", *options, "org.libflow.Worker", status=1).stderr
    assert f"release {OURS}, but this process has loaded libflow {OTHER}" in said
