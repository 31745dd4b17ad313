/* SPDX-License-Identifier: GPL-2.0-only */
/* What a profile needs of an ELF file. */
#ifndef KT_ELF_H
#define KT_ELF_H

#include <gelf.h>

#include "capture/profile.h"
#include "binary/spans.h"

/* Opens only a regular file, as the name comes from the traced system. Else -1. */
int kt_open_regular(int folder, const char *path);
/* NULL if it is no ELF file. The descriptor may be closed afterwards. */
Elf *kt_elf_open(int fd);
Elf *kt_elf_open_path(const char *path);
void kt_elf_close(Elf **elf);

/* Sets the image's id, its segments and KT_IMAGE_HASHED. */
void kt_elf_identify(Elf *elf, struct kt_image *image);
bool kt_elf_is(Elf *elf, const struct kt_image *image);
/* For notes that lie in no ELF file. */
void kt_identify_by_notes(const void *notes, size_t size, struct kt_image *image);

/* The name of its debug file, or NULL. */
const char *kt_elf_debug_link(Elf *elf, u32 *crc);
u32 kt_elf_crc(Elf *elf);
/* A debug file has only the headers of its code. */
bool kt_elf_is_hollow(Elf *elf);
bool kt_elf_has_lines(Elf *elf);

/* The names last as long as the file is open. */
void kt_elf_add_symbols(Elf *elf, struct kt_spans *spans);
/* The functions that its unwinding table knows, without names. */
void kt_elf_add_frames(Elf *elf, struct kt_spans *spans);
/* Labels each entry of the global offset table with its function. The spans must be indexed. */
void kt_elf_add_slots(Elf *elf, struct kt_spans *spans);
/* The variable that holds the address, or NULL. */
const char *kt_elf_variable(Elf *elf, u64 addr, u64 *offset);
/* Whether that is one of the names of the function there. */
bool kt_elf_has_function(Elf *elf, u32 type, const char *name, u64 addr);
/* Whether the address lies in what the file has loaded. */
bool kt_elf_covers(Elf *elf, u64 addr);
Elf_Scn *kt_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* NULL unless the file holds all of these bytes. */
const u8 *kt_elf_bytes(Elf *elf, u64 addr, u64 size);

#endif
