"""The packages of Node.js, Rust and C, and how a program comes by its core."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from newcomer import blocks, steps_for
from support import BUILD, ROOT, VERSION

pytestmark = pytest.mark.integration

OWN_CORE = Path(__file__).with_name("own_core")
ELF_MACHINES = {"x86_64": 62, "aarch64": 183}


def output_of(readme):
    return blocks(readme, "text")[0], ""


def machine_of(archive, name):
    with tarfile.open(archive) as contents:
        return contents.extractfile(name).read()[18]


def test_the_npm_tarball_needs_no_python_for_its_core_and_runs_its_readme(user, python):
    user.has("node", "npm")
    user.write("package.json", "{}")
    user.types(*steps_for("Node.js"))
    script = "import { from } from 'libflow'; for await (const n of from([7])) console.log(n)"
    assert user.run("node", "--input-type=module", "-e", script).stdout == "7\n"

    user.activate(python)
    user.save_first_program("bindings/node/README.md", "js", "main.mjs")
    done = user.run("node", "main.mjs")
    assert (done.stdout, done.stderr) == output_of("bindings/node/README.md")


TYPED = """
import { startPython } from "libflow";

await using python = await startPython();
for await (const number of python.publisher<number>("builtins:range", [3])) number.toFixed();
"""


def test_the_npm_tarball_passes_typescript_with_no_other_types(user):
    manifest = json.loads((ROOT / "bindings/node/package.json").read_text())
    user.has("node", "npm")
    user.write("package.json", "{}")
    user.write("main.mts", TYPED)
    user.types(*steps_for("Node.js"))
    user.run("npm", "install", f"typescript@{manifest['devDependencies']['typescript']}")
    options = "--strict", "--module", "nodenext", "--target", "es2022", "--noEmit"
    user.run("node", "node_modules/.bin/tsc", *options, "main.mts")


def test_each_core_is_for_the_processor_that_its_name_says(dist):
    for (processor, machine), in_node in zip(ELF_MACHINES.items(), ["x64", "arm64"], strict=True):
        tarball = dist / f"npm/libflow-{VERSION}.tgz"
        assert machine_of(tarball, f"package/core/linux-{in_node}/libflow.so.1") == machine
        archive = dist / f"c/libflow-{VERSION}-linux-{processor}.tar.gz"
        assert machine_of(archive, f"libflow-{VERSION}/lib/libflow.so.1") == machine


def build_in_rust(user, *steps):
    """Rust links through cc, which can compile nothing with no assembler."""
    user.has("cargo", "rustc", "cc", "ld")
    user.run("cargo", "init", "--name", "first", "--vcs", "none")
    user.types(*steps)
    user.run("cargo", "install", "--debug", "--path=.", "--root=.", f"--target-dir={BUILD}/cargo")
    return user.project / "bin/first"


def test_the_crate_runs_its_readme(user, python):
    user.save_first_program("bindings/rust/README.md", "rust", "src/main.rs")
    program = build_in_rust(user, *steps_for("Rust"))
    user.activate(python)
    done = user.run(program)
    assert (done.stdout, done.stderr) == output_of("bindings/rust/README.md")


@pytest.mark.parametrize("language", ["go", "rust"])
def test_a_pool_brings_the_core_of_its_own_python_or_jar(user, python, jar, repository, language):
    """Neither Python nor Java is on the PATH. A source comes first, and then a start that fails."""
    if language == "go":
        user.has("go")
        shutil.copy(OWN_CORE / "main.go", user.project)
        replace = f"go mod edit -replace libflow.org/flow/v2={repository}/bindings/go"
        user.types(f"go mod init first; {replace}; go mod tidy; go build -trimpath")
        program = user.project / "first"
    else:
        user.write("src/main.rs", (OWN_CORE / "main.rs").read_text())
        program = build_in_rust(user, f"cargo add --path {repository}/bindings/rust")
    (jars := user.project / "all jars").mkdir()
    (temporary := user.project / "temporary").mkdir()
    shutil.copy(jar, jars)

    for pool in ("python", python, "."), ("jvm", shutil.which("java"), jars / "*"):
        done = user.run(program, *pool, TMPDIR=temporary)
        refusal, *numbers = done.stdout.splitlines()
        assert "asking /no/such/file for its core" in refusal
        assert (numbers, done.stderr) == (["3", "4", "5"], "")
        assert list(temporary.iterdir()) == []


CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(first C)
find_package(flow 1.2 REQUIRED)
add_executable(main main.c)
target_link_libraries(main flow::flow)
"""


def test_the_c_archive_serves_pkg_config_and_cmake(user):
    user.has("cc", "as", "ld", "pkg-config", "cmake", "ninja")
    user.save_first_program("docs/c.md", "c", "main.c")
    user.types(*steps_for("C"))
    user.write("CMakeLists.txt", CMAKE_PROJECT)
    user.run("cmake", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={user.project}/libflow-{VERSION}")
    user.run("ninja", "-C", "build")
    for program in "main", "build/main":
        assert user.run(user.project / program).stdout.split() == list("12345")
