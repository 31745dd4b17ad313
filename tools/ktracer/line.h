/* SPDX-License-Identifier: GPL-2.0-only */
/* A command line of ktracer, as far as it can be read without the kernel. */
#ifndef KT_LINE_H
#define KT_LINE_H

#include "condition.h"

/* One of the options that act from left to right, by its letter. */
struct kt_line_step {
	int letter;
	const char *value;
};

struct kt_command_line {
	KT_VEC(struct kt_line_step) steps;
	KT_VEC(const char *) operands;
	KT_VEC(const char *) report_options;

	struct kt_settings settings;
	u64 which; /* KT_SET_..., of those that stand after the last -f */
	const char *globals[KT_MAX_GLOBALS];
	struct kt_watches watches;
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

extern const char kt_usage[];

int kt_line_parse(struct kt_command_line *line, int argc, char *const argv[]);
void kt_line_destroy(struct kt_command_line *line);
bool kt_line_has(const struct kt_command_line *line, const char *letters);

/* Whether it has -w or -g. */
static inline bool kt_line_is_timed(const struct kt_command_line *line)
{
	return line->workload || line->duration_ns;
}

#endif
