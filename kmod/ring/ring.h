/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring's writer. Only one CPU writes to a ring, but a writer can be
 * interrupted anywhere by another, to any depth. The caller stays on its CPU
 * from claim to commit. The reader is kt_ring_copy() in the tools.
 *
 * The tests and the benchmark compile this file in userspace too.
 */
#ifndef KT_RING_H
#define KT_RING_H

#include <linux/atomic.h>
#include <linux/compiler.h>

#include <ktracer/abi.h>

/* A slot that a writer has claimed, as each type of record. */
struct kt_claim {
	union {
		struct kt_record_header *header;
		struct kt_call_record *call;
		struct kt_return_record *ret;
		struct kt_trap_record *trap;
	};
	u64 stamp;
};

/* Increments a per-CPU counter. An interrupt or NMI may do the same at any point. */
static __always_inline void kt_ring_count(u64 *counter)
{
	u64 old = READ_ONCE(*counter);

	while (!try_cmpxchg_local(counter, &old, old + 1))
		continue;
}

static __always_inline void kt_ring_drop(struct kt_ring *ring, enum kt_drop reason)
{
	u64 pos = READ_ONCE(ring->head);

	if (ring->gap != pos) {
		WRITE_ONCE(ring->gap_base, kt_ring_dropped(ring));
		WRITE_ONCE(ring->gap, pos);
	}
	kt_ring_count(&ring->dropped[reason]);
}

enum kt_claim_result {
	KT_CLAIMED,
	KT_CLAIM_UNWANTED, /* recording is off, or this CPU is not selected */
	KT_CLAIM_AT_LIMIT, /* a linear ring is full, or the CPU has no ring */
	KT_CLAIM_LAPPED, /* a writer that we interrupted still owns the next slot */
	KT_CLAIM_OVERTAKEN, /* a nested writer took the slot: try again */
};

/**
 * kt_ring_try_claim() - try once to claim the next slot and to set its time
 * @ring: the current CPU's ring
 * @claim: gets the slot
 * @state: the record is unwanted unless this is KT_STATE_ON
 * @clock: reads the time
 *
 * The clock is read between loading the head and swapping it. A nested writer therefore forces a
 * retry, and a ring's times never decrease. The clock is also read before the state, so no record
 * is later than the one that froze the trace.
 *
 * Context: Any context, including NMI. The caller must stay on its CPU.
 * Return: KT_CLAIMED, or the reason why not. No drop is counted.
 */
static __always_inline enum kt_claim_result kt_ring_try_claim(struct kt_ring *ring,
							      struct kt_claim *claim,
							      const u32 *state, u64 (*clock)(void))
{
	u64 pos = READ_ONCE(ring->head), time = clock(), index, next;

	/* Keep the plain loads below after this point. READ_ONCE() would cost an instruction each. */
	barrier();
	if (unlikely(*state != KT_STATE_ON))
		return KT_CLAIM_UNWANTED;
	if (unlikely(pos >= ring->limit))
		return READ_ONCE(ring->limit) ? KT_CLAIM_AT_LIMIT : KT_CLAIM_UNWANTED;

	index = pos & ring->mask;
	next = pos + 1;
	if (unlikely(index == ring->last))
		next = (pos | READ_ONCE(ring->mask)) + 1;

	claim->header = (void *)(ring->slots + index * ring->slot_size);
	claim->stamp = pos << KT_TAG_BITS;
	/*
	 * The writer that claimed this slot a lap ago may not have committed yet. Then the slot has
	 * that writer's untagged stamp, or an older one. We interrupted it, so we cannot wait for it.
	 */
	if (unlikely(claim->header->stamp + ring->lap <= claim->stamp))
		return KT_CLAIM_LAPPED;

	if (unlikely(!try_cmpxchg_local(&ring->head, &pos, next)))
		return KT_CLAIM_OVERTAKEN;

	WRITE_ONCE(claim->header->stamp, claim->stamp);
	/* Mark the slot as open before changing a field. Pairs with the reader's second load. */
	smp_wmb();
	claim->header->time = time;
	return KT_CLAIMED;
}

/**
 * kt_ring_claim() - claim the next slot, or count the record as dropped
 * @ring: the current CPU's ring
 * @claim: gets the slot
 * @state: the record is unwanted, and not counted, unless this is KT_STATE_ON
 * @clock: reads the time
 *
 * Context: Any context, including NMI. The caller must stay on its CPU.
 * Return: True if the caller must fill the slot and call kt_ring_commit().
 */
static __always_inline bool kt_ring_claim(struct kt_ring *ring, struct kt_claim *claim,
					  const u32 *state, u64 (*clock)(void))
{
	enum kt_claim_result result;

	do {
		result = kt_ring_try_claim(ring, claim, state, clock);
	} while (unlikely(result == KT_CLAIM_OVERTAKEN));

	if (result == KT_CLAIM_LAPPED)
		kt_ring_drop(ring, KT_DROP_LAPPED);
	else if (result == KT_CLAIM_AT_LIMIT)
		kt_ring_drop(ring, ring->capacity ? KT_DROP_FULL : KT_DROP_NO_RING);
	return result == KT_CLAIMED;
}

/**
 * kt_ring_commit() - make a filled slot visible to readers
 * @claim: the slot, from kt_ring_claim()
 * @tag: the record's type and flags
 *
 * Context: The context in which the slot was claimed.
 */
static __always_inline void kt_ring_commit(const struct kt_claim *claim, u8 tag)
{
	/* Store every field before the tag. Pairs with the reader's first load of the stamp. */
	smp_store_release(&claim->header->stamp, claim->stamp + tag);
}

#endif
