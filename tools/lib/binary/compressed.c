// SPDX-License-Identifier: GPL-2.0-only
#ifdef KT_WITH_LIBLZMA
#include <lzma.h>
#endif
#include <zstd.h>

#include "binary/compressed.h"

#define COMPRESSED_WITH_ZSTD 2
#define MAX_SECTION_BYTES (4ULL << 30)
#define MAX_MINI_DEBUG_BYTES (256 << 20)

/* No report needs the large sections of variable locations and macros, which libdw would inflate. */
static bool kt_is_needed(Elf *elf, const GElf_Shdr *header)
{
	const char *name = NULL;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	return name && !strstr(name, "_loc") && !strstr(name, "_macro");
}

static void kt_replace_data(Elf_Data *data, void *contents, size_t size)
{
	data->d_buf = contents;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
}

static void kt_unpack_section(struct kt_binary *binary, Elf *elf, Elf_Scn *section)
{
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Data *data;
	void *contents;
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression))
		return;
	if (!kt_is_needed(elf, &header)) {
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
		return;
	}
	if (compression.ch_type != COMPRESSED_WITH_ZSTD || compression.ch_size > MAX_SECTION_BYTES)
		return;
	data = elf_getdata(section, NULL);
	contents = malloc(compression.ch_size);
	if (!contents || ZSTD_decompress(contents, compression.ch_size, (u8 *)data->d_buf + skip,
					 data->d_size - skip) != compression.ch_size) {
		free(contents);
		return;
	}
	kt_vec_push(&binary->unpacked, contents);
	/* Some versions of libdw read a section's translated data, and others its raw data. */
	kt_replace_data(data, contents, compression.ch_size);
	kt_replace_data(elf_rawdata(section, NULL), contents, compression.ch_size);
	header.sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
}

void kt_binary_unpack(struct kt_binary *binary, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		kt_unpack_section(binary, elf, section);
}

#ifdef KT_WITH_LIBLZMA
Elf *kt_binary_open_mini_debug(struct kt_binary *binary)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_rawdata(kt_elf_section(binary->file, ".gnu_debugdata", &header),
					   NULL);
	uint64_t memory_limit = MAX_MINI_DEBUG_BYTES;
	size_t taken = 0, size = 0;
	u8 *contents;

	if (!data || !data->d_buf)
		return NULL;
	/* Only the pages that get written take memory. */
	contents = kt_check_alloc(malloc(MAX_MINI_DEBUG_BYTES));
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &taken, data->d_size,
				      contents, &size, MAX_MINI_DEBUG_BYTES) != LZMA_OK ||
	    !size) {
		free(contents);
		return NULL;
	}
	contents = kt_check_alloc(realloc(contents, size));
	kt_vec_push(&binary->unpacked, contents);
	return elf_memory((char *)contents, size);
}
#else
Elf *kt_binary_open_mini_debug(struct kt_binary *binary)
{
	return NULL;
}
#endif
