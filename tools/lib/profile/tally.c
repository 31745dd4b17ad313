// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"
#include "capture/cursor.h"
#include "profile/paths.h"
#include "profile/tally.h"
#include "binary/lists.h"
#include "binary/names.h"

#define TALLY_FIELDS (KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | KT_FIELD(IDS))

void kt_tally_destroy(struct kt_tally *tally)
{
	kt_vec_for_each(binary, &tally->binaries)
		kt_binary_destroy(binary);
	kt_vec_for_each(module, &tally->modules)
		free(module->path);
	kt_vec_for_each(func, &tally->funcs)
		free(func->name);
	free(tally->binaries.items);
	free(tally->modules.items);
	free(tally->funcs.items);
	free(tally->leaves.items);
	free(tally->frame_sites);
	free(tally->hit_threads);
	kt_process_table_destroy(&tally->process_table);
	kt_symbolizer_destroy(&tally->kernel);
	kt_map_destroy(&tally->by_symbol);
	kt_map_destroy(&tally->jit_sites);
	kt_map_destroy(&tally->by_module);
}

static u32 kt_tally_module(struct kt_tally *tally, const char *path)
{
	u64 *known = kt_map_at(&tally->by_module, kt_hash(path, strlen(path)));

	if (!*known) {
		char *copy = kt_format("%s", path);

		kt_vec_push(&tally->modules, (struct kt_module){ copy, basename(copy) });
		*known = tally->modules.count;
	}
	return *known - 1;
}

/*
 * Finds or adds @func. A function is identified by its span or symbol, and without either by its
 * module and address.
 */
static struct kt_site kt_tally_site(struct kt_tally *tally, struct kt_tally_function func,
				    const char *module, u64 addr)
{
	u64 key = (unsigned long)func.span ?: (unsigned long)func.symbol, *known;

	if (!key)
		key = kt_key(kt_tally_module(tally, module), addr, 0);
	known = kt_map_at(&tally->by_symbol, key);
	if (!*known) {
		func.module = kt_tally_module(tally, module);
		kt_vec_push(&tally->funcs, func);
		*known = tally->funcs.count;
	}
	return (struct kt_site){ *known - 1, addr - func.addr };
}

static struct kt_site kt_tally_binary_site(struct kt_tally *tally, struct kt_binary *binary,
					   const struct kt_span *span, const char *module, u64 addr)
{
	const struct kt_tally_function func = {
		.addr = span ? span->addr : addr,
		.symbol = span ? span->name : NULL,
		.binary = binary,
		.span = span,
	};

	return kt_tally_site(tally, func, module, addr);
}

static struct kt_site kt_tally_kernel_site(struct kt_tally *tally, u64 addr, u64 time)
{
	struct kt_binary *binary = tally->binaries.items;
	const struct kt_span *span = binary ? kt_spans_find(&binary->spans, addr, 0, NULL) : NULL;
	const struct kt_place *place = kt_symbolize(&tally->kernel, addr, time);

	if (span && span->name && (!place || !strcmp(place->object->name, KT_VMLINUX)))
		return kt_tally_binary_site(tally, binary, span, KT_VMLINUX, addr);
	if (place && place->text)
		return kt_tally_site(tally,
				     (struct kt_tally_function){ .addr = addr - place->offset,
								 .symbol = place->name },
				     place->object->name, addr);
	tally->nameless_kernel++;
	return kt_tally_site(tally, (struct kt_tally_function){ .addr = addr }, "[kernel]", addr);
}

static struct kt_binary *kt_tally_binary(struct kt_tally *tally, u32 image)
{
	struct kt_binary *binary = &tally->binaries.items[image];

	if (!binary->loaded)
		kt_binary_load(binary, tally->capture, tally->search);
	return binary;
}

static struct kt_site kt_tally_file_site(struct kt_tally *tally, struct kt_binary *binary,
					 u64 offset)
{
	const struct kt_span *span = NULL;
	u64 addr;

	if (kt_binary_address(binary, offset, &addr))
		span = kt_spans_find(&binary->spans, addr, 0, NULL);
	return kt_tally_binary_site(tally, binary, span, binary->path, addr);
}

static struct kt_site kt_tally_jit_site(struct kt_tally *tally, struct kt_binary *binary,
					const struct kt_span *span, u64 addr)
{
	struct kt_site site = kt_tally_binary_site(tally, binary, span, span ? "[jit]" : "[anon]",
						   addr);

	if (span && binary->list && !span->code)
		*kt_map_at(&tally->jit_sites, kt_site_key(site)) = addr;
	return site;
}

static struct kt_site kt_tally_user_site(struct kt_tally *tally, u32 thread_index, u64 addr,
					 u64 time)
{
	const struct kt_process_table *process_table = &tally->process_table;
	const struct kt_range *range = kt_process_range(
		&process_table->processes.items[process_table->threads.items[thread_index].process],
		addr);
	const struct kt_span *span;
	struct kt_binary *binary;
	u64 ambiguous_count = 0;

	if (!range) {
		tally->unmapped++;
		return kt_tally_site(tally, (struct kt_tally_function){ .addr = addr }, "[unknown]",
				     addr);
	}
	binary = kt_tally_binary(tally, range->image);
	if (!(binary->image.flags & KT_IMAGE_JIT))
		return kt_tally_file_site(tally, binary, addr - range->start + range->offset);
	span = kt_spans_find(&binary->spans, addr, time, &ambiguous_count);
	if (range->inherited) {
		free(binary->problem);
		binary->problem = NULL;
	}
	if (!span && range->inherited) {
		binary = kt_tally_binary(tally, range->inherited);
		span = kt_spans_find(&binary->spans, addr, time, &ambiguous_count);
	}
	if (span && span->since < KT_UNTIMED && ambiguous_count)
		tally->ambiguous++;
	return kt_tally_jit_site(tally, binary, span, addr);
}

static void kt_tally_count(struct kt_tally *tally, struct kt_sample_key key, struct kt_site site,
			   bool by_function)
{
	u64 *known = kt_map_at(&tally->by_sample_key,
			       (u64)key.thread_index << 32 | key.cpu << 8 | key.kind);

	if (!*known) {
		kt_vec_push(&tally->leaves_of, (struct kt_map){});
		*known = tally->leaves_of.count;
	}
	known = kt_map_at(&tally->leaves_of.items[*known - 1],
			  by_function ? site.func : kt_site_key(site));
	if (!*known) {
		kt_vec_push(&tally->leaves, (struct kt_leaf){ key, site });
		*known = tally->leaves.count;
	}
	tally->leaves.items[*known - 1].count++;
	tally->total++;
}

static void kt_tally_add(struct kt_tally *tally, const struct kt_cursor *record, u64 time,
			 const struct kt_tally_options *options)
{
	static const struct kt_tally_function folded = { .symbol = "[kernel]" };
	static const struct kt_tally_function guest = { .symbol = "[guest]" };
	u64 cause = kt_field(record, KT_FIELD_FUNCTION), addr = kt_field(record, KT_FIELD_CALLER);
	struct kt_sample_key key = {
		.cpu = options->by_cpu ? record->stream->cpu : 0,
		.kind = cause % KT_TRAP_KINDS,
	};
	struct kt_site site;
	u32 tid, pid;

	kt_translate_ids(tally->capture, kt_field(record, KT_FIELD_IDS), record->time, &tid, &pid);
	kt_process_table_advance(&tally->process_table, time);
	key.thread_index = kt_process_table_thread(&tally->process_table, pid, tid);
	if (cause & KT_TRAP_USER)
		site = kt_tally_user_site(tally, key.thread_index, addr, time);
	else if (cause & KT_TICK_GUEST)
		site = kt_tally_site(tally, guest, guest.symbol, 0);
	else if (options->fold_kernel)
		site = kt_tally_site(tally, folded, folded.symbol, 0);
	else
		site = kt_tally_kernel_site(tally, addr, record->time);
	kt_tally_count(tally, key, site, options->by_function);
}

static int kt_tally_read(struct kt_tally *tally, const struct kt_tally_options *options)
{
	const struct kt_profile *run = &tally->capture->profile.run;
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	struct kt_clock clock = { .capture = tally->capture };
	const struct kt_cursor *record;
	int more;

	kt_merge_init(&merge, tally->capture, TALLY_FIELDS);
	while ((more = kt_merge_next(&merge, &record)) > 0) {
		u64 time = kt_clock_boot_ns(&clock, record->time) - run->slept;

		if (!kt_is_trap(record) || time < run->begin)
			continue;
		if (run->measurement == KT_MEASURE_TPROF &&
		    kt_field(record, KT_FIELD_FUNCTION) % KT_TRAP_KINDS != KT_TRAP_TIMER)
			continue;
		if (!(++tally->seen % (16 * KT_CHUNK_RECORDS)))
			kt_progress("reducing", tally->seen, tally->capture->nr_records);
		if (!options->last ||
		    (tally->seen >= options->first && tally->seen <= options->last))
			kt_tally_add(tally, record, time, options);
	}
	kt_progress_end();
	kt_vec_for_each(map, &tally->leaves_of)
		kt_map_destroy(map);
	free(tally->leaves_of.items);
	kt_map_destroy(&tally->by_sample_key);
	kt_process_table_advance(&tally->process_table, KT_NEVER);
	return more;
}

static struct kt_site kt_tally_frame(struct kt_tally *tally, const struct kt_path_frame *frame)
{
	const struct kt_profile_tables *profile = &tally->capture->profile;
	const char *module = kt_pooled(profile, frame->module) ?: "[unknown]";
	const char *name = kt_pooled(profile, frame->name);
	const struct kt_span *span;
	struct kt_binary *binary;

	if (frame->image == KT_KERNEL_IMAGE)
		return kt_tally_site(
			tally, (struct kt_tally_function){ .addr = frame->offset, .symbol = name },
			module, frame->offset);
	binary = kt_tally_binary(tally, frame->image);
	if (!(binary->image.flags & KT_IMAGE_JIT))
		return kt_tally_file_site(tally, binary, frame->offset);
	span = kt_spans_find(&binary->spans, frame->offset, KT_NEVER, &tally->ambiguous);
	return kt_tally_jit_site(tally, binary, span, frame->offset);
}

static int kt_hit_compare(const void *left, const void *right, void *all)
{
	const struct kt_hit *hits = all;

	return KT_COMPARE(hits[*(const u32 *)left].time, hits[*(const u32 *)right].time);
}

/*
 * For the measurements that count call paths during the run, resolves each frame and each hit's
 * thread.
 */
static int kt_tally_paths(struct kt_tally *tally)
{
	const struct kt_profile_tables *profile = &tally->capture->profile;
	KT_AUTO_FREE u32 *order = kt_alloc(profile->hits.count, sizeof(*order));

	tally->frame_sites = kt_alloc(profile->frames.count, sizeof(*tally->frame_sites));
	tally->hit_threads = kt_alloc(profile->hits.count, sizeof(u32));
	for (size_t i = 0; i < profile->frames.count; i++)
		tally->frame_sites[i] = kt_tally_frame(tally, &profile->frames.items[i]);
	for (u32 i = 0; i < profile->hits.count; i++)
		order[i] = i;
	qsort_r(order, profile->hits.count, sizeof(*order), kt_hit_compare, profile->hits.items);
	for (size_t i = 0; i < profile->hits.count; i++) {
		const struct kt_hit *hit = &profile->hits.items[order[i]];

		kt_process_table_advance(&tally->process_table, hit->time);
		tally->hit_threads[order[i]] = kt_process_table_thread(&tally->process_table,
								       hit->pid, hit->tid);
		tally->total += hit->count;
	}
	kt_process_table_advance(&tally->process_table, KT_NEVER);
	return 0;
}

static void kt_tally_compare_threads(struct kt_tally *tally, u32 one, u32 other)
{
	const struct kt_profiled_thread *threads = tally->process_table.threads.items;

	if (threads[one].process == threads[other].process)
		return;
	tally->several_processes = true;
	if (strcmp(kt_thread_program(tally, one), kt_thread_program(tally, other)) != 0)
		tally->several_programs = true;
}

int kt_tally_create(struct kt_tally *tally, const struct kt_capture *capture,
		    const struct kt_search *search, const struct kt_tally_options *options)
{
	size_t count = capture->profile.images.count;
	int err;

	*tally = (struct kt_tally){
		.capture = capture,
		.search = search,
		.plain_threads = options->plain_threads,
	};
	for (size_t i = 0; i < count; i++) {
		kt_vec_push(&tally->binaries, (struct kt_binary){});
		kt_binary_init(&tally->binaries.items[i], capture, i);
	}
	kt_process_table_init(&tally->process_table, capture);
	kt_symbolizer_init(&tally->kernel, capture->objects.items, capture->objects.count);
	err = count ? kt_binary_load(tally->binaries.items, capture, search) : 0;
	if (err)
		return err;
	if (capture->profile.run.measurement > KT_MEASURE_TRAPS)
		err = kt_tally_paths(tally);
	else
		err = kt_tally_read(tally, options);
	kt_vec_for_each(leaf, &tally->leaves)
		kt_tally_compare_threads(tally, tally->leaves.items->key.thread_index,
					 leaf->key.thread_index);
	for (size_t i = 0; tally->hit_threads && i < capture->profile.hits.count; i++)
		kt_tally_compare_threads(tally, tally->hit_threads[0], tally->hit_threads[i]);
	return err;
}

const char *kt_func_name(struct kt_tally *tally, u32 index)
{
	struct kt_tally_function *func = &tally->funcs.items[index];

	if (func->name)
		return func->name;
	if (!func->symbol)
		func->name = kt_format("*unnamed@%#llx*", func->addr);
	else if (func->binary && func->binary->image.flags & KT_IMAGE_JIT)
		func->name = kt_format("%s", func->symbol);
	else
		func->name = kt_demangle(func->symbol);
	return func->name;
}

bool kt_func_matches(struct kt_tally *tally, u32 index, const char *wanted)
{
	const struct kt_tally_function *func = &tally->funcs.items[index];

	if (func->span && kt_span_matches(func->binary, func->span, wanted))
		return true;
	return kt_function_matches(tally->modules.items[func->module].name,
				   kt_func_name(tally, index), wanted);
}

char *kt_func_label(struct kt_tally *tally, u32 func)
{
	return kt_format("%s::%s", tally->modules.items[tally->funcs.items[func].module].name,
			 kt_func_name(tally, func));
}

/*
 * The address was read at the offset that the profiler's own C library uses, which the target's may
 * not share. It is therefore trusted only if it is exactly the start of a function.
 */
long kt_thread_start_routine(struct kt_tally *tally, u32 index)
{
	const struct kt_profiled_thread *thread = &tally->process_table.threads.items[index];
	struct kt_binary *binary;
	struct kt_site site;

	if (thread->start_image == KT_KERNEL_IMAGE)
		return -1;
	binary = kt_tally_binary(tally, thread->start_image);
	site = kt_tally_file_site(tally, binary, thread->start_offset);
	return !site.offset && tally->funcs.items[site.func].span ? (long)site.func : -1;
}

const char *kt_thread_comm(const struct kt_tally *tally, u32 index)
{
	return tally->process_table.threads.items[index].comm;
}

const char *kt_thread_program(const struct kt_tally *tally, u32 index)
{
	const struct kt_process_table *process_table = &tally->process_table;

	return process_table->processes.items[process_table->threads.items[index].process].name;
}

u32 kt_program_func(struct kt_tally *tally, u32 index)
{
	const char *name = kt_thread_program(tally, index);
	u64 *known = kt_map_at(&tally->by_symbol, kt_hash(name, strlen(name)));

	if (!*known) {
		kt_vec_push(&tally->funcs,
			    (struct kt_tally_function){ kt_tally_module(tally, "[program]"),
							.name = kt_format("%s", name) });
		*known = tally->funcs.count;
	}
	return *known - 1;
}

char *kt_thread_label(struct kt_tally *tally, u32 index)
{
	const struct kt_profiled_thread *thread = &tally->process_table.threads.items[index];
	const struct kt_process *process = &tally->process_table.processes.items[thread->process];
	long start = kt_thread_start_routine(tally, index);
	int tid = (int)thread->tid;

	if (start >= 0 && !tally->plain_threads && strcmp(thread->comm, process->name) != 0)
		return kt_format("%d@[%s] %s", tid, thread->comm, kt_func_name(tally, start));
	if (start >= 0)
		return kt_format("%d@%s", tid, kt_func_name(tally, start));
	if (thread->in_user && thread->tid == process->pid)
		return kt_format("%d@main", tid);
	return kt_format("%d@[%s]", tid, thread->comm);
}

char *kt_thread_full_label(struct kt_tally *tally, u32 index)
{
	KT_AUTO_FREE char *thread = kt_thread_label(tally, index);

	if (!tally->several_processes || tally->plain_threads)
		return kt_format("%s", thread);
	return kt_format("%.400s of %s", thread, kt_thread_program(tally, index));
}
