// SPDX-License-Identifier: GPL-2.0-only
/* Writing a capture file, with only the names that its records need. */
#include "base/map.h"
#include "capture/writer.h"
#include "symbols/object.h"

#define SEEN_BITS 14

struct kt_saver {
	const struct kt_capture *capture;
	struct kt_writer writer;
	struct kt_map tids;
	bool **needed; /* for each symbol of each object */
	u64 lowest;
	u64 seen[1 << SEEN_BITS];
};

/*
 * Keeps the symbol below even if it does not hold the address. A lookup in the
 * thinned table so finds the same one, and comes to the same answer.
 */
static void kt_saver_need(struct kt_saver *saver, u64 addr)
{
	u64 *seen = &saver->seen[kt_spread(addr, SEEN_BITS)];

	if (addr < saver->lowest || *seen == addr)
		return;
	*seen = addr;
	for (size_t i = 0; i < saver->capture->objects.count; i++) {
		const struct kt_object *object = saver->capture->objects.items[i];
		const struct kt_symbol *symbol = kt_symbol_below(object, addr);

		if (symbol)
			saver->needed[i][symbol - object->symbols] = true;
	}
}

static void kt_saver_scan_block(struct kt_saver *saver, const struct kt_block *block)
{
	const struct kt_settings *settings = &saver->capture->trace.settings;

	for (u32 i = 0; i < block->count; i++) {
		const u64 *ids = &block->fields[KT_FIELD_IDS][i];

		if (!i || ids[0] != ids[-1])
			*kt_map_at(&saver->tids, (u32)*ids) = true;
		kt_saver_need(saver, block->fields[KT_FIELD_FUNCTION][i]);
		kt_saver_need(saver, block->fields[KT_FIELD_CALLER][i]);
		kt_saver_need(saver, block->fields[KT_FIELD_CALLER][i] - 1);
		for (u32 arg = 0; arg < settings->args; arg++)
			kt_saver_need(saver, block->fields[KT_FIELD_ARG + arg][i]);
		kt_saver_need(saver, block->fields[KT_FIELD_RETVAL][i]);
	}
}

/* It unpacks every field, so that no damage is copied unnoticed. */
static int kt_saver_scan(struct kt_saver *saver)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	const struct kt_capture *capture = saver->capture;

	kt_saver_need(saver, capture->trace.end_function);
	if (capture->trace.end_subject.addr) {
		kt_saver_need(saver, capture->trace.end_subject.addr);
		kt_saver_need(saver, capture->trace.end_subject.addr - 1);
	}
	*kt_map_at(&saver->tids, capture->trace.end_subject.tid) = true;
	kt_vec_for_each(function, &capture->functions)
		kt_saver_need(saver, function->addr);

	kt_block_init(&block, KT_ALL_FIELDS, KT_CHUNK_RECORDS);
	for (size_t i = 0; i < capture->chunks.count; i++) {
		int err = kt_block_read(&block, capture, &capture->chunks.items[i]);

		if (err)
			return err;
		kt_saver_scan_block(saver, &block);
		kt_progress("choosing symbols", i, capture->chunks.count);
	}
	return 0;
}

#define PUT_ONE(kind, item) kt_writer_put_one(&saver->writer, kind, &(item))
#define PUT_MANY(kind, vec) kt_writer_put_vec(&saver->writer, kind, 0, &(vec))

static void kt_saver_put_object(struct kt_saver *saver, const struct kt_object *whole,
				const bool *needed)
{
	KT_AUTO_FREE struct kt_object *thinned = NULL;
	struct kt_object_builder builder = {};

	for (u32 i = 0; i < whole->nr_symbols; i++) {
		if (needed[i])
			kt_object_add(&builder, whole->symbols[i],
				      kt_symbol_name(whole, &whole->symbols[i]));
	}
	thinned = kt_object_finish(&builder, whole);
	kt_writer_put(&saver->writer, KT_CHUNK_OBJECT, 0, thinned, 1, thinned->size);
}

static void kt_saver_put_profile(struct kt_saver *saver, const struct kt_profile_tables *profile)
{
	PUT_ONE(KT_CHUNK_PROFILE, profile->run);
	PUT_MANY(KT_CHUNK_CHANGE, profile->changes);
	PUT_MANY(KT_CHUNK_IMAGE, profile->images);
	PUT_MANY(KT_CHUNK_ROUTINE, profile->routines);
	PUT_MANY(KT_CHUNK_LINE, profile->lines);
	PUT_MANY(KT_CHUNK_FRAME, profile->frames);
	PUT_MANY(KT_CHUNK_HIT, profile->hits);
	PUT_MANY(KT_CHUNK_PRIMITIVE, profile->primitives);
	PUT_MANY(KT_CHUNK_HOLD, profile->holds);
	PUT_MANY(KT_CHUNK_COUNTER, profile->counters);
	kt_writer_put(&saver->writer, KT_CHUNK_POOL, 0, profile->pool.items,
		      profile->pool.count / KT_POOL_UNIT, KT_POOL_UNIT);
}

/* All entries of each thread that has a record, as it may have had another number too. */
static void kt_saver_put_threads(struct kt_saver *saver)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map births = {};
	KT_VEC(struct kt_thread) threads = {};

	kt_vec_for_each(thread, &saver->capture->threads) {
		if (thread->born && kt_map_get(&saver->tids, thread->id))
			*kt_map_at(&births, thread->born) = true;
	}
	kt_vec_for_each(thread, &saver->capture->threads) {
		if (kt_map_get(&saver->tids, thread->id) || kt_map_get(&births, thread->born))
			kt_vec_push(&threads, *thread);
	}
	PUT_MANY(KT_CHUNK_THREAD, threads);
	free(threads.items);
}

static void kt_saver_put_tables(struct kt_saver *saver)
{
	const struct kt_capture *capture = saver->capture;

	PUT_ONE(KT_CHUNK_SYSTEM, capture->system);
	PUT_ONE(KT_CHUNK_TRACE, capture->trace);
	PUT_ONE(KT_CHUNK_ORIGIN, capture->origin);
	PUT_MANY(KT_CHUNK_CPU, capture->cpus);
	PUT_MANY(KT_CHUNK_CLOCK, capture->pairs);
	PUT_MANY(KT_CHUNK_FUNCTION, capture->functions);
	PUT_MANY(KT_CHUNK_RULE, capture->rules);
	PUT_MANY(KT_CHUNK_PROTOTYPE, capture->prototypes);
	PUT_MANY(KT_CHUNK_ENUMERATOR, capture->enumerators);
	PUT_MANY(KT_CHUNK_GAP, capture->gaps);
	if (capture->watch.lines[0])
		PUT_ONE(KT_CHUNK_WATCH, capture->watch);
	if (capture->profile.run.measurement)
		kt_saver_put_profile(saver, &capture->profile);
	kt_saver_put_threads(saver);
	for (size_t i = 0; i < capture->objects.count; i++)
		kt_saver_put_object(saver, capture->objects.items[i], saver->needed[i]);
}

static int kt_saver_write(struct kt_saver *saver)
{
	int err;

	kt_saver_put_tables(saver);
	err = kt_writer_put_records(&saver->writer, saver->capture);
	/* A copy of a truncated capture must not pass for whole. */
	if (!saver->capture->damage)
		kt_writer_put_end(&saver->writer);
	return err ?: kt_output_commit(&saver->writer.out);
}

int kt_capture_save(const struct kt_capture *capture, const char *path)
{
	KT_AUTO_FREE struct kt_saver *saver = kt_alloc(1, sizeof(*saver));
	size_t nr_objects = capture->objects.count;
	int err;

	saver->capture = capture;
	saver->lowest = kt_objects_start(capture->objects.items, nr_objects);
	saver->needed = kt_alloc(nr_objects, sizeof(bool *));
	for (size_t i = 0; i < nr_objects; i++)
		saver->needed[i] = kt_alloc(capture->objects.items[i]->nr_symbols, sizeof(bool));

	err = kt_writer_open(&saver->writer, path) ?: kt_saver_scan(saver) ?: kt_saver_write(saver);
	kt_progress_end();

	kt_output_destroy(&saver->writer.out);
	kt_map_destroy(&saver->tids);
	for (size_t i = 0; i < nr_objects; i++)
		free(saver->needed[i]);
	free(saver->needed);
	return err;
}
