// SPDX-License-Identifier: GPL-2.0-only
#include <ktracer/pmu.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../compat.h"
#include "code/decode.h"
#include "counters.h"

#define LEAST_RING_BYTES (16 << 10)
/* As perf numbers them: di, ip, r8, r9 and r10; or x3, x4, x5, x15 and pc. */
#define X86_REGISTERS (BIT(5) | BIT(8) | BIT(16) | BIT(17) | BIT(18))
#define A64_REGISTERS (BIT(3) | BIT(4) | BIT(5) | BIT(15) | BIT(32))

struct kt_mark_registers {
	u64 abi;
#ifdef __aarch64__
	u64 number, magic, back, page, pc;
#else
	u64 page, pc, magic, back, number;
#endif
};

struct kt_group_values {
	u64 count;
	struct {
		u64 value, lost;
	} members[KT_MAX_MEMBERS];
};

union kt_group_record {
	struct {
		struct perf_event_header header;
		u64 id, time, addr;
		struct kt_group_values values;
	} sample;
	struct {
		struct perf_event_header header;
		u64 id, count, time;
	} lost;
	struct perf_event_header header;
	u8 bytes[1 << 16];
};

static int kt_group_map(struct kt_counter_group *group, size_t bytes)
{
	for (; bytes >= LEAST_RING_BYTES; bytes /= 2) {
		void *ring = mmap(NULL, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
				  *group->fds, 0);

		if (ring == MAP_FAILED)
			continue;
		group->ring = ring;
		group->mapped = getpagesize() + bytes;
		return 0;
	}
	return kt_fail(
		EPERM,
		"the kernel refuses the memory for the samples; raise 'ulimit -l', or run as root");
}

int kt_group_open(struct kt_counter_group *group, const struct kt_counter_plan *plan, pid_t tid,
		  size_t bytes)
{
	int err;

	*group = (struct kt_counter_group){};
	memset(group->fds, -1, sizeof(group->fds));
	for (u32 i = 0; i < plan->nr_members; i++) {
		struct perf_event_attr attr = plan->members[i];

		attr.disabled = attr.pinned = !i;
		attr.read_format = PERF_FORMAT_GROUP | KT_PERF_FORMAT_LOST;
		if (attr.sample_period) {
			attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME |
					   PERF_SAMPLE_ADDR | PERF_SAMPLE_READ |
					   PERF_SAMPLE_REGS_USER;
			attr.sample_regs_user = KT_ON_ARM64 ? A64_REGISTERS : X86_REGISTERS;
			attr.sample_id_all = true;
		}
		group->fds[i] = kt_event_join(&attr, tid, *group->fds);
		if (group->fds[i] < 0)
			return group->fds[i];
	}
	err = kt_group_map(group, bytes);
	if (!err && plan->periodic &&
	    (ioctl(group->fds[plan->periodic], PERF_EVENT_IOC_SET_OUTPUT, *group->fds) ||
	     ioctl(group->fds[plan->periodic], PERF_EVENT_IOC_ID, &group->periodic_id)))
		err = kt_fail_errno("cannot send the periodic samples to their ring");
	return err ?:
		       ioctl(*group->fds, PERF_EVENT_IOC_ENABLE, 0) ?
		       kt_fail_errno("cannot start the counters") :
		       0;
}

void kt_group_close(struct kt_counter_group *group)
{
	if (group->ring)
		munmap(group->ring, group->mapped);
	for (u32 i = 0; i < KT_MAX_MEMBERS; i++)
		kt_close_pointer(&group->fds[i]);
}

static bool kt_group_take(struct kt_counter_group *group, const struct kt_counter_plan *plan,
			  const union kt_group_record *record, struct kt_step *step)
{
	const struct kt_mark_registers *registers =
		(const void *)&record->sample.values.members[plan->nr_members];
	bool mark = record->sample.id != group->periodic_id;

	if (!registers->abi || (mark && (registers->magic != KTRACE_PMU_MAGIC ||
					 registers->page != record->sample.addr)))
		return false;
	*step = (struct kt_step){ mark ? KT_STEP_MARK : KT_STEP_PERIOD,
				  mark ? registers->number : 0, record->sample.time,
				  mark ? registers->back : registers->pc };
	group->marks += mark;
	group->periods += !mark;
	for (u32 i = 0; i < plan->nr_counters; i++) {
		u64 value = plan->sources[i] == KT_BY_SWITCHES ?
				    group->switches :
				    record->sample.values.members[plan->sources[i]].value;
		u64 own = group->marks * plan->costs[i] - (mark ? plan->tails[i] : 0);

		step->values[i] = value - KT_MIN(own, value);
	}
	return true;
}

bool kt_group_next(struct kt_counter_group *group, const struct kt_counter_plan *plan, u64 until,
		   struct kt_step *step)
{
	static union kt_group_record record;

	while (kt_perf_peek(group->ring, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE && record.sample.time > until)
			break;
		kt_perf_pass(group->ring, &record);
		if (record.header.type == PERF_RECORD_SAMPLE &&
		    kt_group_take(group, plan, &record, step))
			return true;
		group->switches += record.header.type == PERF_RECORD_SWITCH &&
				   record.header.misc & PERF_RECORD_MISC_SWITCH_OUT;
		if (record.header.type == PERF_RECORD_LOST) {
			*step = (struct kt_step){ KT_STEP_GAP, record.lost.count,
						  record.lost.time };
			group->lost += record.lost.count;
			return true;
		}
	}
	return false;
}

int kt_group_count_lost(const struct kt_counter_group *group, u64 *lost)
{
	struct kt_group_values values = {};

	*lost = group->lost;
	if (read(*group->fds, &values, sizeof(values)) <= 0)
		return kt_fail(
			EBUSY,
			"the processor had too few counters free; name fewer with -m, or end other profilers");
	*lost = KT_MAX(*lost, values.members[0].lost);
	return 0;
}
