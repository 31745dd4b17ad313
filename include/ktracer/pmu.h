/* SPDX-License-Identifier: MIT */
/*
 * Marks for "ktraceprof pmu_trace" and "ktraceprof itrace --marks", in C or C++.
 * There is nothing to link.
 *
 *	KTRACE_PMU_TAKE_SAMPLE(n);	n is any number below 0xfffffffe
 *	KTRACE_PMU_ENABLE();		these two bound a region of the calling thread
 *	KTRACE_PMU_DISABLE();
 *
 * While the program is not being measured, a mark only tests one pointer. Otherwise it reads
 * a byte that has a hardware watchpoint, and the kernel samples the counters when that fires.
 * A mark makes no system call, so it preserves all vector registers and is not subject to seccomp.
 */
#ifndef KTRACER_PMU_H
#define KTRACER_PMU_H

#define KTRACE_PMU_ON 0xffffffffU
#define KTRACE_PMU_OFF 0xfffffffeU
#define KTRACE_PMU_MAGIC 0x6b74706d
#define KTRACE_PMU_SECTION ".ktrace.marks"
#define KTRACE_PMU_VARIABLE "KTRACE_PMU"

#if defined(__linux__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#include <stdlib.h>

/* The watched address, or 0 while marks are off. Each program and library has its own copy. */
extern unsigned long ktrace_pmu_watched __asm__("ktrace_pmu_watched");
__attribute__((weak, used, visibility("hidden"),
	       section(KTRACE_PMU_SECTION))) unsigned long ktrace_pmu_watched;

/* <sys/auxv.h> would bring all the macros of <elf.h> into the program. */
extern unsigned long ktrace_pmu_getauxval(unsigned long type) __asm__("getauxval");

/* The watched byte is the first of the AT_RANDOM bytes, which a process reads only at startup. */
#define KTRACE_PMU_SWITCH(on) (ktrace_pmu_watched = (on) ? ktrace_pmu_getauxval(25) : 0)

__attribute__((constructor(101))) static void ktrace_pmu_listen(void)
{
	if (getenv(KTRACE_PMU_VARIABLE))
		KTRACE_PMU_SWITCH(1);
}

/*
 * When the routine reads the watched byte, three registers hold the mark's number,
 * KTRACE_PMU_MAGIC and the mark's address: %ecx, %esi and %rdx, or w14, w16 and x30.
 * itrace knows the routine by its end: an instruction that itrace must run in place
 * ("ret $0" or "prfm"), with KTRACE_PMU_MAGIC after the return.
 */
/* clang-format off */
#define KTRACE_PMU_HEAD							\
	".ifndef ktrace_pmu_read\n"					\
	".pushsection .text.ktrace_pmu,\"axG\",%%progbits,ktrace_pmu_read,comdat\n" \
	".weak ktrace_pmu_read; .hidden ktrace_pmu_read\n"		\
	".type ktrace_pmu_read, %%function; .p2align 4\n"		\
	"ktrace_pmu_read:\n"
#define KTRACE_PMU_TAIL							\
	".size ktrace_pmu_read, . - ktrace_pmu_read\n"			\
	"8: .long 0x6b74706d\n"						\
	".popsection\n"							\
	".endif\n"

#ifdef __x86_64__
#define KTRACE_PMU_TAKE_SAMPLE(n)					\
	__asm__ __volatile__(KTRACE_PMU_HEAD				\
	"push %%rax; push %%rcx; push %%rdx; push %%rsi\n"		\
	"mov 40(%%rsp), %%ecx; mov $0x6b74706d, %%esi\n"		\
	"mov 32(%%rsp), %%rdx; mov ktrace_pmu_watched(%%rip), %%rax\n"	\
	"test %%rax, %%rax; jz 7f; movb (%%rax), %%al\n"		\
	"7: pop %%rsi; pop %%rdx; pop %%rcx; pop %%rax\n"		\
	".byte 0xc2, 0, 0\n"						\
	KTRACE_PMU_TAIL							\
	"cmpq $0, ktrace_pmu_watched(%%rip); je 9f\n"			\
	"lea -128(%%rsp), %%rsp; pushq %q0; call ktrace_pmu_read\n"	\
	"lea 136(%%rsp), %%rsp; 9:"					\
	: : "re"((int)(n)) : "cc", "memory")
#else
#define KTRACE_PMU_TAKE_SAMPLE(n)					\
	__asm__ __volatile__(KTRACE_PMU_HEAD				\
	"mov w16, #0x706d; movk w16, #0x6b74, lsl #16\n"		\
	"ldrb w17, [x15]; prfm pldl1keep, 8f; ret\n"			\
	KTRACE_PMU_TAIL							\
	"adrp x15, ktrace_pmu_watched\n"				\
	"ldr x15, [x15, :lo12:ktrace_pmu_watched]; cbz x15, 9f\n"	\
	"mov w14, %w0; str x30, [sp, #-16]!; bl ktrace_pmu_read\n"	\
	"ldr x30, [sp], #16; 9:"					\
	: : "rM"((int)(n)) : "x14", "x15", "x16", "x17", "memory")
#endif
/* clang-format on */
#else
#define KTRACE_PMU_SWITCH(on) ((void)(on))
#define KTRACE_PMU_TAKE_SAMPLE(n) ((void)(n))
#endif

#define KTRACE_PMU_ENABLE() KTRACE_PMU_TAKE_SAMPLE(KTRACE_PMU_ON)
#define KTRACE_PMU_DISABLE() KTRACE_PMU_TAKE_SAMPLE(KTRACE_PMU_OFF)

/* As HP Caliper spells them. */
#define CALIPER_PMU_ENABLE() KTRACE_PMU_ENABLE()
#define CALIPER_PMU_DISABLE() KTRACE_PMU_DISABLE()
#define CALIPER_PMU_TAKE_SAMPLE_1() KTRACE_PMU_TAKE_SAMPLE(1)
#define CALIPER_PMU_TAKE_SAMPLE_2() KTRACE_PMU_TAKE_SAMPLE(2)
#define CALIPER_PMU_TAKE_SAMPLE_3() KTRACE_PMU_TAKE_SAMPLE(3)
#define CALIPER_PMU_TAKE_SAMPLE_4() KTRACE_PMU_TAKE_SAMPLE(4)
#define CALIPER_PMU_TAKE_SAMPLE_5() KTRACE_PMU_TAKE_SAMPLE(5)
#define CALIPER_PMU_TAKE_SAMPLE_6() KTRACE_PMU_TAKE_SAMPLE(6)
#define CALIPER_PMU_TAKE_SAMPLE_7() KTRACE_PMU_TAKE_SAMPLE(7)
#define CALIPER_PMU_TAKE_SAMPLE_8() KTRACE_PMU_TAKE_SAMPLE(8)
#define CALIPER_PMU_TAKE_SAMPLE(n) KTRACE_PMU_TAKE_SAMPLE(n)

#endif
