// SPDX-License-Identifier: GPL-2.0-only
/* seeds capture|ring CAPTURE: prints its first records as an input for that target. */
#include "capture/chunk.h"
#include "capture/chunk_kinds.h"
#include "capture/load.h"
#include "fuzz.h"
#include "sample.h"

#define RECORDS 24
#define ITEMS 12
#define RING_CPUS 2

static KT_VEC(u8) seed;

static struct kt_region put(const void *data, size_t size)
{
	const struct kt_region region = { FUZZ_MEMORY + seed.count, size };

	kt_vec_reserve(&seed, seed.count + size);
	if (size)
		memcpy(seed.items + seed.count, data, size);
	seed.count += size;
	return region;
}

static void put_table(u32 kind, const void *items, size_t count, size_t size)
{
	const struct kt_chunk header = { .kind = kind, .size = count * size, .count = count };

	if (!count)
		return;
	put(&header, sizeof(header));
	put(items, header.size);
}

#define FEW(vec) KT_MIN((vec).count, ITEMS)

static void put_items(const struct kt_capture *capture, u32 kind, size_t limit)
{
	const struct kt_items items = kt_capture_items(capture, kind);

	put_table(kind, items.data, KT_MIN(items.count, limit), items.size);
}

/* Keeps only the symbols of the first records, so that most mutations hit bytes that matter. */
static struct kt_object *reduce_object(const struct kt_object *whole, const struct kt_block *block)
{
	struct kt_object_builder builder = {};

	for (const struct kt_symbol *at = whole->symbols; at < whole->symbols + whole->nr_symbols;
	     at++) {
		bool needed = false;

		for (u32 i = 0; i < KT_MIN(block->count, RECORDS); i++)
			needed |= kt_symbol_below(whole, block->fields[KT_FIELD_FUNCTION][i]) ==
					  at ||
				  kt_symbol_below(whole, block->fields[KT_FIELD_CALLER][i]) == at;
		if (needed)
			kt_object_add(&builder, *at, kt_symbol_name(whole, at));
	}
	return kt_object_finish(&builder, whole);
}

static void put_records(struct kt_chunk header, const struct kt_block *block)
{
	header.count = KT_MIN(header.count, RECORDS);
	header.size = __builtin_popcount(header.fields) * sizeof(u64) * header.count;
	put(&header, sizeof(header));
	for (int field = 0; field < KT_FIELDS; field++) {
		for (u32 i = 0; header.fields & BIT(field) && i < header.count; i++) {
			const u64 *at = &block->fields[field][i];

			put(&(u64){ *at - (i && field <= KT_FIELD_TIME ? at[-1] : 0) },
			    sizeof(*at));
		}
	}
}

/* Tables that other tables refer to by index are kept whole. */
static void put_profile(const struct kt_capture *capture)
{
	static const u32 whole[] = {
		KT_CHUNK_PROFILE,   KT_CHUNK_CHANGE, KT_CHUNK_IMAGE,   KT_CHUNK_FRAME, KT_CHUNK_HIT,
		KT_CHUNK_PRIMITIVE, KT_CHUNK_HOLD,   KT_CHUNK_COUNTER, KT_CHUNK_POOL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(whole); i++)
		put_items(capture, whole[i], SIZE_MAX);
	put_items(capture, KT_CHUNK_ROUTINE, ITEMS);
	put_items(capture, KT_CHUNK_LINE, ITEMS);
}

static void put_capture(const struct kt_capture *capture, const struct kt_block *block)
{
	static const u32 kinds[] = {
		KT_CHUNK_SYSTEM,    KT_CHUNK_TRACE,	 KT_CHUNK_ORIGIN,   KT_CHUNK_CPU,
		KT_CHUNK_CLOCK,	    KT_CHUNK_THREAD,	 KT_CHUNK_FUNCTION, KT_CHUNK_RULE,
		KT_CHUNK_PROTOTYPE, KT_CHUNK_ENUMERATOR, KT_CHUNK_GAP,
	};
	struct kt_chunk header = block->count ? capture->chunks.items->header : (struct kt_chunk){};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		put_items(capture, kinds[i], ITEMS);
	if (capture->profile.run.measurement)
		put_profile(capture);
	if (capture->watch.lines[0])
		put_table(KT_CHUNK_WATCH, capture->watch.lines, 1,
			  strlen(capture->watch.lines) + 16);
	kt_vec_for_each(whole, &capture->objects) {
		KT_AUTO_FREE struct kt_object *object = reduce_object(*whole, block);

		if (object->nr_symbols)
			put_table(KT_CHUNK_OBJECT, object, 1, object->size);
	}
	if (!block->count)
		return;
	put_records(header, block);
	header.cpu++;
	put_records(header, block);
}

static void write_call(struct kt_ring *ring, u64 function, u64 caller, u64 sp)
{
	struct kt_claim call = {}, ret = {};

	if (!sample_claim(ring, &call, KT_RECORD_CALL | KT_TAG_OPEN, SAMPLE_CALL_BYTES))
		abort();
	sample_fill(call.record.call, 1);
	call.record.call->function = function;
	call.record.call->caller = caller;
	call.record.call->sp = sp;
	kt_ring_commit(ring, &call);

	if (!sample_claim(ring, &ret, KT_RECORD_RETURN, sizeof(*ret.record.short_ret)))
		abort();
	ret.record.short_ret->function = (s32)function;
	ret.record.short_ret->packed = 1 | 1 << KT_PACKED_ID_BITS;
	ret.record.short_ret->duration_low = ret.record.header->time - call.record.header->time;
	kt_ring_commit(ring, &ret);
}

static void write_mark(struct kt_ring *ring)
{
	static const char text[] = "a mark";
	struct kt_claim claim = {};

	if (!sample_claim(ring, &claim, KT_RECORD_MARK,
			  kt_record_round(sizeof(*claim.record.mark) + strlen(text))))
		abort();
	claim.record.mark->length = strlen(text);
	memcpy(claim.record.mark->text, text, claim.record.mark->length);
	kt_ring_commit(ring, &claim);
}

/* Each call is followed by its return. The ring has wrapped around, and has a record open. */
static struct kt_ring put_ring(const struct kt_block *block)
{
	struct kt_claim open;
	struct kt_ring ring;
	u64 table;

	sample_ring_init(&ring, RECORDS);
	for (u32 i = 0; i < 2 * SAMPLE_PER_BLOCK; i++)
		write_call(&ring, block->fields[KT_FIELD_FUNCTION][i % RECORDS % block->count],
			   block->fields[KT_FIELD_CALLER][i % RECORDS % block->count],
			   block->fields[KT_FIELD_SP][i % RECORDS % block->count]);
	sample_claim(&ring, &open, KT_RECORD_CALL, SAMPLE_CALL_BYTES);
	write_mark(&ring);
	table = put((const void *)ring.table, kt_geometry_bytes(&ring.geometry)).addr;
	sample_ring_destroy(&ring);
	ring.table = table;
	ring.data = table + kt_geometry_table_bytes(&ring.geometry);
	return ring;
}

static void put_memory(const struct kt_capture *capture, const struct kt_block *block)
{
	KT_AUTO_FREE struct kt_object *vmlinux = reduce_object(capture->objects.items[0], block);
	struct kt_desc desc = { KT_MAGIC, KT_ABI_VERSION, sizeof(desc) };
	const struct kt_task task = { .comm = "one", .ids = { { 1, 1, 1 } } };
	struct kt_session_info sessions[KT_MAX_SESSIONS] = { { KT_DEFAULT_SESSION }, { "other" } };
	struct kt_ring rings[RING_CPUS];
	struct {
		u64 head[32];
		struct kt_anchor anchor;
	} list = { { 0, FUZZ_MEMORY + sizeof(list.head) }, { .magic = KT_MAGIC } };

	put(&list, sizeof(list));
	/* The CPUs share their blocks, to keep the seed small. */
	rings[0] = put_ring(block);
	for (int cpu = 1; cpu < RING_CPUS; cpu++)
		rings[cpu] = rings[0];
	desc.regions[KT_REGION_RINGS] = put(rings, sizeof(rings));
	desc.regions[KT_REGION_VMLINUX] = put(vmlinux, vmlinux->size);
	desc.regions[KT_REGION_TASKS] = put(&task, sizeof(task));
	desc.regions[KT_REGION_CLOCK] = put(capture->pairs.items,
					    FEW(capture->pairs) * sizeof(struct kt_clock_pair));
	desc.regions[KT_REGION_FUNCTIONS] =
		put(capture->functions.items, FEW(capture->functions) * sizeof(struct kt_function));
	desc.system = capture->system;
	desc.system.nr_cpus = RING_CPUS;
	desc.trace = capture->trace;
	desc.trace.capacity = RECORDS;
	desc.trace.geometry = rings->geometry;
	desc.trace.settings.args = SAMPLE_ARGS;
	desc.trace.settings.nr_globals = 0;
	/* The second session has the same descriptor, which follows the directory. */
	sessions[0].desc = FUZZ_MEMORY + seed.count + sizeof(sessions);
	sessions[1].desc = sessions[0].desc;
	desc.regions[KT_REGION_SESSIONS] = put(sessions, sizeof(sessions));
	list.anchor.desc = put(&desc, sizeof(desc)).addr;
	memcpy(seed.items, &list, sizeof(list));
}

int main(int argc, char *argv[])
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	int err = argc == 3 ? kt_capture_load(&capture, argv[2]) :
			      kt_fail(EINVAL, "name a target and a capture");

	kt_block_init(&block, KT_ALL_FIELDS, KT_CHUNK_RECORDS);
	if (!err && capture.chunks.count)
		err = kt_block_read(&block, &capture, capture.chunks.items);
	if (!err) {
		if (!strcmp(argv[1], "ring"))
			put_memory(&capture, &block);
		else
			put_capture(&capture, &block);
		fwrite(seed.items, 1, seed.count, stdout);
	}
	return kt_exit_status(err);
}
