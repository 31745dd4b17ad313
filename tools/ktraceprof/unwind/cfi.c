// SPDX-License-Identifier: GPL-2.0-only
#include "binary/compressed.h"
#include "ktraceprof/unwind/cfi.h"

#ifdef KT_WITH_LIBDW
#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_OPERANDS 8

struct kt_frame_rule {
	Dwarf_Frame *frame; /* NULL if there is none */
	bool signal;
	bool outermost;
	KT_VEC(struct kt_register_rule {
		u32 number;
		size_t count;
		const Dwarf_Op *ops; /* NULL if the operations are in @inline_ops */
		Dwarf_Op inline_ops[3];
	}) saved_registers;
};

struct kt_frame_table {
	Dwarf_CFI *loaded;
	Dwarf *debug; /* some compilers write only .debug_frame */
	struct kt_map by_addr;
	KT_VEC(struct kt_frame_rule) rules;
};

struct kt_dwarf_machine {
	struct kt_stack *stack;
	const struct kt_registers *registers;
	u64 cfa;
	u64 operands[MAX_OPERANDS];
	u32 count;
	bool missing_register; /* the expression has needed a register whose value is unknown */
};

void kt_frame_table_destroy(struct kt_frame_table *table)
{
	if (!table)
		return;
	kt_vec_for_each(rule, &table->rules) {
		free(rule->frame);
		free(rule->saved_registers.items);
	}
	dwarf_cfi_end(table->loaded);
	dwarf_end(table->debug);
	kt_map_destroy(&table->by_addr);
	free(table->rules.items);
	free(table);
}

/* A register without a rule keeps its value, as compilers assume. */
static struct kt_frame_rule kt_read_rule(struct kt_frame_table *table, struct kt_binary *binary,
					 u64 addr)
{
	struct kt_frame_rule rule = {};
	GElf_Shdr header;

	if (dwarf_cfi_addrframe(table->loaded, addr, &rule.frame)) {
		if (!table->debug && kt_elf_section(binary->file, ".debug_frame", &header)) {
			kt_binary_unpack(binary, binary->file);
			table->debug = dwarf_begin_elf(binary->file, DWARF_C_READ, NULL);
		}
		if (dwarf_cfi_addrframe(dwarf_getcfi(table->debug), addr, &rule.frame))
			return (struct kt_frame_rule){};
	}
	dwarf_frame_info(rule.frame, NULL, NULL, &rule.signal);
	for (u32 number = 0; number <= KT_RA; number++) {
		struct kt_register_rule saved = { number };
		Dwarf_Op *ops;

		if (number == KT_SP || dwarf_frame_register(rule.frame, (int)number,
							    saved.inline_ops, &ops, &saved.count))
			continue;
		rule.outermost = number == KT_RA && !saved.count && ops;
		saved.ops = ops == saved.inline_ops ? NULL : ops;
		if (saved.count)
			kt_vec_push(&rule.saved_registers, saved);
	}
	return rule;
}

static const struct kt_frame_rule *kt_find_rule(struct kt_unwinder *unwinder,
						const struct kt_location *location, u64 addr)
{
	struct kt_frame_table *table;
	u64 *known;

	while (unwinder->tables.count <= location->image)
		kt_vec_push(&unwinder->tables, NULL);
	table = unwinder->tables.items[location->image];
	if (!table) {
		table = unwinder->tables.items[location->image] = kt_alloc(1, sizeof(*table));
		table->loaded = dwarf_getcfi_elf(location->binary->file);
	}
	addr -= location->bias;
	known = kt_map_at(&table->by_addr, addr);
	if (!*known) {
		kt_vec_push(&table->rules, kt_read_rule(table, location->binary, addr));
		*known = table->rules.count;
	}
	return &table->rules.items[*known - 1];
}

static bool kt_push(struct kt_dwarf_machine *machine, u64 value)
{
	if (machine->count == MAX_OPERANDS)
		return false;
	machine->operands[machine->count++] = value;
	return true;
}

static bool kt_push_register(struct kt_dwarf_machine *machine, u64 number, u64 offset)
{
	if (!KT_ON_ARM64 && number == KT_RA)
		return kt_push(machine, machine->registers->pc + offset);
	machine->missing_register = number >= KT_REGISTERS ||
				    !(machine->registers->known & BIT(number));
	return !machine->missing_register &&
	       kt_push(machine, machine->registers->value[number] + offset);
}

static bool kt_combine(u8 atom, u64 *left, u64 right)
{
	if (atom == DW_OP_plus || atom == DW_OP_minus)
		*left += atom == DW_OP_plus ? right : -right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl)
		*left <<= right % 64;
	else if (atom == DW_OP_ge)
		*left = (s64)*left >= (s64)right;
	else
		return false;
	return true;
}

/* Supports only the DWARF operations that compilers, linkers and glibc emit in CFI. */
static bool kt_operate(struct kt_dwarf_machine *machine, const Dwarf_Op *op)
{
	u64 *top = machine->operands + machine->count;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return kt_push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return kt_push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return kt_push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return kt_push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return kt_push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return kt_push_register(machine, op->number, 0);
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		return machine->count && kt_combine(DW_OP_plus, top - 1, op->number);
	case DW_OP_deref:
		return machine->count && kt_stack_word(machine->stack, top[-1], top - 1);
	default:
		return machine->count-- > 1 && kt_combine(op->atom, top - 2, top[-1]);
	}
}

static bool kt_evaluate(struct kt_dwarf_machine *machine, const Dwarf_Op *ops, size_t count,
			u64 *value)
{
	machine->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!kt_operate(machine, &ops[i]))
			return false;
	}
	if (machine->count)
		*value = machine->operands[machine->count - 1];
	return machine->count;
}

static bool kt_restore(struct kt_dwarf_machine *machine, const struct kt_register_rule *saved,
		       u64 *value)
{
	const Dwarf_Op *ops = saved->ops ?: saved->inline_ops;
	u8 last = ops[saved->count - 1].atom;

	return kt_evaluate(machine, ops, saved->count, value) &&
	       (last == DW_OP_stack_value || last == DW_OP_regx ||
		kt_stack_word(machine->stack, *value, value));
}

enum kt_unwind_result kt_unwind_by_cfi(struct kt_unwinder *unwinder, struct kt_stack *stack,
				       u64 addr, struct kt_registers *registers)
{
	const struct kt_location location = kt_locate(&stack->view, addr);
	const struct kt_frame_rule *rule = location.binary ?
						   kt_find_rule(unwinder, &location, addr) :
						   NULL;
	const struct kt_registers callee = *registers;
	struct kt_dwarf_machine machine = { stack, &callee };
	Dwarf_Op *ops;
	size_t count;

	if (location.binary && gelf_getclass(location.binary->file) != ELFCLASS64)
		return KT_UNWIND_FAILED;
	if (!rule || !rule->frame)
		return KT_UNWIND_NO_RULE;
	if (rule->outermost)
		return KT_UNWIND_OUTERMOST;
	if (dwarf_frame_cfa(rule->frame, &ops, &count) ||
	    !kt_evaluate(&machine, ops, count, &machine.cfa))
		return machine.missing_register ? KT_UNWIND_NO_FRAME : KT_UNWIND_FAILED;
	kt_vec_for_each(saved, &rule->saved_registers) {
		registers->known &= ~BIT(saved->number);
		if (kt_restore(&machine, saved, &registers->value[saved->number]))
			registers->known |= BIT(saved->number);
		else if (saved->number == KT_RA && !machine.missing_register)
			return KT_UNWIND_FAILED;
	}
	kt_set_register(registers, KT_SP, machine.cfa);
	if (!(registers->known & BIT(KT_RA)))
		return KT_UNWIND_NO_RETURN;
	registers->pc = registers->value[KT_RA];
	return rule->signal ? KT_UNWOUND_SIGNAL : KT_UNWOUND_CALL;
}
#else
void kt_frame_table_destroy(struct kt_frame_table *table)
{
}

enum kt_unwind_result kt_unwind_by_cfi(struct kt_unwinder *unwinder, struct kt_stack *stack,
				       u64 addr, struct kt_registers *registers)
{
	return KT_UNWIND_NO_RULE;
}
#endif
