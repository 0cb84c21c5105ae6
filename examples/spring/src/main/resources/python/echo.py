"""A stand-in for model.py that needs no package and no download."""

import itertools
import logging
import time
from collections.abc import Iterator

import libflow

SECONDS_PER_TOKEN = 0.02

log = logging.getLogger("model")


class Models:
    def __init__(self) -> None:
        log.info("loaded")

    def generate(self, prompt: str, max_tokens: int) -> Iterator[dict[str, str]]:
        if not prompt.split():
            raise ValueError("give a prompt")
        sent = 0
        try:
            for word in itertools.islice(self.predict(prompt), max_tokens):
                yield {"text": word}
                sent += 1
        finally:
            log.info("%r stopped after %d tokens", prompt, sent)

    def predict(self, prompt: str) -> Iterator[str]:
        for word in itertools.cycle(prompt.split()):
            time.sleep(SECONDS_PER_TOKEN)
            yield word

    @libflow.batched
    def embed(self, texts: list[str]) -> list[list[float]]:
        return [[len(text), len(text.split())] for text in texts]
