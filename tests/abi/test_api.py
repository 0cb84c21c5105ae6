"""The public Python and Java API may only grow.

Each file in released/ lists one release's API, a fact to a line, and never changes. For a new
release, run this file as a script with its version.
"""

import inspect
import re
import sys
import zipfile
from pathlib import Path

import pytest
import support

import libflow._guest
import libflow.jdbc
import libflow.testing

RELEASED = Path(__file__).with_name("released")
PROTOCOL = re.compile(r"__(a?(iter|next|enter|exit)|await|class_getitem|arrow_c_\w+)__")


def function_facts(name, function):
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'a function'}"
    if not inspect.isfunction(function):
        return  # a method in C has no signature
    parameters = inspect.signature(function).parameters.values()
    required = 0
    for place, each in enumerate(parameters):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name} at {place}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name}="
        if each.kind == each.VAR_POSITIONAL:
            yield f"{name} takes any more from {place}"
        elif each.default is not each.empty:
            yield f"{name} has the default {each.name}={each.default!r}"
        else:
            required += 1
    yield f"{name} requires {required}"


def is_public(kind):
    return kind.__module__ in ("builtins", "libflow")


def is_public_member(kind, name):
    if name == "__init__":  # the other classes are made by libflow's functions
        return kind in (libflow.JavaError, libflow.testing.Probe)
    return not name.startswith("_") or PROTOCOL.fullmatch(name)


def class_facts(name, kind):
    yield from (f"{name} is a {base.__name__}" for base in kind.__mro__ if is_public(base))
    if fields := getattr(kind, "_fields", ()):
        yield f"{name} unpacks to {', '.join(fields)}"
    own = {key for base in kind.__mro__ if base.__module__ != "builtins" for key in vars(base)}
    for key in own:
        if is_public_member(kind, key):
            member = getattr(kind, key)
            is_method = inspect.isfunction(member) and not key.startswith("__")
            has_signature = is_method or key == "__init__"
            yield f"{name} has {key}"
            yield from function_facts(f"{name}.{key}", member) if has_signature else ()


def python_facts():
    # A jar of another release calls these by name.
    for name in "configure", "embed", "join", "leave":
        yield from function_facts(f"libflow._guest.{name}", getattr(libflow._guest, name))
    for module in libflow, libflow.jdbc, libflow.jvm, libflow.testing:
        for key in module.__all__:
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if inspect.isclass(value):
                yield from class_facts(name, value)
            elif inspect.isfunction(value):
                yield from function_facts(name, value)


def javap(classpath, *arguments):
    return support.run("javap", "-cp", support.joined(classpath), *arguments).stdout


def java_facts():
    arrow = support.java_project("bindings/java/arrow")
    entries = [*zipfile.ZipFile(support.JAR).namelist()]
    entries += [str(file.relative_to(arrow[0])) for file in Path(arrow[0]).rglob("*.class")]
    exported = filter(re.compile(r"org/libflow/(arrow/)?[\w$]+\.class").fullmatch, entries)
    listing = javap(arrow, "-protected", *(entry.removesuffix(".class") for entry in exported))
    for header, body in re.findall(r"(?ms)^(public [^\n]*) \{\n(.*?)^\}", listing):
        declaration, *supertypes = re.split(r" (?:extends|implements) |, (?=\w+\.)", header)
        name = re.search(r"org\.libflow[\w.$]+", declaration)[0]
        yield declaration
        yield from (f"{name} is a {supertype}" for supertype in supertypes)
        for member in body.splitlines():
            yield f"{name} has {member.strip(' ;').replace('synchronized ', '')}"
    # A wheel of another release calls this by name.
    for member in re.findall(r"\w+ \w+ startAsGuest.*\)", javap(arrow, "org.libflow.Service")):
        yield f"org.libflow.Service has {member}"


def facts():
    return {*python_facts(), *java_facts()}


@pytest.mark.parametrize("listing", sorted(RELEASED.glob("*.txt")), ids=lambda file: file.stem)
def test_every_released_name_is_still_there(listing):
    released = listing.read_text().splitlines()
    assert released
    assert sorted(set(released) - facts()) == []


@pytest.mark.parametrize(
    ("changed", "lost"),
    [
        (lambda stream, /: None, "libflow.export takes stream="),
        (lambda stream, more: None, "libflow.export requires 1"),
        (lambda *, stream: None, "libflow.export takes stream at 0"),
        (lambda stream, more=None: None, None),
    ],
)
def test_the_listing_tells_a_break_from_an_addition(monkeypatch, changed, lost):
    before = set(python_facts())
    monkeypatch.setattr(libflow, "export", changed)
    assert before - set(python_facts()) == ({lost} if lost else set())


def test_the_module_exports_only_its_public_package():
    described = support.run("jar", "--describe-module", "--file", support.JAR).stdout
    assert re.findall(r"(?m)^(?:exports|opens) (\S+)", described) == ["org.libflow"]


if __name__ == "__main__":
    (RELEASED / f"{sys.argv[1]}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts())))
