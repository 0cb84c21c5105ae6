"""A stand-in for a language model: it repeats the words of its prompt."""

import itertools
import logging
import time
from collections.abc import Iterator

from libflow import jvm

SECONDS_PER_TOKEN = 0.02

log = logging.getLogger("model")


class Model:
    def generate(self, prompt: str, limit: int) -> Iterator[str]:
        sent = 0
        try:
            for token in itertools.islice(self.predict(prompt), limit):
                yield jvm.call("example.Moderation#mask", token)
                sent += 1
        finally:
            log.info("%r stopped after %d tokens", prompt, sent)

    def predict(self, prompt: str) -> Iterator[str]:
        for word in itertools.cycle(prompt.split()):
            time.sleep(SECONDS_PER_TOKEN)
            yield word


def load() -> Model:
    logging.basicConfig(level=logging.INFO)
    log.info("loading")
    return Model()
