// SPDX-License-Identifier: GPL-2.0-only
/*
 * The writers keep running while we read, and overwrite the oldest records of each ring.
 * So the rings take turns, and each is read from its newest record backwards. If the
 * writers win the race, every CPU loses its oldest records, instead of the last CPUs
 * losing all of theirs.
 */
#include "base/large.h"
#include "source/snapshot.h"

void kt_snapshot_destroy(struct kt_snapshot *snapshot)
{
	kt_live_rings_destroy(&snapshot->live);
	kt_free_large(snapshot->memory);
	free(snapshot->copies);
	kt_output_destroy(&snapshot->out);
}

/*
 * Allocates memory for copies of the rings, because copying is much faster than
 * compressing. Rings that are too large to copy are compressed straight from the mapping.
 */
static void kt_snapshot_allocate(struct kt_snapshot *snapshot)
{
	const struct kt_live_rings *live = &snapshot->live;
	size_t size = 0;

	for (u32 cpu = 0; cpu < live->count; cpu++)
		size += live->rings[cpu].mapping.size;
	if (!kt_large_fits_memory(size))
		return;
	snapshot->memory = kt_alloc_large(size, 1);
	/* Take the page faults now, before the race with the writers begins. */
	explicit_bzero(snapshot->memory, size);

	size = 0;
	for (u32 cpu = 0; cpu < live->count; cpu++) {
		if (live->rings[cpu].mapping.size)
			snapshot->copies[cpu] = snapshot->memory + size;
		size += live->rings[cpu].mapping.size;
	}
}

static int kt_snapshot_refresh(struct kt_snapshot *snapshot, const struct kt_device *device)
{
	for (u32 cpu = 0; cpu < snapshot->live.count; cpu++) {
		int err = kt_live_ring_update(&snapshot->live, device, cpu, false);

		if (err)
			return err;
	}
	return 0;
}

int kt_snapshot_prepare(struct kt_snapshot *snapshot, const struct kt_device *device)
{
	int err = kt_live_rings_init(&snapshot->live, device);

	if (!err)
		err = kt_snapshot_refresh(snapshot, device);
	if (err)
		return err;
	snapshot->epoch = device->desc.trace.epoch;
	snapshot->copies = kt_alloc(snapshot->live.count, sizeof(*snapshot->copies));
	if (device->desc.status.state == KT_STATE_ON)
		kt_snapshot_allocate(snapshot);
	return kt_output_open_scratch(&snapshot->out, true);
}

static void kt_snapshot_begin_walks(const struct kt_snapshot *snapshot, struct kt_ring_walk *walks)
{
	for (u32 cpu = 0; cpu < snapshot->live.count; cpu++)
		walks[cpu] = kt_ring_walk(&snapshot->live.rings[cpu].image);
}

static void kt_snapshot_copy(const struct kt_snapshot *snapshot, struct kt_ring_walk *walks)
{
	const struct kt_live_rings *live = &snapshot->live;
	bool more = true;

	kt_snapshot_begin_walks(snapshot, walks);
	while (more) {
		more = false;
		for (u32 cpu = 0; cpu < live->count; cpu++) {
			if (snapshot->copies[cpu] &&
			    kt_ring_copy_step(&walks[cpu], snapshot->copies[cpu]))
				more = true;
		}
	}
	for (u32 cpu = 0; cpu < live->count; cpu++) {
		if (snapshot->copies[cpu])
			kt_ring_use_memory(&live->rings[cpu].image, snapshot->copies[cpu]);
	}
}

static void kt_snapshot_encode(struct kt_snapshot *snapshot, struct kt_ring_walk *walks,
			       struct kt_capture *capture)
{
	KT_CLEANUP(kt_chunk_filler_destroy) struct kt_chunk_filler filler = {};
	bool more = true;

	kt_chunk_filler_init(&filler, capture, &snapshot->out);
	kt_snapshot_begin_walks(snapshot, walks);
	for (u64 done = 0; more; done += filler.capacity) {
		more = false;
		for (u32 cpu = 0; cpu < snapshot->live.count; cpu++) {
			if (kt_ring_encode_step(&walks[cpu], &filler))
				more = true;
		}
		kt_progress("reading the rings", done, capture->trace.capacity);
	}
	kt_progress_end();
}

int kt_snapshot_take(struct kt_snapshot *snapshot, const struct kt_device *device,
		     struct kt_capture *capture)
{
	const struct kt_live_rings *live = &snapshot->live;
	KT_AUTO_FREE struct kt_ring_walk *walks = kt_alloc(live->count, sizeof(*walks));
	int err;

	if (snapshot->epoch != capture->trace.epoch)
		return -EAGAIN;
	err = kt_snapshot_refresh(snapshot, device);
	if (err)
		return err;
	for (u32 cpu = 0; capture->origin.recording && cpu < live->count; cpu++)
		kt_ring_trim(&live->rings[cpu].image, capture->origin.read_time);

	kt_snapshot_copy(snapshot, walks);
	kt_snapshot_encode(snapshot, walks, capture);
	for (u32 cpu = 0; cpu < live->count; cpu++) {
		if (walks[cpu].counts.capacity || kt_cpu_dropped(&walks[cpu].counts))
			kt_vec_push(&capture->cpus, walks[cpu].counts);
	}
	return kt_capture_adopt(capture, &snapshot->out);
}
