# SPDX-License-Identifier: GPL-2.0-only
"""The crash dumps in tests/captures/dumps, which need no guest, and other forms made from them."""

import bz2
import csv
import gzip
import lzma
import os
import pathlib
import random
import re
import struct
import subprocess
import zlib

from commands import CAPTURES, EINVAL, TOP, run, run_tests

DUMPS = CAPTURES / "dumps"
LEAKS = f"print_suppressions=0:suppressions='{TOP}/tests/host/leaks.supp'"
ENOENT, ENOSYS, ENODATA = 2, 38, 61
PAGE = 4096


def unpack(name="x86-64-v1"):
    return lzma.decompress((DUMPS / f"{name}.vmcore.xz").read_bytes())


def save(name, data):
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read(*words, path=os.environ["PATH"], **options):
    environment = {**os.environ, "LSAN_OPTIONS": LEAKS, "PATH": path}
    return run("ktracedump", "-m", *words, env=environment, **options)


def report(*words):
    return read(*words).stdout.decode()


def refused(message, name, status=EINVAL, **options):
    error = read(name, status=status, **options).stderr.decode()
    assert re.search(message, error), (name, error)


def flatten(records):
    """makedumpfile -F's form of a list of (offset, bytes)."""
    header = struct.pack(">16sQQ", b"makedumpfile", 1, 1).ljust(4096, b"\0")
    body = b"".join(struct.pack(">QQ", offset, len(data)) + data for offset, data in records)
    return header + body + struct.pack(">qq", -1, -1)


def slices(data, size=30000):
    return [(offset, data[offset:offset + size]) for offset in range(0, len(data), size)]


def pages_of(elf):
    """The notes, and a dictionary of the pages by their frames."""
    pages, table = {}, elf[64:64 + 56 * struct.unpack_from("<H", elf, 56)[0]]
    (note_offset, _, note_size), *loads = struct.iter_unpack("<8xQ8xQQ16x", table)
    for offset, addr, size in loads:
        for at in range(0, size, PAGE):
            pages[(addr + at) // PAGE] = elf[offset + at:offset + at + PAGE]
    return elf[note_offset:note_offset + note_size], pages


def to_kdump(elf, frames=1 << 17, share=None, crash_time=1):
    """makedumpfile's compressed form, or the part that --split makes for a range of frames."""
    notes, pages = pages_of(elf)
    first, end = share or (0, frames)
    bitmap = bytearray(frames // 8)
    for frame in pages:
        bitmap[frame // 8] |= 1 << frame % 8
    names = b"Linux", b"guest", re.search(b"OSRELEASE=(.*)", notes)[1], b"#1", b"x86_64", b""
    header = struct.pack("<8sI396sQ8xIIIII", b"KDUMP   ", 6,
                         b"".join(name.ljust(65, b"\0") for name in names), crash_time,
                         1, PAGE, 2, 2 * len(bitmap) // PAGE, frames)
    sub = struct.pack("<QII32xQQ16xQQQ", int(re.search(rb"phys_base\)=(.*)", notes)[1]), 31,
                      share is not None, PAGE + 104, len(notes), first, end, frames)
    start = header.ljust(PAGE, b"\0") + (sub + notes).ljust(2 * PAGE, b"\0") + bitmap + bitmap
    stored = [pages[frame] for frame in sorted(pages) if first <= frame < end]
    descriptors, data = b"", b""
    for number, page in enumerate(stored):
        # Nothing would notice if an uncompressed page were read from the wrong place.
        packed = zlib.compress(page) if number % 2 else page
        descriptors += struct.pack("<QII8x", len(start) + 24 * len(stored) + len(data), len(packed),
                                   packed is not page)
        data += packed
    return start + descriptors + data


def rows(name, status=0):
    """Only those of calls, because a return gets a row of its own when its call is missing."""
    done = read(name, "-H", "-j0", "-JCpu", "-JAbsTime", "-JFuncAddr", "-JStkPtr", "-Jarg0",
                "-fH:x:T", status=status)
    return set(done.stdout.splitlines()), done


def test_every_sample_dump_opens_whole():
    """NAME.csv.gz is what the release that made the dump printed. Values may change their form."""
    tables = sorted(DUMPS.glob("*.csv.gz"))
    assert tables
    for table in tables:
        save("vmcore", unpack(table.name.removesuffix(".csv.gz")))
        with gzip.open(table, "rt") as file:
            wanted = list(csv.DictReader(file))
        got = list(csv.DictReader(report("vmcore", "-A", "--format", "csv").splitlines()))
        assert len(got) == len(wanted), (table, len(got))
        for old, new in zip(wanted, got):
            for column in old.keys() - {"Args", "RetVal"}:
                assert new[column] == old[column], (table, column, new[column], old)


def test_first_ring_layout_tells_how_the_trace_ended():
    text = report(save("vmcore", unpack()))
    assert "by a panic on CPU 1\n" in text
    assert "C Records: 502 kept, 201 overwritten, 0 dropped\n" in text
    assert "Thread 180 of process 180, sh:\nC    ktt_cause\nC    ktt_set\nC    vfs_write\n" in text


def test_flattened_records_come_in_any_order():
    elf = unpack()
    wanted = report(save("vmcore", elf), "-A")
    for dump in elf, to_kdump(elf):
        records = slices(dump, 7001)
        random.Random(1).shuffle(records)
        overwritten = slices(b"\x6b" * len(dump))
        assert report(save("flat", flatten(overwritten + records)), "-A") == wanted


def test_bytes_that_no_flattened_record_holds_are_missing():
    """Each page of CPU 1's ring is left out in turn. Zeros in its place would change rows."""
    elf = unpack()
    whole, _ = rows(save("vmcore", elf))
    times = [int(row.split()[1]) for row in whole if row.split()[0] == b"1"]
    places = {elf.find(struct.pack("<Q", time)) // PAGE: time for time in times}
    places.pop(-1, None)
    assert len(places) > 3
    for time in places.values():
        at = elf.find(struct.pack("<Q", time)) + 8
        got, done = rows(save("flat", flatten([(0, elf[:at]), (at + 24, elf[at + 24:])])), ENODATA)
        assert got < whole and b"lacks" in done.stderr


def test_dump_without_symbols_gives_no_address_of_a_patch_site():
    elf = unpack()
    columns = "-H", "-j0", "-JFuncAddr%s", "-fModule:v:kt_trouble"
    assert "-" not in report(save("vmcore", elf), *columns).split()
    at = elf.index(b"\0hrtimer_interrupt\0")
    holed = save("flat", flatten([(0, elf[:at]), (at + 8, elf[at + 8:])]))
    assert set(read(holed, *columns, status=ENODATA).stdout.split()) == {b"-"}


def test_dump_of_a_terabyte_machine():
    """Its bitmaps are larger than libkdumpfile's cache of the file, and than ours."""
    elf = unpack()
    wanted = report(save("vmcore", elf))
    dump = to_kdump(elf, frames=1 << 28)
    assert report(save("large", dump)) == wanted
    assert report(save("flat", flatten(slices(dump, 1 << 16)))) == wanted


def test_dumps_that_went_through_a_compressor():
    elf = unpack()
    whole, _ = rows(save("vmcore", elf))
    flat = flatten(slices(elf))
    zstd = subprocess.run(["zstd"], input=flat, capture_output=True, check=True).stdout
    for packed in gzip.compress(flat), bz2.compress(flat), lzma.compress(flat, preset=0), zstd:
        assert rows(save("packed", packed))[0] == whole
        refused("is truncated.*copy it again", save("cut", packed[:len(packed) // 2]), ENODATA)
    assert rows(DUMPS / "x86-64-v1.vmcore.xz")[0] == whole
    refused("compressed with zstd, which cannot be run", "packed", ENOENT, path="/nowhere")

    wrong_checksum = bytearray(gzip.compress(flat))
    wrong_checksum[-8] ^= 1
    refused("is damaged", save("packed", wrong_checksum))


def test_parts_of_a_split_dump_are_found_by_their_headers():
    elf = unpack()
    wanted = report(save("vmcore", elf))
    frames = sorted(pages_of(elf)[1])
    one, two, end = frames[100], frames[-30], 1 << 17
    for name, share in ("c", (0, one)), ("a", (one, two)), ("b", (two, end)), ("d", (end, end)):
        save(f"set/{name}", to_kdump(elf, share=share))
    os.symlink("a", "set/copy")
    done = read("set")
    assert done.stdout.decode() == wanted and not done.stderr
    assert report("set/b") == report("set/d") == wanted

    # Another crash's part does not stand in for a missing one.
    save("set/a", to_kdump(elf, share=(one, two), crash_time=2))
    refused(f"lacks the part for the physical addresses from {one * PAGE:#x} to {two * PAGE:#x}",
            "set/b", ENODATA)
    save("set/a", to_kdump(elf, share=(one - 1, two)))
    refused("different splits of one dump", "set/b")
    refused("holds no memory", save("alone/d", to_kdump(elf, share=(end, end))), ENODATA)
    refused("unpack all the parts", save("c.gz", gzip.compress(to_kdump(elf, share=(0, one)))))


def test_newest_dump_of_a_folder_is_read():
    """Each name is newer than those before it, whatever the times of the files say."""
    flat = flatten(slices(unpack()))
    for other in "202612251030/dmesg.202612251030", "kexec_cmd", "x/vmcore-dmesg.txt", "x/core":
        save(f"crash/{other}", b"text")
    refused("holds no vmcore", "crash", ENOENT)
    names = ["202612251030/dump-incomplete", "202612251030/vmcore.202612251030",
             "192.0.2.9-202612260000/dump.202612260000.gz",
             "192.0.2.9-202612260000/dump.202612260000", "192.0.2.1-2026-12-27-08:00:00/vmcore",
             "192.0.2.1-dump.202612280000", "202701010000/dump-incomplete"]
    for count, name in enumerate(names, 1):
        path = save(f"crash/{name}", gzip.compress(flat, 1) if name.endswith(".gz") else flat)
        os.utime(path, (1000 - count, 1000 - count))
        notice = f"ktracedump: warning: crash holds {count} dumps; reading the newest, {path}\n"
        assert read("crash/").stderr.decode() == (notice if count > 1 else "")
    save("crash/202701020000/dump-incomplete", b"")
    refused("202701020000/dump-incomplete is truncated", "crash", ENODATA)


def test_damaged_headers_of_dumps():
    """Each word of the headers gets an extreme value in turn."""
    elf = unpack()
    kdump = to_kdump(elf)
    whole, _ = rows(save("vmcore", elf))
    cases = [(kdump, at) for at in (*range(428, 444, 4), *range(PAGE + 52, PAGE + 104, 8))]
    cases += [(flatten(slices(kdump)), at) for at in (16, 24, 4096, 4100, 4104, 4108)]
    cases += [(elf, at) for at in (32, 36, 40, 54, 60, 72, 76, 96, 100, 128, 132, 152, 156)]
    for dump, at in cases:
        got, done = rows(save("bad", dump[:at] + b"\xff\xff\xff\x7f" + dump[at + 4:]), None)
        assert done.returncode in (0, EINVAL, ENODATA, ENOSYS), (at, done)
        assert got <= whole and (done.returncode or got == whole), at
        assert not done.returncode or re.search(b"ktracedump: .*; ", done.stderr), (at, done)


if __name__ == "__main__":
    run_tests({name[5:]: test for name, test in globals().items() if name.startswith("test_")})
