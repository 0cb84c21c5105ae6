"""Sets the stage for demo.py: a server, a live view of the streams, and a check of the totals."""

import argparse
import contextlib
import http.server
import importlib.util
import shutil
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

import crash
import demo

import libflow

SECONDS = 3


@contextlib.contextmanager
def serving(path: Path) -> Iterator[str]:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Length", str(path.stat().st_size))
            self.end_headers()
            with path.open("rb") as file, contextlib.suppress(ConnectionError):
                shutil.copyfileobj(file, self.wfile)

        def log_message(self, *_: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def show_streams(stop: threading.Event) -> None:
    crossings = {"demo.Download#body": "Java -> Python", "count.<locals>.records": "Python -> Java"}
    row = "\033[K{:<16}{:>10}{:>8}{:>8}  {}".format
    rows = {source: row(name, "", "", "", "") for source, name in crossings.items()}
    print(row("crossing", "items", "demand", "queued", "waiting for"), end="\n" * (len(rows) + 1))
    while not stop.wait(0.05):
        for each in libflow.streams():
            if name := crossings.get(each.source):
                counts = each.delivered, each.demand, each.queued_items
                rows[each.source] = row(name, *counts, each.waiting_for)
        print(f"\033[{len(rows)}A" + "\n".join(rows.values()), flush=True)


@contextlib.contextmanager
def live_view() -> Iterator[None]:
    stop = threading.Event()
    view = threading.Thread(target=show_streams if sys.stdout.isatty() else None, args=[stop])
    view.start()
    try:
        yield
    finally:
        stop.set()
        view.join()


def totals_of(path: Path) -> dict[str, int]:
    totals = dict.fromkeys(["lines", "words", "bytes", "crc32"], 0)
    with path.open("rb") as file:
        for line in file:
            totals["lines"] += 1
            totals["words"] += len(line.split())
            totals["bytes"] += len(line)
            totals["crc32"] = zlib.crc32(line, totals["crc32"])
    return totals


def main() -> int:
    manual = importlib.util.find_spec("pydoc_data.topics")
    parser = argparse.ArgumentParser(prog="./dev demo", description=demo.__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=manual and manual.origin)
    path = parser.parse_args().file
    if not path.is_file():
        parser.error(f"{path} is not a regular file; name one, or leave it out for Python's manual")
    try:
        expected = totals_of(path)
    except OSError as unreadable:
        parser.error(str(unreadable))

    print(f"Streaming {path}")
    with tempfile.TemporaryDirectory() as classes, serving(path) as url:
        subprocess.run(["javac", "-d", classes, *Path(__file__).parent.glob("*.java")], check=True)
        libflow.jvm.start(classpath=[classes])
        with live_view():
            totals = demo.count(url, max(expected["bytes"] // SECONDS, 10_000))
    for name, total in expected.items():
        verdict = "matches the file" if totals[name] == total else f"BUT THE FILE HAS {total}"
        print(f"{name:>6} {totals[name]:>12}  {verdict}")
    print("\nTwo workers count, and one of them is killed")
    crash.survive()
    return totals != expected


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
