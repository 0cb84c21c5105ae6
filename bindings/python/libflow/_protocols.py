"""The interfaces that users implement. Nothing needs to inherit from them."""

from typing import Protocol, TypeVar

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
