// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <unistd.h>

#include "compat.h"
#include "events.h"
#include "images.h"
#include "kernel.h"
#include "perf_ring.h"

/* The smaller is what kernel.perf_event_mlock_kb gives any user, for each online CPU. */
#define RING_BYTES (2 << 20)
#define USER_RING_BYTES (512 << 10)
#define TICK_FIELDS                                                                               \
	(KT_FIELD(SEQ) | KT_FIELD(TIME) | KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | \
	 KT_FIELD(IDS))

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

int kt_perf_ring_open(struct kt_run *run, struct kt_perf_ring *ring)
{
	size_t bytes = geteuid() ? USER_RING_BYTES : RING_BYTES;
	struct perf_event_attr attr = kt_event_dummy();
	void *memory;
	int fd;

	attr.watermark = true;
	attr.wakeup_watermark = bytes / 4;
	fd = kt_event_open(&attr, 0, ring->cpu);
	if (fd < 0)
		return fd;
	memory = mmap(NULL, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		int err = kt_fail(
			EPERM,
			"the kernel refuses the memory for the samples: %s; end other profilers, or raise 'ulimit -l' or kernel.perf_event_mlock_kb",
			strerror(errno));

		close(fd);
		return err;
	}
	ring->fd = fd;
	ring->head = memory;
	ring->mapped = getpagesize() + bytes;
	kt_block_init(&ring->block, TICK_FIELDS, kt_chunk_capacity(run->capture));
	kt_vec_push(&run->waits, (struct pollfd){ fd, POLLIN });
	return 0;
}

void kt_perf_ring_close(struct kt_perf_ring *ring)
{
	if (!ring->head)
		return;
	munmap(ring->head, ring->mapped);
	close(ring->fd);
	kt_block_destroy(&ring->block);
}

void kt_perf_flush(struct kt_run *run, struct kt_perf_ring *ring)
{
	if (ring->block.count)
		kt_block_write(&ring->block, ring->cpu, run->capture, &run->records);
	ring->block.count = 0;
}

static void kt_take_tick(struct kt_run *run, struct kt_perf_ring *ring,
			 const union kt_perf_record *record)
{
	u32 mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK, at = ring->block.count;
	u64 *const *fields = ring->block.fields;

	if (record->sample.id.time < run->capture->profile.run.begin)
		return;
	fields[KT_FIELD_SEQ][at] = ring->ticks++;
	fields[KT_FIELD_TIME][at] = record->sample.id.time;
	fields[KT_FIELD_TAG][at] = KT_RECORD_TICK;
	fields[KT_FIELD_FUNCTION][at] = KT_TRAP_TIMER |
					(mode == PERF_RECORD_MISC_USER	       ? KT_TRAP_USER :
					 mode >= PERF_RECORD_MISC_GUEST_KERNEL ? KT_TICK_GUEST :
										 0);
	fields[KT_FIELD_CALLER][at] = record->sample.ip;
	fields[KT_FIELD_IDS][at] = record->sample.id.tid | (u64)record->sample.id.pid << 32;
	if (++ring->block.count == kt_chunk_capacity(run->capture))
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

void kt_perf_drain(struct kt_run *run, struct kt_perf_ring *ring)
{
	static union kt_perf_record record;
	u64 head = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE);

	while (ring->head->data_tail < head && kt_perf_peek(ring->head, &record)) {
		kt_perf_pass(ring->head, &record);
		kt_take_record(run, ring, &record);
	}
}
