/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_TRACEABLE_H
#define KT_TRACEABLE_H

#include "source/device.h"

/* Sets KT_SYM_TRACEABLE in vmlinux's table. The symbols' other flags must be set already. */
int kt_mark_traceable(const struct kt_device *device, struct kt_object *object);

#endif
