// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's ring writer on the real processor. Userspace cannot mask
 * interrupts or read CR4, so those and the hook itself are left out.
 */
#include <x86intrin.h>

#include "kmod/ring/ring.h"
#include "timer.h"

#define ARGS 6
#define CALLS 20000000
#define ROUNDS 5

static struct kt_ring ring;
static volatile u32 state = KT_STATE_ON;

static inline u64 counter(void)
{
	return __rdtsc();
}

static __attribute__((noinline)) void record(u64 n)
{
	struct kt_claim claim;

	if (!kt_ring_claim(&ring, &claim, (const u32 *)&state, counter))
		return;
	claim.call->function = n;
	claim.call->caller = (u64)__builtin_return_address(0);
	claim.call->sp = n;
	claim.call->psr = __readeflags();
	claim.call->ids.tid = n;
	claim.call->ids.pid = n;
	claim.call->preempt = n;
	claim.call->aux = n;
	for (int i = 0; i < ARGS; i++)
		claim.call->values[i] = n + i;
	kt_ring_commit(&claim, KT_RECORD_CALL);
}

static void write_records(long count)
{
	while (count--)
		record(count);
}

static void read_counter(long count)
{
	while (count--)
		counter();
}

static double measure(u64 capacity)
{
	u64 size = sizeof(struct kt_call_record) + ARGS * sizeof(u64);
	KT_AUTO_FREE void *slots = kt_alloc(capacity, size);

	ring = (struct kt_ring){
		.limit = KT_NEVER,
		.mask = capacity - 1,
		.capacity = capacity,
		.last = capacity - 1,
		.lap = capacity << KT_TAG_BITS,
		.slot_size = size,
		.slots = (u64)slots,
	};
	return least_ns(write_records, CALLS, ROUNDS);
}

int main(void)
{
	printf("  %-44s %8.1f\n", "a ring of 2048 records", measure(KT_DEFAULT_RECORDS));
	printf("  %-44s %8.1f\n", "a ring of 1M records", measure(1 << 20));
	printf("  %-44s %8.1f\n", "of which reading the counter",
	       least_ns(read_counter, CALLS, ROUNDS));
	return 0;
}
