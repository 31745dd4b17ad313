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

struct kt_claim {
	struct kt_record *record;
	u64 stamp;
};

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
	KT_CLAIM_AT_LIMIT,
	KT_CLAIM_LAPPED,
	KT_CLAIM_OVERTAKEN, /* by a nested writer: try again */
};

/*
 * One try to claim the next slot and set its time. It counts nothing.
 *
 * The clock is read between loading the head and swapping it, so a nested
 * writer forces a retry and a ring's times never fall. It is read before the
 * state, so no record is later than the one that froze the trace.
 */
static __always_inline enum kt_claim_result kt_ring_try_claim(struct kt_ring *ring,
							      struct kt_claim *claim,
							      const u32 *state, u64 (*clock)(void))
{
	u64 pos = READ_ONCE(ring->head), time = clock(), index, next;

	/* Each load below is made once, here: READ_ONCE() would cost a move. */
	barrier();
	if (unlikely(*state != KT_STATE_ON))
		return KT_CLAIM_UNWANTED;
	if (unlikely(pos >= ring->limit))
		return READ_ONCE(ring->limit) ? KT_CLAIM_AT_LIMIT : KT_CLAIM_UNWANTED;

	index = pos & ring->mask;
	next = pos + 1;
	if (unlikely(index == ring->last))
		next = (pos | READ_ONCE(ring->mask)) + 1;

	claim->record = (void *)(ring->slots + index * ring->slot_size);
	claim->stamp = pos << KT_TAG_BITS;
	/*
	 * Until the last lap's writer commits, the stamp is its open one or
	 * older. We interrupted that writer, so there is no waiting for it.
	 */
	if (unlikely(claim->record->stamp + ring->lap <= claim->stamp))
		return KT_CLAIM_LAPPED;

	if (unlikely(!try_cmpxchg_local(&ring->head, &pos, next)))
		return KT_CLAIM_OVERTAKEN;

	WRITE_ONCE(claim->record->stamp, claim->stamp);
	/* Open before any field changes; pairs with the reader's last load. */
	smp_wmb();
	claim->record->time = time;
	return KT_CLAIMED;
}

/* Claims a slot, or counts the call as dropped, or finds it unwanted. */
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

static __always_inline void kt_ring_commit(const struct kt_claim *claim, u8 tag)
{
	/* Every field before the tag; pairs with the reader's first load. */
	smp_store_release(&claim->record->stamp, claim->stamp + tag);
}

#endif
