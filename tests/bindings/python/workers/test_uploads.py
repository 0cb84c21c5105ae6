"""What becomes of a stream that is an argument, when its call ends first."""

import asyncio
import contextlib
import ctypes
import os
import threading

import pytest
import work
from children import python
from support import DEADLINE, wait_until

import libflow


async def cancel_once_begun(pool, report, *arguments):
    call = asyncio.ensure_future(pool.acall(work.store, report, *arguments))
    await asyncio.to_thread(wait_until, report.exists)
    call.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await call


@pytest.mark.parametrize("serial", [False, True])
def test_a_cancel_wakes_a_function_that_reads_a_stalled_upload(tmp_path, serial):
    upload, report = libflow.channel(), tmp_path / "report"
    with libflow.workers(1, serial=serial) as pool:
        asyncio.run(cancel_once_begun(pool, report, upload))
        wait_until(lambda: report.read_text() == "Cancelled" and upload.cancelled)
        assert pool.call(abs, -1) == 1


def test_a_function_cannot_begin_to_read_after_its_cancel(one, tmp_path):
    report, gate = tmp_path / "report", tmp_path / "gate"
    asyncio.run(cancel_once_begun(one, report, libflow.publisher([1]), gate))
    gate.touch()
    wait_until(report.read_text)
    assert report.read_text() == "Cancelled"


def test_close_lets_a_function_that_reads_a_stalled_upload_clean_up(one, tmp_path):
    def call():
        with contextlib.suppress(libflow.Cancelled):
            one.call(work.store, report, libflow.channel())

    report = tmp_path / "report"
    (caller := threading.Thread(target=call)).start()
    wait_until(report.exists)
    one.close()
    caller.join(DEADLINE)
    assert report.read_text() == "Cancelled"


def test_an_upload_outlives_a_call_that_has_returned(one):
    upload = libflow.channel()
    reader = one.ref(work.Upload, upload)
    upload.send(1)
    upload.close()
    assert reader.call("rest") == [1]


def test_an_upload_outlives_a_stream_that_has_handed_it_on(one):
    upload = libflow.channel()
    with one.publisher(work.substreams, upload).reader() as streams:
        reader = streams.read().reader()
        upload.send(-1)
        assert reader.read(DEADLINE) == 1
    upload.send(-2)
    upload.close()
    assert list(reader) == [2]


def test_exit_is_silent_though_another_thread_reads_the_upload(tmp_path):
    def scenario(report):
        arguments = work.store_on_a_thread, report, libflow.channel()
        threading.Thread(target=libflow.workers(1).call, args=arguments, daemon=True).start()
        wait_until(lambda: os.path.exists(report))
        ctypes.CDLL(None).exit(0)  # as Node's process.exit, which cancels nothing first

    assert python(scenario, tmp_path / "report") == ""
