/* SPDX-License-Identifier: MIT */
/*
 * The contract between ktracer.ko, the tools and any reader of a crash dump.
 *
 * Every field has a fixed width and is little-endian, and nothing is padded
 * implicitly. Structures grow only at their end. Times are in ticks of the
 * trace's clock unless their name says otherwise.
 */
#ifndef KTRACER_ABI_H
#define KTRACER_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KT_ABI_VERSION 2
#define KT_MAGIC 0x017265636172746bULL /* "ktracer\1" */
#define KT_DEVICE_NAME "ktracer"

#define KT_MAX_ARGS 8
#define KT_MAX_CONDITIONS 8
#define KT_MAX_CPUS 8192
#define KT_MAX_FUNCTIONS 1000000
#define KT_MAX_GLOBALS 4
#define KT_MAX_PIDS 64
#define KT_MAX_PID_LEVELS 8
#define KT_MAX_RECORDS 6000000
#define KT_MAX_RETURNS 5000
#define KT_MAX_RULES 65536
#define KT_MAX_SYMBOL_BYTES (128 << 20)
#define KT_MAX_TERMS 65535
#define KT_MAX_TERMS_EACH 4 /* in one condition */
#define KT_MAX_TRAP_RATE 10000000
#define KT_MAX_WATCH_TEXT 2048
#define KT_DEFAULT_RECORDS 2048
#define KT_NAME_LEN 64
#define KT_NEVER (~0ULL)

#define KT_ASSERT_SIZE(type, size) \
	_Static_assert(sizeof(struct type) == (size), #type " changed size")

/* Records and rings */

/*
 * A stamp is a ring position and a tag. Tag 0 marks a slot that is being
 * written; any other tag is the type of the whole record that the slot holds.
 */
#define KT_TAG_BITS 8
#define KT_TAG_MASK 0xff
#define KT_TAG_TYPE 0x0f
#define KT_TAG_HELD 0x10 /* the call was written only when it had returned */
#define KT_TAG_OPEN 0x20 /* its return is to follow */
#define KT_TAG_STOP 0x40 /* this call ended the recording */
#define KT_TAG_KPROBE 0x80 /* selects kt_system's second pair of masks */

enum kt_record_type {
	KT_RECORD_CALL = 1,
	KT_RECORD_SYSCALL = 2, /* the arguments are the system call's own */
	/*
	 * psr is the return value, sp the time of the call, aux the CPU of the
	 * call, and the values are void. A held call comes just before it.
	 */
	KT_RECORD_RETURN = 3,
	/*
	 * function is the kind, with KT_TRAP_USER. caller, sp and psr are those of
	 * the interrupted instruction, or 0 if they could not be found. The first
	 * value is the address, the code or the number that came with it.
	 */
	KT_RECORD_TRAP = 4,
	KT_RECORD_TICK = 5, /* a profile's sample, laid out as a trap; never in a ring */
	KT_RECORD_STEP = 6, /* of pmu_trace or itrace; never in a ring */
};

#define KT_TRAP_USER 0x100
#define KT_TICK_GUEST 0x200 /* the address is a virtual machine's */

/* Below these, x86-64's and ia64's kinds are their vectors. */
enum kt_trap {
	KT_TRAP_SYSCALL = 48,
	KT_TRAP_TIMER,
	KT_TRAP_IPI,
	KT_TRAP_IRQ,
	KT_TRAP_APIC, /* x86-64's */
	KT_TRAP_PGFLT, /* these two are ia64's */
	KT_TRAP_DIVERR,
	KT_TRAP_KINDS = 64,
};

enum kt_arm64_trap {
	KT_ARM64_TRAP_PGFLT,
	KT_ARM64_TRAP_DACCS,
	KT_ARM64_TRAP_DARGHT,
	KT_ARM64_TRAP_IARGHT,
	KT_ARM64_TRAP_UNALIGN,
	KT_ARM64_TRAP_ABORT,
	KT_ARM64_TRAP_ILLOP,
	KT_ARM64_TRAP_BREAK,
	KT_ARM64_TRAP_DEBUG,
	KT_ARM64_TRAP_DFPREG,
	KT_ARM64_TRAP_FPFLT,
	KT_ARM64_TRAP_SYSREG,
	KT_ARM64_TRAP_PAUTH,
	KT_ARM64_TRAP_BTI,
	KT_ARM64_TRAP_SERROR,
};

struct kt_record {
	__u64 stamp;
	__u64 time;
	__u64 function; /* the entry, or the hook's site just behind it */
	__u64 caller;
	__u64 sp;
	__u64 psr;
	__u32 tid; /* both ids are the root namespace's */
	__u32 pid;
	__u32 preempt; /* the kernel's preempt count: see kt_system's masks */
	__u32 aux; /* the architecture's state from other registers */
	__u64 values[]; /* arguments, then globals */
};
KT_ASSERT_SIZE(kt_record, 64);

/* x86-64's aux is the low half of CR4, with CR0.PG in its reserved top bit. */
#define KT_X86_AUX_PCE (1U << 8)
#define KT_X86_AUX_PKE (1U << 22)
#define KT_X86_AUX_PG (1U << 31)

/* arm64's tells whether interrupts could be taken, and holds SCTLR_EL1.M. */
#define KT_ARM64_AUX_IRQS_ON (1U << 0)
#define KT_ARM64_AUX_MMU (1U << 1)

/* ia64's is cr.tpr, and the number of argument registers that the caller had. */
#define KT_IA64_AUX_TPR 0x1ffffU
#define KT_IA64_AUX_NARGS_SHIFT 24
#define KT_IA64_AUX_NARGS (0xfU << KT_IA64_AUX_NARGS_SHIFT)

enum kt_drop {
	KT_DROP_FULL, /* a linear ring had no room */
	KT_DROP_LAPPED, /* the next slot was open in an interrupted writer */
	KT_DROP_NO_RING, /* the CPU came online when memory was short */
	KT_DROP_SLOTS = 5,
};

/*
 * A position is a lap number above a slot index: index = position & mask, and
 * the indexes from capacity to mask are skipped. A ring can so have any size
 * without a division in the writer. Positions never repeat.
 */
struct kt_ring {
	__u64 head; /* the next position to be claimed */
	__u64 limit; /* calls at or past it are dropped; 0: CPU not selected */
	__u64 mask;
	__u64 capacity; /* 0: this CPU has no ring */
	__u64 slot_size;
	__u64 slots; /* kernel address */
	__u64 tail; /* the head at the last wipe */
	/*
	 * The latest run of dropped calls came just before position gap, and
	 * gap_base had been dropped until then. Runs are a lap or more apart.
	 */
	__u64 gap;
	__u64 gap_base;
	/* Derived from the above, to save the writer an instruction each. */
	__u64 lap; /* (mask + 1) << KT_TAG_BITS */
	__u64 last; /* capacity - 1 */
	__u64 dropped[KT_DROP_SLOTS];
};
KT_ASSERT_SIZE(kt_ring, 128);

static inline __u64 kt_ring_dropped(const struct kt_ring *ring)
{
	return ring->dropped[KT_DROP_FULL] + ring->dropped[KT_DROP_LAPPED] +
	       ring->dropped[KT_DROP_NO_RING];
}

/* Symbols, functions, tasks and time */

#define KT_SYM_TEXT 0x01
#define KT_SYM_TRACEABLE 0x02 /* only on the first name of an address */
#define KT_SYM_INIT 0x04
#define KT_SYM_PERCPU 0x08
#define KT_SYM_UNSIZED 0x10 /* size is only the distance to the next symbol */

struct kt_symbol {
	__u64 addr;
	__u32 size;
	__u32 name; /* offset in the object's strings */
	__u32 flags;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_symbol, 24);

/*
 * vmlinux, or one load of a module. Symbols are sorted by address, with the
 * name that the kernel prints ahead of its aliases. The strings follow them.
 */
struct kt_object {
	__u32 size; /* of all this, a multiple of 8 */
	__u32 nr_symbols;
	__u64 came;
	__u64 init_gone;
	__u64 gone;
	char name[KT_NAME_LEN];
	struct kt_symbol symbols[];
};
KT_ASSERT_SIZE(kt_object, 96);

static inline const char *kt_symbol_name(const struct kt_object *object,
					 const struct kt_symbol *symbol)
{
	return (const char *)&object->symbols[object->nr_symbols] + symbol->name;
}

/* The first name of the last symbol at or below addr; null if there is none. */
static inline const struct kt_symbol *kt_symbol_below(const struct kt_object *object, __u64 addr)
{
	const struct kt_symbol *symbols = object->symbols;
	__u32 low = 0, high = object->nr_symbols;

	while (low < high) {
		__u32 middle = low + (high - low) / 2;

		if (symbols[middle].addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	while (low > 1 && symbols[low - 2].addr == symbols[low - 1].addr)
		low--;
	return low ? &symbols[low - 1] : (void *)0;
}

#define KT_FUNC_TRACE 0x01
#define KT_FUNC_STOP 0x02
#define KT_FUNC_CHOICES (KT_FUNC_TRACE | KT_FUNC_STOP) /* what puts it on the list */
#define KT_FUNC_SYSCALL 0x04
#define KT_FUNC_RETURN 0x08
#define KT_FUNC_TERMS_SHIFT 16
#define KT_FUNC_TERMS 0xffff0000U /* the index of its first kt_term, plus 1 */
#define KT_FUNC_WATCHES (KT_FUNC_RETURN | KT_FUNC_TERMS) /* void for a STOP function */
#define KT_FUNC_MODULE 0x100 /* set by the module: came from a rule */
#define KT_FUNC_REFUSED 0x200 /* set by the module: the hook cannot take it */
#define KT_FUNC_NO_RETURN 0x400 /* set by the module: only its entry is hooked */

struct kt_function {
	__u64 addr;
	__u32 flags;
	__u32 group; /* set by the module: the same for functions that leave together */
};
KT_ASSERT_SIZE(kt_function, 16);

/*
 * Modules move at each load, so their functions are chosen by rules. Each rule
 * that matches a function changes its flags in turn. Empty fields match all.
 */
struct kt_rule {
	char module[KT_NAME_LEN];
	__u64 name_hash;
	__u64 addr;
	__u32 set;
	__u32 clear;
};
KT_ASSERT_SIZE(kt_rule, 88);

/* A function's flags after the rules. name_hash is kt_hash() of its name. */
static inline __u32 kt_rules_apply(const struct kt_rule *rules, __u32 count, const char *module,
				   __u64 name_hash, __u64 addr)
{
	__u32 flags = 0;

	for (const struct kt_rule *rule = rules; count--; rule++) {
		if ((!rule->name_hash || rule->name_hash == name_hash) &&
		    (!rule->addr || rule->addr == addr) &&
		    (!rule->module[0] || !__builtin_strcmp(rule->module, module)))
			flags = (flags & ~rule->clear) | rule->set;
	}
	if (flags & KT_FUNC_STOP)
		flags &= ~KT_FUNC_WATCHES;
	return flags & KT_FUNC_CHOICES ? flags : 0;
}

/* Below these, a field is an argument's number. A duration is in nanoseconds. */
enum kt_term_operand { KT_TERM_RET = KT_MAX_ARGS, KT_TERM_DUR, KT_TERM_OPERANDS };

/* A term holds if the field relates to the value in one of the ways given. */
#define KT_OP_BELOW 0x1
#define KT_OP_EQUAL 0x2
#define KT_OP_ABOVE 0x4
#define KT_OP_SHARES_BITS 0x8
#define KT_OP_ALL 0xf

#define KT_TERM_SIGNED 0x01 /* the field */
#define KT_TERM_POINTER 0x02 /* the field is negative if it is an error pointer */
#define KT_TERM_NEGATIVE 0x04 /* the value, which is sign-extended */
#define KT_TERM_STOPS 0x08 /* its condition ends the recording */
#define KT_TERM_LAST 0x10 /* of this function's */
#define KT_TERM_BIG_ENDIAN 0x20 /* the field; the value is in host order */
#define KT_TERM_INT_ERRNO 0x40 /* the field is also negative if it is an errno in 32 bits */
#define KT_TERM_FLAGS 0x7f

/*
 * A condition holds if all of its terms do. A function that has conditions
 * without KT_TERM_STOPS is recorded only when one of them holds.
 */
struct kt_term {
	__u64 value;
	__u8 condition;
	__u8 field;
	__u8 size; /* of the field's type: 1, 2, 4 or 8 */
	__u8 op;
	__u32 flags;
};
KT_ASSERT_SIZE(kt_term, 16);

/* 64-bit FNV-1a */
static inline __u64 kt_hash(const void *data, unsigned long size)
{
	const __u8 *byte = data;
	__u64 hash = 0xcbf29ce484222325ULL;

	while (size--)
		hash = (hash ^ *byte++) * 0x100000001b3ULL;
	return hash;
}

struct kt_task_id {
	__u32 ns; /* the namespace's inode number; 0 past the task's level */
	__u32 tid;
	__u32 pid;
};
KT_ASSERT_SIZE(kt_task_id, 12);

/*
 * Describes thread ids[0].tid until a later entry for that number does. A thread
 * gets a new entry whenever its name or number changes.
 */
struct kt_task {
	__u64 since;
	char comm[16];
	struct kt_task_id ids[KT_MAX_PID_LEVELS];
	/* In version 1 an entry ends here. */
	__u64 born; /* about when the thread was first seen; no other thread has this value */
	__u64 process; /* the start time of its process, in nanoseconds */
	__u64 stack; /* the lowest address of its kernel stack */
	__u64 outdated; /* when the thread was renamed or began to exit; 0 until then */
	__u64 seen; /* the latest time at which it was found still inside do_exit() */
	__u32 former_tid; /* if an execve() has just given it its leader's number */
	__u32 stack_size;
};
KT_ASSERT_SIZE(kt_task, 168);

#define KT_TASK_SIZE_V1 120

/*
 * The BTF of an unloaded module. It holds for each load of that name whose
 * kt_object.came is in the range. The next item begins at a multiple of 8.
 */
struct kt_module_btf {
	char name[KT_NAME_LEN];
	__u64 first_came;
	__u64 last_came;
	__u64 size; /* of data */
	__u8 data[];
};
KT_ASSERT_SIZE(kt_module_btf, 88);

struct kt_clock_pair {
	__u64 ticks;
	__u64 boot_ns;
	__u64 utc_ns;
};
KT_ASSERT_SIZE(kt_clock_pair, 24);

/* The descriptor */

enum kt_arch { KT_ARCH_X86_64 = 1, KT_ARCH_ARM64, KT_ARCH_IA64 };
enum kt_hook_id { KT_HOOK_AUTO, KT_HOOK_FTRACE, KT_HOOK_KPROBE };
enum kt_clock_id { KT_CLOCK_AUTO, KT_CLOCK_COUNTER, KT_CLOCK_KERNEL };
enum kt_state { KT_STATE_OFF, KT_STATE_ON, KT_STATE_FROZEN };

enum kt_end {
	KT_END_NONE,
	KT_END_HALT,
	KT_END_STOP_FUNCTION,
	KT_END_OOPS,
	KT_END_PANIC,
	KT_END_HOOK_FAILED,
	KT_END_CONDITION,
	KT_END_WARN,
	KT_END_HUNG_TASK,
	KT_END_LOCKUP,
	KT_END_RCU_STALL,
	KT_END_OOM,
};

/* The events that can be chosen to freeze a trace have the bit of their reason. */
#define KT_STOP_ON_ALL ((2U << KT_END_OOM) - (1U << KT_END_WARN))

struct kt_system {
	char release[72];
	char host[72];
	__u32 arch;
	__u32 nr_cpus;
	__u32 max_args;
	__u32 page_size;
	__u64 text_base; /* 0 until vmlinux's symbols are in */
	__u64 psr_mask[2]; /* the bits that ftrace (0: there is none) and kprobes read */
	__u32 aux_mask[2];
	__u32 aux_fixed[2]; /* set since boot, so that records leave them out */
	__u32 depth_mask; /* 0 if the kernel counts no spinlocks */
	__u32 softirq_mask;
	__u32 hardirq_mask;
	__u32 nmi_mask;
};
KT_ASSERT_SIZE(kt_system, 216);

struct kt_global {
	__u64 addr;
	__u32 size;
	__u32 reserved;
	char name[KT_NAME_LEN];
};
KT_ASSERT_SIZE(kt_global, 80);

#define KT_ALL_ARGS 0xffffffffU

/* All zero is the default, but for args. */
struct kt_settings {
	__u32 records;
	__u32 hook;
	__u32 clock;
	__u32 args;
	__u32 linear;
	__u32 children;
	__u32 nr_globals;
	__u32 nr_pids;
	struct kt_global globals[KT_MAX_GLOBALS];
	/*
	 * Requests and READ use the caller's namespace, with 0 for a process outside
	 * of it. The descriptor in memory has the root namespace's numbers.
	 */
	__u32 pids[KT_MAX_PIDS];
	__u64 cpus[KT_MAX_CPUS / 64];
};
KT_ASSERT_SIZE(kt_settings, 1632);

static inline __u32 kt_record_size(const struct kt_settings *resolved)
{
	return sizeof(struct kt_record) + (resolved->args + resolved->nr_globals) * sizeof(__u64);
}

/* The thread that an event is about. All zero if the kernel does not tell. */
struct kt_subject {
	__u32 tid; /* both ids are the root namespace's */
	__u32 pid;
	char comm[16];
	__u64 addr; /* for a warning, an address in the function that warned */
};
KT_ASSERT_SIZE(kt_subject, 32);

#define KT_TRACE_PREEMPT_RT 0x01 /* softirqs run in threads, and spinlocks sleep */
#define KT_TRACE_WORKLOAD 0x02 /* the process filter is that of --workload-only */
#define KT_TRACE_LIST_CHANGED 0x04 /* after the recording ended */
#define KT_TRACE_LISTS_MIXED 0x08 /* some records were made with a list that is not kept */
#define KT_TRACE_LOST_CLOCK_STEPS 0x10 /* the table of clock pairs could not hold them all */

/* What the rings hold. A wipe starts it over. */
struct kt_trace {
	__u64 epoch; /* counts wipes */
	__u64 start_time;
	__u64 end_time;
	__u64 end_function; /* the one that froze it; for an event, an address in its reporter */
	__u64 clock_hz;
	__u64 probe_misses; /* a lower bound */
	__u64 late_misses; /* counted after a freeze, so perhaps made after it */
	__u32 capacity; /* records per CPU; 0: not allocated */
	__u32 starts; /* also counts changes of a filter while recording */
	__u32 end_reason;
	__u32 end_cpu;
	__u32 clock_suspect; /* the counter parted from the kernel's time */
	__u32 unarmed_modules; /* loads whose functions could not be hooked */
	__u32 lost_modules; /* symbol tables given up for room */
	__u32 lost_tasks; /* names given up for room */
	__u32 refused; /* the most functions that the hook refused at one time */
	__u32 end_condition;
	struct kt_settings settings; /* in force, with defaults resolved */
	__u64 return_misses; /* a lower bound; the calls themselves were recorded */
	__u32 no_returns; /* the most functions with KT_FUNC_NO_RETURN at one time */
	__u32 reader_hidden; /* a reader's own calls were left out */
	__u32 task_changes; /* these two tell a follower when to read a region again */
	__u32 module_changes;
	__u32 stop_on; /* these three are settings, so a wipe leaves them */
	__u32 traps; /* one in this many is kept; 0: none */
	__u32 trap_jitter; /* percent */
	__u32 flags; /* KT_TRACE_... */
	__u64 trap_kinds; /* a bit for each that could be seen */
	/* In version 1 the structure ends here. */
	__u64 last_open_time; /* a call that awaits its return was still open at this time */
	__u64 untested_calls; /* their conditions needed a return that could not be hooked */
	__u64 evicted_until; /* every kt_task that was evicted was outdated by this time */
	__u32 nothing_tested; /* no call has got past the filters to a condition */
	__u32 clock_read_ns; /* the cost of reading the kernel's clock, if that is the trace's */
	struct kt_subject end_subject;
};
KT_ASSERT_SIZE(kt_trace, 1840);

struct kt_status {
	__u32 state;
	__u32 installed; /* the hook in use, or 0 */
	__u32 unread; /* frozen records that nobody has read */
	__u32 progress; /* functions that a slow install has done */
	__u32 live_pids; /* chosen processes that existed at the last start */
	__u32 max_returns; /* functions; 0 if this kernel can hook no return */
};
KT_ASSERT_SIZE(kt_status, 24);

enum kt_region_id {
	KT_REGION_DESC, /* kt_desc */
	KT_REGION_RINGS, /* kt_ring for each possible CPU */
	KT_REGION_VMLINUX, /* kt_object */
	KT_REGION_MODULES, /* kt_object after kt_object */
	KT_REGION_FUNCTIONS, /* kt_function */
	KT_REGION_RULES, /* kt_rule */
	KT_REGION_TASKS, /* kt_task, in no order */
	KT_REGION_CLOCK, /* kt_clock_pair, oldest first */
	KT_REGION_WATCH, /* the text that came with the list */
	KT_REGION_WATCHED, /* the same at the last start */
	/* With KT_TRACE_LIST_CHANGED, these two hold the list as it was traced. */
	KT_REGION_TRACED_FUNCTIONS,
	KT_REGION_TRACED_RULES,
	KT_REGION_MODULE_BTF, /* kt_module_btf after kt_module_btf */
	KT_REGION_SLOTS = 16, /* plus a CPU's number: its records */
};

/* DESC, RINGS, VMLINUX and SLOTS can be mapped, read-only, at these offsets. */
#define KT_MAP_SHIFT 32
#define KT_MAP_OFFSET(region) ((__u64)(region) << KT_MAP_SHIFT)

struct kt_region {
	__u64 addr;
	__u64 size;
};
KT_ASSERT_SIZE(kt_region, 16);

struct kt_desc {
	__u64 magic;
	__u32 version;
	__u32 size;
	struct kt_region regions[KT_REGION_SLOTS];
	struct kt_system system;
	struct kt_status status;
	struct kt_settings settings;
	struct kt_trace trace;
};
KT_ASSERT_SIZE(kt_desc, 3984);

/*
 * How a dump reader finds the descriptor: one block on vmlinux's
 * panic_notifier_list is the start of this structure.
 */
struct kt_anchor {
	__u64 notifier_block[3];
	__u64 magic;
	__u64 desc;
};
KT_ASSERT_SIZE(kt_anchor, 40);

/* Control */

/* Each request starts with its size, which is why the numbers carry none. */
struct kt_request {
	__u32 size;
	__u32 flags;
};
KT_ASSERT_SIZE(kt_request, 8);

#define KT_REQ_FORCE 0x1 /* give up frozen records that nobody has read */
#define KT_REQ_WIPE 0x2
#define KT_REQ_INTERRUPTS 0x4 /* also the calls of interrupts that land on the chosen processes */

struct kt_info_request {
	struct kt_request head;
	__u32 version;
	__u32 pid_level; /* the caller's PID namespace */
	__u32 pid_ns;
	__u32 online_cpus;
	__u64 memory_limit; /* bytes that new rings may take now */
	__u64 pid_ns_born; /* boot time in ns; the number may have had an earlier owner */
};
KT_ASSERT_SIZE(kt_info_request, 40);

#define KT_SET_RECORDS 0x01
#define KT_SET_HOOK 0x02
#define KT_SET_CLOCK 0x04
#define KT_SET_ARGS 0x08
#define KT_SET_LINEAR 0x10
#define KT_SET_CHILDREN 0x20
#define KT_SET_GLOBALS 0x40
#define KT_SET_PIDS 0x80
#define KT_SET_CPUS 0x100
#define KT_SET_ALL 0x1ff /* of kt_settings */
#define KT_SET_STOP_ON 0x200
#define KT_SET_TRAPS 0x400

struct kt_configure_request {
	struct kt_request head;
	__u64 which;
	struct kt_settings settings;
	/* The request may end here. */
	__u64 stop_on;
	__u32 traps;
	__u32 trap_jitter;
};
KT_ASSERT_SIZE(kt_configure_request, 1664);

struct kt_list_request {
	struct kt_request head;
	__u64 functions; /* vmlinux's, by ascending address */
	__u64 rules;
	__u32 nr_functions;
	__u32 nr_rules;
	/* The request may end here. */
	__u64 terms;
	__u64 text; /* kept for the tools: the options that the flags and terms came from */
	__u32 nr_terms;
	__u32 text_length;
};
KT_ASSERT_SIZE(kt_list_request, 56);

struct kt_start_request {
	struct kt_request head;
	__u32 records; /* for new or wiped rings, unless the settings say */
	__u32 workload; /* if set, only this process and its descendants */
};
KT_ASSERT_SIZE(kt_start_request, 16);

struct kt_data_request {
	struct kt_request head;
	__u64 data;
	__u32 length; /* READ sets it to the region's size, even on ENOSPC */
	__u32 region;
};
KT_ASSERT_SIZE(kt_data_request, 24);

struct kt_seen_request {
	struct kt_request head;
	__u64 end_time; /* of the frozen trace that was read */
};
KT_ASSERT_SIZE(kt_seen_request, 16);

/* Leaves the caller's process out of the trace, until the descriptor is closed. */
struct kt_hide_request {
	struct kt_request head;
	__u32 pid; /* set by the module, as records have it */
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_hide_request, 16);

/*
 * Beside the usual errors: EKEYREJECTED, the kernel is locked down; EBUSY,
 * frozen records are unread; ENODATA, the list is empty; EOPNOTSUPP, no such
 * hook or clock here; ESRCH, no such process; ENXIO, an address is unfit;
 * ENOENT, an event cannot be hooked; EALREADY, the tracer is claimed, or is in
 * use and so cannot be.
 */
#define KT_IOC_INFO _IO(0xb9, 0xc0) /* kt_info_request */
#define KT_IOC_CONFIGURE _IO(0xb9, 0xc1) /* kt_configure_request */
#define KT_IOC_SET_LIST _IO(0xb9, 0xc2) /* kt_list_request */
#define KT_IOC_START _IO(0xb9, 0xc3) /* kt_start_request */
#define KT_IOC_HALT _IO(0xb9, 0xc4) /* kt_request; also uninstalls */
#define KT_IOC_INSTALL _IO(0xb9, 0xc5) /* kt_request */
#define KT_IOC_WIPE _IO(0xb9, 0xc6) /* kt_request */
#define KT_IOC_FREE _IO(0xb9, 0xc7) /* kt_request */
#define KT_IOC_READ _IO(0xb9, 0xc8) /* kt_data_request */
#define KT_IOC_SET_VMLINUX _IO(0xb9, 0xc9) /* kt_data_request; once */
#define KT_IOC_CHECK _IO(0xb9, 0xca) /* kt_list_request; only checks it */
#define KT_IOC_SEEN _IO(0xb9, 0xcb) /* kt_seen_request */
#define KT_IOC_HIDE _IO(0xb9, 0xcc) /* kt_hide_request */
/* Only this descriptor changes the tracer from now on, and closing it frees all. */
#define KT_IOC_CLAIM _IO(0xb9, 0xcd) /* kt_request */

#endif
