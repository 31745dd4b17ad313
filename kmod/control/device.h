/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ktracer: who may use it, its ioctls and its mappings. */
#ifndef KT_CONTROL_DEVICE_H
#define KT_CONTROL_DEVICE_H

#include "control/session.h"

/**
 * kt_device_init() - register the device
 * @session: the default session
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_device_init(struct kt_session *session);

/**
 * kt_device_exit() - unregister the device
 *
 * Context: Module exit.
 */
void kt_device_exit(void);

#endif
