// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/area.h"
#include "base/clock.h"
#include "base/desc.h"
#include "base/lock.h"
#include "meta/tasks.h"

#define HASH_BITS_USED 12
#define MIN_SPARE_ENTRIES 8192
#define MAX_SPARE_ENTRIES 131072
#define RECORDS_PER_ENTRY 8

/* The private part of an entry. @node is in a hash bucket, or else in the outdated list. */
struct kt_task_slot {
	struct list_head node;
	struct list_head exiting; /* empty unless the thread may still be in do_exit() */
	const struct task_struct *owner; /* only compared, never dereferenced */
	u64 start_time; /* of @owner, to tell that task from a later task at the same address */
	u32 scan; /* the last kt_tasks_start() at which the entry was current */
};

/*
 * With CONFIG_PROVE_RCU_LIST, for_each_thread() refers to tasklist_lock, which is not exported. So
 * the module has its own loop.
 */
#define kt_for_each_thread(process, thread) \
	list_for_each_entry_rcu(thread, &(process)->signal->thread_head, thread_node)

struct kt_task_table {
	struct kt_task *entries;
	struct kt_task_slot *slots;
	u32 capacity;
	u32 used;
	u32 scan;
	u64 last_born;
	struct list_head outdated;
	struct list_head exiting;
	struct list_head buckets[1 << HASH_BITS_USED];
};

void kt_tasks_init(struct kt_tasks *tasks, struct kt_desc *desc, struct kt_clock *clock)
{
	raw_spin_lock_init(&tasks->lock);
	tasks->desc = desc;
	tasks->clock = clock;
}

static void kt_tasks_publish_change(struct kt_tasks *tasks)
{
	kt_desc_publish_tasks(tasks->desc, ++tasks->changes, tasks->lost, tasks->evicted_until);
}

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

	table->entries = kt_table_alloc(array_size(table->capacity, sizeof(*table->entries)));
	table->slots = kvcalloc(table->capacity, sizeof(*table->slots), KT_GFP);
	if (table->entries && table->slots)
		return table;
	kt_task_table_destroy(table);
	return NULL;
}

void kt_task_table_destroy(struct kt_task_table *table)
{
	if (!table)
		return;
	kvfree(table->slots);
	kvfree(table->entries);
	kvfree(table);
}

void kt_tasks_replace(struct kt_tasks *tasks, struct kt_task_table *table)
{
	lockdep_assert_held(&kt_lock);
	kt_desc_publish_region(tasks->desc, KT_REGION_TASKS, NULL, 0);
	swap(tasks->table, table);
	kt_task_table_destroy(table);
}

void kt_tasks_wipe(struct kt_tasks *tasks)
{
	lockdep_assert_held(&kt_lock);
	tasks->lost = 0;
	tasks->evicted_until = 0;
	kt_tasks_publish_change(tasks);
	if (!tasks->table)
		return;
	tasks->table->used = 0;
	tasks->table->last_born = 0;
	INIT_LIST_HEAD(&tasks->table->exiting);
	INIT_LIST_HEAD(&tasks->table->outdated);
	for (size_t i = 0; i < ARRAY_SIZE(tasks->table->buckets); i++)
		INIT_LIST_HEAD(&tasks->table->buckets[i]);
	kt_desc_publish_region(tasks->desc, KT_REGION_TASKS, tasks->table->entries, 0);
}

static struct list_head *kt_task_bucket(struct kt_tasks *tasks, const struct task_struct *task)
{
	return &tasks->table->buckets[hash_ptr(task, HASH_BITS_USED)];
}

static struct kt_task_slot *kt_task_find(struct kt_tasks *tasks, const struct task_struct *task)
{
	struct kt_task_slot *slot;

	list_for_each_entry(slot, kt_task_bucket(tasks, task), node) {
		if (slot->owner == task)
			return slot;
	}
	return NULL;
}

static struct kt_task *kt_task_entry(struct kt_tasks *tasks, const struct kt_task_slot *slot)
{
	return &tasks->table->entries[slot - tasks->table->slots];
}

static bool kt_task_is_outdated(struct kt_tasks *tasks, const struct kt_task_slot *slot)
{
	return kt_task_entry(tasks, slot)->outdated;
}

static void kt_task_outdate(struct kt_tasks *tasks, struct kt_task_slot *slot)
{
	kt_task_entry(tasks, slot)->outdated = kt_clock_now(tasks->clock);
	kt_tasks_publish_change(tasks);
	list_move_tail(&slot->node, &tasks->table->outdated);
}

static void kt_task_begin_exit(struct kt_tasks *tasks, struct kt_task_slot *slot)
{
	kt_task_outdate(tasks, slot);
	list_add_tail(&slot->exiting, &tasks->table->exiting);
}

static struct kt_task_slot *kt_task_take_slot(struct kt_tasks *tasks)
{
	struct kt_task_slot *slot;

	if (tasks->table->used < tasks->table->capacity)
		return &tasks->table->slots[tasks->table->used++];

	tasks->lost++;
	kt_tasks_publish_change(tasks);
	slot = list_first_entry_or_null(&tasks->table->outdated, struct kt_task_slot, node);
	if (!slot)
		return NULL;
	list_del(&slot->node);
	list_del(&slot->exiting);
	tasks->evicted_until = kt_task_entry(tasks, slot)->outdated;
	kt_tasks_publish_change(tasks);
	return slot;
}

/* Returns false for a task that has been reaped, and so has no ids. */
static bool kt_task_describe(struct kt_task *entry, struct task_struct *task, const char *comm)
{
	struct pid *tid, *pid;

	*entry = (struct kt_task){};
	strscpy(entry->comm, comm, sizeof(entry->comm));
	entry->stack = (unsigned long)task_stack_page(task);
	entry->stack_size = THREAD_SIZE;

	rcu_read_lock();
	/*
	 * An execve() by another thread hands the leader's start time on to that thread, so this
	 * value identifies the process.
	 */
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
static bool kt_task_is_known_to_exit(struct kt_tasks *tasks, const struct task_struct *task)
{
	const struct kt_task_slot *slot;

	list_for_each_entry(slot, &tasks->table->exiting, exiting) {
		if (slot->owner == task && slot->start_time == task->start_time)
			return true;
	}
	return false;
}

static void kt_task_store(struct kt_tasks *tasks, struct task_struct *task, struct kt_task *entry)
{
	struct kt_task_slot *slot = kt_task_find(tasks, task);

	/* Another task had this address, and exited while the trace was halted. */
	if (slot && slot->scan != tasks->table->scan && slot->start_time != task->start_time) {
		kt_task_outdate(tasks, slot);
		slot = NULL;
	}
	if (!slot && task->flags & PF_EXITING && kt_task_is_known_to_exit(tasks, task))
		return;
	if (slot) {
		const struct kt_task *old = kt_task_entry(tasks, slot);

		slot->scan = tasks->table->scan;
		if (kt_task_is_unchanged(old, entry)) {
			/* The thread began to exit while the trace was halted. */
			if (task->flags & PF_EXITING)
				kt_task_begin_exit(tasks, slot);
			return;
		}
		entry->born = old->born;
		if (old->ids[0].tid != entry->ids[0].tid)
			entry->former_tid = old->ids[0].tid;
		kt_task_outdate(tasks, slot);
	}

	slot = kt_task_take_slot(tasks);
	if (!slot)
		return;
	entry->since = kt_clock_now(tasks->clock);
	if (!entry->born) {
		tasks->table->last_born = max(entry->since, tasks->table->last_born + 1);
		entry->born = tasks->table->last_born;
	}
	*kt_task_entry(tasks, slot) = *entry;
	kt_tasks_publish_change(tasks);
	slot->owner = task;
	slot->start_time = task->start_time;
	slot->scan = tasks->table->scan;
	INIT_LIST_HEAD(&slot->exiting);
	list_add(&slot->node, kt_task_bucket(tasks, task));
	if (task->flags & PF_EXITING)
		kt_task_begin_exit(tasks, slot);
	kt_desc_publish_region(tasks->desc, KT_REGION_TASKS, tasks->table->entries,
			       tasks->table->used * sizeof(*entry));
}

void kt_tasks_note(struct kt_tasks *tasks, struct task_struct *task, const char *comm)
{
	struct kt_task entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&tasks->lock, flags);
	if (tasks->tracking && kt_task_describe(&entry, task, comm))
		kt_task_store(tasks, task, &entry);
	raw_spin_unlock_irqrestore(&tasks->lock, flags);
}

void kt_tasks_note_exit(struct kt_tasks *tasks, const struct task_struct *task)
{
	struct kt_task_slot *slot;
	unsigned long flags;

	raw_spin_lock_irqsave(&tasks->lock, flags);
	slot = tasks->tracking ? kt_task_find(tasks, task) : NULL;
	if (slot)
		kt_task_begin_exit(tasks, slot);
	raw_spin_unlock_irqrestore(&tasks->lock, flags);
}

/*
 * The kernel reports a rename before it stores the new name. So an entry that an event has made
 * since this scan began is newer than task->comm, and must be left alone.
 */
static void kt_tasks_scan(struct kt_tasks *tasks, struct task_struct *task)
{
	const struct kt_task_slot *slot;
	struct kt_task entry;

	/* A zombie makes no more calls, so it needs no entry. */
	if (READ_ONCE(task->exit_state))
		return;
	raw_spin_lock_irq(&tasks->lock);
	slot = kt_task_find(tasks, task);
	if ((!slot || slot->scan != tasks->table->scan) &&
	    kt_task_describe(&entry, task, task->comm))
		kt_task_store(tasks, task, &entry);
	raw_spin_unlock_irq(&tasks->lock);
}

void kt_tasks_start(struct kt_tasks *tasks)
{
	struct task_struct *process, *thread;

	lockdep_assert_held(&kt_lock);
	raw_spin_lock_irq(&tasks->lock);
	tasks->tracking = true;
	tasks->table->scan++;
	raw_spin_unlock_irq(&tasks->lock);

	rcu_read_lock();
	for_each_process(process) {
		kt_for_each_thread(process, thread)
			kt_tasks_scan(tasks, thread);
	}
	rcu_read_unlock();

	for (u32 i = 0; i < READ_ONCE(tasks->table->used); i++) {
		struct kt_task_slot *slot = &tasks->table->slots[i];

		raw_spin_lock_irq(&tasks->lock);
		if (!kt_task_is_outdated(tasks, slot) && slot->scan != tasks->table->scan)
			kt_task_outdate(tasks, slot);
		raw_spin_unlock_irq(&tasks->lock);
	}
}

/* The caller holds the RCU read lock. */
static bool kt_task_is_still_exiting(struct kt_tasks *tasks, const struct kt_task_slot *slot)
{
	struct pid *pid = find_pid_ns(kt_task_entry(tasks, slot)->ids[0].tid, &init_pid_ns);
	const struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	return task && task == slot->owner && task->flags & PF_EXITING &&
	       !READ_ONCE(task->exit_state);
}

void kt_tasks_check_exits(struct kt_tasks *tasks)
{
	struct kt_task_slot *slot;
	LIST_HEAD(unchecked);

	lockdep_assert_held(&kt_lock);
	if (!tasks->table)
		return;
	rcu_read_lock();
	raw_spin_lock_irq(&tasks->lock);
	list_splice_init(&tasks->table->exiting, &unchecked);
	while ((slot = list_first_entry_or_null(&unchecked, struct kt_task_slot, exiting))) {
		list_del_init(&slot->exiting);
		if (kt_task_is_still_exiting(tasks, slot)) {
			kt_task_entry(tasks, slot)->seen = kt_clock_now(tasks->clock);
			kt_tasks_publish_change(tasks);
			list_add_tail(&slot->exiting, &tasks->table->exiting);
		}
		/* The list may be long, so let interrupts and forks in. */
		raw_spin_unlock_irq(&tasks->lock);
		raw_spin_lock_irq(&tasks->lock);
	}
	raw_spin_unlock_irq(&tasks->lock);
	rcu_read_unlock();
}

void kt_tasks_stop(struct kt_tasks *tasks)
{
	lockdep_assert_held(&kt_lock);
	raw_spin_lock_irq(&tasks->lock);
	tasks->tracking = false;
	raw_spin_unlock_irq(&tasks->lock);
}

int kt_tasks_read(struct kt_tasks *tasks, struct kt_task __user *to, u32 count)
{
	lockdep_assert_held(&kt_lock);
	for (u32 i = 0; i < count; i++) {
		struct kt_task entry;

		raw_spin_lock_irq(&tasks->lock);
		entry = tasks->table->entries[i];
		raw_spin_unlock_irq(&tasks->lock);
		if (copy_to_user(&to[i], &entry, sizeof(entry)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}
