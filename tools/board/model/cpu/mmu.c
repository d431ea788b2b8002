// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks the kernel's page tables for a unit. The emulator cannot: it refuses
 * kernel addresses while user code runs, which the hardware's units do not.
 */
#include <string.h>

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

/* Of a memory type in MAIR: a device, or normal memory that no outer cache holds. */
#define OUTER_DEVICE		0
#define OUTER_UNCACHED		4

static unsigned int page_shift_of(uint64_t tcr)
{
	static const unsigned int page_shifts[] = { 12, 14, 12, 16 };

	return page_shifts[bits(tcr, 31, 30)];
}

static unsigned int width_of(uint64_t tcr)
{
	return 64 - bits(tcr, 21, 16);
}

/* The lowest bit of the address that indexes the first table. */
static unsigned int top_shift_of(uint64_t tcr)
{
	unsigned int page_shift = page_shift_of(tcr), stride = page_shift - 3;

	return page_shift + (width_of(tcr) - page_shift - 1) / stride * stride;
}

static bool permits(uint64_t entry, uint64_t tcr, bool write)
{
	return ((entry & ENTRY_ACCESSED) || (tcr & TCR_AUTO_ACCESSED)) &&
	       (!write || !(entry & ENTRY_READ_ONLY) || (entry & ENTRY_AUTO_DIRTY));
}

/* Returns false if the kernel's half of the address space does not allow the access. */
bool pe_translate(struct pe *pe, uint64_t address, bool write, uint64_t *physical)
{
	uint64_t tcr = pe->read(pe->cpu, CPU_TCR);
	uint64_t table = pe->read(pe->cpu, CPU_TTBR1) & TTBR_ADDRESS;
	unsigned int page_shift = page_shift_of(tcr), stride = page_shift - 3;
	unsigned int width = width_of(tcr), shift = top_shift_of(tcr);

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

/* Remembers the kernel's tables, for whoever cannot ask a CPU. It must be in the kernel. */
void pe_note_tables(struct pe *pe)
{
	struct machine *m = pe->machine;

	pthread_mutex_lock(&m->lock);
	m->tables.ttbr = pe->read(pe->cpu, CPU_TTBR1);
	m->tables.tcr = pe->read(pe->cpu, CPU_TCR);
	m->tables.mair = pe->read(pe->cpu, CPU_MAIR);
	pthread_mutex_unlock(&m->lock);
}

struct survey {
	struct machine *m;
	bool *uncached, *walked;	/* for each 4 KiB of RAM */
};

static void survey_table(struct survey *survey, uint64_t table, size_t count, unsigned int shift)
{
	struct machine *m = survey->m;
	const uint64_t *entries = machine_dma(m, table, count * sizeof(*entries));
	unsigned int page_shift = page_shift_of(m->tables.tcr), stride = page_shift - 3;

	/* KASAN's tables are shared, and would take for ever. */
	if (!entries || survey->walked[(table - m->ram_base) / SMALLEST_PAGE])
		return;
	survey->walked[(table - m->ram_base) / SMALLEST_PAGE] = true;

	for (size_t i = 0; i < count; i++) {
		uint64_t entry = entries[i], address = entry & ENTRY_ADDRESS;
		unsigned int outer = m->tables.mair >> (8 * bits(entry, 4, 2) + 4) & 0xf;

		if (!(entry & ENTRY_VALID))
			continue;
		if (shift > page_shift && (entry & ENTRY_TABLE))
			survey_table(survey, address, BIT(stride), shift - stride);
		else if ((outer == OUTER_DEVICE || outer == OUTER_UNCACHED) &&
			 machine_dma(m, address, BIT_ULL(shift)))
			memset(survey->uncached + (address - m->ram_base) / SMALLEST_PAGE, true,
			       BIT_ULL(shift) / SMALLEST_PAGE);
	}
}

/* For each 4 KiB of RAM, whether the kernel has an uncached mapping of it. To be freed. */
bool *pe_find_uncached(struct machine *m)
{
	size_t pages = (m->window - m->ram_base) / SMALLEST_PAGE;
	struct survey survey = { m, must(calloc(pages, 1)), must(calloc(pages, 1)) };
	uint64_t tcr = m->tables.tcr;

	if (tcr)
		survey_table(&survey, m->tables.ttbr & TTBR_ADDRESS,
			     BIT(width_of(tcr) - top_shift_of(tcr)), top_shift_of(tcr));
	free(survey.walked);
	return survey.uncached;
}
