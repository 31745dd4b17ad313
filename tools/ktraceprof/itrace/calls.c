// SPDX-License-Identifier: GPL-2.0-only
#include "binary/names.h"
#include "ktraceprof/itrace/calls.h"

#define CPU_FIELD 39
#define CPU_AGE_NS 1000000
#define MAX_FRAME_BYTES (64 << 10)

/* Whether --function names the function at @location, by any of its aliases. */
static bool kt_is_selected(struct kt_itrace *itrace, const struct kt_location *location)
{
	const char *wanted = itrace->options->function;

	if (!wanted || !location->span ||
	    !kt_span_matches(location->binary, location->span, wanted))
		return false;
	if (kt_elf_has_function(location->binary->file, STT_GNU_IFUNC, wanted,
				location->span->addr)) {
		itrace->indirect = true;
		return false;
	}
	return true;
}

u32 kt_find_traced_func(struct kt_traced_thread *thread, u64 addr)
{
	struct kt_itrace *itrace = thread->itrace;
	const struct kt_process_view *view = &thread->tracee->view;
	struct kt_location location;
	u64 start, *known;

	kt_ptracer_sync(itrace->tracer);
	location = kt_locate(view, addr);
	start = kt_function_start(&location) ?: addr;
	known = kt_map_at(&itrace->by_place,
			  kt_key(start, location.image, location.offset - (addr - start)));
	if (*known)
		return *known;
	kt_vec_push(&itrace->funcs,
		    (struct kt_traced_function){
			    .addr = start,
			    .end = location.span ? start + location.span->size : 0,
			    .offset = location.offset - (addr - start),
			    .image = location.image,
			    .stub = !strncmp(kt_function_name(&location), ".plt", strlen(".plt")),
			    .hidden = !strcmp(kt_function_name(&location), "ktrace_pmu_read"),
			    .selected = kt_is_selected(itrace, &location),
		    });
	return *known = itrace->funcs.count;
}

u32 kt_child_hit(struct kt_traced_thread *thread, u32 parent, struct kt_path_frame frame, u32 flags)
{
	struct kt_path_builder *paths = &thread->itrace->tracer->paths;
	const struct kt_hit known = paths->to->hits.items[parent - 1];

	frame.caller = known.frame;
	return kt_add_hit(paths, (struct kt_hit){ .time = known.time,
						  .pid = known.pid,
						  .tid = known.tid,
						  .frame = kt_add_frame(paths, frame),
						  .flags = flags });
}

/*
 * Returns the tree node (a kt_hit) for the call at @depth of the shadow stack, and counts a call if
 * @called. A PLT stub uses its caller's node, and so does any new path once the capture's tables
 * are full.
 */
static u32 kt_hit_at(struct kt_traced_thread *thread, size_t depth, bool called)
{
	const struct kt_call_stack *calls = &thread->calls;
	u32 id = calls->stack.items[depth].func;
	u32 parent = depth > calls->base ? calls->stack.items[depth - 1].hit :
					   thread->tracee->steps.hit;
	const struct kt_traced_function *func = kt_traced_func(thread, id);
	struct kt_profile_tables *tables = kt_traced_tables(thread);
	u64 key = (u64)parent << 32 | id;
	u32 hit;

	if (!calls->on || func->hidden || !parent)
		return 0;
	if (func->stub)
		return parent;
	hit = kt_map_get(&thread->itrace->children, key);
	if (!hit && (hit = kt_child_hit(thread, parent,
					(struct kt_path_frame){ func->offset, func->image }, 0)))
		*kt_map_at(&thread->itrace->children, key) = hit;
	if (called && hit)
		tables->hits.items[hit - 1].calls++;
	else if (called)
		tables->run.overflows++;
	return hit ?: parent;
}

u32 kt_calls_hit(const struct kt_traced_thread *thread)
{
	const struct kt_call_stack *calls = &thread->calls;

	return calls->stack.count ? calls->stack.items[calls->stack.count - 1].hit : 0;
}

void kt_put_arc(struct kt_traced_thread *thread, struct kt_step_record *step,
		struct kt_path_frame place)
{
	struct kt_ptracer *tracer = thread->itrace->tracer;
	struct kt_call_stack *calls = &thread->calls;

	if (tracer->paths.to->run.arcs++ >= thread->itrace->options->max_arcs)
		return;
	step->time = tracer->spaces.time;
	if (step->time - calls->cpu_time > CPU_AGE_NS) {
		calls->cpu = kt_stat_number(thread->tracee->tid, CPU_FIELD);
		calls->cpu_time = step->time;
	}
	step->cpu = calls->cpu;
	step->frame = kt_add_frame(&tracer->paths, place);
	if (step->frame)
		kt_steps_put(&thread->tracee->steps, step);
}

/* Records an arc for the instructions since the previous arc, at the address of the last one. */
static void kt_end_run(struct kt_traced_thread *thread, enum kt_step_kind kind)
{
	struct kt_call_stack *calls = &thread->calls;
	const struct kt_traced_function *func = calls->last.func ?
							kt_traced_func(thread, calls->last.func) :
							NULL;
	u64 addr = calls->last.last;

	if (func && calls->on && !func->hidden && (calls->run_count || kind == KT_STEP_INTERRUPT))
		kt_put_arc(thread,
			   &(struct kt_step_record){
				   kind, .addr = addr,
				   .values = { calls->run_count,
					       calls->run_count ? addr - calls->run_start : 0 } },
			   (struct kt_path_frame){ func->offset + (addr - func->addr),
						   func->image });
	calls->run_count = 0;
}

void kt_calls_switch(struct kt_traced_thread *thread, bool on)
{
	struct kt_call_stack *calls = &thread->calls;

	kt_end_run(thread, KT_STEP_END);
	calls->on = on;
	if (on)
		thread->itrace->has_begun = true;
	for (size_t depth = calls->base; depth < calls->stack.count; depth++)
		calls->stack.items[depth].hit = kt_hit_at(thread, depth, false);
}

static void kt_push(struct kt_traced_thread *thread, struct kt_active_call call, bool called)
{
	struct kt_call_stack *calls = &thread->calls;

	if (!calls->on && (called || call.unwound) && kt_traced_func(thread, call.func)->selected) {
		thread->itrace->has_begun = calls->on = true;
		calls->base = calls->stack.count;
	}
	kt_vec_push(&calls->stack, call);
	calls->stack.items[calls->stack.count - 1].hit = kt_hit_at(thread, calls->stack.count - 1,
								   called);
}

static void kt_pop_to(struct kt_traced_thread *thread, size_t count)
{
	struct kt_call_stack *calls = &thread->calls;

	calls->stack.count = count;
	if (count <= calls->base && thread->itrace->options->function)
		calls->on = false;
}

/*
 * Whether function @id is the function of @call. Within one file, all code without symbols counts
 * as one function.
 */
static bool kt_same_function(const struct kt_traced_thread *thread,
			     const struct kt_active_call *call, u32 id)
{
	const struct kt_traced_function *known = kt_traced_func(thread, call->func),
					*func = kt_traced_func(thread, id);

	return call->func == id || (!known->end && !func->end && known->image == func->image);
}

/* Returns the depth of the active call that a return to @addr ends, or -1. */
static long kt_find_return(const struct kt_traced_thread *thread, u64 addr, u64 sp)
{
	const struct kt_active_call *stack = thread->calls.stack.items;

	for (size_t depth = thread->calls.stack.count; depth--;) {
		const struct kt_active_call *call = &stack[depth];

		if (call->tail_call || call->return_addr != addr)
			continue;
		if (call->sp + KT_RETURN_BYTES == sp)
			return (long)depth;
		if (call->unwound && depth + 1 == thread->calls.stack.count)
			return (long)depth;
	}
	return -1;
}

bool kt_calls_expect(const struct kt_traced_thread *thread, u64 addr, u64 sp)
{
	long depth = kt_find_return(thread, addr, sp);

	return depth >= 0 && thread->calls.stack.items[depth].sp + KT_RETURN_BYTES == sp;
}

static bool kt_return(struct kt_traced_thread *thread, u64 addr, u64 sp)
{
	long depth = kt_find_return(thread, addr, sp);

	if (depth >= 0)
		kt_pop_to(thread, depth);
	return depth >= 0;
}

/*
 * Handles a jump into the middle of an active function, as after longjmp(), an exception or a
 * signal handler. Returns false if no active call matches.
 */
static bool kt_resume(struct kt_traced_thread *thread, u32 func, u64 sp)
{
	const struct kt_call_stack *calls = &thread->calls;
	/*
	 * A call on arm64 leaves the stack pointer unchanged. A function that has made a real call
	 * must therefore have been entered with a strictly higher one.
	 */
	bool left_by_jumps = true;

	for (size_t depth = calls->stack.count; depth--;) {
		const struct kt_active_call *call = &calls->stack.items[depth];

		if (call->sp >=
			    sp + (!left_by_jumps && !calls->from_signal && KT_ON_ARM64 ? 1 : 0) &&
		    kt_same_function(thread, call, func)) {
			kt_pop_to(thread, depth + 1);
			return true;
		}
		if (!call->tail_call)
			left_by_jumps = false;
	}
	return false;
}

/*
 * A tail call appears as a callee. A jump back to a function in the same chain of tail calls reuses
 * that function's kt_active_call, so that the shadow stack stays bounded.
 */
static void kt_jump(struct kt_traced_thread *thread, u32 func, u64 sp, bool entry)
{
	struct kt_call_stack *calls = &thread->calls;
	struct kt_active_call call = { sp, .func = func, .tail_call = calls->stack.count };

	for (size_t depth = calls->stack.count; depth--;) {
		const struct kt_active_call *open = &calls->stack.items[depth];
		bool stub = kt_traced_func(thread, open->func)->stub;

		/*
		 * With lazy binding, the resolver runs between a PLT stub and its function. The
		 * function replaces both when the stack pointer is the stub's again.
		 */
		if (open->func == func || (stub && open->sp == sp)) {
			call = *open;
			call.func = func;
			calls->stack.count = depth;
			break;
		}
		if (!open->tail_call)
			break;
	}
	kt_push(thread, call, entry);
}

static void kt_change_function(struct kt_traced_thread *thread, u64 addr, u32 id, u64 sp)
{
	const struct kt_traced_function *func = kt_traced_func(thread, id);
	bool entry = func->end && (func->addr == addr || func->stub);
	struct kt_call_stack *calls = &thread->calls;

	if (calls->last.flow == KT_FLOW_RETURN) {
		bool matched = kt_return(thread, addr, sp);

		if (matched && calls->stack.count &&
		    kt_same_function(thread, &calls->stack.items[calls->stack.count - 1], id))
			return;
		if (!matched && kt_resume(thread, id, sp))
			return;
		while (!matched && calls->stack.count &&
		       calls->stack.items[calls->stack.count - 1].sp < sp + (KT_ON_ARM64 ? 1 : 0))
			kt_pop_to(thread, calls->stack.count - 1);
	} else if (!entry && kt_resume(thread, id, sp)) {
		return;
	}
	/*
	 * If the thread is first seen in mid-function, the stack pointer at the function's entry is
	 * unknown, so use the highest value.
	 */
	kt_jump(thread, id, entry || calls->stack.count ? sp : ~0ULL, entry);
}

/* Ends the run of instructions if the thread has branched, or has entered another function. */
static void kt_note_branch(struct kt_traced_thread *thread, u64 addr, u32 func)
{
	const struct kt_insn_run *last = &thread->calls.last;

	if (last->flow == KT_FLOW_CALL)
		kt_end_run(thread, KT_STEP_CALL);
	else if (last->flow == KT_FLOW_RETURN)
		kt_end_run(thread, KT_STEP_RETURN);
	else if (last->flow == KT_FLOW_JUMP || addr != last->end ||
		 (func != last->func && kt_traced_func(thread, func)->end))
		kt_end_run(thread, KT_STEP_JUMP);
}

static void kt_set_position(struct kt_traced_thread *thread, u64 addr, u32 func)
{
	thread->calls.last = (struct kt_insn_run){ addr, addr, addr, .func = func };
	thread->calls.from_signal = false;
}

void kt_calls_arrive(struct kt_traced_thread *thread, u64 addr, u32 func, u64 sp)
{
	const struct kt_insn_run *last = &thread->calls.last;

	kt_note_branch(thread, addr, func);
	if (last->flow == KT_FLOW_CALL)
		kt_push(thread, (struct kt_active_call){ sp, last->end, func }, true);
	else if (last->flow == KT_FLOW_RETURN || func != last->func)
		kt_change_function(thread, addr, func, sp);
	kt_set_position(thread, addr, func);
}

/* Returns the depth of the active call that matches the unwound call @real, or -1. */
static long kt_find_same_call(const struct kt_traced_thread *thread,
			      const struct kt_active_call *real)
{
	const struct kt_call_stack *calls = &thread->calls;

	for (size_t depth = calls->stack.count; real->return_addr && depth--;) {
		const struct kt_active_call *call = &calls->stack.items[depth];

		if (!call->tail_call && call->return_addr == real->return_addr &&
		    call->sp == real->sp)
			return (long)depth;
	}
	return -1;
}

/* Keeps the active calls up to @depth, and the tail calls from there to the function of @real. */
static void kt_keep_calls(struct kt_traced_thread *thread, size_t depth, struct kt_active_call real)
{
	const struct kt_call_stack *calls = &thread->calls;
	size_t end = depth + 1;

	while (!kt_same_function(thread, &calls->stack.items[end - 1], real.func) &&
	       end < calls->stack.count && calls->stack.items[end].tail_call)
		end++;
	kt_pop_to(thread, end);
	real.tail_call = true;
	if (!kt_same_function(thread, &calls->stack.items[end - 1], real.func))
		kt_push(thread, real, false);
}

/* Whether function @func has an active call whose frame could contain @sp. */
static bool kt_could_resume(const struct kt_traced_thread *thread, u32 func, u64 sp)
{
	kt_vec_for_each(call, &thread->calls.stack) {
		if (call->sp - sp < MAX_FRAME_BYTES && kt_same_function(thread, call, func))
			return true;
	}
	return false;
}

bool kt_calls_adopt(struct kt_traced_thread *thread, u64 addr, const struct kt_active_call *real,
		    size_t count, bool whole)
{
	const struct kt_traced_function *func = kt_traced_func(thread, real->func);
	bool entry = func->end && func->addr == addr;
	long depth = -1;
	size_t fresh; /* how many of the unwound calls are not on the shadow stack yet */

	for (fresh = 0; fresh < count; fresh++) {
		depth = kt_find_same_call(thread, &real[fresh]);
		if (depth >= 0)
			break;
	}
	if (count == 1 && !whole &&
	    kt_could_resume(thread, real->func, thread->cpu.word[KT_CPU_SP]))
		return false;
	kt_note_branch(thread, addr, real->func);
	if (depth >= 0)
		kt_keep_calls(thread, depth, real[fresh]);
	else
		kt_pop_to(thread, 0);
	while (fresh--)
		kt_push(thread, real[fresh], entry && !fresh);
	kt_set_position(thread, addr, real->func);
	return true;
}

void kt_calls_run(struct kt_traced_thread *thread, const struct kt_insn_run *insns)
{
	struct kt_call_stack *calls = &thread->calls;
	u32 hit = kt_calls_hit(thread);

	calls->last = *insns;
	thread->itrace->instructions += insns->count;
	if (!hit)
		return;
	kt_traced_tables(thread)->hits.items[hit - 1].count += insns->count;
	if (!calls->run_count)
		calls->run_start = insns->start;
	calls->run_count += insns->count;
	if (insns->flow >= KT_FLOW_SYSCALL)
		kt_end_run(thread, KT_STEP_INTERRUPT);
}

void kt_calls_pause(struct kt_traced_thread *thread)
{
	kt_end_run(thread, KT_STEP_INTERRUPT);
}

void kt_calls_interrupt(struct kt_traced_thread *thread, u64 return_addr)
{
	kt_calls_pause(thread);
	thread->calls.last.flow = KT_FLOW_CALL;
	thread->calls.last.end = return_addr;
}
