/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_OPTIONS_H
#define KT_OPTIONS_H

#include <sys/types.h>

#include "profile/tally.h"
#include "table/table.h"

#define KT_MAX_TRAP_COLUMNS 6
#define KT_LEVELS 5

#define KT_MAX_FRAME_DEPTH 8192

enum kt_verb { KT_TPROF, KT_TRAPS, KT_CSTACK, KT_PMU_TRACE, KT_ITRACE, KT_REPORT, KT_GENMSI };
_Static_assert(KT_MEASUREMENTS - KT_MEASURE_TPROF == KT_REPORT,
	       "each measurement needs a verb, in order");
enum kt_measure { KT_ALL_SAMPLES, KT_RUNNING_SAMPLES, KT_BLOCKED_SAMPLES };

struct kt_cutoff {
	double percent;
	double cumulative;
	u64 count;
};

/* The levels of one tprof report, outermost first: '1' (process) to '5' (offset). */
struct kt_grouping {
	char levels[KT_LEVELS + 1];
};

struct kt_options {
	enum kt_verb verb;
	bool help;
	bool version;
	bool list_traps;

	char *const *command;
	pid_t pid;
	bool system;
	u64 duration;
	const char *save;
	const char *event;
	u64 count;
	u64 interval;
	u32 rate;
	u32 jitter;
	u64 depth;
	bool once; /* -e 0 */
	bool kernel_stack;
	const char *metrics;
	bool only_marks; /* no periodic samples */
	const char *function;
	bool between_marks;
	bool no_kernel;
	u64 max_arcs;

	const char *input;
	const char *output;
	const char *gathered;
	struct kt_search search;
	struct kt_tally_options tally;
	enum kt_style style;
	bool folded;
	bool raw;
	bool has_input;
	/* For each measurement, the first option on the command line that it does not accept. */
	struct kt_stranger {
		const char *word;
		u64 owners; /* a bit for each measurement that does accept the option */
	} strangers[KT_REPORT];

	KT_VEC(struct kt_grouping) groupings;
	double clip;
	bool merge_names;
	bool offsets;
	bool compat;

	const char *traps_reported;
	struct kt_cutoff summary_cutoff; /* its percentage is negative unless it was given */
	struct kt_cutoff detail_cutoff;

	struct kt_cutoff path_cutoff;
	struct kt_cutoff primitive_cutoff;
	enum kt_measure sort_by;
	const char *skipped;
	bool each_thread;

	bool arcs;
	bool merge_arcs;
	bool instructions, bytes;
};

/* Returns --summary-cutoff, with @percent as the default for its percentage. */
static inline struct kt_cutoff kt_summary_cutoff(const struct kt_options *options, double percent)
{
	struct kt_cutoff cutoff = options->summary_cutoff;

	if (cutoff.percent < 0)
		cutoff.percent = percent;
	return cutoff;
}

/* The end of --help. */
extern const char kt_usage[];

/* For --help, this prints the option table, and the caller adds kt_usage. */
int kt_options_parse(struct kt_options *options, int argc, char *const argv[]);
void kt_options_destroy(struct kt_options *options);
/* Fails if one of @options does not apply to @measurement. */
int kt_options_suit(const struct kt_options *options, enum kt_verb measurement);

#endif
