"""Someone who follows the manual outside the checkout, with few programs and no variable set."""

import os
import re
import shutil

from support import ROOT, run

SHELL_TOOLS = "bash sh env uname tar gzip dirname ls sed tr xargs expr readlink which cat"
SETTINGS = re.compile("LIBFLOW_|PYTHON|LD_|CMAKE_|PKG_CONFIG|CLASSPATH|VIRTUAL_ENV|JAVA_HOME")


def blocks(page, language, section=None):
    text = (ROOT / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"(?ms)^```{language}\b.*?\n(.*?)^```", text)


def steps_for(section):
    return blocks("docs/installing.md", "sh", section)


class Newcomer:
    def __init__(self, home, dist):
        self.project, self.programs = home / "mon café", home / "bin"
        self.project.mkdir()
        self.programs.mkdir()
        (self.project / "dist").symlink_to(dist)
        names = *os.environ, "LIBFLOW_PYTHON"
        self.env = {name: None for name in names if SETTINGS.match(name)}
        self.env["PATH"] = str(self.programs)
        self.has(*SHELL_TOOLS.split())

    def has(self, *programs):
        for program in programs:
            found = shutil.which(program)
            assert found, f"install {program}"
            (self.programs / os.path.basename(program)).symlink_to(found)

    def activate(self, python):
        self.env["PATH"] = f"{python.parent}:{self.programs}"

    def write(self, name, text):
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_text(text)

    def save_first_program(self, page, language, name):
        """With the page's Python modules, each of which starts with its name."""
        programs = blocks(page, language)
        for module in blocks(page, "python"):
            if named := re.match(r"# (\w+\.py)\n", module):
                self.write(named[1], module)
                programs = [program for program in programs if program != module]
        self.write(name, programs[0])

    def run(self, *command, status=0, **env):
        return run(*command, cwd=self.project, env=self.env | env, status=status, seconds=1500)

    def types(self, script, **env):
        return self.run("bash", "-eo", "pipefail", "-c", script, **env)
