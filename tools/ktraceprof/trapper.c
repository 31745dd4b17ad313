// SPDX-License-Identifier: GPL-2.0-only
/* Traps from the module, which is ours alone until its descriptor is closed. */
#include <unistd.h>

#include "capture/clock.h"
#include "proc.h"
#include "report.h"
#include "source/live.h"
#include "trapper.h"

#define BUDGET_PER_CPU (32ULL << 20)
#define BUDGET_SHARE 6 /* of the module's limit */
/* Without perf events. */
#define POLL_NS 20000000

struct kt_trapper {
	struct kt_device device;
	struct kt_follower follower;
	struct kt_map mappings; /* for each process, a hash of what was seen last */
	u64 last_round;
};

int kt_trapper_claim(struct kt_device *device, u32 rate, u32 jitter)
{
	struct kt_configure_request request = { .which = KT_SET_ARGS | KT_SET_TRAPS,
						.traps = rate,
						.trap_jitter = jitter };
	int err = kt_device_open(device) ?: kt_device_order(device, KT_IOC_CLAIM, 0);

	if (err == -EBUSY)
		return kt_fail(
			EBUSY,
			"the tracer is in use, and this would disturb it; free it with 'ktracer -f', after 'ktracedump --save FILE' to keep its trace, or wait for another ktraceprof");
	return err				      ?:
		       kt_device_need_symbols(device) ?:
		       kt_device_request(device, KT_IOC_CONFIGURE, &request);
}

static int kt_trapper_switch_on(struct kt_device *device, struct kt_start_request request)
{
	int err = kt_device_request(device, KT_IOC_START, &request);

	if (err == -EOPNOTSUPP)
		return kt_fail(
			ENOSYS,
			"the kernel's probes are switched off; run 'sysctl kernel.ftrace_enabled=1', or on ia64 write 1 to /sys/kernel/debug/kprobes/enabled");
	return err == -ESRCH ? kt_fail(EINVAL, "process %d has just ended; check with ps",
				       (int)request.workload) :
			       err;
}

int kt_trapper_prepare(struct kt_run *run)
{
	run->trapper = kt_alloc(1, sizeof(*run->trapper));
	run->capture->system.arch = kt_own_arch();
	return kt_trapper_claim(&run->trapper->device, run->options->rate, run->options->jitter);
}

int kt_trapper_follow(const struct kt_run *run, struct kt_device *device,
		      struct kt_follower *follower)
{
	static const volatile sig_atomic_t never;
	u64 bytes = KT_MIN(device->info.memory_limit / BUDGET_SHARE / device->info.online_cpus,
			   BUDGET_PER_CPU);
	const struct kt_start_request start = {
		.head.flags = run->options->verb == KT_ITRACE ? KT_REQ_INTERRUPTS : 0,
		.records = KT_MAX(bytes / sizeof(struct kt_call_record), KT_DEFAULT_RECORDS),
		.workload = run->options->system ? 0 :
			    run->child		 ?:
						   run->options->pid,
	};
	int err = kt_device_hide(device, NULL);

	err = err ?: kt_trapper_switch_on(device, start);
	err = err ?: kt_follower_init(follower, device, &never);
	follower->capture.fast_compression = true;
	return err;
}

int kt_trapper_start(struct kt_run *run)
{
	return kt_trapper_follow(run, &run->trapper->device, &run->trapper->follower);
}

/* From the last fork, exec or rename on, as the history has a new process begin there. */
static void kt_trapper_poll_process(struct kt_run *run, u64 ids)
{
	const struct kt_capture *live = &run->trapper->follower.capture;
	const struct kt_thread *leader = kt_capture_thread(live, ids >> 32, KT_NEVER);
	struct kt_clock clock = { .capture = live };
	u64 since;

	if (!leader || !leader->pid)
		return;
	/* Later pairs may move that time a little. */
	since = kt_clock_boot_ns(&clock, leader->since) + 20000;
	since -= KT_MIN(since, run->capture->profile.run.slept);
	kt_snapshot_mappings(run, (pid_t)leader->pid, since,
			     kt_map_at(&run->trapper->mappings, leader->pid));
}

static int kt_trapper_poll(struct kt_run *run)
{
	const struct kt_capture *live = &run->trapper->follower.capture;
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	KT_CLEANUP(kt_map_destroy) struct kt_map seen = {};
	int err = 0;

	kt_block_init(&block, KT_FIELD(IDS), KT_CHUNK_RECORDS);
	for (size_t i = 0; !err && i < live->chunks.count; i++) {
		err = kt_block_read(&block, live, &live->chunks.items[i]);
		for (u32 at = 0; !err && at < block.count; at++) {
			u64 ids = block.fields[KT_FIELD_IDS][at];

			if (ids && !(*kt_map_at(&seen, ids >> 32))++)
				kt_trapper_poll_process(run, ids);
		}
	}
	return err;
}

static int kt_trapper_keep_records(struct kt_run *run)
{
	const struct kt_capture *live = &run->trapper->follower.capture;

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

static void kt_trapper_keep_tables(struct kt_run *run)
{
	const struct kt_capture *live = &run->trapper->follower.capture;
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

/* Packing the records costs more than making them, so it waits until it must be done. */
int kt_trapper_drain(struct kt_run *run, bool last)
{
	struct kt_trapper *trapper = run->trapper;
	bool polled = run->capture->profile.run.flags & KT_PROFILE_POLLED;
	u64 now = kt_clock_ns(CLOCK_MONOTONIC);
	int err = 0;

	if (last)
		err = kt_device_order(&trapper->device, KT_IOC_HALT, 0);
	else if (!kt_follower_is_due(&trapper->follower) &&
		 !(polled && now - trapper->last_round > POLL_NS))
		return 0;
	err = err ?: kt_follower_read(&trapper->follower);
	err = KT_MIN(err, 0) ?: kt_trapper_keep_records(run) ?: polled ? kt_trapper_poll(run) : 0;
	trapper->last_round = kt_clock_ns(CLOCK_MONOTONIC);
	if (!err && last)
		kt_trapper_keep_tables(run);
	return err;
}

void kt_trapper_destroy(struct kt_trapper *trapper)
{
	if (!trapper)
		return;
	kt_follower_destroy(&trapper->follower);
	kt_device_close(&trapper->device);
	kt_map_destroy(&trapper->mappings);
	free(trapper);
}

/* Only hooking them tells which this kernel shows. A trace of traps has done so already. */
int kt_list_traps(const struct kt_options *options)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };
	u64 kinds = kt_device_open(&device) ? 0 : device.desc.trace.trap_kinds;

	if (!kinds) {
		kt_device_close(&device);
		if (kt_trapper_claim(&device, 1, 0) ||
		    kt_trapper_switch_on(&device,
					 (struct kt_start_request){ .records = 1,
								    .workload = getpid() }) ||
		    kt_device_refresh(&device))
			kt_warn("which of these can be observed is not known, as %s", kt_error());
		else
			kinds = device.desc.trace.trap_kinds;
	}
	return kt_print_kinds(options, kt_own_arch(), kinds);
}
