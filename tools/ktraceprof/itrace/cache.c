// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktraceprof/itrace/arm64.h"
#include "ktraceprof/itrace/cache.h"
#include "ktraceprof/itrace/calls.h"
#include "ktraceprof/itrace/kernel_entries.h"
#include "ktraceprof/itrace/limits.h"
#include "ktraceprof/itrace/stacks.h"
#include "ktraceprof/itrace/tracee.h"
#include "ktraceprof/itrace/x86.h"

#define MAPPED_BYTES (KT_CACHE_BYTES + KT_LOG_BYTES)
#define MAX_BLOCK_BYTES 256
#define MAX_COPY_BYTES 8192
/* The longest supported distance from an arm64 load-exclusive to its store-exclusive. */
#define EXCLUSIVE_BYTES 128
#define A64_BRANCH_TYPE 0xc00

#define backend (KT_ON_ARM64 ? &kt_arm64_backend : &kt_x86_backend)

struct kt_code_cache {
	u64 mapped;
	struct kt_emitter emitter;
	KT_VEC(struct kt_insn_run) blocks;
	struct kt_map by_addr;
	KT_VEC(u32) entries; /* the indexes in use in the table for indirect branches */
	struct kt_state_point last_exit;
};

static void kt_flush_bytes(const struct kt_traced_thread *thread, struct kt_emitter *emitter)
{
	kt_remote_poke(&thread->tracee->view.memory, emitter->base + emitter->start,
		       emitter->bytes.items, emitter->bytes.count);
	emitter->start = kt_here(emitter);
	emitter->bytes.count = 0;
}

static void kt_set_entry(const struct kt_traced_thread *thread, u32 index,
			 struct kt_table_entry entry)
{
	kt_remote_poke(&thread->tracee->view.memory,
		       thread->cache->emitter.base + KT_TABLE_AT + index * sizeof(entry), &entry,
		       sizeof(entry));
}

static void kt_reset_log(const struct kt_traced_thread *thread)
{
	u64 base = thread->cache->emitter.base;

	kt_remote_poke(&thread->tracee->view.memory, base + KT_SLOTS_AT + KT_SLOT_LOG * sizeof(u64),
		       &base, sizeof(base));
}

static void kt_cache_empty(struct kt_traced_thread *thread)
{
	struct kt_code_cache *cache = thread->cache;

	kt_vec_for_each(index, &cache->entries)
		kt_set_entry(thread, *index, (struct kt_table_entry){});
	kt_map_destroy(&cache->by_addr);
	cache->by_addr = (struct kt_map){};
	cache->entries.count = cache->blocks.count = cache->emitter.points.count = 0;
	cache->last_exit.kind = KT_WITHIN;
	cache->emitter.start = KT_CODE_AT;
	cache->emitter.timed = thread->timed;
	backend->lookup(&cache->emitter);
	kt_flush_bytes(thread, &cache->emitter);
	thread->stale = false;
}

int kt_cache_create(struct kt_traced_thread *thread)
{
	long mapped = kt_inject_syscall(thread, __NR_mmap,
					(const u64[6]){
						0, MAPPED_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
						MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1 });

	if (mapped < 0)
		return kt_fail(
			(int)-mapped,
			"a thread cannot map code: %s; itrace needs the thread's vDSO, and root if the thread has its own seccomp filter",
			strerror((int)-mapped));
	kt_inject_syscall(thread, __NR_madvise,
			  (const u64[6]){ mapped, MAPPED_BYTES, MADV_DONTFORK });
	thread->cache = kt_alloc(1, sizeof(*thread->cache));
	thread->cache->mapped = mapped;
	thread->cache->emitter.base = (mapped + KT_LOG_BYTES - 1) / KT_LOG_BYTES * KT_LOG_BYTES;
	kt_cache_empty(thread);
	kt_reset_log(thread);
	return 0;
}

void kt_cache_destroy(struct kt_traced_thread *thread, bool unmap)
{
	struct kt_code_cache *cache = thread->cache;

	if (!cache)
		return;
	if (unmap)
		kt_inject_syscall(thread, __NR_munmap,
				  (const u64[6]){ cache->mapped, MAPPED_BYTES });
	kt_map_destroy(&cache->by_addr);
	free(cache->emitter.bytes.items);
	free(cache->emitter.points.items);
	free(cache->blocks.items);
	free(cache->entries.items);
	free(cache);
	thread->cache = NULL;
}

bool kt_cache_holds(const struct kt_code_cache *cache, u64 addr)
{
	return cache && addr - cache->emitter.base - KT_CODE_AT < cache->emitter.start - KT_CODE_AT;
}

bool kt_cache_maps(const struct kt_code_cache *cache, u64 addr)
{
	return addr - cache->mapped < MAPPED_BYTES;
}

bool kt_cache_has_copied(const struct kt_code_cache *cache, u64 start, u64 size)
{
	for (size_t i = 0; cache && i < cache->blocks.count; i++) {
		if (cache->blocks.items[i].start - start < size ||
		    start - cache->blocks.items[i].start < MAX_BLOCK_BYTES)
			return true;
	}
	return false;
}

void kt_cache_forget(struct kt_code_cache *cache, u64 addr)
{
	if (cache)
		*kt_map_at(&cache->by_addr, addr) = 0;
}

bool kt_cache_locate(const struct kt_code_cache *cache, u64 addr, struct kt_state_point *point)
{
	const struct kt_state_point *points;

	if (!kt_cache_holds(cache, addr))
		return false;
	points = cache->emitter.points.items;
	*point = points[kt_bisect(i, cache->emitter.points.count - 1,
				  points[i + 1].at <= addr - cache->emitter.base)];
	return true;
}

static struct kt_insn_run kt_executed_prefix(struct kt_insn_run block,
					     const struct kt_state_point *point)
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

/*
 * Counts a block that began at time @from, splitting it at each fault or interrupt before @until. A
 * fault or interrupt that came after the block's last instruction is left for the next block.
 */
static void kt_count_timed_block(struct kt_traced_thread *thread, const struct kt_insn_run *block,
				 u64 from, u64 until)
{
	struct kt_insn_run rest = *block;
	const struct kt_kernel_entry *entry;

	while ((entry = kt_next_entry(thread, from, until))) {
		const struct kt_state_point *point = &entry->point;
		u32 done = block->count - rest.count;

		if (entry->time >= from &&
		    (point->kind != KT_WITHIN ||
		     (point->done == KT_BLOCK_DONE && (done || point->pc != block->start))))
			break;
		if (entry->time >= from && point->done > done && point->done <= block->count) {
			struct kt_insn_run prefix = { rest.start, point->pc, point->pc,
						      .count = point->done - done,
						      .func = rest.func };

			kt_calls_run(thread, &prefix);
			rest.start = prefix.end;
			rest.count -= prefix.count;
		}
		kt_attach_next_entry(thread, entry->time < from ? from : until);
	}
	kt_calls_run(thread, &rest);
}

/*
 * Counts the blocks in the log. The program could overwrite the log, so the log's entries are
 * checked.
 */
static void kt_take_log(struct kt_traced_thread *thread, u64 end,
			const struct kt_state_point *point)
{
	static struct kt_log_entry log[KT_LOG_ENTRIES];
	static struct kt_log_time times[KT_LOG_ENTRIES];
	const struct kt_code_cache *cache = thread->cache;
	size_t count = KT_MIN(end - cache->emitter.base, sizeof(log)) / sizeof(*log);

	if (!count || !kt_remote_peek(&thread->tracee->view.memory, cache->emitter.base, log,
				      count * sizeof(*log)))
		return;
	kt_reset_log(thread);
	if (cache->emitter.timed)
		kt_remote_peek(&thread->tracee->view.memory, cache->emitter.base + KT_TIMES_AT,
			       times, count * sizeof(*times));
	for (size_t i = 0; i < count && log[i].block < cache->blocks.count; i++) {
		const struct kt_insn_run *block = &cache->blocks.items[log[i].block];
		struct kt_insn_run prefix;

		kt_calls_arrive(thread, block->start, block->func, log[i].sp);
		if (i + 1 == count && point->done != KT_BLOCK_DONE) {
			prefix = kt_executed_prefix(*block, point);
			block = &prefix;
		}
		if (cache->emitter.timed)
			kt_count_timed_block(thread, block, times[i].ticks,
					     i + 1 < count ? times[i + 1].ticks : KT_NEVER);
		else
			kt_calls_run(thread, block);
	}
}

void kt_cache_leave(struct kt_traced_thread *thread)
{
	/* Maps x86 register encodings to indexes in kt_cpu_state.word. */
	static const u8 on_x86[KT_SLOTS] = { 10, 11, 12, 5, 19, 4, 13, 14 };
	struct kt_code_cache *cache = thread->cache;
	u64 slots[KT_SLOTS] = {}, *word = thread->cpu.word, log_end;
	/*
	 * The default is for an indirect branch to address 0, which matches an empty table entry
	 * and so leaves the cache without a trap.
	 */
	struct kt_state_point point = { .done = KT_BLOCK_DONE, .pc = word[KT_CPU_PC] };

	kt_cache_locate(cache, word[KT_CPU_PC], &point);
	if (!kt_remote_peek(&thread->tracee->view.memory, cache->emitter.base + KT_SLOTS_AT, slots,
			    sizeof(slots)))
		thread->itrace->cut_short++;
	log_end = slots[KT_SLOT_LOG] ?: cache->emitter.base;
	if (KT_ON_ARM64 && (point.borrowed || point.pc == KT_IN_SLOT))
		kt_remote_peek(&thread->tracee->view.memory,
			       word[KT_CPU_SP] - KT_A64_SLOTS_BELOW + KT_SLOT_TARGET * sizeof(u64),
			       slots + KT_SLOT_TARGET, (KT_SLOTS - KT_SLOT_TARGET) * sizeof(u64));
	for (u32 slot = 0; slot < KT_SLOTS; slot++) {
		if (point.borrowed & BIT(slot))
			word[KT_ON_ARM64 ? slot : on_x86[slot]] = slots[slot];
	}
	word[KT_CPU_PC] = point.pc = point.pc == KT_IN_SLOT ? slots[KT_SLOT_TARGET] : point.pc;
	if (KT_ON_ARM64)
		word[KT_A64_PSTATE] &= ~(u64)A64_BRANCH_TYPE;
	cache->last_exit = point;
	kt_take_log(thread, log_end, &point);
}

/* Whether @word is an arm64 load-exclusive if @load is set, and otherwise a store-exclusive. */
static bool kt_is_exclusive(u32 word, bool load)
{
	return KT_ON_ARM64 && (word & 0x3fc00000) == (load ? 0x08400000 : 0x08000000) &&
	       (word >> 31 || !(word & BIT(21)));
}

/*
 * Returns the offset just after the store-exclusive that pairs with the load at @at, or 0. A write
 * to the log between the two could make the store fail forever, so both go into one block. A side
 * exit traps, which always clears the exclusive monitor, so no forward branch may lead to the
 * store.
 */
static size_t kt_exclusive_end(const u8 *code, size_t at, size_t available)
{
	struct kt_instruction insn;
	u64 nearest = KT_NEVER;

	for (size_t end = at;
	     end < at + EXCLUSIVE_BYTES && end < nearest &&
	     kt_decode(&insn, code + end, available - end, end) && insn.flow <= KT_FLOW_BRANCH;
	     end += insn.size) {
		if (kt_is_exclusive(insn.opcode, false))
			return end + insn.size;
		if (insn.flow == KT_FLOW_BRANCH && insn.target > end)
			nearest = KT_MIN(nearest, insn.target);
	}
	return 0;
}

static void kt_copy_block(const struct kt_traced_thread *thread, struct kt_insn_run *block,
			  const u8 *code, size_t available)
{
	struct kt_emitter *emitter = &thread->cache->emitter;
	size_t at = 0, exclusive = 0;
	struct kt_instruction insn;

	for (emitter->done = 0; block->flow == KT_FLOW_ON &&
				(at < MAX_BLOCK_BYTES - EXCLUSIVE_BYTES || at < exclusive);
	     at += insn.size) {
		if (!kt_decode(&insn, code + at, available - at, block->end) || insn.bound ||
		    insn.flow > KT_FLOW_RETURN || kt_may_switch_stacks(thread, &insn))
			break;
		if (insn.flow == KT_FLOW_BRANCH && at < exclusive)
			backend->side_exit(emitter, &insn);
		else if (backend->copy(emitter, &insn, code + at))
			block->flow = insn.flow;
		else
			break;
		if (kt_is_exclusive(insn.opcode, true))
			exclusive = kt_exclusive_end(code, at, available);
		block->last = insn.addr;
		block->end += insn.size;
		block->count = ++emitter->done;
	}
	if (block->flow == KT_FLOW_ON)
		backend->exit(emitter, block->end);
}

/* Returns the executable mapping that holds @addr, or an empty area if there is none. */
static struct kt_code_area kt_find_area(struct kt_traced_thread *thread, u64 addr)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		if (attempt)
			kt_read_code_areas(&thread->areas, thread->tracee->tid);
		kt_vec_for_each(area, &thread->areas.all) {
			if (addr >= area->start && addr < area->end)
				return *area;
		}
	}
	return (struct kt_code_area){ addr, addr, true };
}

/*
 * Translates the block at @addr, and returns its index plus 1. If the first instruction cannot be
 * copied, the block's count is 0.
 */
static u32 kt_translate(struct kt_traced_thread *thread, u64 addr)
{
	struct kt_code_cache *cache = thread->cache;
	struct kt_emitter *emitter = &cache->emitter;
	struct kt_insn_run block = { addr, addr, addr, .func = kt_find_traced_func(thread, addr),
				     .at = emitter->start };
	const struct kt_code_area area = kt_find_area(thread, addr);
	u64 end = KT_MIN(kt_traced_func(thread, block.func)->end ?: area.end, area.end);
	u8 code[MAX_BLOCK_BYTES];
	size_t available = kt_remote_read(&thread->tracee->view.memory, addr, code,
					  KT_MIN(end - addr, sizeof(code)));

	backend->prologue(emitter, cache->blocks.count, addr);
	kt_copy_block(thread, &block, code, available);
	kt_flush_bytes(thread, emitter);
	block.hash = area.writable_or_shared ? kt_hash(code, block.end - addr) : 0;
	kt_vec_push(&cache->blocks, block);
	return *kt_map_at(&cache->by_addr, addr) = cache->blocks.count;
}

static bool kt_has_changed(const struct kt_traced_thread *thread, const struct kt_insn_run *block)
{
	u8 code[MAX_BLOCK_BYTES];

	return block->hash && (!block->count ||
			       !kt_remote_peek(&thread->tracee->view.memory, block->start, code,
					       block->end - block->start) ||
			       kt_hash(code, block->end - block->start) != block->hash);
}

/*
 * Patches the exit or the lookup table at @from, so that the thread reaches @block without a trap
 * next time.
 */
static void kt_chain(struct kt_traced_thread *thread, const struct kt_state_point *from,
		     const struct kt_insn_run *block)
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

u64 kt_cache_enter(struct kt_traced_thread *thread)
{
	struct kt_code_cache *cache = thread->cache;
	u64 addr = thread->cpu.word[KT_CPU_PC];
	const struct kt_insn_run *block;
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
	if (block->count && cache->last_exit.pc == addr && !block->hash)
		kt_chain(thread, &cache->last_exit, block);
	cache->last_exit.kind = KT_WITHIN;
	return block->count ? cache->emitter.base + block->at : 0;
}
