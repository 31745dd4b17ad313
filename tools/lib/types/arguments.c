// SPDX-License-Identifier: GPL-2.0-only
/* A call's arguments as text, in the order of their declaration. The prototype is not trusted. */
#include "base/number.h"
#include "types/value.h"

#define ELLIPSIS "..."

struct kt_argument_list {
	const struct kt_value_names *names;
	const u64 *registers;
	u32 count;
	char *start;
	char *end;
	char *limit; /* a comma and the ellipsis still fit after it */
	bool cut; /* it has ended with the ellipsis */
};

/* The text of one argument: a name, up to two values, and their punctuation. */
struct kt_argument {
	char text[sizeof((struct kt_type){}.name) + 2 * KT_MAX_VALUE + sizeof("{,}")];
};

static void kt_list_cut(struct kt_argument_list *list)
{
	if (list->cut)
		return;
	if (list->end != list->start)
		*list->end++ = ',';
	list->end = mempcpy(list->end, ELLIPSIS, strlen(ELLIPSIS));
	list->cut = true;
}

static void kt_list_add(struct kt_argument_list *list, const char *text, const char *end)
{
	if (end - text >= list->limit - list->end)
		kt_list_cut(list);
	if (list->cut)
		return;
	if (list->end != list->start)
		*list->end++ = ',';
	list->end = mempcpy(list->end, text, end - text);
}

static char *kt_put_name(char *to, const struct kt_type *type)
{
	to = mempcpy(to, type->name, strnlen(type->name, sizeof(type->name) - 1));
	if (type->name[0])
		*to++ = '=';
	return to;
}

static char *kt_put_register(char *to, const struct kt_argument_list *list,
			     const struct kt_type *type, u32 n)
{
	if (n >= list->count)
		return stpcpy(to, "?");
	if (type->flags & KT_TYPE_INDIRECT)
		*to++ = '*';
	return kt_put_typed(to, list->names, type, list->registers[n]);
}

static char *kt_put_int128(char *to, u64 low, u64 high)
{
	if (!high)
		return kt_put_hex(to, low);
	to = kt_put_hex(to, high);
	return to + sprintf(to, "%016llx", low);
}

/* types are those of the registers n and n + 1. */
static char *kt_put_pair(char *to, const struct kt_argument_list *list, const struct kt_type *types,
			 u32 n)
{
	if (types->kind == KT_TYPE_BITS && n + 1 < list->count)
		return kt_put_int128(to, list->registers[n], list->registers[n + 1]);
	to = kt_put_register(stpcpy(to, "{"), list, &types[0], n);
	to = kt_put_register(stpcpy(to, ","), list, &types[1], n + 1);
	return stpcpy(to, "}");
}

static void kt_list_add_unrecorded(struct kt_argument_list *list, const struct kt_type *type)
{
	struct kt_argument argument;
	char *end = kt_put_name(argument.text, type);

	kt_list_add(list, argument.text, stpcpy(end, type->kind == KT_TYPE_EMPTY ? "{}" : "?"));
}

static void kt_list_add_declared(struct kt_argument_list *list,
				 const struct kt_prototype *prototype)
{
	u32 nr_unrecorded = KT_MIN(prototype->nr_unrecorded, KT_MAX_UNRECORDED), unrecorded = 0;
	u32 nr_args = KT_MIN(prototype->nr_args, KT_MAX_ARGS);

	for (u32 n = 0; n < nr_args; n++) {
		const struct kt_type *type = &prototype->args[n];
		struct kt_argument argument;
		char *end;

		while (unrecorded < nr_unrecorded &&
		       prototype->unrecorded[unrecorded].position <= n)
			kt_list_add_unrecorded(list, &prototype->unrecorded[unrecorded++]);
		if (type->kind == KT_TYPE_NO_ARGUMENT)
			continue;
		end = kt_put_name(argument.text, type);
		if (type->flags & KT_TYPE_CONTINUES && n + 1 < nr_args)
			end = kt_put_pair(end, list, type, n++);
		else
			end = kt_put_register(end, list, type, n);
		kt_list_add(list, argument.text, end);
	}
	while (unrecorded < nr_unrecorded)
		kt_list_add_unrecorded(list, &prototype->unrecorded[unrecorded++]);
	if (prototype->nr_unrecorded > nr_unrecorded)
		kt_list_cut(list);
}

/* After named arguments these get a mark, since any of them may be left from an earlier call. */
static void kt_list_add_registers(struct kt_argument_list *list, u32 first)
{
	bool marked = list->end != list->start;

	if (marked && first >= list->count)
		kt_list_cut(list);
	for (u32 n = first; n < list->count; n++) {
		struct kt_argument argument;
		char *end = kt_put_hex(argument.text, list->registers[n]);

		if (marked)
			*end++ = '?';
		kt_list_add(list, argument.text, end);
	}
}

char *kt_put_arguments(char *to, size_t size, const struct kt_value_names *names,
		       const struct kt_prototype *prototype, const u64 *registers, u32 count)
{
	struct kt_argument_list list = {
		.names = names,
		.registers = registers,
		.count = count,
		.limit = to + size - strlen("," ELLIPSIS),
	};

	list.start = list.end = to;
	if (prototype)
		kt_list_add_declared(&list, prototype);
	if (!prototype || prototype->flags & KT_PROTOTYPE_MORE)
		kt_list_add_registers(&list, prototype ? prototype->nr_args : 0);
	return list.end;
}
