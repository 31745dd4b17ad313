// SPDX-License-Identifier: GPL-2.0-only
#include <ktracer/abi.h>

#include "capture/arch.h"

/* clang-format off */
static const struct kt_arch_info x86_64 = {
	.name = "x86-64",
	.psr_name = "RFLAGS",
	.psr_fields = (const struct kt_psr_field[]){
		{ "cf", 0, 1 }, { "pf", 2, 1 }, { "af", 4, 1 }, { "zf", 6, 1 }, { "sf", 7, 1 },
		{ "tf", 8, 1 }, { "if", 9, 1 }, { "df", 10, 1 }, { "of", 11, 1 }, { "iopl", 12, 2 },
		{ "nt", 14, 1 }, { "rf", 16, 1 }, { "vm", 17, 1 }, { "ac", 18, 1 }, { "vif", 19, 1 },
		{ "vip", 20, 1 }, { "id", 21, 1 }, {},
	},
	.symsk = {
		{ KT_BIT_AUX, false, KT_X86_AUX_PCE, "CR4.PCE" },
		{ KT_BIT_NMI, true, 0, "not in an NMI" },
		{ KT_BIT_AUX, false, KT_X86_AUX_PKE, "CR4.PKE" },
		{ KT_BIT_AUX, false, KT_X86_AUX_PG, "CR0.PG" },
		{ KT_BIT_PSR, false, BIT(9), "RFLAGS.IF" },
	},
	.syscall_glob = "*_sys_",
	.syscall_prefixes = (const char *const[]){
		"__x64_sys_", "__x64_compat_sys_", "__ia32_sys_", "__ia32_compat_sys_", NULL,
	},
	.syscall32_prefix = "__ia32_",
};

/*
 * Two letters have no source: reading the PMU's registers can trap to the hypervisor, and
 * the kernel has no protection keys.
 */
static const struct kt_arch_info arm64 = {
	.name = "arm64",
	.psr_name = "PSTATE",
	.psr_fields = (const struct kt_psr_field[]){
		{ "sp", 0, 1 }, { "el", 2, 2 }, { "nrw", 4, 1 }, { "f", 6, 1 }, { "i", 7, 1 },
		{ "a", 8, 1 }, { "d", 9, 1 }, { "btype", 10, 2 }, { "ssbs", 12, 1 },
		{ "allint", 13, 1 }, { "il", 20, 1 }, { "ss", 21, 1 }, { "pan", 22, 1 },
		{ "uao", 23, 1 }, { "dit", 24, 1 }, { "tco", 25, 1 }, { "v", 28, 1 }, { "c", 29, 1 },
		{ "z", 30, 1 }, { "n", 31, 1 }, {},
	},
	.symsk = {
		{ KT_BIT_NONE, false, 0, "none" },
		{ KT_BIT_NMI, true, 0, "not in an NMI" },
		{ KT_BIT_NONE, false, 0, "none" },
		{ KT_BIT_AUX, false, KT_ARM64_AUX_MMU, "SCTLR_EL1.M" },
		{ KT_BIT_AUX, false, KT_ARM64_AUX_IRQS_ON, "IRQs masked by neither PSTATE.I nor PMR" },
	},
	.syscall_glob = "*_sys_",
	.syscall_prefixes = (const char *const[]){ "__arm64_sys_", "__arm64_compat_sys_", NULL },
	.syscall32_prefix = "__arm64_compat_",
};

static const struct kt_arch_info ia64 = {
	.name = "ia64",
	.psr_name = "PSR",
	.psr_fields = (const struct kt_psr_field[]){
		{ "be", 1, 1 }, { "up", 2, 1 }, { "ac", 3, 1 }, { "mfl", 4, 1 }, { "mfh", 5, 1 },
		{ "ic", 13, 1 }, { "i", 14, 1 }, { "pk", 15, 1 }, { "dt", 17, 1 }, { "dfl", 18, 1 },
		{ "dfh", 19, 1 }, { "sp", 20, 1 }, { "pp", 21, 1 }, { "di", 22, 1 }, { "si", 23, 1 },
		{ "db", 24, 1 }, { "lp", 25, 1 }, { "tb", 26, 1 }, { "rt", 27, 1 }, { "cpl", 32, 2 },
		{ "is", 34, 1 }, { "mc", 35, 1 }, { "it", 36, 1 }, { "id", 37, 1 }, { "da", 38, 1 },
		{ "dd", 39, 1 }, { "ss", 40, 1 }, { "ri", 41, 2 }, { "ed", 43, 1 }, { "bn", 44, 1 },
		{ "ia", 45, 1 }, { "vm", 46, 1 }, {},
	},
	.symsk = {
		{ KT_BIT_PSR, false, BIT(21), "PSR.pp" },
		{ KT_BIT_PSR, false, BIT(13), "PSR.ic" },
		{ KT_BIT_PSR, false, BIT(15), "PSR.pk" },
		{ KT_BIT_PSR, false, BIT(17), "PSR.dt" },
		{ KT_BIT_PSR, false, BIT(14), "PSR.i" },
	},
	.tpr_mask = KT_IA64_AUX_TPR,
	.nargs_mask = KT_IA64_AUX_NARGS,
	.frameless_calls = true,
	.syscall_glob = "sys_",
	/*
	 * Not every sys_ function is a system call, so match the __se_sys_ alias. The other
	 * prefixes cover the system calls that have no such alias.
	 */
	.syscall_prefixes = (const char *const[]){
		"__se_sys_", "sys_get", "sys_setsid", "sys_sync", "sys_sched_yield", "sys_pause",
		"sys_vhangup", "sys_munlockall", "sys_restart_syscall", "sys_inotify_init",
		"sys_mmap", "sys_ia64_pipe", "ia64_clone", "ia64_rt_sigreturn", NULL,
	},
};
/* clang-format on */

const struct kt_arch_info *kt_arch_of(u32 id)
{
	static const struct kt_arch_info *const known[] = {
		[KT_ARCH_X86_64] = &x86_64,
		[KT_ARCH_ARM64] = &arm64,
		[KT_ARCH_IA64] = &ia64,
	};

	return id < ARRAY_SIZE(known) ? known[id] : NULL;
}
