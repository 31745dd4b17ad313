// SPDX-License-Identifier: GPL-2.0-only
#include <ktracer/abi.h>

#include "code/decode.h"

#define MAX_STUB_INSTRUCTIONS 6
#define A64_LDR_MASK 0xffc00000
#define A64_LDR 0xf9400000

bool kt_decode_for(u32 arch, struct kt_instruction *insn, const u8 *code, size_t size, u64 addr)
{
	if (code && arch == KT_ARCH_X86_64)
		return kt_decode_x86(insn, code, size, addr);
	if (code && arch == KT_ARCH_ARM64)
		return kt_decode_arm64(insn, code, size, addr);
	return false;
}

u64 kt_decode_stub(u32 arch, const u8 *code, size_t size, u64 addr)
{
	struct kt_instruction insn = {};
	size_t at = 0;
	u64 slot = 0;

	for (u32 i = 0; code && i < MAX_STUB_INSTRUCTIONS && insn.flow == KT_FLOW_ON; i++) {
		if (!kt_decode_for(arch, &insn, code + at, size - at, addr + at))
			break;
		if (insn.relative)
			slot = insn.target;
		else if (arch == KT_ARCH_ARM64 && (insn.opcode & A64_LDR_MASK) == A64_LDR)
			slot += insn.displacement;
		at += insn.size;
	}
	return slot;
}
