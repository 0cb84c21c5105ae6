"""Filters an endless Reactor Flux with a Python lambda: python reactor.py"""

from libflow import jvm

jvm.start(maven=["io.projectreactor:reactor-core:3.7.19"])
numbers = jvm.call("reactor.core.publisher.Flux#range", 1, 2**31 - 1)
for number in numbers.publisher("filter", lambda n: str(n) == str(n)[::-1]):
    if number > 150:
        break  # which cancels the Flux
    print(number)
