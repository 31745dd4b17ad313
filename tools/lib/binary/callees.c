// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "binary/callees.h"

static bool kt_is_stub(const struct kt_span *span)
{
	return span && span->name && kt_begins(span->name, ".plt");
}

/* Returns the address of the GOT entry through which the PLT stub at @addr jumps, or 0. */
static u64 kt_stub_slot(const struct kt_binary *binary, u32 arch, u64 addr)
{
	const struct kt_span *table = kt_spans_find(&binary->spans, addr, 0, NULL);
	size_t size = table->addr + table->size - addr;

	return kt_decode_stub(arch, kt_elf_bytes(binary->file, addr, size), size, addr);
}

const char *kt_binary_callee(struct kt_binary *binary, u32 arch, const struct kt_instruction *insn)
{
	const struct kt_span *span;
	u64 addr = insn->target;

	if (insn->flow == KT_FLOW_ON || insn->flow > KT_FLOW_CALL ||
	    (insn->indirect && !insn->relative) || binary->image.flags & KT_IMAGE_JIT)
		return NULL;
	span = kt_spans_find(&binary->spans, addr, 0, NULL);
	if (span && !kt_is_stub(span))
		return span->addr == addr ? span->name : NULL;
	if (binary->file && !binary->has_slot_labels) {
		kt_elf_add_slots(binary->file, &binary->spans);
		binary->has_slot_labels = true;
	}
	if (span && binary->file)
		addr = kt_stub_slot(binary, arch, addr);
	return kt_spans_label(&binary->spans, addr, 0);
}
