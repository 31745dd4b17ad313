// SPDX-License-Identifier: GPL-2.0-only
/* A thread's copies of blocks: making them, linking them, and the way in and out. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../proc.h"
#include "stacks.h"

#define MAPPED_BYTES (KT_CACHE_BYTES + KT_LOG_BYTES)
#define MAX_BLOCK_BYTES 256
#define MAX_COPY_BYTES 8192
/* From a load-exclusive to its store. */
#define EXCLUSIVE_BYTES 128
#define A64_BRANCH_TYPE 0xc00

#define backend (KT_ON_ARM64 ? &kt_arm64_backend : &kt_x86_backend)

struct kt_cache {
	u64 mapped;
	struct kt_emitter emitter;
	KT_VEC(struct kt_stretch) blocks;
	struct kt_map by_addr;
	KT_VEC(u32) entries; /* of the table, that are in use */
	struct kt_point left_by;
};

static void kt_flush_bytes(const struct kt_traced *thread, struct kt_emitter *emitter)
{
	kt_poke(thread, emitter->base + emitter->start, emitter->bytes.items, emitter->bytes.count);
	emitter->start = kt_here(emitter);
	emitter->bytes.count = 0;
}

static void kt_set_entry(const struct kt_traced *thread, u32 index, struct kt_table_entry entry)
{
	kt_poke(thread, thread->cache->emitter.base + KT_TABLE_AT + index * sizeof(entry), &entry,
		sizeof(entry));
}

static void kt_reset_log(const struct kt_traced *thread)
{
	u64 base = thread->cache->emitter.base;

	kt_poke(thread, base + KT_SLOTS_AT + KT_SLOT_LOG * sizeof(u64), &base, sizeof(base));
}

static void kt_cache_empty(struct kt_traced *thread)
{
	struct kt_cache *cache = thread->cache;

	kt_vec_for_each(index, &cache->entries)
		kt_set_entry(thread, *index, (struct kt_table_entry){});
	kt_map_destroy(&cache->by_addr);
	cache->by_addr = (struct kt_map){};
	cache->entries.count = cache->blocks.count = cache->emitter.points.count = 0;
	cache->left_by.kind = KT_WITHIN;
	cache->emitter.start = KT_CODE_AT;
	cache->emitter.timed = thread->timed;
	backend->lookup(&cache->emitter);
	kt_flush_bytes(thread, &cache->emitter);
	thread->stale = false;
}

int kt_cache_create(struct kt_traced *thread)
{
	long mapped = kt_inject(thread, __NR_mmap,
				(const u64[6]){ 0, MAPPED_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
						MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1 });

	if (mapped < 0)
		return kt_fail(
			(int)-mapped,
			"a thread cannot map code: %s; that takes its vDSO, and under a seccomp filter of its own, root",
			strerror((int)-mapped));
	kt_inject(thread, __NR_madvise, (const u64[6]){ mapped, MAPPED_BYTES, MADV_DONTFORK });
	thread->cache = kt_alloc(1, sizeof(*thread->cache));
	thread->cache->mapped = mapped;
	thread->cache->emitter.base = (mapped + KT_LOG_BYTES - 1) / KT_LOG_BYTES * KT_LOG_BYTES;
	kt_cache_empty(thread);
	kt_reset_log(thread);
	return 0;
}

void kt_cache_destroy(struct kt_traced *thread, bool unmap)
{
	struct kt_cache *cache = thread->cache;

	if (!cache)
		return;
	if (unmap)
		kt_inject(thread, __NR_munmap, (const u64[6]){ cache->mapped, MAPPED_BYTES });
	kt_map_destroy(&cache->by_addr);
	free(cache->emitter.bytes.items);
	free(cache->emitter.points.items);
	free(cache->blocks.items);
	free(cache->entries.items);
	free(cache);
	thread->cache = NULL;
}

bool kt_cache_holds(const struct kt_cache *cache, u64 addr)
{
	return cache && addr - cache->emitter.base - KT_CODE_AT < cache->emitter.start - KT_CODE_AT;
}

bool kt_cache_maps(const struct kt_cache *cache, u64 addr)
{
	return addr - cache->mapped < MAPPED_BYTES;
}

bool kt_cache_has_copied(const struct kt_cache *cache, u64 start, u64 size)
{
	for (size_t i = 0; cache && i < cache->blocks.count; i++) {
		if (cache->blocks.items[i].start - start < size ||
		    start - cache->blocks.items[i].start < MAX_BLOCK_BYTES)
			return true;
	}
	return false;
}

void kt_cache_forget(struct kt_cache *cache, u64 addr)
{
	if (cache)
		*kt_map_at(&cache->by_addr, addr) = 0;
}

bool kt_cache_locate(const struct kt_cache *cache, u64 addr, struct kt_point *point)
{
	const struct kt_point *points;

	if (!kt_cache_holds(cache, addr))
		return false;
	points = cache->emitter.points.items;
	*point = points[kt_bisect(i, cache->emitter.points.count - 1,
				  points[i + 1].at <= addr - cache->emitter.base)];
	return true;
}

static struct kt_stretch kt_part_of(struct kt_stretch block, const struct kt_point *point)
{
	block.count = point->done;
	block.flow = KT_FLOW_ON;
	block.last = block.end = point->pc;
	if (point->kind == KT_SIDE_EXIT) {
		block.flow = KT_FLOW_BRANCH;
		block.end = block.start + point->done * sizeof(u32);
		block.last = block.end - sizeof(u32);
	}
	return block;
}

/* In parts, between its faults and interrupts. One behind its last instruction waits for the next. */
static void kt_run_between(struct kt_traced *thread, const struct kt_stretch *block, u64 from,
			   u64 until)
{
	struct kt_stretch rest = *block;
	const struct kt_pass *pass;

	while ((pass = kt_pass_due(thread, from, until))) {
		const struct kt_point *point = &pass->point;
		u32 done = block->count - rest.count;

		if (pass->time >= from &&
		    (point->kind != KT_WITHIN ||
		     (point->done == KT_WHOLE && (done || point->pc != block->start))))
			break;
		if (pass->time >= from && point->done > done && point->done <= block->count) {
			struct kt_stretch part = { rest.start, point->pc, point->pc,
						   .count = point->done - done, .code = rest.code };

			kt_calls_run(thread, &part);
			rest.start = part.end;
			rest.count -= part.count;
		}
		kt_pass_take(thread, pass->time < from ? from : until);
	}
	kt_calls_run(thread, &rest);
}

/* The program could write over the log, so nothing in it is trusted. */
static void kt_take_log(struct kt_traced *thread, u64 end, const struct kt_point *point)
{
	static struct kt_log_entry log[KT_LOG_ENTRIES];
	static struct kt_log_time times[KT_LOG_ENTRIES];
	const struct kt_cache *cache = thread->cache;
	size_t count = KT_MIN(end - cache->emitter.base, sizeof(log)) / sizeof(*log);

	if (!count || !kt_peek(thread, cache->emitter.base, log, count * sizeof(*log)))
		return;
	kt_reset_log(thread);
	if (cache->emitter.timed)
		kt_peek(thread, cache->emitter.base + KT_TIMES_AT, times, count * sizeof(*times));
	for (size_t i = 0; i < count && log[i].block < cache->blocks.count; i++) {
		const struct kt_stretch *block = &cache->blocks.items[log[i].block];
		struct kt_stretch part;

		kt_calls_arrive(thread, block->start, block->code, log[i].sp);
		if (i + 1 == count && point->done != KT_WHOLE) {
			part = kt_part_of(*block, point);
			block = &part;
		}
		if (cache->emitter.timed)
			kt_run_between(thread, block, times[i].ticks,
				       i + 1 < count ? times[i + 1].ticks : KT_NEVER);
		else
			kt_calls_run(thread, block);
	}
}

void kt_cache_leave(struct kt_traced *thread)
{
	/* From x86's own numbers to those of ptrace. */
	static const u8 on_x86[KT_SLOTS] = { 10, 11, 12, 5, 19, 4, 13, 14 };
	struct kt_cache *cache = thread->cache;
	u64 slots[KT_SLOTS] = {}, *word = thread->cpu.word, log_end;
	/* A branch to 0 finds an empty entry, and leaves the cache by itself. */
	struct kt_point point = { .done = KT_WHOLE, .pc = word[KT_CPU_PC] };

	kt_cache_locate(cache, word[KT_CPU_PC], &point);
	if (!kt_peek(thread, cache->emitter.base + KT_SLOTS_AT, slots, sizeof(slots)))
		thread->itrace->cut_short++;
	log_end = slots[KT_SLOT_LOG] ?: cache->emitter.base;
	if (KT_ON_ARM64 && (point.borrowed || point.pc == KT_IN_SLOT))
		kt_peek(thread, word[KT_CPU_SP] - KT_A64_SLOTS_BELOW + KT_SLOT_TARGET * sizeof(u64),
			slots + KT_SLOT_TARGET, (KT_SLOTS - KT_SLOT_TARGET) * sizeof(u64));
	for (u32 slot = 0; slot < KT_SLOTS; slot++) {
		if (point.borrowed & BIT(slot))
			word[KT_ON_ARM64 ? slot : on_x86[slot]] = slots[slot];
	}
	word[KT_CPU_PC] = point.pc = point.pc == KT_IN_SLOT ? slots[KT_SLOT_TARGET] : point.pc;
	if (KT_ON_ARM64)
		word[KT_A64_PSTATE] &= ~(u64)A64_BRANCH_TYPE;
	cache->left_by = point;
	kt_take_log(thread, log_end, &point);
}

/* Whether an arm64 instruction loads exclusively, or stores so. */
static bool kt_is_exclusive(u32 word, bool load)
{
	return KT_ON_ARM64 && (word & 0x3fc00000) == (load ? 0x08400000 : 0x08000000) &&
	       (word >> 31 || !(word & BIT(21)));
}

/*
 * The log's stores between the two might make the second fail for ever, so they share a
 * block. Its side exits stop the thread, which surely does, so none may lead to the store.
 */
static size_t kt_exclusive_end(const u8 *code, size_t at, size_t room)
{
	struct kt_instruction insn;
	u64 nearest = KT_NEVER;

	for (size_t end = at;
	     end < at + EXCLUSIVE_BYTES && end < nearest &&
	     kt_decode(&insn, code + end, room - end, end) && insn.flow <= KT_FLOW_BRANCH;
	     end += insn.size) {
		if (kt_is_exclusive(insn.opcode, false))
			return end + insn.size;
		if (insn.flow == KT_FLOW_BRANCH && insn.target > end)
			nearest = KT_MIN(nearest, insn.target);
	}
	return 0;
}

static void kt_copy_block(const struct kt_traced *thread, struct kt_stretch *block, const u8 *code,
			  size_t room)
{
	struct kt_emitter *emitter = &thread->cache->emitter;
	size_t at = 0, exclusive = 0;
	struct kt_instruction insn;

	for (emitter->done = 0; block->flow == KT_FLOW_ON &&
				(at < MAX_BLOCK_BYTES - EXCLUSIVE_BYTES || at < exclusive);
	     at += insn.size) {
		if (!kt_decode(&insn, code + at, room - at, block->end) || insn.bound ||
		    insn.flow > KT_FLOW_RETURN || kt_may_switch_stacks(thread, &insn))
			break;
		if (insn.flow == KT_FLOW_BRANCH && at < exclusive)
			backend->side_exit(emitter, &insn);
		else if (backend->copy(emitter, &insn, code + at))
			block->flow = insn.flow;
		else
			break;
		if (kt_is_exclusive(insn.opcode, true))
			exclusive = kt_exclusive_end(code, at, room);
		block->last = insn.addr;
		block->end += insn.size;
		block->count = ++emitter->done;
	}
	if (block->flow == KT_FLOW_ON)
		backend->exit(emitter, block->end);
}

/* Without an end if the address cannot be run. */
static struct kt_area kt_find_area(struct kt_traced *thread, u64 addr)
{
	for (int look = 0; look < 2; look++) {
		if (look)
			kt_read_areas(&thread->areas, thread->tracee->tid);
		kt_vec_for_each(area, &thread->areas.all) {
			if (addr >= area->start && addr < area->end)
				return *area;
		}
	}
	return (struct kt_area){ addr, addr, true };
}

/* An index plus 1. A block that cannot be copied has no instructions. */
static u32 kt_translate(struct kt_traced *thread, u64 addr)
{
	struct kt_cache *cache = thread->cache;
	struct kt_emitter *emitter = &cache->emitter;
	struct kt_stretch block = { addr, addr, addr, .code = kt_find_code(thread, addr),
				    .at = emitter->start };
	const struct kt_area area = kt_find_area(thread, addr);
	u64 end = KT_MIN(kt_code_of(thread, block.code)->end ?: area.end, area.end);
	u8 code[MAX_BLOCK_BYTES];
	size_t room = kt_read_memory(&thread->tracee->target, addr, code,
				     KT_MIN(end - addr, sizeof(code)));

	backend->prologue(emitter, cache->blocks.count, addr);
	kt_copy_block(thread, &block, code, room);
	kt_flush_bytes(thread, emitter);
	block.hash = area.fluid ? kt_hash(code, block.end - addr) : 0;
	kt_vec_push(&cache->blocks, block);
	return *kt_map_at(&cache->by_addr, addr) = cache->blocks.count;
}

static bool kt_has_changed(const struct kt_traced *thread, const struct kt_stretch *block)
{
	u8 code[MAX_BLOCK_BYTES];

	return block->hash &&
	       (!block->count || !kt_peek(thread, block->start, code, block->end - block->start) ||
		kt_hash(code, block->end - block->start) != block->hash);
}

/* The next time, the thread gets there without us. */
static void kt_link(struct kt_traced *thread, const struct kt_point *from,
		    const struct kt_stretch *block)
{
	struct kt_emitter patch = { thread->cache->emitter.base, from->at };
	u32 index = (block->start >> backend->index_shift) % KT_TABLE_ENTRIES;

	if (from->kind == KT_EXIT) {
		backend->jump(&patch, block->at);
		kt_flush_bytes(thread, &patch);
		free(patch.bytes.items);
	} else if (from->kind == KT_LOOKUP) {
		kt_set_entry(thread, index,
			     (struct kt_table_entry){ -block->start,
						      patch.base + block->at +
							      backend->indirect_entry });
		if (!(*kt_map_at(&thread->cache->by_addr, ~(u64)index))++)
			kt_vec_push(&thread->cache->entries, index);
	}
}

u64 kt_cache_enter(struct kt_traced *thread)
{
	struct kt_cache *cache = thread->cache;
	u64 addr = thread->cpu.word[KT_CPU_PC];
	const struct kt_stretch *block;
	u32 known;

	if (addr >> 63 || (KT_ON_ARM64 && thread->stackless))
		return 0;
	kt_check_counter(thread, cache->emitter.base + KT_TIMES_AT);
	if (thread->stale || cache->emitter.start + MAX_COPY_BYTES > KT_CACHE_BYTES)
		kt_cache_empty(thread);
	known = kt_map_get(&cache->by_addr, addr);
	if (!known || kt_has_changed(thread, &cache->blocks.items[known - 1]))
		known = kt_translate(thread, addr);
	block = &cache->blocks.items[known - 1];
	if (block->count && cache->left_by.pc == addr && !block->hash)
		kt_link(thread, &cache->left_by, block);
	cache->left_by.kind = KT_WITHIN;
	return block->count ? cache->emitter.base + block->at : 0;
}
