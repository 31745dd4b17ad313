// SPDX-License-Identifier: GPL-2.0-only
#include <zlib.h>

#include <ktracer/abi.h>

#include "report/perfetto_packets.h"

/* Perfetto asks for packets of at most 512 KiB, also compressed ones. */
#define BATCH_BYTES (256 << 10)
/* Perfetto holds all packets while it loads, so values are interned until they take too much of our memory. */
#define MAX_INTERNED_VALUES 500000

enum { TRACE_PACKET = 1 };
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_SYSTEM = 45,
	PACKET_COMPRESSED = 50,
	PACKET_TRACK = 60,
};
enum { STATE_CLEARED = 1, NEEDS_STATE };
enum { SYSTEM_UTSNAME = 1 };
enum { UTSNAME_SYSTEM = 1, UTSNAME_RELEASE = 3, UTSNAME_MACHINE };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT };
enum { OWNER_PID = 1, THREAD_TID, THREAD_NAME = 5, PROCESS_NAME };
enum {
	EVENT_CATEGORY = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME = 10,
	EVENT_TRACK = 11,
	EVENT_FLOW = 47,
	EVENT_END_OF_FLOW = 48,
};
enum { ANNOTATION_NAME = 1, ANNOTATION_INTEGER = 4, ANNOTATION_REAL, ANNOTATION_TEXT };
enum { ANNOTATION_INTERNED_TEXT = 17 };
enum { INTERNED_CATEGORY = 1, INTERNED_EVENT_NAME, INTERNED_ANNOTATION_NAME, INTERNED_VALUE = 29 };
enum { INTERNED_ID = 1, INTERNED_TEXT };

static void kt_write_batch(struct kt_packets *packets)
{
	kt_protobuf *batch = &packets->batch;
	uLongf size = compressBound(batch->count);
	size_t packet;

	kt_vec_reserve(&packets->compressed, size);
	/* With a buffer of that size, only a lack of memory can make this fail. */
	if (compress2(packets->compressed.items, &size, batch->items, batch->count, Z_BEST_SPEED))
		kt_check_alloc(NULL);
	batch->count = 0;
	packet = kt_protobuf_begin(batch, TRACE_PACKET);
	kt_protobuf_bytes(batch, PACKET_COMPRESSED, packets->compressed.items, size);
	kt_protobuf_end(batch, packet);
	kt_output_write(packets->out, batch->items, batch->count);
	batch->count = 0;
}

void kt_packet_begin(struct kt_packets *packets)
{
	packets->packet = kt_protobuf_begin(&packets->batch, TRACE_PACKET);
	kt_protobuf_number(&packets->batch, PACKET_SEQUENCE, 1);
}

void kt_packet_end(struct kt_packets *packets)
{
	kt_protobuf_end(&packets->batch, packets->packet);
	if (packets->batch.count >= BATCH_BYTES)
		kt_write_batch(packets);
}

/* The meaning of a thread's state in a context switch depends on the kernel's release. */
void kt_packets_begin(struct kt_packets *packets, const char *release, const char *machine)
{
	kt_protobuf *to = &packets->batch;
	size_t system, names;

	kt_packet_begin(packets);
	kt_protobuf_number(to, PACKET_SEQUENCE_FLAGS, STATE_CLEARED);
	system = kt_protobuf_begin(to, PACKET_SYSTEM);
	names = kt_protobuf_begin(to, SYSTEM_UTSNAME);
	kt_protobuf_text(to, UTSNAME_SYSTEM, "Linux");
	kt_protobuf_text(to, UTSNAME_RELEASE, release);
	kt_protobuf_text(to, UTSNAME_MACHINE, machine);
	kt_protobuf_end(to, names);
	kt_protobuf_end(to, system);
	kt_packet_end(packets);
}

void kt_packets_end(struct kt_packets *packets)
{
	if (packets->batch.count)
		kt_write_batch(packets);
	free(packets->batch.items);
	free(packets->interned.items);
	free(packets->compressed.items);
	kt_map_destroy(&packets->names);
}

static size_t kt_track_begin(struct kt_packets *packets, u64 track)
{
	size_t begin;

	kt_packet_begin(packets);
	begin = kt_protobuf_begin(&packets->batch, PACKET_TRACK);
	kt_protobuf_number(&packets->batch, TRACK_UUID, track);
	return begin;
}

void kt_put_named_track(struct kt_packets *packets, u64 track, u64 parent, const char *name)
{
	size_t begin = kt_track_begin(packets, track);

	kt_protobuf_text(&packets->batch, TRACK_NAME, name);
	if (parent)
		kt_protobuf_number(&packets->batch, TRACK_PARENT, parent);
	kt_protobuf_end(&packets->batch, begin);
	kt_packet_end(packets);
}

/* With @tid 0, the track is that of a process. */
static void kt_put_owned_track(struct kt_packets *packets, u64 track, u32 pid, u32 tid,
			       const char *name)
{
	kt_protobuf *to = &packets->batch;
	size_t begin = kt_track_begin(packets, track);
	size_t owner = kt_protobuf_begin(to, tid ? TRACK_THREAD : TRACK_PROCESS);

	kt_protobuf_number(to, OWNER_PID, pid);
	if (tid)
		kt_protobuf_number(to, THREAD_TID, tid);
	kt_protobuf_text(to, tid ? THREAD_NAME : PROCESS_NAME, name);
	kt_protobuf_end(to, owner);
	kt_protobuf_end(to, begin);
	kt_packet_end(packets);
}

void kt_put_process_track(struct kt_packets *packets, u64 track, u32 pid, const char *name)
{
	kt_put_owned_track(packets, track, pid, 0, name);
}

void kt_put_thread_track(struct kt_packets *packets, u64 track, u32 pid, u32 tid, const char *name)
{
	kt_put_owned_track(packets, track, pid, tid, name);
}

/* @table is the field of the interned data that holds names of this kind. */
static u64 kt_intern(struct kt_packets *packets, u32 table, const char *name)
{
	u64 *id = kt_map_at(&packets->names, kt_key_of_pair(kt_hash(name, strlen(name)), table));

	if (!*id) {
		size_t entry = kt_protobuf_begin(&packets->interned, table);

		*id = packets->names.count;
		kt_protobuf_number(&packets->interned, INTERNED_ID, *id);
		kt_protobuf_text(&packets->interned, INTERNED_TEXT, name);
		kt_protobuf_end(&packets->interned, entry);
	}
	return *id;
}

void kt_event_begin(struct kt_packets *packets, enum kt_slice_event type, u64 track, u64 ns)
{
	kt_protobuf *to = &packets->batch;

	kt_packet_begin(packets);
	kt_protobuf_number(to, PACKET_TIMESTAMP, ns);
	kt_protobuf_number(to, PACKET_SEQUENCE_FLAGS, NEEDS_STATE);
	packets->event = kt_protobuf_begin(to, PACKET_EVENT);
	kt_protobuf_number(to, EVENT_TYPE, type);
	kt_protobuf_number(to, EVENT_TRACK, track);
}

void kt_event_set_name(struct kt_packets *packets, const char *name, const char *category)
{
	kt_protobuf_number(&packets->batch, EVENT_CATEGORY,
			   kt_intern(packets, INTERNED_CATEGORY, category));
	kt_protobuf_number(&packets->batch, EVENT_NAME,
			   kt_intern(packets, INTERNED_EVENT_NAME, name));
}

static size_t kt_annotation_begin(struct kt_packets *packets, const char *name)
{
	size_t begin = kt_protobuf_begin(&packets->batch, EVENT_ANNOTATION);

	kt_protobuf_number(&packets->batch, ANNOTATION_NAME,
			   kt_intern(packets, INTERNED_ANNOTATION_NAME, name));
	return begin;
}

void kt_event_add_text(struct kt_packets *packets, const char *name, const char *text)
{
	size_t begin = kt_annotation_begin(packets, name);

	if (packets->names.count < MAX_INTERNED_VALUES)
		kt_protobuf_number(&packets->batch, ANNOTATION_INTERNED_TEXT,
				   kt_intern(packets, INTERNED_VALUE, text));
	else
		kt_protobuf_text(&packets->batch, ANNOTATION_TEXT, text);
	kt_protobuf_end(&packets->batch, begin);
}

void kt_event_add_number(struct kt_packets *packets, const char *name, s64 value)
{
	size_t begin = kt_annotation_begin(packets, name);

	kt_protobuf_number(&packets->batch, ANNOTATION_INTEGER, value);
	kt_protobuf_end(&packets->batch, begin);
}

void kt_event_add_real(struct kt_packets *packets, const char *name, double value)
{
	size_t begin = kt_annotation_begin(packets, name);
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	kt_protobuf_fixed(&packets->batch, ANNOTATION_REAL, bits);
	kt_protobuf_end(&packets->batch, begin);
}

void kt_event_add_flow(struct kt_packets *packets, u64 flow, bool is_end)
{
	kt_protobuf_fixed(&packets->batch, is_end ? EVENT_END_OF_FLOW : EVENT_FLOW, flow);
}

void kt_event_end(struct kt_packets *packets)
{
	kt_protobuf_end(&packets->batch, packets->event);
	if (packets->interned.count)
		kt_protobuf_bytes(&packets->batch, PACKET_INTERNED, packets->interned.items,
				  packets->interned.count);
	packets->interned.count = 0;
	kt_packet_end(packets);
}
