// SPDX-License-Identifier: GPL-2.0-only
#include "report/hints.h"
#include "report/timeline.h"
#include "report/wait_columns.h"
#include "report/waits.h"
#include "report/wake_chains.h"

/* Text shows only so much. The other formats have every group. */
#define SHOWN_ROWS 12
#define SHOWN_CHAINS 3
#define SHOWN_FRAMES 4
/* So long a wait for a CPU is worth telling, however long other threads have slept. */
#define LONG_DELAY_NS (10 * 1000 * 1000ULL)

/* The waits of one thread, or those of them that have the same state, path and waker. */
struct kt_wait_group {
	const struct kt_waits *all;
	u32 thread; /* index in kt_waits.threads */
	u32 path; /* 0 for the first wait of a thread, whose beginning the trace lacks */
	u32 waker;
	u16 state;
	u64 count;
	u64 asleep;
	u64 runnable;
	u64 ran;
	const struct kt_wait *longest;
};

struct kt_waiter {
	struct kt_wait_group total;
	char task[KT_MAX_TEXT / 4]; /* such as "cat/412", with escapes */
	char comm[16];
	u32 tid; /* 0 in another namespace */
	u32 pid;
};

struct kt_waits {
	struct kt_printer *printer;
	struct kt_call_paths paths;
	KT_VEC(struct kt_waiter) threads;
	KT_VEC(struct kt_wait_group) groups;
	struct kt_map by_thread; /* both maps give an index plus 1 */
	struct kt_map by_key;
	u64 unsure;
	u64 notable_delay; /* a shorter time in the run queue does not make a wait telling */
};

enum { PID, TID, COMM, COUNT, SLEEP, RUNQ, RUN, MAX, STATE, TASK, WAKER, PATH, CALLERS, COLUMNS };

static bool kt_get_of_thread(void *data, u32 column, struct kt_cell *cell)
{
	const struct kt_wait_group *group = data;
	const struct kt_waiter *thread = &group->all->threads.items[group->thread];

	if (column == COMM)
		return kt_cell_text(cell, thread->comm, strnlen(thread->comm, sizeof(thread->comm)),
				    false);
	if (column != TASK)
		return thread->tid &&
		       kt_cell_number(cell, column == PID ? thread->pid : thread->tid);
	kt_cell_text(cell, thread->task, strlen(thread->task), false);
	cell->escaped = true;
	return true;
}

static bool kt_get_amount(void *data, u32 column, struct kt_cell *cell)
{
	const struct kt_wait_group *group = data;

	switch (column) {
	case COUNT:
		return kt_cell_number(cell, group->count);
	case SLEEP:
		return kt_cell_number(cell, group->asleep);
	case RUNQ:
		return kt_cell_number(cell, group->runnable);
	case RUN:
		return !group->all->printer->schedule.by_scope && kt_cell_number(cell, group->ran);
	default:
		return group->longest && kt_cell_number(cell, kt_wait_length(group->longest));
	}
}

static bool kt_get_of_place(void *data, u32 column, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);
	const struct kt_wait_group *group = data;
	const char *waker = kt_waker_name(&group->all->printer->schedule, group->waker);

	if (column == WAKER)
		return waker && kt_cell_text(cell, waker, strlen(waker), false);
	if (!group->path)
		return false;
	if (column == STATE)
		return kt_cell_word(cell, kt_state_name(group->state));
	if (column == PATH)
		kt_append_path(&text, &group->all->paths, group->path);
	else
		kt_append_callers(&text, &group->all->paths, group->path, SHOWN_FRAMES);
	return kt_cell_built(cell, &text);
}

static const struct kt_column columns[COLUMNS] = {
	[PID] = KT_COLUMN(kt_get_of_thread, "PID", UNSIGNED, 5, PID),
	[TID] = KT_COLUMN(kt_get_of_thread, "TID", UNSIGNED, 5, TID),
	[COMM] = KT_COLUMN(kt_get_of_thread, "Comm", TEXT, -15, COMM),
	[COUNT] = KT_COLUMN(kt_get_amount, "Waits", UNSIGNED, 6, COUNT),
	[SLEEP] = KT_COLUMN(kt_get_amount, "SleepUSec", MICRO, 12, SLEEP),
	[RUNQ] = KT_COLUMN(kt_get_amount, "RunqUSec", MICRO, 11, RUNQ),
	[RUN] = KT_COLUMN(kt_get_amount, "RunUSec", MICRO, 11, RUN),
	[MAX] = KT_COLUMN(kt_get_amount, "MaxUSec", MICRO, 12, MAX),
	[STATE] = KT_COLUMN(kt_get_of_place, "State", TEXT, -5, STATE),
	[TASK] = KT_COLUMN(kt_get_of_thread, "Thread", TEXT, -20, TASK),
	[WAKER] = KT_COLUMN(kt_get_of_place, "Waker", TEXT, -22, WAKER),
	[PATH] = KT_COLUMN(kt_get_of_place, "Path", TEXT, -4, PATH),
	[CALLERS] = KT_COLUMN(kt_get_of_place, "Where", PHRASE, -5, CALLERS),
};

/* A thread goes by the name that it had at its last switch. */
static u32 kt_waiter_of_row(struct kt_waits *waits, struct kt_row *row)
{
	const struct kt_thread *entry = kt_record_thread(row->record);
	u64 ids = kt_field(row->record, KT_FIELD_IDS);
	u64 *number = kt_map_at(&waits->by_thread, kt_key_of_pair(ids, entry ? entry->born : 0));
	struct kt_waiter *thread;
	struct kt_builder task;

	if (!*number) {
		kt_vec_push(&waits->threads,
			    (struct kt_waiter){ .total = { waits, waits->threads.count } });
		*number = waits->threads.count;
	}
	thread = &waits->threads.items[*number - 1];
	task = kt_builder_on(thread->task, sizeof(thread->task) - 1);
	kt_append_task(&task, row);
	*task.end = 0;
	if (entry)
		memcpy(thread->comm, entry->comm, sizeof(thread->comm));
	kt_translate_ids(row->capture, ids, row->record->time, &thread->tid, &thread->pid);
	return *number - 1;
}

static void kt_add_to_group(struct kt_wait_group *group, const struct kt_wait *wait)
{
	group->count++;
	group->runnable += wait->in - wait->woken;
	group->asleep += kt_wait_asleep(wait);
	if (!group->longest || kt_wait_length(wait) > kt_wait_length(group->longest))
		group->longest = wait;
}

static void kt_count_wait(struct kt_waits *waits, u32 thread, u32 path, const struct kt_wait *wait)
{
	u16 state = (u8)wait->state;
	u64 key = kt_key_of_pair((u64)thread << 32 | path, (u64)wait->wakeup.waker << 16 | state);
	u64 *number = kt_map_at(&waits->by_key, key);

	if (!*number) {
		kt_vec_push(&waits->groups, (struct kt_wait_group){ waits, thread, path,
								    wait->wakeup.waker, state });
		*number = waits->groups.count;
	}
	kt_add_to_group(&waits->groups.items[*number - 1], wait);
	kt_add_to_group(&waits->threads.items[thread].total, wait);
}

static void kt_count_row(struct kt_waits *waits, struct kt_row *row, const struct kt_wait *wait)
{
	u32 thread;

	if (wait->flags & KT_WAIT_UNSURE)
		return;
	thread = kt_waiter_of_row(waits, row);
	waits->threads.items[thread].total.ran += wait->ran;
	if (wait->flags & KT_WAIT_HEADLESS)
		kt_count_wait(waits, thread, 0, wait);
	else if (!(wait->flags & KT_WAIT_EXIT))
		kt_count_wait(waits, thread, kt_path_around_event(&waits->paths, row), wait);
}

/*
 * A headless wait begins at a record of its waker. The filters are meant for the thread that waits, so
 * they see that record as if this thread had made it. Such a wait lies in no known call.
 */
static void kt_visit_headless(struct kt_waits *waits, const struct kt_wait *wait)
{
	struct kt_printer *printer = waits->printer;
	const struct kt_cursor *record = printer->row.record;
	const struct kt_thread *thread;
	union kt_sched_entry entry;
	struct kt_cursor as_woken;
	u64 ids;

	if (printer->report->slice.roots.count)
		return;
	kt_read_sched_record(&printer->schedule.kinds, record, &entry);
	thread = kt_capture_thread(printer->capture, entry.wakeup.pid, record->time);
	ids = (u64)(thread ? thread->pid : 0) << 32 | (u32)entry.wakeup.pid;
	as_woken = kt_record_with_ids(record, &ids);
	if (kt_printer_select(printer, &as_woken))
		kt_count_row(waits, &printer->row, wait);
	printer->row.record = record;
}

static int kt_visit_record(struct kt_printer *printer, void *data)
{
	const struct kt_wait *wait = kt_row_wait(&printer->row);
	struct kt_waits *waits = data;

	/* A filter cannot tell whether such a wait would have passed. */
	if (wait && (wait->out < printer->schedule.from || wait->in > printer->schedule.until))
		waits->unsure++;
	if (wait && wait->flags & KT_WAIT_HEADLESS)
		kt_visit_headless(waits, wait);
	else if (kt_printer_select(printer, printer->row.record) && wait)
		kt_count_row(waits, &printer->row, wait);
	return 0;
}

static int kt_group_compare(const void *left, const void *right)
{
	const struct kt_wait_group *a = left, *b = right;

	if (a->asleep + a->runnable != b->asleep + b->runnable)
		return KT_COMPARE(b->asleep + b->runnable, a->asleep + a->runnable);
	return a->thread != b->thread ? KT_COMPARE(a->thread, b->thread) :
					KT_COMPARE(a->path, b->path);
}

/* @shown has a bit for each column. Text gets only the first rows. */
static void kt_print_groups(struct kt_printer *printer, u64 shown, struct kt_wait_group *groups,
			    size_t count)
{
	const struct kt_notes comments = kt_lines(printer, "C ");
	size_t limit = printer->table->style == KT_STYLE_TEXT ? SHOWN_ROWS : count;
	struct kt_table table;

	kt_table_init(&table, columns, COLUMNS);
	table.style = printer->table->style;
	for (u32 i = 0; i < COLUMNS; i++)
		kt_table_suggest(&table, i, shown & BIT(i));
	kt_table_prepare(&table);
	kt_print_heading(printer, &table);
	for (size_t i = 0; i < KT_MIN(count, limit); i++)
		kt_put_row(&printer->out, &table, &groups[i]);
	if (count > limit)
		kt_note(&comments, "%zu more; --format csv has all waits", count - limit);
}

static void kt_print_title(struct kt_printer *printer, const char *title)
{
	const struct kt_notes comments = kt_lines(printer, "C ");

	if (printer->decorated)
		kt_note(&comments, "%s", title);
}

static void kt_print_threads(struct kt_waits *waits)
{
	KT_AUTO_FREE struct kt_wait_group *totals = kt_alloc(waits->threads.count, sizeof(*totals));

	for (size_t i = 0; i < waits->threads.count; i++)
		totals[i] = waits->threads.items[i].total;
	qsort(totals, waits->threads.count, sizeof(*totals), kt_group_compare);
	kt_print_title(waits->printer, "By thread:");
	kt_print_groups(waits->printer, BIT(COUNT) | BIT(SLEEP) | BIT(RUNQ) | BIT(RUN) | BIT(TASK),
			totals, waits->threads.count);
}

static bool kt_is_in_call(const struct kt_wait_group *group)
{
	return group->path && kt_path_at(&group->all->paths, group->path)->parent;
}

/* A daemon that sleeps until it has work is seldom the answer, so such a wait comes last. */
static bool kt_is_telling(const struct kt_wait_group *group)
{
	const struct kt_wait *wait = group->longest;

	return wait->state & KT_STATE_UNINTERRUPTIBLE ||
	       wait->in - wait->woken > KT_MAX(kt_wait_asleep(wait), group->all->notable_delay) ||
	       (kt_is_in_call(group) && kt_wait_asleep(wait) &&
		!(wait->flags & KT_WAIT_UNFINISHED));
}

static int kt_longest_compare(const void *left, const void *right)
{
	const struct kt_wait_group *a = left, *b = right;
	bool a_is_deep = a->longest->state & KT_STATE_UNINTERRUPTIBLE;
	bool b_is_deep = b->longest->state & KT_STATE_UNINTERRUPTIBLE;
	u64 a_length = kt_wait_length(a->longest), b_length = kt_wait_length(b->longest);

	if (kt_is_telling(a) != kt_is_telling(b))
		return kt_is_telling(a) ? -1 : 1;
	/* A parent that waits for its child sleeps a little longer than the child does. */
	return KT_COMPARE(b_is_deep ? 2 * b_length : b_length, a_is_deep ? 2 * a_length : a_length);
}

/* A brief read from a disk may rank first, and must not hide a far longer sleep on a pipe or a timer. */
static void kt_print_far_longer_sleep(const struct kt_waits *waits, struct kt_wake_chains *chains)
{
	u64 first_length = kt_wait_length(waits->groups.items->longest);

	kt_vec_for_each(group, &waits->groups) {
		const struct kt_wait *wait = group->longest;

		if (kt_is_telling(group) || wait->flags & KT_WAIT_UNFINISHED)
			continue;
		if (kt_wait_length(wait) / 10 > first_length)
			kt_print_wake_chain(chains, waits->threads.items[group->thread].task, wait);
		return;
	}
}

static int kt_print_chains(struct kt_waits *waits)
{
	KT_CLEANUP(kt_wake_chains_destroy)
	struct kt_wake_chains chains = { waits->printer, &waits->paths };
	size_t count = waits->groups.count, printed = 0;

	kt_vec_for_each(group, &waits->groups)
		waits->notable_delay = KT_MAX(waits->notable_delay,
					      kt_wait_length(group->longest) / 10);
	waits->notable_delay = KT_MIN(waits->notable_delay, LONG_DELAY_NS);
	kt_vec_sort(&waits->groups, kt_longest_compare);
	kt_print_title(waits->printer, "Long waits, and what they were for:");
	for (size_t i = 0; i < count && printed < SHOWN_CHAINS; i++) {
		const struct kt_wait_group *group = &waits->groups.items[i];
		const struct kt_wait *wait = group->longest;

		if (printed && !kt_is_telling(group))
			break;
		/* A wait that is far shorter than the first explains nothing. */
		if (kt_wait_length(wait) >= kt_wait_length(waits->groups.items->longest) / 10 &&
		    kt_print_wake_chain(&chains, waits->threads.items[group->thread].task, wait))
			printed++;
	}
	kt_print_far_longer_sleep(waits, &chains);
	return chains.err;
}

static void kt_print_advice(const struct kt_waits *waits)
{
	const struct kt_notes comments = kt_lines(waits->printer, "C ");
	const struct kt_capture *capture = waits->printer->capture;
	bool has_path = false;

	kt_vec_for_each(group, &waits->groups) {
		if (kt_is_in_call(group))
			has_path = true;
	}
	if (!has_path)
		kt_note(&comments,
			"To see where threads waited, trace functions, or record with %s",
			kt_hint_ktracer(capture, "--stack=event:" KT_SWITCH_EVENT).text);
	else if (!kt_capture_has_option(capture, "--stack"))
		kt_note(&comments,
			"The paths have only the traced functions; for whole stacks, record with %s",
			kt_hint_ktracer(capture, "--stack=event:" KT_SWITCH_EVENT).text);
	kt_note_inferred_paths(&comments, &waits->paths);
	if (capture->trace.flags & KT_TRACE_COMMAND)
		kt_note(&comments, "To follow the wakers outside the command, add --system-wide");
}

static int kt_print_text(struct kt_waits *waits)
{
	struct kt_printer *printer = waits->printer;
	int err;

	kt_print_threads(waits);
	kt_output_printf(&printer->out, "\n");
	kt_print_title(printer, "By call path, innermost first:");
	kt_print_groups(printer,
			BIT(COUNT) | BIT(SLEEP) | BIT(RUNQ) | BIT(STATE) | BIT(TASK) | BIT(WAKER) |
				BIT(CALLERS),
			waits->groups.items, waits->groups.count);
	kt_output_printf(&printer->out, "\n");
	err = kt_print_chains(waits);
	if (printer->decorated)
		kt_print_advice(waits);
	return err;
}

static void kt_waits_destroy(struct kt_waits *waits)
{
	kt_call_paths_destroy(&waits->paths);
	free(waits->threads.items);
	free(waits->groups.items);
	kt_map_destroy(&waits->by_thread);
	kt_map_destroy(&waits->by_key);
}

int kt_print_waits(struct kt_printer *printer)
{
	KT_CLEANUP(kt_waits_destroy)
	struct kt_waits waits = { printer, { &printer->tree } };
	u32 needs = KT_WAIT_NEEDS | kt_table_filter_needs(printer->table) | KT_PATH_NEEDS;
	int err = kt_printer_prepare(printer, needs);

	if (!err)
		err = kt_visit_unfiltered(printer, needs, kt_visit_record, &waits);
	if (err)
		return err;
	if (waits.unsure)
		kt_warn("--waits leaves out %llu wait%s from a time in which some CPU's records are missing",
			waits.unsure, kt_plural(waits.unsure));
	kt_vec_sort(&waits.groups, kt_group_compare);
	if (printer->table->style != KT_STYLE_TEXT)
		kt_print_groups(printer, ~(BIT(RUN) | BIT(TASK) | BIT(CALLERS)), waits.groups.items,
				waits.groups.count);
	else if (waits.groups.count)
		return kt_print_text(&waits);
	else if (printer->shown && printer->table->filters.count)
		kt_print_title(
			printer,
			"No wait passes the filters; the length of a wait is in SleepUSec and RunqUSec");
	else if (printer->shown)
		kt_print_title(printer, "No thread has waited");
	return 0;
}
