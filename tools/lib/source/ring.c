// SPDX-License-Identifier: GPL-2.0-only
#include "capture/record_types.h"
#include "source/ring.h"

#define FIXED_WORDS (sizeof(struct kt_call_record) / sizeof(u64))

#define COPY_STEP_SLOTS 1024

#define load_relaxed(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

void kt_ring_read_header(struct kt_ring *to, const struct kt_ring *live)
{
	u64 capacity;

	/* Retry if the writer began a new run of dropped calls during the copy. */
	do {
		/*
		 * Pairs with the module's release store of @capacity, when a hotplugged CPU gets
		 * its ring.
		 */
		capacity = load_acquire(&live->capacity);
		for (size_t i = 0; i < sizeof(*to) / sizeof(u64); i++)
			((u64 *)to)[i] = load_acquire((const u64 *)live + i);
	} while (to->gap != load_acquire(&live->gap));
	to->capacity = capacity;
}

static __always_inline enum kt_slot_state kt_slot_copy(const struct kt_ring_image *image, u64 pos,
						       union kt_ring_record *to)
{
	size_t words = image->header.slot_size / sizeof(u64);
	u64 index = pos & image->header.mask, stamp;
	const u64 *slot;

	if (image->fetch)
		slot = (const u64 *)image->fetch(image->source, index);
	else
		slot = (const u64 *)(image->slots + index * image->header.slot_size);
	if (!slot)
		return KT_SLOT_MISSING;
	/* Pairs with the release in kt_ring_commit(). */
	stamp = load_acquire(slot);
	to->header.stamp = stamp;
	if (stamp >> KT_TAG_BITS > pos)
		return KT_SLOT_OVERWRITTEN;
	if (stamp >> KT_TAG_BITS < pos || !(stamp & KT_TAG_MASK))
		return KT_SLOT_UNFINISHED;

#pragma GCC unroll 8
	for (size_t i = 1; i < FIXED_WORDS; i++)
		to->words[i] = load_relaxed(&slot[i]);
	for (size_t i = FIXED_WORDS; i < words; i++)
		to->words[i] = load_relaxed(&slot[i]);
	/*
	 * Pairs with smp_wmb() in kt_ring_claim(): if we read any field of a newer record, we also
	 * read its changed stamp.
	 */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	to->header.stamp = load_relaxed(slot);
	return to->header.stamp == stamp ? KT_SLOT_WHOLE : KT_SLOT_OVERWRITTEN;
}

enum kt_slot_state kt_ring_copy(const struct kt_ring_image *image, u64 pos,
				union kt_ring_record *to)
{
	return kt_slot_copy(image, pos, to);
}

/* The number of slots claimed before @pos. */
static u64 kt_ring_ordinal(const struct kt_ring *ring, u64 pos)
{
	return pos / (ring->mask + 1) * ring->capacity + (pos & ring->mask);
}

static u64 kt_ring_previous(const struct kt_ring *ring, u64 pos)
{
	return pos & ring->mask ? pos - 1 : pos - ring->mask - 2 + ring->capacity;
}

bool kt_ring_fits(const struct kt_ring *ring, const struct kt_trace *trace)
{
	return ring->capacity == trace->capacity && ring->mask < 2 * ring->capacity &&
	       ring->capacity <= ring->mask + 1 && !(ring->mask & (ring->mask + 1)) &&
	       (ring->head & ring->mask) < ring->capacity &&
	       ring->slot_size == kt_record_size(&trace->settings);
}

struct kt_cpu kt_ring_counts(const struct kt_ring_image *image)
{
	const struct kt_ring *ring = &image->header;
	struct kt_cpu counts = { .cpu = image->cpu, .capacity = ring->capacity };

	memcpy(counts.dropped, ring->dropped, sizeof(counts.dropped));
	if (ring->capacity && ring->head > ring->tail) {
		u64 written = kt_ring_ordinal(ring, ring->head) - kt_ring_ordinal(ring, ring->tail);

		counts.kept = KT_MIN(written, ring->capacity);
		counts.overwritten = written - counts.kept;
	}
	return counts;
}

struct kt_ring_walk kt_ring_walk(const struct kt_ring_image *image)
{
	struct kt_ring_walk walk = {
		.image = image,
		.pos = image->header.head,
		.first_seq = image->first_seq,
		.counts = kt_ring_counts(image),
	};

	walk.left = walk.counts.kept + walk.counts.overwritten;
	walk.counts.kept = 0;
	return walk;
}

static bool kt_walk_has_more(const struct kt_ring_walk *walk)
{
	return walk->left > walk->counts.overwritten;
}

bool kt_ring_copy_step(struct kt_ring_walk *walk, u8 *to)
{
	const struct kt_ring *ring = &walk->image->header;

	for (int i = 0; i < COPY_STEP_SLOTS && kt_walk_has_more(walk); i++) {
		union kt_ring_record *slot;

		walk->pos = kt_ring_previous(ring, walk->pos);
		slot = (void *)(to + (walk->pos & ring->mask) * ring->slot_size);
		if (kt_slot_copy(walk->image, walk->pos, slot) == KT_SLOT_OVERWRITTEN)
			walk->counts.overwritten = walk->left;
		else
			walk->left--;
	}
	return kt_walk_has_more(walk);
}

void kt_ring_trim(struct kt_ring_image *image, u64 time)
{
	struct kt_ring *ring = &image->header;
	union kt_ring_record record = {};

	for (u64 left = kt_ring_counts(image).kept; left; left--) {
		u64 pos = kt_ring_previous(ring, ring->head);
		enum kt_slot_state state = kt_ring_copy(image, pos, &record);

		if (state == KT_SLOT_OVERWRITTEN)
			return;
		if (state == KT_SLOT_WHOLE && record.header.time < time)
			return;
		ring->head = pos;
	}
}

/* The fields that are at the same place in every type of record. */
static void kt_block_set_common(const struct kt_block *block, u32 at,
				const struct kt_call_record *record, u64 seq,
				const struct kt_settings *settings)
{
	u64 *const *fields = block->fields;

	fields[KT_FIELD_SEQ][at] = seq;
	fields[KT_FIELD_TIME][at] = record->header.time;
	fields[KT_FIELD_TAG][at] = record->header.stamp & KT_TAG_MASK;
	fields[KT_FIELD_IDS][at] = record->ids.tid | (u64)record->ids.pid << 32;
	for (u32 i = 0; i < settings->args; i++)
		fields[KT_FIELD_ARG + i][at] = record->values[i];
	for (u32 i = 0; i < settings->nr_globals; i++)
		fields[KT_FIELD_GLOBAL + i][at] = record->values[settings->args + i];
	fields[KT_FIELD_RETVAL][at] = 0;
	fields[KT_FIELD_DURATION][at] = 0;
}

static void kt_block_set_call(const struct kt_block *block, u32 at,
			      const struct kt_call_record *call)
{
	u64 *const *fields = block->fields;

	fields[KT_FIELD_FUNCTION][at] = call->function;
	fields[KT_FIELD_CALLER][at] = call->caller;
	fields[KT_FIELD_SP][at] = call->sp;
	fields[KT_FIELD_PSR][at] = call->psr;
	fields[KT_FIELD_STATE][at] = call->preempt | (u64)call->aux << 32;
}

static void kt_block_set_trap(const struct kt_block *block, u32 at,
			      const struct kt_trap_record *trap)
{
	u64 *const *fields = block->fields;

	fields[KT_FIELD_FUNCTION][at] = trap->kind;
	fields[KT_FIELD_CALLER][at] = trap->pc;
	fields[KT_FIELD_SP][at] = trap->sp;
	fields[KT_FIELD_PSR][at] = trap->psr;
	fields[KT_FIELD_STATE][at] = trap->preempt | (u64)trap->aux << 32;
}

static void kt_block_set_return(const struct kt_block *block, u32 at,
				const struct kt_return_record *ret)
{
	u64 *const *fields = block->fields;
	u64 time = ret->header.time;

	fields[KT_FIELD_TAG][at] |= KT_TAG_RETURNED;
	fields[KT_FIELD_FUNCTION][at] = ret->function;
	fields[KT_FIELD_CALLER][at] = ret->caller;
	fields[KT_FIELD_SP][at] = ret->call_time;
	fields[KT_FIELD_PSR][at] = 0;
	fields[KT_FIELD_STATE][at] = ret->preempt | (u64)ret->call_cpu << 32;
	fields[KT_FIELD_RETVAL][at] = ret->value;
	/*
	 * The call's time may be from another CPU, whose counter can be slightly ahead, so clamp
	 * the duration at 0.
	 */
	fields[KT_FIELD_DURATION][at] = time - KT_MIN(ret->call_time, time);
	/*
	 * The writer of a return leaves the slot's arguments as an earlier record had them, so
	 * clear them.
	 */
	for (int field = KT_FIELD_ARG; field < KT_FIELD_GLOBAL && fields[field]; field++)
		fields[field][at] = 0;
}

static void kt_block_set(const struct kt_block *block, u32 at, const union kt_ring_record *record,
			 u64 seq, const struct kt_settings *settings)
{
	kt_block_set_common(block, at, &record->call, seq, settings);
	switch (record->header.stamp & KT_TAG_TYPE) {
	case KT_RECORD_RETURN:
		kt_block_set_return(block, at, &record->ret);
		break;
	case KT_RECORD_TRAP:
		kt_block_set_trap(block, at, &record->trap);
		break;
	default:
		/* An unknown type keeps its tag, so no report takes it for a call. */
		kt_block_set_call(block, at, &record->call);
	}
}

/* Writes the block's records from index @first on. A walk fills the block from its end. */
static void kt_block_flush(const struct kt_block *block, u32 first, u32 capacity, u32 cpu,
			   struct kt_capture *capture, struct kt_output *out)
{
	struct kt_block filled = { .count = capacity - first };
	int nr_fields = KT_FIELD_RETVAL;
	u64 tags = 0;

	for (u32 i = first; i < capacity; i++)
		tags |= block->fields[KT_FIELD_TAG][i];
	if (tags & (KT_TAG_OPEN | KT_TAG_RETURNED))
		capture->origin.flags |= KT_ORIGIN_RETURNS | KT_ORIGIN_UNPAIRED;
	if (tags & KT_TAG_RETURNED)
		nr_fields = KT_FIELDS;
	for (int field = 0; field < nr_fields; field++) {
		if (block->fields[field])
			filled.fields[field] = block->fields[field] + first;
	}
	if (filled.count)
		kt_block_write(&filled, cpu, capture, out);
}

/*
 * A deferred call's record has the time at which it was written, just before its return. So it is
 * recognized by its tag, and not by its time.
 */
static bool kt_is_call_of(const struct kt_record_header *call, const struct kt_return_record *ret)
{
	if (kt_record_info_of(call->stamp)->role != KT_ROLE_CALL)
		return false;
	if (ret->header.stamp & KT_TAG_DEFERRED)
		return call->stamp & KT_TAG_DEFERRED;
	return call->time == ret->call_time;
}

/*
 * The preempt count of the record or, for a return, that of its call. The calls that raise
 * and lower the count for an interrupt return in another context than they began in, and a
 * call and its return must be hidden together.
 */
static u32 kt_preempt_at_call(const struct kt_ring_image *image, u64 pos,
			      const union kt_ring_record *record)
{
	const struct kt_return_record *ret = &record->ret;
	union kt_ring_record earlier;

	if (kt_record_info_of(record->header.stamp)->role != KT_ROLE_RETURN)
		return record->call.preempt;
	while (pos && ret->call_cpu == image->cpu) {
		pos = kt_ring_previous(&image->header, pos);
		if (kt_ring_copy(image, pos, &earlier) != KT_SLOT_WHOLE ||
		    earlier.header.time < ret->call_time)
			break;
		if (kt_is_call_of(&earlier.header, ret))
			return earlier.call.preempt;
	}
	return ret->preempt;
}

static bool kt_is_hidden(const struct kt_ring_image *image, u64 pos,
			 const union kt_ring_record *record, const struct kt_system *system)
{
	return image->hidden_pid && record->call.ids.pid == image->hidden_pid &&
	       !(kt_preempt_at_call(image, pos, record) &
		 (system->softirq_mask | system->hardirq_mask | system->nmi_mask));
}

void kt_ring_block_init(struct kt_block *block, const struct kt_capture *capture)
{
	const struct kt_settings *settings = &capture->trace.settings;

	kt_block_init(block,
		      (BIT(KT_FIELD_ARG + settings->args) - 1) |
			      (BIT(settings->nr_globals) - 1) << KT_FIELD_GLOBAL | KT_RETURN_FIELDS,
		      kt_chunk_capacity(capture));
}

bool kt_ring_encode_step(struct kt_ring_walk *walk, const struct kt_block *block,
			 struct kt_capture *capture, struct kt_output *out)
{
	const struct kt_ring_image *image = walk->image;
	const struct kt_ring *ring = &image->header;
	const u64 all_dropped = kt_ring_dropped(ring);
	const u32 capacity = kt_chunk_capacity(capture);
	union kt_ring_record record = {};
	/* A local copy, which the stores to the block cannot alias. */
	struct kt_ring_walk at = *walk;
	u32 first = capacity;

	while (first && kt_walk_has_more(&at)) {
		enum kt_slot_state state;

		at.pos = kt_ring_previous(ring, at.pos);
		state = kt_slot_copy(image, at.pos, &record);
		/*
		 * In a live ring the writer has overtaken us, so all older records are gone too. In
		 * a dump no writer runs, so a newer stamp means that the slot is damaged.
		 */
		if (state == KT_SLOT_OVERWRITTEN && !image->fetch) {
			at.counts.overwritten = at.left;
			break;
		}
		at.left--;
		if (state == KT_SLOT_UNFINISHED) {
			at.counts.unfinished++;
		} else if (state != KT_SLOT_WHOLE) {
			at.counts.missing++;
		} else if (kt_is_hidden(image, at.pos, &record, &capture->system)) {
			/* Shift the older sequence numbers, so that this leaves no gap. */
			at.first_seq++;
		} else {
			u64 dropped = at.pos >= ring->gap ? all_dropped : ring->gap_base;

			kt_block_set(block, --first, &record, at.first_seq + at.left + dropped,
				     &capture->trace.settings);
			at.counts.kept++;
		}
	}
	kt_block_flush(block, first, capacity, image->cpu, capture, out);
	*walk = at;
	return kt_walk_has_more(walk) && !out->err;
}

struct kt_cpu kt_ring_encode(const struct kt_ring_image *image, struct kt_capture *capture,
			     struct kt_output *out)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	struct kt_ring_walk walk = kt_ring_walk(image);
	u64 capacity = image->header.capacity;

	if (!kt_walk_has_more(&walk))
		return walk.counts;
	kt_ring_block_init(&block, capture);
	while (kt_ring_encode_step(&walk, &block, capture, out))
		kt_progress("reading the rings", image->cpu * capacity + walk.counts.kept,
			    capture->system.nr_cpus * capacity);
	return walk.counts;
}
