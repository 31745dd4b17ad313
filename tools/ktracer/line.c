// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <limits.h>

#include "base/args.h"
#include "base/cpus.h"
#include "command/command.h"
#include "line.h"
#include "report/describe.h"

const char kt_usage[] =
	"Usage: ktracer OPTION...\n"
	"Record calls of kernel functions. ktracedump reports them.\n"
	"Settings apply first, then the list and the starts from left to right, then -w or -g.\n"
	"\n"
	"  ktracer -R -w 'ls /' > ktrc.out        every call while a command runs\n"
	"  ktracer -A 100k -m nfs -B              a module's functions, until 'ktracer -h'\n"
	"  ktracer -p 1234                        the same, for one process only\n"
	"  ktracer -z -m nfs --stop-when 'nfs_file_write:dur>5ms' -B --wait\n"
	"  ktracer --list 'vfs_*'                 what can be traced\n"
	"\n"
	"The function list; a change halts\n"
	"  -a, --add FUNC         a name, glob, module:name or entry address\n"
	"  -r, --remove FUNC\n"
	"  -m, --module MODULE    all of a module, also at later loads\n"
	"  -S, --stop-at FUNC     its call ends the recording\n"
	"  -z, --clear-list\n"
	"      --list [FUNC]...   print the traceable functions that match\n"
	"Returns and conditions; they persist until set to none, and a change halts\n"
	"      --returns[=FUNC]   return values and durations, of all listed or of these\n"
	"      --when EXPR        of FUNC or all, only such calls: [FUNC:]FIELD OP VALUE [&& ...]\n"
	"      --stop-when EXPR   such a call ends the recording\n"
	"                         FIELD is arg0..arg7, an argument's name, ret or dur\n"
	"Starting and halting\n"
	"  -R, --all              start afresh on every traceable function\n"
	"  -L, --light            the same on system calls, switches, interrupts, idle\n"
	"  -b, --resume           start, keeping old records\n"
	"  -B, --begin            start, wiping old records\n"
	"  -h, --halt             halt; records and list stay\n"
	"  -w, --workload CMD     start afresh, run CMD, halt and report\n"
	"      --workload-only    with -w, only CMD and its descendants\n"
	"  -g, --for TIME         start afresh, wait 2 (seconds) or 500ms, halt and report\n"
	"      --wait             wait until recording stops\n"
	"  -D, --report OPTS      report at the end, with these ktracedump options\n"
	"  -I, --install          install the trace points\n"
	"  -U, --uninstall\n"
	"  -Z, --wipe             wipe the buffers\n"
	"  -f, --free             free buffers and list, and reset every setting\n"
	"      --force            give up frozen records that nobody has read\n"
	"  -t, --status\n"
	"Settings, which persist; the way back to the default is in brackets\n"
	"  -A, --records N        records per CPU, as 5000, 64k or 1M [default]\n"
	"  -p, --pid PID          only this process; repeatable; also starts [0]\n"
	"      --children         and its descendants [--no-children]\n"
	"      --cpus LIST        only these CPUs, as 0,2-3 [all]\n"
	"      --linear           a full buffer keeps its oldest records [--circular]\n"
	"      --args N           arguments in each record [all]\n"
	"      --global SYM[:SIZE]  up to 4 kernel variables, for ktracedump -g [none]\n"
	"      --stop-on EVENTS   freeze at warn,hung-task,lockup,rcu-stall,oom or all [none]\n"
	"      --traps            traps, faults, interrupts and system calls too [--no-traps]\n"
	"      --hook HOOK        ftrace or kprobe [auto]\n"
	"      --clock CLOCK      counter or kernel [auto]\n"
	"  -?, --help, --version\n"
	"\n"
	"See ktracer(8).\n";

enum {
	OPT_CHILDREN = KT_FIRST_LONG_ONLY,
	OPT_NO_CHILDREN,
	OPT_CPUS,
	OPT_LINEAR,
	OPT_CIRCULAR,
	OPT_ARGS,
	OPT_GLOBAL,
	OPT_STOP_ON,
	OPT_TRAPS,
	OPT_NO_TRAPS,
	OPT_HOOK,
	OPT_CLOCK,
	OPT_RETURNS, /* these three as in kt_watch_kind */
	OPT_WHEN,
	OPT_STOP_WHEN,
	OPT_WAIT,
	OPT_WORKLOAD_ONLY,
	OPT_FORCE,
	OPT_LIST,
	OPT_VERSION,
};

static const struct option options[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "remove", required_argument, NULL, 'r' },
	{ "module", required_argument, NULL, 'm' },
	{ "stop-at", required_argument, NULL, 'S' },
	{ "clear-list", no_argument, NULL, 'z' },
	{ "list", no_argument, NULL, OPT_LIST },
	{ "returns", optional_argument, NULL, OPT_RETURNS },
	{ "when", required_argument, NULL, OPT_WHEN },
	{ "stop-when", required_argument, NULL, OPT_STOP_WHEN },
	{ "wait", no_argument, NULL, OPT_WAIT },
	{ "all", no_argument, NULL, 'R' },
	{ "light", no_argument, NULL, 'L' },
	{ "resume", no_argument, NULL, 'b' },
	{ "begin", no_argument, NULL, 'B' },
	{ "halt", no_argument, NULL, 'h' },
	{ "workload", required_argument, NULL, 'w' },
	{ "workload-only", no_argument, NULL, OPT_WORKLOAD_ONLY },
	{ "for", required_argument, NULL, 'g' },
	{ "report", required_argument, NULL, 'D' },
	{ "install", no_argument, NULL, 'I' },
	{ "uninstall", no_argument, NULL, 'U' },
	{ "wipe", no_argument, NULL, 'Z' },
	{ "free", no_argument, NULL, 'f' },
	{ "force", no_argument, NULL, OPT_FORCE },
	{ "status", no_argument, NULL, 't' },
	{ "records", required_argument, NULL, 'A' },
	{ "pid", required_argument, NULL, 'p' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },
	{ "cpus", required_argument, NULL, OPT_CPUS },
	{ "linear", no_argument, NULL, OPT_LINEAR },
	{ "circular", no_argument, NULL, OPT_CIRCULAR },
	{ "args", required_argument, NULL, OPT_ARGS },
	{ "global", required_argument, NULL, OPT_GLOBAL },
	{ "stop-on", required_argument, NULL, OPT_STOP_ON },
	{ "traps", no_argument, NULL, OPT_TRAPS },
	{ "no-traps", no_argument, NULL, OPT_NO_TRAPS },
	{ "hook", required_argument, NULL, OPT_HOOK },
	{ "clock", required_argument, NULL, OPT_CLOCK },
	{ "help", no_argument, NULL, '?' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{},
};

static int kt_parse_records(struct kt_settings *settings, const char *text)
{
	u64 count = 0;
	int err = !strcmp(text, "default") ? 0 : kt_parse_count(text, "-A", KT_MAX_RECORDS, &count);

	settings->records = count;
	return err;
}

static int kt_parse_pid(struct kt_settings *settings, const char *text)
{
	u64 pid;
	int err = kt_parse_number(text, "-p", 0, INT_MAX, &pid);

	if (err || !pid) {
		settings->nr_pids = 0;
		return err;
	}
	if (settings->nr_pids == KT_MAX_PIDS)
		return kt_fail(EINVAL,
			       "-p takes at most %d processes; name their parent, with --children",
			       KT_MAX_PIDS);
	settings->pids[settings->nr_pids++] = pid;
	return 0;
}

static int kt_parse_cpus(struct kt_settings *settings, const char *text)
{
	struct kt_cpus cpus = {};

	if (strcmp(text, "all") != 0 && !kt_cpus_parse(&cpus, text))
		return kt_fail(EINVAL, "--cpus takes a list such as 0,2-3, or all, not '%s'", text);
	memcpy(settings->cpus, cpus.bits, sizeof(settings->cpus));
	return 0;
}

static int kt_parse_args(struct kt_settings *settings, const char *text)
{
	u64 count = KT_ALL_ARGS;
	int err = !strcmp(text, "all") ? 0 :
					 kt_parse_number(text, "--args", 0, KT_MAX_ARGS, &count);

	settings->args = count;
	return err;
}

static int kt_parse_global(struct kt_command_line *line, const char *text)
{
	if (!strcmp(text, "none"))
		line->settings.nr_globals = 0;
	else if (line->settings.nr_globals == KT_MAX_GLOBALS)
		return kt_fail(EINVAL, "--global takes at most %d variables; leave out '%s'",
			       KT_MAX_GLOBALS, text);
	else
		line->globals[line->settings.nr_globals++] = text;
	return 0;
}

static int kt_parse_events(struct kt_command_line *line, const char *text)
{
	KT_AUTO_FREE char *copy = kt_format("%s", text);
	char *rest = copy, *word = strtok_r(rest, ", ", &rest) ?: copy;

	for (; word; word = strtok_r(rest, ", ", &rest)) {
		int event = kt_parse_choice(word, "--stop-on", kt_event_names);

		if (event >= 0)
			line->stop_on |= BIT(KT_END_WARN + event);
		else if (!strcmp(word, "all") || !strcmp(word, "none"))
			line->stop_on = *word == 'a' ? KT_STOP_ON_ALL : 0;
		else
			return kt_fail(EINVAL, "%s; or all, or none", kt_error());
	}
	return 0;
}

static int kt_parse_enum(u32 *field, const char *text, const char *what, const char *const *words)
{
	int choice = kt_parse_choice(text, what, words);

	*field = choice;
	return KT_MIN(choice, 0);
}

/* Returns the setting's bit, 0 if the option is no setting, or an error. */
static int kt_parse_setting(struct kt_command_line *line, int option, const char *value)
{
	static const char *const hooks[] = { "auto", "ftrace", "kprobe", NULL };
	static const char *const clocks[] = { "auto", "counter", "kernel", NULL };
	struct kt_settings *settings = &line->settings;

	switch (option) {
	case 'A':
		return kt_parse_records(settings, value) ?: KT_SET_RECORDS;
	case 'p':
		return kt_parse_pid(settings, value) ?: KT_SET_PIDS;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		settings->children = option == OPT_CHILDREN;
		return KT_SET_CHILDREN;
	case OPT_CPUS:
		return kt_parse_cpus(settings, value) ?: KT_SET_CPUS;
	case OPT_LINEAR:
	case OPT_CIRCULAR:
		settings->linear = option == OPT_LINEAR;
		return KT_SET_LINEAR;
	case OPT_ARGS:
		return kt_parse_args(settings, value) ?: KT_SET_ARGS;
	case OPT_GLOBAL:
		return kt_parse_global(line, value) ?: KT_SET_GLOBALS;
	case OPT_STOP_ON:
		return kt_parse_events(line, value) ?: KT_SET_STOP_ON;
	case OPT_TRAPS:
	case OPT_NO_TRAPS:
		line->traps = option == OPT_TRAPS;
		return KT_SET_TRAPS;
	case OPT_HOOK:
		return kt_parse_enum(&settings->hook, value, "--hook", hooks) ?: KT_SET_HOOK;
	case OPT_CLOCK:
		return kt_parse_enum(&settings->clock, value, "--clock", clocks) ?: KT_SET_CLOCK;
	default:
		return 0;
	}
}

static int kt_parse_timed(struct kt_command_line *line, int option, const char *text)
{
	if (kt_line_is_timed(line))
		return kt_fail(EINVAL, "a line takes one -w or -g; make it two lines");
	if (option == 'w') {
		line->workload = text;
		return *text ? 0 : kt_fail(EINVAL, "-w needs a command; give one in quotes");
	}
	return kt_parse_time(text, "-g (--for)", true, KT_LEAST_DURATION_NS, &line->duration_ns);
}

/* -f resets every setting, and so also those that stand before it on the line. */
static void kt_line_forget_settings(struct kt_command_line *line)
{
	line->settings = (struct kt_settings){};
	line->which = 0;
	line->stop_on = 0;
	line->traps = false;
	line->watches.all.count = 0;
	line->watches.kinds = 0;
}

static int kt_parse_option(struct kt_command_line *line, int option, const char *value)
{
	int setting = kt_parse_setting(line, option, value);

	if (setting) {
		line->which |= KT_MAX(setting, 0);
		return KT_MIN(setting, 0);
	}
	if (option == 'w' || option == 'g')
		return kt_parse_timed(line, option, value);

	if (option != 'D' && value && !*value)
		return kt_fail(EINVAL, "a name is empty; is a shell variable unset?");
	if (option >= OPT_RETURNS && option <= OPT_STOP_WHEN)
		return kt_watches_add(&line->watches, option - OPT_RETURNS, value ?: "");
	if (option == 'D')
		kt_vec_push(&line->report_options, value);
	else if (option == KT_OPERAND)
		kt_vec_push(&line->operands, value);
	else if (option < KT_FIRST_LONG_ONLY && option != '?')
		kt_vec_push(&line->steps, (struct kt_line_step){ option, value });
	if (option == 'f')
		kt_line_forget_settings(line);
	line->wait |= option == OPT_WAIT;
	line->workload_only |= option == OPT_WORKLOAD_ONLY;
	line->force |= option == OPT_FORCE;
	line->list |= option == OPT_LIST;
	line->help |= option == '?';
	line->version |= option == OPT_VERSION;
	return 0;
}

bool kt_line_has(const struct kt_command_line *line, const char *letters)
{
	kt_vec_for_each(step, &line->steps) {
		if (strchr(letters, step->letter))
			return true;
	}
	return false;
}

/* The start that -p implies goes last, but ahead of a closing -t. */
static void kt_line_imply_start(struct kt_command_line *line)
{
	size_t at = line->steps.count;

	kt_vec_push(&line->steps, (struct kt_line_step){ .letter = 't' });
	while (at && line->steps.items[at - 1].letter == 't')
		at--;
	line->steps.items[at].letter = 'p';
}

static int kt_line_check(const struct kt_command_line *line)
{
	bool acts = line->steps.count || line->which || kt_line_is_timed(line) ||
		    line->report_options.count || line->watches.kinds || line->wait;

	if (line->list && acts)
		return kt_fail(
			EINVAL,
			"--list changes nothing, and takes no other option; make it two lines");
	if (line->operands.count && line->watches.kinds & BIT(KT_WATCH_RETURNS))
		return kt_fail(EINVAL, "'%s' is no option; for its returns, type --returns='%s'",
			       line->operands.items[0], line->operands.items[0]);
	if (line->wait && kt_line_is_timed(line))
		return kt_fail(EINVAL, "-w and -g end the recording themselves; leave out --wait");
	if (!line->list && line->operands.count)
		return kt_fail(
			EINVAL,
			"'%s' is no option; see --help. Each function needs its own -a, and a glob or the command of -w needs quotes",
			line->operands.items[0]);
	if (line->workload_only && !line->workload)
		return kt_fail(EINVAL, "--workload-only needs a command; add -w 'CMD'");
	if (!line->list && !acts)
		return kt_fail(
			EINVAL,
			"nothing to do; 'ktracer -t' shows the state, and 'ktracer --help' the options");
	return 0;
}

int kt_line_parse(struct kt_command_line *line, int argc, char *const argv[])
{
	int option;

	optind = 0;
	while ((option = kt_next_option(argc, argv, options)) > 0) {
		int err = kt_parse_option(line, option, optarg);

		if (err)
			return err;
	}
	if (option && optind && kt_is_report_option(argv[optind - 1]))
		return kt_fail(
			EINVAL,
			"%s is ktracedump's; give it there, or to the report of -w or -g with -D",
			argv[optind - 1]);
	if (option || line->help || line->version)
		return option;
	if (line->settings.nr_pids && !kt_line_is_timed(line) && !kt_line_has(line, "RLbBhU") &&
	    line->which & KT_SET_PIDS)
		kt_line_imply_start(line);
	return kt_line_check(line);
}

void kt_line_destroy(struct kt_command_line *line)
{
	free(line->steps.items);
	free(line->operands.items);
	free(line->report_options.items);
	free(line->watches.all.items);
}
