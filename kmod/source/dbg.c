// SPDX-License-Identifier: GPL-2.0-only
#include <linux/export.h>

#include <ktracer/kt_dbg.h>

#include "arch/arch.h"

noinline void kt_dbg(unsigned long a, unsigned long b, unsigned long c, unsigned long d)
{
	kt_arch_nothing();
}
EXPORT_SYMBOL_GPL(kt_dbg);
