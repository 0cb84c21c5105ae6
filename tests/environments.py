"""Python environments beside the one that runs the tests. Each is made once, under the build."""

import shutil
import sys

from support import BUILD, ROOT, exclusive, run

LONG = {"seconds": 1500}


def _install(python, *arguments):
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", *arguments, **LONG)


def _make(name, recipe, create):
    home = BUILD / "environments" / name
    made = home / "recipe.txt"
    with exclusive(name):
        if not made.exists() or made.read_text() != recipe:
            shutil.rmtree(home, ignore_errors=True)
            create(home)
            made.write_text(recipe)
    return home / "bin/python"


def virtual(name, *packages, base=sys.executable):
    def create(home):
        run(base, "-m", "venv", "--without-pip", home)
        _install(home / "bin/python", *packages)

    return _make(name, " ".join(packages), create)


def conda(name, *packages):
    def create(home):
        run("micromamba", "create", "-yp", home, "-c", "conda-forge", *packages, **LONG)

    return _make(name, " ".join(packages), create)


def with_libflow(python):
    """Installs the checkout's own, afresh."""
    _install(python, ROOT)
    return python
