"""Each test really kills, stops or corrupts a process."""

import contextlib
import fcntl
import itertools
import os
import pty
import random
import resource
import signal
import struct
import subprocess
import sys
import termios
import threading
import time

import children
import numpy
import pool_work
import psutil
import pytest
import support
import work
from children import is_gone, python
from peers import Recorder, Steps
from support import DEADLINE, SOAK_MINUTES, wait_until

import libflow

DEATHS = {
    "kill": r"signal 9 \(SIGKILL\)",
    "crash": r"(?s)SIGSEGV.*work\.py.* in die",
    "exit": "exited with status 3",
}


def await_replacement(pool, pid):
    wait_until(lambda: all(w.state == "ready" and w.pid != pid for w in pool.workers()))


@pytest.mark.parametrize("how", DEATHS)
def test_a_death_follows_the_items_and_no_other_stream_notices(two, how):
    with two.publisher(work.numbers).reader() as bystander:
        doomed, recorder = two.workers()[1].pid, Recorder(demand=100)
        handle = two.publisher(work.die_on_request, how, 100).subscribe(recorder)
        wait_until(lambda: len(recorder.items) == 100)
        recorder.subscription.request(1)
        assert handle.wait(DEADLINE)
        with pytest.raises(libflow.WorkerLost, match=DEATHS[how]) as caught:
            raise handle.error
        assert f"worker {doomed} " in str(caught.value)
        assert list(itertools.islice(bystander, 5000)) == list(range(5000))
    await_replacement(two, doomed)
    assert [each.restarts for each in two.workers()] == [0, 1]


def test_an_idle_death_takes_the_workers_objects_and_new_work_waits(one):
    model, pid = one.ref(work.Model), one.workers()[0].pid
    os.kill(pid, signal.SIGKILL)
    for use in lambda: model.call("describe"), lambda: one.call(work.same, model):
        with pytest.raises(libflow.WorkerLost, match=f"worker {pid} was killed"):
            use()
    assert one.call(os.getpid) != pid


@pytest.mark.parametrize("how", DEATHS)
def test_a_death_during_a_load_fails_the_load_and_not_the_pool(two, tmp_path, how):
    (poison := tmp_path / "poison").write_text(how)
    with pytest.raises(libflow.WorkerLost, match="no device was found"):
        two.load(work.Model, poison=str(poison))
    wait_until(
        lambda: (
            all(w.state == "ready" for w in two.workers())
            and not any(w.streams for w in two.workers())
        )
    )
    assert two.load(work.Model).call("describe")[0] == "model"


def test_a_map_reports_a_death_without_waiting_for_a_slow_item(two):
    with pytest.raises(libflow.WorkerLost, match="SIGKILL"):
        two.map(work.slow_or_fatal, [0, 1]).reader().read(DEADLINE)
    two.shutdown(0)


def test_a_call_waits_to_learn_why_its_argument_is_lost(two):
    model, _other = two.ref(work.Model), two.ref(work.Model)  # so that worker 0 is next
    two.publisher(work.close_everything).subscribe(Recorder())
    wait_until(lambda: two.workers()[0].state != "ready" or two.workers()[0].restarts)
    with pytest.raises(libflow.WorkerLost):
        two.call(work.same, model)


def test_a_call_is_lost_with_the_worker_that_feeds_it(one, two):
    for consume in sum, lambda items: list(work.doubled(items)):
        with pytest.raises(libflow.WorkerLost, match="SIGKILL"):
            one.call(consume, two.publisher(work.die_on_request, "kill", 3))
    assert one.workers()[0].restarts == 0


def test_a_stuck_source_in_the_host_does_not_cost_a_worker():
    def stuck():
        yield 1
        gate.wait()

    gate = threading.Event()
    with libflow.workers(1, kill_after=DEADLINE / 6) as pool:
        assert next(iter(pool.publisher(work.doubled, libflow.publisher(stuck)))) == 2
        wait_until(lambda: not pool.workers()[0].streams)
        gate.set()
        assert pool.workers()[0].restarts == 0


def test_a_death_is_noticed_though_another_process_holds_the_socket(one):
    holder = one.call(work.share_the_socket)
    try:
        with pytest.raises(libflow.WorkerLost, match="SIGKILL"):
            one.call(work.die, "kill")
        assert not is_gone(holder)
    finally:
        os.kill(holder, signal.SIGKILL)


def frame(kind, stream, body=b"", size=None):
    return struct.pack("IHHQ", len(body) if size is None else size, kind, 0, stream) + body


ITEMS = 6
AN_ITEM = struct.pack("=Bq", 2, 7)


@pytest.mark.parametrize(
    ("data", "then", "message"),
    [
        (frame(ITEMS, 2, AN_ITEM, size=1000), "kill", "SIGKILL"),
        (b"Traceback (most recent call last):", None, "malformed frame"),
        (frame(ITEMS, 2, size=2**32 - 1), None, "malformed frame"),
        (frame(ITEMS, 999, AN_ITEM), None, "malformed frame"),
        (frame(ITEMS, 2, AN_ITEM * 5000), None, "more than was asked for"),
    ],
    ids=["half a frame", "text", "a huge size", "an unknown stream", "a flood"],
)
def test_a_worker_that_corrupts_its_link_is_lost(one, data, then, message):
    pid, items = one.workers()[0].pid, []
    with one.publisher(work.write_to_the_link, data, then).reader() as reader:
        await_replacement(one, pid)
        with pytest.raises(libflow.WorkerLost, match=message):
            items.extend(reader)
    assert len(items) <= 256
    assert is_gone(pid)


def test_a_busy_or_stopped_worker_is_not_taken_for_dead(one):
    pid, recorder = one.workers()[0].pid, Recorder()
    one.call(work.hold_the_gil, 2)
    os.kill(pid, signal.SIGSTOP)
    handle = one.publisher(work.same, [bytes(50 << 20)]).subscribe(recorder)
    assert not handle.wait(2)
    os.kill(pid, signal.SIGCONT)
    assert handle.wait(DEADLINE)
    assert (recorder.endings, one.workers()[0].restarts) == (["complete"], 0)


@pytest.mark.parametrize("is_stopped", [False, True])
def test_kill_after_replaces_a_worker_only_once_its_step_is_cancelled(is_stopped, tmp_path):
    with libflow.workers(1, kill_after=0.05) as pool:
        with pool.publisher(work.stuck_after_one, str(tmp_path / "stuck")).reader() as reader:
            pid = reader.read()
            wait_until((tmp_path / "stuck").exists)
            with pytest.raises(TimeoutError):
                reader.read(0.3)
            os.kill(pid, signal.SIGSTOP if is_stopped else 0)
        await_replacement(pool, pid)


def test_a_stopped_worker_does_not_hold_up_close():
    with libflow.workers(1) as pool:
        os.kill(pid := pool.workers()[0].pid, signal.SIGSTOP)
    assert not psutil.pid_exists(pid)


def test_printing_and_reading_leave_the_link_alone(capfd):
    with libflow.workers(1) as pool:
        assert pool.call(work.misbehave) == ""
    assert capfd.readouterr() == ("to stdout\n", "to stderr\n")


def test_a_worker_that_closes_its_descriptors_is_lost(one):
    with pytest.raises(libflow.WorkerLost):
        one.call(work.close_everything)
    assert one.call(abs, -1) == 1


def test_a_missing_executable_is_named(tmp_path):
    with pytest.raises(libflow.WorkerLost, match=r"nowhere: No such file.*check the path"):
        libflow.workers(1, executable=tmp_path / "nowhere")


def test_a_bad_executable_is_an_error_with_its_output(tmp_path):
    support.run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    with pytest.raises(libflow.WorkerLost, match=r"(?s)status 1 before.*No module named 'libflow'"):
        libflow.workers(2, executable=tmp_path / "bin/python")


@pytest.mark.parametrize(("how", "says"), [("exit", "no device"), ("raise", "ZeroDivisionError")])
def test_a_worker_that_cannot_start_again_backs_off_and_then_heals(one, tmp_path, how, says):
    model = one.load(work.Model, poison=str(poison := tmp_path / "poison"))
    poison.write_text(how)
    with pytest.raises(libflow.WorkerLost, match="SIGKILL"):
        one.call(work.die, "kill")
    start, states = time.monotonic(), set()
    with pytest.raises(libflow.WorkerLost, match=says):
        model.call("describe")
    wait_until(lambda: states.add(one.workers()[0].state) or one.workers()[0].restarts >= 5)
    assert time.monotonic() - start >= 0.1 + 0.2 + 0.4 + 0.8
    assert states == {"starting", "failed"}
    poison.unlink()
    await_replacement(one, 0)
    assert model.call("describe")[0] == "model"


@pytest.mark.linux("it reads /proc")
def test_the_workers_outlive_the_thread_that_started_them():
    pools = []
    (starter := threading.Thread(target=lambda: pools.append(libflow.workers(1)))).start()
    starter.join()
    with pools[0] as pool:
        wait_until(lambda: not os.path.exists(f"/proc/self/task/{starter.native_id}"))
        assert pool.call(os.getpid) == pool.workers()[0].pid
        assert pool.workers()[0].restarts == 0


@pytest.mark.parametrize("slow_item", [-1, 10])
def test_a_map_of_an_endless_input_stays_within_its_window(two, tmp_path, slow_item):
    steps, gate = Steps(), tmp_path / "gate"
    with two.map(work.held_up_at, steps.plain, slow_item, str(gate), window=64).reader() as reader:
        assert list(itertools.islice(reader, 10)) == list(range(10))
        wait_until(lambda: steps.steps >= 64)
        assert len(list(two.map(abs, range(5000)))) == 5000  # in which time it would run away
        assert steps.steps == 64
        gate.touch()
        assert list(itertools.islice(reader, 990)) == list(range(10, 1000))


def host(scenario, *arguments, **options):
    command = sys.executable, "-c", children.script(scenario), *arguments
    env = support.environment(PYTHONPATH=children.SEARCH_PATH)
    return subprocess.Popen(command, env=env, text=True, process_group=0, **options)


@pytest.mark.parametrize("call", ["call", "load"])
def test_nothing_outlives_a_host_that_is_killed(tmp_path, call):
    def scenario(report, call):
        pool = libflow.workers(1)
        if not os.fork():  # which must not keep the link open
            time.sleep(600)
        getattr(pool, call)(work.spin_with_children, report)

    with host(scenario, report := tmp_path / "pids", call) as process:
        try:
            wait_until(report.exists)
            process.kill()
            wait_until(lambda: all(is_gone(int(pid)) for pid in report.read_text().split()))
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_ctrl_c_goes_to_the_host_alone():
    def scenario():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with libflow.workers(2) as pool:
            try:
                for _ in pool.publisher(work.stuck_after_one):
                    print(flush=True)
            except KeyboardInterrupt:
                print(pool.call(abs, -1), [each.restarts for each in pool.workers()])

    with host(scenario, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.communicate(timeout=DEADLINE) == ("1 [0, 0]\n", "")


def test_exit_waits_for_the_workers_exit_handlers(tmp_path):
    def scenario(note):
        pool = libflow.workers(1)
        handler = "import atexit, time; atexit.register(lambda: time.sleep(0.1) or open(note, 'w'))"
        pool.call(exec, handler, {"note": note})
        scenario.kept = pool.publisher(work.numbers).reader()

    with host(scenario, tmp_path / "left", stderr=subprocess.PIPE) as process:
        assert process.wait(DEADLINE) == 0
        assert (tmp_path / "left").exists()
        assert process.stderr.read() == ""


def test_a_forked_child_is_refused_and_may_start_its_own():
    def scenario():
        with libflow.workers(1) as pool:
            if not (child := os.fork()):
                try:
                    pool.call(abs, 1)
                except libflow.StreamError as error:
                    print("parent process" in str(error), libflow.workers(1).call(abs, -2))
                sys.exit()
            print(os.waitpid(child, 0)[1], pool.call(abs, -3), pool.workers()[0].restarts)

    assert python(scenario, flags=["-W", "ignore"]).split() == ["True", "2", "0", "3", "0"]


@pytest.mark.timeout(900)
def test_restarts_leave_nothing_and_the_hosts_own_children_alone():
    def scenario(count):
        def census():
            return process.num_fds(), process.num_threads(), len(process.children())

        def kill_all():
            for each in pool.workers():
                if each.state == "ready":
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(each.pid, signal.SIGKILL)
            return sum(each.restarts for each in pool.workers()) >= int(count)

        process, own = psutil.Process(), subprocess.Popen(["sh", "-c", "exit 7"])
        libflow.workers(1).close()
        wait_until(lambda: census()[1] <= 6)  # the main thread, the pool's four, and the timer
        before = census()
        with libflow.workers(4, on_event=lambda event: None) as pool:
            wait_until(kill_all, 800)
        wait_until(lambda: all(now <= then for now, then in zip(census(), before, strict=True)))
        print(own.wait(), signal.getsignal(signal.SIGCHLD) is signal.SIG_DFL)

    assert python(scenario, support.repeats(60, 1000), seconds=880) == "7 True\n"


def test_a_host_that_ignores_sigchld_still_hears_of_a_death():
    def scenario():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        pool = libflow.workers(1, on_event=lambda event: None)
        with pool, contextlib.suppress(libflow.WorkerLost):
            print(pool.call(abs, -1))
            print(pool.call(work.die, "kill"))

    assert python(scenario) == "1\n"


def test_calls_that_time_out_on_a_stopped_worker_keep_nothing():
    def scenario():
        process, payload = psutil.Process(), bytes(range(256)) * 4096
        with libflow.workers(1) as pool:
            before = process.memory_info().rss
            os.kill(pid := pool.workers()[0].pid, signal.SIGSTOP)
            for _ in range(300):
                with pytest.raises(TimeoutError):
                    list(pool.publisher(work.same, [payload]).timeout(0.001))
            wait_until(lambda: process.memory_info().rss - before < 60 << 20)
            os.kill(pid, signal.SIGCONT)

    python(scenario, env=support.PROMPT_FREES, seconds=2 * DEADLINE)


def test_a_replacement_whose_load_hangs_is_an_error_by_kill_after(tmp_path):
    (weights := tmp_path / "weights").write_text("good")
    with libflow.workers(1, kill_after=0.5) as pool:
        model = pool.load(pool_work.Weights, weights)
        weights.write_text("hang")
        with pytest.raises(libflow.WorkerLost):
            pool.call(work.die, "kill")
        with pytest.raises(libflow.WorkerLost, match="load"):
            model.call("read")
        pool.shutdown(0)


def test_a_worker_is_not_ready_while_an_interrupted_load_runs(one, tmp_path):
    begun, gate = tmp_path / "begun", tmp_path / "gate"
    with pytest.raises(KeyboardInterrupt), support.signalled_when(begun.exists):
        one.load(pool_work.held, begun, gate)
    assert one.workers()[0].state == "starting"
    gate.touch()
    await_replacement(one, 0)


def test_a_slow_reader_of_the_hosts_standard_error_gets_every_line(tmp_path):
    def scenario(closing):
        with libflow.workers(1) as pool:
            pool.call(pool_work.say, 200)  # more than the host reads at once
            open(closing, "w").close()

    ours, theirs = support.full_pipe()
    with host(scenario, closing := tmp_path / "closing", stderr=theirs), open(ours) as errors:
        os.close(theirs)
        wait_until(closing.exists)
        time.sleep(3)  # longer than a shutdown allows a worker
        assert [int(line) for line in errors.read().lstrip("\0").splitlines()] == list(range(200))


def test_an_error_has_the_last_output_though_the_host_is_slow_to_copy_it():
    def scenario():
        def drain(output, pid):
            wait_until(lambda: is_gone(pid))
            time.sleep(0.2)
            os.read(output, 1 << 20)

        def is_quoted():
            output, into = support.full_pipe()
            os.dup2(into, 2)
            with libflow.workers(1, on_event=lambda event: None) as pool:
                pool.call(pool_work.say, 100)
                threading.Thread(target=drain, args=[output, pool.workers()[0].pid]).start()
                try:
                    pool.call(work.die, "crash")
                except libflow.WorkerLost as lost:
                    return "in die" in str(lost)

        print(wait_until(is_quoted, DEADLINE / 2))  # the error waits only a second for the output

    assert python(scenario) == "True\n"


def test_a_worker_never_prints_into_a_file_that_took_the_hosts_closed_output(tmp_path):
    def scenario(path):
        os.close(1)
        with open(path, "w"), libflow.workers(1) as pool:
            pool.call(print, "stray")

    python(scenario, tmp_path / "data")
    assert (tmp_path / "data").read_text() == ""


def test_a_worker_is_not_stopped_by_its_hosts_terminal():
    def scenario():
        os.setsid()
        fcntl.ioctl(1, termios.TIOCSCTTY)
        modes = termios.tcgetattr(1)
        modes[3] |= termios.TOSTOP
        termios.tcsetattr(1, termios.TCSANOW, modes)
        with libflow.workers(1) as pool:
            pool.call(print, "the line")
            try:
                pool.call(pool_work.ask_for_password)
            except (EOFError, OSError):
                print("refused")

    controller, terminal = pty.openpty()
    with open(controller, "rb", 0) as screen, open(terminal, "wb"):
        command = sys.executable, "-c", children.script(scenario)
        env = support.environment(PYTHONPATH=children.SEARCH_PATH)
        subprocess.run(command, env=env, stdout=terminal, timeout=DEADLINE, check=True)
        shown = b""
        while b"refused" not in shown:
            shown += screen.read(4096)
    assert b"the line" in shown


@pytest.mark.linux("it reads /proc")
def test_two_gibibytes_are_refused_before_they_are_copied():
    def scenario():
        huge = bytes(2**31)  # its pages are never touched
        array = numpy.zeros(2**31, "u1")
        values = huge, [{1}, huge], array, array.reshape(2, -1).T, numpy.frombuffer(huge, "u1")
        with libflow.workers(1) as pool:
            for value in *values, memoryview(huge):
                for call in pool.call, pool.publisher:
                    try:
                        call(len, value)
                    except ValueError as error:
                        print("2 GiB" in str(error))
            try:
                pool.call(bytes, 2**31)
            except ValueError as error:
                print("2 GiB" in str(error))
            print(pool.call(work.peak_memory) < 1 << 30, work.peak_memory() < 1 << 30)

    assert python(scenario).split() == ["True"] * 15


def test_being_out_of_descriptors_is_named():
    def scenario():
        limit = resource.RLIMIT_NOFILE
        resource.setrlimit(limit, (psutil.Process().num_fds() + 1, resource.getrlimit(limit)[1]))
        try:
            libflow.workers(2)
        except libflow.StreamError as error:
            print(error)

    said = python(scenario)
    assert "Too many open files" in said
    assert "executable" not in said


def test_being_out_of_threads_is_named():
    def scenario():
        threading.stack_size(1 << 60)  # so that the system refuses every thread of Python's
        try:
            libflow.workers(1)
        except libflow.StreamError as error:
            print("cannot start a thread" in str(error), psutil.Process().children())
        threading.stack_size(0)
        with libflow.workers(1) as pool:
            threading.stack_size(1 << 60)
            try:
                list(pool.map(abs, range(3)))
            except libflow.StreamError as error:
                print("cannot start a thread" in str(error))
            threading.stack_size(0)
            print(list(pool.map(abs, range(3))))

    assert python(scenario) == "True []\nTrue\n[0, 1, 2]\n"


@pytest.mark.timeout(0)
def test_under_random_deaths_each_stream_gives_a_prefix_and_one_end(two):
    """LIBFLOW_SEED sets the seed."""
    chance = random.Random(int(os.environ.get("LIBFLOW_SEED", "0")))
    deadline, outcomes = time.monotonic() + SOAK_MINUTES * 15, []
    shapes = [
        lambda count: two.publisher(work.numbers, count),
        lambda count: two.map(work.same, range(count)),
        lambda count: two.publisher(iter, two.publisher(work.numbers, count)),
        lambda count: two.map(work.eventually, two.publisher(range, count)),
    ]
    while len(outcomes) < 300 or time.monotonic() < deadline:
        runs = []
        for _ in range(10):
            count, recorder = chance.choice([0, 1, 300, 3000]), Recorder()
            stream = chance.choice(shapes)(count).hop(window=chance.choice([3, 16, 256]))
            runs.append((count, recorder, stream.subscribe(recorder)))
        time.sleep(chance.random() / 50)
        if (victim := chance.choice(two.workers())).state == "ready":
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim.pid, signal.SIGKILL)
        for count, recorder, handle in runs:
            assert handle.wait(DEADLINE), libflow.streams()
            assert recorder.items == list(range(len(recorder.items)))
            (ending,) = recorder.endings
            assert (
                len(recorder.items) == count if ending == "complete" else "SIGKILL" in str(ending)
            )
            outcomes.append(ending == "complete")
    assert set(outcomes) == {True, False}
