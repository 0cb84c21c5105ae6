"""Values that cross by reference, other than tensors."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from .. import _native
from .._runtime.deadlock import Dependencies
from .._runtime.pool import lend


class BasePublisher:
    """What the layers below libflow.Publisher know of one."""

    _dependencies: Dependencies = frozenset()

    def _open(self) -> _native.Object:
        """The core's publisher, boxed."""
        raise NotImplementedError


class ForeignObject(_native.Object):
    """What the layers below libflow.JavaObject know of one."""

    _dependencies: Dependencies = frozenset()


class JavaEnum(str):
    """The name of a constant of Java's. As an argument, it goes home as that constant."""

    constant: _native.Object

    @classmethod
    def of(cls, constant: _native.Object) -> str:
        name = cls(constant._type.removeprefix("enum:"))
        name.constant = constant
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class TypedNull:
    """A null that has been cast."""

    def __init__(self, type_name: str) -> None:
        self._cast_to = type_name


class ArrowBatch(_native.Object):
    """An Arrow record batch or array, for `pyarrow.record_batch` or `polars.DataFrame`."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _native.arrow_export(self)

    def __arrow_c_schema__(self) -> object:
        return _native.arrow_export(self)[0]


def batch_of(capsules: tuple[object, object]) -> ArrowBatch:
    batch: ArrowBatch = _native.arrow_new(capsules, lend(capsules))
    return batch


def references_in(values: Iterable[object]) -> Iterator[BasePublisher | ForeignObject]:
    """Also inside lists and dicts, which must have been found fit to cross."""
    for value in values:
        if isinstance(value, BasePublisher | ForeignObject):
            yield value
        elif isinstance(value, list | tuple | dict) or hasattr(value, "__dataclass_fields__"):
            fields = getattr(value, "__dict__", {}) if not isinstance(value, Collection) else value
            parts = fields.values() if isinstance(fields, dict) else fields
            if not {*map(type, parts)} <= {int, float, str, bytes, bool, type(None)}:
                yield from references_in(parts)


def dependencies_of(values: Iterable[object]) -> Dependencies:
    return frozenset().union(*(each._dependencies for each in references_in(values)))


#: By an object's type, package or runtime: a subclass of Object, or a function of an Object.
wrappers: dict[str, Callable[..., object]] = {"flow:arrow": ArrowBatch, "enum": JavaEnum.of}

#: Makes a ForeignObject of one of JPype's. Set at start-up.
from_jpype: Callable[[object], ForeignObject]


def wrapper_of(kind: str) -> Callable[..., object]:
    by_module = wrappers.get(kind) or wrappers.get(kind.partition(".")[0])
    return by_module or wrappers.get(kind.partition(":")[0], _native.Object)


def without_jpype(value: Any) -> Any:
    is_jpypes = isinstance(value, getattr(sys.modules.get("_jpype"), "_JObject", ()))
    return from_jpype(value) if is_jpypes else value  # noqa: F821
