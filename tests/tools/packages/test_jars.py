"""The Maven repository, as Maven and Gradle use it."""

import hashlib
import zipfile

import environments
import pytest
import support
from newcomer import blocks
from support import VERSION, run

pytestmark = pytest.mark.integration

POM = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>first</groupId><artifactId>first</artifactId><version>0</version>
  {}
</project>
"""
MODULES = "<packaging>pom</packaging><modules><module>app</module></modules>"
MODULE = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>first</groupId><artifactId>first</artifactId><version>0</version></parent>
  <artifactId>app</artifactId>
</project>
"""
RELOCATE = """
<build><plugins><plugin>
  <artifactId>maven-shade-plugin</artifactId><version>3.6.0</version>
  <executions><execution>
    <goals><goal>shade</goal></goals>
    <configuration><relocations><relocation>
      <pattern>org.libflow</pattern><shadedPattern>moved.libflow</shadedPattern>
    </relocation></relocations></configuration>
  </execution></executions>
</plugin></plugins></build>
"""
RELOCATED_PROGRAM = """
class Main { public static void main(String[] arguments) { moved.libflow.Streams.list(); } }
"""
COPY_JARS = """
tasks.register<Copy>("jars") { from(configurations.runtimeClasspath); into("jars") }
"""


def with_maven(user, artifact):
    """In a module, with an empty local repository, so that the jars can come only from dist."""
    [manual] = blocks("docs/installing.md", "xml")
    settings = manual.replace("<artifactId>libflow", f"<artifactId>{artifact}")
    user.write("pom.xml", POM.format(MODULES + settings))
    user.write("app/pom.xml", MODULE)
    user.has("mvn")
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    flags = "-B", "--strict-checksums", "-Dmaven.repo.local=local"
    user.run("mvn", *flags, "--projects=app", goal, f"-DoutputDirectory={user.project}/jars")


def with_gradle(user, artifact):
    [manual] = blocks("docs/installing.md", "kotlin")
    script = manual.replace(":libflow:", f":{artifact}:")
    user.write("build.gradle.kts", "plugins { java }\n" + script + COPY_JARS)
    gradle = environments.conda("gradle", "--no-deps", "gradle=9.2.0").with_name("gradle")
    user.run(gradle, "--no-daemon", "--gradle-user-home", "home", "jars")


@pytest.mark.parametrize("fetch", [with_maven, with_gradle])
def test_a_build_tool_takes_both_jars_and_the_first_program_runs(user, python, fetch):
    user.has("java")
    fetch(user, "libflow-arrow")
    names = {jar.name for jar in (user.project / "jars").iterdir()}
    assert {f"libflow-{VERSION}.jar", f"libflow-arrow-{VERSION}.jar"} < names
    assert any(name.startswith("arrow-c-data") for name in names)

    user.activate(python)
    user.save_first_program("docs/java.md", "java", "Main.java")
    done = user.run("java", "-cp", "jars/*", "Main.java")
    assert "Python has cleaned up" in done.stdout
    assert done.stderr == ""


def test_a_jar_that_relocates_libflow_is_told_not_to(user):
    [manual] = blocks("docs/installing.md", "xml")
    user.write("pom.xml", POM.format(manual + RELOCATE))
    user.has("java", "mvn")
    user.run("mvn", "-B", "-Dmaven.repo.local=local", "package")
    user.write("Main.java", RELOCATED_PROGRAM)
    said = user.run("java", "-cp", "target/first-0.jar", "Main.java", status=1).stderr
    assert "do not relocate its classes" in said


def test_each_jar_has_its_pom_sources_javadoc_and_checksums(dist):
    for name, known in ("libflow", "Python"), ("libflow-arrow", "arrow/Batches"):
        folder = dist / "maven/org/libflow" / name / VERSION
        assert f"<version>{VERSION}</version>" in (folder / f"{name}-{VERSION}.pom").read_text()
        for ending, kind in ("", "class"), ("-sources", "java"), ("-javadoc", "html"):
            jar = folder / f"{name}-{VERSION}{ending}.jar"
            entries = zipfile.ZipFile(jar).namelist()
            assert any(entry.endswith(f"org/libflow/{known}.{kind}") for entry in entries)
            checksum = jar.with_suffix(".jar.sha1").read_text()
            assert checksum == hashlib.sha1(jar.read_bytes()).hexdigest()


@pytest.mark.parametrize(("processor", "machine"), [("amd64", 62), ("aarch64", 183)])
def test_the_jar_chooses_its_core_by_the_processor(jar, tmp_path, processor, machine):
    run("java", f"-Dos.arch={processor}", "-cp", jar, "org.libflow.core.Unpack", tmp_path)
    assert (tmp_path / "libflow.so.1").read_bytes()[18] == machine  # ELF's e_machine
    assert zipfile.Path(jar, "META-INF/licenses/libffi.txt").exists()


@pytest.mark.parametrize(
    ("setting", "platform"), [("os.name=Haiku", "haiku-"), ("os.arch=riscv64", "linux-riscv64")]
)
def test_another_platform_is_named_with_the_remedy(jar, setting, platform):
    host = support.joined([jar, *support.java_project("tests/modules/jvm/java")])
    said = run("java", f"-D{setting}", "-cp", host, "hosts.TryToStart", "", status=1).stderr
    assert f"no native library for {platform}" in said
    assert "pip install ." in said
