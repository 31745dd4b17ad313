// SPDX-License-Identifier: GPL-2.0-only
#ifdef KT_WITH_CAPSTONE
#include <capstone/capstone.h>
#endif
#include <ktracer/abi.h>

#include "code/decode.h"
#include "code/disassemble.h"

void kt_disassembler_open(struct kt_disassembler *disassembler, u32 arch)
{
	*disassembler = (struct kt_disassembler){ arch };
#ifdef KT_WITH_CAPSTONE
	if (arch == KT_ARCH_X86_64 && !cs_open(CS_ARCH_X86, CS_MODE_64, &disassembler->handle))
		cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	else if (arch == KT_ARCH_ARM64)
		cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &disassembler->handle);
#endif
}

void kt_disassembler_close(struct kt_disassembler *disassembler)
{
#ifdef KT_WITH_CAPSTONE
	cs_close(&disassembler->handle);
#endif
	disassembler->handle = 0;
}

struct kt_text kt_code_bytes(const u8 *code, u32 size)
{
	struct kt_text text = {};

	for (size_t i = 0; i < size; i++)
		memcpy(text.text + 2 * i, &kt_hex_pairs[2 * (size_t)code[i]], 2);
	return text;
}

u32 kt_disassemble(const struct kt_disassembler *disassembler, const u8 *code, size_t size,
		   u64 addr, struct kt_text *text)
{
	struct kt_instruction insn;

	if (!kt_decode_for(disassembler->arch, &insn, code, size, addr))
		return 0;
	snprintf(text->text, sizeof(text->text), "(bytes %.32s)",
		 kt_code_bytes(code, insn.size).text);
#ifdef KT_WITH_CAPSTONE
	cs_insn *decoded;

	if (cs_disasm(disassembler->handle, code, insn.size, addr, 1, &decoded)) {
		snprintf(text->text, sizeof(text->text), "%s%s%s", decoded->mnemonic,
			 *decoded->op_str ? " " : "", decoded->op_str);
		cs_free(decoded, 1);
	}
#endif
	return insn.size;
}
