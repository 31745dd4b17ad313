// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "capture/clock.h"
#include "source/live.h"
#include "source/rings.h"
#include "types/btf.h"
#include "types/value.h"

#define LIVE_NAME "the live trace"
#define READ_ATTEMPTS 3
#define CLOCK_SLACK_NS 1000000

static int kt_live_read_records(const struct kt_device *device, struct kt_capture *capture)
{
	KT_CLEANUP(kt_live_rings_destroy) struct kt_live_rings live = {};
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	const struct kt_desc *desc = &device->desc;
	u64 size = (u64)desc->trace.capacity * kt_record_size(&desc->trace.settings) *
		   device->info.online_cpus;
	/* Rings too large to copy are packed in place, racing their writers. */
	bool snapshot = desc->status.state == KT_STATE_ON && size < device->info.memory_limit / 2;
	int err = kt_live_rings_init(&live, device);

	for (u32 cpu = 0; !err && cpu < live.count; cpu++)
		err = kt_live_take_ring(&live, device, cpu, snapshot);
	if (!err)
		err = kt_output_open_scratch(&out, true);
	if (err)
		return err;

	for (u32 cpu = 0; cpu < live.count; cpu++) {
		struct kt_cpu counts = kt_ring_encode(&live.rings[cpu].image, capture, &out);

		if (counts.capacity || kt_cpu_dropped(&counts))
			kt_vec_push(&capture->cpus, counts);
	}
	kt_progress_end();
	return kt_capture_adopt(capture, &out);
}

int kt_live_read_threads(const struct kt_device *device, struct kt_capture *capture)
{
	u32 level = KT_MIN(device->info.pid_level, KT_MAX_PID_LEVELS - 1);
	struct kt_clock clock = { .capture = capture };
	KT_VEC(struct kt_task) tasks = {};
	int err = kt_device_read_vec(device, KT_REGION_TASKS, &tasks);

	kt_vec_for_each(task, &tasks) {
		struct kt_thread thread = { .since = task->since, .id = task->ids[0].tid };

		if (task->ids[level].ns == device->info.pid_ns &&
		    kt_clock_boot_ns(&clock, task->since) + CLOCK_SLACK_NS >=
			    device->info.pid_ns_born) {
			thread.tid = task->ids[level].tid;
			thread.pid = task->ids[level].pid;
		}
		memcpy(thread.comm, task->comm, sizeof(thread.comm));
		kt_vec_push(&capture->threads, thread);
	}
	free(tasks.items);
	return err;
}

int kt_live_read_modules(const struct kt_device *device, struct kt_capture *capture)
{
	KT_AUTO_FREE void *modules = NULL;
	size_t size;
	int err = kt_device_read(device, KT_REGION_MODULES, &modules, &size);

	return err ?: kt_capture_add_objects(capture, modules, size);
}

int kt_live_read_symbols(struct kt_device *device, struct kt_capture *capture)
{
	struct kt_mapping vmlinux = {};
	int err;

	err = kt_device_need_symbols(device);
	if (!err)
		err = kt_device_map(device, KT_REGION_VMLINUX,
				    device->desc.regions[KT_REGION_VMLINUX].size, &vmlinux);
	if (!err)
		err = kt_capture_map_object(capture, vmlinux.data, vmlinux.size);
	return err ?: kt_live_read_modules(device, capture);
}

void kt_live_describe(const struct kt_device *device, struct kt_capture *capture)
{
	capture->system = device->desc.system;
	capture->trace = device->desc.trace;
	capture->origin.recording = device->desc.status.state == KT_STATE_ON;
	capture->origin.pid_level = device->info.pid_level;
}

int kt_live_read_watch(const struct kt_device *device, enum kt_region_id region,
		       struct kt_capture *capture)
{
	struct kt_data_request request = {
		.data = (unsigned long)capture->watch.lines,
		.length = sizeof(capture->watch.lines),
		.region = region,
	};

	capture->watch = (struct kt_watch_text){};
	return kt_device_request(device, KT_IOC_READ, &request);
}

int kt_live_read_clock(const struct kt_device *device, struct kt_capture *capture)
{
	int err = kt_device_read_vec(device, KT_REGION_CLOCK, &capture->pairs);

	if (capture->origin.recording && capture->pairs.count)
		capture->origin.read_time = capture->pairs.items[capture->pairs.count - 1].ticks;
	return err;
}

int kt_live_read_list(const struct kt_device *device, struct kt_capture *capture)
{
	return kt_device_read_vec(device, KT_REGION_FUNCTIONS, &capture->functions) ?:
		       kt_device_read_vec(device, KT_REGION_RULES, &capture->rules);
}

static int kt_live_read_tables(const struct kt_device *device, struct kt_capture *capture)
{
	return kt_live_read_clock(device, capture) ?: kt_live_read_list(device, capture);
}

int kt_live_read_outline(struct kt_device *device, struct kt_capture *capture)
{
	KT_CLEANUP(kt_live_rings_destroy) struct kt_live_rings live = {};
	int err;

	kt_capture_init(capture, LIVE_NAME);
	err = kt_device_refresh(device) ?: kt_live_rings_init(&live, device);
	if (err)
		return err;
	kt_live_describe(device, capture);
	for (u32 cpu = 0; cpu < live.count; cpu++)
		kt_vec_push(&capture->cpus, kt_ring_counts(kt_live_look(&live, cpu)));
	return kt_live_read_tables(device, capture) ?:
		       kt_live_read_watch(device, KT_REGION_WATCH, capture);
}

/* A trace that was wiped meanwhile, or taken up again, is another trace. */
static int kt_live_check_same(struct kt_device *device, const struct kt_capture *capture)
{
	const struct kt_trace *now = &device->desc.trace;
	int err = kt_device_refresh(device);

	if (!err && (now->epoch != capture->trace.epoch ||
		     (!capture->origin.recording && now->starts != capture->trace.starts)))
		return -EAGAIN;
	return err;
}

/* The records come first, and the tables that must cover them after. */
static int kt_live_try(struct kt_device *device, struct kt_capture *capture)
{
	const struct kt_trace *now = &device->desc.trace;
	int err;

	kt_live_describe(device, capture);
	err = kt_live_read_clock(device, capture);
	capture->racing_since = capture->origin.read_time;
	err = err ?: kt_live_read_records(device, capture) ?: kt_live_check_same(device, capture);
	/* Other CPUs may have been chosen meanwhile. */
	if (now->starts != capture->trace.starts)
		capture->racing_since = capture->trace.start_time;
	if (!err)
		err = kt_live_read_tables(device, capture)			     ?:
			      kt_live_read_watch(device, KT_REGION_WATCHED, capture) ?:
			      kt_live_read_threads(device, capture);
	if (!err)
		err = kt_live_read_symbols(device, capture) ?: kt_live_check_same(device, capture);

	/* These speak of the tables, so they must be no older. */
	capture->trace.probe_misses = now->probe_misses;
	capture->trace.return_misses = now->return_misses;
	capture->trace.clock_suspect = now->clock_suspect;
	capture->trace.unarmed_modules = now->unarmed_modules;
	capture->trace.lost_modules = now->lost_modules;
	capture->trace.lost_tasks = now->lost_tasks;
	return err ?: kt_capture_index(capture) ?: kt_capture_pair(capture);
}

int kt_live_read(struct kt_device *device, struct kt_capture *capture, bool typed)
{
	KT_CLEANUP(kt_btf_destroy) struct kt_btf btf = {};

	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		int err;

		kt_capture_init(capture, LIVE_NAME);
		err = kt_device_refresh(device) ?: kt_live_try(device, capture);
		if (!err && typed)
			err = kt_btf_type_records(&btf, capture);
		kt_types_sort(capture);
		if (err != -EAGAIN)
			return err;
		kt_capture_destroy(capture);
	}
	return kt_fail(EAGAIN,
		       "another command keeps wiping the buffers; try again when it is done");
}

void kt_live_mark_read(const struct kt_device *device, const struct kt_capture *capture)
{
	struct kt_seen_request request = { .end_time = capture->trace.end_time };

	/* It fails if the trace has moved on, which then is still unread. */
	if (device->desc.status.unread && !capture->origin.recording)
		kt_device_request(device, KT_IOC_SEEN, &request);
}
