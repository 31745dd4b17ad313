// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "capture/pair.h"
#include "command/command.h"
#include "sample.h"

static u64 state = 1;

void sample_seed(u64 seed)
{
	state = kt_hash(&seed, sizeof(seed));
}

u64 sample_random(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

u64 sample_clock(void)
{
	static u64 now = 1000;

	return __atomic_add_fetch(&now, 1, __ATOMIC_RELAXED);
}

void sample_ring_init(struct kt_ring *ring, u32 capacity)
{
	*ring = (struct kt_ring){
		.geometry = kt_geometry_for(capacity, 0, SAMPLE_CALL_BYTES),
		.selected = 1,
	};
	ring->table = (unsigned long)kt_alloc(kt_geometry_bytes(&ring->geometry), 1);
	ring->data = ring->table + kt_geometry_table_bytes(&ring->geometry);
	ring->slow_mask = kt_ring_slow_mask(ring);
	kt_ring_rewind(ring, &ring->geometry);
}

void sample_ring_destroy(struct kt_ring *ring)
{
	free((void *)ring->table);
}

void sample_fill(struct kt_call_record *record, u64 n)
{
	record->function = SAMPLE_TEXT + n % 7 * SAMPLE_FUNCTION_SIZE;
	record->caller = SAMPLE_TEXT + (n % 5 + 20) * SAMPLE_FUNCTION_SIZE + 9;
	record->sp = n;
	record->psr = n;
	record->ids.tid = n % 3;
	record->ids.pid = n % 3;
	record->preempt = n % 4;
	record->aux = KT_X86_AUX_PG;
	for (int i = 0; i < SAMPLE_ARGS; i++)
		record->values[i] = n + i;
}

bool sample_claim_at(struct kt_ring *ring, struct kt_claim *claim, u8 tag, u32 size,
		     u64 (*clock)(void))
{
	static const u32 on = KT_STATE_ON;
	enum kt_claim_result result;
	u64 head, time;

	do {
		head = kt_ring_head(ring);
		time = clock();
		result = kt_ring_claim_fast(ring, claim, head, kt_ring_step(tag, size), &on);
		if (result == KT_CLAIM_RETRY)
			result = kt_ring_claim_slow(ring, claim, head, kt_ring_step(tag, size),
						    &on);
	} while (result == KT_CLAIM_RETRY);
	if (result != KT_CLAIMED)
		return false;
	claim->record.header->time = time;
	return true;
}

bool sample_claim(struct kt_ring *ring, struct kt_claim *claim, u8 tag, u32 size)
{
	return sample_claim_at(ring, claim, tag, size, sample_clock);
}

bool sample_write(struct kt_ring *ring, u64 n)
{
	struct kt_claim claim;

	if (!sample_claim(ring, &claim, KT_RECORD_CALL, SAMPLE_CALL_BYTES))
		return false;
	sample_fill(claim.record.call, n);
	kt_ring_commit(ring, &claim);
	return true;
}

struct kt_ring_image sample_image(const struct kt_ring *ring, u32 cpu)
{
	struct kt_ring_image image = { .cpu = cpu, .memory.geometry = ring->geometry };

	kt_ring_use_memory(&image, (const u8 *)ring->table);
	assert_true(kt_ring_read_head(&image, ring));
	return image;
}

static struct kt_object *sample_vmlinux(void)
{
	static const struct kt_object model = { .name = KT_VMLINUX, .unload_time = KT_NEVER };
	struct kt_object_builder builder = {};

	for (u64 i = 0; i < SAMPLE_FUNCTIONS; i++) {
		KT_AUTO_FREE char *name = kt_format("function_%llu", i);
		const struct kt_symbol symbol = {
			.addr = SAMPLE_TEXT + i * SAMPLE_FUNCTION_SIZE,
			.size = SAMPLE_FUNCTION_SIZE,
			.flags = KT_SYM_TEXT,
		};

		kt_object_add(&builder, symbol, name);
	}
	return kt_object_finish(&builder, &model);
}

void sample_capture_describe(struct kt_capture *capture, const struct kt_ring *rings, u32 count)
{
	kt_capture_init(capture, "the sample");
	capture->system = (struct kt_system){
		.arch = KT_ARCH_X86_64,
		.nr_cpus = count,
		.psr_mask = { KT_NEVER, KT_NEVER },
		.aux_mask = { ~0U, ~0U },
		.depth_mask = 0xff,
	};
	capture->trace.clock_hz = NSEC_PER_SEC;
	capture->trace.capacity = rings->geometry.capacity;
	capture->trace.geometry = rings->geometry;
	capture->trace.starts = 1;
	capture->trace.settings.args = SAMPLE_ARGS;
	kt_vec_push(&capture->pairs, (struct kt_clock_pair){});
	kt_vec_push(&capture->objects, sample_vmlinux());
	kt_vec_push(&capture->threads, (struct kt_thread){ .id = 1, .comm = "one" });
	kt_vec_push(&capture->threads, (struct kt_thread){ .id = 9, .comm = "bystander" });
}

void sample_capture_read(struct kt_capture *capture, const struct kt_ring *rings, u32 hidden_pid)
{
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};

	assert_int_equal(kt_output_open_scratch(&out, true), 0);
	for (u32 cpu = 0; cpu < capture->system.nr_cpus; cpu++) {
		struct kt_ring_image image = sample_image(&rings[cpu], cpu);
		struct kt_cpu counts;

		image.hidden_pid = hidden_pid;
		counts = kt_ring_encode(&image, capture, &out);
		kt_vec_push(&capture->cpus, counts);
	}
	assert_int_equal(kt_output_flush(&out), 0);
	capture->fd = dup(out.fd);
	assert_int_equal(kt_capture_index(capture), 0);
	assert_int_equal(kt_capture_pair(capture), 0);
}

void sample_capture_init(struct kt_capture *capture, const struct kt_ring *rings, u32 count)
{
	sample_capture_describe(capture, rings, count);
	sample_capture_read(capture, rings, 0);
}

static char path[] = "/tmp/ktracer-test.XXXXXX";

static void sample_remove(void)
{
	unlink(path);
}

const char *sample_path(void)
{
	if (strstr(path, "XXXXXX")) {
		close(mkstemp(path));
		atexit(sample_remove);
	}
	return path;
}

char *sample_slurp(const char *name, size_t *size)
{
	KT_AUTO_FCLOSE FILE *file = fopen(name, "re");
	char *data;

	assert_int_equal(fseek(file, 0, SEEK_END), 0);
	*size = ftell(file);
	data = kt_alloc(*size + 1, 1);
	assert_int_equal(kt_read_at(fileno(file), data, *size, 0, name), 0);
	return data;
}

char *sample_report(const struct kt_capture *capture, const char *options)
{
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	KT_AUTO_FREE char *name = kt_format("%s.txt", sample_path());
	KT_AUTO_FREE char *all = kt_format("-o %s %s", name, options);
	char *text = NULL;
	size_t size;

	if (!kt_report_init(&report) && !kt_report_parse_text(&report, all, "the test") &&
	    !kt_report_check(&report) && !kt_report_capture(&report, capture))
		text = sample_slurp(name, &size);
	unlink(name);
	return text;
}
