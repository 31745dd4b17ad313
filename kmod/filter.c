// SPDX-License-Identifier: GPL-2.0-only
/* The process filter: one bit for each process number. */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/threads.h>

#include "area.h"
#include "desc.h"
#include "filter.h"

DEFINE_STATIC_KEY_FALSE(kt_filtering);
DEFINE_STATIC_KEY_FALSE(kt_hiding);
unsigned long *kt_chosen_pids __read_mostly;
unsigned long *kt_hidden_pids __read_mostly;
bool kt_choosing __read_mostly;
bool kt_choosing_interrupts __read_mostly;

/* One for each descriptor that asked. A child that inherits it can keep it past the exit. */
struct kt_reader {
	struct list_head node;
	struct pid *process;
};

static LIST_HEAD(readers);

/* Orders a fork's verdict on its child against kt_filter_apply()'s. */
static DEFINE_RAW_SPINLOCK(kt_filter_lock);
static bool inherit;

int kt_filter_init(void)
{
	kt_chosen_pids = kvcalloc(2 * BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long), KT_GFP);
	if (!kt_chosen_pids)
		return -ENOMEM;
	kt_hidden_pids = kt_chosen_pids + BITS_TO_LONGS(PID_MAX_LIMIT);
	return 0;
}

void kt_filter_exit(void)
{
	kvfree(kt_chosen_pids);
}

/* The numbers are the caller's. A thread's number stands for its process. */
int kt_processes_get(struct kt_processes *processes, const u32 *pids, u32 count)
{
	rcu_read_lock();
	for (processes->count = 0; processes->count < count;) {
		struct task_struct *task;
		struct pid *pid;

		task = pid_task(find_vpid(pids[processes->count]), PIDTYPE_PID);
		pid = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
		if (!pid)
			break;
		processes->pids[processes->count++] = pid;
	}
	rcu_read_unlock();

	if (processes->count == count)
		return 0;
	kt_processes_put(processes);
	return -ESRCH;
}

void kt_processes_copy(struct kt_processes *to, const struct kt_processes *from)
{
	*to = *from;
	for (u32 i = 0; i < to->count; i++)
		get_pid(to->pids[i]);
}

void kt_processes_put(struct kt_processes *processes)
{
	while (processes->count)
		put_pid(processes->pids[--processes->count]);
}

void kt_processes_number(const struct kt_processes *processes, struct pid_namespace *ns,
			 u32 pids[KT_MAX_PIDS])
{
	for (u32 i = 0; i < KT_MAX_PIDS; i++)
		pids[i] = i < processes->count ? pid_nr_ns(processes->pids[i], ns) : 0;
}

static bool kt_processes_hold(const struct kt_processes *processes, struct task_struct *task)
{
	for (u32 i = 0; i < processes->count; i++) {
		if (processes->pids[i] == task_tgid(task))
			return true;
	}
	return false;
}

/* The list of processes is in the order of their forks, so the parent has been decided. */
static bool kt_filter_covers(const struct kt_processes *processes, struct task_struct *task)
{
	return kt_processes_hold(processes, task) ||
	       (inherit && pid_alive(task) &&
		test_bit(rcu_dereference(task->real_parent)->tgid, kt_chosen_pids));
}

bool kt_filter_has_readers(void)
{
	return !list_empty(&readers);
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
	if (hiding || kt_choosing)
		static_branch_enable(&kt_filtering);
	else
		static_branch_disable(&kt_filtering);
	if (!hiding && kt_choosing)
		static_branch_disable(&kt_hiding);
}

/* Hides the process with this number if it is a living reader, and shows it otherwise. */
static void kt_filter_update_hidden(pid_t number)
{
	const struct kt_reader *reader;
	bool hidden = false;

	list_for_each_entry(reader, &readers, node) {
		if (pid_nr(reader->process) == number &&
		    pid_has_task(reader->process, PIDTYPE_TGID))
			hidden = true;
	}
	assign_bit(number, kt_hidden_pids, hidden);
}

/* While tracing was off, a dead reader's number may have passed to another process unseen. */
static void kt_filter_forget_dead_readers(void)
{
	const struct kt_reader *reader;

	list_for_each_entry(reader, &readers, node)
		kt_filter_update_hidden(pid_nr(reader->process));
}

struct kt_reader *kt_filter_add_reader(void)
{
	struct kt_reader *reader = kmalloc(sizeof(*reader), KT_GFP);

	lockdep_assert_held(&kt_lock);
	if (!reader)
		return NULL;
	reader->process = get_pid(task_tgid(current));
	list_add(&reader->node, &readers);
	set_bit(current->tgid, kt_hidden_pids);
	if (kt_state() == KT_STATE_ON)
		kt_desc->trace.reader_hidden = 1;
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

/*
 * Decides for each living process; forks must already reach kt_filter_fork(),
 * which decides for each later one. The bits of the dead are never asked for.
 */
void kt_filter_apply(const struct kt_processes *processes, bool children)
{
	struct task_struct *task;
	u32 live = 0;

	kt_filter_forget_dead_readers();
	WRITE_ONCE(inherit, children);
	rcu_read_lock();
	for_each_process(task) {
		raw_spin_lock(&kt_filter_lock);
		assign_bit(task->tgid, kt_chosen_pids, kt_filter_covers(processes, task));
		raw_spin_unlock(&kt_filter_lock);
		live += kt_processes_hold(processes, task);
	}
	rcu_read_unlock();

	kt_desc->status.live_pids = live;
	WRITE_ONCE(kt_choosing, processes->count);
	kt_filter_set_keys();
}

void kt_filter_fork(const struct task_struct *child)
{
	if (child->pid != child->tgid)
		return;
	clear_bit(child->tgid, kt_hidden_pids);
	raw_spin_lock(&kt_filter_lock);
	assign_bit(child->tgid, kt_chosen_pids,
		   READ_ONCE(inherit) && test_bit(current->tgid, kt_chosen_pids));
	raw_spin_unlock(&kt_filter_lock);
}
