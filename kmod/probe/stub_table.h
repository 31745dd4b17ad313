/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding the stub of a function in ktracer_stubs.ko. The slots there form a hash table with linear
 * probing, whose key is the function's body.
 */
#ifndef KT_PROBE_STUB_TABLE_H
#define KT_PROBE_STUB_TABLE_H

#include <linux/hash.h>

#include "arch/arch.h"
#include "stubs/stubs.h"

/* A copy of what ktracer_stubs.ko exports. It is all zero until kt_stub_table_attach() succeeds. */
extern struct kt_stubs kt_stubs;

/* A slot has this body once its function's code has been freed. The search goes on past it. */
#define KT_SLOT_VACATED 1

static __always_inline u32 kt_stub_hash(unsigned long body)
{
	return hash_32((u32)body, KT_STUB_BITS);
}

/**
 * kt_stub_find() - look up a function's stub
 * @body: the address after the function's patch site
 *
 * Context: Any context, including NMI.
 * Return: The index of the stub and its slot, or KT_NR_STUBS if the function has none.
 */
static __always_inline u32 kt_stub_find(unsigned long body)
{
	u32 index = kt_stub_hash(body);

	while (unlikely(kt_stubs.slots[index].body != body)) {
		if (!kt_stubs.slots[index].body)
			return KT_NR_STUBS;
		index = (index + 1) % KT_NR_STUBS;
	}
	return index;
}

static __always_inline unsigned long kt_stub_address(u32 index)
{
	return kt_stubs.entries + index * KT_STUB_STRIDE;
}

/* Whether @addr is the return address of a handler, whose calls both lie in this range of kt_stub(). */
static __always_inline bool kt_stub_calls_enter_at(unsigned long addr)
{
	return addr > kt_stubs.return_address && addr < kt_stubs.entries;
}

/**
 * kt_wait_for_traced_code() - wait until each task has left any hook that it is running now
 *
 * These are ftrace's own two waits. The second covers code that RCU does not watch, and does nothing on
 * newer kernels, which trace no such code.
 *
 * Context: Process context. May sleep.
 */
void kt_wait_for_traced_code(void);

/**
 * kt_stub_table_attach() - find ktracer_stubs.ko and give it the handlers, unless that has been done
 * @enter: the enter handler
 * @leave: the leave handler
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, -ENOMEDIUM if that module is not loaded or is of another release, or another error code.
 */
int kt_stub_table_attach(kt_stub_enter_t enter, kt_stub_leave_t leave);

/**
 * kt_stub_table_detach() - take the handlers back, if they were given, and wait until none runs
 *
 * Context: Module exit, after all callbacks that lead to the stubs are gone.
 */
void kt_stub_table_detach(void);

/**
 * kt_stub_assign() - find a function's slot, or give it one
 * @body: the address after the function's patch site
 *
 * Context: Process context, with kt_lock held.
 * Return: The slot, or NULL if the table is full.
 */
struct kt_stub_slot *kt_stub_assign(unsigned long body);

/**
 * kt_stub_vacate() - free the slot of a function whose code is about to be freed
 * @slot: a slot without users, whose function no callback of ours can run for any more
 *
 * Context: Process context, with kt_lock held.
 */
void kt_stub_vacate(struct kt_stub_slot *slot);

#endif
