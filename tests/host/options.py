# SPDX-License-Identifier: GPL-2.0-only
"""The man pages and bash completion, checked against the option tables as --help prints them."""

import re
import subprocess

from commands import BIN, TOP, run

COMMANDS = "ktracer", "ktracedump", "ktraceview", "ktraceprof"


def program(command):
    return BIN / ("../tests/ktracer_help" if command == "ktracer" else command)


def table_options(command):
    """Returns (short option or "", long option) for each entry of the command's table."""
    usage = run(program(command), "--help").stdout.decode()
    options = re.findall(r"^  (?:(-.), |    )(--?[\w-]+)", usage, re.M)
    assert ("-?", "--help") in options and ("", "--version") in options, (command, options)
    return options


def manual_items(command):
    """Returns the set of options that each list item of the man page names in its tag."""
    manual = (TOP / f"docs/man/{command}.8").read_text().replace(r"\&", "")
    return [{"-" + name for name in re.findall(r"(?:\bFl | , (?=-))(\S+)", tag)}
            for tag in re.findall(r"^\.It Fl .*", manual, re.M)]


def complete(command, previous, word, position=2):
    script = 'COMP_CWORD=$1; . "$0"; shift; _ktracer "$@"; echo "${COMPREPLY[@]}"'
    return subprocess.check_output(
        ["bash", "-c", script, TOP / "packaging/completion.bash", str(position),
         program(command), word, previous], text=True).split()


def test_man_pages_cover_the_option_tables():
    missing = []
    for command in COMMANDS:
        items = manual_items(command)
        for short, long in table_options(command):
            spellings = {long}
            if command == "ktraceprof":  # Its long options take one dash or two.
                spellings = {"-" + long.lstrip("-"), "--" + long.lstrip("-")}
            if not any(item & spellings and (not short or short in item) for item in items):
                missing.append(f"{command} {short} {long}")
    assert not missing, missing


def test_man_pages_have_no_other_options():
    for command in "ktracer", "ktracedump", "ktraceview":
        known = {long for _, long in table_options(command)}
        named = {name for item in manual_items(command) for name in item if name[:2] == "--"}
        assert named <= known | {"--"}, (command, named - known)


def test_help_and_version():
    for command in "ktracedump", "ktraceview", "ktraceprof":
        assert run(command, "-?").stdout == run(command, "--help").stdout
        assert run(command, "--version").stdout.decode().startswith(command + " ")


def test_completion_offers_the_option_tables():
    for command in COMMANDS:
        wanted = {name for option in table_options(command) for name in option} - {"", "-?"}
        assert set(complete(command, command, "-")) == wanted, command


def test_completion_follows_the_placeholders():
    assert complete("ktracer", "--hook", "") == ["auto", "ftrace", "kprobe"]
    assert complete("ktraceprof", "--thread", "s") == ["sum-all"]
    assert "1" in complete("ktraceprof", "-p", "1")
    assert complete("ktracedump", "--format", "c") == ["chrome", "csv"]
    assert "vfs_write" in complete("ktracer", "--list", "vfs_wr")
    assert "vmlinux" in complete("ktracer", "-m", "vml")
    # The value of --returns needs "=", and ktracedump's -m does not take a module.
    assert complete("ktracer", "--returns", "vfs_wr") == []
    assert complete("ktracedump", "-m", "vml") == []
    assert set(complete("ktraceprof", "ktraceprof", "", position=1)) == {
        "tprof", "traps", "cstack", "pmu_trace", "itrace", "report", "genmsi"}
