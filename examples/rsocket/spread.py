"""Shares one stream among servers of primes:count_below. Usage: spread.py ADDRESS..."""

import sys

import remote

limits = [100_000, 10, 10_000, 100, 1_000]
for result in remote.spread(limits, workers=sys.argv[1:], batch_size=1):
    print("{primes} primes below {limit}, says process {worker}".format_map(result))
