"""The example's model, with prompts that hold it at a known point before its first token."""

import ctypes
import threading

import model
import support

import libflow

everyone = threading.Barrier(200, timeout=support.DEADLINE)


def wait_for_cancel():
    model.log.info("waiting for cancel")
    support.wait_until(lambda: any(each.waiting_for == "cleanup" for each in libflow.streams()))


def hold_the_gil():
    """Until a line comes on standard input. A PyDLL's functions keep the GIL."""
    ctypes.PyDLL(None).system(b"echo holding the GIL; read line")


GATES = {"abandoned": wait_for_cancel, "crowd": everyone.wait, "hog": hold_the_gil}


class GatedModel(model.Model):
    def predict(self, prompt):
        if gate := GATES.get(prompt.split()[0]):
            gate()
        return super().predict(prompt)


def load():
    model.Model = GatedModel
    return model.load()
