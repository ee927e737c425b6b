"""Help, suggestions, the manual page, completions and installing."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TERAPIPE", ROOT / "build/terapipe")).resolve()
COMMANDS = ("sort count sample validate teragen terasort teravalidate wordcount "
            "stage keygen inspect top tap help").split()


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def run(*words, **options):
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=120, **options)


def output_of(*words, **options):
    result = run(*words, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def long_options(command):
    text = output_of(PROGRAM, command, "--help-all")
    return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.MULTILINE))


def test_the_overview_lists_every_command():
    overview = output_of(PROGRAM, "--help")
    assert re.findall(r"^  (\w+)  ", overview, re.MULTILINE) == COMMANDS
    assert overview == output_of(PROGRAM, "help") == output_of(PROGRAM, "-h")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_screen_and_has_examples(command):
    text = output_of(PROGRAM, command, "--help")
    assert text == output_of(PROGRAM, "help", command)
    assert len(text.splitlines()) <= 24
    assert f"terapipe {command}" in text.partition("Examples:")[2]
    everything = output_of(PROGRAM, command, "--help-all")
    assert max(map(len, (text + everything).splitlines())) <= 80


def test_the_version_is_the_same_for_every_command():
    version = output_of(PROGRAM, "--version")
    assert re.fullmatch(r"terapipe \d+\.\d+\.\d+\n", version)
    assert output_of(PROGRAM, "sort", "--version") == version


@pytest.mark.parametrize("words, advice", [
    ("srot", "did you mean 'sort'?"),
    ("TeraSort", "did you mean 'terasort'?"),
    ("teravalid", "did you mean 'teravalidate'?"),
    ("help cuont", "did you mean 'count'?"),
    ("sort --revrese", "did you mean --reverse?"),
    ("frobnicate", "'terapipe help' lists them"),
    ("", "'terapipe help' lists them"),
    ("-n numbers.txt", "a command must come before -n"),
])
def test_a_slip_gets_one_line_of_advice(words, advice):
    result = run(PROGRAM, *words.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert advice in result.stderr


def test_a_link_named_sort_is_the_sort_command(tmp_path):
    (tmp_path / "sort").symlink_to(PROGRAM)
    assert output_of(tmp_path / "sort", "--help") == output_of(PROGRAM, "sort", "--help")


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_is_trouble(redirection):
    result = run("sh", "-c", f'"$0" --version {redirection}', PROGRAM)
    assert result.returncode == 2
    assert "cannot write standard output" in result.stderr


@needs("groff")
def test_the_manual_is_clean_and_has_every_option(tmp_path):
    (tmp_path / "page").write_text(output_of(PROGRAM, "help", "--man"))
    text = output_of("groff", "-man", "-ww", "-Tascii", "-P-cbou", tmp_path / "page")
    named = set(re.findall(r"--[\w-]+", text))
    for command in COMMANDS:
        assert long_options(command) <= named
    assert "count -t ' ' -k1,1" in text
    assert "mapreduce.job.reduces" in text


def complete_in_bash(directory, words):
    script = f"""
        source <("$0" help --bash)
        COMP_WORDS=(terapipe {shlex.join(words)}) COMP_CWORD={len(words)}
        _terapipe
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return set(output_of("bash", "-c", script, PROGRAM, cwd=directory).splitlines()) - {""}


@pytest.fixture
def some_files(tmp_path):
    (tmp_path / "data set").touch()
    (tmp_path / "disk").mkdir()
    return tmp_path


@pytest.mark.parametrize("words, offered", [
    (["tera"], {"teragen", "terasort", "teravalidate"}),
    (["help", "co"], {"count"}),
    (["sort", "--output"], {"--output", "--output-dir"}),
    (["sort", "--format", "t"], {"tera", "tsv"}),
    (["sort", "--format", "=", "t"], {"tera", "tsv"}),
    (["count", "--by", "="], {"lines", "words", "chars"}),
    (["sort", "d"], {"data set", "disk"}),
    (["sort", "--check", "d"], {"data set", "disk"}),
    (["sort", "-T", "d"], {"disk"}),
    (["sort", "--parts", ""], set()),
    (["stage", "s"], {"splitter", "sampler"}),
])
def test_bash_completes(some_files, words, offered):
    assert complete_in_bash(some_files, words) == offered


@pytest.mark.parametrize("command", COMMANDS)
def test_bash_offers_the_options_that_help_lists(tmp_path, command):
    assert complete_in_bash(tmp_path, [command, "--"]) == long_options(command)


# Completion works only at a prompt, so this types a line and a tab into a shell on a terminal.
TYPE_INTO_ZSH = r"""
    zmodload zsh/zpty
    zpty shell zsh -f
    zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit; compinit -uD'
    zpty -w shell 'terapipe() { print -r -- "<$*>" DONE$?; }'
    zpty -w shell "terapipe $1"$'\t'
    zpty -r shell screen '*DONE0*'
    zpty -d shell
    print -r -- $screen
"""


@needs("zsh")
@pytest.mark.parametrize("typed, completed", [
    ("wordc", "wordcount"),
    ("sort -n --rev", "sort -n --reverse"),
    ("sort --format=c", "sort --format=csv"),
    ("sort --check=q", "sort --check=quiet"),
    ("terasort -T d", "terasort -T disk"),
    ("count da", "count data set"),
    ("stage br", "stage broker"),
])
def test_zsh_completes(some_files, typed, completed):
    (some_files / "functions").mkdir()
    (some_files / "functions/_terapipe").write_text(output_of(PROGRAM, "help", "--zsh"))
    screen = output_of("zsh", "-fc", TYPE_INTO_ZSH, "zsh", typed, cwd=some_files)
    assert f"<{completed}> DONE0" in screen


def make(build, *words):
    """Packages the program under test, without building another."""
    result = run("make", "-C", ROOT, f"BUILD={build}", f"PROGRAM={PROGRAM}", *words,
                 env={**os.environ, "MAKEFLAGS": ""})
    assert result.returncode == 0, result.stderr


def files_under(root):
    return {str(path.relative_to(root)): path.stat().st_mode & 0o777
            for path in root.rglob("*") if path.is_file()}


def test_uninstall_removes_all_that_install_puts_under_destdir(tmp_path):
    root = tmp_path / "staging area"
    places = [f"DESTDIR={root}", "PREFIX=/opt/tp"]
    make(tmp_path / "build", "install", *places)
    assert files_under(root) == {
        "opt/tp/bin/terapipe": 0o755,
        "opt/tp/share/man/man1/terapipe.1": 0o644,
        "opt/tp/share/bash-completion/completions/terapipe": 0o644,
        "opt/tp/share/zsh/site-functions/_terapipe": 0o644,
    }
    manual = output_of(root / "opt/tp/bin/terapipe", "help", "--man")
    assert (root / "opt/tp/share/man/man1/terapipe.1").read_text() == manual

    make(tmp_path / "build", "uninstall", *places)
    assert files_under(root) == {}


@needs("dpkg-shlibdeps")
def test_the_package_holds_the_program_and_names_its_libraries(tmp_path):
    make(tmp_path, "deb")
    [package] = tmp_path.glob("terapipe_*.deb")
    root = tmp_path / "unpacked"
    output_of("dpkg-deb", "--extract", package, root)
    assert set(files_under(root)) == {
        "usr/bin/terapipe",
        "usr/share/man/man1/terapipe.1.gz",
        "usr/share/bash-completion/completions/terapipe",
        "usr/share/zsh/vendor-completions/_terapipe",
    }
    version = output_of("dpkg-deb", "--field", package, "Version")
    assert output_of(root / "usr/bin/terapipe", "--version") == f"terapipe {version}"
    assert "libc6" in output_of("dpkg-deb", "--field", package, "Depends")
