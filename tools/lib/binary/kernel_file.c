// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include "base/file.h"
#include "binary/kernel_file.h"
#include "binary/lists.h"
#include "symbols/object.h"

#define OTHER_KERNEL \
	"%s is not of the profiled kernel, %.64s; name that kernel's file, or override with -nv"

static int kt_kernel_read_vmlinux(struct kt_binary *binary, const struct kt_capture *capture,
				  const struct kt_search *search)
{
	KT_AUTO_CLOSE int fd = open(search->vmlinux, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return kt_fail_errno("cannot open %s", search->vmlinux);
	binary->file = kt_elf_open(fd);
	if (!binary->file)
		return kt_fail(
			EINVAL,
			"%s is not an ELF file; -k takes the unpacked vmlinux, and -kmap a System.map",
			search->vmlinux);
	if (binary->image.id_size && !search->skip_verification &&
	    !kt_elf_matches(binary->file, &binary->image))
		return kt_fail(EINVAL, OTHER_KERNEL, search->vmlinux, capture->system.release);
	kt_elf_add_symbols(binary->file, &binary->spans);
	return 0;
}

static int kt_kernel_read_map(struct kt_binary *binary, const char *path)
{
	int err = kt_read_text(path, KT_MAX_LIST_BYTES, &binary->list);

	if (!err)
		kt_system_map_add_symbols(binary->list, &binary->spans);
	return err;
}

/*
 * A System.map has no build ID. It is verified by checking that it has a symbol at the address of
 * each function that the capture knows.
 */
static bool kt_kernel_agrees(const struct kt_binary *binary, const struct kt_capture *capture)
{
	kt_vec_for_each(object, &capture->objects) {
		for (u32 i = 0; !strcmp((*object)->name, KT_VMLINUX) && i < (*object)->nr_symbols;
		     i++) {
			const struct kt_symbol *symbol = &(*object)->symbols[i];
			const struct kt_span *span = kt_spans_find(&binary->spans, symbol->addr, 0,
								   NULL);

			if ((symbol->flags & (KT_SYM_TEXT | KT_SYM_INIT)) == KT_SYM_TEXT &&
			    (!span || span->addr != symbol->addr))
				return false;
		}
	}
	return true;
}

int kt_binary_load_kernel(struct kt_binary *binary, const struct kt_capture *capture,
			  const struct kt_search *search)
{
	const char *path = search->vmlinux ?: search->system_map;
	u64 base = 0;
	int err;

	if (search->vmlinux)
		err = kt_kernel_read_vmlinux(binary, capture, search);
	else
		err = kt_kernel_read_map(binary, path);
	if (err)
		return err;
	kt_vec_for_each(span, &binary->spans.all) {
		if (span->name && !strcmp(span->name, "_stext"))
			base = span->addr;
	}
	if (!base)
		return kt_fail(
			EINVAL,
			"%s has no symbol _stext; name the file from the kernel's build or debug package",
			path);
	if (!capture->system.text_base)
		return kt_fail(
			EINVAL,
			"the kernel hid its addresses during the run, so %s cannot be placed; run again as root",
			path);

	binary->slide = capture->system.text_base - base;
	kt_vec_for_each(span, &binary->spans.all)
		span->addr += binary->slide;
	if (search->vmlinux || search->skip_verification)
		return 0;
	kt_spans_index(&binary->spans);
	if (!kt_kernel_agrees(binary, capture))
		return kt_fail(EINVAL, OTHER_KERNEL, path, capture->system.release);
	return 0;
}
