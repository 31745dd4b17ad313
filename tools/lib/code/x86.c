// SPDX-License-Identifier: GPL-2.0-only
#include "code/decode.h"

#define REX_B 0x1
#define REGISTER_SP 4
#define REGISTER_BP 5
#define DWARF_BP 6
#define DWARF_SP 7
#define REX_R 4
#define REX_W 0x8
#define MAP_0F 0x100

/*
 * What follows each opcode. m: ModRM; b, w, e: 1, 2 or 3 bytes; z: 2 or 4; v: 2, 4 or 8;
 * o: an address; j, J: a distance of 1 or 4; B, Z: ModRM, then b or z; g, G: the same,
 * but only for "test". p is a prefix, * an escape, and x is invalid.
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
			    /* Behind 0F. */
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
	u8 bytes[4 * KT_MAX_INSTRUCTION]; /* zeros behind the code spare each read a check */
	u32 at;
	u8 rex;
	bool short_operand, short_address, vector;
};

static s64 kt_take(struct kt_reader *reader, u32 size)
{
	u64 value = 0;

	memcpy(&value, reader->bytes + reader->at, size);
	reader->at += size;
	return size ? kt_sign_extend(value, 8 * size) : 0;
}

/* Returns the opcode's map. */
static u32 kt_take_escape(struct kt_reader *reader, struct kt_instruction *insn)
{
	const u8 *bytes = reader->bytes + reader->at;
	u32 size = *bytes == 0xc5 ? 2 : *bytes == 0xc4 ? 3 : 4;

	if (*bytes == 0x0f) {
		size = forms[MAP_0F + bytes[1]] == '*' ? 2 : 1;
		reader->at += size;
		return size == 1 ? 1 : bytes[1] == 0x38 ? 2 : 3;
	}
	reader->at += size;
	reader->vector = true;
	reader->rex = size > 2 && !(bytes[1] & 0x20) ? REX_B : 0;
	insn->vector_register = ~bytes[size == 2 ? 1 : 2] >> 3 & 15;
	return size == 2 ? 1 : bytes[1] & (size == 3 ? 31 : 7);
}

static char kt_form_of(u32 opcode, bool vector)
{
	u32 map = opcode >> 8;

	if (map <= 1 && !(vector && !map))
		return (char)(vector && forms[opcode] == 'x' ? 'm' : forms[opcode]);
	return (char)(map == 3 ? 'B' : map == 2 || map == 5 || map == 6 ? 'm' : 'x');
}

static void kt_take_operand(struct kt_reader *reader, struct kt_instruction *insn)
{
	static const u8 in_dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	u8 modrm = reader->bytes[reader->at], mode = modrm >> 6, base = modrm & 7;
	bool indexed = base == 4;

	insn->modrm_at = reader->at++;
	if (mode == 3)
		return;
	if (indexed)
		base = reader->bytes[reader->at++] & 7;
	if (mode || base != 5)
		insn->base = reader->rex & REX_B ? 8 + base : in_dwarf[base];
	else
		insn->relative = !indexed;
	insn->displacement = kt_take(reader, mode == 1 ? 1 : mode || base == 5 ? 4 : 0);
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
	return form == 'J' ? 4 : form == 'e' ? 3 : form == 'w' ? 2 : 0;
}

static void kt_classify(struct kt_instruction *insn, char form, u8 modrm)
{
	u32 opcode = insn->opcode, reg = modrm >> 3 & 7;

	if (form == 'j' || form == 'J') {
		insn->flow = opcode == 0xe8		      ? KT_FLOW_CALL :
			     opcode == 0xe9 || opcode == 0xeb ? KT_FLOW_JUMP :
								KT_FLOW_BRANCH;
		insn->target = insn->addr + insn->size + insn->immediate;
	} else if (opcode == 0xff && reg >= 2 && reg <= 5) {
		insn->flow = reg < 4 ? KT_FLOW_CALL : KT_FLOW_JUMP;
		insn->indirect = true;
		insn->bound |= reg & 1;
	} else if (opcode <= 0xff && opcode && strchr("\xc2\xc3\xca\xcb\xcf", (int)opcode)) {
		insn->flow = KT_FLOW_RETURN;
		insn->indirect = true;
		insn->bound = opcode != 0xc3;
	} else if (opcode == MAP_0F + 0x05 || (opcode == 0xcd && (u8)insn->immediate == 0x80)) {
		insn->flow = KT_FLOW_SYSCALL;
	} else if (opcode == 0xcc || opcode == 0xcd || opcode == 0xf1 || opcode == 0xf4 ||
		   opcode == MAP_0F + 0x0b || opcode == MAP_0F + 0x34) {
		insn->flow = KT_FLOW_TRAP;
	} else {
		/* xbegin */
		insn->bound |= opcode == 0xc7 && modrm == 0xf8;
	}
}

/* mov, xchg, pop and lea can do that. The forms that use %rsp or %rbp stay within the frame. */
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

bool kt_decode_x86(struct kt_instruction *insn, const u8 *code, size_t room, u64 addr)
{
	struct kt_reader reader = {};
	u8 modrm = 0;
	char form;

	room = KT_MIN(room, KT_MAX_INSTRUCTION);
	memcpy(reader.bytes, code, room);
	*insn = (struct kt_instruction){ .addr = addr, .base = KT_NO_REGISTER };
	for (u8 byte; forms[byte = reader.bytes[reader.at]] == 'p'; reader.at++) {
		reader.rex = byte >> 4 == 4 ? byte : 0;
		reader.short_operand |= byte == 0x66;
		reader.short_address |= byte == 0x67;
	}
	insn->prefixes = reader.at;
	if (forms[reader.bytes[reader.at]] == '*')
		insn->opcode = kt_take_escape(&reader, insn) << 8;
	insn->opcode |= reader.bytes[reader.at++];
	form = kt_form_of(insn->opcode, reader.vector);
	if (strchr("mBZgG", form)) {
		modrm = reader.bytes[reader.at];
		kt_take_operand(&reader, insn);
	}
	insn->immediate = kt_take(&reader, kt_immediate_size(&reader, form, modrm >> 3 & 7));
	insn->size = reader.at;
	if (insn->relative)
		insn->target = addr + insn->size + insn->displacement;
	insn->bound = insn->relative && reader.short_address;
	if (!reader.vector) {
		kt_classify(insn, form, modrm);
		insn->loads_sp = kt_loads_sp(insn, reader.rex, modrm);
	}
	/* AMD's XOP hides behind "pop". */
	return reader.at <= room && form != 'x' && !(insn->opcode == 0x8f && modrm & 0x38);
}
