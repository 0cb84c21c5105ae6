"""The library of examples/gzlines."""

import gzip
import random

import psutil
import pytest
import support
from support import C_EXAMPLES

import libflow

MAX_LINE_SIZE = 16 << 20
LINES = [f"línea {number} 🌊" for number in range(50_000)]


def lines_of(file):
    return libflow.native(C_EXAMPLES / "gzlines/libgzlines.so", "gzlines", str(file))


def packed(folder, *members):
    (file := folder / "some lines.gz").write_bytes(b"".join(gzip.compress(m, 1) for m in members))
    return file


def test_the_lines_are_those_that_python_reads_wherever_a_chunk_ends(tmp_path):
    chance = random.Random(1)
    for _ in range(300):
        pieces = chance.choices(["\n", "\r", "\r\n", "\ufeff", "a", "\0", "é", "🌊"], k=6)
        data = "".join(pieces[: chance.randint(0, 6)]).encode()
        cut = chance.randint(0, len(data))
        file = packed(tmp_path, data[:cut], data[cut:])
        with gzip.open(file, "rt", encoding="utf-8-sig") as expected:
            assert list(lines_of(file)) == [line.removesuffix("\n") for line in expected], data


@pytest.mark.parametrize("zeros", [1, 512, 200_000])
def test_zeros_after_a_member_are_padding_as_for_python(tmp_path, zeros):
    members = (gzip.compress(text) + bytes(zeros) for text in (b"one\n", b"two\n"))
    (file := tmp_path / "padded.gz").write_bytes(b"".join(members))
    with gzip.open(file, "rt") as expected:
        assert list(lines_of(file)) == expected.read().splitlines() == ["one", "two"]


def test_each_subscription_reads_the_file_from_its_start_and_closes_it(tmp_path):
    lines = lines_of(file := packed(tmp_path, "\n".join(LINES).encode()))
    assert list(lines.take(2)) == LINES[:2]
    assert list(lines) == LINES
    support.wait_until(lambda: str(file) not in [it.path for it in psutil.Process().open_files()])


@pytest.mark.parametrize(
    "bad", [b"caf\xe9", b"\xc3", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"], ids=bytes.hex
)
def test_a_line_that_is_not_utf8_fails_after_those_before_it(tmp_path, bad):
    lines = iter(lines_of(packed(tmp_path, b"good\n" + bad + b"\n")))
    assert next(lines) == "good"
    with pytest.raises(libflow.StreamError, match=r"lines\.gz, line 2: the text is not UTF-8"):
        next(lines)


def test_a_line_has_a_limit(tmp_path):
    lines = iter(lines_of(packed(tmp_path, bytes(MAX_LINE_SIZE), b"\n", bytes(MAX_LINE_SIZE + 1))))
    assert len(next(lines)) == MAX_LINE_SIZE
    with pytest.raises(libflow.StreamError, match="line 2: the line is over 16 MiB"):
        next(lines)


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "No such file"), (b"plain", "corrupt"), (gzip.compress(b"half")[:-1], "truncated")],
    ids=["absent", "not gzip", "truncated"],
)
def test_a_bad_file_is_named_and_gives_no_part_of_a_line(tmp_path, content, problem):
    if content:
        (tmp_path / "bad.gz").write_bytes(content)
    with pytest.raises(libflow.StreamError, match=rf"bad\.gz, line 1: .*{problem}"):
        next(iter(lines_of(tmp_path / "bad.gz")))
