"""`--version`, each command's example, and completion in the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from support import PAWL, SOURCE

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile", "-i"], "source <(pawl completion bash)"),
    "zsh": (["zsh", "-fi"], "autoload -U compinit; compinit -uD; source <(pawl completion zsh)"),
    "zsh, installed": (
        ["zsh", "-fi"],
        "pawl completion zsh >~/_pawl; fpath+=(~); autoload -U compinit; compinit -uD",
    ),
}
TYPED = {
    "doct": "doctor",
    "--vers": "--version",
    "help compl": "help completion",
    "run --no-st": "run --no-store",
    "check --format mark": "check --format markdown",
    "export HEAD --format=hu": "export HEAD --format=hud",
    "db sto": "db stop",
    "compare before.json aft": "compare before.json after.json",
    "ab main top": "ab main topic",
    "ci --baseline top": "ci --baseline topic",
    "ci --config aft": "ci --config after.json",
    "history --metric aft": "history --metric aft",
}


@pytest.fixture
def shell_environment(environment, repository, outside):
    repository.commit({"after.json": ""})
    repository.branch("topic")
    return environment | {
        "PATH": f"{PAWL.parent}:{environment['PATH']}",
        "HOME": str(outside),
        "TERM": "dumb",
    }


def commands(pawl):
    overview = pawl("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return [line.split()[0] for line in overview.splitlines()]


def flags(help_text):
    return set(re.findall(r"^  (?:-h,)?(--[a-z-]+)", help_text, re.MULTILINE))


def test_the_version_is_the_projects(pawl):
    version = re.search(r"project\(pawl VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    assert pawl("--version").stdout == f"pawl {version}\n"


def test_each_example_uses_flags_that_its_command_has_and_the_manual_lists_it(pawl):
    manual = (SOURCE / "docs" / "commands.md").read_text()
    for name in commands(pawl):
        text = pawl(name, "--help").stdout
        example = text.partition("Example:")[2]
        assert f"pawl {name}" in example
        assert {word for word in shlex.split(example) if word.startswith("--")} <= flags(text)
        assert f"`{name}" in manual


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, shell_environment, tmp_path, outside):
    """At a terminal. Once the script is loaded, `pawl` is a function that notes its arguments."""
    arguments, load = SHELLS[shell]
    noted = outside / "noted"
    lines = [load, f'pawl() {{ echo "$*" >>{noted}; }}', *(f"pawl {typed}\t" for typed in TYPED)]
    terminal, child_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), child_end)
    env = shell_environment | {"PS1": "ready \\#> " if shell == "bash" else "ready %!> "}
    process = subprocess.Popen(arguments, cwd=tmp_path, env=env, start_new_session=True, **streams)
    try:
        screen = b""
        for number, line in enumerate([*lines, ""]):
            # A prompt may be drawn again, but only a new line brings the next number.
            while f"ready {number + 1}>".encode() not in screen:
                assert select.select([terminal], [], [], 60)[0], screen
                screen += os.read(terminal, 65536)
            os.write(terminal, line.encode() + b"\n")
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(child_end)
    assert noted.read_text().splitlines() == list(TYPED.values()), screen


def test_fish_completes_and_knows_every_flag(pawl, shell_environment, tmp_path):
    def offers(lines):
        script = "".join(f"; complete -C 'pawl {line}'; echo @" for line in lines)
        command = ["fish", "--no-config", "-c", "pawl completion fish | source" + script]
        printed = subprocess.check_output(command, cwd=tmp_path, env=shell_environment, text=True)
        return [{line.split("\t")[0] for line in part.splitlines()} for part in printed.split("@\n")[:-1]]

    for (typed, whole), offered in zip(TYPED.items(), offers(TYPED), strict=True):
        expected = set() if typed == whole else {whole.split()[-1]}
        assert {word for word in offered if word.startswith(typed.split()[-1])} == expected, typed
    names = commands(pawl)
    assert offers([""]) == [set(names)]
    assert offers(f"{name} --" for name in names) == [flags(pawl(name, "--help").stdout) for name in names]
