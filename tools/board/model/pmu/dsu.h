/* SPDX-License-Identifier: GPL-2.0-only */
/* A cluster's DSU PMU. */
#ifndef CSMODEL_DSU_H
#define CSMODEL_DSU_H

#include "cpu/pe.h"

/* Tells it how to learn the number of instructions that a CPU has executed. */
void dsu_connect(struct device *dev, uint64_t (*executed)(unsigned int cpu));
/* A program on @pe has cleaned a cache line. The caller holds the machine's lock. */
void dsu_clean_line(struct device *dev, struct pe *pe);

#endif
