/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Notes when CPUs start and stop, by hotplug or in a sleep of the machine, and extends each session's
 * kernel events to a CPU that comes online.
 */
#ifndef KT_CONTROL_CPU_EVENTS_H
#define KT_CONTROL_CPU_EVENTS_H

/**
 * kt_cpu_events_init() - register the callbacks for hotplug and sleep
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_cpu_events_init(void);

/**
 * kt_cpu_events_exit() - unregister those callbacks, and wait for their work
 *
 * Context: Module exit, without kt_lock.
 */
void kt_cpu_events_exit(void);

#endif
