// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "base/lock.h"
#include "probe/stack_bounds.h"
#include "probe/stub_table.h"

/* Some slots must stay empty, so that each search ends, and ends soon. */
#define MAX_OCCUPIED (KT_NR_STUBS / 8 * 7)

struct kt_stubs kt_stubs __read_mostly;
/* The slots that are not empty, including those from earlier loads of this module. */
static u32 occupied;

int kt_stub_table_attach(kt_stub_enter_t enter, kt_stub_leave_t leave)
{
	const struct kt_stubs *stubs;
	int err = -ENOMEDIUM;

	lockdep_assert_held(&kt_lock);
	if (kt_stubs.slots)
		return 0;
	stubs = symbol_get(ktracer_stubs);
	if (!stubs)
		return -ENOMEDIUM;
	if (stubs->version == KT_STUBS_VERSION)
		err = kt_stack_bounds_init();
	if (!err) {
		kt_stubs = *stubs;
		for (u32 i = 0; i < KT_NR_STUBS; i++) {
			if (kt_stubs.slots[i].body)
				occupied++;
		}
		kt_stubs.attach(enter, leave);
	}
	symbol_put(ktracer_stubs);
	return err;
}

void kt_wait_for_traced_code(void)
{
	synchronize_rcu_tasks();
	synchronize_rcu_tasks_rude();
}

/* A handler never sleeps, but it may be preempted before it has masked interrupts. */
void kt_stub_table_detach(void)
{
	if (!kt_stubs.slots)
		return;
	kt_stubs.detach();
	kt_wait_for_traced_code();
	kt_stack_bounds_exit();
}

struct kt_stub_slot *kt_stub_assign(unsigned long body)
{
	u32 index = kt_stub_find(body);
	struct kt_stub_slot *slot;

	lockdep_assert_held(&kt_lock);
	if (index < KT_NR_STUBS)
		return &kt_stubs.slots[index];
	for (index = kt_stub_hash(body); kt_stubs.slots[index].body > KT_SLOT_VACATED;)
		index = (index + 1) % KT_NR_STUBS;
	slot = &kt_stubs.slots[index];
	if (!slot->body) {
		if (occupied == MAX_OCCUPIED)
			return NULL;
		occupied++;
	}
	WRITE_ONCE(slot->state_bytes, KT_MIN_STATE_BYTES);
	WRITE_ONCE(slot->body, body);
	return slot;
}

void kt_stub_vacate(struct kt_stub_slot *slot)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(slot->body, KT_SLOT_VACATED);
}
