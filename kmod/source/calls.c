// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "probe/kprobe.h"
#include "probe/prepare.h"
#include "probe/stuck.h"
#include "source/calls.h"
#include "source/hook_wrapper.h"
#include "source/kretprobe_returns.h"

static const struct kt_hook *const entry_hooks[] = {
#ifdef CONFIG_DYNAMIC_FTRACE
	[KT_HOOK_FTRACE] = &kt_ftrace_hook,
#endif
#ifdef CONFIG_KPROBES
	[KT_HOOK_KPROBE] = &kt_kprobe_hook,
#endif
};

/* Advances *@role to the next role that has a hook, and returns that hook; or NULL at the end. */
static const struct kt_hook *kt_next_hook(const struct kt_calls *calls, int *role)
{
	for (; *role < KT_HOOK_ROLES; ++*role) {
		if (calls->hooks[*role])
			return calls->hooks[*role];
	}
	return NULL;
}

/* This loop reads calls->hooks anew in each iteration, because its body may drop kt_lock. */
#define kt_for_each_hook(hook, calls) \
	for (int role_ = 0; ((hook) = kt_next_hook(calls, &role_)) != NULL; role_++)

/* Kretprobes are armed one by one, so they take over only this many of the functions that cannot be wrapped. */
#define MAX_SLOW_FALLBACKS 256

/* The sum of all sessions' &kt_calls.fprobe_bytes. kt_lock protects it. */
static u32 fprobe_bytes;

atomic_t kt_power_changes;

void kt_calls_init(struct kt_calls *calls, struct kt_recorder *recorder,
		   struct kt_function_list *list)
{
	calls->recorder = recorder;
	calls->list = list;
	INIT_LIST_HEAD(&calls->kprobes);
	INIT_LIST_HEAD(&calls->fprobes);
}

void kt_calls_exit(void)
{
	if (IS_ENABLED(CONFIG_KRETPROBES))
		kt_kretprobe_returns_release();
	if (KT_ARCH_WRAPPER)
		kt_wrapper_exit();
}

/* Only kprobes read the whole status word, so a user who chooses them gets them for returns too. */
static const struct kt_hook *kt_return_hook(u32 id)
{
	if (!KT_ARCH_RETURNS)
		return NULL;
	if (IS_ENABLED(CONFIG_FPROBE_EVENTS) && id == KT_HOOK_FTRACE)
		return &kt_fprobe_hook;
	return IS_ENABLED(CONFIG_KRETPROBES) ? &kt_kretprobe_hook : NULL;
}

/* The most that a call with a hooked return can need, for any function that the list may get. */
static u32 kt_largest_open_call(const struct kt_function_list *list)
{
	const struct kt_programs *programs = &list->programs;

	if (!kt_list_uses(list, KT_FUNC_RETURN))
		return 0;
	if (programs->nr_fetches || kt_list_uses(list, KT_FUNC_STACK | KT_FUNC_SCOPE))
		return KT_MAX_OPEN_CALL;
	for (u32 i = 0; i < programs->nr_terms; i++) {
		if (!(programs->terms[i].flags & KT_TERM_STOPS) ||
		    programs->terms[i].flags & KT_TERM_WHILE_OPEN)
			return KT_MAX_OPEN_CALL;
	}
	return sizeof(struct kt_open_call);
}

/*
 * If the fprobes on a function need more than a frame of the shadow stack, the kernel skips them
 * all. A session that could cause this gets kretprobes, so that it takes no calls from the others.
 */
static void kt_choose_return_hook(struct kt_calls *calls, u32 id)
{
	const struct kt_hook *hook = kt_return_hook(id);
	u32 size = kt_largest_open_call(calls->list);

	if (IS_ENABLED(CONFIG_FPROBE_EVENTS) && hook == &kt_fprobe_hook && size) {
		if (fprobe_bytes + kt_fprobe_frame_bytes(size) > KT_FPROBE_FRAME_BYTES)
			hook = kt_return_hook(KT_HOOK_KPROBE);
		else
			calls->fprobe_bytes = kt_fprobe_frame_bytes(size);
	}
	fprobe_bytes += calls->fprobe_bytes;
	calls->hooks[KT_RETURN_HOOK] = hook;
}

bool kt_calls_have_hook(u32 id)
{
	return id == KT_HOOK_AUTO || (id < ARRAY_SIZE(entry_hooks) && entry_hooks[id]);
}

u32 kt_calls_max_returns(void)
{
	return kt_return_hook(KT_ARCH_DEFAULT_HOOK) ? KT_MAX_RETURNS : 0;
}

bool kt_calls_have_wrapper(void)
{
	return KT_ARCH_WRAPPER && KT_ARCH_RETURNS && kt_arch_has_quick_mask();
}

bool kt_calls_use_wrapper(const struct kt_calls *calls)
{
	return calls->hooks[KT_WRAPPER_HOOK];
}

/* A session that reads the whole status word with kprobes cannot use the wrapper. */
static int kt_choose_wrapper(struct kt_calls *calls, u32 id)
{
	int err;

	if (!KT_ARCH_WRAPPER || !kt_calls_have_wrapper() || id != KT_HOOK_FTRACE ||
	    !kt_list_uses(calls->list, KT_FUNC_WRAP))
		return 0;
	/* The tools have left out only the functions that were patched when they made the list. */
	if (calls->list->patches_seen != kt_live_patches_seen)
		return -EREMCHG;
	err = kt_wrapper_prepare();
	if (!err)
		calls->hooks[KT_WRAPPER_HOOK] = &kt_wrapper_hook;
	return err;
}

/* How many functions the kernel's mechanism may take, if the list has @unwrapped for it. */
static u32 kt_kernel_returns_limit(const struct kt_calls *calls, u32 unwrapped)
{
	const struct kt_hook *hook = calls->hooks[KT_RETURN_HOOK];

	if (!hook)
		return 0;
	if (!kt_calls_use_wrapper(calls))
		return KT_MAX_RETURNS;
	/* An arbitrary part of the functions would be of little use, so it takes all or none. */
	if (unwrapped > (hook->batch ? MAX_SLOW_FALLBACKS : KT_MAX_RETURNS))
		return 0;
	return KT_MAX_RETURNS;
}

/*
 * Prepares the functions from @first up to @end for their hooks. The functions that exceed the limit
 * of the kernel's mechanism, and that cannot be wrapped either, get only entry hooks. The
 * functions of a scope have a limit of their own, because nothing is recorded without their returns.
 */
static int kt_calls_prepare(struct kt_calls *calls, u32 first, u32 end)
{
	struct kt_function_list *list = calls->list;
	u32 scopes_left = calls->hooks[KT_RETURN_HOOK] ? KT_MAX_RETURNS : 0;
	u32 returns_left;

	calls->nr_returns = kt_list_count(list, KT_FUNC_RETURN);
	if (kt_calls_use_wrapper(calls))
		calls->nr_returns -= min(calls->nr_returns, kt_list_count(list, KT_FUNC_WRAP));
	returns_left = kt_kernel_returns_limit(calls, calls->nr_returns);
	if (!returns_left)
		calls->nr_returns = kt_list_count(list, KT_FUNC_SCOPE);
	for (u32 i = 0; i < end; i++) {
		struct kt_function *function = &list->functions[i];
		u32 *left = function->flags & KT_FUNC_SCOPE ? &scopes_left : &returns_left;

		if (i >= first) {
			function->flags &= ~(KT_FUNC_REFUSED | KT_FUNC_NO_RETURN | KT_FUNC_WRAPPED);
			if (KT_ARCH_WRAPPER && kt_calls_use_wrapper(calls) &&
			    function->flags & KT_FUNC_WRAP && kt_wants_return(function) &&
			    kt_wrapper_reserve(function))
				function->flags |= KT_FUNC_WRAPPED;
			if (kt_wants_kernel_return(function) && !*left)
				function->flags |= KT_FUNC_NO_RETURN;
		}
		if (kt_wants_kernel_return(function) && *left)
			(*left)--;
	}
	return kt_condition_table_add(&calls->recorder->conditions, list->functions + first,
				      end - first, &list->programs,
				      calls->recorder->threads.active);
}

static u32 kt_count_in_vmlinux(const struct kt_function_list *list)
{
	return list->nr_functions - kt_list_count(list, KT_FUNC_MODULE);
}

/*
 * While the lock is dropped, a module load that fails to be hooked may uninstall everything. So the
 * hooks are looked up again for each batch.
 */
void kt_calls_remove_in_batches(struct kt_calls *calls)
{
	u32 count = kt_count_in_vmlinux(calls->list);
	const struct kt_hook *hook;

	lockdep_assert_held(&kt_lock);
	for (u32 done = 0; done + KT_REMOVAL_BATCH < count; done += KT_REMOVAL_BATCH) {
		kt_for_each_hook(hook, calls) {
			if (!hook->batch)
				continue;
			hook->remove(calls, calls->list->functions + done, KT_REMOVAL_BATCH);
			kt_lock_yield();
		}
	}
}

/*
 * Kprobes on all of vmlinux take minutes, and module loads must not wait that long, so this drops
 * kt_lock after each batch. A module load changes only the part of the list after vmlinux's
 * functions, and the ioctl mutex keeps other commands out.
 */
static int kt_calls_add_in_batches(struct kt_calls *calls, const struct kt_hook *hook, u32 count)
{
	for (u32 done = 0; done < count; done += hook->batch) {
		int err = hook->add(calls, calls->list->functions + done,
				    min(hook->batch, count - done));

		if (err) {
			kt_calls_remove_in_batches(calls);
			return err;
		}
		kt_lock_yield();
	}
	return 0;
}

/*
 * Hooks the functions from index @first on, of which the first @nr_vmlinux are vmlinux's. A slow
 * mechanism gets those in batches. A fast one gets all functions at once, so that the kernel is
 * patched only once. The entry hook must run after the return hook, so it can use batches only if
 * the return hook does.
 */
static int kt_calls_arm(struct kt_calls *calls, u32 first, u32 nr_vmlinux)
{
	struct kt_function_list *list = calls->list;
	int err = kt_calls_prepare(calls, first, first + nr_vmlinux);
	u32 done[KT_HOOK_ROLES] = { first, first, first };

	for (int role = 0; !err && role < KT_HOOK_ROLES; role++) {
		const struct kt_hook *hook = calls->hooks[role];

		if (!hook)
			continue;
		if (!hook->batch)
			break;
		err = kt_calls_add_in_batches(calls, hook, nr_vmlinux);
		done[role] += nr_vmlinux;
	}
	if (!err)
		err = kt_calls_prepare(calls, first + nr_vmlinux, list->nr_functions);
	for (int role = 0; !err && role < KT_HOOK_ROLES; role++) {
		if (calls->hooks[role])
			err = calls->hooks[role]->add(calls, list->functions + done[role],
						      list->nr_functions - done[role]);
	}
	return err;
}

static void kt_calls_disarm(struct kt_calls *calls)
{
	const struct kt_hook *hook;

	kt_for_each_hook(hook, calls)
		hook->clear(calls);
	memset(calls->hooks, 0, sizeof(calls->hooks));
	fprobe_bytes -= calls->fprobe_bytes;
	calls->fprobe_bytes = 0;
	kt_deadlines_stop(&calls->recorder->deadlines);
	if (kt_probes_are_stuck())
		return;
	/* Hooked returns still arrive. Only once they find no conditions may their slots be freed. */
	kt_condition_table_clear(&calls->recorder->conditions);
	kt_slots_destroy(&calls->recorder->deadlines.slots);
	kt_data_store_destroy(&calls->recorder->data);
	kt_thread_filter_destroy(&calls->recorder->threads);
	kt_probes_release();
}

/* Allocates what the writers need for the list's data, its deadlines and its filters on threads. */
static int kt_calls_equip(struct kt_recorder *recorder, const struct kt_function_list *list)
{
	bool has_stacks = kt_list_uses(list, KT_FUNC_STACK);
	u32 saved_size = kt_programs_max_size(&list->programs);
	int err = kt_thread_filter_create(&recorder->threads, &list->threads);

	if (!err)
		err = kt_deadlines_create(recorder, &list->programs);
	if (err || !(has_stacks || list->programs.nr_fetches))
		return err;
	if (has_stacks)
		saved_size += KT_MAX_STACK_BYTES;
	return kt_data_store_create(&recorder->data,
				    kt_list_uses(list, KT_FUNC_RETURN) ? saved_size : 0);
}

static void kt_freeze_for_lost_arguments(void)
{
	kt_freeze_all(KT_END_HOOK_FAILED, 0, NULL, 0);
}

int kt_calls_install(struct kt_calls *calls, enum kt_hook_id id, bool with_traps)
{
	int err;

	lockdep_assert_held(&kt_lock);
	if (kt_probes_are_stuck())
		return -EIO;
	if (id == KT_HOOK_AUTO)
		id = KT_ARCH_DEFAULT_HOOK;
	err = kt_probes_prepare(id == KT_HOOK_FTRACE, id == KT_HOOK_KPROBE || with_traps,
				kt_freeze_for_lost_arguments);
	if (!err)
		err = kt_choose_wrapper(calls, id);
	if (err)
		return err;

	kt_choose_return_hook(calls, id);
	calls->hooks[KT_ENTRY_HOOK] = entry_hooks[id];
	kt_conditions_reset(calls->recorder);
	err = kt_calls_equip(calls->recorder, calls->list);
	if (!err)
		err = kt_calls_arm(calls, 0, kt_count_in_vmlinux(calls->list));
	if (err)
		kt_calls_disarm(calls);
	else
		calls->installed = id;
	calls->progress = 0;
	kt_desc_publish_progress(calls->recorder->desc, 0);
	return err;
}

void kt_calls_uninstall(struct kt_calls *calls)
{
	lockdep_assert_held(&kt_lock);
	if (calls->installed)
		kt_calls_disarm(calls);
	calls->installed = 0;
}

int kt_calls_add(struct kt_calls *calls, u32 first)
{
	lockdep_assert_held(&kt_lock);
	return kt_calls_arm(calls, first, 0);
}

int kt_calls_remove(struct kt_calls *calls, const struct kt_function *functions, u32 count)
{
	const struct kt_hook *hook;

	lockdep_assert_held(&kt_lock);
	kt_for_each_hook(hook, calls) {
		int err = hook->remove(calls, functions, count);

		if (err)
			return err;
	}
	if (!kt_probes_are_stuck())
		kt_condition_table_remove(&calls->recorder->conditions, functions, count);
	return 0;
}

u64 kt_calls_take_misses(struct kt_calls *calls)
{
	const struct kt_hook *hook;
	u64 misses = 0;

	lockdep_assert_held(&kt_lock);
	kt_for_each_hook(hook, calls) {
		if (hook->take_misses)
			misses += hook->take_misses(calls);
	}
	return misses;
}

bool kt_calls_take_pause(struct kt_calls *calls)
{
	int seen = calls->power_changes;

	lockdep_assert_held(&kt_lock);
	calls->power_changes = atomic_read(&kt_power_changes);
	if (!KT_FPROBE_FRAME_BYTES || list_empty(&calls->fprobes))
		return false;
	return calls->power_changes != seen;
}

bool kt_calls_are_silenced(const struct kt_calls *calls)
{
	const struct kt_hook *hook;

	lockdep_assert_held(&kt_lock);
	kt_for_each_hook(hook, calls) {
		if (hook->is_silenced && hook->is_silenced())
			return true;
	}
	return false;
}
