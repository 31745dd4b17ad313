// SPDX-License-Identifier: GPL-2.0-only
/* The function list, and keeping the hooks in step with it. */
#include <linux/bsearch.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "area.h"
#include "freeze.h"
#include "functions.h"
#include "hook.h"
#include "kretprobe.h"
#include "traced_list.h"
#include "traps.h"
#include "watch.h"

static const struct kt_hook *const hooks[] = {
#ifdef CONFIG_DYNAMIC_FTRACE
	[KT_HOOK_FTRACE] = &kt_ftrace_hook,
#endif
#ifdef CONFIG_KPROBES
	[KT_HOOK_KPROBE] = &kt_kprobe_hook,
#endif
};

/* The return hook goes first, and leaves to the other what it cannot take. */
enum { RETURN_HOOK, ENTRY_HOOK, ROLES };

static const struct kt_hook *in_use[ROLES];

#define kt_for_each_hook(hook)                                                                    \
	for (int role_ = !in_use[RETURN_HOOK]; role_ < ROLES && ((hook) = in_use[role_]) != NULL; \
	     role_++)

static struct kt_list chosen;
/* The pending list. kt_control_halt() drops kt_lock, so the module notifiers update this too. */
static struct kt_list *staged;
static u32 nr_returns;
static bool stuck;

void kt_hook_stuck(void)
{
	if (stuck)
		return;
	pr_err("the kernel cannot remove our trace points; tracing needs a reboot\n");
	stuck = true;
	try_module_get(THIS_MODULE);
}

void kt_functions_exit(void)
{
	if (IS_ENABLED(CONFIG_KRETPROBES)) {
		kt_mutex_lock(&kt_lock);
		kt_kretprobes_release();
		mutex_unlock(&kt_lock);
	}
	/* module_exit() cannot fail, so sleep for ever rather than free code that is hooked. */
	while (stuck)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

u32 kt_hook_nr_returns(void)
{
	return nr_returns;
}

static int kt_function_compare(const void *key, const void *element)
{
	unsigned long addr = *(const unsigned long *)key;
	const struct kt_function *function = element;

	return (addr > function->addr) - (addr < function->addr);
}

const struct kt_function *kt_function_find(const struct kt_function *functions, u32 count,
					   unsigned long addr)
{
	return bsearch(&addr, functions, count, sizeof(*functions), kt_function_compare);
}

/* Only kprobes read the whole status word, so they hook returns too if chosen. */
static const struct kt_hook *kt_return_hook(u32 id)
{
	if (!KT_ARCH_RETURNS)
		return NULL;
	if (IS_ENABLED(CONFIG_FPROBE_EVENTS) && id == KT_HOOK_FTRACE)
		return &kt_fprobe_hook;
	return IS_ENABLED(CONFIG_KRETPROBES) ? &kt_kretprobe_hook : NULL;
}

void kt_functions_init(void)
{
	kt_desc->status.max_returns = kt_return_hook(KT_ARCH_DEFAULT_HOOK) ? KT_MAX_RETURNS : 0;
}

static void kt_functions_publish(void)
{
	kt_desc_publish(KT_REGION_FUNCTIONS, chosen.functions,
			chosen.nr_functions * sizeof(*chosen.functions));
	kt_desc_publish(KT_REGION_RULES, chosen.rules, chosen.nr_rules * sizeof(*chosen.rules));
	kt_desc_publish(KT_REGION_WATCH, chosen.text, chosen.text_length);
}

void kt_functions_stage(struct kt_list *list)
{
	staged = list;
}

void kt_functions_replace(struct kt_list *list)
{
	staged = NULL;
	kt_traced_list_keep(&chosen);
	swap(chosen, *list);
	kt_functions_publish();
	kt_traced_list_compare(&chosen);
	/* A hook that stays may still look at the terms. */
	if (stuck)
		list->terms = NULL;
	kt_list_destroy(list);
}

bool kt_functions_has_hook(u32 id)
{
	return id == KT_HOOK_AUTO || (id < ARRAY_SIZE(hooks) && hooks[id]);
}

/* A rule that may choose something at a later load is not nothing. */
bool kt_functions_empty(void)
{
	for (u32 i = 0; i < chosen.nr_rules; i++) {
		if (chosen.rules[i].set & KT_FUNC_CHOICES)
			return false;
	}
	return !chosen.nr_functions;
}

/* Readies some functions. Modules that came late may pass the limit on returns. */
static int kt_functions_watch(u32 first, u32 end)
{
	u32 room = in_use[RETURN_HOOK] ? KT_MAX_RETURNS : 0;

	for (u32 i = 0; i < end; i++) {
		struct kt_function *function = &chosen.functions[i];

		if (i >= first) {
			function->flags &= ~(KT_FUNC_REFUSED | KT_FUNC_NO_RETURN);
			if (function->flags & KT_FUNC_RETURN && !room)
				function->flags |= KT_FUNC_NO_RETURN;
		}
		room -= kt_wants_return(function);
	}
	nr_returns = kt_list_count(&chosen, KT_FUNC_RETURN);
	return kt_watches_add(chosen.functions + first, end - first, chosen.terms);
}

static u32 kt_functions_in_vmlinux(void)
{
	return chosen.nr_functions - kt_list_count(&chosen, KT_FUNC_MODULE);
}

/* Modules come and go in between, and one that cannot be followed may uninstall all. */
void kt_functions_thin_out(void)
{
	u32 count = kt_functions_in_vmlinux();
	const struct kt_hook *hook;

	for (u32 done = 0; done + KT_REMOVAL_BATCH < count; done += KT_REMOVAL_BATCH) {
		kt_for_each_hook(hook) {
			if (!hook->batch)
				continue;
			hook->remove(chosen.functions + done, KT_REMOVAL_BATCH);
			kt_lock_yield();
		}
	}
}

/*
 * Kprobes on all of vmlinux take minutes, and module loads must not wait that
 * long. They change only the end of the list, and other commands are kept out.
 */
static int kt_functions_arm_vmlinux(const struct kt_hook *hook, u32 count)
{
	for (u32 done = 0; done < count; done += hook->batch) {
		int err = hook->add(chosen.functions + done, min(hook->batch, count - done));

		if (err) {
			kt_functions_thin_out();
			return err;
		}
		kt_lock_yield();
	}
	return 0;
}

/*
 * Arms the functions from first on. A hook without batches takes vmlinux's with
 * the rest, to patch the kernel once, and the hook behind it must wait for that.
 */
static int kt_functions_arm(u32 first, u32 nr_vmlinux)
{
	const struct kt_hook *hook;
	int err = kt_functions_watch(first, first + nr_vmlinux);
	bool ahead = true;
	u32 done[ROLES];

	for (int role = 0; role < ROLES; role++) {
		hook = in_use[role];
		ahead &= !hook || hook->batch;
		done[role] = ahead ? first + nr_vmlinux : first;
		if (!err && hook && ahead)
			err = kt_functions_arm_vmlinux(hook, nr_vmlinux);
	}
	err = err ?: kt_functions_watch(first + nr_vmlinux, chosen.nr_functions);
	for (int role = 0; !err && role < ROLES; role++) {
		if (in_use[role])
			err = in_use[role]->add(chosen.functions + done[role],
						chosen.nr_functions - done[role]);
	}
	return err;
}

static void kt_functions_disarm(void)
{
	const struct kt_hook *hook;

	kt_for_each_hook(hook)
		hook->clear();
	memset(in_use, 0, sizeof(in_use));
	if (stuck)
		return;
	kt_watches_clear();
	kt_arch_release();
}

static void kt_functions_note_refusals(void)
{
	struct kt_trace *trace = &kt_desc->trace;

	trace->refused = max(trace->refused, kt_list_count(&chosen, KT_FUNC_REFUSED));
	trace->no_returns = max(trace->no_returns, kt_list_count(&chosen, KT_FUNC_NO_RETURN));
}

void kt_functions_note_start(void)
{
	static char text[KT_MAX_WATCH_TEXT];
	u32 length = chosen.text_length;
	bool same_conditions = kt_desc->regions[KT_REGION_WATCHED].size == length &&
			       (!length || !memcmp(text, chosen.text, length));

	if (kt_desc->trace.flags & KT_TRACE_LIST_CHANGED ||
	    (kt_desc->trace.starts && !same_conditions))
		kt_desc->trace.flags |= KT_TRACE_LISTS_MIXED;
	kt_traced_list_forget();
	kt_functions_note_refusals();
	if (chosen.text_length)
		memcpy(text, chosen.text, chosen.text_length);
	kt_desc_publish(KT_REGION_WATCHED, text, chosen.text_length);
}

void kt_functions_note_wipe(void)
{
	kt_desc->trace.refused = 0;
	kt_desc->trace.no_returns = 0;
	kt_desc_publish(KT_REGION_WATCHED, NULL, 0);
	kt_traced_list_forget();
}

int kt_functions_install(void)
{
	u32 id = kt_desc->settings.hook;
	int err;

	if (stuck)
		return -EIO;
	if (id == KT_HOOK_AUTO)
		id = KT_ARCH_DEFAULT_HOOK;
	err = kt_arch_prepare(id);
	if (err)
		return err;

	in_use[RETURN_HOOK] = kt_return_hook(id);
	in_use[ENTRY_HOOK] = hooks[id];
	kt_watch_renew();
	err = kt_functions_arm(0, kt_functions_in_vmlinux());
	if (err)
		kt_functions_disarm();
	else
		kt_desc->status.installed = id;
	WRITE_ONCE(kt_desc->status.progress, 0);
	return err;
}

void kt_functions_uninstall(void)
{
	if (kt_desc->status.installed)
		kt_functions_disarm();
	kt_desc->status.installed = 0;
}

void kt_functions_count_misses(void)
{
	struct kt_misses fresh = kt_watch_take_misses();
	struct kt_trace *trace = &kt_desc->trace;
	const struct kt_hook *hook;
	static u64 counted_end;
	bool heard;

	if (!kt_desc->status.installed)
		return;
	heard = kt_traps_check(&fresh.calls);
	kt_for_each_hook(hook)
		heard &= !hook->check || hook->check(&fresh);

	if (kt_state() != KT_STATE_OFF) {
		trace->return_misses += fresh.returns;
		trace->untested_calls += fresh.untested;
	}
	/* The first count after a freeze cannot tell earlier misses from later. */
	if (kt_state() == KT_STATE_ON) {
		trace->probe_misses += fresh.calls;
	} else if (kt_state() == KT_STATE_FROZEN && counted_end != trace->end_time) {
		trace->late_misses += fresh.calls;
		counted_end = trace->end_time;
	}
	if (!heard) {
		pr_warn("the kernel's probes were switched off under a trace\n");
		kt_freeze(KT_END_HOOK_FAILED, 0);
	}
}

bool kt_functions_traced_module(const char *name)
{
	return kt_desc->trace.starts && kt_traced_list_covers_module(&chosen, name);
}

int kt_functions_add_module(const struct kt_object *object)
{
	u32 first = chosen.nr_functions;
	struct kt_function *replaced;
	int err;

	if (staged) {
		err = kt_list_add_module(staged, object, &replaced);
		kvfree(replaced);
		if (err)
			return err;
	}
	if (!kt_list_covers_module(&chosen, object->name))
		return 0;

	kt_traced_list_keep(&chosen);
	err = kt_list_add_module(&chosen, object, &replaced);
	kt_functions_publish();
	kvfree(replaced);
	kt_traced_list_compare(&chosen);
	if (err || !kt_desc->status.installed || first == chosen.nr_functions)
		return err;
	err = kt_functions_arm(first, 0);
	if (kt_state() == KT_STATE_ON)
		kt_functions_note_refusals();
	return err;
}

static int kt_functions_unhook(const struct kt_function *functions, u32 count)
{
	const struct kt_hook *hook;
	int err = 0;

	kt_functions_count_misses();
	kt_for_each_hook(hook)
		err = err ?: hook->remove(functions, count);
	if (!err && !stuck)
		kt_watches_remove(functions, count);
	return err;
}

/* The kernel would keep stale addresses, and trace whatever moves in next. */
int kt_functions_drop_module(const struct kt_object *object, bool init_only)
{
	struct kt_function *leaving = NULL;
	int err = 0;
	u32 count;

	if (staged)
		kt_list_drop_module(staged, object, init_only, NULL);
	if (!kt_list_covers_module(&chosen, object->name))
		return 0;

	kt_traced_list_keep(&chosen);
	if (kt_desc->status.installed)
		leaving = kvmalloc_array(object->nr_symbols, sizeof(*leaving), KT_GFP);
	count = kt_list_drop_module(&chosen, object, init_only, leaving);
	kt_functions_publish();
	kt_traced_list_compare(&chosen);

	if (count && kt_desc->status.installed)
		err = leaving ? kt_functions_unhook(leaving, count) : -ENOMEM;
	kvfree(leaving);
	return err;
}
