// SPDX-License-Identifier: GPL-2.0-only
/* A capture file is untrusted input: every size, count and offset in it is checked. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/chunk.h"
#include "capture/chunk_kinds.h"
#include "capture/load.h"
#include "capture/pair.h"

#define SEARCH_BYTES (1 << 20)

struct kt_loader {
	struct kt_capture *capture;
	u64 offset;
	u64 size;
	u64 table_bytes;
	u32 nr_chunks;
	bool ended;
	u64 damaged_at; /* in a stream, the offset of the first chunk that fails its check; or 0 */
};

static int kt_check_file_header(const struct kt_capture *capture,
				const struct kt_file_header *header, size_t size)
{
	if (!size)
		return kt_fail(EINVAL, "%s is empty; make a capture with 'ktracedump --save FILE'",
			       capture->name);
	if (memcmp(header->magic, KT_FILE_MAGIC, KT_MIN(size, 4)) != 0)
		return kt_fail(
			EINVAL,
			"%s is not a capture; unpack it if it is compressed, read a crash dump with 'ktracedump -m', or make one with 'ktracedump --save FILE'",
			capture->name);
	if (size < sizeof(*header))
		return kt_fail(EINVAL, "%s is truncated within its header; copy or save it again",
			       capture->name);
	if (memcmp(header->magic, KT_FILE_MAGIC, sizeof(header->magic)) != 0)
		return kt_fail(EINVAL,
			       "%s has had its line ends converted; copy it again in binary mode",
			       capture->name);
	if (header->version != KT_FILE_VERSION)
		return kt_fail(
			EINVAL,
			"%s has format version %u, and this program reads %u; use a newer ktracedump",
			capture->name, header->version, KT_FILE_VERSION);
	return 0;
}

/* Copies a pipe to a scratch file, because reports read the records more than once. */
static int kt_loader_spool(struct kt_loader *loader, FILE *in, const struct kt_file_header *header)
{
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	int err = kt_output_open_scratch(&out, false);

	if (err)
		return err;
	kt_output_write(&out, header, sizeof(*header));
	while (!out.err && !feof(in) && !ferror(in)) {
		char *to = kt_output_cursor(&out);

		kt_output_advance(&out, to + fread(to, 1, KT_OUTPUT_RESERVE, in));
	}
	if (ferror(in))
		return kt_fail_errno("cannot read %s", loader->capture->name);
	loader->size = kt_output_offset(&out);
	return kt_capture_adopt(loader->capture, &out);
}

static int kt_loader_open(struct kt_loader *loader, const char *path)
{
	struct kt_capture *capture = loader->capture;
	KT_AUTO_FCLOSE FILE *in = !strcmp(path, "-") ? fdopen(dup(STDIN_FILENO), "r") :
						       fopen(path, "re");
	struct kt_file_header header = {};
	struct stat status;
	size_t size;
	int err;

	if (!in || fstat(fileno(in), &status))
		return kt_fail_errno("cannot open %s", capture->name);
	if (isatty(fileno(in)))
		return kt_fail(EINVAL, "%s is a terminal; name a capture, or pipe one in",
			       capture->name);
	size = fread(&header, 1, sizeof(header), in);
	if (ferror(in))
		return kt_fail_errno("cannot read %s", capture->name);
	err = kt_check_file_header(capture, &header, size);
	if (err)
		return err;

	loader->offset = sizeof(header);
	if (!S_ISREG(status.st_mode))
		return kt_loader_spool(loader, in, &header);
	loader->size = status.st_size;
	capture->fd = dup(fileno(in));
	return capture->fd < 0 ? kt_fail_errno("cannot read %s", capture->name) : 0;
}

/*
 * A power cut can leave zeros or stale data at the end of a stream, and the chunks before
 * are still valid. So in a stream, damage at @offset ends the loading and is no error.
 * Returns @err in any other case.
 */
static int kt_loader_tolerate_damage(struct kt_loader *loader, u64 offset, int err)
{
	if (!(loader->capture->origin.flags & KT_ORIGIN_STREAMED) || err != -EINVAL)
		return err;
	loader->damaged_at = offset;
	return 0;
}

static int kt_load_table(struct kt_loader *loader, const struct kt_chunk_ref *chunk)
{
	struct kt_capture *capture = loader->capture;
	bool objects = kt_chunk_content_of(chunk->header.kind) == KT_CONTENT_OBJECTS;
	size_t count = chunk->header.count, size;
	KT_AUTO_FREE u8 *data = NULL;
	int err = kt_chunk_read_items(capture, chunk, &data, &size);

	if (err)
		return kt_loader_tolerate_damage(loader, chunk->offset - sizeof(chunk->header),
						 err);
	if (!(chunk->header.flags & KT_CHUNK_REPLACES) || objects)
		loader->table_bytes += size;
	if (loader->table_bytes > KT_MAX_TABLE_BYTES + KT_MAX_TABLE_RATIO * loader->size)
		return kt_capture_damaged(capture, "its tables are far too large for the file");
	/* No item is smaller than a kt_function. */
	if (!count || size % count || size / count < sizeof(struct kt_function))
		return kt_capture_damaged(capture, "a table has the wrong size");

	if (objects)
		return kt_capture_add_objects(capture, data, size);
	kt_capture_store_items(capture, &chunk->header,
			       (struct kt_items){ data, count, size / count });
	return 0;
}

static int kt_load_end(struct kt_loader *loader, const struct kt_chunk *header)
{
	int err;

	loader->ended = true;
	if (header->count != loader->nr_chunks)
		return kt_capture_damaged(loader->capture, "chunks are missing");
	if (loader->offset == loader->size)
		return 0;
	err = kt_capture_damaged(loader->capture, "something follows its end");
	return kt_loader_tolerate_damage(loader, loader->offset, err);
}

static int kt_load_chunk(struct kt_loader *loader, const struct kt_chunk_ref *chunk)
{
	const struct kt_chunk *header = &chunk->header;
	struct kt_capture *capture = loader->capture;

	switch (kt_chunk_content_of(header->kind)) {
	case KT_CONTENT_END:
		return kt_load_end(loader, header);
	case KT_CONTENT_RECORDS:
		if (!header->count || header->count > KT_CHUNK_RECORDS ||
		    header->cpu >= KT_MAX_CPUS)
			return kt_capture_damaged(capture, "a chunk of records is invalid");
		kt_vec_push(&capture->chunks, *chunk);
		return 0;
	case KT_CONTENT_OBJECTS:
	case KT_CONTENT_STRUCT:
	case KT_CONTENT_VECTOR:
	case KT_CONTENT_BYTES:
		return kt_load_table(loader, chunk);
	case KT_CONTENT_UNKNOWN:
		break;
	}
	if (header->flags & KT_CHUNK_OPTIONAL)
		return 0;
	return kt_fail(
		EINVAL,
		"%s holds data of kind %u, which this program does not know; use a newer ktracedump",
		capture->name, header->kind);
}

static int kt_load_chunks(struct kt_loader *loader)
{
	struct kt_capture *capture = loader->capture;
	struct kt_chunk_ref chunk;

	while (!loader->damaged_at && loader->size - loader->offset >= sizeof(chunk.header)) {
		int err = kt_read_at(capture->fd, &chunk.header, sizeof(chunk.header),
				     loader->offset, capture->name);

		if (err)
			return err;
		if (chunk.header.check != kt_chunk_check(&chunk.header) ||
		    chunk.header.size > KT_MAX_CHUNK_BYTES)
			return kt_loader_tolerate_damage(
				loader, loader->offset,
				kt_capture_damaged(capture, "a chunk's header fails its check"));
		chunk.offset = loader->offset + sizeof(chunk.header);
		if (chunk.header.size > loader->size - chunk.offset)
			break;
		loader->offset = chunk.offset + chunk.header.size;
		err = kt_load_chunk(loader, &chunk);
		if (err)
			return err;
		loader->nr_chunks++;
	}
	return 0;
}

/*
 * Drops the chunks of records from the first damaged one on. After a power cut, a chunk's
 * header may be on the disk without its payload.
 */
static int kt_check_streamed_records(struct kt_loader *loader)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	struct kt_capture *capture = loader->capture;

	kt_block_init(&block, KT_ALL_FIELDS, KT_CHUNK_RECORDS);
	for (size_t i = 0; i < capture->chunks.count; i++) {
		const struct kt_chunk_ref *chunk = &capture->chunks.items[i];
		int err = kt_block_read(&block, capture, chunk);

		if (err) {
			capture->chunks.count = i;
			return kt_loader_tolerate_damage(loader,
							 chunk->offset - sizeof(chunk->header),
							 err);
		}
		kt_progress("checking records", i, capture->chunks.count);
	}
	return 0;
}

static bool kt_is_chunk_header(const u8 *bytes)
{
	struct kt_chunk header;

	memcpy(&header, bytes, sizeof(header));
	return kt_chunk_content_of(header.kind) != KT_CONTENT_UNKNOWN &&
	       header.check == kt_chunk_check(&header);
}

/* Whether a chunk begins anywhere after the damaged one. */
static bool kt_chunk_follows_damage(const struct kt_loader *loader)
{
	KT_AUTO_FREE u8 *window = kt_alloc(SEARCH_BYTES + sizeof(struct kt_chunk), 1);

	for (u64 start = loader->damaged_at + 1; start < loader->size; start += SEARCH_BYTES) {
		size_t size = KT_MIN(loader->size - start, SEARCH_BYTES + sizeof(struct kt_chunk));

		if (kt_read_at(loader->capture->fd, window, size, start, loader->capture->name))
			return false;
		for (size_t at = 0; at + sizeof(struct kt_chunk) <= size; at++) {
			if (kt_is_chunk_header(window + at))
				return true;
		}
	}
	return false;
}

/*
 * Damage at the very end loses no more than killing the writer would, so it only gets a
 * warning. Damage with valid chunks after it makes the command fail.
 */
static void kt_report_damage(const struct kt_loader *loader)
{
	struct kt_capture *capture = loader->capture;

	if (kt_chunk_follows_damage(loader))
		capture->damage = kt_format(
			"%s is damaged at byte %llu, and the records after that are left out; copy it again",
			capture->name, loader->damaged_at);
	else
		kt_warn("the last %llu bytes of %s are damaged, as after a power cut; all before them is read",
			loader->size - loader->damaged_at, capture->name);
}

/*
 * A stream does not store how many records were kept, and lacks its final read time if the
 * writer was killed. Derive both from the chunks.
 */
static void kt_count_streamed(struct kt_capture *capture, bool ended)
{
	kt_vec_for_each(stream, &capture->streams) {
		struct kt_cpu *counts = kt_capture_cpu(capture, stream->cpu);
		u64 last = stream->chunks[stream->nr_chunks - 1].header.last_time;

		counts->kept = stream->count + counts->joined;
		capture->origin.read_time = KT_MAX(capture->origin.read_time, last);
	}
	capture->origin.flags = (capture->origin.flags & ~KT_ORIGIN_STREAMED) | KT_ORIGIN_FOLLOWED;
	if (!ended)
		capture->origin.flags |= KT_ORIGIN_UNTERMINATED;
}

int kt_capture_load(struct kt_capture *capture, const char *path)
{
	struct kt_loader loader = { .capture = capture };
	struct kt_cpu total;
	bool streamed;
	int err;

	kt_capture_init(capture, !strcmp(path, "-") ? "standard input" : path);
	err = kt_loader_open(&loader, path);
	if (err)
		return err;
	err = kt_load_chunks(&loader);
	if (err)
		return err;

	/* The tables precede the records, so they are complete if any chunk of records is. */
	streamed = capture->origin.flags & KT_ORIGIN_STREAMED;
	if (!loader.ended && !capture->chunks.count && !streamed)
		return kt_fail(EINVAL,
			       "%s is truncated before its first record; copy or save it again",
			       capture->name);
	/* Find damaged chunks now, because pairing would fail the whole stream for one of them. */
	if (streamed && (!loader.ended || capture->origin.flags & KT_ORIGIN_UNPAIRED))
		err = kt_check_streamed_records(&loader);
	if (!err)
		err = kt_capture_index(capture);
	if (err)
		return err;
	if (loader.damaged_at)
		kt_report_damage(&loader);
	total = kt_capture_totals(capture);
	if (streamed)
		kt_count_streamed(capture, loader.ended);
	else if (!loader.ended)
		capture->damage = kt_format(
			"%s is truncated, and holds %llu of its %llu records; copy or save it again",
			capture->name, capture->nr_records, total.kept - total.joined);
	return kt_capture_pair(capture);
}
