// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"
#include "ktraceprof/collect/module.h"
#include "ktraceprof/collect/sampler.h"
#include "ktraceprof/collect/trap_collector.h"
#include "ktraceprof/os/events.h"
#include "source/live.h"

/* How often the mappings are read from /proc, on a kernel without perf events. */
#define POLL_NS 20000000

struct kt_trap_collector {
	struct kt_device device;
	struct kt_follower follower;
	struct kt_map mappings; /* from a PID to the hash of its mappings at the last poll */
	u64 last_round;
};

static void kt_use_timer_ticks(struct kt_profile *profile)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	profile->flags |= KT_PROFILE_POLLED;
	profile->period = profile->interval = tick.tv_nsec;
	snprintf(profile->event, sizeof(profile->event), "timer-interrupts");
}

int kt_trap_collector_start(struct kt_run *run, u32 rate, u32 jitter)
{
	struct kt_trap_collector *collector = run->priv = kt_alloc(1, sizeof(*collector));
	bool has_perf = kt_check_perf_events() != -ENOSYS;
	int err;

	run->module_records = run->poll_often = true;
	run->capture->system.arch = kt_own_arch();
	if (!has_perf)
		kt_use_timer_ticks(&run->capture->profile.run);
	err = kt_module_open(&collector->device, rate, jitter);
	if (!err && has_perf)
		err = kt_sampler_start(run, NULL);
	if (err)
		return err;
	return kt_module_follow(run, &collector->device, &collector->follower, 0);
}

/*
 * Records the mappings of the process in @ids. They are dated just after its last fork, exec or
 * rename, because the process table starts a new process, with no mappings, at each of those.
 */
static void kt_poll_mappings_of(struct kt_run *run, struct kt_trap_collector *collector, u64 ids)
{
	const struct kt_capture *live = &collector->follower.capture;
	const struct kt_thread *leader = kt_capture_thread(live, ids >> 32, KT_NEVER);
	struct kt_clock clock = { .capture = live };
	u64 since;

	if (!leader || !leader->pid)
		return;
	/* Add a margin, as later clock samples can shift the converted time slightly. */
	since = kt_clock_boot_ns(&clock, leader->since) + 20000;
	since -= KT_MIN(since, run->capture->profile.run.slept);
	kt_snapshot_mappings(&run->targets, (pid_t)leader->pid, since,
			     kt_map_at(&collector->mappings, leader->pid));
}

static int kt_poll_mappings(struct kt_run *run, struct kt_trap_collector *collector)
{
	const struct kt_capture *live = &collector->follower.capture;
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	KT_CLEANUP(kt_map_destroy) struct kt_map seen = {};
	int err = 0;

	kt_block_init(&block, KT_FIELD(IDS), KT_CHUNK_RECORDS);
	for (size_t i = 0; !err && i < live->chunks.count; i++) {
		err = kt_block_read(&block, live, &live->chunks.items[i]);
		for (u32 at = 0; !err && at < block.count; at++) {
			u64 ids = block.fields[KT_FIELD_IDS][at];

			if (ids && !(*kt_map_at(&seen, ids >> 32))++)
				kt_poll_mappings_of(run, collector, ids);
		}
	}
	return err;
}

static int kt_copy_records(struct kt_run *run, struct kt_trap_collector *collector)
{
	const struct kt_capture *live = &collector->follower.capture;

	kt_vec_for_each(chunk, &live->chunks) {
		const u8 *payload;
		int err = kt_chunk_read(live, chunk, &payload);

		if (err)
			return err;
		kt_chunk_write(&run->records, chunk->header, payload);
		kt_vec_push(&run->capture->chunks,
			    (struct kt_chunk_ref){ chunk->header, kt_output_offset(&run->records) -
									  chunk->header.size });
	}
	return 0;
}

static void kt_copy_tables(struct kt_run *run, struct kt_trap_collector *collector)
{
	const struct kt_capture *live = &collector->follower.capture;
	struct kt_capture *capture = run->capture;

	capture->system = live->system;
	capture->trace = live->trace;
	capture->origin = live->origin;
	kt_vec_for_each(cpu, &live->cpus)
		kt_vec_push(&capture->cpus, *cpu);
	kt_vec_for_each(pair, &live->pairs)
		kt_vec_push(&capture->pairs, *pair);
	kt_vec_for_each(thread, &live->threads)
		kt_vec_push(&capture->threads, *thread);
	kt_vec_for_each(object, &live->objects)
		kt_vec_push(&capture->objects, kt_copy(*object, (*object)->size));
}

static int kt_read_round(struct kt_run *run, bool polled)
{
	struct kt_trap_collector *collector = run->priv;
	int err = kt_follower_read(&collector->follower);

	if (err < 0)
		return err;
	err = kt_copy_records(run, collector);
	if (!err && polled)
		err = kt_poll_mappings(run, collector);
	collector->last_round = kt_clock_ns(CLOCK_MONOTONIC);
	return err;
}

/* Compressing a record costs more than writing it, so the rings are read as seldom as possible. */
int kt_trap_collector_drain(struct kt_run *run, bool last)
{
	struct kt_trap_collector *collector = run->priv;
	bool polled = run->capture->profile.run.flags & KT_PROFILE_POLLED;
	int err;

	if (!collector)
		return 0;
	if (last) {
		err = kt_device_order(&collector->device, KT_IOC_HALT, 0);
		if (!err)
			err = kt_read_round(run, polled);
		if (!err)
			kt_copy_tables(run, collector);
		return err;
	}
	/* Open newly mapped files first, as their process may exit during a slow read. */
	if (run->sampler)
		kt_sampler_drain(run);
	if (kt_follower_is_due(&collector->follower) ||
	    (polled && kt_clock_ns(CLOCK_MONOTONIC) - collector->last_round > POLL_NS))
		return kt_read_round(run, polled);
	return 0;
}

void kt_trap_collector_destroy(struct kt_run *run)
{
	struct kt_trap_collector *collector = run->priv;

	if (!collector)
		return;
	kt_follower_destroy(&collector->follower);
	kt_device_close(&collector->device);
	kt_map_destroy(&collector->mappings);
	free(collector);
}
