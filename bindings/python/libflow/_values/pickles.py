"""Values for another Python process, which arrive as pickle delivers them.

A pickle travels as an object of the core, never in an item's bytes, so no other program's data can
pass for one. Streams, proxies and tensors inside a value travel beside its pickle, by reference.
"""

import importlib
import io
import itertools
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

from .. import _native
from .._runtime import hooks
from .._runtime.exceptions import StreamError, is_interruption
from . import tensors
from .audiences import OTHER_PYTHON
from .imports import import_module, import_packages, importable_name
from .objects import BasePublisher, if_imported, type_name

TAG = 0x666C6F05

# A smaller buffer is cheaper to copy into the pickle than to send as an object of its own.
OUT_OF_BAND_BYTES = 16 << 10

# The most that a link carries in one item or call.
MAX_BYTES = 2**31 - 1

# How far the search for the place of an unpicklable part goes.
PARTS_SEARCHED = 100_000


class UnpicklableError(TypeError):
    """A value cannot be pickled or loaded. `path` has the keys that lead to the part at fault."""

    path: Sequence[object] = ()


class TooLargeError(ValueError):
    def __init__(self) -> None:
        super().__init__("2 GiB or more cannot go to another runtime at once; send it in parts")


class _BoundedFile:
    """Refuses a pickle that is too large for a link before its large parts are copied."""

    def __init__(self, table: "Table") -> None:
        self.parts: list[bytes | memoryview] = []
        self._table = table
        self._size = 0

    def count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_BYTES:
            raise TooLargeError

    def write(self, data: Any) -> None:
        self.parts.append(part := data.raw() if type(data) is pickle.PickleBuffer else data)
        self.count(len(part))

    def add_buffer(self, buffer: pickle.PickleBuffer) -> bool:
        if (size := buffer.raw().nbytes) >= OUT_OF_BAND_BYTES:
            self.count(size)
        return self._table.add_buffer(buffer)


class Target:
    """A function to call. Unlike in a value, lambdas and closures in it may be sent as code."""

    def __init__(self, function: object) -> None:
        self.function = function


def _from_table(index: int) -> object:
    """Stands in a pickle for one of its item's objects. Unpickler puts its own function here."""
    raise pickle.UnpicklingError("this pickle refers to an object that did not come with it")


def _from_code(version: tuple[int, int] | None, data: bytes) -> object:
    """Stands for a pickle of code, as `_from_table` does for an object."""
    raise pickle.UnpicklingError("only libflow can load this pickle")


def _as_exact_stream(stream: BasePublisher) -> BasePublisher:
    stream._audience = OTHER_PYTHON
    return stream


class Table:
    """The objects and buffers that travel beside one pickle."""

    def __init__(self) -> None:
        self.objects: list[_native.Object] = []
        self.buffers: list[tensors.Tensor] = []

    def add_buffer(self, buffer: pickle.PickleBuffer) -> bool:
        """Return True to leave it in the pickle."""
        if (raw := buffer.raw()).nbytes < OUT_OF_BAND_BYTES:
            return True
        self.buffers.append(tensors.snapshot(raw))
        return False

    def reference(self, handle: _native.Object) -> Any:
        self.objects.append(handle)
        return _from_table, (len(self.objects) - 1,)

    def content(self, *parts: bytes | memoryview) -> list[object]:
        """The objects come first, as the core looks for a map's input in the first of all."""
        return [self.objects, self.buffers, _native.pickle_new(*parts)]


def reduce_buffer(value: Any) -> Any:
    """Reduce the buffers that pickle's own protocol 5 would refuse, or deliver read-only."""
    if type(value) is memoryview:
        view = value.cast("B") if value.format == "c" and value.c_contiguous else value
        return memoryview, (tensors.snapshot(view),)
    is_array = type(value) is if_imported("numpy", "ndarray")
    return value.__reduce_ex__(4) if is_array and not value.flags.writeable else NotImplemented


def _without_other_rows(batch: Any) -> Any:
    """A pickle of a slice would have all the rows that it was cut from."""
    if batch.get_total_buffer_size() <= batch.nbytes * 5 // 4:
        return batch
    arrow = sys.modules["pyarrow"]
    columns = [arrow.concat_arrays([column]) for column in batch.columns]
    return arrow.record_batch(columns, schema=batch.schema)


def reduce_reference(value: Any, table: Table) -> Any:
    """Reduce what crosses by reference, or return NotImplemented."""
    value = hooks.installed.extension.adopt(value)
    if isinstance(value, _native.Object):
        return table.reference(value)
    if type(value) is if_imported("pyarrow", "RecordBatch"):
        return _without_other_rows(value).__reduce_ex__(5)
    if type(value) in (memoryview, if_imported("numpy", "ndarray")) and value.nbytes > MAX_BYTES:
        raise TooLargeError
    if not isinstance(value, BasePublisher):
        return reduce_buffer(value)
    box = value._open(OTHER_PYTHON)
    return table.reference(box) if value._is_portable() else (_as_exact_stream, (box,))


class Pickler(pickle.Pickler):
    table: Table
    last: object = None  # the latest object that is not of a built-in type

    def reducer_override(self, value: Any) -> Any:
        self.last = value
        if isinstance(value, type | FunctionType):
            if importable_name(value) or value in BUILT_IN_SINGLETON_TYPES:
                return NotImplemented
            _definitions().refuse_if_local(value)
        elif type(value) is not Target:
            return reduce_reference(value, self.table)
        code = value.function if type(value) is Target else value
        return _from_code, _definitions().dumps(code, self.table)


BUILT_IN_SINGLETON_TYPES = type(None), type(...), type(NotImplemented)


def _definitions() -> Any:
    """Few programs need cloudpickle, and importing it would slow the start of all."""
    return importlib.import_module("libflow._values.definitions")


def _dump(value: object, table: Table, *, out_of_band: bool) -> list[bytes | memoryview]:
    file = _BoundedFile(table)
    pickler = Pickler(file, 5, buffer_callback=file.add_buffer if out_of_band else None)
    pickler.table = table
    try:
        pickler.dump(value)
    except Exception as error:
        if is_interruption(error) or isinstance(error, MemoryError | StreamError | TooLargeError):
            raise
        raise _explained(error, value, pickler.last) from error
    return file.parts


def dumps_in_band(value: object, table: Table) -> bytes:
    return b"".join(_dump(value, table, out_of_band=False))


def for_other_python(value: object) -> tuple[int | None, object]:
    table = Table()
    return TAG, table.content(*_dump(value, table, out_of_band=True))


def _parts(value: object) -> Iterator[tuple[object, object]]:
    if isinstance(value, dict):
        return iter(dict.items(value))
    if isinstance(value, list | tuple):
        return enumerate(value)
    fields = None if isinstance(value, type) else getattr(value, "__dict__", None)
    return iter(fields.items() if type(fields) is dict else ())


def _path_to(part: object, value: object) -> list[object] | None:
    pending: list[tuple[object, list[object]]] = [(value, [])]
    for each, path in itertools.islice(pending, PARTS_SEARCHED):
        if each is part:
            return path
        children = itertools.islice(_parts(each), max(PARTS_SEARCHED - len(pending), 0))
        pending += [(child, [*path, key]) for key, child in children]
    return None


def _explained(error: Exception, value: object, culprit: object) -> UnpicklableError:
    if isinstance(error, RecursionError):
        return UnpicklableError("it is nested too deeply for pickle; flatten it")
    if isinstance(culprit, _native.Object | BasePublisher | memoryview):
        advice = str(error)
    elif type(culprit) is Target:
        advice = (
            f"the target cannot be pickled ({error}); pass what it needs as an argument, "
            "with libflow.ref if that must stay here"
        )
    else:
        advice = (
            f"a {type_name(culprit)} cannot be pickled ({error}); lend it with "
            "libflow.ref(value), or leave a result in its worker with pool.ref(target)"
        )
        if isinstance(culprit, Iterator):
            advice += ". To stream it, use libflow.publisher or pool.publisher"
    explained = UnpicklableError(advice)
    explained.path = _path_to(culprit, value) or ()
    return explained


class Unpickler(pickle.Unpickler):
    objects: Sequence[Any]

    def persistent_load(self, index: int) -> object:
        """Only snapshots have these. Their last object is the list of what passes as itself."""
        return self.objects[index] if index >= 0 else self.objects[-1][~index]

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__ and name in LOADERS:
            return LOADERS[name](self.objects)
        try:
            if module in ("__main__", "__worker_main__"):
                module = import_module(module).__name__
            import_packages(module)
            return super().find_class(module, name)
        except (ImportError, AttributeError) as missing:
            raise UnpicklableError(
                f"the receiving process cannot import {module}.{name} ({missing}); install its "
                "module there, or add its folder to `path`. Or send plain data, or use ref"
            ) from None


def _load_code(objects: Sequence[Any]) -> Callable[[tuple[int, int] | None, bytes], object]:
    def load(version: tuple[int, int] | None, data: bytes) -> object:
        if version not in (None, sys.version_info[:2]):
            raise UnpicklableError(
                f"this code cannot be imported by name, and bytecode of Python {version} cannot "
                f"run on {sys.version_info[:2]}; define it in a module that both can import"
            )
        return loads(data, (), objects)

    return load


LOADERS: dict[str, Callable[[Sequence[Any]], object]] = {
    "_from_table": lambda objects: objects.__getitem__,
    "_from_code": _load_code,
}


def loads(data: bytes, buffers: Sequence[object] = (), objects: Sequence[object] = ()) -> Any:
    unpickler = Unpickler(io.BytesIO(data), buffers=buffers)
    unpickler.objects = objects
    try:
        return unpickler.load()
    except BaseException as error:  # a class may even raise SystemExit
        if isinstance(error, UnpicklableError | MemoryError) or is_interruption(error):
            raise
        raise ValueError(
            f"its pickle cannot be loaded ({type_name(error)}: {error}); make its class survive "
            "pickle.loads, or send plain data, or use ref"
        ) from error
