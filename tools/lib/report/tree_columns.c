// SPDX-License-Identifier: GPL-2.0-only
/* The columns that place a call in its tree. */
#include "report/columns.h"

#define INDENT 2
#define MAX_INDENTED 100
#define MAX_NAME (KT_MAX_TEXT - INDENT * MAX_INDENTED - 1)

bool kt_get_tree_depth(void *row, u32 param, struct kt_cell *cell)
{
	return kt_cell_number(cell, kt_row_node(row)->depth);
}

bool kt_get_parent(void *data, u32 param, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	const struct kt_tree_function *function;
	u32 parent = kt_row_node(row)->parent;

	if (parent == KT_NO_NODE)
		return false;
	function = &row->tree->functions.items[row->tree->nodes[parent].function];
	return function->name ? kt_cell_text(cell, function->name, function->length, false) :
				kt_cell_number(cell, function->addr);
}

bool kt_get_link(void *row, u32 param, struct kt_cell *cell)
{
	static const char *const words[] = { "", "caller", "return", "later", "stack" };

	return kt_cell_word(cell, words[kt_row_node(row)->link]);
}

static char *kt_put_bound(char *to, u64 ns, bool guessed)
{
	to = kt_put_fixed(to, ns, 3);
	return guessed ? stpcpy(to, "?") : to;
}

bool kt_get_span(void *row, u32 param, struct kt_cell *cell)
{
	const struct kt_node *node = kt_row_node(row);
	bool least_guessed = node->flags & KT_NODE_LEAST_GUESSED;
	bool most_guessed = node->flags & KT_NODE_MOST_GUESSED;
	u64 most = kt_node_most(node);
	char *end = cell->scratch;

	if (node->flags & KT_NODE_EXACT) {
		end = kt_put_fixed(end, node->least, 3);
	} else if (node->least && most == KT_NEVER) {
		end = kt_put_bound(stpcpy(end, ">"), node->least, least_guessed);
	} else if (node->least) {
		end = kt_put_bound(end, node->least, least_guessed);
		end = kt_put_bound(stpcpy(end, ".."), most, most_guessed);
	} else if (most != KT_NEVER) {
		end = kt_put_bound(stpcpy(end, "<"), most, most_guessed);
	}
	cell->number = node->least;
	cell->ranked = true;
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, true);
}

bool kt_get_self(void *row, u32 param, struct kt_cell *cell)
{
	return kt_row_node(row)->flags & KT_NODE_EXACT &&
	       kt_cell_number(cell, kt_row_node(row)->self);
}

/* The indentation must not be escaped, so an odd name shows as its address. */
bool kt_get_call(void *data, u32 param, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	const struct kt_place *place = kt_row_function(row);
	const struct kt_node *node = kt_row_node(row);
	size_t indent = INDENT * KT_MIN(node->depth, MAX_INDENTED);
	char *end = (char *)memset(cell->scratch, ' ', indent) + indent;

	if (node->link == KT_LINK_STACK)
		end[-1] = '?';
	if (place && place->plain)
		end = mempcpy(end, place->name, KT_MIN(place->length, MAX_NAME));
	else
		end = kt_put_hex(end, kt_field(row->record, KT_FIELD_FUNCTION));
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, true);
}

struct kt_text kt_strand_name(const struct kt_strand *strand, const struct kt_thread *thread)
{
	struct kt_text name = { "-" };

	if (strand->context != KT_IN_TASK)
		snprintf(name.text, sizeof(name.text), "[%s]", kt_context_names[strand->context]);
	else if (!strand->ids)
		snprintf(name.text, sizeof(name.text), "swapper/%u", strand->cpu);
	else if (thread && thread->comm[0])
		name = kt_escaped(thread->comm, sizeof(thread->comm));
	return name;
}

bool kt_strand_ids(const struct kt_capture *capture, const struct kt_strand *strand, u32 *tid,
		   u32 *pid)
{
	return kt_translate_ids(capture, strand->ids,
				strand->thread ? strand->thread->since : strand->time, tid, pid);
}

char *kt_strand_title(const struct kt_capture *capture, const struct kt_strand *strand)
{
	static const char *const kinds[KT_CONTEXTS] = { "Idle task", "Softirqs", "Interrupts",
							"NMIs" };
	const struct kt_text name = kt_strand_name(strand, strand->thread);
	u32 tid, pid;

	if (strand->context != KT_IN_TASK || !strand->ids)
		return kt_format("%s of CPU %u", kinds[strand->context], strand->cpu);
	if (!kt_strand_ids(capture, strand, &tid, &pid))
		return kt_format("A thread of another namespace, %s", name.text);
	return kt_format("Thread %u of process %u, %s", tid, pid, name.text);
}
