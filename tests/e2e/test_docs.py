"""Runs the commands in the manual, each page in an empty directory of its own.

An `sh` block must succeed. In a `console` block, each command after `$ ` must print what follows
it, where `...` stands for anything.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import PROGRAM, ROOT, SANITIZED

PAGES = ["README.md", "docs/from-gnu-sort.md", "docs/from-hadoop.md", "docs/debugging.md"]
NEEDS_THE_CHECKOUT = ("launch/", "tests/", "make", "sudo")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run(tp, script):
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    return tp.finish(tp.spawn(["bash", "-c", script], stderr=subprocess.STDOUT,
                              env={"PATH": path, "LC_ALL": "C", "DEBUGINFOD_URLS": ""}))


def pattern_of(shown):
    return "".join(r"(?:.*\n)*?" if line == "...\n" else re.escape(line).replace(r"\.\.\.", ".*")
                   for line in shown.splitlines(keepends=True))


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_on_a_page_do_what_it_shows(tp, page):
    scripts, sessions = blocks(page, "sh"), blocks(page, "console")
    assert scripts or sessions
    for script in scripts:
        kept = [line for line in script.splitlines() if not line.startswith(NEEDS_THE_CHECKOUT)]
        result = run(tp, "\n".join(["set -eo pipefail", *kept]))
        assert result.returncode == 0, script + result.stdout.decode()

    for step in re.split(r"^\$ ", "".join(sessions), flags=re.M)[1:]:
        command, shown = step.split("\n", 1)
        if command.startswith("gdb") and (SANITIZED or not shutil.which("gdb")):
            continue
        result = run(tp, command)
        printed = result.stdout.decode()
        assert re.fullmatch(pattern_of(shown), printed), f"$ {command}\n{printed}"
        assert result.returncode == 0 or shown.startswith("terapipe: "), command
