// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/threads.h>

#include "base/area.h"
#include "base/lock.h"
#include "record/filter.h"

/*
 * There is one reader for each open file that has used KT_IOC_HIDE. If a child inherits the file,
 * the structure outlives @process.
 */
struct kt_reader {
	struct list_head node;
	struct pid *process;
};

DEFINE_STATIC_KEY_FALSE(kt_filtering);
DEFINE_STATIC_KEY_FALSE(kt_hiding);

struct kt_filter kt_filter = {
	.lock = __RAW_SPIN_LOCK_UNLOCKED(kt_filter.lock),
	.readers = LIST_HEAD_INIT(kt_filter.readers),
};

int kt_filter_init(void)
{
	kt_filter.traced = kvcalloc(2 * BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long), KT_GFP);
	if (!kt_filter.traced)
		return -ENOMEM;
	kt_filter.hidden = kt_filter.traced + BITS_TO_LONGS(PID_MAX_LIMIT);
	return 0;
}

void kt_filter_exit(void)
{
	kvfree(kt_filter.traced);
}

/* The kernel lists processes in the order of their forks, so the parent's bit is already set. */
static bool kt_filter_covers(const struct kt_processes *processes, struct task_struct *task)
{
	return kt_processes_contain(processes, task) ||
	       (kt_filter.inherit && pid_alive(task) &&
		test_bit(rcu_dereference(task->real_parent)->tgid, kt_filter.traced));
}

bool kt_filter_has_readers(void)
{
	return !list_empty(&kt_filter.readers);
}

/*
 * A hook tests the two keys separately, and may be preempted in between. So
 * kt_hiding is disabled only while a PID filter is active. Otherwise that hook
 * would go on to test an empty bitmap, and drop its call.
 */
static void kt_filter_set_keys(void)
{
	bool hiding = kt_filter_has_readers();

	if (hiding)
		static_branch_enable(&kt_hiding);
	if (hiding || kt_filter.by_pid)
		static_branch_enable(&kt_filtering);
	else
		static_branch_disable(&kt_filtering);
	if (!hiding && kt_filter.by_pid)
		static_branch_disable(&kt_hiding);
}

/* Hides the process with this number if it is a living reader, and shows it otherwise. */
static void kt_filter_update_hidden(pid_t number)
{
	const struct kt_reader *reader;
	bool hidden = false;

	list_for_each_entry(reader, &kt_filter.readers, node) {
		if (pid_nr(reader->process) == number &&
		    pid_has_task(reader->process, PIDTYPE_TGID))
			hidden = true;
	}
	assign_bit(number, kt_filter.hidden, hidden);
}

/*
 * While tracing was off, a dead reader's number may have passed to another process unseen, so check
 * each reader again.
 */
static void kt_filter_forget_dead_readers(void)
{
	const struct kt_reader *reader;

	list_for_each_entry(reader, &kt_filter.readers, node)
		kt_filter_update_hidden(pid_nr(reader->process));
}

struct kt_reader *kt_filter_add_reader(void)
{
	struct kt_reader *reader = kmalloc(sizeof(*reader), KT_GFP);

	lockdep_assert_held(&kt_lock);
	if (!reader)
		return NULL;
	reader->process = get_pid(task_tgid(current));
	list_add(&reader->node, &kt_filter.readers);
	set_bit(current->tgid, kt_filter.hidden);
	kt_filter_set_keys();
	return reader;
}

void kt_filter_remove_reader(struct kt_reader *reader)
{
	lockdep_assert_held(&kt_lock);
	list_del(&reader->node);
	kt_filter_update_hidden(pid_nr(reader->process));
	kt_filter_set_keys();
	put_pid(reader->process);
	kfree(reader);
}

/* The bits of dead processes stay as they are, because nothing tests them. */
u32 kt_filter_apply(const struct kt_processes *processes, bool children)
{
	struct task_struct *task;
	u32 live = 0;

	lockdep_assert_held(&kt_lock);
	kt_filter_forget_dead_readers();
	WRITE_ONCE(kt_filter.inherit, children);
	rcu_read_lock();
	for_each_process(task) {
		raw_spin_lock(&kt_filter.lock);
		assign_bit(task->tgid, kt_filter.traced, kt_filter_covers(processes, task));
		raw_spin_unlock(&kt_filter.lock);
		if (kt_processes_contain(processes, task))
			live++;
	}
	rcu_read_unlock();

	WRITE_ONCE(kt_filter.by_pid, processes->count);
	kt_filter_set_keys();
	return live;
}

void kt_filter_fork(const struct task_struct *child)
{
	if (child->pid != child->tgid)
		return;
	clear_bit(child->tgid, kt_filter.hidden);
	raw_spin_lock(&kt_filter.lock);
	assign_bit(child->tgid, kt_filter.traced,
		   READ_ONCE(kt_filter.inherit) && test_bit(current->tgid, kt_filter.traced));
	raw_spin_unlock(&kt_filter.lock);
}
