"""The port, the pool and the event loops that take its events, and lent objects."""
