// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "base/clock.h"
#include "base/clock_pairs.h"
#include "base/lock.h"
#include "record/recorder.h"
#include "ring/buffers.h"

struct kt_recorder kt_recorder __read_mostly;

static void kt_recorder_publish(enum kt_state state)
{
	kt_desc_publish_state(state, kt_recorder.unread, &kt_recorder.ending);
}

void kt_recorder_reset(const struct kt_settings *settings, bool traps)
{
	lockdep_assert_held(&kt_lock);
	kt_recorder.settings = *settings;
	kt_recorder.settings.args = min_t(u32, settings->args, KT_ARCH_ARGS);
	kt_recorder.settings.clock = kt_clock.id;
	kt_recorder.ending = (struct kt_ending){};
	kt_recorder.unread = false;
	kt_recorder.tested = false;
	kt_desc_publish_tested(false);
	kt_recorder_publish(KT_STATE_OFF);
	/*
	 * Finding a trap's registers calls functions that may be traced. Only the slow writer
	 * detects such recursion, and leaves those calls out.
	 */
	assign_bit(KT_SLOW_FOR_SETTINGS, &kt_slow_path, settings->nr_globals || traps);
}

void kt_recorder_start(void)
{
	lockdep_assert_held(&kt_lock);
	kt_recorder.ending = (struct kt_ending){};
	kt_recorder.unread = false;
	/*
	 * Writers load ring->head before they test the state. Wait for them, so that none sees
	 * KT_STATE_ON while it holds a stale head.
	 */
	kt_rings_wait_for_writers();
	/* Publish first, because a freeze may publish its own state as soon as recording is on. */
	kt_recorder_publish(KT_STATE_ON);
	/* Pairs with the cmpxchg() in kt_freeze_begin(). */
	smp_store_release(&kt_recorder.state, KT_STATE_ON);
}

void kt_recorder_stop(void)
{
	/*
	 * From the xchg() on, a call may return unrecorded, well before the wait is over. So take
	 * the time first.
	 */
	u64 last_open_time = kt_clock_now();
	u32 was = xchg(&kt_recorder.state, KT_STATE_OFF);

	lockdep_assert_held(&kt_lock);
	/* This also waits for a freeze that is in progress, which runs with interrupts masked. */
	kt_rings_wait_for_writers();
	if (was == KT_STATE_ON) {
		kt_recorder.ending.last_open_time = last_open_time;
		kt_recorder.ending.time = kt_clock_now();
		kt_recorder.ending.reason = KT_END_HALT;
		kt_clock_pairs_note_end(kt_recorder.ending.time);
	}
	kt_recorder_publish(KT_STATE_OFF);
}

int kt_recorder_mark_read(u64 end_time)
{
	enum kt_state state = kt_state();

	lockdep_assert_held(&kt_lock);
	/* The freeze may still be in progress on another CPU, and not have set its time yet. */
	if (state == KT_STATE_FROZEN)
		kt_rings_wait_for_writers();
	if (state == KT_STATE_ON || end_time != kt_recorder.ending.time)
		return -ESTALE;
	WRITE_ONCE(kt_recorder.unread, false);
	kt_recorder_publish(state);
	return 0;
}

bool kt_freeze_begin(void)
{
	return cmpxchg(&kt_recorder.state, KT_STATE_ON, KT_STATE_FROZEN) == KT_STATE_ON;
}

void kt_freeze_end(enum kt_end reason, unsigned long function)
{
	struct kt_ending *ending = &kt_recorder.ending;

	ending->time = kt_clock_now();
	ending->function = function;
	ending->cpu = raw_smp_processor_id();
	ending->reason = reason;
	kt_clock_pairs_note_end(ending->time);
	WRITE_ONCE(kt_recorder.unread, true);
	kt_recorder_publish(KT_STATE_FROZEN);
}

/* The kernel may be crashing, so @task is read without trusting the pointer. */
static void kt_name_subject(const struct task_struct *task, unsigned long addr)
{
	struct kt_subject subject = { .addr = addr };

	if (!task || get_kernel_nofault(subject.tid, (const u32 *)&task->pid) ||
	    get_kernel_nofault(subject.pid, (const u32 *)&task->tgid) ||
	    copy_from_kernel_nofault(subject.comm, task->comm, sizeof(subject.comm) - 1))
		return;
	kt_recorder.ending.subject = subject;
}

void kt_freeze(enum kt_end reason, unsigned long function, const struct task_struct *subject,
	       unsigned long addr)
{
	unsigned long flags;
	u64 before;

	/* With interrupts masked, kt_rings_wait_for_writers() waits for us too. */
	raw_local_irq_save(flags);
	/*
	 * Once the trace is frozen, calls on other CPUs return unrecorded. So take the time first.
	 */
	before = kt_state() == KT_STATE_ON ? kt_clock_now() : 0;
	if (kt_freeze_begin()) {
		kt_recorder.ending.last_open_time = before;
		kt_name_subject(subject, addr);
		kt_freeze_end(reason, function);
	}
	raw_local_irq_restore(flags);
}
