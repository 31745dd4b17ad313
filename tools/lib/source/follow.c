// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "source/follow.h"
#include "source/live.h"

/* A round begins after all these naps, or once a ring has filled by this share. */
#define NAP_US 5000
#define NAPS 20
#define RING_SHARE 8

struct kt_followed {
	u64 position; /* of the next record */
	u64 seq;
	u64 time; /* of the last record, and the same a round earlier */
	u64 time_before;
	u64 dropped;
	bool begun;
};

static const volatile struct kt_desc *kt_mapped_desc(const struct kt_follower *follower)
{
	return follower->desc.data;
}

static int kt_follower_await(struct kt_follower *follower, const volatile sig_atomic_t *stop)
{
	const volatile struct kt_desc *now = kt_mapped_desc(follower);
	const struct kt_desc *before = &follower->device->desc;

	/* No start can come while a frozen trace is unread, so that trace is the one to show. */
	if (before->status.state == KT_STATE_ON || before->status.unread)
		return 0;
	kt_info("tracing is off; waiting for it to start, as with 'ktracer -B'");
	/* A short trace may be over again by the next look. */
	while (!*stop && (!now->trace.starts || (now->trace.epoch == before->trace.epoch &&
						 now->trace.starts == before->trace.starts)))
		usleep(NAP_US);
	return *stop ? kt_fail(EINTR, "interrupted before tracing started") :
		       kt_device_refresh(follower->device);
}

int kt_follower_init(struct kt_follower *follower, struct kt_device *device,
		     const volatile sig_atomic_t *stop)
{
	struct kt_capture *capture = &follower->capture;
	int err;

	*follower = (struct kt_follower){ .device = device };
	kt_capture_init(capture, "the live trace");
	err = kt_device_hide(device, &follower->pid);
	err = err ?: kt_device_need_symbols(device) ?: kt_device_refresh(device);
	err = err ?: kt_device_map(device, KT_REGION_DESC, sizeof(struct kt_desc), &follower->desc);
	err = err					?:
		      kt_follower_await(follower, stop) ?:
							  kt_live_rings_init(&follower->live, device);
	if (err)
		return err;

	follower->cpus = kt_alloc(follower->live.count, sizeof(*follower->cpus));
	kt_live_describe(device, capture);
	/* So that the first round reads the threads. */
	capture->trace.task_changes--;
	capture->origin.flags = KT_ORIGIN_FOLLOWED;
	err = kt_live_read_symbols(device, capture) ?: kt_live_read_traced_list(device, capture);
	kt_vec_for_each(rule, &capture->rules)
		capture->origin.flags |= rule->set & KT_FUNC_RETURN ? KT_ORIGIN_RETURNS : 0;
	kt_vec_for_each(function, &capture->functions)
		capture->origin.flags |= function->flags & KT_FUNC_RETURN ? KT_ORIGIN_RETURNS : 0;
	return err ?: kt_live_read_watch(device, KT_REGION_WATCHED, capture);
}

void kt_follower_destroy(struct kt_follower *follower)
{
	kt_btf_destroy(&follower->btf);
	kt_capture_destroy(&follower->capture);
	kt_live_rings_destroy(&follower->live);
	kt_mapping_destroy(&follower->desc);
	free(follower->cpus);
}

static void kt_follower_count(struct kt_follower *follower, const struct kt_cpu *fresh, u64 time,
			      u64 end)
{
	struct kt_followed *followed = &follower->cpus[fresh->cpu];
	struct kt_gap gap = { .time = time, .cpu = fresh->cpu };
	struct kt_cpu *total;

	if (!fresh->capacity && !kt_cpu_dropped(fresh))
		return;
	total = kt_capture_cpu(&follower->capture, fresh->cpu);
	total->capacity = fresh->capacity;
	total->kept += fresh->kept;
	total->overwritten += fresh->overwritten;
	total->unfinished += fresh->unfinished;
	memcpy(total->dropped, fresh->dropped, sizeof(total->dropped));

	gap.count = fresh->overwritten + fresh->unfinished;
	if (gap.count)
		kt_vec_push(&follower->capture.gaps, gap);
	/* A full buffer drops what comes after its records. */
	gap.time = end;
	gap.count = kt_cpu_dropped(fresh) - followed->dropped;
	followed->dropped = kt_cpu_dropped(fresh);
	if (gap.count)
		kt_vec_push(&follower->capture.gaps, gap);
}

static int kt_follower_read_ring(struct kt_follower *follower, u32 cpu, u64 until,
				 struct kt_output *out)
{
	struct kt_ring_image *image = &follower->live.rings[cpu].image;
	struct kt_followed *followed = &follower->cpus[cpu];
	struct kt_capture *capture = &follower->capture;
	int err = kt_live_take_ring(&follower->live, follower->device, cpu);
	size_t nr_chunks = capture->chunks.count;
	u64 end = capture->origin.recording ? until : capture->trace.end_time;
	struct kt_cpu counts;

	if (err)
		return err;
	if (followed->begun)
		image->header.tail = followed->position;
	if (until != KT_NEVER)
		kt_ring_cut(image, until);
	image->first_seq = followed->seq;
	image->hidden_pid = follower->pid;
	counts = kt_ring_counts(image);
	followed->seq += counts.kept + counts.overwritten;
	followed->position = image->header.head;
	followed->begun = image->header.capacity;

	/* Chunks are written newest first, and records are lost oldest first. */
	counts = kt_ring_encode(image, capture, out);
	kt_follower_count(
		follower, &counts,
		nr_chunks == capture->chunks.count ?
			end :
			capture->chunks.items[capture->chunks.count - 1].header.first_time,
		end);
	return 0;
}

/* All CPUs are cut at one time, so that a later round has no earlier record. */
static int kt_follower_read_rings(struct kt_follower *follower)
{
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	struct kt_capture *capture = &follower->capture;
	u64 until = capture->origin.recording ? capture->origin.read_time : KT_NEVER;
	int err = kt_output_open_scratch(&out, true);

	for (u32 cpu = 0; !err && cpu < follower->live.count; cpu++)
		err = kt_follower_read_ring(follower, cpu, until, &out);
	if (err)
		return err;
	return kt_capture_adopt(capture, &out);
}

/* They are read after the records, which they must cover. */
static int kt_follower_read_tables(struct kt_follower *follower, u32 tasks, u32 modules)
{
	const volatile struct kt_trace *now = &kt_mapped_desc(follower)->trace;
	struct kt_capture *capture = &follower->capture;
	size_t types = capture->prototypes.count;
	int err = 0;

	capture->trace.task_changes = now->task_changes;
	capture->trace.module_changes = now->module_changes;
	if (tasks != capture->trace.task_changes) {
		capture->threads.count = 0;
		err = kt_live_read_threads(follower->device, capture);
	}
	if (!err && modules != capture->trace.module_changes)
		err = kt_live_read_modules(follower->device, capture);
	if (!err && capture->chunks.count && capture->functions.count + capture->rules.count)
		err = kt_btf_type_records(&follower->btf, capture);
	follower->tables_changed = tasks != capture->trace.task_changes ||
				   modules != capture->trace.module_changes ||
				   types != capture->prototypes.count;
	return err;
}

static void kt_follower_link_times(struct kt_follower *follower, bool advance)
{
	kt_vec_for_each(stream, &follower->capture.streams) {
		struct kt_followed *followed = &follower->cpus[stream->cpu % follower->live.count];

		if (advance)
			followed->time_before = followed->time;
		stream->time_before = followed->time_before;
		followed->time = stream->chunks[stream->nr_chunks - 1].header.last_time;
	}
}

int kt_follower_read(struct kt_follower *follower)
{
	struct kt_capture *capture = &follower->capture;
	const struct kt_desc *desc = &follower->device->desc;
	u32 tasks = capture->trace.task_changes, modules = capture->trace.module_changes;
	u64 epoch = capture->trace.epoch;
	int err = kt_device_refresh(follower->device);

	kt_capture_drop_records(capture);
	capture->gaps.count = 0;
	if (!err && desc->trace.epoch == epoch) {
		kt_live_describe(follower->device, capture);
		/* Whoever froze the trace is still writing its last record. */
		capture->origin.recording |= !desc->trace.end_reason;
		err = kt_live_read_clock(follower->device, capture) ?:
			      kt_follower_read_rings(follower);
		err = err ?: kt_follower_read_tables(follower, tasks, modules);
	}
	if (kt_mapped_desc(follower)->trace.epoch != epoch || err == -EAGAIN) {
		follower->wiped = true;
		capture->gaps.count = 0;
		kt_capture_drop_records(capture);
		return 0;
	}
	err = err ?: kt_capture_index(capture);
	kt_follower_link_times(follower, true);
	return err ?: (int)capture->origin.recording;
}

int kt_follower_pair(struct kt_follower *follower)
{
	struct kt_capture *capture = &follower->capture;
	int err;

	kt_vec_for_each(cpu, &capture->cpus)
		follower->cpus[cpu->cpu].seq += cpu->joined;
	err = kt_capture_pair(capture);
	kt_vec_for_each(cpu, &capture->cpus)
		follower->cpus[cpu->cpu].seq -= cpu->joined;
	kt_follower_link_times(follower, false);
	return err;
}

bool kt_follower_is_due(const struct kt_follower *follower)
{
	for (u32 cpu = 0; cpu < follower->live.count; cpu++) {
		struct kt_ring_image *image = kt_live_look(&follower->live, cpu);

		image->header.tail = follower->cpus[cpu].position;
		if (kt_ring_counts(image).kept > image->header.capacity / RING_SHARE)
			return true;
	}
	return kt_mapped_desc(follower)->status.state != KT_STATE_ON;
}

void kt_follower_rest(const struct kt_follower *follower)
{
	for (int naps = 0; naps < NAPS && !kt_follower_is_due(follower); naps++)
		usleep(NAP_US);
}
