/* SPDX-License-Identifier: GPL-2.0-only */
/* Following threads with ptrace, from their birth or exec to their end or ours. */
#ifndef KT_PTRACER_H
#define KT_PTRACER_H

#include <signal.h>
#include <sys/ptrace.h>

#include "profile/paths.h"
#include "profile/steps.h"
#include "restart.h"
#include "scene.h"

#define KT_TRACE_OPTIONS                                                                       \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

struct kt_tracee {
	pid_t pid, tid;
	bool dormant; /* the command, before its exec */
	bool needs_release; /* it cannot run on without us */
	struct kt_restart restart;
	struct kt_target target;
	struct kt_step_writer steps;
	void *own; /* the method's, once it has begun */
};

struct kt_ptracer;

struct kt_tracing {
	/* At its first stop. NULL leaves it alone, for the reason in kt_error(). */
	void *(*begin)(struct kt_ptracer *tracer, struct kt_tracee *tracee);
	/* It must let it go on. Without this, it runs freely. */
	void (*stop)(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status);
	/* Before it is let go, perhaps with that signal. False if it has to stop once more. */
	bool (*release)(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status,
			int *signal);
	void (*end)(struct kt_ptracer *tracer, struct kt_tracee *tracee);
	/* Now and then. */
	void (*poll)(struct kt_ptracer *tracer);
	/* Advances the scene to now, for one that has records of its own to place in it. */
	void (*catch_up)(struct kt_ptracer *tracer);
	/* These two after all have ended; the first only if the run went well. */
	void (*finish)(struct kt_ptracer *tracer);
	void (*destroy)(struct kt_ptracer *tracer);
};

struct kt_ptracer {
	struct kt_run *run;
	const struct kt_tracing *method;
	void *own;
	bool marks; /* those of pmu.h are switched on */
	struct kt_scene scene;
	struct kt_path_builder paths;
	KT_VEC(struct kt_tracee *) tracees;
	struct kt_map by_tid;
	int stops; /* a signalfd */
	bool more_stops; /* are waiting, of which no signal will tell */
	bool ending;
	u64 left_out, missed_marks, outdated_marks;
	char *why_left_out;
};

/* It sets run->tracer. */
struct kt_ptracer *kt_ptracer_create(struct kt_run *run, const struct kt_tracing *method);
int kt_ptracer_attach(struct kt_ptracer *tracer);
/* Counts a thread that is let go because of kt_error(), for the report. */
void kt_ptracer_note_failure(struct kt_ptracer *tracer);
void kt_ptracer_drop(struct kt_ptracer *tracer, struct kt_tracee *tracee, int signal);
/* Brings the scene up to now. */
void kt_ptracer_catch_up(struct kt_ptracer *tracer);

static inline long kt_ptrace(enum __ptrace_request request, pid_t tid, unsigned long addr,
			     unsigned long data)
{
	return ptrace(request, tid, addr, data);
}

static inline int kt_stop_event(int status)
{
	return status >> 16;
}

static inline bool kt_is_syscall_stop(int status)
{
	return WSTOPSIG(status) == (SIGTRAP | 0x80);
}

static inline bool kt_is_group_stop(int status)
{
	return kt_stop_event(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

#endif
