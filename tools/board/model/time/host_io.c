// SPDX-License-Identifier: GPL-2.0-only
/*
 * A split ring of requests counts them at its start. At its end the driver
 * notes how many answers it has collected, for the sake of the next interrupt.
 */
#include "machine.h"
#include "time/host_io.h"

#define QUEUE_DESC_LO	0x20
#define QUEUE_DRIVER_HI	0x2c
#define DESCRIPTOR_SIZE	16

/* A request that takes longer may never end, as a read from a pipe. */
#define PATIENCE	NS_PER_SECOND

static struct io_queue *queue_of(struct host_io *io, uint64_t device)
{
	for (struct io_queue *queue = io->queues; queue < io->queues + HOST_IO_QUEUES; queue++) {
		if (!queue->device)
			queue->device = device;
		if (queue->device == device)
			return queue;
	}
	return NULL;
}

void host_io_configure(struct host_io *io, uint64_t address, uint32_t value)
{
	unsigned int offset = address % FRAME_SIZE;
	struct io_queue *queue = queue_of(io, address - offset);
	const uint16_t *ring;
	uint64_t *at, entries;

	if (!queue || offset < QUEUE_DESC_LO || offset > QUEUE_DRIVER_HI)
		return;
	at = &queue->rings[(offset - QUEUE_DESC_LO) / sizeof(*at)];
	*at = offset % sizeof(*at) ? *at | (uint64_t)value << 32 : value;
	if (offset != QUEUE_DRIVER_HI)
		return;

	/* Linux puts the requests straight after the descriptors. */
	entries = (uint16_t)((queue->rings[1] - queue->rings[0]) / DESCRIPTOR_SIZE);
	ring = machine_dma(io->machine, queue->rings[1], (entries + 3) * sizeof(*ring));
	if (!ring)
		return;
	queue->collected = &ring[2 + entries];
	__atomic_store_n(&queue->requested, &ring[1], __ATOMIC_RELEASE);
}

bool host_io_pending(struct host_io *io)
{
	uint32_t progress = 0;
	bool pending = false;

	for (struct io_queue *queue = io->queues; queue < io->queues + HOST_IO_QUEUES; queue++) {
		const uint16_t *counter = __atomic_load_n(&queue->requested, __ATOMIC_ACQUIRE);
		uint16_t requested, collected;

		if (!counter)
			continue;
		requested = __atomic_load_n(counter, __ATOMIC_RELAXED);
		collected = __atomic_load_n(queue->collected, __ATOMIC_RELAXED);
		pending |= requested != collected;
		progress += requested + collected;
	}
	if (!pending)
		return false;
	if (progress != io->progress) {
		io->progress = progress;
		io->progress_at = host_time();
	}
	return host_time() - io->progress_at < PATIENCE;
}
