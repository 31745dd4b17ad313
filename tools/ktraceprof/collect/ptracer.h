/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ptrace loop that pmu_trace and itrace share. It attaches to the targets and to each thread
 * that they create, and detaches at the end of the run. An exec ends a tracee and starts a new one.
 */
#ifndef KT_PROF_COLLECT_PTRACER_H
#define KT_PROF_COLLECT_PTRACER_H

#include "ktraceprof/collect/restart.h"
#include "ktraceprof/collect/run_state.h"
#include "ktraceprof/os/ptrace.h"
#include "ktraceprof/target/address_spaces.h"
#include "profile/paths.h"
#include "profile/steps.h"

#define KT_TRACE_OPTIONS                                                                       \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

struct kt_tracee {
	pid_t pid, tid;
	bool before_exec; /* the launched command, which is not measured until its exec */
	bool needs_release; /* the thread would crash if it were detached without ops->release() */
	struct kt_restart restart;
	struct kt_process_view view;
	struct kt_step_writer steps;
	void *priv; /* the result of ops->begin() */
};

struct kt_ptracer;

/* @begin, @end, @finish and @destroy are required. */
struct kt_ptracer_ops {
	/*
	 * Called at a thread's first stop. Returns the state for tracee->priv, or NULL with the
	 * error message set, in which case the thread is detached.
	 */
	void *(*begin)(struct kt_ptracer *tracer, struct kt_tracee *tracee);
	/* Handles a stop and resumes the thread. Without this callback, threads run freely. */
	void (*stop)(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status);
	/*
	 * Prepares a stopped thread for detaching, and may set *@signal to the signal to deliver.
	 * Returns false if it has resumed the thread instead, to try again at the next stop.
	 */
	bool (*release)(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status,
			int *signal);
	/* Frees tracee->priv. The thread may already have exited. */
	void (*end)(struct kt_ptracer *tracer, struct kt_tracee *tracee);
	/* Called once in each drain. */
	void (*poll)(struct kt_ptracer *tracer);
	/*
	 * Replaces the default kt_ptracer_sync(), for a measurement that must interleave its own
	 * records with the sideband events.
	 */
	void (*sync)(struct kt_ptracer *tracer);
	/* Called after the last @end, unless the run has failed. */
	void (*finish)(struct kt_ptracer *tracer);
	/* Frees tracer->priv. */
	void (*destroy)(struct kt_ptracer *tracer);
};

struct kt_ptracer {
	struct kt_run *run;
	const struct kt_ptracer_ops *ops;
	void *priv;
	struct kt_address_spaces spaces;
	struct kt_path_builder paths;
	KT_VEC(struct kt_tracee *) tracees;
	struct kt_map by_tid;
	int stops; /* a signalfd for SIGCHLD */
	/* The last drain left stops unhandled, and no new SIGCHLD will announce them. */
	bool more_stops;
	bool ending; /* each thread is detached at its next stop */
	u64 left_out; /* the number of threads that could not be measured to the end */
	char *why_left_out; /* the error of the first such thread */
	u64 missed_marks, outdated_marks; /* counted so that each remark is made once */
};

/* Stores the new tracer in run->priv. */
struct kt_ptracer *kt_ptracer_create(struct kt_run *run, const struct kt_ptracer_ops *ops);
int kt_ptracer_attach(struct kt_ptracer *tracer);
/* These two functions serve as the @drain and @destroy of a struct kt_measurement_ops. */
int kt_ptracer_drain(struct kt_run *run, bool last);
void kt_ptracer_destroy(struct kt_run *run);

/*
 * Counts a thread as left out. For the first such thread only, saves kt_error() as the reason that
 * the report gives.
 */
void kt_ptracer_note_failure(struct kt_ptracer *tracer);
/* Detaches from a stopped thread, delivering @signal, and frees @tracee. */
void kt_ptracer_drop(struct kt_ptracer *tracer, struct kt_tracee *tracee, int signal);
/* Applies all sideband events up to now to tracer->spaces. */
void kt_ptracer_sync(struct kt_ptracer *tracer);

#endif
