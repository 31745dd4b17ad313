// SPDX-License-Identifier: GPL-2.0-only
/* Symbols that are easy to get wrong. */
#include <linux/kprobes.h>
#include <linux/percpu.h>
#include <linux/sched/task.h>

#include "fixture.h"

static u8 ktf_byte __used = 0xb1;
static u16 ktf_half __used = 0xa2a2;
static u32 ktf_word __used = 0xc4c4c4c4;
ulong ktf_long;
static u64 ktf_array[4];
static DEFINE_PER_CPU(ulong, ktf_per_cpu);

/* fixture.c has a static function of the same name. */
static KTF_KEEP void ktf_twin(void)
{
	ktf_call(0xb);
}

/* Named as the compiler would name its clones, but with any compiler. */
static void ktf_clone_one(void) __asm__("ktf_cloned.isra.0");
static void ktf_clone_two(void) __asm__("ktf_cloned.constprop.0");

static KTF_KEEP void ktf_clone_one(void)
{
	this_cpu_inc(ktf_per_cpu);
}

static KTF_KEEP void ktf_clone_two(void)
{
	this_cpu_dec(ktf_per_cpu);
}

static KTF_KEEP void ktf_original(void)
{
	barrier();
}

void ktf_alias(void) __alias(ktf_original);

static KTF_KEEP notrace void ktf_untraceable(void)
{
	ktf_target((ulong)ktf_array, (ulong)&ktf_array[2],
		   (ulong)dereference_function_descriptor(ktf_names), (ulong) "nameless",
		   (ulong)&init_task, (ulong)&init_task + 8, 0, 0);
}
NOKPROBE_SYMBOL(ktf_untraceable);

KTF_KEEP void ktf_names(void)
{
	ktf_twin();
	ktf_clone_one();
	ktf_clone_two();
	ktf_alias();
	ktf_untraceable();
}
