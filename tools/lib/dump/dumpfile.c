// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "capture/format.h"
#include "dump/dumpfile.h"
#include "dump/unpack.h"

#define MAGIC_BYTES 16
/* makedumpfile's bitmaps take this much for 64 TiB of memory. */
#define MAX_HEADER_BYTES (4100ULL << 20)

static int kt_dumpfile_read_magic(const struct kt_dumpfile *file, char magic[MAGIC_BYTES])
{
	memset(magic, 0, MAGIC_BYTES);
	if (pread(file->fd, magic, MAGIC_BYTES, 0) >= 0)
		return 0;
	if (errno != ESPIPE)
		return kt_fail_errno("cannot read %s", file->name);
	return kt_fail(
		EINVAL,
		"%s is not seekable, and reading a dump needs random access; save it to a regular file",
		file->name);
}

int kt_dumpfile_open(struct kt_dumpfile *file, const char *path)
{
	char magic[MAGIC_BYTES];
	const char *program;
	int err;

	*file = (struct kt_dumpfile){ .name = kt_format("%s", path) };
	file->fd = file->stored = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0)
		return kt_fail_errno("cannot open %s", path);
	err = kt_dumpfile_read_magic(file, magic);
	if (err)
		return err;

	program = kt_unpack_program(magic);
	if (program) {
		err = kt_unpack(program, file->fd, path, &file->unpacked, &file->unpacking_failed);
		if (err)
			return err;
		file->fd = file->unpacked.fd;
		err = kt_dumpfile_read_magic(file, magic);
		if (err)
			return err;
	}
	if (!memcmp(magic, KT_FILE_MAGIC, strlen(KT_FILE_MAGIC)))
		return kt_fail(EINVAL, "%s is a capture; read it with -i", path);
	if (memcmp(magic, KT_FLAT_MAGIC, sizeof(KT_FLAT_MAGIC)) != 0) {
		file->length = lseek(file->fd, 0, SEEK_END);
		return 0;
	}

	file->flattened = true;
	err = kt_flat_open(&file->flat, file->fd, file->name);
	if (err)
		return err;
	file->fd = file->flat.scratch.fd;
	file->length = file->flat.length;
	file->truncated = file->flat.truncated;
	return 0;
}

void kt_dumpfile_destroy(struct kt_dumpfile *file)
{
	kt_flat_destroy(&file->flat);
	kt_output_destroy(&file->unpacked);
	kt_close_pointer(&file->stored);
	free(file->name);
}

int kt_dumpfile_load(struct kt_dumpfile *file, u64 offset, u64 size)
{
	if (file->flattened)
		return kt_flat_load(&file->flat, offset, size);
	if (offset > file->length || size > file->length - offset)
		return -ENODATA;
	return 0;
}

int kt_dumpfile_read(struct kt_dumpfile *file, void *to, size_t size, u64 offset)
{
	int err = kt_dumpfile_load(file, offset, size);

	if (err)
		return err;
	return kt_read_at(file->fd, to, size, offset, file->name);
}

int kt_dumpfile_load_headers(struct kt_dumpfile *file, u64 size)
{
	if (size > MAX_HEADER_BYTES)
		return kt_dumpfile_fail_damaged(file);
	if (size > file->length)
		return kt_dumpfile_fail_truncated(file);
	if (file->flattened)
		return kt_flat_pin(&file->flat, size);
	return 0;
}
