// SPDX-License-Identifier: GPL-2.0-only
/*
 * Layout 1, of release 0.1, has slots of one size. A position is a lap number above a slot's index,
 * and the indexes from the capacity up to the mask are skipped. Each slot begins with its position,
 * above 8 bits of tag. This file converts each slot to today's long form of its record.
 */
#include "dump/rings.h"
#include "source/ring_records.h"

#define TAG_BITS 8
#define WINDOW_SLOTS 256
#define MAX_VALUES (KT_MAX_ARGS + KT_MAX_GLOBALS)

struct kt_ring_v1 {
	u64 head; /* the next position */
	u64 limit;
	u64 mask;
	u64 capacity;
	u64 slot_size;
	u64 slots;
	u64 tail; /* the value of @head at the last wipe */
	u64 gap; /* the latest run of dropped records came just before this position */
	u64 gap_base; /* how many records had been dropped before that run */
	u64 lap;
	u64 last;
	u64 dropped[KT_DROP_SLOTS];
};
KT_ASSERT_SIZE(kt_ring_v1, sizeof(struct kt_ring));

/* A trap has its kind in @function. A return has its call's time, its value and its call's CPU. */
struct kt_slot_v1 {
	u64 stamp;
	u64 time;
	u64 function;
	u64 caller;
	u64 sp_or_call_time;
	u64 psr_or_value;
	struct kt_record_ids ids;
	u32 preempt;
	u32 aux_or_call_cpu;
	u64 values[MAX_VALUES]; /* as many arguments as the settings say, and then the globals */
};

#define FIXED_BYTES offsetof(struct kt_slot_v1, values)

struct kt_reader_v1 {
	const struct kt_memory *memory;
	const struct kt_ring_v1 *ring;
	u64 window_start; /* the index of the first slot in @window */
	bool window_whole; /* the dump has all of those slots */
	u8 window[WINDOW_SLOTS * sizeof(struct kt_slot_v1)];
};

static bool kt_ring_v1_fits(const struct kt_ring_v1 *ring, const struct kt_trace *trace)
{
	u32 values = trace->settings.args + trace->settings.nr_globals;

	return ring->capacity == trace->capacity && ring->capacity <= KT_MAX_RECORDS &&
	       ring->mask < 2 * ring->capacity && ring->capacity <= ring->mask + 1 &&
	       !(ring->mask & (ring->mask + 1)) && (ring->head & ring->mask) < ring->capacity &&
	       ring->slot_size == FIXED_BYTES + values * sizeof(u64);
}

/* The number of slots claimed before @pos. */
static u64 kt_ordinal(const struct kt_ring_v1 *ring, u64 pos)
{
	return pos / (ring->mask + 1) * ring->capacity + (pos & ring->mask);
}

static u64 kt_previous(const struct kt_ring_v1 *ring, u64 pos)
{
	return pos & ring->mask ? pos - 1 : pos - ring->mask - 2 + ring->capacity;
}

/* Reads a window of slots at a time, or one slot at a time if the dump lacks part of the window. */
static bool kt_read_slot(struct kt_reader_v1 *reader, u64 index, struct kt_slot_v1 *slot)
{
	const struct kt_ring_v1 *ring = reader->ring;
	u64 start = index / WINDOW_SLOTS * WINDOW_SLOTS, size = ring->slot_size;

	if (start != reader->window_start)
		reader->window_whole =
			!kt_memory_read(reader->memory, ring->slots + start * size, reader->window,
					KT_MIN(ring->capacity - start, WINDOW_SLOTS) * size, "");
	reader->window_start = start;
	if (!reader->window_whole)
		return !kt_memory_read(reader->memory, ring->slots + index * size, slot, size, "");
	memcpy(slot, reader->window + (index - start) * size, size);
	return true;
}

static enum kt_context kt_slot_context(const struct kt_slot_v1 *slot,
				       const struct kt_system *system)
{
	if (slot->preempt & system->nmi_mask)
		return KT_IN_NMI;
	if (slot->preempt & system->hardirq_mask)
		return KT_IN_IRQ;
	return slot->preempt & system->softirq_mask ? KT_IN_SOFTIRQ : KT_IN_TASK;
}

/* Fills in the record, but for its stamp and globals. Returns where the globals go. */
static u64 *kt_convert_slot(union kt_record_pointer to, const struct kt_slot_v1 *slot,
			    const struct kt_capture *capture)
{
	u32 args = capture->trace.settings.args;

	switch (slot->stamp & KT_TAG_TYPE) {
	case KT_RECORD_RETURN:
		*to.ret = (struct kt_return_record){
			.call_cpu = slot->aux_or_call_cpu,
			.context = kt_slot_context(slot, &capture->system),
			.time = slot->time,
			.function = slot->function,
			.caller = slot->caller,
			.call_time = slot->sp_or_call_time,
			.value = slot->psr_or_value,
			.ids = slot->ids,
		};
		return to.ret->globals;
	case KT_RECORD_TRAP:
		*to.trap = (struct kt_trap_record){
			.kind = slot->function,
			.time = slot->time,
			.pc = slot->caller,
			.sp = slot->sp_or_call_time,
			.psr = slot->psr_or_value,
			.ids = slot->ids,
			.preempt = slot->preempt,
			.aux = slot->aux_or_call_cpu,
		};
		return mempcpy(to.trap->values, slot->values, KT_MIN(args, 1) * sizeof(u64));
	default:
		*to.call = (struct kt_call_record){
			.preempt = slot->preempt,
			.time = slot->time,
			.function = slot->function,
			.caller = slot->caller,
			.sp = slot->sp_or_call_time,
			.psr = slot->psr_or_value,
			.ids = slot->ids,
			.aux = slot->aux_or_call_cpu,
		};
		return mempcpy(to.call->values, slot->values, args * sizeof(u64));
	}
}

static bool kt_add_slot(struct kt_chunk_filler *filler, const struct kt_slot_v1 *slot, u32 cpu,
			u64 seq)
{
	const struct kt_settings *settings = &filler->capture->trace.settings;
	u64 words[sizeof(struct kt_call_record) / sizeof(u64) + MAX_VALUES];
	union kt_record_pointer record;
	u8 *end;

	record.header = (struct kt_record_header *)words;
	end = mempcpy(kt_convert_slot(record, slot, filler->capture), slot->values + settings->args,
		      settings->nr_globals * sizeof(u64));
	record.header->stamp = kt_size_code(end - (u8 *)words) << KT_STAMP_SIZE_SHIFT |
			       (slot->stamp & KT_TAG_MASK);
	if (!filler->first)
		kt_chunk_filler_flush(filler, cpu);
	return kt_chunk_filler_add(filler, record.header, cpu, seq, 0) == KT_FILL_ADDED;
}

bool kt_dump_encode_ring_v1(const struct kt_dumped_ring *dumped, struct kt_capture *capture,
			    struct kt_output *out, struct kt_cpu *counts)
{
	const struct kt_ring_v1 *ring = (const struct kt_ring_v1 *)dumped->header;
	KT_CLEANUP(kt_chunk_filler_destroy) struct kt_chunk_filler filler = {};
	struct kt_reader_v1 reader = { dumped->memory, ring, KT_NEVER };
	u64 pos = ring->head, left;

	*counts = (struct kt_cpu){ .cpu = dumped->cpu, .capacity = ring->capacity };
	memcpy(counts->dropped, ring->dropped, sizeof(counts->dropped));
	if (ring->capacity && !kt_ring_v1_fits(ring, &capture->trace))
		return false;
	if (!ring->capacity || ring->head <= ring->tail)
		return true;

	left = kt_ordinal(ring, ring->head) - kt_ordinal(ring, ring->tail);
	counts->overwritten = left - KT_MIN(left, ring->capacity);
	kt_chunk_filler_init(&filler, capture, out);
	while (left > counts->overwritten && !out->err) {
		struct kt_slot_v1 slot;
		bool found;
		u64 seq;

		pos = kt_previous(ring, pos);
		seq = --left + (pos >= ring->gap ? kt_cpu_dropped(counts) : ring->gap_base);
		/* No writer runs in a dump, so a newer stamp means that the slot is damaged. */
		found = kt_read_slot(&reader, pos & ring->mask, &slot) &&
			slot.stamp >> TAG_BITS <= pos;
		if (found && (slot.stamp >> TAG_BITS < pos || !(slot.stamp & KT_TAG_MASK)))
			counts->unfinished++;
		else if (found && kt_add_slot(&filler, &slot, dumped->cpu, seq))
			counts->kept++;
		else
			counts->missing++;
	}
	kt_chunk_filler_flush(&filler, dumped->cpu);
	return true;
}
