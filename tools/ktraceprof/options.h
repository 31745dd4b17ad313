/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing the command line. The options of a single measurement are passed on to its ops. */
#ifndef KT_PROF_OPTIONS_H
#define KT_PROF_OPTIONS_H

#include "ktraceprof/measurements.h"

/* The verbs below KT_VERB_REPORT are indexes in kt_measurements. */
enum { KT_VERB_REPORT = KT_NR_MEASUREMENTS, KT_VERB_GENMSI };

struct kt_invocation {
	int verb;
	bool help, version;
	bool raw; /* -showx */
	const char *save;
	const char *input;
	bool has_input;
	const char *gathered; /* -lmrg */
	struct kt_options options;

	struct {
		void *priv; /* the measurement's own options */
		/* the first option typed that the measurement does not accept */
		const char *invalid;
		u64 accepted_by; /* a bit for each measurement that does accept that option */
	} measurements[KT_NR_MEASUREMENTS];
};

static inline bool kt_verb_measures(int verb)
{
	return verb < KT_NR_MEASUREMENTS;
}

/* Also prints the help if --help is given. Call kt_invocation_destroy() even after a failure. */
int kt_invocation_parse(struct kt_invocation *invocation, int argc, char *const argv[]);
void kt_invocation_destroy(struct kt_invocation *invocation);
/* Sets up the options for kt_measurements[@index]. Fails if one of them does not apply to it. */
int kt_select_measurement(struct kt_invocation *invocation, int index);

#endif
