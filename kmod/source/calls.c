// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "probe/kprobe.h"
#include "probe/prepare.h"
#include "probe/stuck.h"
#include "source/calls.h"
#include "source/kretprobe_returns.h"

static const struct kt_hook *const entry_hooks[] = {
#ifdef CONFIG_DYNAMIC_FTRACE
	[KT_HOOK_FTRACE] = &kt_ftrace_hook,
#endif
#ifdef CONFIG_KPROBES
	[KT_HOOK_KPROBE] = &kt_kprobe_hook,
#endif
};

/* This loop reads calls->hooks anew in each iteration, because its body may drop kt_lock. */
#define kt_for_each_hook(hook, calls)                            \
	for (int role_ = (calls)->hooks[KT_RETURN_HOOK] ? 0 : 1; \
	     role_ < KT_HOOK_ROLES && ((hook) = (calls)->hooks[role_]) != NULL; role_++)

/* The sum of all sessions' &kt_calls.fprobe_bytes. kt_lock protects it. */
static u32 fprobe_bytes;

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
	bool has_returns = kt_list_count(list, KT_FUNC_RETURN);

	for (u32 i = 0; i < list->nr_rules; i++) {
		if (list->rules[i].set & KT_FUNC_RETURN)
			has_returns = true;
	}
	if (!has_returns)
		return 0;
	for (u32 i = 0; i < list->nr_terms; i++) {
		if (!(list->terms[i].flags & KT_TERM_STOPS))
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

/*
 * Prepares the functions from @first up to @end for their hooks. A module that was loaded after
 * the list was checked may exceed the limit on returns, and then gets only entry hooks.
 */
static int kt_calls_prepare(struct kt_calls *calls, u32 first, u32 end)
{
	u32 returns_left = calls->hooks[KT_RETURN_HOOK] ? KT_MAX_RETURNS : 0;
	struct kt_function_list *list = calls->list;

	for (u32 i = 0; i < end; i++) {
		struct kt_function *function = &list->functions[i];

		if (i >= first) {
			function->flags &= ~(KT_FUNC_REFUSED | KT_FUNC_NO_RETURN);
			if (function->flags & KT_FUNC_RETURN && !returns_left)
				function->flags |= KT_FUNC_NO_RETURN;
		}
		if (kt_wants_return(function))
			returns_left--;
	}
	calls->nr_returns = kt_list_count(list, KT_FUNC_RETURN);
	return kt_condition_table_add(&calls->recorder->conditions, list->functions + first,
				      end - first, list->terms);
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
	u32 done[KT_HOOK_ROLES] = { first, first };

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
	if (kt_probes_are_stuck())
		return;
	kt_condition_table_clear(&calls->recorder->conditions);
	kt_probes_release();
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
	if (err)
		return err;

	kt_choose_return_hook(calls, id);
	calls->hooks[KT_ENTRY_HOOK] = entry_hooks[id];
	kt_conditions_reset(calls->recorder);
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
