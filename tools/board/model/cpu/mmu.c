// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks the kernel's page tables for a unit. The emulator cannot: it refuses
 * kernel addresses while user code runs, which the hardware's units do not.
 */
#include "cpu/pe.h"
#include "machine.h"

#define ENTRY_VALID		BIT(0)
#define ENTRY_TABLE		BIT(1)
#define ENTRY_READ_ONLY		BIT(7)
#define ENTRY_ACCESSED		BIT(10)
#define ENTRY_AUTO_DIRTY	BIT_ULL(51)
#define ENTRY_ADDRESS		0x0000fffffffff000ULL
#define TTBR_ADDRESS		0x0000fffffffffffeULL
#define TCR_AUTO_ACCESSED	BIT_ULL(39)

#define SMALLEST_PAGE		4096

static bool permits(uint64_t entry, uint64_t tcr, bool write)
{
	return ((entry & ENTRY_ACCESSED) || (tcr & TCR_AUTO_ACCESSED)) &&
	       (!write || !(entry & ENTRY_READ_ONLY) || (entry & ENTRY_AUTO_DIRTY));
}

/* Returns false if the kernel's half of the address space does not allow the access. */
bool pe_translate(struct pe *pe, uint64_t address, bool write, uint64_t *physical)
{
	static const unsigned int page_shifts[] = { 12, 14, 12, 16 };
	uint64_t tcr = pe->read(pe->cpu, CPU_TCR);
	uint64_t table = pe->read(pe->cpu, CPU_TTBR1) & TTBR_ADDRESS;
	unsigned int page_shift = page_shifts[bits(tcr, 31, 30)];
	unsigned int stride = page_shift - 3;
	unsigned int width = 64 - bits(tcr, 21, 16);
	unsigned int shift = page_shift + (width - page_shift - 1) / stride * stride;

	if (width == 64 || ~address >> width)
		return false;
	address &= (1ULL << width) - 1;

	for (;; shift -= stride) {
		const uint64_t *slot = machine_dma(pe->machine, table + (address >> shift) * 8, 8);
		uint64_t entry = slot ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;

		address &= (1ULL << shift) - 1;
		table = entry & ENTRY_ADDRESS;
		if (!(entry & ENTRY_VALID))
			return false;
		if (shift == page_shift || !(entry & ENTRY_TABLE)) {
			*physical = table + address;
			return permits(entry, tcr, write);
		}
	}
}

/* Where a write to a kernel address lands, or NULL. Valid up to the next 4 KiB boundary. */
uint8_t *pe_writable(struct pe *pe, struct translation *last, uint64_t address)
{
	uint64_t page = address - address % SMALLEST_PAGE, physical;

	if (!last->host || last->page != page) {
		last->page = page;
		last->host = pe_translate(pe, page, true, &physical) ?
			     machine_dma(pe->machine, physical, SMALLEST_PAGE) : NULL;
	}
	return last->host ? last->host + address % SMALLEST_PAGE : NULL;
}
