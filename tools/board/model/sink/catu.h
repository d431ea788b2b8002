/* SPDX-License-Identifier: GPL-2.0-only */
/* The CoreSight Address Translation Unit, on an ETR's way to memory. */
#ifndef CSMODEL_CATU_H
#define CSMODEL_CATU_H

#include "device.h"

#define CATU_CONTROL	0x000
#define CATU_MODE	0x004
#define CATU_AXICTRL	0x008
#define CATU_IRQEN	0x00c
#define CATU_SLADDRLO	0x020
#define CATU_SLADDRHI	0x024
#define CATU_INADDRLO	0x028
#define CATU_INADDRHI	0x02c
#define CATU_STATUS	0x100

#define CATU_STATUS_ADDRESS_ERROR	BIT(0)
#define CATU_STATUS_READY		BIT(8)

#define CATU_PAGE	4096

/* Returns false unless these are an ETR and a CATU that are still free. */
bool catu_connect(struct device *etr, struct device *catu);
bool catu_translates(const struct device *dev);
/* Changes a page's address into where it is in RAM, or objects and returns false. */
bool catu_translate(struct device *dev, uint64_t *page);

#endif
