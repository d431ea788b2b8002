// SPDX-License-Identifier: GPL-2.0-only
#include <capstone/capstone.h>

#include "report/disassemble.h"

/* The instruction at @offset, as if it lay at @address. It is the caller's to free. */
char *disassemble(const struct image *image, u64 offset, u64 address)
{
	cs_insn *insn;
	char *text;
	csh handle;

	if (offset >= image->size || image->size - offset < INSN_SIZE ||
	    cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle))
		return format("?");
	if (cs_disasm(handle, image->bytes + offset, INSN_SIZE, address, 1, &insn)) {
		text = format("%s%s%s", insn->mnemonic, *insn->op_str ? " " : "", insn->op_str);
		cs_free(insn, 1);
	} else {
		text = format(".inst %#010x", load32(image->bytes + offset));
	}
	cs_close(&handle);
	return text;
}
