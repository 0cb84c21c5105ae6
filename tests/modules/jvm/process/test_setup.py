import os
import random
import shutil
import sys
import venv
from pathlib import Path

import pytest
import support
from children import child_environment, classpath, java, python

import libflow
from libflow import jvm


def report_java_home():
    try:
        print(jvm.call("java.lang.System#getProperty", "java.home"))
    except RuntimeError as error:
        print(error)


def test_java_home_comes_before_the_path_and_the_newest_jdk_prints_nothing():
    on_path, newest = Path(shutil.which("java")).resolve().parents[1], support.jdks()[-1]
    assert python(report_java_home, env={"JAVA_HOME": None}) == f"{on_path}\n"
    assert python(report_java_home, env={"JAVA_HOME": newest}) == f"{newest}\n"


def test_a_wrong_java_home_is_passed_over_with_a_warning(tmp_path):
    done = support.run(sys.executable, "-m", "libflow", "doctor", env={"JAVA_HOME": tmp_path})
    assert f"not JAVA_HOME (there is no {tmp_path}/lib/server/libjvm.so)" in done.stderr


def test_a_missing_jdk_lists_the_places_tried(tmp_path):
    message = python(report_java_home, env={"JAVA_HOME": tmp_path, "PATH": tmp_path})
    assert f"JAVA_HOME (there is no {tmp_path}/lib/server/libjvm.so)" in message
    assert "java on PATH (there is none)" in message


@pytest.mark.parametrize("option", ["-Xnonsense", "-Xmx1k", "-agentlib:nowhere"])
def test_a_bad_option_raises_and_python_lives_on(option):
    program = "import sys, libflow\ntry: libflow.jvm.start(options=sys.argv[1:])\nfinally: print(9)"
    done = support.run(sys.executable, "-c", program, option, status=1)
    assert done.stdout.endswith("9\n")
    assert "check the options" in done.stderr


def test_option_files_and_the_variable_are_split_as_java_splits_them(tmp_path):
    def scenario(file):
        jvm.start(options=[f"@{file}"])
        jvm.call("hosts.PrintProperties#main", [])

    choices = random.Random(1)
    pieces = "a", "\\", "\\d", "\\n", "'b \\t#'", '"c\\"\\\\ \'"', '"d\\\n   e"', "''", "="
    ends = " ", "\n", "\r\n", "\t", " # note\n", "#dropped\n ", '"open\n'
    lines = (
        f"-Dtest.{n}={''.join(choices.choices(pieces, k=4))}{choices.choice(ends)}"
        for n in range(200)
    )
    (file := tmp_path / "options").write_text("-Dtest.re=\\d+ " + "".join(lines), newline="")
    env = child_environment({"JDK_JAVA_OPTIONS": "-Dtest.a=\\d+ -Dtest.b='x \\ \"'y\"' z\""})
    expected = support.run("java", f"@{file}", "hosts.PrintProperties", env=env).stdout
    assert "test.re=\\d+\n" in expected and "test.a=\\d+\n" in expected
    assert python(scenario, file, env=env) == expected


def test_a_class_that_names_an_absent_one_keeps_its_other_members(tmp_path):
    def scenario(folder):
        jvm.start([folder])
        partial = jvm.call("hosts.Partial$Heir#new", 2)
        partial.set("count", partial.get("count") + 1)
        print(
            partial.call("sum", [1, 2]), partial.call("first", {"a": [5]}), partial.call("put", 1)
        )
        print(jvm.call("hosts.Partial#join", "a", "b"), jvm.call("hosts.Partial#new").get("count"))
        try:
            partial.call("use", None)
        except libflow.JavaError as error:
            print(error.message)

    shutil.copytree(classpath()[0], tmp_path / "classes", ignore=shutil.ignore_patterns("*Absent*"))
    assert python(scenario, tmp_path / "classes").splitlines() == [
        "6 5 Short",
        "a+b 0",
        "hosts.Partial$Heir#use needs hosts.Partial$Absent, which is not on the class path; "
        "add its library",
    ]


def test_the_class_path_is_checked_and_expanded(tmp_path):
    def scenario(directory):
        try:
            jvm.start([f"{directory}/missing.jar"])
        except FileNotFoundError as error:
            print("missing.jar" in str(error))
        for _ in range(2):
            jvm.start([f"{directory}/*"], ["-Dcolour=blå"])
        print(
            jvm.get("fixtures.Members#GREETING"), jvm.call("java.lang.System#getProperty", "colour")
        )

    support.run("jar", "cf", tmp_path / "fixtures.jar", "-C", classpath()[0], ".")
    env = {"CLASSPATH": None, "LC_ALL": "C.UTF-8"}
    assert python(scenario, tmp_path, env=env) == "True\nhéllo blå\n"


def test_a_bad_python_throws_with_its_remedy_and_a_good_one_can_follow(tmp_path):
    venv.create(tmp_path / "bare")
    bare = tmp_path / "bare/bin/python"
    tries = tmp_path / "nowhere", shutil.which("false"), bare, sys.executable, bare
    missing, not_python, lacking, started, second = java("TryToStart", *tries).splitlines()
    assert "nowhere" in missing and "LIBFLOW_PYTHON" in missing
    assert "cannot be embedded" in not_python
    assert "lacks the libflow-streams package" in lacking
    assert started == f"started {sys.prefix}"
    assert f"cannot start {bare} beside it" in second


@pytest.mark.parametrize(
    ("customization", "message"),
    [
        ("import libflow; libflow.__version__ = '1.99.0'", f"{libflow.__version__}, but"),
        ("import libflow; libflow.__version__ = '2.0.99'", "has libflow 2.0.99"),
        ("import sysconfig; sysconfig.get_config_vars()['LDVERSION'] = '0'", "--enable-shared"),
    ],
)
def test_a_python_that_does_not_fit_says_why(tmp_path, customization, message):
    (tmp_path / "sitecustomize.py").write_text(customization)
    assert message in java("TryToStart", sys.executable, env={"PYTHONPATH": tmp_path})


@pytest.mark.parametrize("variables", [{"LC_ALL": "C.UTF-8"}, {"LANG": "C"}, {"LC_ALL": "C"}])
def test_a_path_with_spaces_and_accents_works_or_names_the_locale(tmp_path, variables):
    def scenario():
        try:
            print(*jvm.publisher("java.util.List#of", os.path.exists(libflow.__file__)))
        except RuntimeError as error:
            print(ascii(error))

    home = tmp_path / "à la carte"
    venv.create(home)
    (site,) = home.glob("lib/*/site-packages")
    (site / "outer.pth").write_text(str(Path(libflow.__file__).parents[1]))
    shutil.copytree(Path(libflow.__file__).parent, site / "libflow")
    env = dict.fromkeys(["LANG", "LC_ALL", "LC_CTYPE"]) | variables

    as_host = python(scenario, env=env | {"PYTHONPATH": site})
    assert as_host == "True\n" or (variables == {"LC_ALL": "C"} and "LC_ALL=C.UTF-8" in as_host)
    as_guest = java("TryToStart", "", env=env | {"LIBFLOW_PYTHON": home / "bin/python"})
    assert as_guest.startswith("started") or "LC_ALL=C.UTF-8" in as_guest
    assert as_guest.startswith("started") or variables != {"LC_ALL": "C.UTF-8"}


def test_the_doctor_reports_what_it_found_and_fails_for_a_jdk_that_is_named_but_absent(tmp_path):
    report = support.run(sys.executable, "-m", "libflow", "doctor").stdout
    for found in "libjvm.so", "libpython3", "libflow.so.1", "received ['one item']", "sent [b'one":
        assert found in report
    no_jdk = {"JAVA_HOME": tmp_path, "PATH": tmp_path}
    report = support.run(sys.executable, "-m", "libflow", "doctor", env=no_jdk, status=1).stdout
    assert "FAIL  JDK: no JVM was found" in report
    jar = support.run(sys.executable, "-m", "libflow", "classpath").stdout.strip()
    assert Path(jar).read_bytes() == support.JAR.read_bytes()


def test_the_doctor_passes_with_a_note_for_someone_who_has_no_java(tmp_path):
    no_java = {"JAVA_HOME": None, "PATH": tmp_path}
    report = support.run(sys.executable, "-m", "libflow", "doctor", env=no_java).stdout
    assert "ok    a worker" in report
    assert "note  JDK: JAVA_HOME is unset" in report


def test_the_doctor_fails_beside_the_distribution_of_the_old_name(tmp_path):
    (record := tmp_path / "libflow-1.1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: libflow\nVersion: 1.1.0\n")
    env = {"PYTHONPATH": tmp_path, "JAVA_HOME": None, "PATH": tmp_path}
    report = support.run(sys.executable, "-m", "libflow", "doctor", env=env, status=1).stdout
    assert "FAIL  libflow: the distribution libflow 1.1.0" in report
    assert "--force-reinstall" in report


def test_an_older_core_on_the_library_path_is_passed_over_by_the_wheel_and_named_by_the_jar(
    tmp_path,
):
    (tmp_path / "old.c").write_text("int flow_version(void) { return 1; }")
    (tmp_path / "old.map").write_text("FLOW_1.0 { global: *; };")
    linking = "-Wl,-soname,libflow.so.1,--version-script,old.map"
    support.run("cc", "-shared", "old.c", linking, "-o", "libflow.so.1", cwd=tmp_path)
    env = {"LD_LIBRARY_PATH": tmp_path}
    support.run(sys.executable, "-m", "libflow", "doctor", env=env)
    said = support.run("java", "hosts.TryToStart", "", env=child_environment(env), status=1).stderr
    assert f"{tmp_path}/libflow.so.1" in said
    assert "take any other libflow.so.1 off LD_LIBRARY_PATH" in said
