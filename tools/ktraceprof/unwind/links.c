// SPDX-License-Identifier: GPL-2.0-only
/* What the code tells of a frame: whom a call calls, and how large the frame is. */
#include "moves.h"
#include "profile/paths.h"

#define MAX_REACH 16
#define LONGEST_CALL 8

#define A64_SUB_SP_MASK 0xff8003ff
#define A64_SUB_SP 0xd10003ff
#define A64_STRETCH_MASK 0xffe0ffff /* sub sp, sp, xN */
#define A64_STRETCH 0xcb2063ff
#define A64_SET_FP_MASK 0xffc003ff
#define A64_SET_FP 0x910003fd

static u64 kt_read_pointer(const struct kt_target *target, u64 slot)
{
	u64 pointer = 0;

	kt_read_memory(target, slot, &pointer, sizeof(pointer));
	return pointer;
}

/* Where the stub of a linkage table leads. 0 if that is not settled, and any other address as it is. */
static u64 kt_behind_stub(const struct kt_target *target, u64 addr)
{
	const struct kt_location stub = kt_locate(target, addr);
	const u8 *code;
	size_t size;

	if (strncmp(kt_function_name(&stub), ".plt", strlen(".plt")) != 0)
		return addr;
	size = kt_function_start(&stub) + stub.span->size - addr;
	code = kt_elf_bytes(stub.binary->file, addr - stub.bias, size);
	addr = kt_read_pointer(target, kt_decode_stub(kt_own_arch(), code, size, addr));
	return kt_locate(target, addr).span == stub.span ? 0 : addr;
}

static u64 kt_destination(const struct kt_target *target, const struct kt_instruction *insn)
{
	if (!insn->indirect)
		return kt_behind_stub(target, insn->target);
	return insn->relative ? kt_read_pointer(target, insn->target) : 0;
}

/* x86's code cannot be read backwards for sure, so the commonest lengths are tried first. */
bool kt_find_callee(const struct kt_target *target, u64 back, u64 *callee)
{
	static const u8 sizes[] = { 5, 6, 2, 3, 4, 7, LONGEST_CALL };
	const struct kt_location site = kt_locate(target, back - 1);
	struct kt_instruction insn;

	*callee = 0;
	for (size_t i = 0; site.binary && i < ARRAY_SIZE(sizes); i++) {
		if (!kt_decode_at(&site, back - sizes[i], &insn) || insn.size != sizes[i] ||
		    insn.flow != KT_FLOW_CALL ||
		    (!insn.indirect && kt_locate(target, insn.target).image != site.image))
			continue;
		*callee = kt_destination(target, &insn);
		return true;
	}
	return site.image && !site.binary;
}

static bool kt_leaves(const struct kt_location *function, const struct kt_instruction *insn)
{
	return (insn->flow == KT_FLOW_JUMP || insn->flow == KT_FLOW_BRANCH) &&
	       (insn->indirect ||
		insn->target - kt_function_start(function) >= function->span->size);
}

/* The functions that one call may end up in, by jumps. */
struct kt_reach {
	u64 starts[MAX_REACH];
	u32 count;
	bool open; /* there may be others */
};

static void kt_reach_add(struct kt_reach *reach, const struct kt_target *target, u64 addr)
{
	const struct kt_location function = kt_locate(target, addr);

	for (u32 i = 0; i < reach->count; i++) {
		if (reach->starts[i] == kt_function_start(&function))
			return;
	}
	if (function.span && reach->count < MAX_REACH)
		reach->starts[reach->count++] = kt_function_start(&function);
	else
		reach->open = true;
}

static void kt_reach_on(struct kt_reach *reach, const struct kt_target *target, u32 index)
{
	const struct kt_location function = kt_locate(target, reach->starts[index]);

	kt_for_each_instruction(insn, &function) {
		if (kt_leaves(&function, &insn))
			kt_reach_add(reach, target, kt_destination(target, &insn));
	}
}

static enum kt_call_link kt_leads_to(const struct kt_target *target, u64 from, u64 start)
{
	struct kt_reach reach = {};

	kt_reach_add(&reach, target, from);
	for (u32 i = 0; i < reach.count; i++) {
		if (reach.starts[i] == start)
			return KT_LINK_SURE;
		kt_reach_on(&reach, target, i);
	}
	return reach.open ? KT_LINK_POSSIBLE : KT_LINK_NO;
}

static u64 kt_link_key(const struct kt_location *one, const struct kt_location *other, bool search)
{
	return kt_key(one->image * 2ULL + search, one->offset, (unsigned long)other->span);
}

enum kt_call_link kt_check_link(struct kt_unwinder *unwinder, const struct kt_target *target,
				u64 back, u64 addr)
{
	const struct kt_location site = kt_locate(target, back - 1),
				 function = kt_locate(target, addr);
	const struct kt_location *called = &function;
	struct kt_instruction insn;
	u64 callee, key = kt_link_key(&site, called, false);
	enum kt_call_link link = kt_map_get(&unwinder->links, key);

	if (link || !site.binary)
		return link ?: site.image ? KT_LINK_POSSIBLE : KT_LINK_NO;
	if (!kt_find_callee(target, back, &callee))
		link = KT_LINK_NO;
	else if (!callee || !function.span)
		link = KT_LINK_POSSIBLE;
	else
		link = kt_leads_to(target, callee, kt_function_start(&function));
	/* A pointer in a variable may have changed since the call. */
	if (link == KT_LINK_NO && callee && !KT_ON_ARM64 && kt_decode_at(&site, back - 6, &insn) &&
	    insn.flow == KT_FLOW_CALL && insn.relative)
		link = KT_LINK_POSSIBLE;
	*kt_map_at(&unwinder->links, key) = link;
	return link;
}

static u64 kt_search_call(struct kt_unwinder *unwinder, const struct kt_target *target, u64 caller,
			  u64 addr)
{
	struct kt_reach reach = {};

	kt_reach_add(&reach, target, caller);
	for (u32 i = 0; i < reach.count; i++) {
		const struct kt_location function = kt_locate(target, reach.starts[i]);

		kt_for_each_instruction(insn, &function) {
			if (insn.flow == KT_FLOW_CALL &&
			    kt_check_link(unwinder, target, insn.addr + insn.size, addr) ==
				    KT_LINK_SURE)
				return insn.addr + insn.size;
		}
		kt_reach_on(&reach, target, i);
	}
	return 0;
}

u64 kt_find_call(struct kt_unwinder *unwinder, const struct kt_target *target, u64 caller, u64 addr)
{
	const struct kt_location from = kt_locate(target, caller), to = kt_locate(target, addr);
	u64 key = kt_link_key(&from, &to, true) + target->process;

	if (!kt_map_get(&unwinder->links, key)) {
		u64 back = kt_search_call(unwinder, target, caller, addr);

		*kt_map_at(&unwinder->links, key) = back + 1;
	}
	return kt_map_get(&unwinder->links, key) - 1;
}

/* Of an x86 instruction on 64 bits of one of the first eight registers. Else 0. */
static u8 kt_modrm(const struct kt_location *function, const struct kt_instruction *insn)
{
	const u8 *code = insn->modrm_at ? kt_elf_bytes(function->binary->file,
						       insn->addr - function->bias, insn->size) :
					  NULL;

	return code && (*code & 0xfb) == 0x48 ? code[insn->modrm_at] : 0;
}

/* How far it moves the stack pointer down, or -1 if it makes the frame pointer. */
static s64 kt_growth(const struct kt_location *function, const struct kt_instruction *insn)
{
	u8 modrm = kt_modrm(function, insn);

	if (KT_ON_ARM64 && (insn->opcode & A64_SUB_SP_MASK) == A64_SUB_SP)
		return (s64)(insn->opcode >> 10 & 0xfff) << (insn->opcode & BIT(22) ? 12 : 0);
	if (KT_ON_ARM64)
		return (insn->opcode & A64_SET_FP_MASK) == A64_SET_FP ? -1 : 0;
	if (insn->opcode == 0x53 || (insn->opcode >= 0x54 && insn->opcode <= 0x57 &&
				     insn->prefixes)) /* push rbx, r12 to r15 */
		return 8;
	if ((insn->opcode == 0x81 || insn->opcode == 0x83) && modrm == 0xec) /* sub $n, %rsp */
		return KT_MAX(insn->immediate, 0);
	return insn->opcode == 0x89 && modrm == 0xe5 ? -1 : 0;
}

/* Whether it sets the stack pointer by a register other than the frame pointer, or aligns it. */
static bool kt_stretches(const struct kt_location *function, const struct kt_instruction *insn)
{
	u8 modrm = kt_modrm(function, insn);

	if (KT_ON_ARM64)
		return (insn->opcode & A64_STRETCH_MASK) == A64_STRETCH;
	return ((insn->opcode == 0x29 || insn->opcode == 0x89) && (modrm & 0xc7) == 0xc4 &&
		modrm != 0xec) ||
	       (insn->opcode == 0x83 && modrm == 0xe4);
}

/* The offset of the instruction after the one that sets the frame pointer, or the function's size. */
static u64 kt_find_setup(const struct kt_location *function)
{
	kt_for_each_instruction(insn, function) {
		const u8 *code = kt_elf_bytes(function->binary->file, insn.addr - function->bias,
					      insn.size);

		if (code && kt_move_of(&insn, code).kind == KT_MOVE_SET_FP)
			return insn.addr + insn.size - kt_function_start(function);
	}
	return function->span->size;
}

bool kt_has_frame_pointer(struct kt_unwinder *unwinder, const struct kt_target *target, u64 addr)
{
	const struct kt_location function = kt_locate(target, addr);
	u64 *setup = kt_map_at(&unwinder->setups, (unsigned long)function.span);

	if (!*setup)
		*setup = kt_find_setup(&function);
	return addr - kt_function_start(&function) >= *setup;
}

bool kt_frame_size(const struct kt_target *target, u64 addr, u64 *size)
{
	const struct kt_location function = kt_locate(target, addr);
	s64 depth = 0, body_depth = 0;
	bool exact = true;

	kt_for_each_instruction(insn, &function) {
		const u8 *code = kt_elf_bytes(function.binary->file, insn.addr - function.bias,
					      insn.size);

		if (!code || insn.addr + insn.size > addr)
			break;
		if (insn.loads_sp || kt_stretches(&function, &insn))
			exact = false;
		depth -= kt_move_of(&insn, code).bytes;
		/* The code after an epilogue is reached by a branch from the function's body. */
		if (insn.flow == KT_FLOW_RETURN || (insn.flow == KT_FLOW_JUMP && !depth))
			depth = body_depth;
		else if (insn.flow != KT_FLOW_ON)
			body_depth = depth;
	}
	*size = KT_MAX(depth, 0);
	return exact && depth >= 0;
}

u64 kt_frame_floor(struct kt_unwinder *unwinder, const struct kt_target *target, u64 addr)
{
	const struct kt_location function = kt_locate(target, addr);
	u64 *known = kt_map_at(&unwinder->floors, (unsigned long)function.span);
	u64 floor = function.span ? 0 : KT_FRAME_VARIES;
	bool framed = false, built = false;

	if (*known)
		return *known - 1;
	kt_for_each_instruction(insn, &function) {
		s64 growth = kt_growth(&function, &insn);

		built |= framed && insn.flow != KT_FLOW_ON;
		floor += framed && !built && growth > 0 ? growth & ~KT_FRAME_VARIES : 0;
		floor |= kt_stretches(&function, &insn) ? KT_FRAME_VARIES : 0;
		/* What is pushed behind the room for its variables is a callee's argument. */
		built |= framed && growth > 0 && (KT_ON_ARM64 || insn.modrm_at);
		framed |= growth < 0;
	}
	*known = floor + 1;
	return floor;
}
