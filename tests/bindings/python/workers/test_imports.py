"""A fresh worker's first calls run at once, and so do their imports."""

import importlib
import operator
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import wait_until

import libflow

SLOW_PACKAGE = """
import pathlib, time
pathlib.Path(__file__).with_name("begun").touch()
time.sleep(0.5)
SETTING = 7
from .inner import setting
"""
INNER_MODULE = """
from . import SETTING
def setting():
    return SETTING
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (folder := tmp_path / "outer/slow").mkdir(parents=True)
    (folder / "__init__.py").write_text(SLOW_PACKAGE)
    (folder / "inner.py").write_text(INNER_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield folder
    for name in "outer", "outer.slow", "outer.slow.inner":
        sys.modules.pop(name, None)


@pytest.mark.parametrize("needs_it", ["a target", "a pickle"])
def test_a_module_waits_for_its_package_that_another_call_is_importing(package, needs_it):
    call = ["outer.slow.inner:setting"]
    if needs_it == "a pickle":
        call = operator.call, importlib.import_module("outer.slow.inner").setting
        (package / "begun").unlink()
    with libflow.workers(1) as pool, ThreadPoolExecutor(1) as other:
        importing = other.submit(pool.call, exec, "import outer.slow", {})
        wait_until((package / "begun").exists)
        assert (pool.call(*call), importing.result()) == (7, None)
