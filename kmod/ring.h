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
	u64 old;

	do {
		old = READ_ONCE(*counter);
	} while (cmpxchg_local(counter, old, old + 1) != old);
}

static __always_inline void kt_ring_drop_lapped(struct kt_ring *ring, u64 pos)
{
	if (ring->gap != pos) {
		WRITE_ONCE(ring->gap_base, ring->dropped[KT_DROP_LAPPED]);
		WRITE_ONCE(ring->gap, pos);
	}
	kt_ring_count(&ring->dropped[KT_DROP_LAPPED]);
}

static __always_inline void kt_ring_drop_at_limit(struct kt_ring *ring)
{
	if (!ring->limit)
		return;
	kt_ring_count(&ring->dropped[ring->capacity ? KT_DROP_FULL :
						      KT_DROP_NO_RING]);
}

/*
 * Claims the next slot and sets its time, unless *state is not KT_STATE_ON or
 * the call has to be dropped.
 *
 * The clock is read between loading the head and swapping it, so a nested
 * writer forces a retry and a ring's times never fall. It is read before the
 * state, so no record is later than the one that froze the trace.
 */
static __always_inline bool kt_ring_claim(struct kt_ring *ring,
					  struct kt_claim *claim,
					  const u32 *state, u64 (*clock)(void))
{
	struct kt_record *record;
	u64 pos, next, index, time;

	do {
		pos = READ_ONCE(ring->head);
		time = clock();
		if (unlikely(READ_ONCE(*state) != KT_STATE_ON))
			return false;
		if (unlikely(pos >= ring->limit)) {
			kt_ring_drop_at_limit(ring);
			return false;
		}

		index = pos & ring->mask;
		record = (void *)(ring->slots + index * ring->slot_size);
		/*
		 * Until the last lap's writer commits, the stamp is its open
		 * one or older. That writer is one that we interrupted, so
		 * there is no waiting for it. In lap 0 the bound is negative.
		 */
		if (unlikely((s64)READ_ONCE(record->stamp) <=
			     (s64)((pos + ~ring->mask) << KT_TAG_BITS))) {
			kt_ring_drop_lapped(ring, pos);
			return false;
		}

		next = pos + 1;
		if (unlikely(index + 1 == ring->capacity))
			next = (pos | ring->mask) + 1;
	} while (unlikely(cmpxchg_local(&ring->head, pos, next) != pos));

	claim->record = record;
	claim->stamp = pos << KT_TAG_BITS;
	WRITE_ONCE(record->stamp, claim->stamp);
	/* Open before any field changes; pairs with the reader's last load. */
	smp_wmb();
	record->time = time;
	return true;
}

static __always_inline void kt_ring_commit(const struct kt_claim *claim, u8 tag)
{
	/* Every field before the tag; pairs with the reader's first load. */
	smp_store_release(&claim->record->stamp, claim->stamp | tag);
}

#endif
