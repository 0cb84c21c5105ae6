"""The core's and the bindings' own tests, on an emulated aarch64 machine.

Each part is a test here, so `./dev integration tests/arm -k tck` runs one.
"""

from xml.etree import ElementTree

import pytest
from support import ROOT, VERSION

pytestmark = [pytest.mark.integration, pytest.mark.timeout(7200), pytest.mark.xdist_group("arm")]

PYTHON, JAVA = "tests/bindings/python", "tests/bindings/java"
SUITES = {
    "python": [PYTHON, f"--ignore={PYTHON}/workers"],
    "workers": [f"{PYTHON}/workers", "tests/libflow/test_worker_process.py"],
    "java": [JAVA, f"--ignore={JAVA}/test_tck.py"],
    "tck": [f"{JAVA}/test_tck.py"],
}

# Each test that is left out, with its reason. No other may be skipped.
LEFT_OUT = {
    "test_a_type_checker_sees_the_targets_types": "it runs nothing but mypy",
    "test_without_memory_a_stream_fails_and_the_others_go_on": "qemu ignores RLIMIT_AS",
    "test_an_unusable_temporary_folder_names_the_setting_that_mends_it[noexec]": "qemu ignores it",
    "test_any_thread_may_drive_a_stream_and_none_stays_attached[virtual]": "it needs JDK 21",
    "test_the_jar_is_a_module_that_one_flag_gives_native_access": "it needs JDK 24",
}


def test_the_core(bare, c_tests):
    bare.run("ctest", "--test-dir", c_tests, "--output-on-failure", "--no-tests=error", "-j2")


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_the_doctor_passes_with_small_and_large_pages(installed, page_size):
    env = {"QEMU_PAGESIZE": page_size}
    report = "import mmap, platform; print(platform.machine(), mmap.PAGESIZE)"
    assert installed.run("python", "-c", report, env=env).stdout == f"aarch64 {page_size}\n"
    assert VERSION in installed.run("python", "-m", "libflow", "doctor", env=env).stdout


@pytest.mark.parametrize("suite", SUITES)
def test_the_packages(installed, tmp_path, suite):
    results = tmp_path / "results.xml"
    options = "-q", "-n2", "--dist=loadgroup", "--timeout=2400", f"--junit-xml={results}"
    left_out = "-k", " and ".join(f"not {test}" for test in LEFT_OUT)
    installed.run("python", "-m", "pytest", *options, *left_out, *SUITES[suite], cwd=ROOT)
    skipped = ElementTree.parse(results).findall(".//testcase[skipped]")
    assert [test.get("name") for test in skipped] == []
