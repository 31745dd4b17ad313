// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "dump/pages.h"

#define MAX_SEGMENTS (4 << 20)
/* Segments overlap only where one for the kernel's image repeats part of one for all memory. */
#define MAX_OVERLAPS 8
#define MAX_STRING_BYTES (1 << 20)
#define CHUNK_WORDS 512
#define CHUNK_FRAMES (CHUNK_WORDS * 64ULL)

struct kt_pages_segment {
	u64 addr, size, offset;
};

static int kt_compare_segments(const void *a, const void *b)
{
	const struct kt_pages_segment *one = a, *other = b;

	return KT_COMPARE(one->addr, other->addr);
}

/* Saturates, so that a damaged offset fails every comparison with a length. */
static u64 kt_range_end(u64 start, u64 size)
{
	return start + size < start ? ~0ULL : start + size;
}

static int kt_pages_read_header(struct kt_pages *pages, void *to, size_t size, u64 offset)
{
	int err = kt_dumpfile_read(&pages->file, to, size, offset);

	if (err == -ENODATA)
		return kt_dumpfile_fail_truncated(&pages->file);
	return err;
}

/*
 * Validates the section headers, which libkdumpfile trusts. If the number of segments is too large
 * for e_phnum, the first section header holds it, and @nr_segments is updated.
 */
static int kt_pages_check_sections(struct kt_pages *pages, const Elf64_Ehdr *header,
				   u64 *nr_segments)
{
	if (!header->e_shoff && !header->e_shnum)
		return 0;
	if (!header->e_shnum || header->e_shentsize != sizeof(Elf64_Shdr))
		return kt_dumpfile_fail_damaged(&pages->file);
	for (u64 i = 0; i < header->e_shnum; i++) {
		Elf64_Shdr section;
		int err = kt_pages_read_header(pages, &section, sizeof(section),
					       kt_range_end(header->e_shoff, i * sizeof(section)));

		if (err)
			return err;
		if (i == header->e_shstrndx && section.sh_size > MAX_STRING_BYTES)
			return kt_dumpfile_fail_damaged(&pages->file);
		if (!i && header->e_phnum == PN_XNUM)
			*nr_segments = section.sh_info;
	}
	return 0;
}

static int kt_pages_open_elf(struct kt_pages *pages, const Elf64_Ehdr *header)
{
	u64 count = header->e_phnum, headers_end;
	int err = kt_pages_check_sections(pages, header, &count);

	if (err)
		return err;
	if (count > MAX_SEGMENTS || header->e_phentsize != sizeof(Elf64_Phdr))
		return kt_dumpfile_fail_damaged(&pages->file);

	headers_end = kt_range_end(header->e_phoff, count * sizeof(Elf64_Phdr));
	for (u64 i = 0; i < count; i++) {
		Elf64_Phdr segment;
		u64 end;

		err = kt_pages_read_header(pages, &segment, sizeof(segment),
					   header->e_phoff + i * sizeof(segment));
		if (err)
			return err;
		end = kt_range_end(segment.p_offset, segment.p_filesz);
		if (segment.p_type == PT_NOTE)
			headers_end = KT_MAX(headers_end, end);
		if (segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		if (end > pages->file.length)
			pages->file.truncated = true;
		kt_vec_push(&pages->segments,
			    (struct kt_pages_segment){ segment.p_paddr, segment.p_filesz,
						       segment.p_offset });
	}
	kt_vec_sort(&pages->segments, kt_compare_segments);
	return kt_dumpfile_load_headers(&pages->file, headers_end);
}

/* libkdumpfile may take the page from any segment that has it, so each of them must be whole. */
static int kt_pages_load_elf(struct kt_pages *pages, u64 addr, u64 page_size)
{
	const struct kt_pages_segment *segments = pages->segments.items;
	size_t below = kt_bisect(i, pages->segments.count, segments[i].addr < addr + page_size);
	int err = -ENODATA;

	for (size_t i = below - KT_MIN(below, MAX_OVERLAPS); i < below; i++) {
		const struct kt_pages_segment *segment = &segments[i];
		u64 start = KT_MAX(addr, segment->addr);
		u64 end = KT_MIN(addr + page_size, kt_range_end(segment->addr, segment->size));

		if (start >= end)
			continue;
		err = kt_dumpfile_load(&pages->file,
				       kt_range_end(segment->offset, start - segment->addr),
				       end - start);
		if (err)
			return err;
	}
	return err;
}

/* Counts the set bits that come before @frame in its chunk, and tells whether its own is set. */
static int kt_pages_count_bits(const struct kt_pages *pages, u64 frame, u64 *count, bool *set)
{
	u64 words[CHUNK_WORDS], last = frame % CHUNK_FRAMES / 64;
	int err = kt_read_at(pages->file.fd, words, (last + 1) * sizeof(*words),
			     pages->kdump.bitmap + frame / CHUNK_FRAMES * sizeof(words),
			     pages->file.name);

	if (err)
		return err;
	*set = words[last] & BIT(frame % 64);
	*count = __builtin_popcountll(words[last] & (BIT(frame % 64) - 1));
	for (u64 i = 0; i < last; i++)
		*count += __builtin_popcountll(words[i]);
	return 0;
}

/* Fills pages->counts, and sets @nr_descriptors to the number of page descriptors in the file. */
static int kt_pages_index_bitmap(struct kt_pages *pages, u64 *nr_descriptors)
{
	const struct kt_kdump *kdump = &pages->kdump;
	u64 total = 0, count;
	bool set;
	int err;

	*nr_descriptors = 0;
	if (kdump->first_frame == kdump->end_frame)
		return 0;
	err = kt_pages_count_bits(pages, kdump->first_frame, &pages->skipped, &set);
	if (err)
		return err;
	for (u64 start = kdump->first_frame / CHUNK_FRAMES * CHUNK_FRAMES; start < kdump->end_frame;
	     start += CHUNK_FRAMES) {
		err = kt_pages_count_bits(pages, KT_MIN(start + CHUNK_FRAMES, kdump->end_frame) - 1,
					  &count, &set);
		if (err)
			return err;
		kt_vec_push(&pages->counts, total);
		total += count;
		if (set)
			total++;
	}
	*nr_descriptors = total - pages->skipped;
	return 0;
}

static int kt_pages_load_numbered(struct kt_pages *pages, u64 number, struct kt_kdump_page *page)
{
	int err = kt_dumpfile_read(&pages->file, page, sizeof(*page),
				   pages->kdump.descriptors + number * sizeof(*page));

	if (err)
		return err;
	if (!page->size || page->size > pages->kdump.id.page_size)
		return -ENODATA;
	return kt_dumpfile_load(&pages->file, page->offset, page->size);
}

/*
 * Pages are stored in the order of their descriptors, except that all pages of zeros share one
 * early copy. So the file is whole if it has the last two distinct pages.
 */
static int kt_pages_check_end(struct kt_pages *pages, u64 nr_descriptors)
{
	struct kt_kdump_page page;
	u64 last_offset = 0;

	for (u64 left = nr_descriptors; left; left--) {
		int err = kt_pages_load_numbered(pages, left - 1, &page);

		if (err == -ENODATA) {
			pages->file.truncated = true;
			return 0;
		}
		if (err)
			return err;
		if (last_offset && page.offset != last_offset)
			break;
		last_offset = page.offset;
	}
	return 0;
}

static int kt_pages_open_kdump(struct kt_pages *pages)
{
	u64 nr_descriptors;
	int err = kt_dumpfile_load_headers(&pages->file, pages->kdump.descriptors);

	if (err)
		return err;
	err = kt_pages_index_bitmap(pages, &nr_descriptors);
	if (err)
		return err;
	return kt_pages_check_end(pages, nr_descriptors);
}

static int kt_pages_load_kdump(struct kt_pages *pages, u64 addr)
{
	const struct kt_kdump *kdump = &pages->kdump;
	u64 frame = addr / kdump->id.page_size, count;
	struct kt_kdump_page page;
	bool set;
	int err;

	if (frame < kdump->first_frame || frame >= kdump->end_frame)
		return -ENODATA;
	err = kt_pages_count_bits(pages, frame, &count, &set);
	if (err)
		return err;
	if (!set)
		return -ENODATA;
	count += pages->counts.items[frame / CHUNK_FRAMES - kdump->first_frame / CHUNK_FRAMES];
	return kt_pages_load_numbered(pages, count - pages->skipped, &page);
}

static int kt_pages_open_format(struct kt_pages *pages)
{
	struct kt_dumpfile *file = &pages->file;
	Elf64_Ehdr elf;
	int err;

	err = kt_dumpfile_load_headers(file, KT_MIN(file->length, KT_KDUMP_HEADER_BYTES));
	if (err)
		return err;
	err = kt_kdump_parse(file->fd, &pages->kdump);
	if (!err) {
		pages->format = KT_DUMP_KDUMP;
		return kt_pages_open_kdump(pages);
	}
	if (err == -EINVAL && !file->truncated)
		return kt_dumpfile_fail_damaged(&pages->file);
	if (err != -ENOEXEC)
		return kt_dumpfile_fail_truncated(file);

	if (!kt_dumpfile_read(file, &elf, sizeof(elf), 0) &&
	    !memcmp(elf.e_ident, ELFMAG, SELFMAG) && elf.e_ident[EI_CLASS] == ELFCLASS64 &&
	    elf.e_ident[EI_DATA] == ELFDATA2LSB) {
		pages->format = KT_DUMP_ELF;
		return kt_pages_open_elf(pages, &elf);
	}
	if (!file->length || file->truncated)
		return kt_dumpfile_fail_truncated(file);
	if (file->flattened)
		return kt_dumpfile_fail_damaged(&pages->file);
	return 0;
}

int kt_pages_open(struct kt_pages *pages, const char *path)
{
	int err;

	*pages = (struct kt_pages){};
	err = kt_dumpfile_open(&pages->file, path);
	if (err)
		return err;
	err = kt_pages_open_format(pages);
	if (err)
		return err;
	/* If the decompressor failed although the dump is complete, a checksum did not match. */
	if (pages->file.unpacking_failed && !pages->file.truncated)
		return kt_fail(EINVAL,
			       "%s is damaged, according to its decompressor; copy it again", path);
	return 0;
}

void kt_pages_destroy(struct kt_pages *pages)
{
	kt_dumpfile_destroy(&pages->file);
	free(pages->segments.items);
	free(pages->counts.items);
}

int kt_pages_load(struct kt_pages *pages, u64 addr, u64 page_size)
{
	if (pages->format == KT_DUMP_ELF)
		return kt_pages_load_elf(pages, addr, page_size);
	if (pages->format == KT_DUMP_KDUMP)
		return kt_pages_load_kdump(pages, addr);
	return 0;
}
