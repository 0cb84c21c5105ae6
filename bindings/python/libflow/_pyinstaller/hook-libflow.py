"""What PyInstaller cannot see: the imports of C and lazy.py, and the files that a JVM loads."""

import os

from libflow._core import lazy

_package = os.path.dirname(os.path.dirname(lazy.__file__))
_files = [
    os.path.join(_package, name) for name in os.listdir(_package) if name.startswith("libflow")
]

hiddenimports = [
    "_cffi_backend",
    "libflow._calls.annotations",
    "libflow._values.definitions",
    *(getattr(lazy, name)._name for name in lazy.__all__),
]
datas = [(file, "libflow") for file in _files]
