/* SPDX-License-Identifier: GPL-2.0-only */
/* A TMC's memory as one run of offsets: its own SRAM, flat RAM, or scattered pages. */
#ifndef CSMODEL_TMC_MEMORY_H
#define CSMODEL_TMC_MEMORY_H

#include "device.h"

struct tmc_memory {
	uint64_t size;
	bool linear;		/* the TMC's own addresses run on from @base */
	uint64_t base;		/* 0 for SRAM */
	uint8_t *flat;		/* NULL if scattered, by the TMC or by a CATU */
	uint64_t *pages;
	size_t capacity;	/* of @pages */
};

/* Both object and return false if the ETR would leave RAM. */
bool tmc_memory_map_linear(struct tmc_memory *mem, struct device *dev, uint64_t base,
			   uint64_t size);
bool tmc_memory_map_table(struct tmc_memory *mem, struct device *dev, uint64_t table);

uint64_t tmc_memory_address(const struct tmc_memory *mem, uint64_t offset);
bool tmc_memory_offset(const struct tmc_memory *mem, uint64_t address, uint64_t *offset);
uint8_t *tmc_memory_at(const struct tmc_memory *mem, struct device *dev, uint64_t offset);

#endif
