// SPDX-License-Identifier: GPL-2.0-only
#include "code/x86.h"

#define REX_B 0x1
#define REGISTER_SP 4
#define REGISTER_BP 5
#define DWARF_BP 6
#define DWARF_SP 7
#define REX_R 4
#define REX_W 0x8
#define MAP_0F 0x100

/*
 * The form of each opcode, which says what follows the opcode byte:
 *
 *	.	nothing
 *	m	a ModRM byte
 *	b, w, e	an immediate of 1, 2 or 3 bytes
 *	z	an immediate of 2 or 4 bytes, by operand size
 *	v	an immediate of 2, 4 or 8 bytes, by operand size
 *	o	an absolute address
 *	j, J	a branch offset of 1 or 4 bytes
 *	B, Z	a ModRM byte, and then b or z
 *	g, G	like B and Z, but only "test" has the immediate
 *
 * p marks a prefix, * an escape to another opcode map, and x an invalid opcode.
 */
static const char forms[] = "mmmmbzxxmmmmbzx*"
			    "mmmmbzxxmmmmbzxx"
			    "mmmmbzpxmmmmbzpx"
			    "mmmmbzpxmmmmbzpx"
			    "pppppppppppppppp"
			    "................"
			    "xx*mppppzZbB...."
			    "jjjjjjjjjjjjjjjj"
			    "BZxBmmmmmmmmmmmm"
			    "..........x....."
			    "oooo....bz......"
			    "bbbbbbbbvvvvvvvv"
			    "BBw.**BZe.w..bx."
			    "mmmmxxx.mmmmmmmm"
			    "jjjjbbbbJJxj...."
			    "p.pp..gG......mm"
			    /* The two-byte opcodes, after 0F. */
			    "mmmmx.....x.xm.B"
			    "mmmmmmmmmmmmmmmm"
			    "mmmmxxxxmmmmmmmm"
			    "......x.*x*xxxxx"
			    "mmmmmmmmmmmmmmmm"
			    "mmmmmmmmmmmmmmmm"
			    "mmmmmmmmmmmmmmmm"
			    "BBBBmmm.xmxxmmmm"
			    "JJJJJJJJJJJJJJJJ"
			    "mmmmmmmmmmmmmmmm"
			    "...mBmxx...mBmmm"
			    "mmmmmmmmmmBmmmmm"
			    "mmBmBBBm........"
			    "mmmmmmmmmmmmmmmm"
			    "mmmmmmmmmmmmmmmm"
			    "mmmmmmmmmmmmmmmm";

struct kt_reader {
	u8 bytes[4 * KT_MAX_INSTRUCTION]; /* zero-padded, so that reads need no bounds check */
	u32 at;
	u8 rex;
	bool short_operand, short_address, vector;
};

static s64 kt_read_signed(struct kt_reader *reader, u32 size)
{
	u64 value = 0;

	memcpy(&value, reader->bytes + reader->at, size);
	reader->at += size;
	return size ? kt_sign_extend(value, 8 * size) : 0;
}

/* Consumes a 0F escape, or a VEX or EVEX prefix. Returns the number of the opcode map. */
static u32 kt_read_escape(struct kt_reader *reader, struct kt_instruction *insn)
{
	const u8 *bytes = reader->bytes + reader->at;

	if (*bytes == 0x0f && forms[MAP_0F + bytes[1]] != '*') {
		reader->at += 1;
		return 1;
	}
	if (*bytes == 0x0f) { /* 0F 38 or 0F 3A */
		reader->at += 2;
		return bytes[1] == 0x38 ? 2 : 3;
	}

	reader->vector = true;
	if (*bytes == 0xc5) { /* two-byte VEX */
		reader->at += 2;
		reader->rex = 0;
		insn->vector_register = ~bytes[1] >> 3 & 15;
		return 1;
	}
	reader->rex = bytes[1] & 0x20 ? 0 : REX_B;
	insn->vector_register = ~bytes[2] >> 3 & 15;
	if (*bytes == 0xc4) { /* three-byte VEX */
		reader->at += 3;
		return bytes[1] & 31;
	}
	reader->at += 4; /* EVEX */
	return bytes[1] & 7;
}

static char kt_form_of(u32 opcode, bool vector)
{
	switch (opcode >> 8) {
	case 0:
		if (vector)
			return 'x';
		return forms[opcode];
	case 1:
		if (vector && forms[opcode] == 'x')
			return 'm';
		return forms[opcode];
	case 2:
	case 5:
	case 6:
		return 'm';
	case 3:
		return 'B';
	default:
		return 'x';
	}
}

static void kt_read_operand(struct kt_reader *reader, struct kt_instruction *insn)
{
	static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	u8 modrm = reader->bytes[reader->at], mode = modrm >> 6, base = modrm & 7;
	bool has_sib = base == 4;

	insn->modrm_at = reader->at++;
	if (mode == 3)
		return;
	if (has_sib)
		base = reader->bytes[reader->at++] & 7;
	if (mode || base != 5)
		insn->base = reader->rex & REX_B ? 8 + base : dwarf_numbers[base];
	else
		insn->relative = !has_sib;
	if (mode == 1)
		insn->displacement = kt_read_signed(reader, 1);
	else if (mode == 2 || base == 5)
		insn->displacement = kt_read_signed(reader, 4);
}

static u32 kt_immediate_size(const struct kt_reader *reader, char form, u8 reg)
{
	u32 operand = reader->short_operand && !(reader->rex & REX_W) ? 2 : 4;

	if (strchr("bBj", form) || (form == 'g' && reg < 2))
		return 1;
	if (strchr("zZ", form) || (form == 'G' && reg < 2))
		return operand;
	if (form == 'v')
		return reader->rex & REX_W ? 8 : operand;
	if (form == 'o')
		return reader->short_address ? 4 : 8;
	if (form == 'J')
		return 4;
	if (form == 'e')
		return 3;
	return form == 'w' ? 2 : 0;
}

static void kt_classify(struct kt_instruction *insn, char form, u8 modrm)
{
	u32 opcode = insn->opcode, reg = modrm >> 3 & 7;

	if (form == 'j' || form == 'J') {
		if (opcode == 0xe8)
			insn->flow = KT_FLOW_CALL;
		else if (opcode == 0xe9 || opcode == 0xeb)
			insn->flow = KT_FLOW_JUMP;
		else
			insn->flow = KT_FLOW_BRANCH;
		insn->target = insn->addr + insn->size + insn->immediate;
	} else if (opcode == 0xff && reg >= 2 && reg <= 5) {
		insn->flow = reg < 4 ? KT_FLOW_CALL : KT_FLOW_JUMP;
		insn->indirect = true;
		if (reg & 1) /* a far call or jump */
			insn->bound = true;
	} else if (opcode <= 0xff && opcode && strchr("\xc2\xc3\xca\xcb\xcf", (int)opcode)) {
		insn->flow = KT_FLOW_RETURN;
		insn->indirect = true;
		insn->bound = opcode != 0xc3;
	} else if (opcode == MAP_0F + 0x05 || (opcode == 0xcd && (u8)insn->immediate == 0x80)) {
		insn->flow = KT_FLOW_SYSCALL;
	} else if (opcode == 0xcc || opcode == 0xcd || opcode == 0xf1 || opcode == 0xf4 ||
		   opcode == MAP_0F + 0x0b || opcode == MAP_0F + 0x34) {
		insn->flow = KT_FLOW_TRAP;
	} else if (opcode == 0xc7 && modrm == 0xf8) { /* xbegin */
		insn->bound = true;
	}
}

/*
 * Whether a pop, xchg, mov or lea loads %rsp with what may be another stack. A value derived from
 * %rsp or %rbp does not count, because it stays within the current frame.
 */
static bool kt_loads_sp(const struct kt_instruction *insn, u8 rex, u8 modrm)
{
	u32 reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
	u32 other = (modrm & 7) | (rex & REX_B ? 8 : 0);
	bool registers = modrm >> 6 == 3;

	switch (insn->opcode) {
	case 0x5c:
	case 0x94:
		return !(rex & REX_B);
	case 0x87:
		return reg == REGISTER_SP || (registers && other == REGISTER_SP);
	case 0x89:
		return registers && other == REGISTER_SP && reg != REGISTER_BP;
	case 0x8b:
		return reg == REGISTER_SP && !(registers && other == REGISTER_BP);
	case 0x8d:
		return reg == REGISTER_SP && insn->base != DWARF_SP && insn->base != DWARF_BP;
	default:
		return false;
	}
}

bool kt_decode_x86(struct kt_instruction *insn, const u8 *code, size_t size, u64 addr)
{
	struct kt_reader reader = {};
	u8 modrm = 0;
	char form;

	size = KT_MIN(size, KT_MAX_INSTRUCTION);
	memcpy(reader.bytes, code, size);
	*insn = (struct kt_instruction){ .addr = addr, .base = KT_NO_REGISTER };
	for (u8 byte; forms[byte = reader.bytes[reader.at]] == 'p'; reader.at++) {
		reader.rex = byte >> 4 == 4 ? byte : 0;
		if (byte == 0x66)
			reader.short_operand = true;
		else if (byte == 0x67)
			reader.short_address = true;
	}
	insn->prefixes = reader.at;
	if (forms[reader.bytes[reader.at]] == '*')
		insn->opcode = kt_read_escape(&reader, insn) << 8;
	insn->opcode |= reader.bytes[reader.at++];
	form = kt_form_of(insn->opcode, reader.vector);
	if (strchr("mBZgG", form)) {
		modrm = reader.bytes[reader.at];
		kt_read_operand(&reader, insn);
	}
	insn->immediate = kt_read_signed(&reader, kt_immediate_size(&reader, form, modrm >> 3 & 7));
	insn->size = reader.at;
	if (insn->relative)
		insn->target = addr + insn->size + insn->displacement;
	insn->bound = insn->relative && reader.short_address;
	if (!reader.vector) {
		kt_classify(insn, form, modrm);
		insn->loads_sp = kt_loads_sp(insn, reader.rex, modrm);
	}
	/* 8F is "pop" only if ModRM's reg field is 0. Otherwise it is AMD's XOP prefix. */
	return reader.at <= size && form != 'x' && !(insn->opcode == 0x8f && modrm & 0x38);
}
