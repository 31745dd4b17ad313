/* SPDX-License-Identifier: MIT */
#ifndef KTRACER_KT_DBG_H
#define KTRACER_KT_DBG_H

/*
 * A cheap printf for kernel code, safe in any context. It does nothing until
 * "ktracer -a kt_dbg" traces it; its values then show as arg0 to arg3.
 */
void kt_dbg(unsigned long a, unsigned long b, unsigned long c, unsigned long d);

#endif
