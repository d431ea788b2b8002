// SPDX-License-Identifier: GPL-2.0-only
#include <lzma.h>
#include <stdlib.h>

#include "program/debugdata.h"

#define CHUNK		0x10000
#define MAX_UNPACKED	BIT(28)

static bool unpack(const Elf_Data *packed, struct buf *plain)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_UNPACKED, 0);

	while (status == LZMA_OK && plain->len < MAX_UNPACKED) {
		stream.next_out = buf_reserve(plain, CHUNK);
		stream.avail_out = CHUNK;
		status = lzma_code(&stream, LZMA_FINISH);
		plain->len = stream.total_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

void debugdata_add_symbols(struct symbols *symbols, Elf *elf)
{
	GElf_Shdr header;
	const Elf_Data *packed = section_named(elf, ".gnu_debugdata", &header);
	struct buf plain = {};

	if (packed && packed->d_buf && unpack(packed, &plain)) {
		Elf *inner = elf_memory((char *)plain.data, plain.len);

		symbols_add_elf(symbols, inner, SHT_SYMTAB);
		elf_end(inner);
	}
	free(plain.data);
}
