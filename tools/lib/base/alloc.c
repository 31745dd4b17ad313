// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/spare.h"

void kt_close_pointer(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

void kt_fclose_pointer(FILE **file)
{
	if (*file)
		fclose(*file);
}

void *kt_check_alloc(void *memory)
{
	if (!memory)
		exit(kt_exit_status(
			kt_fail(ENOMEM, "out of memory; free some, or use a smaller trace")));
	return memory;
}

/*
 * The kernel overcommits memory: it grants a request that is too large, and runs the OOM killer
 * when the pages are touched. So refuse such a request here.
 */
static void kt_check_spare(size_t count, size_t size)
{
	if (count * size >= KT_SPARE_STEP && count * size > kt_spare_memory())
		kt_check_alloc(NULL);
}

void *kt_alloc(size_t count, size_t size)
{
	kt_check_spare(count, size);
	return kt_check_alloc(calloc(count ?: 1, size ?: 1));
}

void *kt_copy(const void *data, size_t size)
{
	void *copy = kt_alloc(size + 1, 1);

	return size ? memcpy(copy, data, size) : copy;
}

void *kt_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	size_t old_capacity = *capacity;

	if (items && wanted <= old_capacity)
		return items;
	*capacity = KT_MAX(wanted, old_capacity + old_capacity / 2 + 8);
	kt_check_spare(*capacity - old_capacity, size);
	return kt_check_alloc(reallocarray(items, *capacity, size));
}

char *kt_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return kt_check_alloc(text);
}
