/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Analysis of machine code for the unwinder: where a call leads, and how large a frame is. In each
 * function here, @addr is any address inside the function that is being examined.
 */
#ifndef KT_PROF_UNWIND_CODE_H
#define KT_PROF_UNWIND_CODE_H

#include "ktraceprof/unwind/stack.h"

enum kt_call_match { KT_CALL_IMPOSSIBLE = 1, KT_CALL_POSSIBLE, KT_CALL_CERTAIN };

/*
 * Whether a call instruction may end at @return_addr. Sets *callee to the call's destination,
 * looking through a PLT stub, or to 0 if the code does not determine it.
 */
bool kt_find_callee(const struct kt_process_view *view, u64 return_addr, u64 *callee);
/*
 * Whether the call that returns to @return_addr can have led to @addr, directly or by tail calls.
 */
enum kt_call_match kt_match_call(struct kt_unwinder *unwinder, const struct kt_process_view *view,
				 u64 return_addr, u64 addr);
/*
 * Searches the function at @caller, and those that it tail-calls, for a call of the function at
 * @addr. Returns the return address of that call, or 0.
 */
u64 kt_find_call(struct kt_unwinder *unwinder, const struct kt_process_view *view, u64 caller,
		 u64 addr);
/*
 * Whether the function, which must have a symbol, has set its frame pointer when it reaches @addr.
 */
bool kt_has_frame_pointer(struct kt_unwinder *unwinder, const struct kt_process_view *view,
			  u64 addr);
/*
 * Sets *size to the bytes that the function has put on the stack when it reaches @addr. Returns
 * false if the frame may be larger than that. The function must have a symbol.
 */
bool kt_frame_size(const struct kt_process_view *view, u64 addr, u64 *size);

#define KT_FRAME_VARIES 1ULL
/*
 * Returns the smallest distance from the stack pointer to the frame pointer in the function's body.
 * The bit KT_FRAME_VARIES is set in the result if the distance can be larger, as with alloca().
 */
u64 kt_min_frame_size(struct kt_unwinder *unwinder, const struct kt_process_view *view, u64 addr);

#endif
