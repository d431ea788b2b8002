/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells from the guest's virtio rings whether it is waiting for the host. */
#ifndef CSMODEL_HOST_IO_H
#define CSMODEL_HOST_IO_H

#include <time.h>

#include "util.h"

#define NS_PER_SECOND	1000000000ULL
#define HOST_IO_QUEUES	8

struct machine;

struct host_io {
	struct machine *machine;
	struct io_queue {
		uint64_t device;	/* the address of its registers */
		uint64_t rings[2];	/* of descriptors, and of requests */
		const uint16_t *requested, *collected;
	} queues[HOST_IO_QUEUES];
	uint32_t progress;
	uint64_t progress_at;
};

/* A 32-bit store to the common registers of a device that has one queue of requests. */
void host_io_configure(struct host_io *io, uint64_t address, uint32_t value);
bool host_io_pending(struct host_io *io);

static inline uint64_t host_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#endif
