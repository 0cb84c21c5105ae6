"""What every contender runs in its other process."""


def records(count):
    for id in range(count):
        yield {"id": id, "symbol": "ACME", "price": id / 4, "quantity": id % 1000, "open": True}


def spin(number):
    """About a millisecond of the interpreter's time."""
    for _ in range(50_000):
        pass
    return number
