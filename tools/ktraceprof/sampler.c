// SPDX-License-Identifier: GPL-2.0-only
/* Ticks and changes from the kernel's perf rings, one for each CPU. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "compat.h"
#include "events.h"
#include "images.h"
#include "kernel.h"
#include "proc.h"
#include "sampler.h"

/* The smaller is what kernel.perf_event_mlock_kb gives any user. */
#define RING_BYTES (2 << 20)
#define USER_RING_BYTES (512 << 10)
#define MAX_RESCANS 8
#define TICK_LANES                                                                           \
	(KT_LANE(SEQ) | KT_LANE(TIME) | KT_LANE(TAG) | KT_LANE(FUNCTION) | KT_LANE(CALLER) | \
	 KT_LANE(IDS))

/* A dummy event of our own holds it: a target's would hang up when its thread ends. */
struct kt_perf_ring {
	int fd;
	struct perf_event_mmap_page *head;
	struct kt_block block;
	u64 ticks;
};

struct kt_sampler {
	struct perf_event_attr attr;
	KT_VEC(struct kt_perf_ring) rings;
	KT_VEC(int) events;
	struct kt_map attached, refused;
	size_t mapped;
};

/* Every record but a sample ends with this. */
struct kt_perf_id {
	u32 pid, tid;
	u64 time;
};

union kt_perf_record {
	struct {
		struct perf_event_header header;
		u64 ip;
		struct kt_perf_id id;
	} sample;
	struct {
		struct perf_event_header header;
		u32 pid, parent_pid, tid, parent_tid;
	} fork;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		char comm[16];
	} comm;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, length, offset;
		union {
			struct {
				u32 major, minor;
				u64 inode, generation;
			};
			struct {
				u8 id_size, reserved[3], id[20];
			};
		};
		u32 protection, flags;
		char path[8];
	} map;
	struct {
		struct perf_event_header header;
		u64 addr;
		u32 size;
		__u16 type, flags;
		char name[8];
	} symbol;
	struct perf_event_header header;
	char bytes[1 << 16];
};

static int kt_sampler_add_ring(struct kt_run *run, int cpu, size_t bytes)
{
	struct kt_sampler *sampler = run->sampler;
	struct perf_event_attr attr = kt_event_dummy();
	struct kt_perf_ring ring = {};
	void *memory;

	attr.watermark = true;
	attr.wakeup_watermark = bytes / 4;
	ring.fd = kt_event_open(&attr, 0, cpu);
	kt_block_init(&ring.block, TICK_LANES, kt_chunk_room(run->capture));
	kt_vec_push(&sampler->rings, ring);
	if (ring.fd < 0)
		return ring.fd == -ENODEV ? 0 : ring.fd;
	memory = mmap(NULL, sampler->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
	if (memory == MAP_FAILED)
		return kt_fail(
			EPERM,
			"the kernel refuses the memory for the samples: %s; end other profilers, or raise 'ulimit -l' or kernel.perf_event_mlock_kb",
			strerror(errno));
	sampler->rings.items[cpu].head = memory;
	kt_vec_push(&run->waits, (struct pollfd){ ring.fd, POLLIN });
	return 0;
}

/* -1 is the whole system. A CPU may be offline, and a thread may have ended. */
static int kt_sampler_attach(struct kt_sampler *sampler, pid_t tid)
{
	*kt_map_at(&sampler->attached, tid) = true;
	kt_vec_for_each(ring, &sampler->rings) {
		int fd = ring->head ? kt_event_open(&sampler->attr, tid,
						    (int)(ring - sampler->rings.items)) :
				      -ENODEV;

		if (fd == -ENODEV || fd == -ESRCH)
			continue;
		if (fd < 0)
			return fd;
		kt_vec_push(&sampler->events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return kt_fail_errno("cannot send the samples to their ring");
	}
	return 0;
}

/* A thread that an attached one has made is covered, and its fork tells so. Others are new. */
static int kt_sampler_attach_targets(struct kt_run *run)
{
	struct kt_sampler *sampler = run->sampler;
	size_t before = -1;
	int err = 0;

	for (int scan = 0; !err && scan < MAX_RESCANS && before != sampler->events.count; scan++) {
		before = sampler->events.count;
		err = kt_find_targets(run);
		kt_vec_for_each(pid, &run->targets) {
			struct kt_ids threads;

			kt_list_ids(&threads, *pid);
			kt_sampler_drain(run);
			kt_vec_for_each(tid, &threads.all) {
				if (!err && !kt_map_get(&sampler->attached, *tid))
					err = kt_sampler_attach(sampler, *tid);
			}
			free(threads.all.items);
			/* A descendant may be another user's. */
			if (err == -EPERM && pid != run->targets.items) {
				run->capture->profile.run.left_out +=
					!(*kt_map_at(&sampler->refused, *pid))++;
				err = 0;
			}
		}
	}
	return err;
}

int kt_sampler_start(struct kt_run *run)
{
	struct kt_sampler *sampler = run->sampler = kt_alloc(1, sizeof(*sampler));
	struct kt_profile *profile = &run->capture->profile.run;
	size_t bytes = geteuid() ? USER_RING_BYTES : RING_BYTES;
	bool launched = run->child && !run->options->system;
	struct perf_event_attr *attr = &sampler->attr;
	int err = kt_event_choose(run, attr);

	if (err)
		return err;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->read_format = KT_PERF_FORMAT_LOST;
	attr->sample_id_all = attr->task = attr->comm = attr->comm_exec = true;
	attr->mmap = attr->mmap2 = true;
	kt_perf_request_build_ids(attr);
	attr->ksymbol = !attr->exclude_kernel;
	attr->inherit = !run->options->system;
	attr->disabled = attr->enable_on_exec = launched;
	sampler->mapped = getpagesize() + bytes;
	for (int cpu = 0; !err && cpu < get_nprocs_conf(); cpu++)
		err = kt_sampler_add_ring(run, cpu, bytes);
	if (!err && kt_takes_ticks(run))
		kt_kernel_poll(run, true);

	/* Changes count from now on, but records only once all that came before is known. */
	profile->begin = KT_NEVER;
	err = err			?:
		      run->options->pid ? kt_sampler_attach_targets(run) :
					  kt_sampler_attach(sampler, launched ? run->child : -1);
	if (err)
		return err;
	kt_snapshot(run);
	/* Reading the kernel's symbols was no part of the run. */
	if (kt_takes_ticks(run))
		run->capture->trace.start_time = kt_clock_ns(CLOCK_MONOTONIC);
	profile->begin = launched ? 0 : kt_clock_ns(CLOCK_MONOTONIC);
	return 0;
}

static void kt_perf_flush(struct kt_run *run, struct kt_perf_ring *ring)
{
	if (ring->block.count)
		kt_block_write(&ring->block, ring - run->sampler->rings.items, run->capture,
			       &run->records);
	ring->block.count = 0;
}

static void kt_take_tick(struct kt_run *run, struct kt_perf_ring *ring,
			 const union kt_perf_record *record)
{
	u32 mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK, at = ring->block.count;
	u64 *const *lanes = ring->block.lanes;

	if (record->sample.id.time < run->capture->profile.run.begin)
		return;
	lanes[KT_LANE_SEQ][at] = ring->ticks++;
	lanes[KT_LANE_TIME][at] = record->sample.id.time;
	lanes[KT_LANE_TAG][at] = KT_RECORD_TICK;
	lanes[KT_LANE_FUNCTION][at] = KT_TRAP_TIMER |
				      (mode == PERF_RECORD_MISC_USER	     ? KT_TRAP_USER :
				       mode >= PERF_RECORD_MISC_GUEST_KERNEL ? KT_TICK_GUEST :
									       0);
	lanes[KT_LANE_CALLER][at] = record->sample.ip;
	lanes[KT_LANE_IDS][at] = record->sample.id.tid | (u64)record->sample.id.pid << 32;
	if (++ring->block.count == kt_chunk_room(run->capture))
		kt_perf_flush(run, ring);
}

static void kt_take_map(struct kt_run *run, const union kt_perf_record *record, u64 time)
{
	struct kt_sighting sighting = {
		.change = { time, KT_CHANGE_MAP, record->map.pid, record->map.tid, 0,
			    record->map.start, record->map.length, record->map.offset },
		.path = record->bytes + offsetof(union kt_perf_record, map.path),
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		sighting.identity.id_size = KT_MIN(record->map.id_size, sizeof(record->map.id));
		memcpy(sighting.identity.id, record->map.id, sighting.identity.id_size);
	} else {
		sighting.inode = record->map.inode;
		sighting.generation = record->map.generation;
	}
	kt_images_add(run, &sighting);
}

static void kt_take_fork(struct kt_run *run, const union kt_perf_record *record, u64 time)
{
	struct kt_change change = { time, KT_CHANGE_FORK, record->fork.pid, record->fork.tid,
				    record->fork.parent_tid };

	if (run->capture->profile.run.begin == KT_NEVER)
		*kt_map_at(&run->sampler->attached, change.tid) = true;
	if (change.pid == change.tid)
		kt_images_fork(run, &change, record->fork.parent_pid);
	else
		kt_vec_push(&run->starts, (struct kt_pending_start){ change.pid, change.tid });
	kt_profile_add_change(&run->capture->profile, &change);
}

static void kt_take_name(struct kt_run *run, const union kt_perf_record *record, u64 time)
{
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct kt_change change = { time, exec ? KT_CHANGE_EXEC : KT_CHANGE_NAME, record->comm.pid,
				    record->comm.tid };
	struct kt_profile *profile = &run->capture->profile.run;

	memcpy(change.comm, record->comm.comm, strnlen(record->comm.comm, sizeof(change.comm)));
	kt_profile_add_change(&run->capture->profile, &change);
	/* The module has recorded the command since before its exec. */
	if (run->trapper && exec && (pid_t)change.pid == run->child && !run->options->system &&
	    (!profile->begin || time < profile->begin))
		profile->begin = time;
}

static void kt_take_record(struct kt_run *run, struct kt_perf_ring *ring,
			   const union kt_perf_record *record)
{
	const struct kt_perf_id *id =
		(const void *)(record->bytes + record->header.size - sizeof(*id));

	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		kt_take_tick(run, ring, record);
		break;
	case PERF_RECORD_MMAP2:
		kt_take_map(run, record, id->time);
		break;
	case PERF_RECORD_FORK:
		kt_take_fork(run, record, id->time);
		break;
	case PERF_RECORD_COMM:
		kt_take_name(run, record, id->time);
		break;
	case PERF_RECORD_KSYMBOL:
		kt_kernel_note_program(run, id->time, record->symbol.addr, record->symbol.size,
				       record->symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ?
					       NULL :
					       record->bytes +
						       offsetof(union kt_perf_record, symbol.name));
		break;
	case PERF_RECORD_THROTTLE:
		run->capture->profile.run.throttles++;
		break;
	default:
		break;
	}
}

static void kt_perf_drain(struct kt_run *run, struct kt_perf_ring *ring)
{
	static union kt_perf_record record;
	u64 head = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE);

	while (ring->head->data_tail < head && kt_perf_peek(ring->head, &record)) {
		kt_perf_pass(ring->head, &record);
		kt_take_record(run, ring, &record);
	}
}

void kt_sampler_drain(struct kt_run *run)
{
	kt_vec_for_each(ring, &run->sampler->rings) {
		if (ring->head)
			kt_perf_drain(run, ring);
	}
}

/* A ring tells of a loss only ahead of a later record, so the events are asked. */
void kt_sampler_finish(struct kt_run *run)
{
	struct kt_capture *capture = run->capture;
	struct kt_sampler *sampler = run->sampler;

	kt_vec_for_each(fd, &sampler->events)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
	if (!run->trapper)
		capture->trace.end_time = kt_clock_ns(CLOCK_MONOTONIC);
	kt_sampler_drain(run);
	kt_kernel_add_programs(run);
	kt_vec_for_each(fd, &sampler->events) {
		struct {
			u64 count, lost;
		} values = {};

		if (read(*fd, &values, sizeof(values)) > 0)
			*(kt_takes_ticks(run) ? &capture->profile.run.lost :
						&capture->profile.run.lost_changes) += values.lost;
	}
	kt_vec_for_each(ring, &sampler->rings) {
		kt_perf_flush(run, ring);
		if (ring->ticks)
			kt_capture_cpu(capture, ring - sampler->rings.items)->kept = ring->ticks;
	}
}

void kt_sampler_destroy(struct kt_sampler *sampler)
{
	if (!sampler)
		return;
	kt_vec_for_each(fd, &sampler->events)
		close(*fd);
	kt_vec_for_each(ring, &sampler->rings) {
		if (ring->head)
			munmap(ring->head, sampler->mapped);
		kt_close_pointer(&ring->fd);
		kt_block_destroy(&ring->block);
	}
	kt_map_destroy(&sampler->attached);
	kt_map_destroy(&sampler->refused);
	free(sampler->events.items);
	free(sampler->rings.items);
	free(sampler);
}
