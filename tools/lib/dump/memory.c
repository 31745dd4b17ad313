// SPDX-License-Identifier: GPL-2.0-only
#include "dump/memory.h"

#ifdef KT_WITH_LIBKDUMPFILE
#include <libkdumpfile/kdumpfile.h>
#include <sys/stat.h>

#include "dump/folder.h"
#include "dump/xlat.h"

#define NOTED_NUMBER "linux.vmcoreinfo.NUMBER."

static void kt_memory_note_losses(struct kt_memory *memory)
{
	const struct kt_parts *parts = &memory->parts;

	if (parts->missing_end) {
		kt_vec_push(
			&memory->lost,
			kt_format(
				"a part of the split dump is missing; put all the parts into one folder"));
		kt_warn("%s is split, and its folder lacks the part for the physical addresses from %#llx to %#llx",
			memory->name, parts->missing_start, parts->missing_end);
	}
	kt_vec_for_each(part, parts) {
		const struct kt_dumpfile *file = &(*part)->file;

		if (file->truncated)
			kt_vec_push(&memory->lost,
				    kt_format("%s is truncated; copy it again",
					      (*part)->kdump.split ? file->name : "it"));
	}
}

static int kt_memory_open_files(struct kt_memory *memory, const char *path)
{
	struct stat status;
	int err;

	if (!stat(path, &status) && S_ISDIR(status.st_mode)) {
		err = kt_folder_find_dump(path, &memory->name);
		if (err)
			return err;
	} else {
		memory->name = kt_format("%s", path);
	}
	err = kt_parts_open(&memory->parts, memory->name);
	if (err)
		return err;
	kt_memory_note_losses(memory);
	return 0;
}

static int kt_memory_fail_missing(const struct kt_memory *memory, const char *what,
				  const char *cause)
{
	if (memory->lost.count)
		return kt_fail(ENODATA, "%s lacks %s, because %s", memory->name, what,
			       memory->lost.items[0]);
	return kt_fail(ENODATA, "%s lacks %s (%s); if it is truncated, copy it again", memory->name,
		       what, cause);
}

static int kt_memory_fail_unreadable(const struct kt_memory *memory)
{
	if (memory->lost.count)
		return kt_memory_fail_missing(memory, "the kernel", "");
	return kt_fail(
		EINVAL,
		"%s holds no crash dump that libkdumpfile can read (%s); if it is damaged, copy it again",
		memory->name, kdump_get_err(memory->dump));
}

/*
 * QEMU's compressed dumps do not name their architecture, so infer it from VMCOREINFO. For arm64,
 * QEMU numbers the page frames in a way that libkdumpfile cannot read.
 */
static int kt_memory_set_arch(const struct kt_memory *memory)
{
	kdump_attr_t attr;

	if (!kdump_get_attr(memory->dump, KDUMP_ATTR_ARCH_NAME, &attr))
		return 0;
	if (!kdump_get_attr(memory->dump, NOTED_NUMBER "phys_base", &attr))
		kdump_set_string_attr(memory->dump, KDUMP_ATTR_ARCH_NAME, KDUMP_ARCH_X86_64);
	else if (!kdump_get_attr(memory->dump, NOTED_NUMBER "kimage_voffset", &attr))
		return kt_fail(
			EINVAL,
			"%s is QEMU's compressed dump of arm64, which libkdumpfile cannot read; run dump-guest-memory without options",
			memory->name);
	return 0;
}

static int kt_memory_open_library(struct kt_memory *memory)
{
	KT_AUTO_FREE int *fds = kt_alloc(memory->parts.count, sizeof(*fds));
	int err;

	memory->dump = kt_check_alloc(kdump_new());
	err = kt_xlat_hook(memory);
	if (err)
		return err;
	for (size_t i = 0; i < memory->parts.count; i++)
		fds[i] = memory->parts.items[i]->file.fd;
	/*
	 * Mapped pages would count toward our memory use, and a truncated file would raise SIGBUS.
	 */
	kdump_set_number_attr(memory->dump, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	if (kdump_open_fdset(memory->dump, memory->parts.count, fds))
		return kt_memory_fail_unreadable(memory);
	memory->opened = true;
	return 0;
}

static bool kt_memory_has_vmcoreinfo(const struct kt_memory *memory)
{
	kdump_attr_t attr;

	return !kdump_get_attr(memory->dump, "linux.vmcoreinfo.SYMBOL._stext", &attr);
}

static int kt_memory_read_page_size(struct kt_memory *memory)
{
	kdump_num_t size;

	if (kdump_get_number_attr(memory->dump, KDUMP_ATTR_PAGE_SIZE, &size))
		return kt_memory_fail_unreadable(memory);
	if (!kt_is_page_size(size))
		return kt_dumpfile_fail_damaged(&memory->parts.items[0]->file);
	memory->page_size = size;
	return 0;
}

int kt_memory_open(struct kt_memory *memory, const char *path)
{
	int err;

	*memory = (struct kt_memory){ .page_size = KT_MIN_PAGE_SIZE };
	err = kt_memory_open_files(memory, path);
	if (err)
		return err;
	err = kt_memory_open_library(memory);
	if (err)
		return err;
	err = kt_memory_set_arch(memory);
	if (err)
		return err;
	if (!kt_memory_has_vmcoreinfo(memory)) {
		if (memory->parts.items[0]->file.truncated)
			return kt_memory_fail_missing(memory, "its VMCOREINFO", "");
		return kt_fail(
			EINVAL,
			"%s has no VMCOREINFO; under QEMU, give the guest '-device vmcoreinfo' and load its module qemu_fw_cfg",
			memory->name);
	}
	err = kt_memory_read_page_size(memory);
	if (err)
		return err;
	if (!kt_xlat_start(memory))
		return kt_memory_fail_unreadable(memory);
	return 0;
}

void kt_memory_destroy(struct kt_memory *memory)
{
	kt_xlat_destroy(memory);
	/* In libkdumpfile 0.5.1, kdump_free() can crash on a dump that failed to open. */
	if (memory->opened)
		kdump_free(memory->dump);
	kt_parts_destroy(&memory->parts);
	kt_vec_for_each(cause, &memory->lost)
		free(*cause);
	free(memory->lost.items);
	free(memory->name);
}

static int kt_memory_read_in_page(const struct kt_memory *memory, u64 addr, void *to, size_t size,
				  const char *what)
{
	const char *cause = kt_xlat_to_physical(memory, &addr);
	int err;

	if (cause)
		return kt_memory_fail_missing(memory, what, cause);
	err = kt_parts_load(&memory->parts, addr & -memory->page_size, memory->page_size);
	if (err == -ENODATA)
		return kt_memory_fail_missing(memory, what, "the page was left out");
	if (err)
		return err;
	if (kdump_read(memory->dump, KDUMP_MACHPHYSADDR, addr, to, &size))
		return kt_fail(ENODATA, "%s lacks %s (%s); if it is damaged, copy it again",
			       memory->name, what, kdump_get_err(memory->dump));
	return 0;
}

int kt_memory_read(const struct kt_memory *memory, u64 addr, void *to, size_t size,
		   const char *what)
{
	for (size_t done = 0, part; done < size; done += part) {
		int err;

		part = KT_MIN(size - done, memory->page_size - (addr + done) % memory->page_size);
		err = kt_memory_read_in_page(memory, addr + done, (u8 *)to + done, part, what);
		if (err)
			return err;
	}
	return 0;
}

u64 kt_memory_vmcoreinfo_symbol(const struct kt_memory *memory, const char *symbol)
{
	kdump_addr_t addr;

	return kdump_vmcoreinfo_symbol(memory->dump, symbol, &addr) ? 0 : addr;
}
#else
int kt_memory_open(struct kt_memory *memory, const char *path)
{
	return kt_fail(
		ENOSYS,
		"this build cannot read crash dumps; install libkdumpfile-dev 0.5 or later, and build again");
}

void kt_memory_destroy(struct kt_memory *memory)
{
}

int kt_memory_read(const struct kt_memory *memory, u64 addr, void *to, size_t size,
		   const char *what)
{
	return -ENOSYS;
}

u64 kt_memory_vmcoreinfo_symbol(const struct kt_memory *memory, const char *symbol)
{
	return 0;
}
#endif
