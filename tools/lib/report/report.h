/* SPDX-License-Identifier: GPL-2.0-only */
/* ktracedump's work, which "ktracer -w" shares. */
#ifndef KT_REPORT_H
#define KT_REPORT_H

#include "capture/capture.h"
#include "source/device.h"
#include "table/table.h"

struct kt_report {
	struct kt_table table;
	const struct kt_slot *sort;
	char *input; /* NULL: the live kernel */
	char *output;
	char *save;
	bool bare;
	bool no_records;
	bool functions;
	bool help;
	bool version;
};

/* In options.c. Starts from KTRACEDUMP_OPTS. */
int kt_report_init(struct kt_report *report);
void kt_report_destroy(struct kt_report *report);
int kt_report_parse(struct kt_report *report, int argc, char *const argv[]);
int kt_report_parse_text(struct kt_report *report, const char *text, const char *origin);
/* After all options: refuses those that do not go together. */
int kt_report_check(struct kt_report *report);
/* Fails now if a file could not be created later, after a long workload. */
int kt_report_check_files(const struct kt_report *report);

/* Saves or prints, as the options say. */
int kt_report_capture(struct kt_report *report, const struct kt_capture *capture);
int kt_report_live(struct kt_report *report, struct kt_device *device);

/* In functions.c. The list's table, under the report's style if there is one. */
void kt_report_functions(const struct kt_report *report, const struct kt_capture *capture,
			 struct kt_output *out);

#endif
