// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "machine.h"
#include "sink/formatter.h"
#include "sink/tmc_memory.h"

#define SG_PAGE		4096

enum { SG_RESERVED, SG_LAST, SG_DATA, SG_LINK };

bool tmc_memory_map_flat(struct tmc_memory *mem, struct device *dev, uint64_t base, uint64_t size)
{
	mem->size = 0;
	mem->base = base;
	mem->flat = machine_dma(dev->machine, base, size);
	if (!mem->flat)
		device_object(dev, RULE_DMA, "%#" PRIx64 " bytes at %#" PRIx64 " are not in RAM",
			      size, base);
	else if (!size || (base | size) % FORMATTER_FRAME)
		device_object(dev, RULE_DMA, "%#" PRIx64 " bytes at %#" PRIx64 " are not aligned",
			      size, base);
	else
		mem->size = size;
	return mem->size;
}

static void add_page(struct tmc_memory *mem, uint64_t address)
{
	size_t count = mem->size / SG_PAGE;

	if (count == mem->capacity) {
		mem->capacity = 2 * count + 64;
		mem->pages = must(reallocarray(mem->pages, mem->capacity, sizeof(*mem->pages)));
	}
	mem->pages[count] = address;
	mem->size += SG_PAGE;
}

/* Returns what is wrong with the entry that @slot is left at, or NULL. */
static const char *walk_table(struct tmc_memory *mem, struct machine *m, uint64_t *slot)
{
	for (uint64_t budget = 2 * (m->window - m->ram_base) / SG_PAGE; budget; budget--) {
		const uint32_t *at = *slot % 4 ? NULL : machine_dma(m, *slot, 4);
		uint32_t entry = at ? *at : 0;
		uint64_t page = (uint64_t)bits(entry, 31, 4) * SG_PAGE;
		unsigned int type = bits(entry, 1, 0);

		if (!at)
			return "is not a word of RAM";
		if (type == SG_RESERVED || bits(entry, 3, 2))
			return "has a reserved form";
		if (!machine_dma(m, page, SG_PAGE))
			return "points outside RAM";
		if (type == SG_LINK) {
			*slot = page;
			continue;
		}
		add_page(mem, page);
		if (type == SG_LAST)
			return NULL;
		if ((*slot + 4) % SG_PAGE == 0)
			return "ends a table but is neither last nor a link";
		*slot += 4;
	}
	return "is in a table with no last entry";
}

bool tmc_memory_map_table(struct tmc_memory *mem, struct device *dev, uint64_t table)
{
	const char *error;

	mem->size = 0;
	mem->flat = NULL;
	error = walk_table(mem, dev->machine, &table);
	if (error) {
		device_object(dev, RULE_DMA, "the scatter-gather entry at %#" PRIx64 " %s", table,
			      error);
		mem->size = 0;
	}
	return !error;
}

/* The value that a pointer register has for an offset. */
uint64_t tmc_memory_address(const struct tmc_memory *mem, uint64_t offset)
{
	if (mem->flat || !mem->size)
		return mem->base + offset;
	return mem->pages[offset / SG_PAGE] + offset % SG_PAGE;
}

bool tmc_memory_offset(const struct tmc_memory *mem, uint64_t address, uint64_t *offset)
{
	uint64_t step = mem->flat ? mem->size : SG_PAGE;

	if (address % FORMATTER_FRAME)
		return false;
	for (uint64_t start = 0; start < mem->size; start += step) {
		uint64_t into = address - tmc_memory_address(mem, start);

		if (into < step) {
			*offset = start + into;
			return true;
		}
	}
	return false;
}

uint8_t *tmc_memory_at(const struct tmc_memory *mem, struct device *dev, uint64_t offset)
{
	if (mem->flat)
		return mem->flat + offset;
	return machine_dma(dev->machine, tmc_memory_address(mem, offset), 1);
}
