"""One table of scenarios, which a program on each package acts out against real workers."""

import functools
import json
import re
import subprocess
import time
import zlib
from pathlib import Path

import conversions
import large_values
import pytest
import support
from children import is_gone
from toolchains import FOR_PROGRAMS, FOR_TESTS

EVERY = ["node", "go", "rust"]
WINDOW = 256
ENVIRONMENT = FOR_PROGRAMS | {
    "SUBJECTS": Path(__file__).parent,
    "PYTHONPATH": Path(conversions.__file__).parent,
}


class Matching:
    def __init__(self, pattern):
        self.pattern = pattern

    def __eq__(self, text):
        return bool(re.search(self.pattern, text, re.DOTALL))

    def __repr__(self):
        return f"Matching({self.pattern!r})"


def between(low, high):
    return pytest.approx((low + high) / 2, abs=(high - low) / 2)


ORDER = {"order_id": 7, "day": "2020-02-29", "price": "19.90", "tags": ["new"], "note": None}
FAILURE = {
    "items": [1, 2],
    "message": "ValueError: the disk is full",
    "type": "ValueError",
    "trace": Matching(r'subjects.py", line \d+, in failing'),
    "cause": "KeyError: 'sda'",
    "lost": False,
}
SCENARIOS = [
    ("demand", EVERY, between(10, 10 + 4)),
    ("leave", EVERY, [[1, 2, 3], True]),
    ("cancel", EVERY, True),
    ("error", EVERY, FAILURE),
    ("values", EVERY, []),
    ("records", EVERY, [ORDER]),
    (
        "mismatch",
        ["go", "rust"],
        [Matching("item 0: the integer 1 does not fit .*[sS]tring; ask for"), True],
    ),
    ("feed", EVERY, {"items": [1, 2, 3], "steps": between(3, 3 + WINDOW)}),
    ("own_error", EVERY, {"seen": Matching("the disk is full"), "home": True}),
    ("cut_short", ["node"], {"AbortError, cancelled": 100}),
    ("cut_short", ["go"], {"context canceled, cancelled": 100}),
    ("dropped_source", ["rust"], [Matching("dropped before its end; keep"), ["failed"]]),
    ("objects", EVERY, ["tiny greets you", "tiny", [11, 21, 31]]),
    ("many", EVERY, [2 * sum(range(300))] * 50),
    ("c", EVERY, [[0, 1], [0, 1]]),
    ("jvm", EVERY, {"items": ["a", "b"], "type": "java.lang.NumberFormatException"}),
    ("fair", ["node", "rust"], True),
    ("answered_at_close", EVERY, list(range(20))),
    ("publisher_signal", ["node"], [True, True, True]),
    ("instant_as_json", ["rust"], {"at": "2020-02-29T12:00:00.250Z"}),
    ("nested_executor", ["rust"], 3),
    ("null", ["go"], [Matching("returned null, which is no int"), None]),
    ("nil_error", ["go"], Matching("PathError.*<nil>")),
    ("early_streams", ["node"], [["hi\n"], "ENOENT"]),
    ("unread_stream", ["node"], True),
    ("node_streams", ["node"], [2, 4, 6]),
    ("web_streams", ["node"], [[2, 4, 6], True]),
]

USUAL_TYPES = [
    "datetime 2020-02-29 21:00:00.123456+09:00 Asia/Tokyo",
    "timedelta 0:00:01.500000",
    "UUID 00010203-0405-0607-0809-0a0b0c0d0eff",
    "int16 [[1, 2], [3, 4]]",
]
OLD_TOKYO = "datetime 1800-01-02 03:04:05.000006+09:18:59 Asia/Tokyo"
TOOK = "timedelta -1 day, 23:59:58.500000"
DIGEST = [300_000, zlib.crc32(bytes(i % 251 for i in range(300_000)))]
BAD_ITEM = Matching(r"^item 1, at \[.tags.\]\[1\]: a python:\S*object has no plain form; send")


# For each size: the last element of the last item, how many items came back right, and whether a
# result did. A pool that has since closed gave them all.
LARGE = {
    kind: [
        [(size // (1 if kind == "bytes" else 4) + 1) % 251, 3, True]
        for size in large_values.sizes(kind)
    ]
    for kind in ("bytes", "tensor", "record")
}


def bad_argument(*reasons):
    return [Matching(rf"^argument 1, at \[.a.\]\[0\]: .*{reason}") for reason in reasons]


SCENARIOS += [
    *(("vectors", [each], [len(conversions.cases(each)), []]) for each in EVERY),
    ("large", EVERY, LARGE),
    ("large_in_other_types", ["go", "rust"], [True, True]),
    ("usual_types", EVERY, USUAL_TYPES),
    ("more_types", ["go"], [OLD_TOKYO, TOOK, "datetime 1970-01-01 01:00:00+01:00"]),
    (
        "more_types",
        ["node"],
        [
            [
                OLD_TOKYO,
                TOOK,
                "datetime 2000-01-01 00:00:00+00:00",
                "float 2.0",
                "Decimal -19.90",
                "float32 [0.5]",
            ],
            {"took": "-PT1.500S", "halves": [[1.5], [2**-24]]},
        ],
    ),
    (
        "more_types",
        ["rust"],
        [
            [
                "datetime 1800-01-01 17:45:06.000006+00:00",
                TOOK,
                "datetime 0001-01-01 02:03:04.000005",
                "time 02:03:04.000005",
                "bool [True]",
            ],
            {"shape": [1], "data": [True]},
        ],
    ),
    ("byte_streams", ["node"], [DIGEST] * 4),
    ("byte_streams", ["go", "rust"], [DIGEST]),
    ("bad_item", EVERY, [[{"tags": ["a"]}], BAD_ITEM]),
    ("ignored_object", ["go", "rust"], 7),
    ("bad_argument", ["node"], bad_argument("Secret cannot be sent", "File.*by itself")),
    ("bad_argument", ["go"], bad_argument("no exported fields", "strings.Reader.*by itself")),
    ("bad_argument", ["rust"], bad_argument("Secret has no fields", r"the shape \[2\]")),
    ("null_item", EVERY, Matching("item 1: an item cannot be .*; wrap it")),
    (
        "refusals",
        ["node"],
        list(map(Matching, ["Error", "Set", "await", "Date", "cycle", "been read"])),
    ),
    (
        "whole_numbers_to_c",
        ["node"],
        [f"no error, but {start}" for start in (0, 2**53 - 1, 10**18)]
        + [Matching(r"^argument 0: .* bigint for an int64_t, or float\(value\)")] * 3,
    ),
    ("unknown_options", ["node"], [Matching("^there is no option")] * 4),
    ("struct_tags", ["go"], [{"ID": "7", "Name": "a"}, "7", ""]),
    ("indefinite_lengths", ["go"], [{"a": [[], 1], "bc": []}, [""]]),
    (
        "odd_offset",
        ["rust"],
        [Matching("^argument 0: .*rounded.*in UTC")] * 4
        + [["datetime 1900-01-02 00:00:00+00:00"]] * 2
        + [["datetime 1950-01-02 00:00:00+09:00 Asia/Tokyo"]],
    ),
    ("hyphens", ["go"], "{7 a}"),
    ("hyphens", ["rust"], [{"token_id": 7, "text": "a"}, "ToolCall"]),
    (
        "embedded_text",
        ["go"],
        ["'1970-01-01T00:00:00Z'"]
        + [Matching("embeds .*; give that field a name")] * 4
        + [Matching("instant .* does not fit main.visit")],
    ),
    (
        "other_numbers",
        ["go"],
        [
            repr([12, 0.1, 2.0, 100.0, 2**64]),
            Matching("fits no integer or float; send it as a string"),
            f"[{2**64} 2.0 0.1 19.90]",
            Matching("text .* does not fit json.Number"),
            "[1.180591620717411303425e+21 0.5]",
            Matching("decimal 0.1 does not fit big.Float"),
        ],
    ),
    ("remedies", ["go"], [Matching("datetime that has a zone"), Matching(r"at \[a key\]")]),
    ("not_json", ["rust"], Matching(r'\["loss"\]: the float NaN does not fit serde_json')),
    (
        "buffered_numbers",
        ["rust"],
        [
            {"type": "Usage", "id": 2**53 + 1, "cost": 2**24 + 1},
            {"seed": 2**53 + 1, "a": 1e300},
            [2**24 + 1, 2**40, 0.5],
            Matching(r'at \["cost"\]: the integer 9007199254740993 does not fit f64'),
            Matching(r'at \["pair"\]\[1\]: .* does not fit f32'),
            Matching(r'at \["all"\]\[1\]: the float 1e300 does not fit f32'),
            Matching(r'at \["all"\]\[99\]: .* does not fit f32'),
            Matching(r'at \[99\]\["a"\]: .* does not fit f64'),
            {"value": 2**24 + 1, "of": "a"},
            Matching("does not fit f32"),
        ],
    ),
    (
        "buffered_names",
        ["rust"],
        [
            {"type": "Stop", "stop_word": "a", "top_k": 3},
            {"type": "Batch", "all": [], "names": {"aB": 1, "a_b": 2}},
            {"seed": 1, "topP": 0.5},
            Matching('stopWord would not fill stop_word.*alias = "stopWord"'),
            Matching("StopWord would not fill stop_word"),
            Matching("HTTPUrl would not fill httpUrl"),
            Matching(r'at \["all"\]\[99\]: the key stopWord would not fill stop_word'),
            Matching("traceID would not fill trace_id"),
            Matching("stop-word would not fill stop_word"),
            Matching("STOP_WORD would not fill stop_word"),
        ],
    ),
    ("enum_keys", ["rust"], Matching('both arrive as "User"')),
]

RESTARTED = [{"shard": f"SHARD={i}", "new": True, "ready": True, "restarts": 1} for i in (0, 1)]
WEIGHTS_ARE_GONE = Matching("the weights are gone")

SCENARIOS += [
    ("restart", EVERY, [RESTARTED, True]),
    ("failed_restart", EVERY, [WEIGHTS_ARE_GONE, WEIGHTS_ARE_GONE, True]),
    ("recycle", EVERY, [Matching("memory"), 1]),
    ("hang", EVERY, ["timeout", 0]),
    ("limits", EVERY, [True, "overloaded", [2, 1, 1, 2], "shutdown", "shutdown"]),
    ("serial", EVERY, True),
    ("final_close", EVERY, [1, True, True]),
    ("map_index", EVERY, [2, Matching("^ZeroDivisionError.*at item 2 of the map")]),
]


@pytest.fixture(scope="session")
def programs(toolchain):
    @functools.cache
    def build(language):
        tools = toolchain(language)
        return tools.build(tools.copy(f"tests/bindings/packages/{language}"), *FOR_TESTS[language])

    return build


@pytest.fixture
def act(programs, language, tmp_path):
    def run(scenario, status=0, **env):
        env["BROKEN"] = tmp_path / "broken"
        return support.run(*programs(language), scenario, status=status, env=ENVIRONMENT | env)

    return run


@pytest.mark.parametrize(
    ("language", "scenario", "result"),
    [
        pytest.param(language, scenario, result, id=f"{language}-{scenario}")
        for scenario, languages, result in SCENARIOS
        for language in languages
    ],
)
def test_a_scenario(act, scenario, result):
    done = act(scenario)
    assert (json.loads(done.stdout), done.stderr) == (result, "")


@pytest.mark.parametrize("language", EVERY)
def test_a_null_item_or_any_undefined_from_c_is_refused(act, tmp_path):
    prefix, library = support.BUILD / "prefix", tmp_path / "raw.so"
    flags = "-shared", "-fPIC", f"-I{prefix}/include", f"-L{prefix}/lib", "-lflow"
    support.run("cc", Path(__file__).with_name("raw.c"), *flags, "-o", library)
    assert json.loads(act("simple_values", RAW=library).stdout) == [
        "no error, but [null]",
        Matching("cannot be null"),
        Matching("^item 0: .*undefined"),
        Matching(r"^item 0, at \[0\]: .*undefined"),
    ]


@pytest.mark.parametrize("language", ["node"])
def test_no_worker_logs_the_error_of_a_caller_that_has_left(act, tmp_path):
    support.run("javac", "-d", tmp_path, Path(__file__).with_name("Subjects.java"))
    done = act("own_error_after_leaving", CLASSES=tmp_path)
    assert (json.loads(done.stdout), done.stderr) == ([["failed"], ["failed"]], "")


@pytest.mark.parametrize("language", EVERY)
def test_a_killed_worker_fails_its_stream_is_logged_and_is_replaced(act):
    done = act("killed")
    assert json.loads(done.stdout) == {
        "lost": True,
        "message": Matching("SIGKILL"),
        "afterwards": 1,
    }
    assert done.stderr.splitlines() == [Matching("libflow: .*SIGKILL")]


@pytest.mark.parametrize("language", ["node"])
def test_every_line_of_a_worker_reaches_a_slow_pipe(programs, language):
    command, env = [*programs(language), "slow_stdout"], support.environment(**ENVIRONMENT)
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as program:
        program.stdout.readline()
        time.sleep(1)  # as a slow reader, which lets the pipe fill
        assert [int(line) for line in program.stdout] == list(range(5000))
    assert program.returncode == 0


@pytest.mark.parametrize("language", ["go", "rust"])
def test_a_source_that_panics_fails_its_stream(act):
    assert re.search("panicked.*out of range", json.loads(act("panic").stdout))


@pytest.mark.parametrize("language", EVERY)
def test_exit_with_an_open_stream_stops_the_generator_and_its_worker(act):
    done = act("exit")
    pid, *rest = done.stdout.split()
    assert (rest, done.stderr) == (["stopped"], "")
    support.wait_until(lambda: is_gone(int(pid)))


@pytest.mark.parametrize("language", ["node"])
def test_a_terminated_thread_ends_its_streams_and_its_workers(programs, language):
    node, main = programs(language)
    done = support.run(node, main.with_name("thread.js"), env=ENVIRONMENT)
    assert (done.stdout.split(), done.stderr) == (["stopped"] * 3 + ["done"], "")


@pytest.mark.parametrize("language", EVERY)
def test_a_waiting_stream_wakes_no_thread(programs, language):
    def activity():
        threads = Path(f"/proc/{program.pid}/task").glob("*/schedstat")
        return [thread.read_text() for thread in threads]

    def is_still():
        before = activity()
        time.sleep(0.5)
        return before and activity() == before

    options = {"stdout": subprocess.PIPE, "env": support.environment(**ENVIRONMENT)}
    with subprocess.Popen([*programs(language), "idle"], **options) as program:
        try:
            assert program.stdout.readline() == b"waiting\n"
            support.wait_until(is_still)
            assert program.poll() is None
        finally:
            program.kill()


@pytest.mark.parametrize("language", EVERY)
@pytest.mark.parametrize(
    ("variable", "remedy"),
    [
        ("LIBFLOW_LIBRARY", "python -m libflow library"),
        ("LIBFLOW_PYTHON", "name its python as the executable or in LIBFLOW_PYTHON"),
    ],
)
def test_what_is_missing_is_named_with_the_remedy(act, variable, remedy):
    said = act("leave", status=1, **{variable: "/no/such/file"}).stderr
    assert "/no/such/file" in said
    assert remedy in said


@pytest.mark.parametrize("language", EVERY)
def test_a_python_that_cannot_give_the_core_is_named_with_the_remedy(act):
    said = act("leave", status=1, LIBFLOW_LIBRARY=None, LIBFLOW_PYTHON="/no/such/file").stderr
    assert "/no/such/file" in said
    assert "libflow-streams" in said
