"""The example's real models, with a prompt that holds `generate` in a step until a cancel."""

import itertools
import threading

import model
import support

import libflow

HELD_STEP = 8


class Models(model.Models):
    def generate(self, prompt, max_tokens):
        tokens = super().generate(prompt, max_tokens)
        return self._held(tokens) if prompt.startswith("Hold") else tokens

    def _held(self, tokens):
        def before_step(*_):
            if next(steps) == HELD_STEP:
                model.log.info("held in step %d", HELD_STEP)
                cancelled.wait(support.DEADLINE)

        steps, cancelled = itertools.count(1), threading.Event()
        with self.language.register_forward_pre_hook(before_step):
            try:
                yield next(tokens)
                libflow.on_cancel(cancelled.set)  # after the model's own
                yield from tokens
            finally:
                tokens.close()
                model.log.info("stopped after step %d", next(steps) - 1)
