// SPDX-License-Identifier: GPL-2.0-only
#include "capture/record_types.h"
#include "source/ring.h"

#define FIXED_WORDS (sizeof(struct kt_record) / sizeof(u64))
#define MAX_SLOT_WORDS (FIXED_WORDS + KT_MAX_ARGS + KT_MAX_GLOBALS)

#define COPY_STEP_SLOTS 1024

#define load_relaxed(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

void kt_ring_read_header(struct kt_ring *to, const struct kt_ring *live)
{
	u64 capacity;

	/* Retry if the writer began a new run of dropped calls during the copy. */
	do {
		/*
		 * Pairs with the module's release store of capacity, when a hotplugged CPU gets its
		 * ring.
		 */
		capacity = load_acquire(&live->capacity);
		for (size_t i = 0; i < sizeof(*to) / sizeof(u64); i++)
			((u64 *)to)[i] = load_acquire((const u64 *)live + i);
	} while (to->gap != load_acquire(&live->gap));
	to->capacity = capacity;
}

static __always_inline enum kt_slot_state kt_slot_copy(const struct kt_ring_image *image, u64 pos,
						       struct kt_record *to)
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
	to->stamp = stamp;
	if (stamp >> KT_TAG_BITS > pos)
		return KT_SLOT_OVERWRITTEN;
	if (stamp >> KT_TAG_BITS < pos || !(stamp & KT_TAG_MASK))
		return KT_SLOT_UNFINISHED;

#pragma GCC unroll 8
	for (size_t i = 1; i < FIXED_WORDS; i++)
		((u64 *)to)[i] = load_relaxed(&slot[i]);
	for (size_t i = FIXED_WORDS; i < words; i++)
		((u64 *)to)[i] = load_relaxed(&slot[i]);
	/*
	 * Pairs with smp_wmb() in kt_ring_claim(): if we read any field of a newer record, we also
	 * read its changed stamp.
	 */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	to->stamp = load_relaxed(slot);
	return to->stamp == stamp ? KT_SLOT_WHOLE : KT_SLOT_OVERWRITTEN;
}

enum kt_slot_state kt_ring_copy(const struct kt_ring_image *image, u64 pos, struct kt_record *to)
{
	return kt_slot_copy(image, pos, to);
}

/* The number of slots claimed before pos. */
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
		struct kt_record *slot;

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
	u64 words[MAX_SLOT_WORDS] = {};
	struct kt_record *record = (void *)words;

	for (u64 left = kt_ring_counts(image).kept; left; left--) {
		u64 pos = kt_ring_previous(ring, ring->head);
		enum kt_slot_state state = kt_ring_copy(image, pos, record);

		if (state == KT_SLOT_OVERWRITTEN || (state == KT_SLOT_WHOLE && record->time < time))
			return;
		ring->head = pos;
	}
}

/*
 * The writer of a return leaves the slot's arguments as an earlier record had them, so
 * clear them. The call's time may be from another CPU, whose counter can be slightly
 * ahead.
 */
static void kt_block_set_return(const struct kt_block *block, u32 at,
				const struct kt_record *record)
{
	u64 *const *fields = block->fields;

	for (int field = KT_FIELD_ARG; field < KT_FIELD_GLOBAL && fields[field]; field++)
		fields[field][at] = 0;
	fields[KT_FIELD_TAG][at] |= KT_TAG_RETURNED;
	fields[KT_FIELD_PSR][at] = 0;
	fields[KT_FIELD_RETVAL][at] = record->psr;
	fields[KT_FIELD_DURATION][at] = record->time - KT_MIN(record->sp, record->time);
}

static void kt_block_set(const struct kt_block *block, u32 at, const struct kt_record *record,
			 u64 seq, const struct kt_settings *settings)
{
	u64 *const *fields = block->fields;

	fields[KT_FIELD_SEQ][at] = seq;
	fields[KT_FIELD_TIME][at] = record->time;
	fields[KT_FIELD_TAG][at] = record->stamp & KT_TAG_MASK;
	fields[KT_FIELD_FUNCTION][at] = record->function;
	fields[KT_FIELD_CALLER][at] = record->caller;
	fields[KT_FIELD_SP][at] = record->sp;
	fields[KT_FIELD_PSR][at] = record->psr;
	fields[KT_FIELD_IDS][at] = record->tid | (u64)record->pid << 32;
	fields[KT_FIELD_STATE][at] = record->preempt | (u64)record->aux << 32;
	for (u32 i = 0; i < settings->args; i++)
		fields[KT_FIELD_ARG + i][at] = record->values[i];
	for (u32 i = 0; i < settings->nr_globals; i++)
		fields[KT_FIELD_GLOBAL + i][at] = record->values[settings->args + i];
	fields[KT_FIELD_RETVAL][at] = 0;
	fields[KT_FIELD_DURATION][at] = 0;
	if (kt_record_info_of(record->stamp)->role == KT_ROLE_RETURN)
		kt_block_set_return(block, at, record);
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

/* A deferred entry has the time at which it was written, just before its return. */
static bool kt_is_call_of(const struct kt_record *call, const struct kt_record *ret)
{
	if (kt_record_info_of(call->stamp)->role != KT_ROLE_CALL)
		return false;
	if (ret->stamp & KT_TAG_HELD)
		return call->stamp & KT_TAG_HELD;
	return call->time == ret->sp;
}

/*
 * The preempt count of the record or, for a return, that of its call. The calls that raise
 * and lower the count for an interrupt return in another context than they began in, and a
 * call and its return must be hidden together.
 */
static u32 kt_preempt_at_call(const struct kt_ring_image *image, u64 pos,
			      const struct kt_record *record)
{
	u64 words[MAX_SLOT_WORDS] = {};
	struct kt_record *call = (void *)words;

	if (kt_record_info_of(record->stamp)->role != KT_ROLE_RETURN || record->aux != image->cpu)
		return record->preempt;
	while (pos) {
		pos = kt_ring_previous(&image->header, pos);
		if (kt_ring_copy(image, pos, call) != KT_SLOT_WHOLE || call->time < record->sp)
			break;
		if (kt_is_call_of(call, record))
			return call->preempt;
	}
	return record->preempt;
}

static bool kt_is_hidden(const struct kt_ring_image *image, u64 pos, const struct kt_record *record,
			 const struct kt_system *system)
{
	return image->hidden_pid && record->pid == image->hidden_pid &&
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
	u64 words[MAX_SLOT_WORDS] = {};
	struct kt_record *record = (void *)words;
	/* A local copy, which the stores to the block cannot alias. */
	struct kt_ring_walk at = *walk;
	u32 first = capacity;

	while (first && kt_walk_has_more(&at)) {
		enum kt_slot_state state;

		at.pos = kt_ring_previous(ring, at.pos);
		state = kt_slot_copy(image, at.pos, record);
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
		} else if (kt_is_hidden(image, at.pos, record, &capture->system)) {
			/* Shift the older sequence numbers, so that this leaves no gap. */
			at.first_seq++;
		} else {
			u64 dropped = at.pos >= ring->gap ? all_dropped : ring->gap_base;

			kt_block_set(block, --first, record, at.first_seq + at.left + dropped,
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
