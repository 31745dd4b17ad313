/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of a report of records. */
#ifndef KT_COLUMNS_H
#define KT_COLUMNS_H

#include "analysis/tree.h"
#include "capture/traps.h"
#include "base/text.h"
#include "table/table.h"

/* One less than the numbers that users type. New columns go at the end. */
enum kt_column_id {
	KT_COL_H,
	KT_COL_SEQ_NUM,
	KT_COL_ZSEQ,
	KT_COL_CPU,
	KT_COL_PID,
	KT_COL_TID,
	KT_COL_SPN_D,
	KT_COL_CALLER,
	KT_COL_COFF,
	KT_COL_FUNCTION,
	KT_COL_ABS_TIME,
	KT_COL_ABS_SEC,
	KT_COL_EL_TIME,
	KT_COL_EL_USEC,
	KT_COL_STK_PTR,
	KT_COL_SY_MSK,
	KT_COL_TPR,
	KT_COL_NARGS,
	KT_COL_ARG,
	KT_COL_SYM_ARG = KT_COL_ARG + KT_MAX_ARGS,
	KT_COL_GLOBAL = KT_COL_SYM_ARG + KT_MAX_ARGS,
	KT_COL_PSR = KT_COL_GLOBAL + KT_MAX_GLOBALS,
	KT_COL_COMM,
	KT_COL_CTX,
	KT_COL_MODULE,
	KT_COL_FUNC_ADDR,
	KT_COL_WALL_TIME,
	KT_COL_RET_VAL,
	KT_COL_DUR_USEC,
	KT_COL_DEPTH,
	KT_COL_PARENT,
	KT_COL_LINK,
	KT_COL_SPAN_USEC,
	KT_COL_SELF_USEC,
	KT_COL_CALL,
	KT_COL_ARGS,
	KT_COLUMNS,
};

/* A column needs fields, and perhaps these. */
#define KT_NEEDS_RANKS (1U << 31)
#define KT_NEEDS_TREE (1U << 30)

extern const struct kt_column kt_record_columns[KT_COLUMNS];
/* Stands in for KT_COL_PSR. */
extern const struct kt_column kt_psr_fields_column;

/* What the columns take for a row: a record, and the means to interpret it. */
struct kt_row {
	const struct kt_cursor *record;
	const struct kt_capture *capture;
	const struct kt_arch_info *arch;
	struct kt_symbolizer symbolizer;
	struct kt_clock clock;
	const u32 *ranks;
	u64 first_rank;
	const struct kt_tree *tree;
	/* Each letter's bit in the two fields, and the text for each hook and setting. */
	u64 symsk_psr[KT_SYMSK_LENGTH];
	u64 symsk_state[KT_SYMSK_LENGTH];
	char symsks[2 << KT_SYMSK_LENGTH][KT_SYMSK_LENGTH];
};

void kt_row_init(struct kt_row *row, const struct kt_capture *capture);
void kt_row_destroy(struct kt_row *row);

/* For other tables of symbols: the name and the module at a place, if any. */
bool kt_cell_name(struct kt_cell *cell, const struct kt_place *place, u64 addr);
bool kt_cell_module(struct kt_cell *cell, const struct kt_place *place);

static inline const struct kt_place *kt_row_function(const struct kt_row *row)
{
	u64 function = kt_field(row->record, KT_FIELD_FUNCTION);

	return kt_is_trap(row->record) ?
		       kt_trap_place(row->capture->system.arch, function) :
		       kt_symbolize(&row->symbolizer, function, row->record->time);
}

/* The index of the hook's masks in kt_system. */
static inline int kt_row_hook(const struct kt_row *row)
{
	return !!(kt_field(row->record, KT_FIELD_TAG) & KT_TAG_KPROBE);
}

static inline const struct kt_node *kt_row_node(const struct kt_row *row)
{
	return &row->tree->nodes[row->record->index];
}

/* In value_columns.c. */
kt_get_fn kt_get_nargs, kt_get_arg, kt_get_symbolic_arg, kt_get_typed_args, kt_get_result,
	kt_get_duration;

enum kt_outcome {
	KT_OUTCOME_SUCCESS,
	KT_OUTCOME_UNKNOWN, /* such as an int's -1 */
	KT_OUTCOME_LIKELY_ERROR, /* an errno, but the result's type is a guess */
	KT_OUTCOME_ERROR,
};

/* Whether the row's call returned an errno. A row without a result counts as a success. */
enum kt_outcome kt_row_outcome(const struct kt_row *row);

/* In tree_columns.c. */
kt_get_fn kt_get_tree_depth, kt_get_parent, kt_get_link, kt_get_span, kt_get_self, kt_get_call;
/* What a tree's heading calls the strand. The caller frees it. */
char *kt_strand_title(const struct kt_capture *capture, const struct kt_strand *strand);
/* The name in this entry of the strand's thread, or the kind of interrupt, escaped. */
struct kt_text kt_strand_name(const struct kt_strand *strand, const struct kt_thread *thread);
/* The reader's numbers for the strand's thread. False outside its namespace. */
bool kt_strand_ids(const struct kt_capture *capture, const struct kt_strand *strand, u32 *tid,
		   u32 *pid);

#endif
