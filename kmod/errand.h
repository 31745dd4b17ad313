/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ERRAND_H
#define KT_ERRAND_H

int kt_errand_init(void);
void kt_errand_exit(void);

/* Has a kernel thread call run(data), and waits for its result. run must not take kt_lock. */
int kt_errand(int (*run)(void *data), void *data);

#endif
