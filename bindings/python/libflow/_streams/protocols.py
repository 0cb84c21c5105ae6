"""The interfaces that users implement. Nothing needs to inherit from them."""

from typing import Protocol, TypeVar

SIGNALS = ("on_subscribe", "on_next", "on_error", "on_complete")

# As in inspect, which is slow to import.
CO_GENERATOR, CO_COROUTINE = 0x20, 0x80

T_contra = TypeVar("T_contra", contravariant=True)


class Subscription(Protocol):
    """A subscriber's hold on its stream. Both methods are safe from any thread, at any time."""

    def request(self, count: int, /) -> None:
        """Allow `count` more items. Less than 1 fails the stream (rule 3.9)."""

    def cancel(self) -> None:
        """Stop the stream, and return at once."""


class Subscriber(Protocol[T_contra]):
    """Receives signals, one at a time, from any thread. One that raises has cancelled."""

    def on_subscribe(self, subscription: Subscription, /) -> None:
        """Comes first. Nothing is sent until it is requested."""

    def on_next(self, item: T_contra, /) -> None:
        """Brings an item that was requested."""

    def on_error(self, error: BaseException, /) -> None:
        """Ends the stream, after the items that came before the error."""

    def on_complete(self) -> None:
        """Ends the stream, after its last item."""


def has_code_flag(function: object, flag: int) -> bool:
    return bool(getattr(getattr(function, "__code__", None), "co_flags", 0) & flag)


def check_subscriber(subscriber: object) -> None:
    if missing := [name for name in SIGNALS if not callable(getattr(subscriber, name, None))]:
        raise TypeError(
            f"a {type(subscriber).__name__} is not a subscriber: it needs {', '.join(missing)}"
        )
    if any(has_code_flag(getattr(subscriber, name), CO_COROUTINE) for name in SIGNALS):
        raise TypeError("a subscriber's methods are not awaited; use `async for` instead")
