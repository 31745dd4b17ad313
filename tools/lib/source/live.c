// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "capture/clock.h"
#include "source/live.h"
#include "source/ring.h"

#define LIVE_NAME "the live trace"
#define READ_ATTEMPTS 3
#define CLOCK_SLACK_NS 1000000

struct kt_live_ring {
	struct kt_ring_image image;
	struct kt_mapping mapping;
	u8 *snapshot;
};

struct kt_live_rings {
	struct kt_mapping headers;
	struct kt_live_ring *rings;
	u32 count;
};

static void kt_live_rings_destroy(struct kt_live_rings *live)
{
	for (u32 cpu = 0; cpu < live->count; cpu++) {
		kt_mapping_destroy(&live->rings[cpu].mapping);
		free(live->rings[cpu].snapshot);
	}
	free(live->rings);
	kt_mapping_destroy(&live->headers);
}

static int kt_live_rings_init(struct kt_live_rings *live, const struct kt_device *device)
{
	live->count = device->desc.system.nr_cpus;
	live->rings = kt_alloc(live->count, sizeof(*live->rings));
	return kt_device_map(device, KT_REGION_RINGS, live->count * sizeof(struct kt_ring),
			     &live->headers);
}

static struct kt_ring_image *kt_live_look(const struct kt_live_rings *live, u32 cpu)
{
	struct kt_ring_image *image = &live->rings[cpu].image;

	image->cpu = cpu;
	kt_ring_read_header(&image->header, (const struct kt_ring *)live->headers.data + cpu);
	return image;
}

/* Whether the ring is the one that the descriptor spoke of. */
static bool kt_live_ring_fits(const struct kt_ring *ring, const struct kt_trace *trace)
{
	return ring->capacity == trace->capacity && ring->mask < 2 * ring->capacity &&
	       (ring->head & ring->mask) < ring->capacity &&
	       ring->slot_size == kt_record_size(&trace->settings);
}

static int kt_live_take_ring(const struct kt_live_rings *live, const struct kt_device *device,
			     u32 cpu, bool snapshot)
{
	const struct kt_trace *trace = &device->desc.trace;
	size_t size = (size_t)trace->capacity * kt_record_size(&trace->settings);
	struct kt_ring_image *image = kt_live_look(live, cpu);
	struct kt_live_ring *ring = &live->rings[cpu];
	int err;

	if (!image->header.capacity)
		return 0;
	err = size ? kt_device_map(device, KT_REGION_SLOTS + cpu, size, &ring->mapping) : -ENXIO;
	if (err)
		return err == -ENXIO ? -EAGAIN : err;
	if (snapshot) {
		ring->snapshot = kt_alloc(size, 1);
		explicit_bzero(ring->snapshot, size);
	}

	/* Only now the head: the mapping and the page faults may be traced too. */
	kt_live_look(live, cpu);
	if (!kt_live_ring_fits(&image->header, trace))
		return -EAGAIN;
	image->slots = ring->mapping.data;
	if (snapshot) {
		kt_ring_snapshot(image, ring->snapshot);
		image->slots = ring->snapshot;
	}
	return 0;
}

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

	for (u32 cpu = 0; cpu < live.count; cpu++)
		kt_ring_encode(&live.rings[cpu].image, capture, &out);
	kt_progress_end();
	capture->fd = dup(out.fd);
	return kt_output_flush(&out);
}

static int kt_live_read_threads(const struct kt_device *device, struct kt_capture *capture)
{
	u32 level = KT_MIN(device->info.pid_level, KT_MAX_PID_LEVELS - 1);
	struct kt_clock clock = { .capture = capture };
	KT_VEC(struct kt_task) tasks;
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

int kt_live_read_symbols(struct kt_device *device, struct kt_capture *capture)
{
	struct kt_mapping vmlinux = {};
	KT_AUTO_FREE void *modules = NULL;
	size_t size;
	int err;

	err = kt_device_need_symbols(device);
	if (!err)
		err = kt_device_map(device, KT_REGION_VMLINUX,
				    device->desc.regions[KT_REGION_VMLINUX].size, &vmlinux);
	if (!err)
		err = kt_capture_map_object(capture, vmlinux.data, vmlinux.size);
	if (!err)
		err = kt_device_read(device, KT_REGION_MODULES, &modules, &size);
	return err ?: kt_capture_add_objects(capture, modules, size);
}

static void kt_live_describe(const struct kt_device *device, struct kt_capture *capture)
{
	capture->system = device->desc.system;
	capture->trace = device->desc.trace;
	capture->origin.recording = device->desc.status.state == KT_STATE_ON;
	capture->origin.pid_level = device->info.pid_level;
}

static int kt_live_read_tables(const struct kt_device *device, struct kt_capture *capture)
{
	int err = kt_device_read_vec(device, KT_REGION_CLOCK, &capture->pairs);

	if (!err)
		err = kt_device_read_vec(device, KT_REGION_FUNCTIONS, &capture->functions);
	if (!err)
		err = kt_device_read_vec(device, KT_REGION_RULES, &capture->rules);
	if (capture->origin.recording && capture->pairs.count)
		capture->origin.read_time = capture->pairs.items[capture->pairs.count - 1].ticks;
	return err;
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
	return kt_live_read_tables(device, capture);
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
	err = kt_live_read_records(device, capture) ?: kt_live_check_same(device, capture);
	if (!err)
		err = kt_live_read_tables(device, capture) ?: kt_live_read_threads(device, capture);
	if (!err)
		err = kt_live_read_symbols(device, capture) ?: kt_live_check_same(device, capture);

	/* These speak of the tables, so they must be no older. */
	capture->trace.probe_misses = now->probe_misses;
	capture->trace.clock_suspect = now->clock_suspect;
	capture->trace.unarmed_modules = now->unarmed_modules;
	capture->trace.lost_modules = now->lost_modules;
	capture->trace.lost_tasks = now->lost_tasks;
	return err ?: kt_capture_index(capture);
}

int kt_live_read(struct kt_device *device, struct kt_capture *capture)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		int err;

		kt_capture_init(capture, LIVE_NAME);
		err = kt_device_refresh(device) ?: kt_live_try(device, capture);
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
