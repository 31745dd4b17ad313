/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A kernel thread for running functions in which an allocation must not fail. Removing a probe from
 * an ftrace site needs memory, and without it the kernel warns and leaves the probe in place. The
 * kernel may deny memory to our caller, if that is a victim of the OOM killer, but not to a kernel
 * thread.
 */
#ifndef KT_BASE_WORKER_H
#define KT_BASE_WORKER_H

/**
 * kt_worker_init() - create the worker thread
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_worker_init(void);

/**
 * kt_worker_exit() - destroy the worker thread
 *
 * Context: Module exit.
 */
void kt_worker_exit(void);

/**
 * kt_run_in_worker() - call a function in the worker thread, and wait for it
 * @function: the function to call; it must not take kt_lock, which the caller may hold
 * @data: the argument of @function
 *
 * Context: Process context. May sleep.
 * Return: The function's result.
 */
int kt_run_in_worker(int (*function)(void *data), void *data);

#endif
