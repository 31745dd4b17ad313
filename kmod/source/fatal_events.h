/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Freezes all traces at an oops or a panic, by the kernel's notifiers. The panic notifier is also the
 * anchor by which a reader finds the descriptor in a crash dump.
 */
#ifndef KT_SOURCE_FATAL_EVENTS_H
#define KT_SOURCE_FATAL_EVENTS_H

#include <ktracer/abi.h>

/**
 * kt_fatal_events_init() - register the notifiers
 * @desc: the default session's descriptor
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_fatal_events_init(const struct kt_desc *desc);

/**
 * kt_fatal_events_exit() - unregister the notifiers
 *
 * Context: Module exit.
 */
void kt_fatal_events_exit(void);

#endif
