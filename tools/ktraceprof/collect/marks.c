// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <ktracer/pmu.h>
#include <unistd.h>

#include "ktraceprof/collect/marks.h"
#include "ktraceprof/os/proc.h"

#define MAX_SWITCHES (1 << 20)
#define MAX_AUXV_ENTRIES 64
/* The section in which the marks of release 0.1 kept their switch. */
#define OUTDATED_SECTION ".ktrace.pmu"

u64 kt_mark_address(pid_t tid)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/auxv", tid ?: getpid());
	KT_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf64_auxv_t entries[MAX_AUXV_ENTRIES];
	ssize_t size = read(fd, entries, sizeof(entries));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*entries); i++) {
		if (entries[i].a_type == AT_RANDOM)
			return entries[i].a_un.a_val;
	}
	return 0;
}

bool kt_is_mark_stop(const u8 *code, size_t available)
{
	/* "prfm" and "ret" on arm64, and "ret $0" on x86. The magic number follows. */
	const char *stop = KT_ON_ARM64 ? "\x40\x00\x00\xd8\xc0\x03\x5f\xd6" : "\xc2\x00\x00";
	const size_t size = KT_ON_ARM64 ? 8 : 3;
	const u32 magic = KTRACE_PMU_MAGIC;

	return available >= size + sizeof(magic) && !memcmp(code, stop, size) &&
	       !memcmp(code + size, &magic, sizeof(magic));
}

/*
 * Writes @value to the switches of one loaded file. Each object file contributes a switch to the
 * section, and the linker picks one of them as the symbol, so all are written. Returns true if all
 * were off before.
 */
static bool kt_switch_file(const struct kt_tracee *tracee, const struct kt_location *code,
			   u64 value)
{
	KT_AUTO_FREE u64 *switches = NULL;
	u64 addr;
	GElf_Shdr header;
	bool was_off;
	size_t count;

	if (!kt_elf_section(code->binary->file, KTRACE_PMU_SECTION, &header))
		return false;
	count = header.sh_size / sizeof(*switches);
	if (count > MAX_SWITCHES ||
	    !kt_is_mapped_from(tracee->tid, header.sh_addr + code->bias, code->binary->path))
		return false;
	switches = kt_alloc(count, sizeof(*switches));
	addr = header.sh_addr + code->bias;
	was_off = kt_remote_peek(KT_MEMORY_OF(tracee->tid), addr, switches,
				 count * sizeof(*switches));
	for (size_t i = 0; i < count; i++) {
		if (switches[i])
			was_off = false;
		switches[i] = value;
	}
	kt_remote_poke(KT_MEMORY_OF(tracee->tid), addr, switches, count * sizeof(*switches));
	return was_off;
}

const char *kt_switch_marks(struct kt_ptracer *tracer, const struct kt_tracee *tracee, bool on)
{
	u64 value = on ? kt_mark_address(tracee->tid) : 0;
	const char *off = NULL;
	GElf_Shdr header;

	kt_vec_for_each(range, &kt_view_process(&tracee->view)->ranges) {
		const struct kt_location code = kt_locate_range(&tracee->view, range);

		if (!code.binary)
			continue;
		if (kt_switch_file(tracee, &code, value))
			off = code.binary->path;
		if (kt_elf_section(code.binary->file, OUTDATED_SECTION, &header) &&
		    !tracer->outdated_marks++)
			kt_remark(
				tracer->run,
				"The marks of %s are from an older <ktracer/pmu.h>, and are left out; build it again",
				code.binary->path);
	}
	return off;
}
