/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing ktracer's command line. This needs no access to the kernel; plan.h does the rest. */
#ifndef KT_LINE_H
#define KT_LINE_H

#include "condition.h"

/* An option that edits the list, starts or halts. Such steps are carried out from left to right. */
struct kt_line_step {
	int letter;
	const char *value;
};

struct kt_command_line {
	KT_VEC(struct kt_line_step) steps;
	KT_VEC(const char *) operands;
	KT_VEC(const char *) report_options;

	struct kt_settings settings;
	u64 which; /* a KT_SET_* bit for each setting given after the last -f */
	const char *globals[KT_MAX_GLOBALS];
	struct kt_clauses clauses;
	u32 stop_on;
	bool traps;

	const char *workload;
	u64 duration_ns;
	bool workload_only;
	bool wait;
	bool force;
	bool list;
	bool help;
	bool version;
};

void kt_print_usage(void);
int kt_line_parse(struct kt_command_line *line, int argc, char *const argv[]);
void kt_line_destroy(struct kt_command_line *line);
/* Whether the line has a step whose option is one of @letters. */
bool kt_line_has(const struct kt_command_line *line, const char *letters);

/* Whether the line has -w or -g. */
static inline bool kt_line_is_timed(const struct kt_command_line *line)
{
	return line->workload || line->duration_ns;
}

#endif
