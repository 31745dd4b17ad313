// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/args.h"
#include "options.h"

#define DEFAULT_CAPTURE "ktrace.ktr"
#define DEFAULT_FRAME_DEPTH 1024
#define DEFAULT_ARCS (1 << 20)
#define LEAST_INTERVAL_NS 10000

enum {
	OPT_SAVE = KT_FIRST_LONG_ONLY,
	OPT_EVENT,
	OPT_LIST_TRAPS,
	OPT_FORMAT,
	OPT_TWIN,
	OPT_RING0,
	OPT_SHOWX,
	OPT_RSEL,
	OPT_CLIP,
	OPT_PNM,
	OPT_CPU,
	OPT_OFF,
	OPT_COMPAT,
	OPT_TRAPS_REPORTED,
	OPT_SUMMARY_CUTOFF,
	OPT_DETAIL_CUTOFF,
	OPT_FRAME_DEPTH,
	OPT_KERNEL_STACK,
	OPT_CALLPATH_CUTOFF,
	OPT_PRIM_CUTOFF,
	OPT_SORT_BY,
	OPT_SKIP_FUNCTIONS,
	OPT_THREAD,
	OPT_FUNCTION,
	OPT_MARKS,
	OPT_NO_KERNEL,
	OPT_MAX_ARCS,
	OPT_ARC,
	OPT_MERGE,
	OPT_SS,
	OPT_SSX,
	OPT_SYMPATH,
	OPT_KMAP,
	OPT_JDIR,
	OPT_LMRG,
	OPT_NV,
	OPT_VERBOSE,
	OPT_VERSION,
};

enum {
	TPROF = BIT(KT_TPROF),
	TRAPS = BIT(KT_TRAPS),
	CSTACK = BIT(KT_CSTACK),
	PMU_TRACE = BIT(KT_PMU_TRACE),
	ITRACE = BIT(KT_ITRACE),
	ANY = BIT(KT_REPORT) - 1,
};

static const struct kt_known_option {
	const char *name;
	int has_arg;
	int value;
	u64 owners;
} known[] = {
	{ "count", required_argument, 'c', TPROF },
	{ "pid", required_argument, 'p', ANY },
	{ "system", no_argument, 'a', TPROF | TRAPS | CSTACK },
	{ "for", required_argument, 'e', ANY },
	{ "save", required_argument, OPT_SAVE, ANY },
	{ "sampling", required_argument, 's', ANY & ~ITRACE },
	{ "event", required_argument, OPT_EVENT, TPROF },
	{ "list-traps", no_argument, OPT_LIST_TRAPS, TRAPS },
	{ "input", required_argument, 'i', ANY },
	{ "output", required_argument, 'o', ANY },
	{ "format", required_argument, OPT_FORMAT, ANY },
	{ "twin", required_argument, OPT_TWIN, TPROF | TRAPS },
	{ "ring0", required_argument, OPT_RING0, TPROF | TRAPS | ITRACE },
	{ "showx", no_argument, OPT_SHOWX, ANY },
	{ "rsel", required_argument, OPT_RSEL, TPROF },
	{ "extra", required_argument, 'x', TPROF },
	{ "clip", required_argument, OPT_CLIP, TPROF | ITRACE },
	{ "pnm", no_argument, OPT_PNM, TPROF },
	{ "cpu", no_argument, OPT_CPU, TPROF },
	{ "off", no_argument, OPT_OFF, TPROF },
	{ "compat", no_argument, OPT_COMPAT, TPROF },
	{ "traps-reported", required_argument, OPT_TRAPS_REPORTED, TRAPS },
	{ "summary-cutoff", required_argument, OPT_SUMMARY_CUTOFF, TRAPS | CSTACK },
	{ "detail-cutoff", required_argument, OPT_DETAIL_CUTOFF, TRAPS },
	{ "frame-depth", required_argument, OPT_FRAME_DEPTH, CSTACK },
	{ "kernel-stack", no_argument, OPT_KERNEL_STACK, CSTACK },
	{ "callpath-cutoff", required_argument, OPT_CALLPATH_CUTOFF, CSTACK },
	{ "prim-cutoff", required_argument, OPT_PRIM_CUTOFF, CSTACK },
	{ "sort-by", required_argument, OPT_SORT_BY, CSTACK },
	{ "skip-functions", required_argument, OPT_SKIP_FUNCTIONS, CSTACK },
	{ "thread", required_argument, OPT_THREAD, CSTACK },
	{ "metrics", required_argument, 'm', PMU_TRACE },
	{ "function", required_argument, OPT_FUNCTION, ITRACE },
	{ "marks", no_argument, OPT_MARKS, ITRACE },
	{ "no-kernel", no_argument, OPT_NO_KERNEL, ITRACE },
	{ "max-arcs", required_argument, OPT_MAX_ARCS, ITRACE },
	{ "arc", no_argument, OPT_ARC, ITRACE },
	{ "merge", no_argument, OPT_MERGE, ITRACE },
	{ "ss", no_argument, OPT_SS, ITRACE },
	{ "ssx", no_argument, OPT_SSX, ITRACE },
	{ "sympath", required_argument, OPT_SYMPATH, ANY },
	{ "vmlinux", required_argument, 'k', TPROF | TRAPS },
	{ "kmap", required_argument, OPT_KMAP, TPROF | TRAPS },
	{ "jdir", required_argument, OPT_JDIR, ANY },
	{ "lmrg", required_argument, OPT_LMRG, ANY },
	{ "nv", no_argument, OPT_NV, ANY },
	{ "verbose", no_argument, OPT_VERBOSE, ANY },
	{ "help", no_argument, '?', ANY },
	{ "version", no_argument, OPT_VERSION, ANY },
};

static const char *const verbs[] = { "tprof",  "traps",	 "cstack", "pmu_trace",
				     "itrace", "report", "genmsi", NULL };

/* What is left to do when all options are known, so that their order does not matter. */
struct kt_parser {
	struct kt_options *options;
	const char *selection;
	const char *input;
	KT_VEC(const char *) files;
};

/* Returns 1 if the option is none of a run. */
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
		return kt_parse_time(value, "-e (--for)", true, KT_LEAST_DURATION_NS,
				     &options->duration);
	case OPT_SAVE:
		options->save = value;
		return 0;
	case 's':
		if (options->verb == KT_TRAPS)
			return kt_parse_rate(value, options);
		if (options->verb == KT_PMU_TRACE)
			return kt_parse_period(value, options);
		return kt_parse_time(value, "-s", false, LEAST_INTERVAL_NS, &options->interval);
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
		return strcmp(value, "0") ?
			       kt_parse_count(value, "--max-arcs", KT_MAX_CAPTURE_RECORDS,
					      &options->max_arcs) :
			       0;
	case OPT_KERNEL_STACK:
		options->kernel_stack = true;
		return 0;
	default:
		return 1;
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
	static const char *const formats[] = { "text", "csv", "json", "folded", NULL };
	int choice = kt_parse_choice(value, "--format", formats);

	options->folded = choice > KT_STYLE_JSON;
	options->style = choice < 0 || options->folded ? KT_STYLE_TEXT : choice;
	return KT_MIN(choice, 0);
}

static void kt_parse_folders(struct kt_search *search, const char *value)
{
	KT_AUTO_FREE char *copy = kt_format("%s", value);
	char *rest = copy;

	for (const char *folder; (folder = strtok_r(rest, ",", &rest));)
		kt_vec_push(&search->folders, kt_format("%s", folder));
}

static int kt_parse_cstack_option(struct kt_options *options, int option, const char *value)
{
	static const char *const measures[] = { "samples", "samples-running", "samples-blocked",
						NULL };
	static const char *const scopes[] = { "all", "sum-all", NULL };
	int choice = 0;

	if (option == OPT_CALLPATH_CUTOFF)
		return kt_parse_cutoff(value, "--callpath-cutoff", &options->path_cutoff);
	if (option == OPT_PRIM_CUTOFF)
		return kt_parse_cutoff(value, "--prim-cutoff", &options->primitive_cutoff);
	if (option == OPT_SORT_BY) {
		choice = kt_parse_choice(value, "--sort-by", measures);
		options->sort_by = KT_MAX(choice, 0);
	} else if (option == OPT_THREAD) {
		choice = kt_parse_choice(value, "--thread", scopes);
		options->each_thread = !choice;
	}
	return KT_MIN(choice, 0);
}

static int kt_parse_report_option(struct kt_parser *parser, int option, const char *value)
{
	struct kt_options *options = parser->options;
	const struct {
		int option;
		const char **text;
		bool *flag;
	} plain[] = {
		{ 'i', &options->input },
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
		{ '?', .flag = &options->help },
		{ OPT_VERSION, .flag = &options->version },
	};
	u64 number = 1;
	int err = 0;

	if (option == 'i' && parser->input && strcmp(parser->input, value) != 0)
		return kt_fail(EINVAL, "-i is given twice, with '%s' and '%s'; name one capture",
			       parser->input, value);
	if (option == 'i')
		parser->input = value;
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (plain[i].option == option && plain[i].flag)
			*plain[i].flag = true;
		else if (plain[i].option == option)
			*plain[i].text = value;
	}
	if (option == OPT_FORMAT)
		return kt_parse_format(options, value);
	if (option == OPT_CLIP)
		return kt_parse_percent(value, "-clip", &options->clip);
	if (option == OPT_SUMMARY_CUTOFF)
		return kt_parse_cutoff(value, "--summary-cutoff", &options->summary_cutoff);
	if (option == OPT_DETAIL_CUTOFF)
		return kt_parse_cutoff(value, "--detail-cutoff", &options->detail_cutoff);
	if (option == 'x')
		kt_vec_push(&parser->files, value);
	if (option == OPT_SYMPATH)
		kt_parse_folders(&options->search, value);
	if (option == OPT_RING0) {
		err = kt_parse_number(value, "-ring0", 0, 1, &number);
		options->tally.fold_kernel = !number;
	}
	return err ?: kt_parse_cstack_option(options, option, value);
}

/* A bit for each measurement that has the option. */
static u64 kt_owners(int option)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (known[i].value == option)
			return known[i].owners;
	}
	return ANY;
}

static void kt_note_owner(struct kt_options *options, int option, const char *word)
{
	u64 owners = kt_owners(option);

	options->has_input |= option == 'i';
	for (enum kt_verb verb = KT_TPROF; verb < KT_REPORT; verb++) {
		if (!(owners & BIT(verb)) && !options->strangers[verb].word)
			options->strangers[verb] = (struct kt_stranger){ word, owners };
	}
}

static int kt_parse_words(struct kt_parser *parser, int argc, char *const argv[])
{
	struct kt_options *options = parser->options;
	/* A short option belongs to its measurement. */
	bool merges = options->verb >= KT_ITRACE;
	struct option own[ARRAY_SIZE(known) + 1] = {}, *end = own;
	int option, err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		int value = merges && known[i].value == OPT_MERGE ? 'c' : known[i].value;

		if (!merges || known[i].value != 'c')
			*end++ = (struct option){ known[i].name, known[i].has_arg, NULL, value };
	}
	optind = 0;
	for (const char *word = argv[1]; !err && (option = kt_next_profile_option(argc, argv, own));
	     word = argv[optind]) {
		if (option < 0)
			return option;
		if (option == KT_OPERAND) {
			optind--;
			break;
		}
		option = option == 'c' && merges ? OPT_MERGE : option;
		if (optarg && !*optarg && !(option == 's' && options->verb == KT_PMU_TRACE))
			return kt_fail(EINVAL,
				       "the value of %s is empty; is a shell variable unset?",
				       word);
		kt_note_owner(options, option, word);
		err = kt_parse_run_option(options, option, optarg ?: "");
		if (err <= 0 && options->verb >= KT_REPORT)
			return kt_fail(
				EINVAL,
				"%s is an option of a run, and cannot change a capture; leave it out",
				word);
		if (option == OPT_TWIN)
			err = kt_parse_window(&options->tally, optarg,
					      optind < argc ? argv[optind++] : NULL);
		else if (err > 0)
			err = kt_parse_report_option(parser, option, optarg);
	}
	options->command = optind && optind < argc ? argv + optind : NULL;
	return err;
}

int kt_options_suit(const struct kt_options *options, enum kt_verb measurement)
{
	const struct kt_stranger *stranger = &options->strangers[measurement];
	char owners[64] = "";

	for (enum kt_verb verb = KT_TPROF; verb < KT_REPORT; verb++) {
		if (stranger->owners & BIT(verb))
			snprintf(owners + strlen(owners), sizeof(owners) - strlen(owners), "%s, ",
				 verbs[verb]);
	}

	if (options->folded && (measurement == KT_PMU_TRACE || options->arcs))
		return kt_fail(EINVAL,
			       "this report has no stacks to fold; use --format csv or json");
	return stranger->word ? kt_fail(EINVAL, "%s belongs to %sand this is %s; leave it out",
					stranger->word, owners, verbs[measurement]) :
				0;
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
		return kt_fail(EINVAL, "-p goes with neither -a nor a command; leave one out");
	if (options->once && options->command)
		return kt_fail(
			EINVAL,
			"-e 0 looks at what is running already; give -p PID in place of the command");
	if (options->function && options->between_marks)
		return kt_fail(EINVAL,
			       "--function and --marks each bound the trace; leave one out");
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

	kt_vec_for_each(file, &parser->files)
		err = err ?: kt_parse_groupings(*file, options);
	if (options->offsets)
		kt_add_grouping(options, "345");
	if (err)
		return err;
	options->instructions |= options->bytes;
	if ((options->merge_arcs || options->instructions) && !options->arcs)
		return kt_fail(EINVAL, "-c, -ss and -ssx are forms of itrace's -arc; add that");
	if (options->arcs && options->clip > 0)
		return kt_fail(EINVAL, "-clip is for the tree, and -arc lists all; leave one out");
	if (options->merge_arcs && options->instructions)
		return kt_fail(EINVAL, "-c merges the lines that -ss spells out; leave one out");
	if (!options->groupings.count)
		return kt_fail(EINVAL, "-rsel picks no report; put a 1 in it, or add -x");
	if (options->search.vmlinux && options->search.system_map)
		return kt_fail(EINVAL,
			       "-k and -kmap both name the kernel's symbols; leave one out");
	if (options->verb < KT_REPORT)
		return kt_check_run(options);
	return options->command ?
		       kt_fail(EINVAL, "'%s' is no option; to read a capture, type '-i %s'",
			       *options->command, *options->command) :
		       0;
}

int kt_options_parse(struct kt_options *options, int argc, char *const argv[])
{
	struct kt_parser parser = { .options = options, .selection = "11111111" };
	bool has_verb = argc > 1 && argv[1][0] != '-';
	int err = has_verb ? kt_parse_choice(argv[1], "the first word", verbs) : KT_REPORT;

	*options = (struct kt_options){
		.verb = KT_MAX(err, 0),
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
	if (err >= 0)
		err = kt_parse_words(&parser, argc - has_verb, argv + has_verb);
	if (!has_verb && !options->help && !options->version &&
	    (err || !(options->raw || options->list_traps)))
		err = kt_fail(
			EINVAL,
			"begin with tprof, traps, cstack, pmu_trace, itrace, report or genmsi; see 'ktraceprof --help'");
	if (!err && !options->help && !options->version)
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
