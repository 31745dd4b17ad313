/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread's code cache: translating and chaining blocks, and moving the thread in and out. */
#ifndef KT_PROF_ITRACE_CACHE_H
#define KT_PROF_ITRACE_CACHE_H

#include "ktraceprof/itrace/emit.h"
#include "ktraceprof/itrace/itrace.h"

int kt_cache_create(struct kt_traced_thread *thread);
/* With @unmap, the thread must be in a state in which a system call can be injected. */
void kt_cache_destroy(struct kt_traced_thread *thread, bool unmap);
/* Whether @addr is in the translated code. */
bool kt_cache_holds(const struct kt_code_cache *cache, u64 addr);
/* Whether @addr is anywhere in the cache's mapping, including its log and tables. */
bool kt_cache_maps(const struct kt_code_cache *cache, u64 addr);
/* Finds the state point that applies at @addr. Returns false outside the translated code. */
bool kt_cache_locate(const struct kt_code_cache *cache, u64 addr, struct kt_state_point *point);
/* Whether a translated block may overlap this range of the program's code. */
bool kt_cache_has_copied(const struct kt_code_cache *cache, u64 start, u64 size);
/* Makes the next kt_cache_enter() at @addr translate the block again. */
void kt_cache_forget(struct kt_code_cache *cache, u64 addr);
/* Counts the logged blocks, and converts thread->cpu to the state of the original code. */
void kt_cache_leave(struct kt_traced_thread *thread);
/* Returns the address of the copy of the code at the thread's pc, or 0 if it must run in place. */
u64 kt_cache_enter(struct kt_traced_thread *thread);

#endif
