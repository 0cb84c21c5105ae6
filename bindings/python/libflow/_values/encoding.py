"""The encoding of items as CBOR, for carrying them over a network."""

from typing import Any

from .. import _native


def encode(item: object) -> bytes:
    """Encode an item. A part that crosses by reference raises ValueError, naming its place."""
    return _native.encode(item)


def decode(data: bytes | bytearray | memoryview) -> Any:
    """Decode exactly one CBOR value. The bytes may come from anyone: bad ones raise ValueError."""
    return _native.decode(memoryview(data))
