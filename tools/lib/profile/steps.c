// SPDX-License-Identifier: GPL-2.0-only
#include "profile/steps.h"

#define THREAD_SHIFT 40

static void kt_steps_flush(struct kt_step_writer *writer)
{
	if (!writer->block.count)
		return;
	kt_capture_cpu(writer->capture, 0)->kept += writer->block.count;
	kt_block_write(&writer->block, 0, writer->capture, writer->out);
	writer->block.count = 0;
}

void kt_steps_put(struct kt_step_writer *writer, const struct kt_step_record *step)
{
	const struct kt_hit *thread = &writer->capture->profile.hits.items[writer->hit - 1];
	u64 *const *fields = writer->block.fields;
	u32 at = writer->block.count;

	if (!fields[KT_FIELD_SEQ])
		kt_block_init(&writer->block, BIT(KT_FIELD_ARG + writer->nr_values) - 1,
			      KT_CHUNK_RECORDS);
	fields[KT_FIELD_SEQ][at] = (u64)writer->hit << THREAD_SHIFT | writer->count++;
	fields[KT_FIELD_TIME][at] = step->time;
	fields[KT_FIELD_TAG][at] = KT_RECORD_STEP;
	fields[KT_FIELD_FUNCTION][at] = (u64)step->number << 32 | step->kind;
	fields[KT_FIELD_CALLER][at] = step->addr;
	fields[KT_FIELD_SP][at] = step->frame;
	fields[KT_FIELD_IDS][at] = (u64)thread->pid << 32 | thread->tid;
	fields[KT_FIELD_STATE][at] = step->cpu;
	for (u32 i = 0; i < writer->nr_values; i++)
		fields[KT_FIELD_ARG + i][at] = step->values[i];
	if (++writer->block.count == KT_CHUNK_RECORDS)
		kt_steps_flush(writer);
}

void kt_steps_close(struct kt_step_writer *writer)
{
	kt_steps_flush(writer);
	kt_block_destroy(&writer->block);
}

void kt_steps_open(struct kt_cursor *cursor, const struct kt_capture *capture)
{
	static const struct kt_stream none;

	kt_cursor_init(cursor, capture, capture->streams.count ? capture->streams.items : &none,
		       BIT(KT_FIELD_GLOBAL) - 1);
}

int kt_steps_next(struct kt_cursor *cursor, struct kt_step_record *step)
{
	const struct kt_profile_tables *profile = &cursor->capture->profile;
	int more = kt_cursor_next(cursor);

	if (more <= 0)
		return more;
	*step = (struct kt_step_record){
		.kind = (u32)kt_field(cursor, KT_FIELD_FUNCTION),
		.number = kt_field(cursor, KT_FIELD_FUNCTION) >> 32,
		.time = cursor->time,
		.addr = kt_field(cursor, KT_FIELD_CALLER),
		.frame = kt_field(cursor, KT_FIELD_SP),
		.hit = kt_field(cursor, KT_FIELD_SEQ) >> THREAD_SHIFT,
		.cpu = kt_field(cursor, KT_FIELD_STATE),
	};
	for (u32 i = 0; i < KT_MAX_COUNTERS; i++)
		step->values[i] = kt_field(cursor, KT_FIELD_ARG + i);
	if (step->kind >= KT_STEP_KINDS || step->frame - 1 >= profile->frames.count ||
	    step->hit - 1 >= profile->hits.count)
		return kt_negative(
			-kt_capture_damaged(cursor->capture, "a record lies outside its tables"));
	return 1;
}
