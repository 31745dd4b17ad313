// SPDX-License-Identifier: GPL-2.0-only
/* ktraceprof's reductions, on small hand-made profiles whose answers are known. */
#include <unistd.h>

#include "base/text.h"
#include "capture/chunk.h"
#include "ktraceprof/itrace/ops.h"
#include "ktraceprof/paths/model.h"
#include "ktraceprof/report/groups.h"
#include "profile/paths.h"
#include "sample.h"

#define PID 100

struct fixture {
	struct kt_capture capture;
	struct kt_path_builder paths;
	struct kt_report_options options;
	struct kt_profile_report report;
};

static void add_exec(struct fixture *f, u64 time, const char *name)
{
	struct kt_sideband_event event = { time, KT_SIDEBAND_EXEC, PID, PID };

	snprintf(event.comm, sizeof(event.comm), "%s", name);
	kt_profile_add_sideband(&f->capture.profile, &event);
}

static int set_up(void **state)
{
	struct fixture *f = *state = kt_alloc(1, sizeof(*f));
	struct kt_profile_tables *tables = &f->capture.profile;
	struct kt_image kernel = {};

	kt_capture_init(&f->capture, "the sample");
	f->capture.system = (struct kt_system){ .arch = KT_ARCH_X86_64, .nr_cpus = 1 };
	f->capture.trace.clock_hz = NSEC_PER_SEC;
	kt_vec_push(&f->capture.pairs, (struct kt_clock_pair){});
	kernel.path = kt_pool_add_text(tables, "vmlinux");
	kt_vec_push(&tables->images, kernel);
	add_exec(f, 0, "first");
	f->paths.to = tables;
	f->report = (struct kt_profile_report){ &f->options, &f->capture };
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	kt_tally_destroy(&f->report.tally);
	kt_path_builder_destroy(&f->paths);
	kt_capture_destroy(&f->capture);
	free(f);
	return 0;
}

static struct kt_tally *tally_as(struct fixture *f, enum kt_measurement measurement)
{
	f->capture.profile.run.measurement = measurement;
	assert_int_equal(kt_capture_index(&f->capture), 0);
	assert_int_equal(kt_tally_create(&f->report.tally, &f->capture, &f->options.search,
					 &f->options.tally),
			 0);
	return &f->report.tally;
}

/* Adds a user-mode tick at each address, at the times 10, 20, 30 and so on. */
static void add_ticks(struct fixture *f, const u64 *addrs, u32 count)
{
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	KT_CLEANUP(kt_block_destroy) struct kt_block block;

	kt_block_init(&block,
		      KT_FIELD(SEQ) | KT_FIELD(TIME) | KT_FIELD(TAG) | KT_FIELD(FUNCTION) |
			      KT_FIELD(CALLER) | KT_FIELD(IDS),
		      count);
	for (u32 i = 0; i < count; i++) {
		block.fields[KT_FIELD_SEQ][i] = i;
		block.fields[KT_FIELD_TIME][i] = 10 * (i + 1);
		block.fields[KT_FIELD_TAG][i] = KT_RECORD_TICK;
		block.fields[KT_FIELD_FUNCTION][i] = KT_TRAP_TIMER | KT_TRAP_USER;
		block.fields[KT_FIELD_CALLER][i] = addrs[i];
		block.fields[KT_FIELD_IDS][i] = (u64)PID << 32 | PID;
	}
	block.count = count;
	kt_capture_cpu(&f->capture, 0)->kept = count;
	assert_int_equal(kt_output_open_scratch(&out, true), 0);
	kt_block_write(&block, 0, &f->capture, &out);
	assert_int_equal(kt_capture_adopt(&f->capture, &out), 0);
}

/* @expected has "name=count " for each branch of the grouping by process and symbol. */
static void assert_groups(struct kt_tally *tally, const char *expected)
{
	static const char levels[] = { KT_BY_PROCESS, KT_BY_SYMBOL, 0 };
	KT_CLEANUP(kt_groups_destroy) struct kt_groups groups = {};
	char text[512] = "", *end = text;

	kt_groups_create(&groups, tally, levels, false, false);
	kt_for_each_branch(branch, &groups)
		end += sprintf(end, "%s=%llu ", branch->name, branch->count);
	assert_string_equal(text, expected);
}

static const u64 ticks[] = { 0xa, 0xb, 0xb, 0xa, 0xa, 0xa, 0xb };

static void ticks_go_to_the_program_of_their_time(void **state)
{
	add_exec(*state, 35, "second");
	add_ticks(*state, ticks, ARRAY_SIZE(ticks));
	assert_groups(tally_as(*state, KT_MEASURE_TPROF),
		      "second_100=4 [unknown]::*unnamed@0xa*=3 [unknown]::*unnamed@0xb*=1 "
		      "first_100=3 [unknown]::*unnamed@0xb*=2 [unknown]::*unnamed@0xa*=1 ");
}

static void the_window_counts_from_the_start_of_the_run(void **state)
{
	struct fixture *f = *state;
	struct kt_tally *tally;

	f->capture.profile.run.begin = 15;
	f->options.tally = (struct kt_tally_options){ .first = 2, .last = 4 };
	add_ticks(f, ticks, ARRAY_SIZE(ticks));
	tally = tally_as(f, KT_MEASURE_TPROF);
	assert_int_equal(tally->seen, 6);
	assert_int_equal(tally->unmapped, 3);
	assert_groups(tally, "first_100=3 [unknown]::*unnamed@0xa*=2 [unknown]::*unnamed@0xb*=1 ");
}

static void a_new_mapping_splits_an_old_one(void **state)
{
	KT_CLEANUP(kt_process_table_destroy) struct kt_process_table table = {};
	const struct kt_process *process;

	kt_process_table_apply(&table, &(struct kt_sideband_event){ 1, KT_SIDEBAND_MAP, PID, PID, 1,
								    0x1000, 0x3000 });
	kt_process_table_apply(&table, &(struct kt_sideband_event){ 2, KT_SIDEBAND_MAP, PID, PID, 2,
								    0x2000, 0x1000 });
	process = table.processes.items;
	assert_int_equal(kt_process_range(process, 0x1fff)->image, 1);
	assert_int_equal(kt_process_range(process, 0x2000)->image, 2);
	assert_int_equal(kt_process_range(process, 0x3000)->offset, 0x2000);
	assert_null(kt_process_range(process, 0x4000));
}

static void cutoffs_apply_each_limit(void **state)
{
	struct kt_cutoff cutoff = { 1, 100, 2 };

	assert_int_equal(kt_parse_cutoff("5%,80", "a cutoff", &cutoff), 0);
	assert_false(kt_is_cut(&cutoff, 1, 99, 1, 100));
	assert_false(kt_is_cut(&cutoff, 6, 80, 2, 100));
	assert_true(kt_is_cut(&cutoff, 5, 80, 2, 100));
	assert_true(kt_is_cut(&cutoff, 6, 81, 2, 100));
	assert_int_equal(kt_parse_cutoff("1,101", "a cutoff", &cutoff), -EINVAL);
	assert_int_equal(kt_basis_points(2, 3), 6667);
	assert_int_equal(kt_basis_points(0, 0), 0);
}

/* Each letter of @path is a function, the outermost first. */
static void add_path(struct fixture *f, const char *path, u32 tid, u64 count, u32 flags)
{
	u32 frame = 0, hit;

	for (; *path; path++)
		frame = kt_add_named_frame(&f->paths, frame, "m", (const char[]){ *path, 0 });
	hit = kt_add_hit(&f->paths,
			 (struct kt_hit){ .pid = PID, .tid = tid, .frame = frame, .flags = flags });
	f->capture.profile.hits.items[hit - 1].count += count;
}

/* @expected has "function=running+blocked " for each row. */
static void assert_sums(struct fixture *f, const struct kt_sums *sums, const char *expected)
{
	char text[512] = "", *end = text;

	kt_vec_for_each(sum, &sums->all)
		end += sprintf(end, "%s=%llu+%llu ", kt_func_name(&f->report.tally, sum->key),
			       sum->hits.running, sum->hits.blocked);
	assert_string_equal(text, expected);
}

static void check_cstack(struct fixture *f, struct kt_path_options options, const char *leaves,
			 const char *functions)
{
	KT_CLEANUP(kt_path_model_destroy) struct kt_path_model model = {};
	KT_CLEANUP(kt_scope_destroy) struct kt_scope scope = {};

	add_path(f, "arrr", PID, 5, 0);
	add_path(f, "arrr", PID + 1, 1, 0);
	add_path(f, "arw", PID + 1, 4, KT_HIT_BLOCKED);
	add_path(f, "a", PID, 2, 0);
	f->options.tally.paths = true;
	f->options.paths = options;
	tally_as(f, KT_MEASURE_CSTACK);
	kt_path_model_create(&model, &f->report);
	kt_scope_create(&scope, &model, KT_ALL_THREADS);
	assert_int_equal(model.threads.all.count, 2);
	assert_int_equal(scope.paths.all.count, scope.leaves.all.count);
	assert_sums(f, &scope.leaves, leaves);
	assert_sums(f, &scope.functions, functions);
}

static void cstack_counts_a_recursion_once(void **state)
{
	check_cstack(*state, (struct kt_path_options){}, "r=6+0 w=0+4 a=2+0 ",
		     "a=8+4 r=6+4 w=0+4 ");
}

static void cstack_sorts_by_blocked_samples(void **state)
{
	check_cstack(*state, (struct kt_path_options){ .sort_by = KT_BLOCKED_SAMPLES },
		     "w=0+4 r=6+0 a=2+0 ", "a=8+4 r=6+4 w=0+4 ");
}

static void cstack_skips_only_leaves(void **state)
{
	check_cstack(*state, (struct kt_path_options){ .skipped = "r" }, "w=0+4 a=2+0 ",
		     "a=2+4 r=0+4 w=0+4 ");
}

/* @expected has "level:base:cumulative " for each row of the tree. */
static void check_tree(struct fixture *f, const char *expected)
{
	static const struct kt_itrace_options options;
	KT_AUTO_FREE char *csv = NULL;
	char text[512] = "", *end = text, *rest;
	size_t size;

	add_path(f, "t", PID, 0, 0);
	add_path(f, "ta", PID, 10, 0);
	add_path(f, "tab", PID, 5, 0);
	add_path(f, "tac", PID, 15, 0);
	add_path(f, "tacb", PID, 70, 0);
	tally_as(f, KT_MEASURE_ITRACE);
	f->options.priv = &options;
	f->options.style = KT_STYLE_CSV;
	f->report.ops = &kt_itrace_ops;
	unlink(sample_path());
	assert_int_equal(kt_output_open(&f->report.out, sample_path()), 0);
	assert_int_equal(kt_itrace_ops.print(&f->report), 0);
	assert_int_equal(kt_output_commit(&f->report.out), 0);
	kt_output_destroy(&f->report.out);

	csv = sample_slurp(sample_path(), &size);
	rest = csv;
	kt_next_line(&rest);
	for (char *line; (line = kt_next_line(&rest));) {
		const char *cells[6]; /* Thread, Mode, LV, CALLS, BASE and CUM */

		for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
			cells[i] = strsep(&line, ",");
		end += sprintf(end, "%s:%s:%s ", cells[2], cells[4], cells[5]);
	}
	assert_string_equal(text, expected);
}

static void itrace_sums_callees_and_sorts_by_the_sum(void **state)
{
	check_tree(*state, "0:0:100 1:10:100 2:15:85 3:70:70 2:5:5 ");
}

static void itrace_keeps_clipped_rows_in_the_sums(void **state)
{
	struct fixture *f = *state;

	f->options.clip = 75;
	check_tree(f, "0:0:100 1:10:100 2:15:85 ");
}

static void a_tick_before_the_first_exec_belongs_to_its_program(void **state)
{
	const struct kt_sideband_event first = { 10, KT_SIDEBAND_EXEC, PID, PID, .comm = "sh" };
	const struct kt_sideband_event second = { 20, KT_SIDEBAND_EXEC, PID, PID, .comm = "ls" };
	struct kt_process_table table = {};
	u32 early = kt_process_table_thread(&table, PID, PID);

	kt_process_table_apply(&table, &first);
	assert_int_equal(kt_process_table_thread(&table, PID, PID), early);
	kt_process_table_apply(&table, &second);
	assert_int_not_equal(kt_process_table_thread(&table, PID, PID), early);
	assert_int_equal(table.processes.count, 2);
	assert_string_equal(table.threads.items[early].comm, "sh");
	assert_string_equal(table.processes.items[0].name, "sh");
	assert_string_equal(table.processes.items[1].name, "ls");
	kt_process_table_destroy(&table);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_tick_before_the_first_exec_belongs_to_its_program),
		TEST(ticks_go_to_the_program_of_their_time),
		TEST(the_window_counts_from_the_start_of_the_run),
		TEST(a_new_mapping_splits_an_old_one),
		TEST(cutoffs_apply_each_limit),
		TEST(cstack_counts_a_recursion_once),
		TEST(cstack_sorts_by_blocked_samples),
		TEST(cstack_skips_only_leaves),
		TEST(itrace_sums_callees_and_sorts_by_the_sum),
		TEST(itrace_keeps_clipped_rows_in_the_sums),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
