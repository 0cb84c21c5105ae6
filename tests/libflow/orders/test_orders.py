"""The core's wake-ups hold under the C11 memory model, and fail when an order is weakened.

checker.cpp says how. Its executions are random but seeded, so each run tries the same ones.
"""

import json
import re
import tomllib
from pathlib import Path

import pytest
from support import ROOT, run

pytestmark = [pytest.mark.integration, pytest.mark.timeout(1800), pytest.mark.xdist_group("orders")]

HERE = Path(__file__).parent
SOURCES = ROOT / "libflow/src"
SCENARIOS = re.findall(r'^    \{"(.+?)",', (HERE / "scenarios.c").read_text(), re.MULTILINE)
MUTATIONS = tomllib.loads((HERE / "mutations.toml").read_text())["mutation"]
EXECUTIONS = 10_000
LONG = {"seconds": 900}

INSTRUMENTED = "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-g", "-fPIC"
COMPILE = "gcc", "-c", "-D_GNU_SOURCE", f"-I{ROOT}/libflow/include", f"-I{SOURCES}", *INSTRUMENTED


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """Each source's object file, with the checker's."""
    folder = tmp_path_factory.mktemp("objects")
    run("cmake", "-S", ROOT, "-B", folder, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    commands = json.loads((folder / "compile_commands.json").read_text())
    sources = [HERE / "scenarios.c", *(Path(command["file"]) for command in commands)]
    made = {source: folder / f"{number}.o" for number, source in enumerate(sources)}
    for source, output in made.items():
        run(*COMPILE, source, "-o", output)
    flags = "-std=c++17", "-O1", "-fno-sized-deallocation"  # Relacy has its own delete
    run("g++", "-c", *flags, HERE / "checker.cpp", "-o", folder / "checker.o", **LONG)
    return made, folder / "checker.o"


def check(scenario, core, checker, folder):
    """The failure and its history, or None. The first definition of a function is the one used."""
    library, program = folder / "libcore.so", folder / "checker"
    run("gcc", "-shared", *core, "-Wl,--wrap=free,-z,muldefs", "-lffi", "-o", library)
    run("g++", "-rdynamic", checker, library, "-o", program)
    done = run(program, scenario, EXECUTIONS, status=None, **LONG)
    assert done.returncode in (0, 1), done.stderr
    return with_lines(done.stdout, library) if done.returncode else None


def with_lines(history, library):
    offsets = sorted(set(re.findall(r"core\((\d+)\)", history)))
    lines = run("addr2line", "-se", library, input="\n".join(f"{int(o):x}" for o in offsets))
    places = dict(zip(offsets, lines.stdout.splitlines(), strict=True))
    return re.sub(r"core\((\d+)\)", lambda offset: places[offset[1]], history)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_no_wake_up_is_lost_and_nothing_races(objects, tmp_path, scenario):
    core, checker = objects
    failure = check(scenario, core.values(), checker, tmp_path)
    assert not failure, failure


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda m: f"{m['file']}: {m['old']}")
def test_a_weaker_order_fails(objects, tmp_path, mutation):
    scenario, file, old, new = (mutation[key] for key in ("fails", "file", "old", "new"))
    core, checker = objects
    source, mutant = SOURCES / file, tmp_path / file
    assert source.read_text().count(old) == 1, "the source has changed; update mutations.toml"
    mutant.parent.mkdir(exist_ok=True)
    mutant.write_text(source.read_text().replace(old, new))
    core = dict(core)
    for user in [source] if source.suffix == ".c" else SOURCES.glob("pipe/*.c"):
        core[user] = tmp_path / f"{user.stem}.o"
        # A header's mutant comes first, so that its guard keeps the original out.
        inputs = [mutant] if user == source else ["-include", mutant, user]
        run(*COMPILE, *inputs, "-o", core[user])
    failure = check(scenario, core.values(), checker, tmp_path)
    assert re.search("DEADLOCK|DATA RACE|USER ASSERT FAILED", failure or "it passed")
