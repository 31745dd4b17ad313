// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wrapper, a return hook without a limit on functions or open calls. Only one ftrace_ops may
 * redirect a function, so all sessions share the wrapper's. Each is a *batch* with the functions that
 * were added together. A batch can lose functions but never gains one, because the kernel prepares
 * BPF's trampolines for sharing only when an ftrace_ops is registered.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/area.h"
#include "base/lock.h"
#include "source/hook.h"
#include "source/hook_wrapper.h"
#include "source/wrapped_calls.h"

#define NARROW_RETRY_MS 100

struct kt_batch {
	struct kt_wrapper_probe probe;
	struct list_head node;
	u32 count;
	unsigned long sites[];
};

/* kt_lock protects these two. */
static LIST_HEAD(batches);
static const struct module *loading_patch;

static int ipmodify = -1;
module_param(ipmodify, int, 0444);
MODULE_PARM_DESC(ipmodify, "Share wrapped functions with BPF: 0 never, -1 unless IBT is enforced");

static struct kt_stub_slot *kt_slot_of(unsigned long site)
{
	return &kt_stubs.slots[kt_stub_find(site + KT_ARCH_SITE_BYTES)];
}

static struct kt_stub_slot *kt_slot_if_wrapped(const struct kt_function *function)
{
	if (!(function->flags & KT_FUNC_WRAPPED))
		return NULL;
	return kt_slot_of(kt_arch_patch_site(function->addr));
}

static unsigned long kt_site_of(const struct kt_stub_slot *slot)
{
	return slot->body - KT_ARCH_SITE_BYTES;
}

/*
 * A handler may see any mixture of the old and the new members. That is safe: a session that joins or
 * leaves is not recording the function, and the members describe each other session correctly throughout.
 */
static void kt_slot_set_users(struct kt_stub_slot *slot, unsigned long users)
{
	unsigned long site = kt_site_of(slot);
	u32 bytes = 0, user;

	for_each_set_bit(user, &users, KT_MAX_SESSIONS)
		bytes += kt_open_call_size(
			kt_condition_table_find(&kt_wrapper_users[user]->conditions, site));
	WRITE_ONCE(slot->state_bytes, KT_MIN_STATE_BYTES + round_up(bytes, 16));
	WRITE_ONCE(slot->users, users);
	WRITE_ONCE(slot->sole_user, hweight_long(users) == 1 ? __ffs(users) + 1 : 0);
	if (!users)
		WRITE_ONCE(slot->is_shared, false);
}

/* A system call's own arguments are not in the registers, so it cannot take the handoff. */
static bool kt_suits_handoff(const struct kt_recorder *recorder, unsigned long site)
{
	const struct kt_conditions *conditions = kt_condition_table_find(&recorder->conditions,
									 site);

	return kt_arch_can_hand_off() && conditions->is_bare && !kt_is_wrapper(conditions->tag);
}

/* Returns the number plus 1 of the user for which all of a batch's calls can take the handoff, or 0. */
static u32 kt_batch_sole_user(const struct kt_batch *batch)
{
	u32 user = kt_slot_of(batch->sites[0])->sole_user;

	for (u32 i = 0; user && i < batch->count; i++) {
		if (kt_slot_of(batch->sites[i])->sole_user != user ||
		    !kt_suits_handoff(kt_wrapper_users[user - 1], batch->sites[i]))
			return 0;
	}
	return user;
}

/* A callback reads the recorder and the user's number one after the other, so wait in between. */
static void kt_batch_choose_path(struct kt_batch *batch)
{
	u32 user = kt_batch_sole_user(batch);
	struct kt_recorder *recorder = user ? kt_wrapper_users[user - 1] : NULL;

	if (recorder == batch->probe.recorder)
		return;
	WRITE_ONCE(batch->probe.recorder, NULL);
	kt_rings_wait_for_writers();
	if (!recorder)
		return;
	batch->probe.user = user - 1;
	kt_rings_wait_for_writers();
	WRITE_ONCE(batch->probe.recorder, recorder);
}

static int kt_user_of(const struct kt_recorder *recorder)
{
	for (int user = 0; user < KT_MAX_SESSIONS; user++) {
		if (kt_wrapper_users[user] == recorder)
			return user;
	}
	return -ENOENT;
}

int kt_wrapper_prepare(void)
{
	/*
	 * While it shares a function, a BPF trampoline calls the body through a register unless we
	 * redirect the call. That happens at least while we attach and detach, and under IBT it
	 * crashes the kernel. So we do not claim the functions there.
	 */
	kt_wrapper_claims_functions = ipmodify && !kt_arch_needs_landing_pads();
	/* On an older kernel, a claim would shut out BPF, or the second of our own relays. */
	if (__is_defined(KT_LACKS_FTRACE_SHARED_IPMODIFY) ||
	    __is_defined(KT_LACKS_FTRACE_SET_FILTER_IPS))
		kt_wrapper_claims_functions = false;
	return kt_stub_table_attach(kt_wrapper_enter, kt_wrapper_leave);
}

bool kt_wrapper_reserve(const struct kt_function *function)
{
	lockdep_assert_held(&kt_lock);
	return kt_stub_assign(kt_arch_patch_site(function->addr) + KT_ARCH_SITE_BYTES);
}

void kt_wrapper_note_patch(const struct module *patch, bool is_loading)
{
	lockdep_assert_held(&kt_lock);
	if (is_loading) {
		loading_patch = patch;
		kt_live_patches_seen++;
	} else if (patch == loading_patch) {
		loading_patch = NULL;
		kt_live_patches_seen++;
	}
}

void kt_wrapper_exit(void)
{
	kt_stub_table_detach();
}

/* A BPF trampoline that is being changed makes the registration fail with -EAGAIN. */
static int kt_batch_attach(struct kt_batch *batch)
{
	int err;

	if (loading_patch)
		return -EOPNOTSUPP;
	err = kt_ftrace_add_sites(&batch->probe.ftrace, batch->sites, batch->count);
	if (err)
		return err;
	batch->probe.ftrace.ops.func = kt_wrapper_callback;
	if (kt_wrapper_claims_functions)
		batch->probe.ftrace.ops.flags |= FTRACE_OPS_FL_IPMODIFY;
	do {
		err = kt_ftrace_enable(&batch->probe.ftrace, true);
	} while (err == -EAGAIN && !fatal_signal_pending(current));
	/* The kernel lists an ftrace_ops before it checks it, and does not wait when it backs out. */
	if (err)
		kt_wait_for_traced_code();
	return err;
}

/* Returns the session's number as a user, and makes it one if need be. */
static int kt_wrapper_join(struct kt_recorder *recorder)
{
	int user = kt_user_of(recorder);

	if (user >= 0)
		return user;
	user = kt_user_of(NULL);
	WRITE_ONCE(kt_wrapper_users[user], recorder);
	kt_recorder_replaces_callers(recorder, KT_BY_WRAPPER, true);
	/* Every CPU must see the recorder before it sees a slot with this user. */
	kt_rings_wait_for_writers();
	return user;
}

/* Makes one batch of the functions that no batch has yet, and that do or do not suit the handoff. */
static int kt_add_batch(u32 user, struct kt_function *functions, u32 count, bool with_handoff)
{
	struct kt_batch *batch = kvzalloc(struct_size(batch, sites, count), KT_GFP);
	int err = 0;

	if (!batch)
		return -ENOMEM;
	for (u32 i = 0; i < count; i++) {
		struct kt_stub_slot *slot = kt_slot_if_wrapped(&functions[i]);

		if (!slot || slot->users ||
		    kt_suits_handoff(kt_wrapper_users[user], kt_site_of(slot)) != with_handoff)
			continue;
		batch->sites[batch->count++] = kt_site_of(slot);
		kt_slot_set_users(slot, BIT(user));
		cond_resched();
	}
	if (batch->count)
		err = kt_batch_attach(batch);
	if (batch->count && !err) {
		list_add(&batch->node, &batches);
		return 0;
	}
	for (u32 i = 0; i < batch->count; i++)
		kt_slot_set_users(kt_slot_of(batch->sites[i]), 0);
	kt_ftrace_detach(&batch->probe.ftrace);
	kvfree(batch);
	return err;
}

/*
 * The kernel refuses a whole batch if a live patch, or a kprobe with a post_handler, has one of its
 * functions. All functions of that batch then have no users, and are left to the entry hook.
 */
static int kt_hook_add(struct kt_calls *calls, struct kt_function *functions, u32 count)
{
	u32 user = kt_wrapper_join(calls->recorder);
	int err = kt_add_batch(user, functions, count, true);
	struct kt_batch *batch;

	if (!err || err == -EOPNOTSUPP)
		err = kt_add_batch(user, functions, count, false);
	if (err && err != -EOPNOTSUPP)
		return err;
	for (u32 i = 0; i < count; i++) {
		struct kt_stub_slot *slot = kt_slot_if_wrapped(&functions[i]);

		if (slot && slot->users) {
			kt_slot_set_users(slot, slot->users | BIT(user));
		} else if (slot) {
			functions[i].flags &= ~KT_FUNC_WRAPPED;
			functions[i].flags |= KT_FUNC_NO_RETURN;
		}
	}
	list_for_each_entry(batch, &batches, node)
		kt_batch_choose_path(batch);
	return 0;
}

/* Drops the functions that have no users left, and frees the batch if those are all. */
static int kt_batch_narrow(struct kt_batch *batch)
{
	u32 kept = 0;
	int err;

	for (u32 i = 0; i < batch->count; i++) {
		if (!kt_slot_of(batch->sites[i])->users)
			continue;
		swap(batch->sites[kept], batch->sites[i]);
		kept++;
	}
	if (kept == batch->count)
		return 0;
	if (!kept) {
		list_del(&batch->node);
		WRITE_ONCE(batch->probe.recorder, NULL);
		if (kt_ftrace_detach(&batch->probe.ftrace))
			kvfree(batch);
		return 0;
	}
	err = kt_ftrace_remove_sites(&batch->probe.ftrace, batch->sites + kept,
				     batch->count - kept);
	if (!err)
		batch->count = kept;
	return err;
}

/*
 * A function without users must leave its batch, or it would be added to a second one. If the kernel
 * has no memory for the narrower filter, we can only try again.
 */
static int kt_batches_narrow(void)
{
	struct kt_batch *batch, *next;
	int err = 0;

	list_for_each_entry_safe(batch, next, &batches, node) {
		int result;

		while ((result = kt_batch_narrow(batch)) == -ENOMEM)
			msleep(NARROW_RETRY_MS);
		if (result)
			err = result;
	}
	list_for_each_entry(batch, &batches, node)
		kt_batch_choose_path(batch);
	return err;
}

static int kt_hook_remove(struct kt_calls *calls, const struct kt_function *functions, u32 count)
{
	int user = kt_user_of(calls->recorder), err;

	for (u32 i = 0; i < count; i++) {
		struct kt_stub_slot *slot = kt_slot_if_wrapped(&functions[i]);

		if (slot)
			kt_slot_set_users(slot, slot->users & ~BIT(user));
	}
	err = kt_batches_narrow();
	if (err)
		return err;
	for (u32 i = 0; i < count; i++) {
		struct kt_stub_slot *slot = kt_slot_if_wrapped(&functions[i]);

		if (slot && !slot->users)
			kt_stub_vacate(slot);
	}
	return 0;
}

static void kt_hook_clear(struct kt_calls *calls)
{
	int user = kt_user_of(calls->recorder);

	if (user < 0)
		return;
	for (struct kt_stub_slot *slot = kt_stubs.slots; slot < kt_stubs.slots + KT_NR_STUBS;
	     slot++) {
		if (slot->users & BIT(user))
			kt_slot_set_users(slot, slot->users & ~BIT(user));
	}
	kt_batches_narrow();
	kt_rings_wait_for_writers();
	WRITE_ONCE(kt_wrapper_users[user], NULL);
	kt_recorder_replaces_callers(calls->recorder, KT_BY_WRAPPER, false);
}

const struct kt_hook kt_wrapper_hook = {
	.add = kt_hook_add,
	.remove = kt_hook_remove,
	.clear = kt_hook_clear,
};
