/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of call and return records: it keeps the hooks in step with a function list. */
#ifndef KT_SOURCE_CALLS_H
#define KT_SOURCE_CALLS_H

#include "source/hook.h"

/* How often a CPU has come online or gone offline, or a sleep of the machine has begun or ended. */
extern atomic_t kt_power_changes;

/**
 * kt_calls_init() - initialize a zeroed structure
 * @calls: the structure
 * @recorder: the session's recorder
 * @list: the list to hook
 *
 * Context: Process context.
 */
void kt_calls_init(struct kt_calls *calls, struct kt_recorder *recorder,
		   struct kt_function_list *list);

/**
 * kt_calls_exit() - free what outlasts an uninstall
 *
 * Context: Process context, with kt_lock held. No session may have hooks.
 */
void kt_calls_exit(void);

/**
 * kt_calls_have_hook() - test whether this kernel has a mechanism
 * @id: any number
 *
 * Context: Any context, including NMI.
 * Return: True if @id is KT_HOOK_AUTO, or an enum kt_hook_id that this kernel has.
 */
bool kt_calls_have_hook(u32 id);

/**
 * kt_calls_max_returns() - get the most functions whose returns the kernel's mechanism can hook
 *
 * Context: Any context, including NMI.
 * Return: The limit, or 0 if this kernel can hook no return.
 */
u32 kt_calls_max_returns(void);

/**
 * kt_calls_have_wrapper() - test whether this machine can wrap functions, given ktracer_stubs.ko
 *
 * Context: Any context, including NMI.
 * Return: True if it can.
 */
bool kt_calls_have_wrapper(void);

/**
 * kt_calls_use_wrapper() - test whether a session has, or is installing, wrapped functions
 * @calls: the hooks
 *
 * Context: Process context, with kt_lock held.
 * Return: True if the session uses the wrapper.
 */
bool kt_calls_use_wrapper(const struct kt_calls *calls);

/**
 * kt_calls_install() - hook all listed functions
 * @calls: the hooks, which must not be installed yet
 * @id: the user's choice of mechanism
 * @with_traps: traps will be hooked too
 *
 * Context: Process context, with kt_lock held. A slow install drops the lock now and then.
 * Return: 0, or a negative error code with nothing installed.
 */
int kt_calls_install(struct kt_calls *calls, enum kt_hook_id id, bool with_traps);

/**
 * kt_calls_remove_in_batches() - do the slow part of an uninstall
 * @calls: the hooks; kt_calls_uninstall() must follow
 *
 * Context: Process context, with kt_lock held. It drops the lock after each batch.
 */
void kt_calls_remove_in_batches(struct kt_calls *calls);

/**
 * kt_calls_uninstall() - unhook all functions
 * @calls: the hooks, which need not be installed
 *
 * Context: Process context, with kt_lock held.
 */
void kt_calls_uninstall(struct kt_calls *calls);

/**
 * kt_calls_add() - hook the functions that a module load has appended to the list
 * @calls: the hooks, which must be installed
 * @first: the index of the first new function
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code, after which the caller must uninstall.
 */
int kt_calls_add(struct kt_calls *calls, u32 first);

/**
 * kt_calls_remove() - unhook functions whose code is about to be freed
 * @calls: the hooks, which must be installed
 * @functions: the functions, by ascending address
 * @count: the length of @functions
 *
 * Without this step the kernel would keep the functions' addresses, and trace whatever code is
 * loaded there next.
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code, after which the caller must uninstall.
 */
int kt_calls_remove(struct kt_calls *calls, const struct kt_function *functions, u32 count);

/**
 * kt_calls_take_misses() - count the calls for which the kernel has skipped our probes
 * @calls: the hooks
 *
 * Context: Process context, with kt_lock held.
 * Return: The misses since this function last ran.
 */
u64 kt_calls_take_misses(struct kt_calls *calls);

/**
 * kt_calls_take_pause() - test whether the kernel may have skipped calls without counting them
 * @calls: the hooks
 *
 * Where fprobes use function_graph's shadow stacks, the kernel skips them in a task that suspends
 * or hibernates the machine, and on a CPU that RCU does not watch yet, or no longer.
 *
 * Context: Process context, with kt_lock held.
 * Return: True if that can have happened since this function last ran.
 */
bool kt_calls_take_pause(struct kt_calls *calls);

/**
 * kt_calls_are_silenced() - test whether the kernel has switched off a mechanism in use
 * @calls: the hooks
 *
 * Context: Process context, with kt_lock held.
 * Return: True if a mechanism is switched off.
 */
bool kt_calls_are_silenced(const struct kt_calls *calls);

#endif
