import contextlib
import os
import pty
import re
import subprocess
import sys

import pytest
import support

DEMO = sys.executable, support.ROOT / "examples/demo/run.py"


def test_on_a_terminal_it_shows_both_crossings_moving():
    assert support.java_project("examples/demo")
    ours, theirs = pty.openpty()
    screen = b""
    with subprocess.Popen(DEMO, stdout=theirs) as demo, open(ours, "rb", 0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its program has left
            while chunk := terminal.read(4096):
                screen += chunk
    assert demo.returncode == 0
    for crossing in b"Java -> Python", b"Python -> Java":
        assert len(set(re.findall(crossing + rb" +(\d+)", screen))) > 1
    assert screen.count(b"matches the file") == 4
    assert re.search(rb"(?s)was killed by signal 9.*has counted on, to 1000", screen)


@pytest.mark.parametrize(
    ("content", "lines"), [(b"", 0), (b"caf\xe9 \x00\r\n\n" + b"no end" * 10**3, 3)]
)
def test_any_bytes_arrive_whole(tmp_path, content, lines):
    (path := tmp_path / "a b.txt").write_bytes(content)
    output = support.run(*DEMO, path).stdout
    assert re.search(rf"lines +{lines}  matches", output)
    assert re.search(rf"bytes +{len(content)}  matches", output)


def test_a_missing_file_is_explained(tmp_path):
    assert "not a regular file" in support.run(*DEMO, tmp_path / "missing", status=2).stderr
