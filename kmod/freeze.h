/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FREEZE_H
#define KT_FREEZE_H

#include <ktracer/abi.h>

struct task_struct;

int kt_freeze_init(void);
void kt_freeze_exit(void);

/* In any context. Whoever gets true ends it, with interrupts still masked. */
bool kt_freeze_begin(void);
void kt_freeze_end(enum kt_end reason, unsigned long function);
void kt_freeze(enum kt_end reason, unsigned long function);
/* As kt_freeze(), for an event that is about a task. @task may be NULL, and @addr 0. */
void kt_freeze_about(enum kt_end reason, unsigned long function, const struct task_struct *task,
		     unsigned long addr);

#endif
