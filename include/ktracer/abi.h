/* SPDX-License-Identifier: MIT */
/*
 * What ktracer.ko keeps in memory for the tools. They also read it from crash dumps, and so it has a
 * version.
 *
 * Every field has a fixed width and is little-endian, and nothing is padded
 * implicitly. Structures grow only at their end. Times are in ticks of the
 * trace's clock unless their name says otherwise.
 */
#ifndef KTRACER_ABI_H
#define KTRACER_ABI_H

#include <linux/types.h>

#include <ktracer/program.h>
#include <ktracer/ring_layout.h>

#define KT_ABI_VERSION 2
#define KT_MAGIC 0x017265636172746bULL /* "ktracer\1" */
#define KT_DEVICE_NAME "ktracer"
#define KT_STUBS_MODULE "ktracer_stubs"

#define KT_MAX_COMMS 8 /* globs for the names of threads */
#define KT_MAX_CPUS 8192
#define KT_MAX_DESCRIPTION_BYTES (64 << 20)
#define KT_MAX_FUNCTIONS 1000000
#define KT_MAX_GLOBALS 4
#define KT_MAX_INCIDENTS 64 /* that the module remembers */
#define KT_MAX_MARK 255 /* bytes of text */
#define KT_MAX_PIDS 64
#define KT_MAX_PID_LEVELS 8
#define KT_MAX_RECORDS 6000000
#define KT_MAX_RETURNS 5000 /* functions whose returns the kernel's mechanism hooks */
#define KT_MAX_RULES 65536
#define KT_MAX_SESSIONS 16
#define KT_MAX_STRING_BYTES 16384 /* of all texts that a list compares with */
#define KT_MAX_SYMBOL_BYTES (128 << 20)
#define KT_MAX_TRAP_RATE 10000000
#define KT_MAX_CONDITION_TEXT 8192
#define KT_DEFAULT_RECORDS 2048
#define KT_DEFAULT_SESSION "default"
#define KT_NAME_LEN 64
#define KT_SESSION_NAME_LEN 32
#define KT_NEVER (~0ULL)

/* Symbols, functions, tasks and time */

#define KT_SYM_TEXT 0x01
#define KT_SYM_TRACEABLE 0x02 /* only on the first name of an address */
#define KT_SYM_INIT 0x04
#define KT_SYM_PERCPU 0x08
#define KT_SYM_UNSIZED 0x10 /* @size is only the distance to the next symbol */

/**
 * struct kt_symbol - a function or a variable
 * @addr: the symbol's address
 * @size: the symbol's size in bytes
 * @name: an offset in the object's strings
 * @flags: KT_SYM_ flags
 * @reserved: 0
 */
struct kt_symbol {
	__u64 addr;
	__u32 size;
	__u32 name;
	__u32 flags;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_symbol, 24);

/**
 * struct kt_object - the symbols of vmlinux, or of one load of a module
 * @size: the size of this structure with its symbols and strings; a multiple of 8
 * @nr_symbols: the length of @symbols
 * @load_time: when the module was loaded
 * @init_freed_time: when the module's init code was freed, or KT_NEVER
 * @unload_time: when the module was unloaded, or KT_NEVER
 * @name: the module's name
 * @symbols: sorted by address, with the name that the kernel prints before its aliases
 *
 * The strings follow the symbols.
 */
struct kt_object {
	__u32 size;
	__u32 nr_symbols;
	__u64 load_time;
	__u64 init_freed_time;
	__u64 unload_time;
	char name[KT_NAME_LEN];
	struct kt_symbol symbols[];
};
KT_ASSERT_SIZE(kt_object, 96);

static inline const char *kt_symbol_name(const struct kt_object *object,
					 const struct kt_symbol *symbol)
{
	return (const char *)&object->symbols[object->nr_symbols] + symbol->name;
}

/* The first name of the last symbol at or below @addr; null if there is none. */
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
#define KT_FUNC_CHOICES (KT_FUNC_TRACE | KT_FUNC_STOP) /* either lists the function */
#define KT_FUNC_SYSCALL 0x04
#define KT_FUNC_RETURN 0x08
#define KT_FUNC_STACK 0x10
#define KT_FUNC_SCOPE \
	0x20 /* with KT_FUNC_RETURN: threads are recorded only inside such functions */
#define KT_FUNC_ONLY_FETCHES 0x40 /* for reports: the program has no terms */
#define KT_FUNC_WRAP 0x80 /* with KT_FUNC_RETURN: the wrapper is wanted, and is safe */
#define KT_FUNC_PROGRAM_SHIFT 16
#define KT_FUNC_PROGRAM 0xffff0000U /* the index of the function's kt_program, plus 1 */
#define KT_FUNC_NOT_WITH_STOP (KT_FUNC_RETURN | KT_FUNC_SCOPE | KT_FUNC_WRAP)
#define KT_FUNC_CONDITIONAL \
	(KT_FUNC_NOT_WITH_STOP | KT_FUNC_STACK | KT_FUNC_ONLY_FETCHES | KT_FUNC_PROGRAM)
#define KT_FUNC_MODULE 0x100 /* set by the module: a rule listed the function */
#define KT_FUNC_REFUSED 0x200 /* set by the module: the hook refused the function */
#define KT_FUNC_NO_RETURN 0x400 /* set by the module: the return could not be hooked */
#define KT_FUNC_WRAPPED 0x800 /* set by the module: the wrapper has the function */
/* The function has at most so many arguments, so the module need not store the other registers. */
#define KT_FUNC_ONE_ARG 0x1000
#define KT_FUNC_THREE_ARGS 0x2000
#define KT_FUNC_FEW_ARGS (KT_FUNC_ONE_ARG | KT_FUNC_THREE_ARGS)

/**
 * struct kt_function - an item of the function list
 * @addr: the function's entry address
 * @flags: KT_FUNC_ flags
 * @group: set by the module; equal for functions whose code is freed together
 */
struct kt_function {
	__u64 addr;
	__u32 flags;
	__u32 group;
};
KT_ASSERT_SIZE(kt_function, 16);

/**
 * struct kt_rule - chooses functions of modules, whose addresses change at each load
 * @module: the module's name, or empty to match all
 * @name_hash: kt_hash() of the function's name, or 0 to match all
 * @addr: the function's address, or 0 to match all
 * @set: the KT_FUNC_ flags to set
 * @clear: the flags to clear first
 *
 * The rules that match a function change its flags one after another.
 */
struct kt_rule {
	char module[KT_NAME_LEN];
	__u64 name_hash;
	__u64 addr;
	__u32 set;
	__u32 clear;
};
KT_ASSERT_SIZE(kt_rule, 88);

/* A function's flags after the rules. @name_hash is kt_hash() of the function's name. */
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
		flags &= ~KT_FUNC_NOT_WITH_STOP;
	if (!(flags & KT_FUNC_RETURN))
		flags &= ~KT_FUNC_WRAP;
	return flags & KT_FUNC_CHOICES ? flags : 0;
}

/* 64-bit FNV-1a */
static inline __u64 kt_hash(const void *data, unsigned long size)
{
	const __u8 *byte = data;
	__u64 hash = 0xcbf29ce484222325ULL;

	while (size--)
		hash = (hash ^ *byte++) * 0x100000001b3ULL;
	return hash;
}

/**
 * struct kt_task_id - a thread's numbers in one PID namespace
 * @ns: the namespace's inode number; 0 for levels below the thread's own
 * @tid: the thread's number
 * @pid: the number of the thread's process
 */
struct kt_task_id {
	__u32 ns;
	__u32 tid;
	__u32 pid;
};
KT_ASSERT_SIZE(kt_task_id, 12);

/**
 * struct kt_task - the name and numbers of a thread
 * @since: this entry describes thread @ids[0].tid from this time until the next entry for that TID
 * @comm: the thread's name
 * @ids: the thread's numbers, from the root namespace down
 * @born: about when the thread was first seen; no other thread has this value
 * @process: the start time of the thread's process, in nanoseconds
 * @stack: the lowest address of the thread's kernel stack
 * @outdated: when the thread was renamed or began to exit; 0 until then
 * @seen: the latest time at which the thread was found still inside do_exit()
 * @former_tid: the thread's old TID, if an execve() has just given it the TID of its group leader
 * @stack_size: the size of the thread's kernel stack
 *
 * A thread gets a new entry whenever its name or number changes.
 */
struct kt_task {
	__u64 since;
	char comm[16];
	struct kt_task_id ids[KT_MAX_PID_LEVELS];
	/* In version 1 an entry ends here. */
	__u64 born;
	__u64 process;
	__u64 stack;
	__u64 outdated;
	__u64 seen;
	__u32 former_tid;
	__u32 stack_size;
};
KT_ASSERT_SIZE(kt_task, 168);

#define KT_TASK_SIZE_V1 120

/**
 * struct kt_module_btf - the BTF of an unloaded module
 * @name: the module's name
 * @first_load_time: the &kt_object.load_time of the first load that this BTF describes
 * @last_load_time: the &kt_object.load_time of the last load that this BTF describes
 * @size: the size of @data in bytes
 * @data: the BTF; the next item begins at a multiple of 8
 */
struct kt_module_btf {
	char name[KT_NAME_LEN];
	__u64 first_load_time;
	__u64 last_load_time;
	__u64 size;
	__u8 data[];
};
KT_ASSERT_SIZE(kt_module_btf, 88);

/**
 * struct kt_clock_pair - one instant on three clocks
 * @ticks: the trace's clock
 * @boot_ns: CLOCK_BOOTTIME
 * @utc_ns: CLOCK_REALTIME
 */
struct kt_clock_pair {
	__u64 ticks;
	__u64 boot_ns;
	__u64 utc_ns;
};
KT_ASSERT_SIZE(kt_clock_pair, 24);

/**
 * struct kt_subject - the thread that a stop event or an overdue call is about; all zero if that is unknown
 * @tid: the thread's number, in the root namespace
 * @pid: the number of the thread's process
 * @comm: the thread's name
 * @addr: for a warning, an address in the function that warned
 */
struct kt_subject {
	__u32 tid;
	__u32 pid;
	char comm[16];
	__u64 addr;
};
KT_ASSERT_SIZE(kt_subject, 32);

/**
 * struct kt_incident - a call that has met a condition with KT_TERM_SNAPSHOTS
 * @number: counts the incidents since the last wipe, from 1; 0 or KT_NEVER in an unfinished entry
 * @time: a time just after the call's record, or that of its return, was written
 * @function: the function's entry, or the event's key
 * @cpu: the CPU that wrote the record
 * @condition: the condition's number
 * @subject: if the call is still open, its thread; @cpu is then that of its entry
 */
struct kt_incident {
	__u64 number;
	__u64 time;
	__u64 function;
	__u32 cpu;
	__u32 condition;
	struct kt_subject subject;
};
KT_ASSERT_SIZE(kt_incident, 64);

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
	KT_END_SNAPSHOT, /* only in a capture: it ends at an incident, and the recording went on */
	KT_END_LIVE_PATCH, /* the wrapper has made way for a live patch */
};

/* The events that can be chosen to freeze a trace, with a bit for each one's enum kt_end. */
#define KT_STOP_ON_ALL ((2U << KT_END_OOM) - (1U << KT_END_WARN))

/**
 * struct kt_system - the kernel and the machine
 * @release: the kernel's release, as uname -r prints it
 * @host: the host name at the last start
 * @arch: an enum kt_arch
 * @nr_cpus: one more than the highest possible CPU
 * @max_args: how many arguments are passed in registers
 * @page_size: the size of a page in bytes
 * @text_base: vmlinux's first function; 0 until the module has vmlinux's symbols
 * @psr_mask: the bits of the status word that can be read with ftrace (index 0) and with kprobes
 *            (index 1); @psr_mask[0] is 0 in a kernel without ftrace
 * @aux_mask: the bits of a record's @aux that each hook can read, indexed like @psr_mask
 * @aux_fixed: for each hook, the bits of @aux that have been set since boot, and that records leave
 *             out
 * @depth_mask: the preempt count's bits for spinlocks; 0 if the kernel does not count them
 * @softirq_mask: the preempt count's bit for running in a softirq
 * @hardirq_mask: the preempt count's bits for running in an interrupt
 * @nmi_mask: the preempt count's bits for running in an NMI
 */
struct kt_system {
	char release[72];
	char host[72];
	__u32 arch;
	__u32 nr_cpus;
	__u32 max_args;
	__u32 page_size;
	__u64 text_base;
	__u64 psr_mask[2];
	__u32 aux_mask[2];
	__u32 aux_fixed[2];
	__u32 depth_mask;
	__u32 softirq_mask;
	__u32 hardirq_mask;
	__u32 nmi_mask;
};
KT_ASSERT_SIZE(kt_system, 216);

/**
 * struct kt_global - a kernel variable that each record includes
 * @addr: the variable's address
 * @size: the variable's size in bytes: 1, 2, 4 or 8
 * @reserved: 0
 * @name: the variable's name, for reports
 */
struct kt_global {
	__u64 addr;
	__u32 size;
	__u32 reserved;
	char name[KT_NAME_LEN];
};
KT_ASSERT_SIZE(kt_global, 80);

#define KT_ALL_ARGS 0xffffffffU

/**
 * struct kt_settings - how to record
 * @records: the capacity of each ring, unless &kt_trace.buffer_size is set
 * @hook: an enum kt_hook_id
 * @clock: an enum kt_clock_id
 * @args: how many arguments a record has, or KT_ALL_ARGS
 * @linear: 1 if a full ring drops new records instead of overwriting old ones
 * @children: 1 if the process filter includes descendants
 * @nr_globals: how many of @globals are in use
 * @nr_pids: how many of @pids are in use
 * @globals: the variables to record
 * @pids: the process filter
 * @cpus: a bit for each CPU to record on; if no bit is set, all CPUs record
 *
 * The default of @args is KT_ALL_ARGS, and that of all else is 0. In requests and in the reply to
 * KT_IOC_READ, @pids are in the caller's namespace, with 0 for a process outside it. The descriptor
 * in memory has the root namespace's numbers.
 */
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
	__u32 pids[KT_MAX_PIDS];
	__u64 cpus[KT_MAX_CPUS / 64];
};
KT_ASSERT_SIZE(kt_settings, 1632);

/* The size of a call's record in the architecture's usual form. */
static inline __u32 kt_call_size(const struct kt_system *system, const struct kt_settings *settings)
{
	__u32 args = settings->args < system->max_args ? settings->args : system->max_args;
	__u32 values = (args + settings->nr_globals) * sizeof(__u64);

	if (system->arch == KT_ARCH_X86_64)
		return sizeof(struct kt_short_call_record) + values;
	return sizeof(struct kt_call_record) + values;
}

#define KT_TRACE_PREEMPT_RT 0x01 /* softirqs run in threads, and spinlocks sleep */
#define KT_TRACE_WORKLOAD 0x02 /* the process filter is that of --workload-only */
#define KT_TRACE_LIST_CHANGED 0x04 /* the list changed after the recording ended */
#define KT_TRACE_LISTS_MIXED 0x08 /* some records were made with a list that is not kept */
#define KT_TRACE_LOST_CLOCK_STEPS 0x10 /* some steps of the clock were evicted */
#define KT_TRACE_COMMAND 0x20 /* the process filter is that of a command after "--" */
/* With the next three flags, an unknown number of events may be missing. */
#define KT_TRACE_EVENT_HAD_BPF 0x40 /* a BPF program was attached to an event that has no count */
#define KT_TRACE_EVENT_HOTPLUG 0x80 /* a CPU was hotplugged while such an event was traced */
#define KT_TRACE_EVENT_UNLOADED 0x100 /* the module of an event was unloaded */
#define KT_TRACE_TYPES_STALE 0x200 /* a module was loaded again, and so has lost its fetches */
#define KT_TRACE_OTHERS_WRAPPED 0x400 /* another session has used the wrapper during the trace */
#define KT_TRACE_FPROBES_PAUSED 0x800 /* fprobes may have skipped calls in a suspend or a hotplug */

enum kt_softirqs { KT_SOFTIRQS_DEFAULT, KT_SOFTIRQS_KEPT, KT_SOFTIRQS_LEFT_OUT };

/**
 * struct kt_trace - what the rings hold
 * @epoch: counts wipes
 * @start_time: the first start since the last wipe
 * @end_time: when the recording ended, or 0
 * @end_function: the function that froze the trace, or the key of the kernel event that did; for a
 *                stop event, an address in the code that reported it
 * @clock_hz: ticks per second
 * @probe_misses: at least this many calls were skipped by the kernel's probes
 * @late_misses: misses that were counted after a freeze, and so may have occurred after it
 * @capacity: calls per CPU; 0 if the rings are not allocated
 * @starts: counts starts, and changes of a filter while recording
 * @end_reason: an enum kt_end
 * @end_cpu: the CPU that froze the trace
 * @clock_suspect: the counter has drifted from the kernel's time
 * @unarmed_modules: module loads whose functions could not be hooked
 * @lost_modules: symbol tables that were evicted
 * @lost_tasks: entries of the task table that were evicted or not stored
 * @refused: the most functions that the hook refused at one time
 * @end_condition: for KT_END_CONDITION, the condition's number
 * @settings: the settings in force, with the defaults resolved
 * @return_misses: at least this many recorded calls lack their return
 * @no_returns: the most functions with KT_FUNC_NO_RETURN at one time
 * @reader_hidden: a reader's own calls were left out
 * @task_changes: changes whenever the task table does, so that --follow reads the table again
 * @module_changes: changes whenever the symbol tables of modules do
 * @stop_on: a bit for each enum kt_end that freezes the trace
 * @traps: one trap in this many is recorded; 0 records none
 * @trap_jitter: by how many percent the distance between recorded traps varies
 * @flags: KT_TRACE_ flags
 * @trap_kinds: a bit for each kind of trap that could be seen
 * @last_open_time: a call without a recorded return was still open at this time
 * @untested_calls: calls whose conditions needed a return that could not be hooked
 * @evicted_until: every evicted entry of the task table was outdated by this time
 * @nothing_tested: no call has passed the filters and reached a condition
 * @clock_read_ns: the cost of reading the kernel's clock, if the trace uses that clock
 * @end_subject: the thread that the stop event was about, or whose call was open for too long
 * @geometry: the size of each ring
 * @buffer_size: the bytes of each ring, if the user has chosen the size in that way
 * @softirqs: an enum kt_softirqs: whether a process filter keeps the softirqs on its tasks
 * @event_misses: events of any process that the kernel did not deliver, or that were too large
 * @unreadable: calls and events whose conditions needed a value that could not be read in full
 * @lost_values: calls whose values and stack could not be kept until the return
 * @lost_scopes: calls of a function with KT_FUNC_SCOPE whose threads could not be followed
 * @nr_events: how many kernel events the list has
 * @refused_event: the key of the event that made the last install fail, or 0
 * @unwatched: calls whose age could be tested only at their return
 *
 * A wipe resets the times and counts. @stop_on, @traps, @trap_jitter, @buffer_size and @softirqs are
 * settings, and stay.
 */
struct kt_trace {
	__u64 epoch;
	__u64 start_time;
	__u64 end_time;
	__u64 end_function;
	__u64 clock_hz;
	__u64 probe_misses;
	__u64 late_misses;
	__u32 capacity;
	__u32 starts;
	__u32 end_reason;
	__u32 end_cpu;
	__u32 clock_suspect;
	__u32 unarmed_modules;
	__u32 lost_modules;
	__u32 lost_tasks;
	__u32 refused;
	__u32 end_condition;
	struct kt_settings settings;
	__u64 return_misses;
	__u32 no_returns;
	__u32 reader_hidden;
	__u32 task_changes;
	__u32 module_changes;
	__u32 stop_on;
	__u32 traps;
	__u32 trap_jitter;
	__u32 flags;
	__u64 trap_kinds;
	/* In version 1 the structure ends here. */
	__u64 last_open_time;
	__u64 untested_calls;
	__u64 evicted_until;
	__u32 nothing_tested;
	__u32 clock_read_ns;
	struct kt_subject end_subject;
	struct kt_geometry geometry;
	__u32 buffer_size;
	__u32 softirqs;
	__u64 event_misses;
	__u64 unreadable;
	__u64 lost_values;
	__u64 lost_scopes;
	__u32 nr_events;
	__u32 refused_event;
	__u64 unwatched;
};
KT_ASSERT_SIZE(kt_trace, 1912);

/**
 * struct kt_status - the state of a session
 * @state: an enum kt_state
 * @installed: the enum kt_hook_id in use, or 0
 * @unread: the trace is frozen, and nobody has read it
 * @progress: how many functions a slow install has hooked
 * @live_pids: how many processes of the filter existed at the last start
 * @max_returns: the most functions whose returns the kernel's mechanism can hook; it may be 0
 */
struct kt_status {
	__u32 state;
	__u32 installed;
	__u32 unread;
	__u32 progress;
	__u32 live_pids;
	__u32 max_returns;
};
KT_ASSERT_SIZE(kt_status, 24);

/**
 * struct kt_session_info - an entry of the directory of sessions; all zero if it is unused
 * @name: the session's name; that of a private session begins with '@'
 * @desc: the address of the session's descriptor
 * @memory: the bytes of the session's rings
 * @state: an enum kt_state
 * @nr_functions: the length of the function list
 * @has_records: 1 if some ring has been used since the last wipe
 * @owner: the process that owns a private session, or 0 if it is outside the caller's namespace
 * @owner_comm: that process's name
 *
 * Only @name and @desc are always current. KT_IOC_READ updates the other members.
 */
struct kt_session_info {
	char name[KT_SESSION_NAME_LEN];
	__u64 desc;
	__u64 memory;
	__u32 state;
	__u32 nr_functions;
	__u32 has_records;
	__u32 owner;
	char owner_comm[16];
};
KT_ASSERT_SIZE(kt_session_info, 80);

#define KT_PRIVATE_PREFIX '@'

/* A name that a user chooses has only letters, digits, '_', '.' and '-', and begins with no '-'. */
static inline _Bool kt_session_name_is_valid(const char *name)
{
	__u32 length = 0;

	for (; length < KT_SESSION_NAME_LEN && name[length]; length++) {
		char c = name[length];

		if (!((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
		      c == '_' || c == '.' || (c == '-' && length)))
			return 0;
	}
	return length && length < KT_SESSION_NAME_LEN;
}

enum kt_region_id {
	KT_REGION_DESC, /* kt_desc */
	KT_REGION_RINGS, /* kt_ring for each possible CPU */
	KT_REGION_VMLINUX, /* kt_object */
	KT_REGION_MODULES, /* a sequence of kt_objects */
	KT_REGION_FUNCTIONS, /* kt_function */
	KT_REGION_RULES, /* kt_rule */
	KT_REGION_TASKS, /* kt_task, in no order */
	KT_REGION_CLOCK, /* kt_clock_pair, oldest first */
	KT_REGION_CONDITION_TEXT, /* the @text of the last kt_list_request */
	KT_REGION_TRACED_CONDITION_TEXT, /* that text as it was at the last start */
	/* With KT_TRACE_LIST_CHANGED, the next two regions hold the list as it was traced. */
	KT_REGION_TRACED_FUNCTIONS,
	KT_REGION_TRACED_RULES,
	KT_REGION_MODULE_BTF, /* a sequence of kt_module_btfs */
	KT_REGION_SESSIONS, /* KT_MAX_SESSIONS kt_session_infos, the same for all sessions */
	KT_REGION_INCIDENTS, /* KT_MAX_INCIDENTS kt_incidents, by their number modulo that count */
	KT_REGION_DESCRIPTIONS, /* those of the active list, and of each list that has records */
	KT_REGION_BLOCKS = 16, /* KT_REGION_BLOCKS + n is the memory of CPU n's ring */
};

/* DESC, RINGS, VMLINUX and BLOCKS can be mapped, read-only, at these offsets. */
#define KT_MAP_SHIFT 32
#define KT_MAP_OFFSET(region) ((__u64)(region) << KT_MAP_SHIFT)

/**
 * struct kt_region - a table in kernel memory
 * @addr: the table's kernel address
 * @size: the table's size in bytes
 */
struct kt_region {
	__u64 addr;
	__u64 size;
};
KT_ASSERT_SIZE(kt_region, 16);

/**
 * struct kt_desc - a session's descriptor, from which a reader reaches everything else
 * @magic: KT_MAGIC
 * @version: KT_ABI_VERSION
 * @size: the size of this structure
 * @regions: one for each enum kt_region_id
 * @system: the kernel and the machine
 * @status: the state of the session
 * @settings: the settings that the user has asked for
 * @trace: what the rings hold
 */
struct kt_desc {
	__u64 magic;
	__u32 version;
	__u32 size;
	struct kt_region regions[KT_REGION_BLOCKS];
	struct kt_system system;
	struct kt_status status;
	struct kt_settings settings;
	struct kt_trace trace;
};
KT_ASSERT_SIZE(kt_desc, 4056);

/**
 * struct kt_anchor - how a reader finds the descriptor in a crash dump
 * @notifier_block: an entry of vmlinux's panic_notifier_list
 * @magic: KT_MAGIC, which tells this entry from the others
 * @desc: the address of the default session's descriptor
 */
struct kt_anchor {
	__u64 notifier_block[3];
	__u64 magic;
	__u64 desc;
};
KT_ASSERT_SIZE(kt_anchor, 40);

#endif
