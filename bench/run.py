"""Measures libflow beside its peers, each in a process of its own, and prints a Markdown table."""

import argparse
import functools
import json
import os
import statistics
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent
sys.path.append(str(BENCH.parent / "tests"))

import chart  # noqa: E402
import support  # noqa: E402
from rows import MAIN, ROWS  # noqa: E402


@functools.cache
def samples_of(job, setting):
    launcher = (
        ["java", "bench.Host"] if setting == "jvm host" else [sys.executable, BENCH / "measure.py"]
    )
    pinning = ["taskset", "-c", min(os.sched_getaffinity(0))] if setting == "one core" else []
    env = {
        "CLASSPATH": support.joined(support.java_project("bench/java")),
        "PYTHONPATH": support.joined([BENCH, support.ROOT / "tests"]),
    }
    return json.loads(support.run(*pinning, *launcher, *job.split(), env=env, seconds=600).stdout)


def median_and_spread(figure):
    samples = samples_of(figure.job, figure.setting)[figure.metric]
    low, middle, high = statistics.quantiles(samples, n=4, method="inclusive")
    return middle, (high - low) / middle / 2


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def lines_of(row):
    """Yields the cells of each contender, and whether its target was missed."""
    title, ours = row.title, None
    for name, figure in row.figures.items():
        median, spread = median_and_spread(figure)
        ratio = target = ""
        missed = False
        if ours is not None:
            ratio = f"{number(median / ours)}x"
        elif row.limit:
            target, missed = f"≤ {row.limit} {row.unit}", median > row.limit
        if name in row.targets:
            target, missed = f"≥ {row.targets[name]:g}x", median / ours < row.targets[name]
        cells = title, name, f"{number(median)} {row.unit}", f"±{spread:.0%}", ratio
        yield [*cells, target + " **missed**" * missed], missed
        title, ours = "", ours or median


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"how their names begin: {', '.join(ROWS)}")
    parser.add_argument("--chart", type=Path, help="draw the main rows into this SVG file")
    settings = parser.parse_args()
    in_order = MAIN + [name for name in ROWS if name not in MAIN]
    chosen = [name for name in in_order if name.startswith(tuple(settings.rows) or "")]
    if not chosen:
        parser.error(f"no row begins with {settings.rows}; see --help")

    print("| | | median | spread | ÷ first | target |\n|---|---|--:|--:|--:|---|")
    misses = 0
    for name in chosen:
        for cells, missed in lines_of(ROWS[name]):
            print("|", " | ".join(cells), "|", flush=True)
            misses += missed
    print(f"\nTargets missed: {misses}")
    if settings.chart:
        groups = {
            row.title: {name: median_and_spread(each)[0] for name, each in row.figures.items()}
            for row in map(ROWS.get, MAIN)
        }
        settings.chart.write_text(chart.draw(groups))


if __name__ == "__main__":
    main()
