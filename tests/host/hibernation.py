# SPDX-License-Identifier: GPL-2.0-only
"""hibernation.py BIN KERNEL: traces go on through a suspend and a hibernation."""

import datetime
import functools
import pathlib
import re
import subprocess
import sys

from commands import TOP, Skip, run_tests

SWAP_BYTES = 512 << 20
TOLERANCE_SECONDS = 5


def boot(phase):
    """Neither boot ends as guest.sh expects, so the console tells how it went."""
    subprocess.run([TOP / "scripts/guest.sh", "-k", sys.argv[2], "-c", "1", "-m", "512",
                    "-t", "600",
                    "-s", "swap", "-o", pathlib.Path(phase).resolve(), "sh",
                    "/project/tests/guest/hibernate.sh", phase], capture_output=True)
    return pathlib.Path(phase, "console.log").read_text(errors="replace")


@functools.cache
def console_of_both_boots():
    with open("swap", "wb") as swap:
        swap.truncate(SWAP_BYTES)
    return boot("sleep") + boot("wake")


def test_times_keep_rising_through_a_hibernation():
    """A hibernation restarts the TSC."""
    console = console_of_both_boots()
    witnesses = re.findall(r"^witness (\w+) (\S+) (\d+) (\d+)", console, re.M)
    rows = re.findall(r"^T +(\S+) (\w+) +(\S+)Z", console, re.M)
    assert [row[1] for row in rows] == ["before", "after"], console[-3000:]
    assert not re.search("WARNING:|BUG:|in doubt", console), console[-3000:]
    assert re.search(r"^wrapped +hibernate +0\s*$", console, re.M), console[-3000:]
    if int(witnesses[1][3]) > int(witnesses[0][3]):
        raise Skip("the counter did not fall")
    for (_, uptime, date, _), (seconds, _, wall_time) in zip(witnesses, rows):
        moment = datetime.datetime.fromisoformat(wall_time[:19] + "+00:00")
        assert 0 <= float(seconds) - float(uptime) < TOLERANCE_SECONDS, (witnesses, rows)
        assert 0 <= moment.timestamp() - int(date) < TOLERANCE_SECONDS, (witnesses, rows)


def test_a_suspend_is_no_hang():
    console = console_of_both_boots()
    for clock in "counter", "kernel":
        report = "\n".join(re.findall(rf"^{clock} (.*)", console, re.M))
        assert report and "by --stop-when" not in report, report or console[-3000:]
        durations = dict(re.findall(r"^T +(\w+) +([\d.]+)", report, re.M))
        assert float(durations.get("suspend_devices_and_enter", 0)) > 8e6, report
        assert float(durations.get("hrtimer_nanosleep", 0)) > 12e6, report
        assert "in doubt" not in report, report


def test_the_kernels_clock_keeps_rising_within_a_resume():
    console = console_of_both_boots()
    rows = re.findall(r"^resume T +(\S+) +([\d.]+)", console, re.M)
    assert "update_vsyscall" in dict(rows), console[-3000:]
    times = [float(seconds) for _, seconds in rows]
    assert times == sorted(times), rows


def test_calls_of_a_hibernation_are_recorded_or_noted():
    report = "\n".join(re.findall(r"^probed (.*)", console_of_both_boots(), re.M))
    assert re.search(r"^T +freeze_processes|fprobe may have skipped", report, re.M), report


run_tests({name[5:]: test for name, test in globals().items() if name.startswith("test_")})
