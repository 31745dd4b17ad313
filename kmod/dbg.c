// SPDX-License-Identifier: GPL-2.0-only
#include <linux/compiler.h>
#include <linux/export.h>

#include <ktracer/kt_dbg.h>

noinline void kt_dbg(unsigned long a, unsigned long b, unsigned long c, unsigned long d)
{
	barrier();
}
EXPORT_SYMBOL_GPL(kt_dbg);
