// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "machine.h"
#include "sink/catu.h"
#include "sink/formatter.h"
#include "sink/tmc_memory.h"

#define SG_PAGE			4096
#define SOC600_ALIGNMENT	4096

enum { SG_RESERVED, SG_LAST, SG_DATA, SG_LINK };

/* Where an ETR's access lands, or NULL if it misses RAM or needs more address lines. */
static void *reach(struct device *dev, uint64_t address, uint64_t len)
{
	if (dev->config.dma32 && address + len > 1ULL << 32)
		return NULL;
	return machine_dma(dev->machine, address, len);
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

static bool map_through_catu(struct tmc_memory *mem, struct device *dev, uint64_t size)
{
	for (uint64_t at = mem->base - mem->base % SG_PAGE; at < mem->base + size; at += SG_PAGE) {
		uint64_t page = at;

		if (!catu_translate(dev->catu, &page))
			return false;
		add_page(mem, page);
	}
	return true;
}

bool tmc_memory_map_linear(struct tmc_memory *mem, struct device *dev, uint64_t base, uint64_t size)
{
	bool translated = dev->catu && catu_translates(dev->catu);
	const char *error = NULL;

	mem->size = 0;
	mem->linear = true;
	mem->base = base;
	mem->flat = translated ? NULL : reach(dev, base, size);
	if (!mem->flat && !translated)
		error = machine_dma(dev->machine, base, size) ? "beyond its reach" : "not in RAM";
	else if (!size || (base | size) % FORMATTER_FRAME)
		error = "not aligned";
	else if (dev->config.soc600 && base % SOC600_ALIGNMENT)
		error = "not at a multiple of 4 KiB";
	if (error) {
		device_object(dev, RULE_DMA, "%#" PRIx64 " bytes at %#" PRIx64 " are %s",
			      size, base, error);
		return false;
	}
	mem->size = !translated || map_through_catu(mem, dev, size) ? size : 0;
	return mem->size;
}

/* Returns what is wrong with the entry that @slot is left at, or NULL. */
static const char *walk_table(struct tmc_memory *mem, struct device *dev, uint64_t *slot)
{
	const struct machine *m = dev->machine;

	for (uint64_t budget = 2 * (m->window - m->ram_base) / SG_PAGE; budget; budget--) {
		const uint32_t *at = *slot % 4 ? NULL : reach(dev, *slot, 4);
		uint32_t entry = at ? *at : 0;
		uint64_t page = (uint64_t)bits(entry, 31, 4) * SG_PAGE;
		unsigned int type = bits(entry, 1, 0);

		if (!at)
			return "is not a word of RAM that it reaches";
		if (type == SG_RESERVED || bits(entry, 3, 2))
			return "has a reserved form";
		if (!reach(dev, page, SG_PAGE))
			return "points outside RAM that it reaches";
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
	mem->linear = false;
	mem->base = 0;
	mem->flat = NULL;
	error = walk_table(mem, dev, &table);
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
	if (mem->linear || !mem->size)
		return mem->base + offset;
	return mem->pages[offset / SG_PAGE] + offset % SG_PAGE;
}

bool tmc_memory_offset(const struct tmc_memory *mem, uint64_t address, uint64_t *offset)
{
	uint64_t step = mem->linear ? mem->size : SG_PAGE;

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
	offset += mem->base % SG_PAGE;
	return machine_dma(dev->machine, mem->pages[offset / SG_PAGE] + offset % SG_PAGE, 1);
}
