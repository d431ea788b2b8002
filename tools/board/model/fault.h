/* SPDX-License-Identifier: GPL-2.0-only */
/* Hardware faults on request: KIND:DEVICE[:after=N][:times=N][:while=FILE]. */
#ifndef CSMODEL_FAULT_H
#define CSMODEL_FAULT_H

#include "device.h"

enum fault_kind {
	FAULT_NEVER_IDLE,
	FAULT_OVERFLOW,
	FAULT_LATE_CPU,
	FAULT_FLUSH_HANG,
	FAULT_SLOW_FLUSH,
	FAULT_MEM_ERROR,
	FAULT_BAD_RWP,
	FAULT_ZEROS,
	FAULT_ONES,
	FAULT_FUSED,
	FAULT_CLAIMED,
	FAULT_LATE_IRQ,
	FAULT_HELD_IRQ,
	FAULT_WIDE_FILTER,
	FAULT_KINDS,
};

static inline bool fault_active(const struct device *dev, enum fault_kind kind)
{
	return dev->faults & BIT(kind);
}

/* Returns NULL, or what is wrong with @spec. A relative FILE is looked for in @dir. */
const char *fault_add(struct machine *m, const char *spec, const char *dir);
void fault_free_all(struct machine *m);
void fault_update(struct device *dev);
void fault_update_all(struct machine *m);

#endif
