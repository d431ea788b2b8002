// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdw.h>

#include "program/unwind.h"

/* The *@nr offsets in order, for the caller to free. */
u64 *unwind_starts(const struct image *image, size_t *nr)
{
	GElf_Shdr header;
	Elf_Data *data = section_named(image->elf, ".eh_frame", &header);
	const u8 *ident = (const u8 *)elf_getident(image->elf, NULL);
	Dwarf_CFI_Entry entry;
	u64 *starts = NULL;
	Dwarf_Off at = 0;

	*nr = 0;
	while (data && data->d_buf && !dwarf_next_cfi(ident, data, true, at, &at, &entry)) {
		u64 address, offset;

		if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 4)
			continue;
		/* On arm64 an entry begins with 32 bits of distance to its function. */
		address = header.sh_addr + (entry.fde.start - (const u8 *)data->d_buf);
		address += (s32)load32(entry.fde.start);
		if (symbols_offset(&image->symbols, address, &offset))
			*APPEND(starts, *nr) = offset;
	}
	sort(starts, *nr, sizeof(*starts), by_u64);
	return starts;
}
