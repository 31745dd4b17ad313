// SPDX-License-Identifier: GPL-2.0-only
/* From the blocks that a thread has run to its call tree and its arcs. */
#include "../proc.h"
#include "itrace.h"

#define CPU_FIELD 39
#define CPU_AGE_NS 1000000
#define MAX_FRAME_BYTES (64 << 10)

/* Any of the names of its address will do. */
static bool kt_has_chosen_name(struct kt_itrace *itrace, const struct kt_location *location)
{
	const char *wanted = itrace->tracer->run->options->function;

	if (!wanted || !location->span || !kt_span_is(location->binary, location->span, wanted))
		return false;
	if (kt_elf_has_function(location->binary->file, STT_GNU_IFUNC, wanted,
				location->span->addr)) {
		itrace->indirect = true;
		return false;
	}
	return true;
}

u32 kt_find_code(struct kt_traced *thread, u64 addr)
{
	struct kt_itrace *itrace = thread->itrace;
	const struct kt_target *target = &thread->tracee->target;
	struct kt_location location;
	u64 start, *known;

	kt_ptracer_catch_up(itrace->tracer);
	location = kt_locate(target, addr);
	start = kt_function_start(&location) ?: addr;
	known = kt_map_at(&itrace->by_place,
			  kt_key(start, location.image, location.offset - (addr - start)));
	if (*known)
		return *known;
	kt_vec_push(&itrace->codes,
		    (struct kt_code){
			    .addr = start,
			    .end = location.span ? start + location.span->size : 0,
			    .offset = location.offset - (addr - start),
			    .image = location.image,
			    .stub = !strncmp(kt_function_name(&location), ".plt", strlen(".plt")),
			    .hidden = !strcmp(kt_function_name(&location), "ktrace_pmu_read"),
			    .chosen = kt_has_chosen_name(itrace, &location),
		    });
	return *known = itrace->codes.count;
}

u32 kt_child_hit(struct kt_traced *thread, u32 parent, struct kt_path_frame frame, u32 flags)
{
	struct kt_path_builder *paths = &thread->itrace->tracer->paths;
	const struct kt_hit own = paths->to->hits.items[parent - 1];

	frame.caller = own.frame;
	return kt_add_hit(paths, (struct kt_hit){ .time = own.time,
						  .pid = own.pid,
						  .tid = own.tid,
						  .frame = kt_add_frame(paths, frame),
						  .flags = flags });
}

/* A stub counts for its caller. Once the tables are full, so does any new path. */
static u32 kt_hit_at(struct kt_traced *thread, size_t depth, bool called)
{
	const struct kt_calls *calls = &thread->calls;
	u32 link = calls->stack.items[depth].code;
	u32 parent = depth > calls->base ? calls->stack.items[depth - 1].hit :
					   thread->tracee->steps.hit;
	const struct kt_code *code = kt_code_of(thread, link);
	struct kt_profile_tables *tables = kt_traced_tables(thread);
	u64 key = (u64)parent << 32 | link;
	u32 hit;

	if (!calls->on || code->hidden || !parent)
		return 0;
	if (code->stub)
		return parent;
	hit = kt_map_get(&thread->itrace->children, key);
	if (!hit && (hit = kt_child_hit(thread, parent,
					(struct kt_path_frame){ code->offset, code->image }, 0)))
		*kt_map_at(&thread->itrace->children, key) = hit;
	*(hit ? &tables->hits.items[hit - 1].calls : &tables->run.overflows) += called;
	return hit ?: parent;
}

u32 kt_calls_hit(const struct kt_traced *thread)
{
	const struct kt_calls *calls = &thread->calls;

	return calls->stack.count ? calls->stack.items[calls->stack.count - 1].hit : 0;
}

void kt_put_arc(struct kt_traced *thread, struct kt_step *step, struct kt_path_frame place)
{
	struct kt_ptracer *tracer = thread->itrace->tracer;
	struct kt_calls *calls = &thread->calls;

	if (tracer->paths.to->run.arcs++ >= tracer->run->options->max_arcs)
		return;
	step->time = tracer->scene.time;
	if (step->time - calls->cpu_time > CPU_AGE_NS) {
		calls->cpu = kt_stat_number(thread->tracee->tid, CPU_FIELD);
		calls->cpu_time = step->time;
	}
	step->cpu = calls->cpu;
	step->frame = kt_add_frame(&tracer->paths, place);
	if (step->frame)
		kt_steps_put(&thread->tracee->steps, step);
}

/* At the last instruction that has run. */
static void kt_end_run(struct kt_traced *thread, enum kt_step_kind kind)
{
	struct kt_calls *calls = &thread->calls;
	const struct kt_code *code = calls->last.code ? kt_code_of(thread, calls->last.code) : NULL;
	u64 addr = calls->last.last;

	if (code && calls->on && !code->hidden && (calls->run_count || kind == KT_STEP_INTERRUPT))
		kt_put_arc(thread,
			   &(struct kt_step){
				   kind, .addr = addr,
				   .values = { calls->run_count,
					       calls->run_count ? addr - calls->run_start : 0 } },
			   (struct kt_path_frame){ code->offset + (addr - code->addr),
						   code->image });
	calls->run_count = 0;
}

void kt_calls_switch(struct kt_traced *thread, bool on)
{
	struct kt_calls *calls = &thread->calls;

	kt_end_run(thread, KT_STEP_END);
	calls->on = on;
	thread->itrace->has_begun |= on;
	for (size_t depth = calls->base; depth < calls->stack.count; depth++)
		calls->stack.items[depth].hit = kt_hit_at(thread, depth, false);
}

static void kt_push(struct kt_traced *thread, struct kt_open_call call, bool called)
{
	struct kt_calls *calls = &thread->calls;

	if (!calls->on && (called || call.unwound) && kt_code_of(thread, call.code)->chosen) {
		thread->itrace->has_begun = calls->on = true;
		calls->base = calls->stack.count;
	}
	kt_vec_push(&calls->stack, call);
	calls->stack.items[calls->stack.count - 1].hit = kt_hit_at(thread, calls->stack.count - 1,
								   called);
}

static void kt_pop_to(struct kt_traced *thread, size_t count)
{
	struct kt_calls *calls = &thread->calls;

	calls->stack.count = count;
	if (count <= calls->base && thread->itrace->tracer->run->options->function)
		calls->on = false;
}

/* Code without symbols stays with the function that was called, as long as it is in the same file. */
static bool kt_is_within(const struct kt_traced *thread, const struct kt_open_call *call, u32 link)
{
	const struct kt_code *own = kt_code_of(thread, call->code),
			     *code = kt_code_of(thread, link);

	return call->code == link || (!own->end && !code->end && own->image == code->image);
}

/* The depth of the call that a return to @addr ends, or -1. */
static long kt_find_return(const struct kt_traced *thread, u64 addr, u64 sp)
{
	const struct kt_open_call *stack = thread->calls.stack.items;

	for (size_t depth = thread->calls.stack.count; depth--;) {
		const struct kt_open_call *call = &stack[depth];

		if (call->jumped || call->back != addr)
			continue;
		if (call->sp + KT_RETURN_BYTES == sp)
			return (long)depth;
		if (call->unwound && depth + 1 == thread->calls.stack.count)
			return (long)depth;
	}
	return -1;
}

bool kt_calls_expect(const struct kt_traced *thread, u64 addr, u64 sp)
{
	long depth = kt_find_return(thread, addr, sp);

	return depth >= 0 && thread->calls.stack.items[depth].sp + KT_RETURN_BYTES == sp;
}

static bool kt_return(struct kt_traced *thread, u64 addr, u64 sp)
{
	long depth = kt_find_return(thread, addr, sp);

	if (depth >= 0)
		kt_pop_to(thread, depth);
	return depth >= 0;
}

/* Into the middle of a function that is open: by longjmp(), an exception, or the end of a signal. */
static bool kt_resume(struct kt_traced *thread, u32 code, u64 sp)
{
	const struct kt_calls *calls = &thread->calls;
	/* On arm64, a callee begins with the stack pointer that its caller goes on with. */
	bool left_by_jumps = true;

	for (size_t depth = calls->stack.count; depth--;) {
		const struct kt_open_call *call = &calls->stack.items[depth];

		if (call->sp >= sp + (KT_ON_ARM64 && !left_by_jumps && !calls->from_signal) &&
		    kt_is_within(thread, call, code)) {
			kt_pop_to(thread, depth + 1);
			return true;
		}
		left_by_jumps &= call->jumped;
	}
	return false;
}

/* A tail call is a callee, but functions that keep jumping to each other do not pile up. */
static void kt_jump(struct kt_traced *thread, u32 code, u64 sp, bool entry)
{
	struct kt_calls *calls = &thread->calls;
	struct kt_open_call call = { sp, .code = code, .jumped = calls->stack.count };

	for (size_t depth = calls->stack.count; depth--;) {
		const struct kt_open_call *open = &calls->stack.items[depth];
		bool stub = kt_code_of(thread, open->code)->stub;

		/* The dynamic linker's resolver comes between a stub and its function, with more on the stack. */
		if (open->code == code || (stub && open->sp == sp)) {
			call = *open;
			call.code = code;
			calls->stack.count = depth;
			break;
		}
		if (!open->jumped)
			break;
	}
	kt_push(thread, call, entry);
}

static void kt_change_function(struct kt_traced *thread, u64 addr, u32 link, u64 sp)
{
	const struct kt_code *code = kt_code_of(thread, link);
	bool entry = code->end && (code->addr == addr || code->stub);
	struct kt_calls *calls = &thread->calls;

	if (calls->last.flow == KT_FLOW_RETURN) {
		bool matched = kt_return(thread, addr, sp);

		if (matched && calls->stack.count &&
		    kt_is_within(thread, &calls->stack.items[calls->stack.count - 1], link))
			return;
		if (!matched && kt_resume(thread, link, sp))
			return;
		while (!matched && calls->stack.count &&
		       calls->stack.items[calls->stack.count - 1].sp < sp + KT_ON_ARM64)
			kt_pop_to(thread, calls->stack.count - 1);
	} else if (!entry && kt_resume(thread, link, sp)) {
		return;
	}
	/* The stack pointer of its entry is not known, but was no lower. */
	kt_jump(thread, link, entry || calls->stack.count ? sp : ~0ULL, entry);
}

/* Ends the run of instructions if the thread has branched, or has entered another function. */
static void kt_note_branch(struct kt_traced *thread, u64 addr, u32 code)
{
	const struct kt_stretch *last = &thread->calls.last;

	if (last->flow == KT_FLOW_CALL)
		kt_end_run(thread, KT_STEP_CALL);
	else if (last->flow == KT_FLOW_RETURN)
		kt_end_run(thread, KT_STEP_RETURN);
	else if (last->flow == KT_FLOW_JUMP || addr != last->end ||
		 (code != last->code && kt_code_of(thread, code)->end))
		kt_end_run(thread, KT_STEP_JUMP);
}

static void kt_stand_at(struct kt_traced *thread, u64 addr, u32 code)
{
	thread->calls.last = (struct kt_stretch){ addr, addr, addr, .code = code };
	thread->calls.from_signal = false;
}

void kt_calls_arrive(struct kt_traced *thread, u64 addr, u32 code, u64 sp)
{
	const struct kt_stretch *last = &thread->calls.last;

	kt_note_branch(thread, addr, code);
	if (last->flow == KT_FLOW_CALL)
		kt_push(thread, (struct kt_open_call){ sp, last->end, code }, true);
	else if (last->flow == KT_FLOW_RETURN || code != last->code)
		kt_change_function(thread, addr, code, sp);
	kt_stand_at(thread, addr, code);
}

/* The depth of the open call that is the same as this one of the real stack, or -1. */
static long kt_find_same_call(const struct kt_traced *thread, const struct kt_open_call *real)
{
	const struct kt_calls *calls = &thread->calls;

	for (size_t depth = calls->stack.count; real->back && depth--;) {
		const struct kt_open_call *call = &calls->stack.items[depth];

		if (!call->jumped && call->back == real->back && call->sp == real->sp)
			return (long)depth;
	}
	return -1;
}

/* Keeps the open calls up to @depth, and the tail calls from there to the function of @real. */
static void kt_keep_calls(struct kt_traced *thread, size_t depth, struct kt_open_call real)
{
	const struct kt_calls *calls = &thread->calls;
	size_t end = depth + 1;

	while (!kt_is_within(thread, &calls->stack.items[end - 1], real.code) &&
	       end < calls->stack.count && calls->stack.items[end].jumped)
		end++;
	kt_pop_to(thread, end);
	real.jumped = true;
	if (!kt_is_within(thread, &calls->stack.items[end - 1], real.code))
		kt_push(thread, real, false);
}

/* Whether the function is open, in a frame that would hold that stack pointer. */
static bool kt_could_resume(const struct kt_traced *thread, u32 code, u64 sp)
{
	kt_vec_for_each(call, &thread->calls.stack) {
		if (call->sp - sp < MAX_FRAME_BYTES && kt_is_within(thread, call, code))
			return true;
	}
	return false;
}

bool kt_calls_adopt(struct kt_traced *thread, u64 addr, const struct kt_open_call *real,
		    size_t count, bool whole)
{
	const struct kt_code *code = kt_code_of(thread, real->code);
	bool entry = code->end && code->addr == addr;
	long depth = -1;
	size_t fresh; /* how many of the real calls are not open yet */

	for (fresh = 0; fresh < count; fresh++) {
		depth = kt_find_same_call(thread, &real[fresh]);
		if (depth >= 0)
			break;
	}
	if (count == 1 && !whole &&
	    kt_could_resume(thread, real->code, thread->cpu.word[KT_CPU_SP]))
		return false;
	kt_note_branch(thread, addr, real->code);
	if (depth >= 0)
		kt_keep_calls(thread, depth, real[fresh]);
	else
		kt_pop_to(thread, 0);
	while (fresh--)
		kt_push(thread, real[fresh], entry && !fresh);
	kt_stand_at(thread, addr, real->code);
	return true;
}

void kt_calls_run(struct kt_traced *thread, const struct kt_stretch *stretch)
{
	struct kt_calls *calls = &thread->calls;
	u32 hit = kt_calls_hit(thread);

	calls->last = *stretch;
	thread->itrace->instructions += stretch->count;
	if (!hit)
		return;
	kt_traced_tables(thread)->hits.items[hit - 1].count += stretch->count;
	if (!calls->run_count)
		calls->run_start = stretch->start;
	calls->run_count += stretch->count;
	if (stretch->flow >= KT_FLOW_SYSCALL)
		kt_end_run(thread, KT_STEP_INTERRUPT);
}

void kt_calls_pause(struct kt_traced *thread)
{
	kt_end_run(thread, KT_STEP_INTERRUPT);
}

void kt_calls_interrupt(struct kt_traced *thread, u64 back)
{
	kt_calls_pause(thread);
	thread->calls.last.flow = KT_FLOW_CALL;
	thread->calls.last.end = back;
}
