// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "base/lock.h"
#include "compat/compat.h"
#include "record/recorder.h"
#include "ring/ring.h"

HLIST_HEAD(kt_recorders);

static void kt_recorders_choose_writers(void)
{
	struct kt_recorder *recorder, *other;

	lockdep_assert_held(&kt_lock);
	kt_for_each_recorder(recorder) {
		bool slow = false;

		kt_for_each_recorder(other) {
			if (other != recorder && other->replaces_callers)
				slow = true;
		}
		assign_bit(KT_SLOW_FOR_OTHERS, &recorder->clock.slow_path, slow);
	}
}

static void kt_note_other_wrappers(struct kt_recorder *recorder)
{
	struct kt_recorder *other;

	kt_for_each_recorder(other) {
		if (other != recorder && test_bit(KT_BY_WRAPPER, &other->replaces_callers)) {
			recorder->others_wrapped = true;
			kt_desc_publish_others_wrapped(recorder->desc);
		}
	}
}

void kt_recorder_replaces_callers(struct kt_recorder *recorder, enum kt_replacer by, bool replaces)
{
	struct kt_recorder *other;

	__assign_bit(by, &recorder->replaces_callers, replaces);
	kt_recorders_choose_writers();
	kt_for_each_recorder(other) {
		if (kt_state(other) == KT_STATE_ON)
			kt_note_other_wrappers(other);
	}
}

int kt_recorder_init(struct kt_recorder *recorder)
{
	int err = -ENOMEM;

	lockdep_assert_held(&kt_lock);
	recorder->desc = kt_desc_create();
	recorder->missed = alloc_percpu_gfp(struct kt_misses, KT_GFP);
	if (!recorder->desc || !recorder->missed)
		goto free;
	err = kt_filter_init(&recorder->filter);
	if (err)
		goto free;
	err = kt_rings_init(&recorder->rings, recorder->desc);
	if (err)
		goto exit_filter;
	kt_clock_init(&recorder->clock, recorder->desc);
	kt_tasks_init(&recorder->tasks, recorder->desc, &recorder->clock);
	kt_desc_publish_region(recorder->desc, KT_REGION_INCIDENTS, recorder->incidents.latest,
			       sizeof(recorder->incidents.latest));
	hlist_add_head_rcu(&recorder->node, &kt_recorders);
	kt_recorders_choose_writers();
	return 0;

exit_filter:
	kt_filter_exit(&recorder->filter);
free:
	free_percpu(recorder->missed);
	kt_desc_destroy(recorder->desc);
	return err;
}

void kt_recorder_exit(struct kt_recorder *recorder)
{
	lockdep_assert_held(&kt_lock);
	hlist_del_rcu(&recorder->node);
	kt_rings_wait_for_writers();
	synchronize_rcu();
	kt_rings_exit(&recorder->rings);
	kt_filter_exit(&recorder->filter);
	free_percpu(recorder->missed);
	kt_desc_destroy(recorder->desc);
}

static void kt_recorder_publish(struct kt_recorder *recorder, enum kt_state state)
{
	kt_desc_publish_state(recorder->desc, state, recorder->unread, &recorder->ending);
}

void kt_recorder_reset(struct kt_recorder *recorder, const struct kt_settings *settings)
{
	lockdep_assert_held(&kt_lock);
	kt_clock_reset(&recorder->clock, settings->clock);
	recorder->settings = *settings;
	recorder->settings.args = min_t(u32, settings->args, KT_ARCH_ARGS);
	recorder->settings.clock = recorder->clock.id;
	kt_globals_locate(recorder->globals, settings);
	recorder->call_step = kt_ring_step(KT_RECORD_CALL, kt_call_size(kt_system(), settings));
	memset(&recorder->incidents, 0, sizeof(recorder->incidents));
	recorder->ending = (struct kt_ending){};
	recorder->unread = false;
	recorder->tested = false;
	recorder->others_wrapped = false;
	kt_desc_publish_tested(recorder->desc, false);
	kt_recorder_publish(recorder, KT_STATE_OFF);
	assign_bit(KT_SLOW_FOR_SETTINGS, &recorder->clock.slow_path, settings->nr_globals);
}

void kt_recorder_start(struct kt_recorder *recorder)
{
	lockdep_assert_held(&kt_lock);
	recorder->ending = (struct kt_ending){};
	recorder->unread = false;
	kt_note_other_wrappers(recorder);
	/*
	 * Writers load ring->head before they test the state. Wait for them, so that none sees
	 * KT_STATE_ON while it holds a stale head.
	 */
	kt_rings_wait_for_writers();
	/* Publish first, because a freeze may publish its own state as soon as recording is on. */
	kt_recorder_publish(recorder, KT_STATE_ON);
	/* Pairs with the cmpxchg() in kt_freeze_begin(). */
	smp_store_release(&recorder->state, KT_STATE_ON);
}

void kt_recorder_stop(struct kt_recorder *recorder)
{
	/*
	 * From the xchg() on, a call may return unrecorded, well before the wait is over. So take
	 * the time first.
	 */
	u64 last_open_time = kt_clock_now(&recorder->clock);
	u32 was = xchg(&recorder->state, KT_STATE_OFF);

	lockdep_assert_held(&kt_lock);
	/* This also waits for a freeze that is in progress, which runs with interrupts masked. */
	kt_rings_wait_for_writers();
	if (was == KT_STATE_ON) {
		recorder->ending.last_open_time = last_open_time;
		recorder->ending.time = kt_clock_now(&recorder->clock);
		recorder->ending.reason = KT_END_HALT;
		kt_clock_pairs_note_end(&recorder->clock, recorder->ending.time);
	}
	kt_recorder_publish(recorder, KT_STATE_OFF);
}

int kt_recorder_mark_read(struct kt_recorder *recorder, u64 end_time)
{
	enum kt_state state = kt_state(recorder);

	lockdep_assert_held(&kt_lock);
	/* The freeze may still be in progress on another CPU, and not have set its time yet. */
	if (state == KT_STATE_FROZEN)
		kt_rings_wait_for_writers();
	if (state == KT_STATE_ON || end_time != recorder->ending.time)
		return -ESTALE;
	WRITE_ONCE(recorder->unread, false);
	kt_recorder_publish(recorder, state);
	return 0;
}

bool kt_freeze_begin(struct kt_recorder *recorder)
{
	return cmpxchg(&recorder->state, KT_STATE_ON, KT_STATE_FROZEN) == KT_STATE_ON;
}

void kt_freeze_end(struct kt_recorder *recorder, enum kt_end reason, unsigned long function)
{
	struct kt_ending *ending = &recorder->ending;

	ending->time = kt_clock_now(&recorder->clock);
	ending->function = function;
	ending->cpu = raw_smp_processor_id();
	ending->reason = reason;
	kt_clock_pairs_note_end(&recorder->clock, ending->time);
	WRITE_ONCE(recorder->unread, true);
	kt_recorder_publish(recorder, KT_STATE_FROZEN);
}

/* The kernel may be crashing, so @task is read without trusting the pointer. */
static void kt_name_subject(struct kt_recorder *recorder, const struct task_struct *task,
			    unsigned long addr)
{
	struct kt_subject subject = { .addr = addr };

	if (!task || get_kernel_nofault(subject.tid, (const u32 *)&task->pid) ||
	    get_kernel_nofault(subject.pid, (const u32 *)&task->tgid) ||
	    copy_from_kernel_nofault(subject.comm, task->comm, sizeof(subject.comm) - 1))
		return;
	recorder->ending.subject = subject;
}

/* Once the trace is frozen, calls on other CPUs return unrecorded. So this takes the time first. */
static bool kt_freeze_begin_for_event(struct kt_recorder *recorder)
{
	u64 before = kt_state(recorder) == KT_STATE_ON ? kt_clock_now(&recorder->clock) : 0;

	if (!kt_freeze_begin(recorder))
		return false;
	recorder->ending.last_open_time = before;
	return true;
}

void kt_freeze(struct kt_recorder *recorder, enum kt_end reason)
{
	unsigned long flags;

	/* With interrupts masked, kt_rings_wait_for_writers() waits for us too. */
	raw_local_irq_save(flags);
	if (kt_freeze_begin_for_event(recorder))
		kt_freeze_end(recorder, reason, 0);
	raw_local_irq_restore(flags);
}

/* All sessions stop first, so that none records the calls that end the freeze of another. */
void kt_freeze_all(enum kt_end reason, unsigned long function, const struct task_struct *subject,
		   unsigned long addr)
{
	struct kt_recorder *recorder, *frozen[KT_MAX_SESSIONS] __uninitialized;
	unsigned long flags;
	u32 count = 0;

	raw_local_irq_save(flags);
	kt_for_each_recorder(recorder) {
		if (BIT(reason) & KT_STOP_ON_ALL & ~READ_ONCE(recorder->stop_on))
			continue;
		if (count < ARRAY_SIZE(frozen) && kt_freeze_begin_for_event(recorder))
			frozen[count++] = recorder;
	}
	for (u32 i = 0; i < count; i++) {
		kt_name_subject(frozen[i], subject, addr);
		kt_freeze_end(frozen[i], reason, function);
	}
	raw_local_irq_restore(flags);
}
