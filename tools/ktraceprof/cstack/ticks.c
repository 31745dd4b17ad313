// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stack of a thread that runs, or waits for a CPU. Its own clock event gives one
 * sample as soon as it has run a little, and that stands for each look until then.
 *
 * The sample wakes the collector, which then disables the event. PERF_EVENT_IOC_REFRESH
 * would have the kernel do that, but on Linux 6.16 and 6.17, and wherever their change was
 * backported, a clock event that stops itself waits for its own timer and hangs the CPU.
 */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../events.h"
#include "../sampler.h"
#include "stacker.h"

#define RING_BYTES (64 << 10)
/* The ring holds one sample, so further ticks cost the thread no copy. */
#define COPY_BYTES (56 << 10)
#define DELAY_NS 50000

#define X86_REGISTERS 0xff01ffULL
#define A64_REGISTERS 0x1ffffffffULL
#define PC KT_REGISTERS

struct kt_tick {
	u64 time;
	struct kt_watched *thread;
};

static void kt_tick_unmap(struct kt_watched *thread)
{
	if (thread->ring)
		munmap(thread->ring, getpagesize() + RING_BYTES);
	kt_close_pointer(&thread->event_fd);
	thread->event_fd = -1;
	thread->ring = NULL;
	thread->armed = false;
	thread->ticking = false;
}

static int kt_tick_open(const struct kt_stacker *stacker, struct kt_watched *thread)
{
	struct perf_event_attr attr = kt_event_dummy();
	void *ring;

	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.exclude_kernel = stacker->user_only;
	attr.sample_period = DELAY_NS;
	attr.wakeup_events = 1;
	attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			   (stacker->run->options->kernel_stack ? PERF_SAMPLE_CALLCHAIN : 0);
	attr.exclude_callchain_user = true;
	attr.sample_regs_user = KT_ON_ARM64 ? A64_REGISTERS : X86_REGISTERS;
	attr.sample_stack_user = COPY_BYTES;
	thread->event_fd = kt_event_open(&attr, thread->tid, -1);
	if (thread->event_fd < 0)
		return thread->event_fd;
	ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		    thread->event_fd, 0);
	if (ring == MAP_FAILED) {
		int err = -errno;

		kt_tick_unmap(thread);
		return err;
	}
	thread->ring = ring;
	if (epoll_ctl(stacker->ticks_fd, EPOLL_CTL_ADD, thread->event_fd,
		      &(struct epoll_event){ EPOLLIN | EPOLLET })) {
		int err = -errno;

		kt_tick_unmap(thread);
		return err;
	}
	return 0;
}

/* Locked memory and descriptors are limited, so idle threads give theirs up. */
static int kt_tick_prepare(struct kt_stacker *stacker, struct kt_watched *thread)
{
	int err = thread->ring ? 0 : kt_tick_open(stacker, thread);

	if (!err || err == -ESRCH)
		return err;
	kt_vec_for_each(other, &stacker->threads) {
		if ((*other)->ring && !kt_is_owed(*other))
			kt_tick_unmap(*other);
	}
	return kt_tick_open(stacker, thread);
}

static const u64 *kt_perf_word(const struct perf_event_mmap_page *ring, u64 at)
{
	return (const u64 *)((const u8 *)ring + ring->data_offset + at % RING_BYTES);
}

/* Passes over all but samples. 0 if there is none. */
static u64 kt_tick_time(struct perf_event_mmap_page *ring)
{
	while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
		const struct perf_event_header *header =
			(const void *)kt_perf_word(ring, ring->data_tail);

		if (header->type == PERF_RECORD_SAMPLE)
			return *kt_perf_word(ring, ring->data_tail + sizeof(*header));
		kt_perf_pass(ring, header);
	}
	return 0;
}

static void kt_tick_disable(struct kt_watched *thread)
{
	if (thread->ticking)
		ioctl(thread->event_fd, PERF_EVENT_IOC_DISABLE, 0);
	thread->ticking = false;
}

void kt_ticks_defer_suspension(bool defer)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	sigprocmask(defer ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

/* An enabled event would go on interrupting its thread while Ctrl-Z has the collector stopped. */
static void kt_ticks_suspend(struct kt_stacker *stacker)
{
	kt_vec_for_each(thread, &stacker->threads) {
		if ((*thread)->ticking)
			(*thread)->armed = false;
		kt_tick_disable(*thread);
	}
	kt_ticks_defer_suspension(false);
	kt_ticks_defer_suspension(true);
}

/*
 * A perf event reports each wake-up to only one poll, and the run's ppoll() has taken that. So
 * the epoll descriptor cannot tell which events have a sample, and each ring is checked.
 */
void kt_ticks_stop(struct kt_stacker *stacker)
{
	sigset_t pending;

	kt_vec_for_each(thread, &stacker->threads) {
		if ((*thread)->ticking && kt_tick_time((*thread)->ring))
			kt_tick_disable(*thread);
	}
	if (!sigpending(&pending) && sigismember(&pending, SIGTSTP))
		kt_ticks_suspend(stacker);
}

void kt_tick_ask(struct kt_stacker *stacker, struct kt_watched *thread)
{
	int err;

	if (!kt_is_owed(thread) || thread->armed)
		return;
	err = kt_tick_prepare(stacker, thread);
	if (!err) {
		__atomic_store_n(&thread->ring->data_tail, thread->ring->data_head,
				 __ATOMIC_RELEASE);
		thread->armed = !ioctl(thread->event_fd, PERF_EVENT_IOC_ENABLE, 0);
		thread->ticking = thread->armed;
	}
	if (err && err != -ESRCH) {
		stacker->why_unseen = -err;
		kt_tick_close(stacker, thread);
	}
}

static void kt_settle(struct kt_stacker *stacker, struct kt_watched *thread, u32 frame,
		      const struct kt_wait *wait)
{
	u32 hit = kt_thread_hit(stacker, thread, frame, wait, 0);

	kt_count_hit(stacker, hit, thread->owed);
	kt_vec_for_each(hold, &thread->owed_holds) {
		hold->hit = hit;
		kt_count_hold(stacker, *hold);
	}
	thread->owed = thread->owed_holds.count = 0;
}

void kt_tick_close(struct kt_stacker *stacker, struct kt_watched *thread)
{
	stacker->unseen += thread->owed;
	if (kt_is_owed(thread))
		kt_settle(stacker, thread,
			  kt_add_named_frame(&stacker->paths, 0, KT_NO_MODULE, KT_UNSEEN),
			  &(struct kt_wait){});
	kt_tick_unmap(thread);
}

static u64 kt_next_word(const struct perf_event_mmap_page *ring, u64 *at)
{
	*at += sizeof(u64);
	return *kt_perf_word(ring, *at - sizeof(u64));
}

static void kt_take_registers(const struct perf_event_mmap_page *ring, u64 *at,
			      struct kt_registers *registers)
{
	static const u8 on_x86[] = { 0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15 };

	*registers = (struct kt_registers){};
	for (u32 i = 0; i < (KT_ON_ARM64 ? PC + 1 : ARRAY_SIZE(on_x86)); i++) {
		u32 number = KT_ON_ARM64 ? i : on_x86[i];

		if (number == PC)
			registers->pc = kt_next_word(ring, at);
		else
			kt_set_register(registers, number, kt_next_word(ring, at));
	}
}

/* The copy of the stack stays in the ring, as the walk reads only a few of its words. */
static void kt_tick_unwind(struct kt_stacker *stacker, struct kt_watched *thread, u64 time)
{
	static u64 chain[RING_BYTES / sizeof(u64)];
	const struct perf_event_mmap_page *ring = thread->ring;
	u64 at = ring->data_tail + 2 * sizeof(u64), links, room;
	struct kt_stack *stack = &stacker->stack;
	struct kt_wait wait;

	links = stacker->run->options->kernel_stack ? kt_next_word(ring, &at) : 0;
	for (u64 i = 0; i < links; i++)
		chain[i] = kt_next_word(ring, &at);
	stack->target = kt_target_of(stacker, thread);
	/* Within an exec or an exit, the registers are no longer those of the mappings. */
	if (kt_next_word(ring, &at) == PERF_SAMPLE_REGS_ABI_NONE || !kt_is_owed(thread))
		return;
	kt_take_registers(ring, &at, &stack->registers);
	if (!kt_locate(&stack->target, stack->registers.pc).image && thread->state == KT_GONE)
		return;
	room = kt_next_word(ring, &at);
	stack->copy = (struct kt_stack_copy){ (const u8 *)kt_perf_word(ring, 0), at, RING_BYTES };
	stack->size = room ? *kt_perf_word(ring, at + room) : 0;

	stack->torn = false;
	kt_unwind(&stacker->unwinder, stack, stacker->run->options->depth);
	wait = kt_recognise_spin(stacker);
	kt_settle(stacker, thread,
		  kt_running_kernel_frames(stacker, kt_stack_frames(stacker), chain, links, time),
		  &wait);
}

static void kt_tick_take(struct kt_stacker *stacker, struct kt_watched *thread, u64 time)
{
	kt_tick_disable(thread);
	kt_tick_unwind(stacker, thread, time);
	thread->armed = false;
}

static int kt_tick_compare(const void *left, const void *right)
{
	return KT_COMPARE(((const struct kt_tick *)left)->time,
			  ((const struct kt_tick *)right)->time);
}

void kt_catch_up(struct kt_stacker *stacker)
{
	u64 now = kt_clock_ns(CLOCK_MONOTONIC);
	KT_VEC(struct kt_tick) ticks = {};

	kt_sampler_drain(stacker->run);
	kt_vec_for_each(thread, &stacker->threads) {
		u64 time = (*thread)->armed ? kt_tick_time((*thread)->ring) : 0;

		if (time && time <= now)
			kt_vec_push(&ticks, (struct kt_tick){ time, *thread });
	}
	kt_vec_sort(&ticks, kt_tick_compare);
	kt_vec_for_each(tick, &ticks) {
		kt_scene_advance(&stacker->scene, tick->time);
		kt_threads_update(stacker);
		kt_tick_take(stacker, tick->thread, tick->time);
	}
	kt_scene_advance(&stacker->scene, now);
	kt_threads_update(stacker);
	free(ticks.items);
}

void kt_keep_up(struct kt_stacker *stacker)
{
	kt_sampler_drain(stacker->run);
	if (kt_scene_is_behind(&stacker->scene))
		kt_catch_up(stacker);
}
