// SPDX-License-Identifier: GPL-2.0-only
/* It may cache any entry of its tables, so this one reads them all as it is enabled. */
#include <inttypes.h>

#include "machine.h"
#include "sink/catu.h"

#define ADDRESS_BITS	40
#define TABLE_PAGES	256
#define TABLE_PREVIOUS	510
#define TABLE_NEXT	511
#define TABLE_SPAN	(TABLE_PAGES * CATU_PAGE)
#define ENTRY_VALID	1

struct catu {
	struct device dev;
	const struct device *etr;
	uint64_t *entries;
	size_t count;
	unsigned int polls;	/* until it is ready */
	bool address_error;
};

static struct catu *to_catu(struct device *dev)
{
	return (struct catu *)dev;
}

bool catu_connect(struct device *etr, struct device *catu)
{
	if (etr->config.kind != DEV_ETR || catu->config.kind != DEV_CATU || etr->catu ||
	    to_catu(catu)->etr)
		return false;
	etr->catu = catu;
	to_catu(catu)->etr = etr;
	return true;
}

bool catu_translates(const struct device *dev)
{
	return reg_get(dev, CATU_MODE);
}

static uint64_t page_of(uint64_t entry)
{
	return entry & ENTRY_VALID ? entry - entry % CATU_PAGE : 0;
}

bool catu_translate(struct device *dev, uint64_t *page)
{
	uint64_t index = (*page - reg_get_pair(dev, CATU_INADDRLO, CATU_INADDRHI)) / CATU_PAGE;
	struct catu *catu = to_catu(dev);

	if (index < catu->count &&
	    machine_dma(dev->machine, page_of(catu->entries[index]), CATU_PAGE)) {
		*page = page_of(catu->entries[index]);
		return true;
	}
	device_object(dev, RULE_DMA, "no entry leads from %#" PRIx64 " to RAM", *page);
	catu->address_error = true;
	dev->ops->refresh(dev);
	return false;
}

/* Returns what is wrong with the table that @address is left at, or NULL. */
static const char *read_tables(struct catu *catu, uint64_t *address)
{
	struct device *dev = &catu->dev;
	uint64_t previous = 0;

	/* The links back leave no way to go round in a circle. */
	do {
		const uint64_t *table = machine_dma(dev->machine, *address, CATU_PAGE);

		if (!table || *address % CATU_PAGE)
			return "is not a page of RAM";
		if (page_of(table[TABLE_PREVIOUS]) != previous)
			return "does not point back to the one before";
		catu->entries = must(reallocarray(catu->entries, catu->count + TABLE_PAGES,
						  sizeof(*catu->entries)));
		for (size_t i = 0; i < TABLE_PAGES; i++)
			catu->entries[catu->count++] = table[i];
		previous = *address;
		*address = page_of(table[TABLE_NEXT]);
	} while (*address);
	return NULL;
}

static void enable(struct catu *catu)
{
	struct device *dev = &catu->dev;
	uint64_t table = reg_get_pair(dev, CATU_SLADDRLO, CATU_SLADDRHI);
	const char *error;

	if (catu->polls)
		device_object(dev, RULE_STATE, "enabled before it was ready");
	catu->count = 0;
	catu->address_error = false;
	if (!catu_translates(dev))
		return;
	if (reg_get(dev, CATU_INADDRLO) % TABLE_SPAN)
		device_object(dev, RULE_DMA, "INADDR is not a multiple of 1 MiB");
	error = read_tables(catu, &table);
	if (error)
		device_object(dev, RULE_DMA, "the table at %#" PRIx64 " %s", table, error);
}

static void write_control(struct catu *catu, bool enabled)
{
	struct device *dev = &catu->dev;

	if (enabled == dev->enabled)
		return;
	if (enabled)
		enable(catu);
	else if (catu->etr && catu->etr->enabled)
		device_object(dev, RULE_ORDER, "disabled before its ETR");
	catu->polls = enabled ? 0 : device_polls(dev);
	reg_set(dev, CATU_CONTROL, enabled);
	device_set_enabled(dev, enabled);
}

/* The bits that a set-up register has, or 0 if there is no such register. */
static uint32_t setup_mask(unsigned int offset)
{
	switch (offset) {
	case CATU_MODE:
	case CATU_IRQEN:
		return 1;
	case CATU_AXICTRL:
		return 0xf3;
	case CATU_SLADDRLO:
	case CATU_INADDRLO:
		return ~0U;
	case CATU_SLADDRHI:
	case CATU_INADDRHI:
		return BIT(ADDRESS_BITS - 32) - 1;
	default:
		return 0;
	}
}

static void catu_refresh(struct device *dev)
{
	const struct catu *catu = to_catu(dev);

	reg_set(dev, CATU_STATUS, (dev->enabled || catu->polls ? 0 : CATU_STATUS_READY) |
				  (catu->address_error ? CATU_STATUS_ADDRESS_ERROR : 0));
}

static void catu_write(struct device *dev, unsigned int offset, uint32_t value)
{
	if (offset == CATU_CONTROL)
		write_control(to_catu(dev), value & 1);
	else if (!setup_mask(offset))
		device_no_register(dev, offset);
	else if (dev->enabled || to_catu(dev)->polls)
		device_object(dev, RULE_STATE, "write to %#05x while not ready", offset);
	else
		reg_set(dev, offset, value & setup_mask(offset));
	catu_refresh(dev);
}

static void catu_read(struct device *dev, unsigned int offset, uint32_t seen)
{
	if (offset == CATU_STATUS && to_catu(dev)->polls) {
		to_catu(dev)->polls--;
		catu_refresh(dev);
	}
}

static void catu_reset(struct device *dev)
{
	device_identify(dev, 0x9ee, 0);
	reg_set(dev, CS_DEVID, ADDRESS_BITS);
}

static void catu_release(struct device *dev)
{
	free(to_catu(dev)->entries);
}

const struct device_ops catu_ops = {
	.size = sizeof(struct catu),
	.reset = catu_reset,
	.release = catu_release,
	.write = catu_write,
	.read = catu_read,
	.refresh = catu_refresh,
};
