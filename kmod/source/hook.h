/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface between source/calls.c and the mechanisms that hook functions. */
#ifndef KT_SOURCE_HOOK_H
#define KT_SOURCE_HOOK_H

#include "probe/ftrace.h"
#include "record/conditions.h"
#include "source/function_list.h"

/* The return hooks are armed first, and leave the functions that they cannot take to the entry hook. */
enum kt_hook_role { KT_RETURN_HOOK, KT_WRAPPER_HOOK, KT_ENTRY_HOOK, KT_HOOK_ROLES };

#define KT_FTRACE_CLASSES 9

/**
 * struct kt_calls - a session's hooks on functions
 * @recorder: the session's recorder
 * @list: the session's function list, whose array may move whenever kt_lock is dropped
 * @hooks: the mechanism in each role, from the start of an install to the end of the uninstall
 * @installed: the enum kt_hook_id of a complete install, or 0
 * @nr_returns: how many listed functions want their returns hooked by the kernel's mechanism
 * @progress: how many functions a slow install has hooked
 * @fprobe_bytes: what the session's fprobes may take of a call's frame on the shadow stack
 * @power_changes: kt_power_changes, when kt_calls_take_pause() last ran
 * @has_kprobe_selftest: the session uses the self-test of kprobes
 * @has_return_pools: the session uses the pools of kretprobes
 * @ftrace: the ftrace hook's probe for each class of function
 * @kprobes: the session's shares in kprobes
 * @fprobes: the fprobe hook's probes
 */
struct kt_calls {
	struct kt_recorder *recorder;
	struct kt_function_list *list;
	const struct kt_hook *hooks[KT_HOOK_ROLES];
	u32 installed;
	u32 nr_returns;
	u32 progress;
	u32 fprobe_bytes;
	int power_changes;
	bool has_kprobe_selftest;
	bool has_return_pools;
	struct kt_ftrace_class {
		struct kt_ftrace_probe probe;
		struct kt_recorder *recorder;
		u8 id;
		u8 stop_tag; /* for the classes of stop functions */
	} ftrace[KT_FTRACE_CLASSES];
	struct list_head kprobes;
	struct list_head fprobes;
};

/**
 * struct kt_hook - a mechanism that leads from a function to the writers
 * @batch: if not 0, the mechanism is slow, and @add gets this many functions of vmlinux at a time
 * @add: hooks functions, and may mark some KT_FUNC_REFUSED or KT_FUNC_NO_RETURN
 * @remove: unhooks functions, which are given by ascending address
 * @clear: unhooks all functions; it is the only way to clean up after @add or @remove has failed
 * @take_misses: optional; returns how many calls the kernel has skipped since the last time
 * @is_silenced: optional; tells whether the kernel has switched the mechanism off
 *
 * A return hook takes the functions for which kt_wants_return() is true, and hooks their entry
 * points too: the wrapper those with KT_FUNC_WRAPPED, and the kernel's mechanism the rest. An entry
 * hook takes all other functions. Each operation runs in process context, with kt_lock
 * held.
 */
struct kt_hook {
	u32 batch;
	int (*add)(struct kt_calls *calls, struct kt_function *functions, u32 count);
	int (*remove)(struct kt_calls *calls, const struct kt_function *functions, u32 count);
	void (*clear)(struct kt_calls *calls);
	u64 (*take_misses)(struct kt_calls *calls);
	bool (*is_silenced)(void);
};

extern const struct kt_hook kt_ftrace_hook;
extern const struct kt_hook kt_kprobe_hook;
extern const struct kt_hook kt_fprobe_hook;
extern const struct kt_hook kt_kretprobe_hook;
extern const struct kt_hook kt_wrapper_hook;

#endif
