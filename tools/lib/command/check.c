// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>
#include <unistd.h>

#include "base/args.h"
#include "command/check.h"
#include "command/options.h"
#include "report/summary.h"

/*
 * Later HP-UX releases called the SyMsk column PSR, so old scripts filter PSR by SyMsk's letters.
 * Reject such a filter rather than match nothing, unless the pattern is too complex to tell.
 */
static int kt_check_psr_filter(const struct kt_filter *filter)
{
	for (const char *at = filter->pattern; *at; at++) {
		if (!strncmp(at, "[:", 2) || !strncmp(at, "[^", 2) || *at == '|' || *at == '\\')
			return 0;
	}
	if (!strpbrk(filter->pattern, "_pQPDI"))
		return 0;
	return kt_fail(
		EINVAL,
		"PSR is the status word in hex, which '%s' cannot match; filter on SyMsk for the letters pQPDI",
		filter->pattern);
}

static bool kt_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return one && other && !stat(one, &a) && !stat(other, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int kt_report_check_not_dump(const struct kt_report *report, const char *dump)
{
	if (kt_same_file(dump, report->output) || kt_same_file(dump, report->save))
		return kt_fail(EINVAL, "that would replace the dump %s; write to another name",
			       dump);
	return 0;
}

static int kt_resolve_source(struct kt_report *report)
{
	const char *word = report->operand;

	if (report->from_dump) {
		report->input = kt_format("%s", word ?: ".");
		return 0;
	}
	if (report->input && report->session)
		return kt_fail(EINVAL, "a capture holds one session; leave out --session");
	if (!word)
		return 0;
	if (report->questions & BIT(KT_SHAPE_WHY) && !strpbrk(word, "./"))
		return kt_fail(EINVAL, "'%s' is not an option; for that error, type --why=%s", word,
			       word);
	if (report->grouping && !strpbrk(word, "./"))
		return kt_fail(EINVAL, "'%s' is not an option; to group by it, type --summary=%s",
			       word, word);
	return kt_fail(
		EINVAL,
		"'%s' is not an option; to read a capture, type '-i %s', and for a crash dump add -m",
		word, word);
}

static int kt_check_question(const struct kt_report *report, bool has_shape)
{
	static const char *const options[] = {
		[KT_SHAPE_WHY] = "--why",
		[KT_SHAPE_WAITS] = "--waits",
		[KT_SHAPE_IRQS_OFF] = "--irqs-off",
		[KT_SHAPE_DIFF] = "--diff",
	};
	enum kt_shape shape = __builtin_ctz(report->questions);
	bool only_text = shape == KT_SHAPE_WHY;

	if (report->questions != BIT(shape))
		return kt_fail(EINVAL, "%s and %s are two reports; ask for one at a time",
			       options[shape],
			       options[__builtin_ctz(report->questions - BIT(shape))]);
	if (has_shape || report->timeline || report->slice.only_open ||
	    (only_text && report->table.style != KT_STYLE_TEXT))
		return kt_fail(
			EINVAL,
			"%s is a report of its own; leave out --timeline, --tree, --summary, --open and --format%s",
			options[shape], only_text ? "" : ", or choose csv or json");
	return 0;
}

static int kt_resolve_shape(struct kt_report *report)
{
	bool has_shape = report->format || report->tree || report->grouping;

	if (report->questions && kt_check_question(report, has_shape))
		return -EINVAL;
	if (report->timeline && has_shape)
		return kt_fail(
			EINVAL,
			"--timeline is a report of its own; leave out --tree and --summary, and choose text, csv or json");
	if (report->save && !report->output && !report->of_command &&
	    (has_shape || report->timeline || report->questions || report->slice.only_open))
		return kt_fail(
			EINVAL,
			"--save writes a capture, not a report; name the report's file with -o");
	if (report->grouping && (report->tree || report->format))
		return kt_fail(EINVAL, "--summary is a table of its own; leave out %s",
			       report->tree ? "--tree" : "--format, or choose csv or json");
	if (report->questions)
		report->shape = __builtin_ctz(report->questions);
	else if (report->format)
		report->shape = report->format;
	else if (report->grouping)
		report->shape = KT_SHAPE_SUMMARY;
	else if (report->tree || (report->slice.only_open && !report->timeline))
		report->shape = KT_SHAPE_TREE;
	else
		report->shape = KT_SHAPE_RECORDS;
	if (report->format && (report->functions || report->no_records))
		return kt_fail(EINVAL,
			       "that --format holds calls and nothing else; leave out -F and -N");
	return 0;
}

static void kt_suggest_each(struct kt_table *table, const u8 *columns, size_t count, bool shown)
{
	for (size_t i = 0; i < count; i++)
		kt_table_suggest(table, columns[i], shown);
}

/* Trees and the formats of trace viewers have their own default columns. The user's choices take precedence. */
static void kt_suggest_columns(struct kt_report *report)
{
	static const u8 unwanted[] = { KT_COL_ZSEQ,	KT_COL_PID,	KT_COL_SPN_D,
				       KT_COL_FUNCTION, KT_COL_EL_USEC, KT_COL_SY_MSK,
				       KT_COL_SYM_ARG };
	static const u8 in_text[] = { KT_COL_ABS_SEC, KT_COL_SPAN_USEC, KT_COL_CALL, KT_COL_ARGS };
	static const u8 in_data[] = { KT_COL_PID,     KT_COL_TID,  KT_COL_FUNCTION,
				      KT_COL_ABS_SEC, KT_COL_CTX,  KT_COL_DEPTH,
				      KT_COL_PARENT,  KT_COL_LINK, KT_COL_SPAN_USEC,
				      KT_COL_ARGS };
	static const u8 in_events[] = { KT_COL_CALLER, KT_COL_SY_MSK, KT_COL_ARGS };
	struct kt_table *table = &report->table;
	bool events = report->shape == KT_SHAPE_CHROME || report->shape == KT_SHAPE_PERFETTO;

	if (report->shape != KT_SHAPE_TREE && !events)
		return;
	kt_suggest_each(table, unwanted, ARRAY_SIZE(unwanted), false);
	kt_table_suggest(table, KT_COL_H, !events);
	if (events)
		kt_suggest_each(table, in_events, ARRAY_SIZE(in_events), true);
	else if (table->style == KT_STYLE_TEXT)
		kt_suggest_each(table, in_text, ARRAY_SIZE(in_text), true);
	else
		kt_suggest_each(table, in_data, ARRAY_SIZE(in_data), true);
	/* Perfetto stores equal sets of arguments once. With a span in each, 10 million do not fit in 4 GiB. */
	if (report->shape == KT_SHAPE_CHROME)
		kt_table_suggest(table, KT_COL_SPAN_USEC, true);
	for (size_t i = KT_COL_DEPTH; report->all_columns && i < KT_COL_CALL; i++)
		kt_table_suggest(table, i, true);
}

static int kt_resolve_sort(struct kt_report *report)
{
	const char *name = report->sort_name;
	struct kt_slot *slot;
	int err;

	if (!name)
		return 0;
	report->descending = *name == '-';
	if (report->descending)
		name++;
	if (report->summary && !kt_table_find(&report->summary->table, name, strlen(name), &slot)) {
		report->summary->descending = report->descending;
		report->summary->sort = slot;
		return 0;
	}
	err = kt_table_find(&report->table, name, strlen(name), &slot);
	report->sort = err ? NULL : slot;
	/*
	 * Only a list of records can be sorted by any column. Every report accepts a sort by
	 * time, the order in which it reads the records, so that KTRACEDUMP_OPTS may ask for one.
	 */
	if (kt_report_sorts_by_time(report) ||
	    (report->shape == KT_SHAPE_RECORDS && !report->follow))
		return err;
	/* Repeat the failed lookup, so that the error message is about the summary's columns. */
	if (report->summary)
		return kt_table_find(&report->summary->table, name, strlen(name), &slot);
	if (err)
		return err;
	return kt_fail(EINVAL, "this report has an order of its own; leave out -S");
}

static int kt_check_follow(const struct kt_report *report)
{
	if (report->input)
		return kt_fail(EINVAL, "--follow reads the running kernel; leave out -i and -m");
	if (report->shape != KT_SHAPE_RECORDS ||
	    report->table.needs & (KT_NEEDS_TREE | KT_NEEDS_SCHEDULE))
		return kt_fail(
			EINVAL,
			"trees, summaries, exports, waits, --why, --irqs-off, --diff, --open, --under and --depth need the whole trace; use '--follow --save FILE', then read that with -i");
	if (report->slice.since.from_end || report->slice.until.from_end)
		return kt_fail(
			EINVAL,
			"--follow does not know the end of the trace; give seconds since boot");
	if (report->no_records || report->functions)
		return kt_fail(EINVAL, "--follow prints records; leave out -N and -F");
	return 0;
}

int kt_report_check(struct kt_report *report)
{
	struct kt_table *table = &report->table;
	int err = kt_resolve_source(report);

	if (!err)
		err = kt_resolve_shape(report);
	if (!err)
		err = kt_slice_attach(&report->slice, table);
	if (err)
		return err;
	if (table->style == KT_STYLE_TEXT)
		kt_warn_of_suffix(report->output, kt_report_formats);
	kt_suggest_columns(report);
	kt_table_prepare(table);
	if (report->grouping) {
		report->summary = kt_alloc(1, sizeof(*report->summary));
		err = kt_summary_init(report->summary, table, report->grouping);
	}
	if (!err)
		err = kt_resolve_sort(report);
	if (!err && report->follow)
		err = kt_check_follow(report);
	if (err)
		return err;
	kt_vec_for_each(filter, &table->filters) {
		if (filter->slot && filter->slot->column == &kt_record_columns[KT_COL_PSR] &&
		    kt_check_psr_filter(filter))
			return -EINVAL;
	}
	if (!table->nr_shown && !report->no_records && !report->timeline &&
	    report->shape <= KT_SHAPE_TREE)
		return kt_fail(
			EINVAL,
			"all columns are hidden; show some with -J, or leave the records out with -N");
	if (report->shape == KT_SHAPE_WAITS && kt_where_uses(&report->slice.where, KT_TIMER_RUNQ))
		return kt_fail(
			EINVAL,
			"runq belongs to the switch that ends a wait; for --waits, test the column instead, as in --where 'RunqUSec>20ms'");
	if (report->functions && !report->no_records && table->style == KT_STYLE_CSV)
		return kt_fail(
			EINVAL,
			"a CSV file holds one table; add -N for the function list, or leave out -F");
	if (report->save && report->output && kt_same_name(report->save, report->output))
		return kt_fail(EINVAL, "--save and -o both name %s; name two files", report->save);
	if (kt_same_file(report->other, report->output) ||
	    kt_same_file(report->other, report->save))
		return kt_fail(EINVAL, "that would replace the capture %s; write to another name",
			       report->other);
	if (report->other && report->input && !strcmp(report->other, "-") &&
	    !strcmp(report->input, "-"))
		return kt_fail(EINVAL,
			       "only one capture can come from standard input; name a file");
	if (report->from_dump)
		return kt_report_check_not_dump(report, report->input);
	if (kt_same_file(report->input, report->output))
		return kt_fail(EINVAL,
			       "the report would replace the capture %s; give -o another name",
			       report->input);
	return 0;
}

bool kt_report_keeps_all_records(const struct kt_report *report)
{
	if (report->save)
		return true;
	return !report->no_records && !report->table.filters.count &&
	       report->shape != KT_SHAPE_SUMMARY && report->shape != KT_SHAPE_FOLDED &&
	       !report->questions && !kt_may_discard(report->output);
}

void kt_report_protect_output(const struct kt_report *report)
{
	bool saves_to_stdout = report->save && !strcmp(report->save, "-");
	bool prints_to_stdout = report->output ? !strcmp(report->output, "-") : !report->save;

	if (saves_to_stdout || prints_to_stdout)
		kt_protect_standard_output();
	if (report->of_command && !report->output)
		kt_protect_standard_error();
}

int kt_report_check_files(const struct kt_report *report)
{
	int err;

	kt_report_protect_output(report);
	if (report->other && strcmp(report->other, "-") != 0 && access(report->other, R_OK))
		return kt_fail(errno, "cannot open %s for --diff: %s", report->other,
			       strerror(errno));
	err = kt_check_file(report->save);
	if (err && report->of_command && !strcmp(report->save, KT_DEFAULT_CAPTURE))
		return kt_fail(
			-err,
			"%s. --save FILE puts the capture elsewhere, and '--save /dev/null' saves none",
			kt_error());
	if (err)
		return err;
	return kt_check_file(report->output);
}
