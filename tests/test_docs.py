"""Every code sample in the manual runs, every link leads somewhere, and every name is documented.

A Python block that starts with "# name.py" is a module for the page's other blocks.
"""

import inspect
import re
import sys

import pytest
import support
from support import ROOT, run

import libflow.testing

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULE = re.compile(r"# (\w+\.py)\n")


def blocks_of(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())


def run_python(code, folder):
    (folder / "sample.py").write_text(code)
    return run(sys.executable, "sample.py", cwd=folder, env={"LD_LIBRARY_PATH": support.C_EXAMPLES})


def run_java(code, folder):
    (folder / "Sample.java").write_text(code)
    command = "java", "-XX:TieredStopAtLevel=1", "-cp", support.JAR, "Sample.java"
    return run(*command, cwd=folder, env={"PYTHONPATH": folder})


def run_c(code, folder):
    (folder / "sample.c").write_text(code)
    prefix, is_program = support.BUILD / "prefix", "main(" in code
    flags = f"-I{prefix}/include", f"-L{prefix}/lib", "-lflow", "-lm", "-Wall", "-Wextra", "-Werror"
    kind = () if is_program else ("-shared", "-fPIC", "-Wl,--no-undefined")
    built = run("cc", "sample.c", *kind, *flags, cwd=folder)
    return run(folder / "a.out", env={"LD_LIBRARY_PATH": prefix / "lib"}) if is_program else built


RUNNERS = {"python": run_python, "java": run_java, "c": run_c}


@pytest.mark.parametrize(
    ("page", "language", "code"),
    [
        pytest.param(page, language, code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(blocks_of(page))
        if language not in ("sh", "text") and not MODULE.match(code)
    ],
)
def test_a_sample_runs(tmp_path, page, language, code):
    for _, module in blocks_of(page):
        if name := MODULE.match(module):
            (tmp_path / name[1]).write_text(module)
    assert "Exception" not in RUNNERS[language](code, tmp_path).stderr


def test_every_link_leads_to_a_file():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_every_python_test_that_is_named_exists():
    sources = "".join(file.read_text() for file in ROOT.glob("tests/**/*.py"))
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/lifecycle.md").read_text()))
    assert named
    assert [name for name in named if f"def {name}(" not in sources] == []


def test_every_public_python_name_has_a_docstring():
    modules = libflow, libflow.jvm, libflow.testing
    public = [getattr(module, name) for module in modules for name in module.__all__]
    members = [
        member
        for kind in filter(inspect.isclass, public)
        for name, member in vars(kind).items()
        if not name.startswith("_") and (callable(member) or isinstance(member, property))
    ]
    assert [each for each in public + members if not each.__doc__] == []
