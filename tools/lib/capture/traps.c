// SPDX-License-Identifier: GPL-2.0-only
#include "capture/traps.h"

/* clang-format off */
#define COMMON								\
	[KT_TRAP_SYSCALL] = { "SYSCALL", "System call" },		\
	[KT_TRAP_TIMER] = { "TIMER", "The CPU's timer interrupt" },	\
	[KT_TRAP_IPI] = { "IPI", "Interrupt from a CPU" },		\
	[KT_TRAP_IRQ] = { "IRQ", "Interrupt from a device" }

static const struct kt_trap_kind x86_64[KT_TRAP_KINDS] = {
	[0] = { "DIVERR", "Divide error" },
	[1] = { "DEBUG", "Single step, or a debugger's hardware breakpoint, in user mode" },
	[2] = { "NMI", "Non-maskable interrupt" },
	[3] = { "BREAK", "Breakpoint instruction, in user mode" },
	[4] = { "OVFLOW", "Overflow" },
	[5] = { "BOUND", "Bound range exceeded" },
	[6] = { "ILLOP", "Illegal instruction, other than a WARN's" },
	[7] = { "DFPREG", "Floating-point unit not available" },
	[8] = { "DBLFLT", "Double fault" },
	[10] = { "BADTSS", "Invalid task state segment" },
	[11] = { "SEGNP", "Segment not present" },
	[12] = { "STKFLT", "Stack segment fault" },
	[13] = { "GPFLT", "General protection fault in user mode, unless it is emulated" },
	[14] = { "PGFLT", "Page fault: the page is absent, or forbids the access" },
	[16] = { "FPFLT", "x87 floating-point error, in user mode" },
	[17] = { "UNALIGN", "Alignment check, or a split lock" },
	[18] = { "MCHECK", "Machine check" },
	[19] = { "SIMDFP", "SIMD floating-point error, in user mode" },
	[20] = { "VIRT", "Virtualization exception, or a hypervisor's vector that is no timer or device" },
	[21] = { "CTLPROT", "Control protection fault" },
	COMMON,
	[KT_TRAP_APIC] = { "APIC", "Thermal, error, spurious or platform interrupt" },
};

static const struct kt_trap_kind arm64[KT_TRAP_KINDS] = {
	[KT_ARM64_TRAP_PGFLT] = { "PGFLT", "Translation fault: the page is absent" },
	[KT_ARM64_TRAP_DACCS] = { "DACCS", "Access flag fault" },
	[KT_ARM64_TRAP_DARGHT] = { "DARGHT", "Permission fault on data, as for a copy on write" },
	[KT_ARM64_TRAP_IARGHT] = { "IARGHT", "Permission fault on an instruction" },
	[KT_ARM64_TRAP_UNALIGN] = { "UNALIGN", "Alignment fault" },
	[KT_ARM64_TRAP_ABORT] = { "ABORT", "Other abort: external, tag check or address size" },
	[KT_ARM64_TRAP_ILLOP] = { "ILLOP", "Undefined instruction, in user mode" },
	[KT_ARM64_TRAP_BREAK] = { "BREAK", "Breakpoint instruction, in user mode" },
	[KT_ARM64_TRAP_DEBUG] = { "DEBUG", "Single step or hardware breakpoint, in user mode" },
	[KT_ARM64_TRAP_DFPREG] = { "DFPREG", "Use of disabled FP, SVE or SME registers" },
	[KT_ARM64_TRAP_FPFLT] = { "FPFLT", "Floating-point exception" },
	[KT_ARM64_TRAP_SYSREG] = { "SYSREG", "Trapped system instruction or register" },
	[KT_ARM64_TRAP_PAUTH] = { "PAUTH", "Pointer authentication failure, in user mode" },
	[KT_ARM64_TRAP_BTI] = { "BTI", "Branch target exception" },
	[KT_ARM64_TRAP_SERROR] = { "SERROR", "System error" },
	COMMON,
};

static const struct kt_trap_kind ia64[KT_TRAP_KINDS] = {
	[0] = { "VHPT", "VHPT translation" },
	[1] = { "ITLB", "Instruction TLB miss" },
	[2] = { "DTLB", "Data TLB miss" },
	[3] = { "AITLB", "Alternate instruction TLB miss" },
	[4] = { "ADTLB", "Alternate data TLB miss" },
	[5] = { "DNTLB", "Nested data TLB miss" },
	[6] = { "IKEY", "Instruction key miss" },
	[7] = { "DKEY", "Data key miss" },
	[8] = { "DBIT", "Dirty bit" },
	[9] = { "IACCS", "Instruction access bit" },
	[10] = { "DACCS", "Data access bit" },
	[11] = { "BREAK", "Break instruction in user mode, other than a system call" },
	[12] = { "EXTINT", "External interrupt as such; see TIMER, IPI and IRQ" },
	[20] = { "PNOTP", "Page not present as such; see PGFLT" },
	[21] = { "KPERM", "Key permission" },
	[22] = { "IARGHT", "Instruction fetch that the mapping forbids, in user mode" },
	[23] = { "DARGHT", "Data access that the mapping forbids, in user mode" },
	[24] = { "GEXCP", "General exception: illegal or privileged operation" },
	[25] = { "DFPREG", "Disabled floating-point register" },
	[26] = { "NATC", "NaT consumption, in user mode" },
	[27] = { "SPECOP", "Speculative operation" },
	[29] = { "DEBUG", "Hardware breakpoint" },
	[30] = { "UNALIGN", "Unaligned reference" },
	[31] = { "UDREF", "Unsupported data reference, in user mode" },
	[32] = { "FPFLT", "Floating-point fault" },
	[33] = { "FPTRP", "Floating-point trap" },
	[34] = { "LPTRP", "Transfer to a lower privilege" },
	[35] = { "TBTRP", "Taken branch" },
	[36] = { "SSTRP", "Single step, other than a kprobe's" },
	[37] = { "VIRT", "Virtualization" },
	[45] = { "32EXCP", "IA-32 exception" },
	[46] = { "32INCPT", "IA-32 intercept" },
	[47] = { "32INRPT", "IA-32 interrupt" },
	COMMON,
	[KT_TRAP_PGFLT] = { "PGFLT", "Page fault that is resolved or signalled, by any vector" },
	[KT_TRAP_DIVERR] = { "DIVERR", "The break that a division by zero makes" },
};
/* clang-format on */

const struct kt_trap_kind *kt_trap_kinds(u32 arch)
{
	switch (arch) {
	case KT_ARCH_IA64:
		return ia64;
	case KT_ARCH_ARM64:
		return arm64;
	default:
		return x86_64;
	}
}

const struct kt_place *kt_trap_place(u32 arch, u64 function)
{
	static const struct kt_object module = { .name = "trap" };
	static struct kt_place places[KT_TRAP_KINDS];
	struct kt_place *place = &places[function % KT_TRAP_KINDS];
	const char *name = kt_trap_kinds(arch)[function % KT_TRAP_KINDS].name;

	if (name && place->name != name)
		*place = (struct kt_place){
			.object = &module,
			.name = name,
			.length = strlen(name),
			.plain = true,
		};
	return name ? place : NULL;
}
