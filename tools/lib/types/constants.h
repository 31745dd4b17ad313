/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers of signals and of the flags of open(), which are macros and so are missing from BTF. */
#ifndef KT_TYPES_CONSTANTS_H
#define KT_TYPES_CONSTANTS_H

#include "base/base.h"

/* Returns the value of a name such as SIGKILL or O_CREAT on @arch, an enum kt_arch, or else 0. */
u32 kt_constant_by_name(const char *name, u32 arch);

#endif
