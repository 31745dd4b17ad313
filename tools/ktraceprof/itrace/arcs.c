// SPDX-License-Identifier: GPL-2.0-only
#include "binary/lines.h"
#include "code/disassemble.h"
#include "ktraceprof/itrace/arcs.h"
#include "ktraceprof/itrace/ops.h"
#include "profile/steps.h"

enum {
	COL_CPU,
	COL_MODE,
	COL_COUNT,
	COL_OFFSET,
	COL_PLACE,
	COL_THREAD,
	COL_KIND,
	COL_LINE,
	COL_BYTES,
	COL_CODE,
	COL_THREAD_NAME,
	COL_PROGRAM
};

struct kt_arc_list {
	struct kt_profile_report *report;
	const struct kt_itrace_options *options;
	struct kt_table table;
	struct kt_disassembler decoder;
	char *thread;
	u32 hit;

	/* The row that is being printed. */
	struct kt_step_record step;
	struct kt_site site;
	const char *bytes, *code;
};

static bool kt_get_line(const struct kt_arc_list *list, struct kt_cell *cell)
{
	const struct kt_tally_function *func = &list->report->tally.funcs.items[list->site.func];
	u32 number;
	const char *file = func->span ? kt_binary_line(func->binary, func->addr + list->site.offset,
						       &number) :
					NULL;

	if (file)
		snprintf(cell->scratch, KT_MAX_TEXT, "%s:%u", basename(file), number);
	return file && kt_cell_phrase(cell, cell->scratch);
}

static bool kt_get_arc(void *data, u32 column, struct kt_cell *cell)
{
	static const char *const kinds[KT_STEP_KINDS] = {
		[KT_STEP_CALL] = "CALL", [KT_STEP_RETURN] = "RETURN",
		[KT_STEP_JUMP] = "JUMP", [KT_STEP_INTERRUPT] = "INTRPT",
		[KT_STEP_END] = "END",	 [KT_STEP_KERNEL_CALL] = "CALL",
	};
	const struct kt_arc_list *list = data;
	struct kt_tally *tally = &list->report->tally;
	bool kernel = list->step.kind == KT_STEP_KERNEL_CALL;

	switch (column) {
	case COL_CPU:
		return kt_cell_number(cell, list->step.cpu);
	case COL_MODE:
		return kt_cell_word(cell, kernel ? "K" : "U");
	case COL_COUNT:
		return !kernel && kt_cell_number(cell, list->step.values[KT_RUN_INSTRUCTIONS]);
	case COL_OFFSET:
		return !kernel && kt_cell_number(cell, list->site.offset);
	case COL_PLACE:
		if (kernel && list->report->options->tally.fold_kernel)
			return kt_cell_word(cell, "[kernel]:" KT_VMLINUX);
		snprintf(cell->scratch, KT_MAX_TEXT, "%.340s:%s",
			 kt_func_name(tally, list->site.func),
			 tally->modules.items[tally->funcs.items[list->site.func].module].name);
		return kt_cell_phrase(cell, cell->scratch);
	case COL_THREAD:
		return kt_cell_phrase(cell, list->thread);
	case COL_THREAD_NAME:
	case COL_PROGRAM:
		return kt_get_thread_cell(tally, tally->hit_threads[list->hit - 1],
					  column == COL_PROGRAM, cell);
	case COL_KIND:
		return kt_cell_phrase(cell, kinds[list->step.kind]);
	case COL_LINE:
		return kt_get_line(list, cell);
	default:
		return kt_cell_phrase(cell, column == COL_BYTES ? list->bytes : list->code);
	}
}

#define COLUMN(name, kind, width, id) KT_COLUMN(kt_get_arc, name, kind, width, COL_##id)

static const struct kt_column columns[] = {
	COLUMN("CPU", UNSIGNED, 3, CPU),
	COLUMN("Mode", TEXT, 4, MODE),
	COLUMN("Instr", UNSIGNED, 7, COUNT),
	COLUMN("Offset", HEX, 8, OFFSET),
	COLUMN("Symbol:Module", PHRASE, -40, PLACE),
	COLUMN("Thread", PHRASE, -16, THREAD),
	COLUMN("Type", TEXT, -6, KIND),
	COLUMN("Line", PHRASE, -20, LINE),
	COLUMN("Bytes", TEXT, -22, BYTES),
	COLUMN("Code", PHRASE, -1, CODE),
	KT_THREAD_COLUMNS(kt_get_arc, COL_THREAD_NAME),
};

static struct kt_site kt_site_of(const struct kt_tally *tally, const struct kt_step_record *step)
{
	return tally->frame_sites[step->frame - 1];
}

/*
 * Prints a row for each instruction of an arc, with a Type only in the last. Returns false if the
 * code is not available.
 */
static bool kt_put_instructions(struct kt_arc_list *list, const struct kt_step_record *step)
{
	const struct kt_tally_function *func = &list->report->tally.funcs.items[list->site.func];
	const u8 *code = func->span ? kt_binary_code(func->binary, func->span) : NULL;
	u64 count = step->values[KT_RUN_INSTRUCTIONS];
	u32 size = 1;

	if (!code || !count || step->values[KT_RUN_BYTES] > list->site.offset)
		return false;
	list->site.offset -= step->values[KT_RUN_BYTES];
	for (; count && size && list->site.offset < func->span->size; list->site.offset += size) {
		struct kt_text text = { "(unknown)" }, bytes;

		size = kt_disassemble(&list->decoder, code + list->site.offset,
				      func->span->size - list->site.offset,
				      func->addr + list->site.offset, &text);
		bytes = kt_code_bytes(code + list->site.offset, size);
		list->step.values[KT_RUN_INSTRUCTIONS] = size ? 1 : count;
		list->step.kind = --count && size ? KT_STEP_MARK : step->kind;
		list->code = text.text;
		list->bytes = size ? bytes.text : NULL;
		kt_put_row(&list->report->out, &list->table, list);
		list->code = list->bytes = NULL;
	}
	return true;
}

static void kt_put_run(struct kt_arc_list *list, const struct kt_step_record *step)
{
	struct kt_tally *tally = &list->report->tally;

	if (step->hit != list->hit) {
		free(list->thread);
		list->thread = kt_thread_full_label(tally, tally->hit_threads[step->hit - 1]);
		list->hit = step->hit;
	}
	list->step = *step;
	list->site = kt_site_of(tally, step);
	if (!list->options->instructions || !kt_put_instructions(list, step))
		kt_put_row(&list->report->out, &list->table, list);
}

static bool kt_merges(const struct kt_profile_report *report, const struct kt_step_record *first,
		      const struct kt_step_record *second)
{
	const struct kt_itrace_options *options = report->options->priv;

	if (first->hit != second->hit)
		return false;
	if (report->options->tally.fold_kernel && first->kind == KT_STEP_KERNEL_CALL &&
	    second->kind == KT_STEP_KERNEL_CALL)
		return true;
	return options->merge_arcs &&
	       kt_site_of(&report->tally, first).func == kt_site_of(&report->tally, second).func;
}

static void kt_begin_list(struct kt_arc_list *list)
{
	const struct kt_profile_report *report = list->report;
	const struct kt_notes caveats = kt_report_notes(list->report);
	u64 arcs = report->capture->profile.run.arcs;

	if (arcs > report->capture->nr_records)
		kt_note(&caveats,
			"These are the first %llu of %llu arcs; raise --max-arcs, or narrow the run with --function",
			report->capture->nr_records, arcs);
	kt_table_init(&list->table, columns,
		      kt_is_text(report->options) ? COL_THREAD_NAME : ARRAY_SIZE(columns));
	kt_table_suggest(&list->table, COL_BYTES, list->options->bytes);
	kt_table_suggest(&list->table, COL_CODE, list->options->instructions);
	list->table.style = report->options->style;
	kt_table_prepare(&list->table);
	kt_put_heading(&list->report->out, &list->table);
}

int kt_print_arcs(struct kt_profile_report *report)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor;
	struct kt_arc_list list = { report, report->options->priv };
	struct kt_step_record step, held = {};
	int more = 0;

	kt_begin_list(&list);
	kt_disassembler_open(&list.decoder, report->capture->system.arch);
	kt_steps_open(&cursor, report->capture);
	for (; !report->out.err && (more = kt_steps_next(&cursor, &step)) > 0; held = step) {
		if (kt_merges(report, &held, &step))
			step.values[KT_RUN_INSTRUCTIONS] += held.values[KT_RUN_INSTRUCTIONS];
		else if (held.hit)
			kt_put_run(&list, &held);
	}
	if (held.hit)
		kt_put_run(&list, &held);
	kt_disassembler_close(&list.decoder);
	free(list.thread);
	return KT_MIN(more, 0);
}
