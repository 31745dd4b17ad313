// SPDX-License-Identifier: GPL-2.0-only
#include "capture/arch.h"
#include "ktraceprof/unwind/code.h"
#include "ktraceprof/unwind/moves.h"
#include "profile/paths.h"

#define MAX_CLOSURE 16
#define LONGEST_CALL 8

#define A64_SUB_SP_MASK 0xff8003ff
#define A64_SUB_SP 0xd10003ff
#define A64_SUB_SP_REG_MASK 0xffe0ffff /* sub sp, sp, xN */
#define A64_SUB_SP_REG 0xcb2063ff
#define A64_SET_FP_MASK 0xffc003ff
#define A64_SET_FP 0x910003fd

static u64 kt_read_pointer(const struct kt_process_view *view, u64 slot)
{
	u64 pointer = 0;

	kt_remote_read(&view->memory, slot, &pointer, sizeof(pointer));
	return pointer;
}

/*
 * If @addr is a PLT stub, returns its destination, or 0 if lazy binding has not resolved it yet.
 * Returns any other address unchanged.
 */
static u64 kt_resolve_stub(const struct kt_process_view *view, u64 addr)
{
	const struct kt_location stub = kt_locate(view, addr);
	const u8 *code;
	size_t size;

	if (strncmp(kt_function_name(&stub), ".plt", strlen(".plt")) != 0)
		return addr;
	size = kt_function_start(&stub) + stub.span->size - addr;
	code = kt_elf_bytes(stub.binary->file, addr - stub.bias, size);
	addr = kt_read_pointer(view, kt_decode_stub(kt_own_arch(), code, size, addr));
	return kt_locate(view, addr).span == stub.span ? 0 : addr;
}

static u64 kt_destination(const struct kt_process_view *view, const struct kt_instruction *insn)
{
	if (!insn->indirect)
		return kt_resolve_stub(view, insn->target);
	return insn->relative ? kt_read_pointer(view, insn->target) : 0;
}

/*
 * x86 code cannot be decoded backwards reliably, so the most common call lengths are tried first.
 */
bool kt_find_callee(const struct kt_process_view *view, u64 return_addr, u64 *callee)
{
	static const u8 sizes[] = { 5, 6, 2, 3, 4, 7, LONGEST_CALL };
	const struct kt_location site = kt_locate(view, return_addr - 1);
	struct kt_instruction insn;

	*callee = 0;
	for (size_t i = 0; site.binary && i < ARRAY_SIZE(sizes); i++) {
		if (!kt_decode_at(&site, return_addr - sizes[i], &insn) || insn.size != sizes[i] ||
		    insn.flow != KT_FLOW_CALL ||
		    (!insn.indirect && kt_locate(view, insn.target).image != site.image))
			continue;
		*callee = kt_destination(view, &insn);
		return true;
	}
	return site.image && !site.binary;
}

static bool kt_jumps_out(const struct kt_location *function, const struct kt_instruction *insn)
{
	return (insn->flow == KT_FLOW_JUMP || insn->flow == KT_FLOW_BRANCH) &&
	       (insn->indirect ||
		insn->target - kt_function_start(function) >= function->span->size);
}

/* The set of functions that are reachable from one function by tail calls. */
struct kt_jump_closure {
	u64 starts[MAX_CLOSURE];
	u32 count;
	bool incomplete; /* some destinations are unknown or did not fit */
};

static void kt_closure_add(struct kt_jump_closure *closure, const struct kt_process_view *view,
			   u64 addr)
{
	const struct kt_location function = kt_locate(view, addr);

	for (u32 i = 0; i < closure->count; i++) {
		if (closure->starts[i] == kt_function_start(&function))
			return;
	}
	if (function.span && closure->count < MAX_CLOSURE)
		closure->starts[closure->count++] = kt_function_start(&function);
	else
		closure->incomplete = true;
}

static void kt_closure_expand(struct kt_jump_closure *closure, const struct kt_process_view *view,
			      u32 index)
{
	const struct kt_location function = kt_locate(view, closure->starts[index]);

	kt_for_each_instruction(insn, &function) {
		if (kt_jumps_out(&function, &insn))
			kt_closure_add(closure, view, kt_destination(view, &insn));
	}
}

static enum kt_call_match kt_leads_to(const struct kt_process_view *view, u64 from, u64 start)
{
	struct kt_jump_closure closure = {};

	kt_closure_add(&closure, view, from);
	for (u32 i = 0; i < closure.count; i++) {
		if (closure.starts[i] == start)
			return KT_CALL_CERTAIN;
		kt_closure_expand(&closure, view, i);
	}
	return closure.incomplete ? KT_CALL_POSSIBLE : KT_CALL_IMPOSSIBLE;
}

static u64 kt_call_key(const struct kt_location *one, const struct kt_location *other, bool search)
{
	return kt_key(one->image * 2ULL + (search ? 1 : 0), one->offset,
		      (unsigned long)other->span);
}

enum kt_call_match kt_match_call(struct kt_unwinder *unwinder, const struct kt_process_view *view,
				 u64 return_addr, u64 addr)
{
	const struct kt_location site = kt_locate(view, return_addr - 1),
				 function = kt_locate(view, addr);
	const struct kt_location *called = &function;
	struct kt_instruction insn;
	u64 callee, key = kt_call_key(&site, called, false);
	enum kt_call_match match = kt_map_get(&unwinder->call_matches, key);

	if (match)
		return match;
	if (!site.binary)
		return site.image ? KT_CALL_POSSIBLE : KT_CALL_IMPOSSIBLE;
	if (!kt_find_callee(view, return_addr, &callee))
		match = KT_CALL_IMPOSSIBLE;
	else if (!callee || !function.span)
		match = KT_CALL_POSSIBLE;
	else
		match = kt_leads_to(view, callee, kt_function_start(&function));
	/*
	 * A call through a function pointer in memory proves nothing, as the pointer may have
	 * changed since.
	 */
	if (match == KT_CALL_IMPOSSIBLE && callee && !KT_ON_ARM64 &&
	    kt_decode_at(&site, return_addr - 6, &insn) && insn.flow == KT_FLOW_CALL &&
	    insn.relative)
		match = KT_CALL_POSSIBLE;
	*kt_map_at(&unwinder->call_matches, key) = match;
	return match;
}

static u64 kt_search_call(struct kt_unwinder *unwinder, const struct kt_process_view *view,
			  u64 caller, u64 addr)
{
	struct kt_jump_closure closure = {};

	kt_closure_add(&closure, view, caller);
	for (u32 i = 0; i < closure.count; i++) {
		const struct kt_location function = kt_locate(view, closure.starts[i]);

		kt_for_each_instruction(insn, &function) {
			if (insn.flow == KT_FLOW_CALL &&
			    kt_match_call(unwinder, view, insn.addr + insn.size, addr) ==
				    KT_CALL_CERTAIN)
				return insn.addr + insn.size;
		}
		kt_closure_expand(&closure, view, i);
	}
	return 0;
}

u64 kt_find_call(struct kt_unwinder *unwinder, const struct kt_process_view *view, u64 caller,
		 u64 addr)
{
	const struct kt_location from = kt_locate(view, caller), to = kt_locate(view, addr);
	u64 key = kt_call_key(&from, &to, true) + view->process;

	if (!kt_map_get(&unwinder->call_matches, key)) {
		u64 return_addr = kt_search_call(unwinder, view, caller, addr);

		*kt_map_at(&unwinder->call_matches, key) = return_addr + 1;
	}
	return kt_map_get(&unwinder->call_matches, key) - 1;
}

/*
 * Returns the ModRM byte of a 64-bit x86 instruction whose r/m field is one of the first eight
 * registers, and otherwise 0.
 */
static u8 kt_modrm(const struct kt_location *function, const struct kt_instruction *insn)
{
	const u8 *code = insn->modrm_at ? kt_elf_bytes(function->binary->file,
						       insn->addr - function->bias, insn->size) :
					  NULL;

	return code && (*code & 0xfb) == 0x48 ? code[insn->modrm_at] : 0;
}

/* Returns the bytes by which @insn grows the stack, or -1 if it sets the frame pointer. */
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

/*
 * Whether @insn aligns the stack pointer, or sets it from a register other than the frame pointer.
 */
static bool kt_resizes_frame(const struct kt_location *function, const struct kt_instruction *insn)
{
	u8 modrm = kt_modrm(function, insn);

	if (KT_ON_ARM64)
		return (insn->opcode & A64_SUB_SP_REG_MASK) == A64_SUB_SP_REG;
	return ((insn->opcode == 0x29 || insn->opcode == 0x89) && (modrm & 0xc7) == 0xc4 &&
		modrm != 0xec) ||
	       (insn->opcode == 0x83 && modrm == 0xe4);
}

/*
 * The offset of the instruction after the one that sets the frame pointer, or the function's size.
 */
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

bool kt_has_frame_pointer(struct kt_unwinder *unwinder, const struct kt_process_view *view,
			  u64 addr)
{
	const struct kt_location function = kt_locate(view, addr);
	u64 *setup = kt_map_at(&unwinder->fp_setups, (unsigned long)function.span);

	if (!*setup)
		*setup = kt_find_setup(&function);
	return addr - kt_function_start(&function) >= *setup;
}

bool kt_frame_size(const struct kt_process_view *view, u64 addr, u64 *size)
{
	const struct kt_location function = kt_locate(view, addr);
	s64 depth = 0, body_depth = 0;
	bool exact = true;

	kt_for_each_instruction(insn, &function) {
		const u8 *code = kt_elf_bytes(function.binary->file, insn.addr - function.bias,
					      insn.size);

		if (!code || insn.addr + insn.size > addr)
			break;
		if (insn.loads_sp || kt_resizes_frame(&function, &insn))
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

u64 kt_min_frame_size(struct kt_unwinder *unwinder, const struct kt_process_view *view, u64 addr)
{
	const struct kt_location function = kt_locate(view, addr);
	u64 *known = kt_map_at(&unwinder->min_frame_sizes, (unsigned long)function.span);
	u64 min_size = function.span ? 0 : KT_FRAME_VARIES;
	bool has_fp = false, past_prologue = false;

	if (*known)
		return *known - 1;
	kt_for_each_instruction(insn, &function) {
		s64 growth = kt_growth(&function, &insn);

		if (has_fp && insn.flow != KT_FLOW_ON)
			past_prologue = true;
		if (has_fp && !past_prologue && growth > 0)
			min_size += growth & ~KT_FRAME_VARIES;
		if (kt_resizes_frame(&function, &insn))
			min_size |= KT_FRAME_VARIES;
		/* Pushes after the allocation of the local variables are arguments of a call. */
		if (has_fp && growth > 0 && (KT_ON_ARM64 || insn.modrm_at))
			past_prologue = true;
		if (growth < 0)
			has_fp = true;
	}
	*known = min_size + 1;
	return min_size;
}
