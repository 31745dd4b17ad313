// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>
#include <unistd.h>

#include "capture/arch.h"
#include "capture/traps.h"
#include "ktraceprof/collect/module.h"
#include "ktraceprof/traps/kinds.h"

enum { COL_NAME, COL_OBSERVABLE, COL_MEANING };

struct kt_kind_row {
	const struct kt_trap_kind *kind;
	const char *observable;
};

static int kt_refuse_kinds(u32 arch, const char *cause)
{
	char names[KT_TRAP_KINDS * 16] = "", *end = names;

	for (u32 i = 0; i < KT_TRAP_KINDS; i++) {
		if (kt_trap_kinds(arch)[i].name)
			end = stpcpy(stpcpy(end, " "), kt_trap_kinds(arch)[i].name);
	}
	return kt_fail(EINVAL, "%s; give --traps-reported one to six of:%s", cause, names);
}

int kt_parse_kinds(const char *text, u32 arch, u32 kinds[KT_MAX_TRAP_COLUMNS])
{
	const struct kt_trap_kind *known = kt_trap_kinds(arch);
	KT_AUTO_FREE char *copy = kt_format("%s", text), *cause = NULL;
	char *rest = copy;
	u64 taken = 0;
	int count = 0;

	for (const char *name; !cause && (name = strtok_r(rest, ", ", &rest));) {
		u32 kind = 0;

		while (kind < KT_TRAP_KINDS &&
		       (!known[kind].name || strcasecmp(name, known[kind].name) != 0))
			kind++;
		if (kind == KT_TRAP_KINDS)
			cause = kt_format("%s has no trap '%.40s'", kt_arch_of(arch)->name, name);
		else if (taken & BIT(kind))
			continue;
		else if (count == KT_MAX_TRAP_COLUMNS)
			cause = kt_format("%s is a seventh kind", known[kind].name);
		else
			taken |= BIT(kinds[count++] = kind);
	}
	if (cause || !count)
		return kt_refuse_kinds(arch, cause ?: "no kind is named");
	return count;
}

static bool kt_get_kind(void *data, u32 column, struct kt_cell *cell)
{
	const struct kt_kind_row *row = data;

	if (column == COL_NAME)
		return kt_cell_phrase(cell, row->kind->name);
	return kt_cell_phrase(cell, column == COL_MEANING ? row->kind->meaning : row->observable);
}

/* @observable is a mask of kinds. If it is 0, the Observable column stays empty. */
static int kt_print_kinds(const struct kt_report_options *options, u32 arch, u64 observable)
{
	static const struct kt_column columns[] = {
		{ "Trap", "", KT_KIND_TEXT, -8, kt_get_kind, COL_NAME, 0, true },
		{ "Observable", "", KT_KIND_TEXT, -10, kt_get_kind, COL_OBSERVABLE, 0, true },
		{ "Meaning", "", KT_KIND_PHRASE, -1, kt_get_kind, COL_MEANING, 0, true },
	};
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	int err = kt_output_open(&out, options->output);
	struct kt_table table;

	if (err)
		return err;
	kt_table_init(&table, columns, ARRAY_SIZE(columns));
	table.style = options->style;
	kt_table_prepare(&table);
	kt_put_heading(&out, &table);
	for (u32 i = 0; i < KT_TRAP_KINDS; i++) {
		struct kt_kind_row row = { &kt_trap_kinds(arch)[i] };

		if (observable)
			row.observable = observable & BIT(i) ? "yes" : "no";
		if (row.kind->name)
			kt_put_row(&out, &table, &row);
	}
	return kt_output_commit(&out);
}

/*
 * The module learns which traps this kernel exposes only by hooking them. Unless the default session
 * has done that already, a minimal trace is started to find out.
 */
int kt_list_traps(const struct kt_options *options)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };
	const struct kt_start_request request = { .records = 1, .workload = getpid() };
	u64 kinds = kt_device_open(&device) ? 0 : device.desc.trace.trap_kinds;

	if (!kinds) {
		kt_device_close(&device);
		if (kt_module_open(&device, 1, 0) || kt_module_start(&device, request) ||
		    kt_device_refresh(&device))
			kt_warn("cannot tell which of these traps are observable, as %s",
				kt_error());
		else
			kinds = device.desc.trace.trap_kinds;
	}
	return kt_print_kinds(&options->report, kt_own_arch(), kinds);
}
