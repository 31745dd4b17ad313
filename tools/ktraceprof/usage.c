// SPDX-License-Identifier: GPL-2.0-only
#include "options.h"
#include "usage.h"

enum {
	TPROF = BIT(KT_TPROF),
	TRAPS = BIT(KT_TRAPS),
	CSTACK = BIT(KT_CSTACK),
	PMU_TRACE = BIT(KT_PMU_TRACE),
	ITRACE = BIT(KT_ITRACE),
};

/* The first three are in the order of enum kt_style. */
const char *const kt_format_choices[] = { "text", "csv", "json", "folded", NULL };
/* In the order of enum kt_measure. */
const char *const kt_sort_choices[] = { "samples", "samples-running", "samples-blocked", NULL };
const char *const kt_thread_choices[] = { "all", "sum-all", NULL };

static const char synopsis[] =
	"Usage: ktraceprof tprof|traps|cstack|pmu_trace|itrace [OPTION]... TARGET\n"
	"       ktraceprof report|genmsi [-i FILE] [OPTION]...\n"
	"Profile a program, or report a saved profile. TARGET is '-- COMMAND...',\n"
	"'-p PID' or '-a'. Long options take one dash or two. Defaults are in brackets.\n"
	"\n"
	"Examples:\n"
	"  ktraceprof tprof -clip 1 -- make       time by process, module and function\n"
	"  ktraceprof tprof -a -e 5 -rsel 1       the whole system, for five seconds\n"
	"  ktraceprof traps -p 1234 -e 10         faults, system calls and interrupts\n"
	"  ktraceprof cstack -- ./server          call paths by wall time; lock holders\n"
	"  ktraceprof cstack -e 0 -p 1234         each thread's current stack\n"
	"  ktraceprof pmu_trace -- ./marked       counters between the marks of pmu.h\n"
	"  ktraceprof itrace --function f -- ./a  each call and instruction within f()\n"
	"  ktraceprof report -off                 the last run again, with tprof.micro\n";

static const struct kt_option options[] = {
	KT_HEADING_ROW("Measuring"),
	{ "pid", 'p', "PID", "measure this process and its descendants" },
	{ "system", 'a', NULL, "measure the whole system", TPROF | TRAPS | CSTACK },
	{ "for", 'e', "TIME", "stop after TIME [when the target exits, or at Ctrl-C]" },
	{ "save", OPT_SAVE, "FILE",
	  "save the capture in FILE [ktrace.ktr]; the previous\n"
	  "capture is kept as FILE.old" },
	{ "sampling", 's', "SPEC",
	  "tprof, cstack: the time between samples [1ms, 10ms]\n"
	  "traps: RATE[,VARIATION%] keeps one trap in RATE [1,5%]\n"
	  "pmu_trace: RATE,VARIATION,EVENT takes a sample every\n"
	  "RATE events; '' takes no periodic samples",
	  TPROF | TRAPS | CSTACK | PMU_TRACE },
	{ "event", OPT_EVENT, "NAME", "tprof: sample an event, such as page-faults; needs -c",
	  TPROF },
	{ "count", 'c', "N", "tprof: take a sample every N events", TPROF },
	{ "list-traps", OPT_LIST_TRAPS, NULL, "traps: list the kinds of trap on this machine",
	  TRAPS },
	{ "frame-depth", OPT_FRAME_DEPTH, "N", "cstack: keep at most N frames of a stack [1024]",
	  CSTACK },
	{ "kernel-stack", OPT_KERNEL_STACK, NULL, "cstack: include the kernel's frames", CSTACK },
	{ "metrics", 'm', "EVENT,...", "pmu_trace: the events to count", PMU_TRACE },
	{ "function", OPT_FUNCTION, "NAME", "itrace: trace only from NAME's entry to its return",
	  ITRACE },
	{ "marks", OPT_MARKS, NULL,
	  "itrace: trace only between KTRACE_PMU_ENABLE() and\n"
	  "KTRACE_PMU_DISABLE()",
	  ITRACE },
	{ "max-arcs", OPT_MAX_ARCS, "N", "itrace: keep at most N branches for -arc [1M]", ITRACE },
	{ "no-kernel", OPT_NO_KERNEL, NULL, "itrace: do not use the ktracer module", ITRACE },

	KT_HEADING_ROW("All reports"),
	{ "input", 'i', "FILE", "read this capture [ktrace.ktr]" },
	{ "output", 'o', "FILE",
	  "write to FILE [standard output; standard error if a\n"
	  "command is run; ktrace.msi for genmsi]" },
	{ "format", OPT_FORMAT, NULL, "the output format; folded is for flame graphs",
	  .choices = kt_format_choices },
	{ "twin", OPT_TWIN, "FIRST LAST", "tprof, traps: count only this range of ticks or traps",
	  TPROF | TRAPS, .show_one_dash = true },
	{ "ring0", OPT_RING0, "0|1", "0 merges all kernel code into one entry",
	  TPROF | TRAPS | ITRACE, .show_one_dash = true },
	{ "showx", OPT_SHOWX, NULL, "print only the raw records; works on any capture",
	  .show_one_dash = true },

	KT_HEADING_ROW("Reports of tprof"),
	{ "rsel", OPT_RSEL, "DIGITS",
	  "select reports, with a 0 or 1 for each of P, PM, PMS,\n"
	  "PT, PTM, PTMS, M and MS [11111111]; the letters stand\n"
	  "for process, thread, module and symbol",
	  TPROF, .show_one_dash = true },
	{ "extra", 'x', "FILE",
	  "add a report for each line of FILE, which lists levels\n"
	  "as digits: 1 PID, 2 TID, 3 module, 4 symbol, 5 offset",
	  TPROF },
	{ "clip", OPT_CLIP, "PCT", "hide rows below this percentage (also for itrace)",
	  TPROF | ITRACE, .show_one_dash = true },
	{ "pnm", OPT_PNM, NULL, "merge processes that have the same name", TPROF,
	  .show_one_dash = true },
	{ "cpu", OPT_CPU, NULL, "split each process by CPU", TPROF, .show_one_dash = true },
	{ "off", OPT_OFF, NULL,
	  "add a report by offset, and write source lines and\n"
	  "code to tprof.micro",
	  TPROF, .show_one_dash = true },
	{ "compat", OPT_COMPAT, NULL, "omit the line that gives the sampling mode and rate", TPROF,
	  .show_one_dash = true },

	KT_HEADING_ROW("Reports of traps and cstack (CUTOFF is PCT[,CUM_PCT[,MIN_COUNT]])"),
	{ "summary-cutoff", OPT_SUMMARY_CUTOFF, "CUTOFF",
	  "limit the summary tables\n[traps: 0,100,5; cstack: 0.1,100,5]", TRAPS | CSTACK },
	{ "detail-cutoff", OPT_DETAIL_CUTOFF, "CUTOFF",
	  "traps: limit the functions shown by line [1,100,5]", TRAPS },
	{ "traps-reported", OPT_TRAPS_REPORTED, "KIND,...",
	  "traps: up to six kinds that get a column [the top six]", TRAPS },
	{ "callpath-cutoff", OPT_CALLPATH_CUTOFF, "CUTOFF",
	  "cstack: limit the call paths and lock tables [1,100,5]", CSTACK },
	{ "prim-cutoff", OPT_PRIM_CUTOFF, "CUTOFF",
	  "cstack: limit the blocking primitives [1,100,10]", CSTACK },
	{ "sort-by", OPT_SORT_BY, NULL, "cstack: the count to sort by [samples]", CSTACK,
	  kt_sort_choices },
	{ "skip-functions", OPT_SKIP_FUNCTIONS, "NAME,...",
	  "cstack: drop samples whose leaf is one of these", CSTACK },
	{ "thread", OPT_THREAD, NULL,
	  "cstack: print a report for each thread, or one for\n"
	  "their sum [sum-all]",
	  CSTACK, kt_thread_choices },

	KT_HEADING_ROW("Reports of itrace (the default is a call tree)"),
	{ "arc", OPT_ARC, NULL, "print a line for each taken branch", ITRACE,
	  .show_one_dash = true },
	{ "merge", OPT_MERGE, NULL, "with -arc: merge the lines by function; -c for short",
	  ITRACE },
	{ "ss", OPT_SS, NULL, "with -arc: print each instruction", ITRACE, .show_one_dash = true },
	{ "ssx", OPT_SSX, NULL, "with -arc: print each instruction and its bytes", ITRACE,
	  .show_one_dash = true },

	KT_HEADING_ROW("Symbols"),
	{ "sympath", OPT_SYMPATH, "DIR,...", "also search here for binaries and debug files",
	  .show_one_dash = true },
	{ "vmlinux", 'k', "FILE", "read the kernel's symbols from this vmlinux", TPROF | TRAPS },
	{ "kmap", OPT_KMAP, "FILE", "read the kernel's symbols from this System.map", TPROF | TRAPS,
	  .show_one_dash = true },
	{ "jdir", OPT_JDIR, "PATH", "the folder or name prefix of perf maps and jitdumps",
	  .show_one_dash = true },
	{ "lmrg", OPT_LMRG, "FILE", "use the symbols that genmsi gathered in FILE",
	  .show_one_dash = true },
	{ "nv", OPT_NV, NULL, "accept files that differ from those that were run",
	  .show_one_dash = true },
	{ "verbose", OPT_VERBOSE, NULL, "print the name of each file that is read",
	  .show_one_dash = true },

	KT_HEADING_ROW("Help"),
	KT_HELP_AND_VERSION_ROWS,
};

const struct kt_option_table kt_profile_options = {
	.synopsis = synopsis,
	.options = options,
	.count = ARRAY_SIZE(options),
	.long_only = true,
};

const char kt_usage[] = "\nSee ktraceprof(8).\n";
