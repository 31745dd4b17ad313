/* SPDX-License-Identifier: GPL-2.0-only */
/* Recording the calls of functions that have conditions, or whose returns are recorded. */
#ifndef KT_RECORD_CONDITIONS_H
#define KT_RECORD_CONDITIONS_H

#include "record/writer.h"

/* A call whose record is deferred until its return has decided the conditions. */
struct kt_deferred_entry {
	unsigned long psr;
	unsigned long sp;
	u32 preempt;
	u32 aux;
	u64 args[KT_ARCH_ARGS];
};

/**
 * struct kt_open_call - what a return hook keeps from a call until its return
 * @start: the time of the call
 * @generation: the &kt_recorder.generation of the trace that the call belongs to
 * @place: the CPU of the call times KT_CONTEXTS, plus its enum kt_context
 * @pending: the conditions in &kt_conditions.exit_mask that the arguments have met
 * @tag: has KT_TAG_DEFERRED if the call has not been recorded yet
 * @deferred: one element if the function's conditions may defer its record
 */
struct kt_open_call {
	u64 start;
	u32 generation;
	u16 place;
	u8 pending;
	u8 tag;
	struct kt_deferred_entry deferred[];
};

#define KT_MAX_OPEN_CALL (sizeof(struct kt_open_call) + sizeof(struct kt_deferred_entry))

static inline size_t kt_open_call_size(const struct kt_conditions *conditions)
{
	if (conditions->record_mask && conditions->exit_mask)
		return KT_MAX_OPEN_CALL;
	return sizeof(struct kt_open_call);
}

/**
 * kt_conditions_reset() - ignore the returns of all calls that are open now, and adopt the clock's rate
 * @recorder: the recorder
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_conditions_reset(struct kt_recorder *recorder);

/**
 * kt_conditions_take_misses() - count the returns that could not be hooked or recorded
 * @recorder: the recorder
 *
 * Context: Process context, with kt_lock held.
 * Return: The misses since this function last ran.
 */
struct kt_misses kt_conditions_take_misses(struct kt_recorder *recorder);

/**
 * kt_conditions_enter() - test a call, and record it or freeze as its conditions say
 * @recorder: the recorder
 * @conditions: the function's conditions
 * @call: the call
 * @tag: flags for the record; a return hook adds KT_TAG_OPEN
 * @open: kt_open_call_size() bytes for the call's state, or NULL if the return cannot be hooked
 *
 * Context: Any context, including NMI, with interrupts masked.
 * Return: True if the caller must hook the return, and pass @open to kt_conditions_leave().
 */
bool kt_conditions_enter(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			 const struct kt_call *call, u8 tag, struct kt_open_call *open);

/**
 * kt_conditions_leave() - test a return, and record it or freeze as the conditions say
 * @recorder: the recorder
 * @conditions: the function's conditions
 * @open: the state that kt_conditions_enter() has filled in
 * @caller: the return address
 * @value: the result
 *
 * Context: Any context, including NMI, with interrupts masked.
 */
void kt_conditions_leave(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			 const struct kt_open_call *open, unsigned long caller,
			 unsigned long value);

#endif
