// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/args.h"
#include "options.h"
#include "usage.h"
#include "values.h"

#define DEFAULT_CAPTURE "ktrace.ktr"
#define DEFAULT_FRAME_DEPTH 1024
#define DEFAULT_ARCS (1 << 20)
#define MIN_INTERVAL_NS 10000

/* Returned by kt_parse_run_option() for an option that affects only the report. */
#define NOT_A_RUN_OPTION 1

static const char *const verbs[] = { "tprof",  "traps",	 "cstack", "pmu_trace",
				     "itrace", "report", "genmsi", NULL };

/* Holds the values that are applied after parsing, so that the order of options does not matter. */
struct kt_parser {
	struct kt_options *options;
	const char *selection;
	KT_VEC(const char *) files;
};

static int kt_parse_run_option(struct kt_options *options, int option, const char *value)
{
	u64 pid;
	int err;

	switch (option) {
	case 'p':
		if (options->pid)
			return kt_fail(EINVAL,
				       "-p takes one process; name a common ancestor, or use -a");
		err = kt_parse_number(value, "-p", 1, INT_MAX, &pid);
		options->pid = (pid_t)pid;
		return err;
	case 'a':
		options->system = true;
		return 0;
	case 'e':
		options->once = options->verb == KT_CSTACK && !strcmp(value, "0");
		if (options->once)
			return 0;
		return kt_parse_time(value, "-e (--for)", true, KT_MIN_DURATION_NS,
				     &options->duration);
	case OPT_SAVE:
		options->save = value;
		return 0;
	case 's':
		if (options->verb == KT_TRAPS)
			return kt_parse_rate(value, options);
		if (options->verb == KT_PMU_TRACE)
			return kt_parse_period(value, options);
		return kt_parse_time(value, "-s", false, MIN_INTERVAL_NS, &options->interval);
	case OPT_EVENT:
		options->event = value;
		return 0;
	case 'c':
		return kt_parse_number(value, "-c", 1, LLONG_MAX, &options->count);
	case OPT_FRAME_DEPTH:
		return kt_parse_number(value, "--frame-depth", 1, KT_MAX_FRAME_DEPTH,
				       &options->depth);
	case 'm':
		options->metrics = value;
		return 0;
	case OPT_FUNCTION:
		options->function = value;
		return 0;
	case OPT_MARKS:
		options->between_marks = true;
		return 0;
	case OPT_NO_KERNEL:
		options->no_kernel = true;
		return 0;
	case OPT_MAX_ARCS:
		options->max_arcs = 0;
		if (!strcmp(value, "0"))
			return 0;
		return kt_parse_count(value, "--max-arcs", KT_MAX_CAPTURE_RECORDS,
				      &options->max_arcs);
	case OPT_KERNEL_STACK:
		options->kernel_stack = true;
		return 0;
	default:
		return NOT_A_RUN_OPTION;
	}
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

static int kt_parse_format(struct kt_options *options, const char *value)
{
	int choice = kt_parse_choice(value, "--format", kt_format_choices);

	if (choice < 0)
		return choice;
	options->folded = choice > KT_STYLE_JSON;
	options->style = options->folded ? KT_STYLE_TEXT : choice;
	return 0;
}

static void kt_parse_folders(struct kt_search *search, const char *value)
{
	KT_AUTO_FREE char *copy = kt_format("%s", value);
	char *rest = copy;

	for (const char *folder; (folder = strtok_r(rest, ",", &rest));)
		kt_vec_push(&search->folders, kt_format("%s", folder));
}

/* Handles the report options that only set a flag or store their value. */
static void kt_store_plain_option(struct kt_parser *parser, int option, const char *value)
{
	struct kt_options *options = parser->options;
	const struct {
		int option;
		const char **text;
		bool *flag;
	} plain[] = {
		{ 'o', &options->output },
		{ OPT_RSEL, &parser->selection },
		{ OPT_TRAPS_REPORTED, &options->traps_reported },
		{ OPT_SKIP_FUNCTIONS, &options->skipped },
		{ 'k', &options->search.vmlinux },
		{ OPT_KMAP, &options->search.system_map },
		{ OPT_JDIR, &options->search.jit_path },
		{ OPT_LMRG, &options->gathered },
		{ OPT_LIST_TRAPS, .flag = &options->list_traps },
		{ OPT_SHOWX, .flag = &options->raw },
		{ OPT_PNM, .flag = &options->merge_names },
		{ OPT_CPU, .flag = &options->tally.by_cpu },
		{ OPT_OFF, .flag = &options->offsets },
		{ OPT_COMPAT, .flag = &options->compat },
		{ OPT_ARC, .flag = &options->arcs },
		{ OPT_MERGE, .flag = &options->merge_arcs },
		{ OPT_SS, .flag = &options->instructions },
		{ OPT_SSX, .flag = &options->bytes },
		{ OPT_NV, .flag = &options->search.trusting },
		{ OPT_VERBOSE, .flag = &options->search.verbose },
		{ KT_OPT_HELP, .flag = &options->help },
		{ KT_OPT_VERSION, .flag = &options->version },
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (plain[i].option != option)
			continue;
		if (plain[i].flag)
			*plain[i].flag = true;
		else
			*plain[i].text = value;
	}
}

static int kt_parse_report_option(struct kt_parser *parser, int option, const char *value)
{
	struct kt_options *options = parser->options;
	int choice, err;
	u64 number;

	switch (option) {
	case 'i':
		if (options->has_input && strcmp(options->input, value) != 0)
			return kt_fail(EINVAL,
				       "-i is given twice, with '%s' and '%s'; name one capture",
				       options->input, value);
		options->has_input = true;
		options->input = value;
		return 0;
	case 'x':
		kt_vec_push(&parser->files, value);
		return 0;
	case OPT_SYMPATH:
		kt_parse_folders(&options->search, value);
		return 0;
	case OPT_FORMAT:
		return kt_parse_format(options, value);
	case OPT_CLIP:
		return kt_parse_percent(value, "-clip", &options->clip);
	case OPT_SUMMARY_CUTOFF:
		return kt_parse_cutoff(value, "--summary-cutoff", &options->summary_cutoff);
	case OPT_DETAIL_CUTOFF:
		return kt_parse_cutoff(value, "--detail-cutoff", &options->detail_cutoff);
	case OPT_CALLPATH_CUTOFF:
		return kt_parse_cutoff(value, "--callpath-cutoff", &options->path_cutoff);
	case OPT_PRIM_CUTOFF:
		return kt_parse_cutoff(value, "--prim-cutoff", &options->primitive_cutoff);
	case OPT_RING0:
		err = kt_parse_number(value, "-ring0", 0, 1, &number);
		options->tally.fold_kernel = !number;
		return err;
	case OPT_SORT_BY:
		choice = kt_parse_choice(value, "--sort-by", kt_sort_choices);
		if (choice < 0)
			return choice;
		options->sort_by = choice;
		return 0;
	case OPT_THREAD:
		choice = kt_parse_choice(value, "--thread", kt_thread_choices);
		if (choice < 0)
			return choice;
		options->each_thread = choice == 0;
		return 0;
	default:
		kt_store_plain_option(parser, option, value);
		return 0;
	}
}

/*
 * Records which measurements do not accept @option. The error is raised later, because "report"
 * learns the measurement only from the capture.
 */
static void kt_note_if_invalid(struct kt_options *options, int option, const char *word)
{
	const struct kt_option *entry = kt_profile_options.options;

	while (entry->id != option)
		entry++;
	if (!entry->modes)
		return;
	for (enum kt_verb verb = KT_TPROF; verb < KT_REPORT; verb++) {
		if (!(entry->modes & BIT(verb)) && !options->strangers[verb].word)
			options->strangers[verb] = (struct kt_stranger){ word, entry->modes };
	}
}

/* For itrace, report and genmsi, -c is short for --merge, and there is no --count. */
static int kt_next_profile_option(enum kt_verb verb, int argc, char *const argv[])
{
	struct kt_option_table table = kt_profile_options;
	KT_AUTO_FREE struct kt_option *entries = NULL;
	int option;

	if (verb < KT_ITRACE)
		return kt_next_option(&table, argc, argv);

	entries = kt_copy(table.options, table.count * sizeof(*entries));
	for (size_t i = 0; i < table.count; i++) {
		if (entries[i].id == 'c')
			entries[i].name = NULL;
		else if (entries[i].id == OPT_MERGE)
			entries[i].id = 'c';
	}
	table.options = entries;
	option = kt_next_option(&table, argc, argv);
	return option == 'c' ? OPT_MERGE : option;
}

/* @word is the option as it was typed. -twin takes its second value from argv[optind]. */
static int kt_parse_option(struct kt_parser *parser, int option, const char *word,
			   char *const argv[])
{
	struct kt_options *options = parser->options;
	int err;

	if (optarg && !*optarg && !(option == 's' && options->verb == KT_PMU_TRACE))
		return kt_fail(EINVAL, "the value of %s is empty; is a shell variable unset?",
			       word);
	kt_note_if_invalid(options, option, word);
	if (option == OPT_TWIN)
		return kt_parse_window(&options->tally, optarg,
				       argv[optind] ? argv[optind++] : NULL);

	err = kt_parse_run_option(options, option, optarg ?: "");
	if (err == NOT_A_RUN_OPTION)
		return kt_parse_report_option(parser, option, optarg ?: "");
	if (options->verb >= KT_REPORT)
		return kt_fail(
			EINVAL,
			"%s is an option of a run, and cannot change a capture; leave it out",
			word);
	return err;
}

/* The first operand, or whatever follows "--", is the command to run. */
static int kt_parse_words(struct kt_parser *parser, int argc, char *const argv[])
{
	optind = 0;
	for (const char *word = argv[1];; word = argv[optind]) {
		int option = kt_next_profile_option(parser->options->verb, argc, argv), err;

		if (option < 0)
			return option;
		if (option == KT_OPERAND)
			optind--;
		if (option == KT_OPERAND || !option)
			break;
		err = kt_parse_option(parser, option, word, argv);
		if (err)
			return err;
	}
	if (optind && optind < argc)
		parser->options->command = argv + optind;
	return 0;
}

int kt_options_suit(const struct kt_options *options, enum kt_verb measurement)
{
	const struct kt_stranger *invalid = &options->strangers[measurement];
	char owners[64] = "";

	if (options->folded && (measurement == KT_PMU_TRACE || options->arcs))
		return kt_fail(EINVAL,
			       "this report has no stacks to fold; use --format csv or json");
	if (!invalid->word)
		return 0;
	for (enum kt_verb verb = KT_TPROF; verb < KT_REPORT; verb++) {
		if (invalid->owners & BIT(verb))
			snprintf(owners + strlen(owners), sizeof(owners) - strlen(owners), "%s, ",
				 verbs[verb]);
	}
	return kt_fail(EINVAL, "%s belongs to %sand this is %s; leave it out", invalid->word,
		       owners, verbs[measurement]);
}

static int kt_check_run(const struct kt_options *options)
{
	if (options->has_input)
		return kt_fail(
			EINVAL,
			"a run takes no -i; read a capture with 'ktraceprof report -i FILE'");
	if (!options->command && !options->pid && !options->system && !options->list_traps)
		return kt_fail(EINVAL,
			       "there is nothing to measure; add '-- COMMAND', '-p PID' or '-a'");
	if (options->pid && (options->command || options->system))
		return kt_fail(EINVAL, "-p cannot be combined with -a or a command; leave one out");
	if (options->once && options->command)
		return kt_fail(
			EINVAL,
			"-e 0 looks at what is running already; give -p PID in place of the command");
	if (options->function && options->between_marks)
		return kt_fail(EINVAL,
			       "--function and --marks both limit what is traced; leave one out");
	if (options->verb != KT_PMU_TRACE &&
	    (!options->event != !options->count || (options->event && options->interval)))
		return kt_fail(EINVAL, "give either -s TIME, or both -event NAME and -c N");
	if (!strcmp(options->save, "-"))
		return kt_fail(EINVAL,
			       "a profile cannot go to standard output; give --save a file");
	return kt_options_suit(options, options->verb);
}

static int kt_parser_finish(const struct kt_parser *parser)
{
	struct kt_options *options = parser->options;
	int err = kt_parse_selection(parser->selection, options);

	if (err)
		return err;
	kt_vec_for_each(file, &parser->files) {
		err = kt_parse_groupings(*file, options);
		if (err)
			return err;
	}
	if (options->offsets)
		kt_add_grouping(options, "345");
	if (options->bytes)
		options->instructions = true;
	if ((options->merge_arcs || options->instructions) && !options->arcs)
		return kt_fail(EINVAL, "-c, -ss and -ssx are forms of itrace's -arc; add -arc");
	if (options->arcs && options->clip > 0)
		return kt_fail(EINVAL,
			       "-clip is for the tree, and -arc lists every branch; leave one out");
	if (options->merge_arcs && options->instructions)
		return kt_fail(EINVAL, "-c merges the lines that -ss expands; leave one out");
	if (!options->groupings.count)
		return kt_fail(EINVAL, "-rsel picks no report; put a 1 in it, or add -x");
	if (options->search.vmlinux && options->search.system_map)
		return kt_fail(EINVAL,
			       "-k and -kmap both name the kernel's symbols; leave one out");
	if (options->verb < KT_REPORT)
		return kt_check_run(options);
	if (options->command)
		return kt_fail(EINVAL, "'%s' is not an option; to read a capture, type '-i %s'",
			       *options->command, *options->command);
	return 0;
}

static int kt_parse_command_line(struct kt_parser *parser, int argc, char *const argv[])
{
	struct kt_options *options = parser->options;
	int err;

	if (argc > 1 && argv[1][0] != '-') {
		int verb = kt_parse_choice(argv[1], "the first word", verbs);

		if (verb < 0)
			return verb;
		options->verb = verb;
		return kt_parse_words(parser, argc - 1, argv + 1);
	}

	/* Only --help, --version, -showx and --list-traps work without a verb. */
	err = kt_parse_words(parser, argc, argv);
	if (options->help || options->version)
		return err;
	if (!err && (options->raw || options->list_traps))
		return 0;
	return kt_fail(
		EINVAL,
		"begin with tprof, traps, cstack, pmu_trace, itrace, report or genmsi; see 'ktraceprof --help'");
}

int kt_options_parse(struct kt_options *options, int argc, char *const argv[])
{
	struct kt_parser parser = { .options = options, .selection = "11111111" };
	int err;

	*options = (struct kt_options){
		.verb = KT_REPORT,
		.save = DEFAULT_CAPTURE,
		.input = DEFAULT_CAPTURE,
		.rate = 1,
		.jitter = 5,
		.depth = DEFAULT_FRAME_DEPTH,
		.max_arcs = DEFAULT_ARCS,
		.summary_cutoff = { -1, 100, 5 },
		.path_cutoff = { 1, 100, 5 },
		.primitive_cutoff = { 1, 100, 10 },
		.detail_cutoff = { 1, 100, 5 },
	};
	err = kt_parse_command_line(&parser, argc, argv);
	if (!err && options->help)
		kt_print_help(&kt_profile_options);
	else if (!err && !options->version)
		err = kt_parser_finish(&parser);
	free(parser.files.items);
	return err;
}

void kt_options_destroy(struct kt_options *options)
{
	kt_vec_for_each(folder, &options->search.folders)
		free(*folder);
	free(options->search.folders.items);
	free(options->groupings.items);
}
