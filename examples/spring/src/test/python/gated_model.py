"""The example's stand-in, with prompts that hold it at a known point before its first token."""

import ctypes
import os
import threading

import echo
import support

import libflow

everyone = threading.Barrier(200, timeout=support.DEADLINE)


def wait_for_cancel(_):
    echo.log.info("waiting for cancel")
    support.wait_until(libflow.cancelled)


def hold_the_gil(_):
    """Until a line comes on standard input. A PyDLL's functions keep the GIL."""
    ctypes.PyDLL(None).system(b"echo holding the GIL; read line")


def call_back(text):
    echo.log.info(libflow.jvm.call("example.Generator$Token#new", text).type_name)


GATES = {
    "abandoned": wait_for_cancel,
    "crowd": lambda _: everyone.wait(),
    "hog": hold_the_gil,
    "until": lambda path: support.wait_until(lambda: os.path.exists(path)),
    "callback": call_back,
}


class Models(echo.Models):
    def predict(self, prompt):
        word, _, rest = prompt.partition(" ")
        if word in GATES:
            GATES[word](rest)
        return super().predict(prompt)
