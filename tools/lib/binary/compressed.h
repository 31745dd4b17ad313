/* SPDX-License-Identifier: GPL-2.0-only */
/* DWARF that is compressed with zstd, which libelf reads only from elfutils 0.189 on. */
#ifndef KT_BINARY_COMPRESSED_H
#define KT_BINARY_COMPRESSED_H

#include "binary/binary.h"

/* Decompresses the sections of @elf in memory, so that libdw can read them. */
void kt_binary_unpack(struct kt_binary *binary, Elf *elf);

#endif
