# SPDX-License-Identifier: GPL-2.0-only
"""The crash dumps in tests/captures/dumps, which need no guest."""

import csv
import gzip
import lzma
import os
import pathlib

from commands import CAPTURES, TOP, run, run_tests

DUMPS = CAPTURES / "dumps"
LEAKS = f"print_suppressions=0:suppressions='{TOP}/tests/host/leaks.supp'"


def unpack(name):
    return lzma.decompress((DUMPS / f"{name}.vmcore.xz").read_bytes())


def report(*words, **options):
    return run("ktracedump", "-m", *words, env={**os.environ, "LSAN_OPTIONS": LEAKS},
               **options).stdout.decode()


def test_every_sample_dump_opens_whole():
    """Beside each is what its release printed. How a value is formatted may change."""
    tables = sorted(DUMPS.glob("*.csv.gz"))
    assert tables
    for table in tables:
        pathlib.Path("vmcore").write_bytes(unpack(table.name.removesuffix(".csv.gz")))
        with gzip.open(table, "rt") as file:
            wanted = list(csv.DictReader(file))
        got = list(csv.DictReader(report("vmcore", "-A", "--format", "csv").splitlines()))
        assert len(got) == len(wanted), (table, len(got))
        for old, new in zip(wanted, got):
            for column in old.keys() - {"Args", "RetVal"}:
                assert new[column] == old[column], (table, column, new[column], old)


def test_first_ring_layout_tells_how_the_trace_ended():
    pathlib.Path("vmcore").write_bytes(unpack("x86-64-v1"))
    text = report("vmcore")
    assert "by a panic on CPU 1\n" in text
    assert "C Records: 502 kept, 201 overwritten, 0 dropped\n" in text
    assert "Thread 180 of process 180, sh:\nC    ktt_cause\nC    ktt_set\nC    vfs_write\n" in text


if __name__ == "__main__":
    run_tests({name[5:]: test for name, test in globals().items() if name.startswith("test_")})
