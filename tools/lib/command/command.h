/* SPDX-License-Identifier: GPL-2.0-only */
/* The options and live reports of ktracedump, which "ktracer -D" shares. */
#ifndef KT_COMMAND_H
#define KT_COMMAND_H

#include "command/check.h"
#include "command/live.h"
#include "command/options.h"

#endif
