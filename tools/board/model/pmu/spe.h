/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU's statistical profiler. Only the CPU's own thread calls these. */
#ifndef CSMODEL_SPE_H
#define CSMODEL_SPE_H

#include "pmu/operation.h"

/* Whether it counts instructions now, at some level. */
bool spe_is_profiling(const struct device *dev);
/* A block of @count instructions is about to run. Returns which to sample, or -1. */
int spe_pick(struct device *dev, bool kernel, unsigned int count);
bool spe_record_is_due(const struct device *dev);

/* The caller of these holds the machine's lock. The first is for an instruction that has run. */
void spe_sample(struct device *dev, struct pe *pe, const struct operation *op);
void spe_store_record(struct device *dev, struct pe *pe);

#endif
