// SPDX-License-Identifier: GPL-2.0-only
#include "base/args.h"
#include "command/options.h"
#include "report/summary.h"
#include "report/why.h"

#define DEFAULTS_VARIABLE "KTRACEDUMP_OPTS"

enum {
	OPT_SAVE = KT_FIRST_LONG_ONLY,
	OPT_FORMAT,
	OPT_PSR_FIELDS,
	OPT_TREE,
	OPT_SUMMARY,
	OPT_FOLLOW,
	OPT_SESSION,
	OPT_WHERE,
	OPT_SINCE,
	OPT_UNTIL,
	OPT_UNDER,
	OPT_DEPTH,
	OPT_OPEN,
	OPT_WHY,
	OPT_WAITS,
	OPT_IRQS_OFF,
	OPT_DIFF,
};

enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_CHROME, FORMAT_FOLDED, FORMAT_PERFETTO };

const char *const kt_report_formats[] = { "text",   "csv",	"json", "chrome",
					  "folded", "perfetto", NULL };

static const char synopsis[] =
	"Usage: ktracedump [OPTION]...\n"
	"       ktracedump -m [OPTION]... [DUMP]\n"
	"Report the calls that ktracer recorded.\n"
	"\n"
	"Examples:\n"
	"  ktracedump > ktrc.out                list each CPU's records, oldest first\n"
	"  ktracedump -T                        read the calls of all CPUs as a timeline\n"
	"  ktracedump -S AbsTime -J Caller -a   merge the CPUs; add callers and arguments\n"
	"  ktracedump -f 'SyMsk::_$'            list the calls made with interrupts off\n"
	"  ktracedump -T --where 'dur>10ms'     list the slow calls\n"
	"  ktracedump --tree                    show a call tree for each thread\n"
	"  ktracedump --summary=Caller          total the calls and times of each caller\n"
	"  ktracedump --save trace.ktr          save a capture, to read later with -i\n";

static const struct kt_option options[] = {
	KT_HEADING_ROW("Source of the records"),
	{ "live", 'D', NULL, "read the running kernel's trace (the default)" },
	{ "input", 'i', "FILE", "read a capture; - is standard input" },
	{ "dump", 'm', NULL,
	  "read DUMP, a crash dump or the folder that holds one\n"
	  "(default: the current folder)" },
	{ "session", OPT_SESSION, "SESSION",
	  "read this session (default: the one named default,\n"
	  "or else the only one with buffers)" },
	{ "follow", OPT_FOLLOW, NULL,
	  "print records as they arrive, until recording stops\nor you press Ctrl-C" },

	KT_HEADING_ROW("Rows"),
	{ "timeline", 'T', NULL, "print one readable line for each call, in time order" },
	{ "tree", OPT_TREE, NULL, "print a call tree for each thread, and for interrupts" },
	{ "summary", OPT_SUMMARY, "[=COL,...]",
	  "group the calls by these columns, arguments or fetched\n"
	  "values (default: Function); print a row for each group" },
	{ "why", OPT_WHY, "[=ERRNO]",
	  "print the chain of failing calls behind each error\nthat a program got" },
	{ "open", OPT_OPEN, NULL,
	  "print the calls that have not returned, by thread,\nthe longest first" },
	{ "waits", OPT_WAITS, NULL,
	  "rank where threads slept or waited for a CPU, and\nfollow who woke them; needs ktracer --sched" },
	{ "irqs-off", OPT_IRQS_OFF, NULL,
	  "rank the longest spans with interrupts off, with the\ncalls within each" },
	{ "diff", OPT_DIFF, "OTHER",
	  "rank the call paths whose calls, errors or time have\nchanged since the capture OTHER" },
	{ "where", OPT_WHERE, "COND",
	  "keep only the rows that meet a condition, such as\n"
	  "'ret==-EINVAL' or 'vfs_read:count>4096 && Cpu==1'" },
	{ "since", OPT_SINCE, "TIME",
	  "keep only the rows from TIME on: seconds since boot,\n"
	  "or with a minus sign, before the end of the trace" },
	{ "until", OPT_UNTIL, "TIME", "keep only the rows up to TIME" },
	{ "under", OPT_UNDER, "FUNC", "keep only the calls of FUNC, and those within them" },
	{ "depth", OPT_DEPTH, "N", "keep only N levels of calls below each root or FUNC" },
	{ "filter", 'f', "COL:FLAGS:REGEX",
	  "keep only the rows in which COL matches REGEX;\n"
	  "FLAGS are any of v, i, w and x, as in grep" },
	{ "sort", 'S', "COL",
	  "merge all CPUs into one list, sorted by COL;\n-S -COL sorts downwards" },
	{ "no-records", 'N', NULL, "do not print the records" },
	{ "functions", 'F', NULL, "print the function list" },
	{ "no-header", 'H', NULL, "do not print the header, legend or column headings" },

	KT_HEADING_ROW("Columns (COL is a column's number, or its name in any case)"),
	{ "show", 'J', "COL[%FMT]", "show a column, optionally with a printf format" },
	{ "hide", 'j', "COL", "hide a column; -j0 hides all columns" },
	{ "show-args", 'a', NULL, "show the arguments" },
	{ "show-globals", 'g', NULL, "show the recorded kernel variables" },
	{ "show-all", 'A', NULL, "show all columns" },
	{ "vmlinux", 'k', "FILE",
	  "take the column Line from this vmlinux or module;\n"
	  "may be repeated (default: the distribution's debug\n"
	  "package, then debuginfod)" },
	{ "psr-fields", OPT_PSR_FIELDS, NULL, "show the status word (PSR) as named fields" },

	KT_HEADING_ROW("Output"),
	{ "output", 'o', "FILE", "write the report to FILE" },
	{ "format", OPT_FORMAT, NULL,
	  "json prints one object per line; perfetto and chrome\n"
	  "are for trace viewers, and folded for flame graphs",
	  .choices = kt_report_formats },
	{ "save", OPT_SAVE, "FILE",
	  "save all records as a capture; no report is printed\nunless -o is given too" },
	KT_HELP_AND_VERSION_ROWS,
};

const struct kt_option_table kt_report_options = { synopsis, options, ARRAY_SIZE(options),
						   .command = "ktracedump" };

static void kt_set_text(char **text, const char *value)
{
	free(*text);
	*text = value ? kt_format("%s", value) : NULL;
}

static int kt_set_path(char **path, const char *value)
{
	kt_set_text(path, value);
	if (value && !*value)
		return kt_fail(EINVAL, "a file name is empty; give one, or - for a pipe");
	return 0;
}

static void kt_show_columns(struct kt_report *report, int first, int count)
{
	for (int i = first; i < first + count; i++) {
		report->table.slots[i].shown = true;
		report->table.slots[i].chosen = true;
	}
}

/* Replaces the PSR column, which also discards any printf format that -J gave it. */
static void kt_show_psr_fields(struct kt_report *report)
{
	report->table.slots[KT_COL_PSR] = (struct kt_slot){
		.column = &kt_psr_fields_column,
		.width = kt_psr_fields_column.width,
		.shown = true,
		.chosen = true,
	};
}

static int kt_set_format(struct kt_report *report, const char *name)
{
	static const struct {
		enum kt_style style;
		enum kt_shape shape;
	} effects[] = {
		[FORMAT_TEXT] = { KT_STYLE_TEXT, KT_SHAPE_RECORDS },
		[FORMAT_CSV] = { KT_STYLE_CSV, KT_SHAPE_RECORDS },
		[FORMAT_JSON] = { KT_STYLE_JSON, KT_SHAPE_RECORDS },
		[FORMAT_CHROME] = { KT_STYLE_JSON, KT_SHAPE_CHROME },
		[FORMAT_FOLDED] = { KT_STYLE_JSON, KT_SHAPE_FOLDED },
		[FORMAT_PERFETTO] = { KT_STYLE_JSON, KT_SHAPE_PERFETTO },
	};
	int format = kt_parse_choice(name, "--format", kt_report_formats);

	if (format < 0)
		return format;
	report->table.style = effects[format].style;
	report->format = effects[format].shape;
	return 0;
}

/* The call tree takes time and memory to build, so -A shows its columns only with --tree. */
static void kt_show_all(struct kt_report *report)
{
	report->all_columns = true;
	kt_show_columns(report, 0, KT_COL_DEPTH);
	kt_show_columns(report, KT_COL_ARGS, 1);
}

static int kt_report_option(struct kt_report *report, int option, const char *value)
{
	switch (option) {
	case 'D':
	case 'm':
	case 'i':
		report->from_dump = option == 'm';
		return kt_set_path(&report->input, value);
	case 'o':
		return kt_set_path(&report->output, value);
	case OPT_SAVE:
		return kt_set_path(&report->save, value);
	case 'J':
		return kt_table_show(&report->table, value);
	case 'j':
		return kt_table_hide(&report->table, value);
	case 'f':
		return kt_table_add_filter(&report->table, value);
	case OPT_WHY:
		report->questions |= BIT(KT_SHAPE_WHY);
		report->why_error = 0;
		return value ? kt_parse_errno(value, &report->why_error) : 0;
	case OPT_DIFF:
		report->questions |= BIT(KT_SHAPE_DIFF);
		return kt_set_path(&report->other, value);
	case OPT_WHERE:
		return kt_where_add(&report->slice.where, value);
	case OPT_SINCE:
		return kt_moment_parse(&report->slice.since, "--since", value);
	case OPT_UNTIL:
		return kt_moment_parse(&report->slice.until, "--until", value);
	case OPT_UNDER:
		return kt_slice_add_root(&report->slice, value);
	case OPT_DEPTH:
		return kt_slice_set_depth(&report->slice, value);
	case OPT_FORMAT:
		return kt_set_format(report, value);
	case KT_OPERAND:
		if (report->operand)
			return kt_fail(EINVAL, "'%s' and '%s' are not options; see --help",
				       report->operand, value);
		return kt_set_path(&report->operand, value);
	case 'k':
		kt_vec_push(&report->debug_files, kt_format("%s", value));
		break;
	case 'a':
		kt_show_columns(report, KT_COL_ARG, KT_MAX_ARGS);
		break;
	case 'g':
		kt_show_columns(report, KT_COL_GLOBAL, KT_MAX_GLOBALS);
		break;
	case 'A':
		kt_show_all(report);
		break;
	case OPT_PSR_FIELDS:
		kt_show_psr_fields(report);
		break;
	case 'S':
		kt_set_text(&report->sort_name, value);
		break;
	case OPT_SUMMARY:
		kt_set_text(&report->grouping, value ?: "Function");
		break;
	case OPT_SESSION:
		kt_set_text(&report->session, value);
		break;
	case 'T':
		report->timeline = true;
		break;
	case OPT_TREE:
		report->tree = true;
		break;
	case OPT_OPEN:
		report->slice.only_open = true;
		break;
	case OPT_WAITS:
		report->questions |= BIT(KT_SHAPE_WAITS);
		break;
	case OPT_IRQS_OFF:
		report->questions |= BIT(KT_SHAPE_IRQS_OFF);
		break;
	case OPT_FOLLOW:
		report->follow = true;
		break;
	case 'H':
		report->bare = true;
		break;
	case 'N':
		report->no_records = true;
		break;
	case 'F':
		report->functions = true;
		break;
	case KT_OPT_HELP:
		report->help = true;
		break;
	case KT_OPT_VERSION:
		report->version = true;
		break;
	default:
		break;
	}
	return 0;
}

int kt_report_parse(struct kt_report *report, int argc, char *const argv[])
{
	const char *input = NULL;
	int option;

	optind = 0;
	while ((option = kt_next_option(&kt_report_options, argc, argv)) > 0) {
		int err;

		/* An -i in KTRACEDUMP_OPTS can be overridden, as a separate call parses it. */
		if (option == 'i' && input && strcmp(input, optarg) != 0)
			return kt_fail(EINVAL,
				       "-i is given twice, with '%s' and '%s'; name one capture",
				       input, optarg);
		if (option == 'i')
			input = optarg;
		err = kt_report_option(report, option, optarg);
		if (err)
			return err;
	}
	return option;
}

int kt_report_parse_text(struct kt_report *report, const char *text, const char *origin)
{
	KT_CLEANUP(kt_words_destroy) struct kt_words words = {};
	int err = kt_words_split(&words, text, origin);

	if (err)
		return err;
	err = kt_report_parse(report, (int)words.list.count, words.list.items);
	if (err)
		return kt_fail(-err, "in %s: %s", origin, kt_error());
	return 0;
}

int kt_report_init(struct kt_report *report)
{
	*report = (struct kt_report){};
	kt_table_init(&report->table, kt_record_columns, KT_COLUMNS);
	return kt_report_parse_text(report, getenv(DEFAULTS_VARIABLE) ?: "", DEFAULTS_VARIABLE);
}

void kt_report_destroy(struct kt_report *report)
{
	kt_table_destroy(&report->table);
	kt_slice_destroy(&report->slice);
	if (report->summary)
		kt_summary_destroy(report->summary);
	free(report->summary);
	kt_vec_for_each(path, &report->debug_files)
		free(*path);
	free(report->debug_files.items);
	free(report->sort_name);
	free(report->grouping);
	free(report->operand);
	free(report->other);
	free(report->input);
	free(report->output);
	free(report->save);
	free(report->session);
}
