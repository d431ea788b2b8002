/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CPUs' caches, as a device that is not coherent meets them.
 *
 * The guest's RAM is what the CPUs see, and every line of it counts as cached.
 * What such a device writes is kept aside until a CPU invalidates the line. A
 * line is dirty if it differs from what it was when it was last maintained.
 *
 * Pages that the kernel maps uncached are the exception. With them and the lines that
 * have been cleaned, memory holds what is left after a warm reset.
 *
 * The pointers here are into the guest's RAM, and no access crosses a line.
 */
#ifndef CSMODEL_CACHE_H
#define CSMODEL_CACHE_H

#include "device.h"

#define CACHE_LINE	64

struct cache;

/* Gives the machine its caches, once a device needs them. */
void cache_attach(struct machine *m);
void cache_free(struct machine *m);

/* Looks again at which pages are uncached. */
void cache_survey(struct machine *m);

/* With @allocates, what a coherent device writes may stay in a cache. */
void cache_device_write(struct device *dev, uint8_t *to, const void *from, size_t len,
			bool allocates);
void cache_device_read(struct device *dev, void *to, const uint8_t *from, size_t len);

/* A DC instruction, to the point of coherency. */
void cache_maintain(struct machine *m, uint8_t *at, bool invalidate);

/* Completes the machine's DRAM. */
void cache_warm_reset(struct machine *m);

#endif
