// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names and namespace ids of threads, kept beside the rings so that a
 * record needs only two numbers. A living thread's entry is never given up.
 * Outdated entries are, oldest first, so a name can go missing but is never
 * replaced by a wrong one.
 */
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "area.h"
#include "clock.h"
#include "filter.h"
#include "tasks.h"

#define HASH_BITS_USED 12
#define MIN_SPARE_ENTRIES 8192
#define MAX_SPARE_ENTRIES 131072
#define RECORDS_PER_ENTRY 8

/* An entry is in one of two lists: a hash bucket's, or the outdated ones'. */
struct kt_task_link {
	struct list_head node;
	struct list_head exiting; /* empty unless the thread may still be in do_exit() */
	const struct task_struct *owner; /* compared, never followed */
	u64 start_time; /* the owner's, to tell it from a later task at the same address */
	u32 scan;
};

/* With CONFIG_PROVE_RCU_LIST, the kernel's own names tasklist_lock, which is not exported. */
#define kt_for_each_thread(process, thread) \
	list_for_each_entry_rcu(thread, &(process)->signal->thread_head, thread_node)

struct kt_task_table {
	struct kt_task *entries;
	struct kt_task_link *links;
	u32 capacity;
	u32 used;
	u32 scan;
	u64 last_born;
	struct list_head outdated;
	struct list_head exiting;
	struct list_head buckets[1 << HASH_BITS_USED];
};

static DEFINE_RAW_SPINLOCK(kt_tasks_lock);
static struct kt_task_table *tasks;
static bool following;

struct kt_task_table *kt_task_table_create(u32 records)
{
	struct task_struct *process, *thread;
	struct kt_task_table *table;

	table = kvzalloc(sizeof(*table), KT_GFP);
	if (!table)
		return NULL;
	table->capacity = clamp_t(u64, (u64)records * num_online_cpus() / RECORDS_PER_ENTRY,
				  MIN_SPARE_ENTRIES, MAX_SPARE_ENTRIES);
	rcu_read_lock();
	for_each_process(process) {
		kt_for_each_thread(process, thread)
			table->capacity += 2;
	}
	rcu_read_unlock();

	table->entries = kvcalloc(table->capacity, sizeof(*table->entries), KT_GFP);
	table->links = kvcalloc(table->capacity, sizeof(*table->links), KT_GFP);
	if (table->entries && table->links)
		return table;
	kt_task_table_destroy(table);
	return NULL;
}

void kt_task_table_destroy(struct kt_task_table *table)
{
	if (!table)
		return;
	kvfree(table->links);
	kvfree(table->entries);
	kvfree(table);
}

void kt_tasks_replace(struct kt_task_table *table)
{
	kt_desc_publish(KT_REGION_TASKS, NULL, 0);
	swap(tasks, table);
	kt_task_table_destroy(table);
}

void kt_tasks_wipe(void)
{
	if (!tasks)
		return;
	tasks->used = 0;
	tasks->last_born = 0;
	INIT_LIST_HEAD(&tasks->exiting);
	INIT_LIST_HEAD(&tasks->outdated);
	for (size_t i = 0; i < ARRAY_SIZE(tasks->buckets); i++)
		INIT_LIST_HEAD(&tasks->buckets[i]);
	kt_desc_publish(KT_REGION_TASKS, tasks->entries, 0);
}

static struct list_head *kt_task_bucket(const struct task_struct *task)
{
	return &tasks->buckets[hash_ptr(task, HASH_BITS_USED)];
}

static struct kt_task_link *kt_task_find(const struct task_struct *task)
{
	struct kt_task_link *link;

	list_for_each_entry(link, kt_task_bucket(task), node) {
		if (link->owner == task)
			return link;
	}
	return NULL;
}

static struct kt_task *kt_task_entry(const struct kt_task_link *link)
{
	return &tasks->entries[link - tasks->links];
}

static bool kt_task_is_outdated(const struct kt_task_link *link)
{
	return kt_task_entry(link)->outdated;
}

static void kt_task_outdate(struct kt_task_link *link)
{
	kt_task_entry(link)->outdated = kt_clock_now();
	kt_desc->trace.task_changes++;
	list_move_tail(&link->node, &tasks->outdated);
}

static void kt_task_begin_exit(struct kt_task_link *link)
{
	kt_task_outdate(link);
	list_add_tail(&link->exiting, &tasks->exiting);
}

static struct kt_task_link *kt_task_take_link(void)
{
	struct kt_task_link *link;

	if (tasks->used < tasks->capacity)
		return &tasks->links[tasks->used++];

	kt_desc->trace.lost_tasks++;
	link = list_first_entry_or_null(&tasks->outdated, struct kt_task_link, node);
	if (!link)
		return NULL;
	list_del(&link->node);
	list_del(&link->exiting);
	kt_desc->trace.evicted_until = kt_task_entry(link)->outdated;
	return link;
}

/* Fails for a task that has been reaped. */
static bool kt_task_describe(struct kt_task *entry, struct task_struct *task, const char *comm)
{
	struct pid *tid, *pid;

	*entry = (struct kt_task){};
	strscpy(entry->comm, comm, sizeof(entry->comm));
	entry->stack = (unsigned long)task_stack_page(task);
	entry->stack_size = THREAD_SIZE;

	rcu_read_lock();
	/* An execve() by another thread hands the leader's start time on to that thread. */
	if (pid_alive(task))
		entry->process = READ_ONCE(task->group_leader)->start_time;
	tid = READ_ONCE(task->thread_pid);
	pid = READ_ONCE(task->signal->pids[PIDTYPE_TGID]);
	for (u32 i = 0; tid && pid && i <= tid->level && i < KT_MAX_PID_LEVELS; i++) {
		entry->ids[i].ns = tid->numbers[i].ns->ns.inum;
		entry->ids[i].tid = tid->numbers[i].nr;
		entry->ids[i].pid = pid->numbers[i].nr;
	}
	rcu_read_unlock();
	return tid && pid;
}

static bool kt_task_is_unchanged(const struct kt_task *old, const struct kt_task *new)
{
	return !memcmp(old->comm, new->comm, sizeof(old->comm)) &&
	       !memcmp(old->ids, new->ids, sizeof(old->ids));
}

/* An exiting thread's entry has left the hash table, but the thread needs no second one. */
static bool kt_task_is_known_to_exit(const struct task_struct *task)
{
	const struct kt_task_link *link;

	list_for_each_entry(link, &tasks->exiting, exiting) {
		if (link->owner == task && link->start_time == task->start_time)
			return true;
	}
	return false;
}

static void kt_task_store(struct task_struct *task, struct kt_task *entry)
{
	struct kt_task_link *link = kt_task_find(task);

	/* Another task had this address, and exited while the trace was halted. */
	if (link && link->scan != tasks->scan && link->start_time != task->start_time) {
		kt_task_outdate(link);
		link = NULL;
	}
	if (!link && task->flags & PF_EXITING && kt_task_is_known_to_exit(task))
		return;
	if (link) {
		const struct kt_task *old = kt_task_entry(link);

		link->scan = tasks->scan;
		if (kt_task_is_unchanged(old, entry)) {
			/* It began to exit while the trace was halted. */
			if (task->flags & PF_EXITING)
				kt_task_begin_exit(link);
			return;
		}
		entry->born = old->born;
		if (old->ids[0].tid != entry->ids[0].tid)
			entry->former_tid = old->ids[0].tid;
		kt_task_outdate(link);
	}

	link = kt_task_take_link();
	if (!link)
		return;
	entry->since = kt_clock_now();
	if (!entry->born) {
		tasks->last_born = max(entry->since, tasks->last_born + 1);
		entry->born = tasks->last_born;
	}
	*kt_task_entry(link) = *entry;
	kt_desc->trace.task_changes++;
	link->owner = task;
	link->start_time = task->start_time;
	link->scan = tasks->scan;
	INIT_LIST_HEAD(&link->exiting);
	list_add(&link->node, kt_task_bucket(task));
	if (task->flags & PF_EXITING)
		kt_task_begin_exit(link);
	kt_desc_publish(KT_REGION_TASKS, tasks->entries, tasks->used * sizeof(*entry));
}

/* Later events must not push out the names of a frozen trace. */
static bool kt_tasks_wanted(void)
{
	return following && kt_state() != KT_STATE_FROZEN;
}

void kt_tasks_note(struct task_struct *task, const char *comm)
{
	struct kt_task entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&kt_tasks_lock, flags);
	if (kt_tasks_wanted() && kt_task_describe(&entry, task, comm))
		kt_task_store(task, &entry);
	raw_spin_unlock_irqrestore(&kt_tasks_lock, flags);
}

void kt_tasks_forked(struct task_struct *task)
{
	kt_filter_fork(task);
	kt_tasks_note(task, task->comm);
}

void kt_tasks_exited(const struct task_struct *task)
{
	struct kt_task_link *link;
	unsigned long flags;

	raw_spin_lock_irqsave(&kt_tasks_lock, flags);
	link = kt_tasks_wanted() ? kt_task_find(task) : NULL;
	if (link)
		kt_task_begin_exit(link);
	raw_spin_unlock_irqrestore(&kt_tasks_lock, flags);
}

/* The kernel tells of a new name before it sets it, so an entry as fresh as the scan stands. */
static void kt_tasks_scan(struct task_struct *task)
{
	const struct kt_task_link *link;
	struct kt_task entry;

	/* A zombie makes no more calls. */
	if (READ_ONCE(task->exit_state))
		return;
	raw_spin_lock_irq(&kt_tasks_lock);
	link = kt_task_find(task);
	if ((!link || link->scan != tasks->scan) && kt_task_describe(&entry, task, task->comm))
		kt_task_store(task, &entry);
	raw_spin_unlock_irq(&kt_tasks_lock);
}

/* Catches up with all that happened while nobody followed. */
void kt_tasks_follow(void)
{
	struct task_struct *process, *thread;

	raw_spin_lock_irq(&kt_tasks_lock);
	following = true;
	tasks->scan++;
	raw_spin_unlock_irq(&kt_tasks_lock);

	rcu_read_lock();
	for_each_process(process) {
		kt_for_each_thread(process, thread)
			kt_tasks_scan(thread);
	}
	rcu_read_unlock();

	for (u32 i = 0; i < READ_ONCE(tasks->used); i++) {
		struct kt_task_link *link = &tasks->links[i];

		raw_spin_lock_irq(&kt_tasks_lock);
		if (!kt_task_is_outdated(link) && link->scan != tasks->scan)
			kt_task_outdate(link);
		raw_spin_unlock_irq(&kt_tasks_lock);
	}
}

/* Under the RCU read lock. */
static bool kt_task_is_still_exiting(const struct kt_task_link *link)
{
	struct pid *pid = find_pid_ns(kt_task_entry(link)->ids[0].tid, &init_pid_ns);
	const struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	return task && task == link->owner && task->flags & PF_EXITING &&
	       !READ_ONCE(task->exit_state);
}

void kt_tasks_check_exits(void)
{
	struct kt_task_link *link;
	LIST_HEAD(unchecked);

	lockdep_assert_held(&kt_lock);
	if (!tasks)
		return;
	rcu_read_lock();
	raw_spin_lock_irq(&kt_tasks_lock);
	list_splice_init(&tasks->exiting, &unchecked);
	while ((link = list_first_entry_or_null(&unchecked, struct kt_task_link, exiting))) {
		list_del_init(&link->exiting);
		if (kt_task_is_still_exiting(link)) {
			kt_task_entry(link)->seen = kt_clock_now();
			kt_desc->trace.task_changes++;
			list_add_tail(&link->exiting, &tasks->exiting);
		}
		/* The list may be long, so let interrupts and forks in. */
		raw_spin_unlock_irq(&kt_tasks_lock);
		raw_spin_lock_irq(&kt_tasks_lock);
	}
	raw_spin_unlock_irq(&kt_tasks_lock);
	rcu_read_unlock();
}

void kt_tasks_unfollow(void)
{
	raw_spin_lock_irq(&kt_tasks_lock);
	following = false;
	raw_spin_unlock_irq(&kt_tasks_lock);
}

int kt_tasks_read(struct kt_task __user *to, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		struct kt_task entry;

		raw_spin_lock_irq(&kt_tasks_lock);
		entry = tasks->entries[i];
		raw_spin_unlock_irq(&kt_tasks_lock);
		if (copy_to_user(&to[i], &entry, sizeof(entry)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}
