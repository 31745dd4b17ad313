/* SPDX-License-Identifier: GPL-2.0-only */
/* The stubs for x86-64. stubs.h describes them. Like ftrace's trampoline, they clobber r10 and r11. */
#include <linux/linkage.h>
#include <linux/objtool.h>

#include <asm/alternative.h>
#include <asm/cpufeatures.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/processor-flags.h>
#include <asm/ptrace-abi.h>
#include <asm/unwind_hints.h>

#include "stubs/stubs.h"

/* Kernels without IBT, or without the mitigations for returns, lack these. */
#if !__has_include(<asm/ibt.h>)
#define ANNOTATE_NOENDBR
#endif
#ifndef RET
#define RET ret
#endif

/* objtool needs the keys of the static calls among this file's symbols. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__kt_stub_enter, __SCK__kt_stub_leave
	.popsection

	.text

/*
 * Jumps to r11. A function's body has no ENDBR, so this enters it by a return, as the kernel's
 * return_to_handler does. The call keeps the processor's stack of return predictions in step.
 */
SYM_FUNC_START_LOCAL(kt_stub_jump)
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	mov	%r11, (%rsp)
	UNWIND_HINT_FUNC
#ifdef X86_FEATURE_CALL_DEPTH
	/* That call was not counted in the call depth, so its return must not be either. */
	ALTERNATIVE __stringify(RET), __stringify(ANNOTATE_UNRET_SAFE; ret; int3), \
		    X86_FEATURE_CALL_DEPTH
#else
	RET
#endif
SYM_FUNC_END(kt_stub_jump)

/* At both ways in, the stack and the argument registers are as at the function's entry. */
SYM_FUNC_START_LOCAL(kt_stub)
	/* The next address is a return address, and the unwinder looks up the byte before one. */
	nop
SYM_INNER_LABEL(kt_stub_handoff_entry, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	push	%rbp
	mov	%rsp, %rbp
	mov	PER_CPU_VAR(kt_stub_handoff + KT_HANDOFF_BODY_OFFSET), %r11
	push	%r11
	pushq	PER_CPU_VAR(kt_stub_handoff + 16)
	pushq	PER_CPU_VAR(kt_stub_handoff + 8)
	pushq	PER_CPU_VAR(kt_stub_handoff)
	lea	16(%rbp), %r10
	testl	$X86_EFLAGS_IF, PER_CPU_VAR(kt_stub_handoff + KT_HANDOFF_FLAGS_OFFSET)
	jz	.Lcall_body
	sti

	/* r10 points to the stack arguments, and r11 to the body. */
.Lcall_body:
	.set	.Lword, KT_STUB_COPIED_WORDS
	.rept	KT_STUB_COPIED_WORDS
	.set	.Lword, .Lword - 1
	pushq	.Lword * 8(%r10)
	.endr
	call	kt_stub_jump
SYM_INNER_LABEL(kt_stub_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR

	push	%rax
	push	%rdx
	mov	%rbp, %rdi
	mov	%rax, %rsi
	call	__SCT__kt_stub_leave
	pop	%rdx
	pop	%rax
	leave
	RET

	/* The way in from an entry stub. r11 has the offset of the slot. */
.Lfrom_entry_stub:
	push	%rbp
	mov	%rsp, %rbp
	add	kt_stub_slots(%rip), %r11
	pushq	(%r11)
	movzwl	KT_SLOT_STATE_BYTES_OFFSET(%r11), %r10d
	sub	%r10, %rsp
	mov	%rsp, %r10
	/* These lie as they do in a struct pt_regs. */
	push	%rdi
	push	%rsi
	push	%rdx
	push	%rcx
	push	%rax
	push	%r8
	push	%r9

	mov	%r11, %rdi
	mov	%rbp, %rsi
	lea	-R9(%rsp), %rdx
	mov	%r10, %rcx
	call	__SCT__kt_stub_enter
	mov	%rax, %r10

	pop	%r9
	pop	%r8
	pop	%rax
	pop	%rcx
	pop	%rdx
	pop	%rsi
	pop	%rdi
	mov	-8(%rbp), %r11
	test	%r10, %r10
	jnz	.Lcall_body
	leave
	jmp	kt_stub_jump

/* Each jump is always taken. It is conditional so that objtool reaches all stubs from one hint. */
SYM_INNER_LABEL(kt_stub_entries, SYM_L_GLOBAL)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	.set	.Lindex, 0
	.rept	KT_NR_STUBS
	mov	$(.Lindex * KT_SLOT_BYTES), %r11d
	stc
	/* jc, always in its long form */
	.byte	0x0f, 0x82
	.long	.Lfrom_entry_stub - . - 4
	.set	.Lindex, .Lindex + 1
	.endr
	.if	. - kt_stub_entries != KT_NR_STUBS * KT_STUB_STRIDE
	.error	"KT_STUB_STRIDE is wrong"
	.endif
	ud2
SYM_FUNC_END(kt_stub)
