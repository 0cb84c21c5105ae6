"""Standard modules that few programs need, and that would add half to the start-up time of all."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = [
    "ast",
    "asyncio",
    "dataclasses",
    "futures",
    "inspect",
    "logging",
    "metadata",
    "subprocess",
    "traceback",
    "zoneinfo",
]

if TYPE_CHECKING:
    import ast
    import asyncio
    import dataclasses
    import inspect
    import logging
    import subprocess
    import traceback
    import zoneinfo
    from concurrent import futures
    from importlib import metadata
else:

    class _LazyModule:
        def __init__(self, name: str) -> None:
            self._name = name

        def __getattr__(self, key: str) -> Any:
            return vars(self).setdefault(key, getattr(importlib.import_module(self._name), key))

    _FULL_NAMES = {"futures": "concurrent.futures", "metadata": "importlib.metadata"}
    globals().update({name: _LazyModule(_FULL_NAMES.get(name, name)) for name in __all__})
