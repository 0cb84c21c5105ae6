"""Reads from a server of primes:starting_at. Usage: client.py ADDRESS"""

import sys

import remote

for prime in remote.stream(sys.argv[1], 100):
    if prime > 120:
        break  # runs the remote generator's `finally`
    print(prime)
