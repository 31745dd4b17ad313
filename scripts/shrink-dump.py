#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""shrink-dump.py DUMP NAME: make a sample for tests/captures from QEMU's ELF dump of x86-64.

NAME.vmcore.xz gets the kernel's page tables and the pages of the trace, and NAME.csv.gz the rows
that build/bin/ktracedump prints from them. The module's rings and tables are copied unchanged,
except for the symbols of vmlinux: there and in kallsyms, only those that the report names remain.
The kernel's BTF is left out, so the sample's values have no types.
"""

import csv
import gzip
import lzma
import mmap
import pathlib
import re
import struct
import subprocess
import sys
import tempfile

KTRACEDUMP = pathlib.Path(__file__).resolve().parents[1] / "build/bin/ktracedump"
PAGE = 4096
PT_LOAD, PT_NOTE = 1, 4
SEGMENT = struct.Struct("<IIQQQQQQ")
KERNEL_MAP = 0xffffffff80000000
PRESENT, HUGE, FRAME = 0x1, 0x80, 0xffffffffff000

# The layout of include/ktracer/abi.h.
MAGIC = int.from_bytes(b"ktracer\1", "little")
REGIONS, REGION_RINGS, REGION_VMLINUX, REGION_SESSIONS = 16, 1, 2, 13
RING = struct.Struct("<16xQ8xQ8xII72x")
SESSION = struct.Struct("<32xQ40x")
OBJECT_BYTES = 96
SYMBOL = struct.Struct("<QIIII")


class Dump:
    """The guest's memory. It remembers each page that is read or written."""

    def __init__(self, path):
        with open(path, "rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        table, = struct.unpack_from("<Q", self.data, 32)
        count, = struct.unpack_from("<H", self.data, 56)
        self.loads, self.kept = [], set()
        for number in range(count):
            kind, _, offset, _, start, size, _, _ = SEGMENT.unpack_from(
                self.data, table + number * SEGMENT.size)
            if kind == PT_NOTE:
                self.notes = self.data[offset:offset + size]
            elif kind == PT_LOAD:
                self.loads.append((start, size, offset))
        phys_base = int(re.search(rb"NUMBER\(phys_base\)=(.*)", self.notes)[1])
        self.top_table = self.noted("init_top_pgt") - KERNEL_MAP + phys_base

    def noted(self, symbol):
        return int(re.search(rf"SYMBOL\({symbol}\)=(.*)".encode(), self.notes)[1], 16)

    def keep(self, physical):
        """Keeps the page of this address, and returns the address's offset in the file."""
        self.kept.add(physical // PAGE)
        return next(offset + physical - start for start, size, offset in self.loads
                    if start <= physical < start + size)

    def keep_tables(self, table, level):
        entries = struct.unpack_from("<512Q", self.data, self.keep(table))
        for entry in set(entries):
            if level > 1 and entry & (PRESENT | HUGE) == PRESENT:
                self.keep_tables(entry & FRAME, level - 1)

    def locate(self, addr):
        table = self.top_table
        for shift in 39, 30, 21, 12:
            offset = self.keep(table + (addr >> shift) % 512 * 8)
            entry, = struct.unpack_from("<Q", self.data, offset)
            assert entry & PRESENT, hex(addr)
            table = entry & FRAME
            if entry & HUGE:
                break
        return self.keep(table - table % (1 << shift) + addr % (1 << shift))

    def pieces(self, addr, size):
        end = addr + size
        while addr < end:
            length = min(end - addr, PAGE - addr % PAGE)
            offset = self.locate(addr)
            yield slice(offset, offset + length)
            addr += length

    def read(self, addr, size):
        return b"".join(self.data[piece] for piece in self.pieces(addr, size))

    def unpack(self, layout, addr):
        return struct.unpack(layout, self.read(addr, struct.calcsize(layout)))

    def write(self, addr, data):
        for piece in self.pieces(addr, len(data)):
            length = piece.stop - piece.start
            self.data[piece], data = data[:length], data[length:]

    def replace(self, addr, old_size, data):
        """Clears a table and drops its pages, except for those that the shorter data needs."""
        kept = set(self.kept)
        for piece in self.pieces(addr, old_size):
            self.data[piece] = bytes(piece.stop - piece.start)
        self.kept = kept
        self.write(addr, data)

    def to_elf(self):
        runs = []
        for frame in sorted(self.kept):
            if runs and runs[-1][-1] == frame - 1:
                runs[-1].append(frame)
            else:
                runs.append([frame])
        count = 1 + len(runs)
        header = self.data[:32] + struct.pack("<QQIHHH6x", 64, 0, 0, 64, SEGMENT.size, count)
        start = len(header) + count * SEGMENT.size
        header += SEGMENT.pack(PT_NOTE, 0, start, 0, 0, len(self.notes), len(self.notes), 0)
        body = self.notes + bytes(-(start + len(self.notes)) % PAGE)
        for run in runs:
            size = len(run) * PAGE
            header += SEGMENT.pack(PT_LOAD, 0, start + len(body), 0, run[0] * PAGE, size, size, 0)
            for frame in run:
                offset = self.keep(frame * PAGE)
                body += self.data[offset:offset + PAGE]
        return header + body


def shrink_kallsyms(dump, wanted):
    """Returns the addresses of the symbols that remain, by name."""
    kept = set(dump.kept)
    count, = dump.unpack("<I", dump.noted("kallsyms_num_syms"))
    base, = dump.unpack("<Q", dump.noted("kallsyms_relative_base"))
    offsets = dump.unpack(f"<{count}i", dump.noted("kallsyms_offsets"))
    index = dump.unpack("<256H", dump.noted("kallsyms_token_index"))
    table = dump.read(dump.noted("kallsyms_token_table"), index[-1] + 512)
    tokens = [table[start:table.index(0, start)].decode() for start in index]
    names = dump.read(dump.noted("kallsyms_names"),
                      dump.noted("kallsyms_token_table") - dump.noted("kallsyms_names"))
    end, remaining = 0, []
    for offset in offsets:
        start, first, length = end, end + 1, names[end]
        if length & 0x80:
            first, length = first + 1, length & 0x7f | names[first] << 7
        end = first + length
        name = "".join(tokens[token] for token in names[first:end])[1:]
        if name in wanted:
            remaining.append((name, names[start:end], offset))

    dump.kept = kept
    dump.read(dump.noted("kallsyms_token_table"), len(table))
    dump.read(dump.noted("kallsyms_token_index"), 2 * len(index))
    dump.read(dump.noted("kallsyms_relative_base"), 8)
    dump.write(dump.noted("kallsyms_num_syms"), struct.pack("<I", len(remaining)))
    dump.replace(dump.noted("kallsyms_names"), end, b"".join(code for _, code, _ in remaining))
    dump.replace(dump.noted("kallsyms_offsets"), 4 * count,
                 b"".join(struct.pack("<i", offset) for _, _, offset in remaining))
    # Up to Linux 6.14, x86-64 counts down from the base.
    return {name: base - 1 - offset for name, _, offset in remaining}


def shrink_object(dump, addr, size, wanted):
    """Returns the new size of the kt_object."""
    kept = set(dump.kept)
    old = dump.read(addr, size)
    dump.kept = kept
    names = OBJECT_BYTES + struct.unpack_from("<I", old, 4)[0] * SYMBOL.size
    symbols, strings = b"", b""
    for start, length, at, *rest in SYMBOL.iter_unpack(old[OBJECT_BYTES:names]):
        name = old[names + at:old.index(0, names + at)]
        if name.decode() in wanted:
            symbols += SYMBOL.pack(start, length, len(strings), *rest)
            strings += name + b"\0"
    rest = old[8:OBJECT_BYTES] + symbols + strings + bytes(-len(strings) % 8)
    dump.replace(addr, size, struct.pack("<II", 8 + len(rest), len(symbols) // SYMBOL.size) + rest)
    return 8 + len(rest)


def find_descriptor(dump, notifiers):
    """Keeps the whole list of notifiers, on which one block is the module's kt_anchor."""
    block, found = dump.unpack("<32Q", notifiers)[1], None
    while block:
        _, block, _, magic, desc = dump.unpack("<5Q", block)
        if magic == MAGIC:
            found = desc
    return found


def region_entry(desc, number):
    return desc + 16 + 16 * number


def keep_session(dump, desc):
    dump.read(desc, dump.unpack("<12xI", desc)[0])
    for number in range(REGIONS):
        data = dump.read(*dump.unpack("<QQ", region_entry(desc, number)))
        if number == REGION_RINGS:
            for blocks, table, block_size, count in RING.iter_unpack(data):
                dump.read(table, blocks - table + count * block_size)


def keep_sessions(dump, default, wanted):
    """All sessions share the symbols of vmlinux, and the directory."""
    size = shrink_object(dump, *dump.unpack("<QQ", region_entry(default, REGION_VMLINUX)), wanted)
    directory = dump.read(*dump.unpack("<QQ", region_entry(default, REGION_SESSIONS)))
    for desc, in SESSION.iter_unpack(directory):
        if desc:
            dump.write(region_entry(desc, REGION_VMLINUX) + 8, struct.pack("<Q", size))
            keep_session(dump, desc)


def report(path, *options):
    return subprocess.run([KTRACEDUMP, "-m", path, "-A", *options], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def main(path, name):
    whole = report(path, "--format", "csv")
    wanted = set(re.findall(r"[\w.]+", whole + report(path, "-NF")))
    wanted |= {"_stext", "_etext", "panic_notifier_list"}

    dump = Dump(path)
    symbols = shrink_kallsyms(dump, wanted)
    keep_sessions(dump, find_descriptor(dump, symbols["panic_notifier_list"]), wanted)
    # libkdumpfile reads the kernel's release, and finds the memory map in the page tables.
    dump.read(dump.noted("init_uts_ns"), PAGE)
    dump.keep_tables(dump.top_table, 4)
    sample = dump.to_elf()

    with tempfile.NamedTemporaryFile() as file:
        file.write(sample)
        file.flush()
        rows = report(file.name, "--format", "csv")
    # Without types, all six registers count as arguments, and every function has a result.
    for old, new in zip(*(csv.DictReader(text.splitlines()) for text in (whole, rows)),
                        strict=True):
        for column in old.keys() - {"Nargs", "RetVal", "Args"}:
            if old[column] not in ("-", new[column]):
                sys.exit(f"the sample has another {column} than the dump: {old} {new}")
    pathlib.Path(f"{name}.vmcore.xz").write_bytes(lzma.compress(sample, preset=9))
    pathlib.Path(f"{name}.csv.gz").write_bytes(gzip.compress(rows.encode(), mtime=0))


if len(sys.argv) != 3:
    sys.exit(__doc__)
main(*sys.argv[1:])
