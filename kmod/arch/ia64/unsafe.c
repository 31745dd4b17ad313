// SPDX-License-Identifier: GPL-2.0-only
/*
 * Code that a kprobe must not touch, and that ia64's blacklist leaves out. Linux
 * 6.6 was the last to have ia64, so these lists will not go out of date.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include "arch/arch.h"

/* A star at the end matches any rest. */
/* clang-format off */
static const char *const unsafe[] = {
	/*
	 * Assembly, which returns from the breakpoint, switches stacks, runs in
	 * physical mode, or has labels that are no function's entry. By file:
	 */
	/* head.S */
	"_start", "RestRR", "start_ap", "self", "tlb_purge_done", "cycle_to_nsec", "ia64_delay_loop",
	"ia64_jump_to_sal", "ia64_native_sched_clock", "ia64_set_b*", "ia64_switch_*",
	"ia64_save_debug_regs", "ia64_load_debug_regs", "__ia64_save_fpu", "__ia64_load_fpu",
	"__ia64_init_fpu",
	/* entry.S */
	"ia64_execve", "sys_clone", "sys_clone2", "sys_rt_sigreturn", "save_switch_stack",
	"load_switch_stack", "ia64_trace_syscall", "ia64_strace_leave_kernel", "strace_error",
	"call_payload", "ia64_ret_from_*", "ia64_leave_*", "ia64_work_*", "rbs_switch",
	"skip_rbs_switch", "dont_preserve_current_frame", "rse_clear_invalid",
	"handle_syscall_error", "ia64_invoke_schedule_tail", "notify_resume_user",
	"ia64_prepare_handle_unaligned", "unw_init_running",
	/* ivt.S, after the vector table */
	"page_fault", "non_syscall", "__interrupt", "dispatch_unaligned_handler",
	"dispatch_to_fault_handler", "dispatch_illegal_op_fault",
	/* fsys.S, pal.S and the firmware's stubs */
	"fsys_*", "ia64_pal_handler_init", "ia64_pal_default_handler", "ia64_pal_call_*",
	"ia64_save_scratch_fpregs", "ia64_load_scratch_fpregs", "efi_call_phys", "esi_call_phys",
	/* mca_asm.S, mca_drv_asm.S and relocate_kernel.S */
	"ia64_os_*", "ia64_do_tlb_purge", "begin_tlb_purge_and_reload", "ia64_reload_tr",
	"done_tlb_purge_and_reload", "ia64_state_save", "ia64_state_restore", "ia64_new_stack",
	"ia64_old_stack", "ia64_set_kernel_registers", "ia64_get_rnat", "ia64_set_psr_mc",
	"mca_handler_bhhook", "relocate_new_kernel*", "memory_stack*", "register_stack*",
	"ia64_dump_cpu_regs",
	/* lib */
	"memcpy", "memset", "strlen", "copy_page", "clear_page", "__copy_user", "__do_clear_user",
	"__strnlen_user", "__strncpy_from_user", "do_csum", "ip_fast_csum", "csum_ipv6_magic",
	"flush_icache_range", "clflush_cache_range", "__div*", "__udiv*",
	"xor_ia64_*", "__moddi3", "__modsi3", "__umod*",

	/* Called with interruption collection off, unless the compiler inlined them. */
	"ia64_itr", "ia64_ptr", "ia64_set_psr",
	/* On the way to or from a kprobe's handler, so that a hit would recurse. */
	"mapped_kernel_page_is_present", "__kretprobe_trampoline",
};
/* clang-format on */

/* The compiler's clones, as name.isra.0, count as the function that they were cloned from. */
static bool kt_name_is_unsafe(const char *name)
{
	size_t length = strchrnul(name, '.') - name;

	for (size_t i = 0; i < ARRAY_SIZE(unsafe); i++) {
		const char *pattern = unsafe[i];
		size_t same = 0;

		while (same < length && name[same] == pattern[same])
			same++;
		if (pattern[same] == '*' || (!pattern[same] && same == length))
			return true;
	}
	return false;
}

void kt_arch_exclude_unsafe(struct kt_object *object)
{
	struct kt_symbol *first = object->symbols;
	u64 vectors = ia64_getreg(_IA64_REG_CR_IVA);

	for (u32 i = 0; i < object->nr_symbols; i++) {
		struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->addr != first->addr)
			first = symbol;
		if (first->flags & KT_SYM_TRACEABLE &&
		    (symbol->addr - vectors < SZ_32K ||
		     kt_name_is_unsafe(kt_symbol_name(object, symbol))))
			first->flags &= ~KT_SYM_TRACEABLE;
		cond_resched();
	}
}
