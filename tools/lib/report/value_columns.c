// SPDX-License-Identifier: GPL-2.0-only
#include "report/value_columns.h"
#include "types/syscalls.h"
#include "types/value.h"

static bool kt_has_returned(const struct kt_row *row)
{
	return kt_has_field(row->record, KT_FIELD_RETVAL) &&
	       kt_field(row->record, KT_FIELD_TAG) & KT_TAG_RETURNED;
}

static bool kt_is_syscall(const struct kt_row *row)
{
	return kt_record_info(row->record)->syscall;
}

/* For a system call, older captures have the prototype of its wrapper, which is not what is recorded. */
const struct kt_prototype *kt_row_signature(const struct kt_row *row)
{
	const struct kt_place *place = kt_row_function(row);
	bool of_syscall;

	if (!place || !place->prototype)
		return NULL;
	of_syscall = place->prototype->flags & KT_PROTOTYPE_SYSCALL;
	return of_syscall == kt_is_syscall(row) ? place->prototype : NULL;
}

u32 kt_row_registers(const struct kt_row *row)
{
	u32 count = KT_MIN(row->capture->trace.settings.args,
			   kt_record_info(row->record)->max_args);
	u32 mask = row->arch->nargs_mask, aux;

	if (!kt_is_call(row->record))
		return count;
	count -= KT_MIN(count, (kt_field(row->record, KT_FIELD_TAG) & KT_TAG_TRIMMED) >>
				       KT_TAG_TRIMMED_SHIFT);
	if (!mask || !(mask & row->capture->system.aux_mask[kt_row_hook(row)]))
		return count;
	aux = kt_field(row->record, KT_FIELD_STATE) >> 32;
	return KT_MIN(count, (aux & mask) >> __builtin_ctz(mask));
}

static u32 kt_row_nargs(const struct kt_row *row)
{
	const struct kt_prototype *prototype = kt_row_signature(row);
	u32 count = kt_row_registers(row);

	if (prototype && !(prototype->flags & KT_PROTOTYPE_MORE))
		return KT_MIN(count, prototype->nr_args);
	return count;
}

static struct kt_value_names kt_row_names(const struct kt_row *row)
{
	return (struct kt_value_names){ row->capture, &row->symbolizer, row->record->time };
}

bool kt_get_nargs(void *data, u32 param, struct kt_cell *cell)
{
	const struct kt_row *row = data;

	return kt_record_info(row->record)->max_args && kt_cell_number(cell, kt_row_nargs(row));
}

/* A system call without arguments shows all registers, as programs mark a trace with those. */
bool kt_get_arg(void *data, u32 n, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	u32 count = kt_row_nargs(row);

	if (!count && kt_is_syscall(row))
		count = kt_row_registers(row);
	return n < count && kt_cell_number(cell, kt_field(row->record, KT_FIELD_ARG + n));
}

static bool kt_get_syscall(const struct kt_row *row, struct kt_cell *cell)
{
	const struct kt_place *place;
	const char *name;

	if (!kt_is_syscall(row))
		return false;
	place = kt_row_function(row);
	name = place ? kt_syscall_name(place->name) : NULL;
	return name && kt_cell_text(cell, name, strnlen(name, KT_MAX_SYMBOL_LENGTH), false);
}

bool kt_get_symbolic_arg(void *data, u32 n, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	const struct kt_place *place;
	char *end;

	if (!n && kt_get_syscall(row, cell))
		return true;
	if (!kt_get_arg(data, n, cell))
		return false;
	place = kt_symbolize(&row->symbolizer, cell->number, row->record->time);
	if (!place || !place->offset)
		return kt_cell_name(cell, place, cell->number);

	end = mempcpy(cell->scratch, place->name, place->length);
	*end++ = '+';
	end = kt_put_hex(end, place->offset);
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, place->plain);
}

const struct kt_type *kt_row_result_type(const struct kt_row *row)
{
	const struct kt_prototype *prototype;
	const struct kt_place *place;

	if (!kt_has_returned(row))
		return NULL;
	place = kt_row_function(row);
	prototype = place ? place->prototype : NULL;
	if (kt_is_syscall(row) && !(prototype && prototype->flags & KT_PROTOTYPE_SYSCALL))
		return &kt_syscall_result;
	if (!prototype)
		return &kt_unknown_type;
	return prototype->result.kind == KT_TYPE_VOID ? NULL : &prototype->result;
}

enum kt_outcome kt_row_outcome(const struct kt_row *row)
{
	const struct kt_type *type = kt_row_result_type(row);
	u64 bits;

	if (!type)
		return KT_OUTCOME_SUCCESS;
	bits = kt_field(row->record, KT_FIELD_RETVAL);
	if (!kt_result_may_be_error(type, bits))
		return KT_OUTCOME_SUCCESS;
	if (kt_result_is_error(type, bits))
		return KT_OUTCOME_ERROR;
	return kt_result_looks_like_error(type, bits) ? KT_OUTCOME_LIKELY_ERROR :
							KT_OUTCOME_UNKNOWN;
}

bool kt_get_result(void *data, u32 param, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	const struct kt_type *type = kt_row_result_type(row);
	const struct kt_value_names names = kt_row_names(row);
	bool plain;
	char *end;
	u64 bits;

	if (!type)
		return false;
	bits = kt_field(row->record, KT_FIELD_RETVAL);
	cell->number = kt_result_value(type, bits);
	cell->ranked = true;
	end = kt_put_result(cell->scratch, &names, type, bits);
	/*
	 * The text may need escaping or quoting if it has the name of an enumerator or a symbol,
	 * which comes from the capture, or the comma between the two registers of a structure.
	 */
	plain = !type->enumeration && !(type->flags & KT_TYPE_CONTINUES);
	if (type->kind == KT_TYPE_POINTER &&
	    kt_symbolize(&row->symbolizer, cell->number, names.time))
		plain = false;
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, plain);
}

bool kt_get_duration(void *data, u32 param, struct kt_cell *cell)
{
	struct kt_row *row = data;
	u64 ticks = kt_field(row->record, KT_FIELD_DURATION);
	u64 start = row->record->time - (kt_is_return(row->record) ? ticks : 0);

	return kt_has_returned(row) &&
	       kt_cell_number(cell, kt_clock_between(&row->clock, start, start + ticks));
}
