/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's header as kmod/record/terms.h needs in userspace. */
#include "base/base.h"
