"""Builds the wheel for macOS on arm64, as `pip install .` would there, and reads what was linked.

Nothing here can run it. zig has the headers and the list of symbols of macOS's own libSystem, and
conda-forge has a Python and a libffi for it.
"""

import re
import sys
import zipfile

import environments
import pytest
from support import BUILD, ROOT, run

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("macos")]  # one build folder

HOME = BUILD / "macos"
CORE = "libflow.1.dylib"
USERS_OF_THE_CORE = "_native.abi3.so", "_ffi.abi3.so", "libflow_jni.dylib"
BINARIES = CORE, *USERS_OF_THE_CORE, "jvm/_jni.abi3.so", "libflow_join.so"


@pytest.fixture(scope="module")
def system():
    packages = "--platform=osx-arm64", "python=3.11.8", "libffi=3.4.2"
    return environments.conda("macos", *packages).parents[1]


@pytest.fixture(scope="module")
def package(system, tmp_path_factory):
    (zig,) = environments.virtual("zig", "ziglang==0.15.2").parents[1].glob("lib/*/*/ziglang/zig")
    definitions = (
        f"CMAKE_TOOLCHAIN_FILE={ROOT / 'tests/platforms/macos.cmake'}",
        f"Python_INCLUDE_DIR={system / 'include/python3.11'}",
        f"FFI_LIBRARY={system / 'lib/libffi.dylib'}",
        f"FFI_INCLUDE={system / 'include'}",
    )
    variables = {
        "ZIG": zig,
        "ZIG_GLOBAL_CACHE_DIR": HOME / "zig",
        "ZIG_LOCAL_CACHE_DIR": HOME / "zig",
        "LLVM": run("llvm-config", "--bindir").stdout.strip(),
        "_PYTHON_HOST_PLATFORM": "macosx-13.0-arm64",
        "CMAKE_C_COMPILER_LAUNCHER": None,
    }
    folder = tmp_path_factory.mktemp("macos")
    build = sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder
    settings = f"-Cbuild-dir={HOME / 'wheel'}", *(f"-Ccmake.define.{d}" for d in definitions)
    run(*build, *settings, ROOT, env=variables, seconds=1500)
    (wheel,) = folder.glob("*macosx_13_0_arm64.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder / "libflow"


def exports(binary):
    found = set(re.findall(r"0x\w+ +_(\w+)", dump(binary, "--exports-trie")))
    return found - {"_mh_dylib_header", "__dso_handle"}  # zig's linker adds these


def imports(binary):
    """Each symbol, with the library that the linker found it in, or "" if it found none."""
    listing = run("llvm-nm", "-mu", binary).stdout
    found = re.findall(r"(?m)\(undefined\) external _?(\S+)(?: \(from (.+)\))?$", listing)
    assert len(found) == len(listing.splitlines()), "a weak symbol may be missing when it is used"
    return dict(found)


def dump(binary, option):
    return run("llvm-objdump", "--macho", option, binary).stdout


def test_the_wheel_has_these_binaries_and_no_others(package):
    found = [*package.rglob("*.so*"), *package.rglob("*.dylib")]
    assert {str(file.relative_to(package)) for file in found} == set(BINARIES)
    for name in BINARIES:
        assert "ARM64" in dump(package / name, "--private-header"), name


@pytest.mark.parametrize("name", BINARIES)
def test_every_symbol_is_one_that_macos_or_its_python_has(package, system, name):
    """Only an extension module may leave symbols for the loader to look up, and only Python's."""
    found = imports(package / name)
    left = {symbol for symbol, origin in found.items() if not origin}
    assert "libSystem" in found.values()
    assert {found[symbol] for symbol in found.keys() - left} <= {"libSystem", "libflow", "libffi"}
    assert bool(left) == name.endswith(".abi3.so")
    assert left - exports(system / "lib/libpython3.11.dylib") == set()


def test_the_core_exports_its_abi_and_nothing_else(package):
    listed = set(re.findall(r"(flow_\w+);", (ROOT / "libflow/flow.map").read_text()))
    assert exports(package / CORE) == listed


@pytest.mark.parametrize("name", USERS_OF_THE_CORE)
def test_a_binding_takes_the_core_that_is_loaded_or_else_the_one_beside_it(package, name):
    assert dump(package / CORE, "--dylib-id").split()[-1] == f"@rpath/{CORE}"
    assert f"@rpath/{CORE} " in dump(package / name, "--dylibs-used")
    assert dump(package / name, "--rpaths").split()[1:] == ["@loader_path"]


def test_the_jar_has_its_natives_where_a_jvm_on_macos_looks(package):
    with zipfile.ZipFile(package / "libflow.jar") as jar:
        natives = {name for name in jar.namelist() if re.search("/native/.+/.", name)}
    folder = "org/libflow/native/macos-aarch64"
    assert natives == {f"{folder}/{CORE}", f"{folder}/libflow_jni.dylib"}


def test_the_shim_has_every_native_method_of_the_jar(package):
    members = run("javap", "-p", "-cp", package / "libflow.jar", "org.libflow.core.Core").stdout
    wanted = {f"Java_org_libflow_core_Core_{m}" for m in re.findall(r" native .* (\w+)\(", members)}
    assert wanted
    assert wanted <= exports(package / "libflow_jni.dylib")
