// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/args.h"
#include "base/text.h"
#include "ktraceprof/options.h"
#include "ktraceprof/unwind/stack.h"

#define MIN_INTERVAL_NS 10000
#define DEFAULT_FRAME_DEPTH 1024

enum {
	OPT_SAVE = KT_FIRST_LONG_ONLY,
	OPT_FORMAT,
	OPT_TWIN,
	OPT_RING0,
	OPT_CLIP,
	OPT_SUMMARY_CUTOFF,
	OPT_FRAME_DEPTH,
	OPT_CALLPATH_CUTOFF,
	OPT_LINES,
	OPT_NO_INLINE,
	OPT_ONLY_THREAD,
	OPT_HIDE_IDLE,
	OPT_DIFF,
	OPT_SHOWX,
	OPT_SYMPATH,
	OPT_KMAP,
	OPT_JDIR,
	OPT_LMRG,
	OPT_NV,
	OPT_VERBOSE,
	FIRST_FREE_ID,
};

/* The first three are in the order of enum kt_style, and the rest in that of enum kt_format. */
static const char *const format_choices[] = {
	"text", "csv", "json", "folded", "pprof", "svg", NULL
};

static const struct kt_option common_options[] = {
	KT_HEADING_ROW("Measuring"),
	{ "pid", 'p', "PID", "measure this process and its descendants", KT_RUN_OPTION },
	{ "system", 'a', NULL, "measure the whole system", KT_RUN_OPTION | KT_ACCEPTS_SYSTEM },
	{ "for", 'e', "TIME", "stop after TIME [when the target exits, or at Ctrl-C]",
	  KT_RUN_OPTION },
	{ "save", OPT_SAVE, "FILE",
	  "save the capture in FILE [ktrace.ktr]; the previous\n"
	  "capture is kept as FILE.old",
	  KT_RUN_OPTION },
	{ "sampling", 's', "SPEC",
	  "tprof, cstack: the time between samples [1ms, 10ms]\n"
	  "traps: RATE[,VARIATION%] keeps one trap in RATE [1,5%]\n"
	  "pmu_trace: RATE,VARIATION,EVENT takes a sample every\n"
	  "RATE events; '' takes no periodic samples",
	  KT_RUN_OPTION | KT_ACCEPTS_SAMPLING },
	{ "frame-depth", OPT_FRAME_DEPTH, "N", "tprof -g, cstack: keep at most N frames [1024]",
	  KT_RUN_OPTION | KT_ACCEPTS_PATHS },

	KT_HEADING_ROW("Reports (CUTOFF is PCT[,CUM_PCT[,MIN_COUNT]])"),
	{ "input", 'i', "FILE", "read this capture [ktrace.ktr]" },
	{ "output", 'o', "FILE",
	  "write to FILE [standard output; standard error if a\n"
	  "command is run; ktrace.msi for genmsi]" },
	{ "format", OPT_FORMAT, NULL,
	  "svg is a flame graph, and folded and pprof are for\nother viewers",
	  .choices = format_choices },
	{ "diff", OPT_DIFF, "OLD",
	  "list the functions whose share differs most from\nthat in the capture OLD" },
	{ "only-thread", OPT_ONLY_THREAD, "THREAD",
	  "report only this TID, or the threads whose name or\nstart routine matches this glob; repeatable",
	  KT_ACCEPTS_THREAD_FILTER },
	{ "hide-idle", OPT_HIDE_IDLE, NULL, "leave out the threads that were never seen running",
	  KT_ACCEPTS_THREAD_FILTER },
	{ "lines", OPT_LINES, NULL, "tprof -g, cstack: show each frame's file and line",
	  KT_ACCEPTS_PATHS },
	{ "no-inline", OPT_NO_INLINE, NULL,
	  "tprof, cstack: count an inlined function as part of\nthe function that contains it",
	  KT_ACCEPTS_PATHS },
	{ "callpath-cutoff", OPT_CALLPATH_CUTOFF, "CUTOFF",
	  "tprof -g, cstack: limit the call paths, the call\ngraph and the lock tables [1,100,5]",
	  KT_ACCEPTS_PATHS | KT_SELECTS_ROWS },
	{ "twin", OPT_TWIN, "FIRST LAST", "tprof, traps: count only this range of ticks or traps",
	  KT_ACCEPTS_WINDOW, .show_one_dash = true },
	{ "ring0", OPT_RING0, "0|1", "0 merges all kernel code into one entry", KT_ACCEPTS_RING0,
	  .show_one_dash = true },
	{ "clip", OPT_CLIP, "PCT", "tprof, itrace: hide rows below this percentage",
	  KT_ACCEPTS_CLIP | KT_SELECTS_ROWS, .show_one_dash = true },
	{ "summary-cutoff", OPT_SUMMARY_CUTOFF, "CUTOFF",
	  "limit the summary tables\n[traps: 0,100,5; cstack: 0.1,100,5]",
	  KT_ACCEPTS_SUMMARY_CUTOFF | KT_SELECTS_ROWS },
	{ "showx", OPT_SHOWX, NULL, "print only the raw records; works on any capture",
	  .show_one_dash = true },

	KT_HEADING_ROW("Symbols"),
	{ "sympath", OPT_SYMPATH, "DIR,...", "also search here for binaries and debug files",
	  .show_one_dash = true },
	{ "vmlinux", 'k', "FILE", "read the kernel's symbols from this vmlinux",
	  KT_ACCEPTS_KERNEL_FILE },
	{ "kmap", OPT_KMAP, "FILE", "read the kernel's symbols from this System.map",
	  KT_ACCEPTS_KERNEL_FILE, .show_one_dash = true },
	{ "jdir", OPT_JDIR, "PATH", "the folder or name prefix of perf maps and jitdumps",
	  .show_one_dash = true },
	{ "lmrg", OPT_LMRG, "FILE", "use the symbols that genmsi gathered in FILE",
	  .show_one_dash = true },
	{ "nv", OPT_NV, NULL, "accept files that differ from those that were run",
	  .show_one_dash = true },
	{ "verbose", OPT_VERBOSE, NULL, "print the name of each file that is read",
	  .show_one_dash = true },
};

static const struct kt_option help_options[] = {
	KT_HEADING_ROW("Help"),
	KT_HELP_AND_VERSION_ROWS,
};

/* Where a row of the merged table came from. */
struct kt_option_origin {
	int owner; /* the index of a measurement, or -1 for a common option */
	int id; /* in the original table */
};

/* The common options and those of all measurements, merged into one table with unique IDs. */
struct kt_parser {
	struct kt_invocation *invocation;
	KT_VEC(struct kt_option) rows;
	KT_VEC(struct kt_option_origin) origins; /* one for each row */
};

static void kt_add_rows(struct kt_parser *parser, const struct kt_option *rows, size_t count,
			int owner)
{
	for (size_t i = 0; i < count; i++) {
		struct kt_option row = rows[i];

		if (owner >= 0 && !kt_option_has_letter(row.id))
			row.id = FIRST_FREE_ID + (int)parser->rows.count;
		kt_vec_push(&parser->rows, row);
		kt_vec_push(&parser->origins, (struct kt_option_origin){ owner, rows[i].id });
	}
}

/* Moves the letter of a measurement's alias from the row that has it to the aliased option. */
static void kt_apply_alias(struct kt_parser *parser, int owner)
{
	const struct kt_measurement_ops *ops = kt_measurements[owner];

	for (size_t i = 0; ops->alias.letter && i < parser->rows.count; i++) {
		const struct kt_option_origin *origin = &parser->origins.items[i];

		if (origin->owner == owner && origin->id == ops->alias.id)
			parser->rows.items[i].id = ops->alias.letter;
		else if (parser->rows.items[i].id == ops->alias.letter)
			parser->rows.items[i] = (struct kt_option){};
	}
}

/* Builds the table for @verb, or for --help if @verb is -1. */
static struct kt_option_table kt_merge_tables(struct kt_parser *parser, int verb)
{
	parser->rows.count = parser->origins.count = 0;
	kt_add_rows(parser, common_options, ARRAY_SIZE(common_options), -1);
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++)
		kt_add_rows(parser, kt_measurements[i]->options, kt_measurements[i]->nr_options, i);
	kt_add_rows(parser, help_options, ARRAY_SIZE(help_options), -1);
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (verb == i || !kt_verb_measures(verb))
			kt_apply_alias(parser, i);
	}
	return (struct kt_option_table){ "", parser->rows.items, parser->rows.count,
					 .long_only = true, .takes_command = true };
}

/* Returns the names of the measurements in @mask, with @separator between them. */
static struct kt_text kt_measurement_names(u64 mask, const char *separator)
{
	struct kt_text names = {};
	char *end = names.text;

	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (mask & BIT(i))
			end = stpcpy(stpcpy(end, end == names.text ? "" : separator),
				     kt_measurements[i]->name);
	}
	return names;
}

static void kt_print_usage(struct kt_parser *parser)
{
	const struct kt_option_table table = kt_merge_tables(parser, -1);

	printf("Usage: ktraceprof %s [OPTION]... TARGET\n"
	       "       ktraceprof report|genmsi [-i FILE] [OPTION]...\n"
	       "Show where a program runs, waits or faults. TARGET is '-- COMMAND...',\n"
	       "'-p PID' or '-a'. Long options take one dash or two. Defaults are in brackets.\n"
	       "\n"
	       "Examples:\n",
	       kt_measurement_names(~0ULL, "|").text);
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++)
		fputs(kt_measurements[i]->examples, stdout);
	puts("  ktraceprof report -off                 the last run again, with tprof.micro\n"
	     "  ktraceprof report --format svg >a.svg  the last run as a flame graph");
	kt_print_help(&table);
	puts("\nSee ktraceprof(8).");
}

static bool kt_verb_has(int verb, u32 flag)
{
	return kt_verb_measures(verb) && kt_measurements[verb]->flags & flag;
}

static int kt_parse_run_option(struct kt_invocation *invocation, int id, const char *value)
{
	const struct kt_measurement_ops *ops = kt_measurements[invocation->verb];
	struct kt_run_options *run = &invocation->options.run;
	u64 pid = 0;
	int err;

	switch (id) {
	case 'p':
		if (run->pid)
			return kt_fail(EINVAL,
				       "-p takes one process; name a common ancestor, or use -a");
		err = kt_parse_number(value, "-p", 1, INT_MAX, &pid);
		run->pid = (pid_t)pid;
		return err;
	case 'e':
		run->once = ops->flags & KT_ACCEPTS_ONCE && !strcmp(value, "0");
		if (run->once)
			return 0;
		return kt_parse_time(value, "-e (--for)", true, KT_MIN_DURATION_NS, &run->duration);
	case 's':
		if (ops->parse_sampling)
			return ops->parse_sampling(invocation->measurements[invocation->verb].priv,
						   value);
		return kt_parse_time(value, "-s", false, MIN_INTERVAL_NS, &run->interval);
	case OPT_FRAME_DEPTH:
		return kt_parse_number(value, "--frame-depth", 1, KT_MAX_FRAME_DEPTH, &run->depth);
	case 'a':
		run->system = true;
		break;
	case OPT_SAVE:
		invocation->save = value;
		break;
	}
	return 0;
}

static int kt_parse_window(struct kt_tally_options *tally, const char *first, const char *last)
{
	if (!last || kt_parse_number(first, "-twin", 1, ~0ULL, &tally->first) ||
	    kt_parse_number(last, "-twin", tally->first, ~0ULL, &tally->last))
		return kt_fail(
			EINVAL,
			"-twin takes the first and the last tick, from 1 on, as in '-twin 100 200'");
	return 0;
}

static int kt_parse_format(struct kt_report_options *report, const char *value)
{
	int choice = kt_parse_choice(value, "--format", format_choices);

	if (choice < 0)
		return choice;
	if (choice <= KT_STYLE_JSON) {
		report->format = KT_FORMAT_TABLE;
		report->style = choice;
	} else {
		report->format = choice - KT_STYLE_JSON;
		report->style = KT_STYLE_TEXT;
	}
	return 0;
}

static void kt_parse_folders(struct kt_search *search, const char *value)
{
	KT_AUTO_FREE char *copy = kt_format("%s", value);
	char *rest = copy;

	for (const char *folder; (folder = strtok_r(rest, ",", &rest));)
		kt_vec_push(&search->folders, kt_format("%s", folder));
}

/* Handles the options that only set a flag or store their value. */
static void kt_store_plain_option(struct kt_invocation *invocation, int id, const char *value)
{
	struct kt_report_options *report = &invocation->options.report;
	const struct {
		int id;
		const char **text;
		bool *flag;
	} plain[] = {
		{ 'o', &report->output },
		{ 'k', &report->search.vmlinux },
		{ OPT_KMAP, &report->search.system_map },
		{ OPT_JDIR, &report->search.jit_path },
		{ OPT_LMRG, &invocation->gathered },
		{ OPT_DIFF, &report->other },
		{ OPT_LINES, .flag = &report->tally.lines },
		{ OPT_HIDE_IDLE, .flag = &report->tally.threads.hides_idle },
		{ OPT_SHOWX, .flag = &invocation->raw },
		{ OPT_NV, .flag = &report->search.skip_verification },
		{ OPT_VERBOSE, .flag = &report->search.verbose },
		{ KT_OPT_HELP, .flag = &invocation->help },
		{ KT_OPT_VERSION, .flag = &invocation->version },
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (plain[i].id != id)
			continue;
		if (plain[i].flag)
			*plain[i].flag = true;
		else
			*plain[i].text = value;
	}
}

static int kt_parse_report_option(struct kt_invocation *invocation, int id, const char *value,
				  char *const argv[])
{
	struct kt_report_options *report = &invocation->options.report;
	u64 number = 0;
	int err;

	switch (id) {
	case 'i':
		if (invocation->has_input && strcmp(invocation->input, value) != 0)
			return kt_fail(EINVAL,
				       "-i is given twice, with '%s' and '%s'; name one capture",
				       invocation->input, value);
		invocation->has_input = true;
		invocation->input = value;
		return 0;
	case OPT_SYMPATH:
		kt_parse_folders(&report->search, value);
		return 0;
	case OPT_FORMAT:
		return kt_parse_format(report, value);
	case OPT_TWIN:
		return kt_parse_window(&report->tally, value, argv[optind] ? argv[optind++] : NULL);
	case OPT_CLIP:
		return kt_parse_percent(value, "-clip", &report->clip);
	case OPT_SUMMARY_CUTOFF:
		return kt_parse_cutoff(value, "--summary-cutoff", &report->summary_cutoff);
	case OPT_CALLPATH_CUTOFF:
		return kt_parse_cutoff(value, "--callpath-cutoff", &report->paths.path_cutoff);
	case OPT_ONLY_THREAD:
		kt_vec_push(&report->tally.threads.only, value);
		return 0;
	case OPT_NO_INLINE:
		report->tally.inlined = false;
		return 0;
	case OPT_RING0:
		err = kt_parse_number(value, "-ring0", 0, 1, &number);
		report->tally.fold_kernel = !number;
		return err;
	default:
		kt_store_plain_option(invocation, id, value);
		return 0;
	}
}

/* Records which measurements do not accept an option, for kt_select_measurement() to report. */
static void kt_note_if_invalid(struct kt_invocation *invocation, int owner, u32 modes,
			       const char *word)
{
	u32 needed = modes & ~(KT_RUN_OPTION | KT_SELECTS_ROWS);
	u64 accepted_by = 0;

	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (owner == i || (owner < 0 && (kt_measurements[i]->flags & needed) == needed))
			accepted_by |= BIT(i);
	}
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (accepted_by & BIT(i) || invocation->measurements[i].invalid)
			continue;
		invocation->measurements[i].invalid = word;
		invocation->measurements[i].accepted_by = accepted_by;
	}
}

/* @id is from the merged table, and @word is the option as it was typed. */
static int kt_parse_option(const struct kt_parser *parser, int id, const char *word,
			   char *const argv[])
{
	struct kt_invocation *invocation = parser->invocation;
	const struct kt_option *row = parser->rows.items;
	const char *value = optarg ?: "";
	struct kt_option_origin origin;

	if (optarg && !*optarg &&
	    !(id == 's' && kt_verb_has(invocation->verb, KT_ACCEPTS_EMPTY_SAMPLING)))
		return kt_fail(EINVAL, "the value of %s is empty; is a shell variable unset?",
			       word);
	while (row->id != id)
		row++;
	origin = parser->origins.items[row - parser->rows.items];
	if (row->modes & KT_RUN_OPTION && !kt_verb_measures(invocation->verb))
		return kt_fail(
			EINVAL,
			"%s is an option of a run, and cannot change a capture; leave it out",
			word);
	kt_note_if_invalid(invocation, origin.owner, row->modes, word);
	if (row->modes & KT_SELECTS_ROWS)
		invocation->options.report.selects_rows = true;
	if (origin.owner >= 0)
		return kt_measurements[origin.owner]->parse_option(
			invocation->measurements[origin.owner].priv, &invocation->options,
			origin.id, value);
	if (row->modes & KT_RUN_OPTION)
		return kt_parse_run_option(invocation, id, value);
	return kt_parse_report_option(invocation, id, value, argv);
}

/* The first operand, or whatever follows "--", is the command to run. */
static int kt_parse_words(struct kt_parser *parser, int argc, char *const argv[])
{
	const struct kt_option_table table = kt_merge_tables(parser, parser->invocation->verb);

	optind = 0;
	for (const char *word = argv[1];; word = argv[optind]) {
		int id = kt_next_option(&table, argc, argv), err;

		if (id < 0)
			return id;
		if (id == KT_OPERAND)
			optind--;
		if (id == KT_OPERAND || !id)
			break;
		err = kt_parse_option(parser, id, word, argv);
		if (err)
			return err;
	}
	if (optind && optind < argc)
		parser->invocation->options.run.command = argv + optind;
	return 0;
}

int kt_select_measurement(struct kt_invocation *invocation, int index)
{
	const struct kt_measurement_ops *ops = kt_measurements[index];
	const void *priv = invocation->measurements[index].priv;
	struct kt_options *options = &invocation->options;

	if (options->report.format != KT_FORMAT_TABLE && !ops->print_folded)
		return kt_fail(EINVAL,
			       "this report has no stacks to fold; use --format csv or json");
	if (options->report.other && !ops->print_folded)
		return kt_fail(EINVAL, "%s has no shares of functions for --diff to compare",
			       ops->name);
	if (invocation->measurements[index].invalid)
		return kt_fail(EINVAL, "%s belongs to %s, and this is %s; leave it out",
			       invocation->measurements[index].invalid,
			       kt_measurement_names(invocation->measurements[index].accepted_by,
						    ", ")
				       .text,
			       ops->name);
	if (!(ops->flags & KT_ACCEPTS_PATHS))
		options->report.tally.inlined = false;
	if (options->report.other || options->report.format >= KT_FORMAT_PPROF)
		options->report.tally.paths = true;
	options->run.priv = options->report.priv = priv;
	return ops->configure ? ops->configure(priv, options) : 0;
}

static int kt_check_run(struct kt_invocation *invocation)
{
	const struct kt_run_options *run = &invocation->options.run;

	if (invocation->has_input)
		return kt_fail(
			EINVAL,
			"a run takes no -i; read a capture with 'ktraceprof report -i FILE'");
	if (!run->command && !run->pid && !run->system && !invocation->options.action)
		return kt_fail(EINVAL,
			       "there is nothing to measure; add '-- COMMAND', '-p PID' or '-a'");
	if (run->pid && (run->command || run->system))
		return kt_fail(EINVAL, "-p cannot be combined with -a or a command; leave one out");
	if (run->once && run->command)
		return kt_fail(
			EINVAL,
			"-e 0 looks at what is running already; give -p PID in place of the command");
	if (!strcmp(invocation->save, "-"))
		return kt_fail(EINVAL,
			       "a profile cannot go to standard output; give --save a file");
	return kt_select_measurement(invocation, invocation->verb);
}

static int kt_finish_options(struct kt_invocation *invocation)
{
	struct kt_options *options = &invocation->options;
	char *const *command = options->run.command;

	options->report.to_standard_error = command && !options->report.output;
	options->report.tally.plain_threads = options->report.style != KT_STYLE_TEXT;
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		int err = 0;

		if (kt_measurements[i]->finish_options)
			err = kt_measurements[i]->finish_options(invocation->measurements[i].priv,
								 options);
		if (err)
			return err;
	}
	if (options->report.search.vmlinux && options->report.search.system_map)
		return kt_fail(EINVAL,
			       "-k and -kmap both name the kernel's symbols; leave one out");
	if (options->report.other && options->report.format != KT_FORMAT_TABLE)
		return kt_fail(EINVAL, "--diff prints a table; use --format text, csv or json");
	if (options->report.other && options->report.tally.lines)
		return kt_fail(EINVAL,
			       "--diff compares functions, and not lines; leave out --lines");
	if (options->report.format == KT_FORMAT_TABLE && options->report.style == KT_STYLE_TEXT)
		kt_warn_of_suffix(options->report.output, format_choices);
	if (kt_verb_measures(invocation->verb))
		return kt_check_run(invocation);
	if (command)
		return kt_fail(EINVAL, "'%s' is not an option; to read a capture, type '-i %s'",
			       *command, *command);
	return 0;
}

static int kt_parse_command_line(struct kt_parser *parser, int argc, char *const argv[])
{
	const char *verbs[KT_VERB_GENMSI + 2] = { [KT_VERB_REPORT] = "report", "genmsi" };
	struct kt_invocation *invocation = parser->invocation;
	int err;

	for (int i = 0; i < KT_NR_MEASUREMENTS; i++)
		verbs[i] = kt_measurements[i]->name;
	if (argc > 1 && argv[1][0] != '-') {
		invocation->verb = kt_parse_choice(argv[1], "the first word", verbs);
		if (invocation->verb < 0)
			return invocation->verb;
		return kt_parse_words(parser, argc - 1, argv + 1);
	}

	/* Only --help, --version, -showx and actions such as --list-traps work without a verb. */
	err = kt_parse_words(parser, argc, argv);
	if (invocation->help || invocation->version)
		return err;
	if (!err && (invocation->raw || invocation->options.action))
		return 0;
	return kt_fail(EINVAL, "begin with %s, report or genmsi; see 'ktraceprof --help'",
		       kt_measurement_names(~0ULL, ", ").text);
}

int kt_invocation_parse(struct kt_invocation *invocation, int argc, char *const argv[])
{
	struct kt_parser parser = { invocation };
	int err;

	*invocation = (struct kt_invocation){
		.verb = KT_VERB_REPORT,
		.save = KT_DEFAULT_CAPTURE,
		.input = KT_DEFAULT_CAPTURE,
		.options.run.search = &invocation->options.report.search,
		.options.run.depth = DEFAULT_FRAME_DEPTH,
		.options.report.tally.inlined = true,
		.options.report.paths = { { 1, 100, 5 }, { 1, 100, 10 } },
		.options.report.summary_cutoff = { -1, 100, 5 },
	};
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++)
		invocation->measurements[i].priv = kt_copy(kt_measurements[i]->defaults,
							   kt_measurements[i]->options_size);
	err = kt_parse_command_line(&parser, argc, argv);
	if (!err && invocation->help)
		kt_print_usage(&parser);
	else if (!err && !invocation->version)
		err = kt_finish_options(invocation);
	free(parser.rows.items);
	free(parser.origins.items);
	return err;
}

void kt_invocation_destroy(struct kt_invocation *invocation)
{
	struct kt_search *search = &invocation->options.report.search;

	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (kt_measurements[i]->free_options)
			kt_measurements[i]->free_options(invocation->measurements[i].priv);
		free(invocation->measurements[i].priv);
	}
	kt_vec_for_each(folder, &search->folders)
		free(*folder);
	free(search->folders.items);
	free(invocation->options.report.tally.threads.only.items);
}
