// SPDX-License-Identifier: GPL-2.0-only
/* pmu_trace's run: each thread gets its counters before its first instruction. */
#include "../ptracer.h"
#include "../sampler.h"
#include "counters.h"

/* The first few threads get a ring for a tenth of a second of marks. */
#define LARGE_RINGS 8
#define LARGE_RING_BYTES (4 << 20)
#define RING_BYTES (256 << 10)
#define PERIODS_PER_RATE 16

struct kt_counting {
	struct kt_counter_plan plan;
	u64 marks, uncounted;
};

struct kt_counted {
	struct kt_thread_counters counters;
	u64 varied; /* its count of periods when the rate was last set */
	u64 addr; /* the last one, and its frame while the mappings stand */
	u32 frame;
};

/* A new rate restarts the period that is running, so each holds for some. */
static void kt_vary_rate(const struct kt_ptracer *tracer, struct kt_counted *thread)
{
	const struct kt_counter_plan *plan = &((const struct kt_counting *)tracer->own)->plan;
	double share = (2 * drand48() - 1) * tracer->run->options->jitter / 100;
	u64 rate = (u64)((double)plan->members[plan->periodic].sample_period * (1 + share)) ?: 1;

	thread->varied = thread->counters.periods;
	if (plan->periodic && tracer->run->options->jitter)
		kt_counters_set_rate(&thread->counters, plan, rate);
}

static void *kt_count_begin(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	struct kt_counted *thread = kt_alloc(1, sizeof(*thread));
	const struct kt_counting *counting = tracer->own;

	tracee->steps.nr_values = counting->plan.nr_counters;
	if (!kt_counters_open(&thread->counters, &counting->plan, tracee->tid,
			      tracer->tracees.count <= LARGE_RINGS ? LARGE_RING_BYTES : RING_BYTES))
		return thread;
	kt_counters_close(&thread->counters);
	free(thread);
	return NULL;
}

static void kt_put_step(struct kt_ptracer *tracer, struct kt_tracee *tracee, struct kt_step *step)
{
	struct kt_counted *thread = tracee->own;

	if (!thread->frame || thread->addr != step->addr) {
		/* A mark's address lies behind its call. */
		const struct kt_location code = kt_locate_offset(
			&tracee->target, step->addr - (step->kind == KT_STEP_MARK));

		thread->addr = step->addr;
		thread->frame = kt_add_frame(&tracer->paths,
					     (struct kt_path_frame){ code.offset, code.image });
	}
	step->frame = thread->frame;
	if (step->frame)
		kt_steps_put(&tracee->steps, step);
	else
		tracer->run->capture->profile.run.overflows++;
}

static void kt_count_drain(struct kt_ptracer *tracer, struct kt_tracee *tracee, u64 until)
{
	const struct kt_counting *counting = tracer->own;
	struct kt_counted *thread = tracee->own;
	struct kt_step step;

	thread->frame = 0;
	while (kt_counters_next(&thread->counters, &counting->plan, until, &step))
		kt_put_step(tracer, tracee, &step);
	if (thread->counters.periods - thread->varied >= PERIODS_PER_RATE)
		kt_vary_rate(tracer, thread);
}

/* Each address is looked up in the mappings of its time. */
static void kt_count_catch_up(struct kt_ptracer *tracer)
{
	u64 now = kt_clock_ns(CLOCK_MONOTONIC), until;

	kt_sampler_drain(tracer->run);
	do {
		until = KT_MIN(now, kt_scene_next(&tracer->scene));
		kt_vec_for_each(tracee, &tracer->tracees) {
			if ((*tracee)->own)
				kt_count_drain(tracer, *tracee, until);
		}
		kt_scene_advance(&tracer->scene, until);
	} while (until < now);
}

static void kt_count_end(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	struct kt_counting *counting = tracer->own;
	struct kt_counted *thread = tracee->own;
	struct kt_profile *profile = &tracer->run->capture->profile.run;
	u64 lost, uncounted;

	kt_count_catch_up(tracer);
	lost = thread->counters.lost;
	uncounted = thread->counters.uncounted;
	if (kt_counters_finish(&thread->counters, &counting->plan))
		kt_ptracer_note_failure(tracer);
	if (thread->counters.lost > lost || thread->counters.uncounted > uncounted)
		kt_put_step(tracer, tracee,
			    &(struct kt_step){ KT_STEP_GAP, thread->counters.lost - lost,
					       tracer->scene.time });
	profile->lost += thread->counters.lost;
	profile->periods += thread->counters.lost_periods;
	counting->uncounted += thread->counters.uncounted;
	counting->marks += thread->counters.marks;
	kt_counters_close(&thread->counters);
	free(thread);
	tracee->own = NULL;
}

static void kt_count_finish(struct kt_ptracer *tracer)
{
	const struct kt_counting *counting = tracer->own;
	u64 lost_periods = tracer->run->capture->profile.run.periods;

	kt_set_urgent(false);
	if (lost_periods)
		kt_remark(
			tracer->run, "%llu period%s ended without a sample, and %s in the next; %s",
			lost_periods, kt_plural(lost_periods),
			lost_periods == 1 ? "counts" : "count",
			kt_may_see_kernel() ?
				"the kernel held the samples back, so raise the rate of -s" :
				"only root, or CAP_PERFMON, can sample those that end in the kernel");
	if (counting->uncounted)
		kt_remark(
			tracer->run,
			"Threads ran on another kind of core %llu time%s, where the lists say UNCOUNTED, so the counts%s there are missing; keep the program on one kind with taskset",
			counting->uncounted, kt_plural(counting->uncounted),
			counting->plan.nr_groups == 1 ? " and marks" : "");
	if (!counting->marks)
		kt_remark(
			tracer->run,
			"No mark was passed; include <ktracer/pmu.h>, and write KTRACE_PMU_TAKE_SAMPLE(1)");
}

static void kt_count_destroy(struct kt_ptracer *tracer)
{
	free(tracer->own);
}

int kt_pmu_trace_start(struct kt_run *run)
{
	static const struct kt_tracing method = {
		.begin = kt_count_begin,
		.end = kt_count_end,
		.catch_up = kt_count_catch_up,
		.finish = kt_count_finish,
		.destroy = kt_count_destroy,
	};
	struct kt_ptracer *tracer = kt_ptracer_create(run, &method);
	struct kt_counting *counting = tracer->own = kt_alloc(1, sizeof(*counting));
	int err = kt_event_choose(run, &(struct perf_event_attr){}) ?:
			  kt_plan_counters(run, &counting->plan);

	tracer->marks = true;
	srand48((long)run->start_ns);
	kt_set_urgent(true);
	return err ?: kt_ptracer_attach(tracer);
}
