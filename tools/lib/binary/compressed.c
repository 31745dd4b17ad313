// SPDX-License-Identifier: GPL-2.0-only
#include <zstd.h>

#include "binary/compressed.h"

#define COMPRESSED_WITH_ZSTD 2
#define MAX_SECTION_BYTES (4ULL << 30)

/* No report needs the large sections of variable locations and macros, so they stay compressed. */
static bool kt_is_needed(Elf *elf, const GElf_Shdr *header)
{
	const char *name = NULL;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	return name && !strstr(name, "_loc") && !strstr(name, "_macro");
}

static void kt_unpack_section(struct kt_binary *binary, Elf *elf, Elf_Scn *section)
{
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Data *data;
	void *contents;
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
	    compression.ch_type != COMPRESSED_WITH_ZSTD ||
	    compression.ch_size > MAX_SECTION_BYTES || !kt_is_needed(elf, &header))
		return;
	data = elf_getdata(section, NULL);
	contents = malloc(compression.ch_size);
	if (!contents || ZSTD_decompress(contents, compression.ch_size, (u8 *)data->d_buf + skip,
					 data->d_size - skip) != compression.ch_size) {
		free(contents);
		return;
	}
	kt_vec_push(&binary->unpacked, contents);
	data->d_buf = contents;
	data->d_size = compression.ch_size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
}

void kt_binary_unpack(struct kt_binary *binary, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		kt_unpack_section(binary, elf, section);
}
