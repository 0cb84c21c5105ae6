"""Calls between runtimes. docs/bindings.md has their format."""
