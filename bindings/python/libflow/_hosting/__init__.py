"""Starts or joins a JVM, and exits."""
