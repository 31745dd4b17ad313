// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/text.h"
#include "binary/lists.h"

/* These follow Linux's tools/perf/Documentation/jitdump-specification.txt. */
#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_COUNTER_TIME 0x1

enum { JITDUMP_LOAD, JITDUMP_MOVE };

struct kt_jitdump_header {
	u32 magic, version, size, machine, padding, pid;
	u64 time, flags;
};

struct kt_jitdump_record {
	u32 kind, size;
	u64 time;
	u32 pid, tid;
	u64 vma;
	union {
		struct {
			u64 addr, size, index;
		} load; /* then the name and the code */
		struct {
			u64 from, to, size;
		} move;
	};
};

static void kt_jitdump_load(const struct kt_jitdump_record *record, const char *name, u64 since,
			    struct kt_spans *spans)
{
	size_t available = record->size - sizeof(*record), length = strnlen(name, available);

	if (length == available)
		return;
	kt_spans_add(spans, (struct kt_span){
				    .addr = record->load.addr,
				    .since = since,
				    .size = record->load.size,
				    .name = name,
				    .code = record->load.size < available - length ?
						    (const u8 *)name + length + 1 :
						    NULL,
			    });
}

static void kt_jitdump_move(const struct kt_jitdump_record *record, u64 since,
			    struct kt_spans *spans)
{
	for (size_t i = spans->all.count; i-- > 0;) {
		struct kt_span moved = spans->all.items[i];

		if (moved.addr != record->move.from)
			continue;
		moved.addr = record->move.to;
		moved.since = since;
		kt_spans_add(spans, moved);
		return;
	}
}

/* The last record may be incomplete, as the JIT compiler can still be writing it. */
static void kt_jitdump_add(const struct kt_jitdump_header *header, const char *dump, size_t size,
			   struct kt_spans *spans)
{
	struct kt_jitdump_record record;

	for (u64 at = header->size; at + sizeof(record) <= size; at += record.size) {
		u64 since;

		memcpy(&record, dump + at, sizeof(record));
		if (record.size < offsetof(struct kt_jitdump_record, pid) ||
		    record.size > size - at)
			return;
		since = header->flags & JITDUMP_COUNTER_TIME ? spans->all.count : record.time;
		if (record.size >= sizeof(record) && record.kind == JITDUMP_LOAD)
			kt_jitdump_load(&record, dump + at + sizeof(record), since, spans);
		else if (record.size >= sizeof(record) && record.kind == JITDUMP_MOVE)
			kt_jitdump_move(&record, since, spans);
	}
}

/* "ADDRESS SIZE NAME", in hex. */
static void kt_perf_map_add(char *list, struct kt_spans *spans)
{
	for (char *line; (line = kt_next_line(&list));) {
		struct kt_span span = { .since = spans->all.count };

		span.addr = strtoull(line, &line, 16);
		span.size = strtoull(line, &line, 16);
		span.name = line + strspn(line, " \t");
		if (span.name != line)
			kt_spans_add(spans, span);
	}
}

u32 kt_jitdump_pid(const char *start, size_t size)
{
	struct kt_jitdump_header header = {};

	memcpy(&header, start, KT_MIN(size, sizeof(header)));
	return header.magic == JITDUMP_MAGIC ? header.pid : 0;
}

bool kt_is_perf_map(const char *start)
{
	char *after_addr, *after_size;

	start += strspn(start, "\xef\xbb\xbf"); /* a byte order mark */
	strtoull(start, &after_addr, 16);
	strtoull(after_addr, &after_size, 16);
	return after_size > after_addr && isblank((u8)*after_addr) && isblank((u8)*after_size);
}

void kt_jit_add_symbols(char *list, size_t size, struct kt_spans *spans)
{
	struct kt_jitdump_header header = {};

	memcpy(&header, list, KT_MIN(size, sizeof(header)));
	if (header.magic == JITDUMP_MAGIC)
		kt_jitdump_add(&header, list, size, spans);
	else
		kt_perf_map_add(list, spans);
}

/*
 * Lines have the form "ADDRESS TYPE NAME". A data symbol becomes a nameless span, which ends the
 * function before it.
 */
void kt_system_map_add_symbols(char *list, struct kt_spans *spans)
{
	for (char *line; (line = kt_next_line(&list));) {
		struct kt_span span = { .size = 1 << 20, .unsized = true };

		span.addr = strtoull(line, &line, 16);
		if (strlen(line) < strlen(" T x") || *line != ' ')
			continue;
		/* Prefer global symbols, and then names without a leading underscore. */
		span.rank = isupper((u8)line[1]) ? 2 : 0;
		if (line[3] != '_')
			span.rank++;
		if (strchr("tTwW", line[1]) && strncmp(line + 3, "__pfx_", 6) != 0)
			span.name = line + 3;
		else
			span.size = 1;
		kt_spans_add(spans, span);
	}
}
