/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ETMv4 packets for A64, written into the tracer's FIFO.
 *
 * The traced CPU's thread is the only writer. Any thread that holds the
 * machine's lock may read, so that a flush can come from another CPU.
 */
#ifndef CSMODEL_PACKET_H
#define CSMODEL_PACKET_H

#include "util.h"

#define FIFO_SIZE	2048
#define MAX_ATOMS	24
#define ADDRESS_HISTORY	3

struct trace_context {
	unsigned int el;
	uint32_t id;
};

/* The fields of a context packet, and which of them holds the kernel's ID. */
struct context_layout {
	unsigned int vmid_bytes, id_bytes;
	bool in_vmid, in_id;
};

struct encoder {
	uint32_t atoms;		/* not yet in a packet; bit 0 is the oldest */
	unsigned int atom_count;
	uint64_t addresses[ADDRESS_HISTORY];
	unsigned int address_count;
	uint64_t timestamp;
	bool timestamp_known;
	struct context_layout layout;
	unsigned int cycle_threshold;	/* 0: no cycle counting */

	uint64_t head, tail;
	uint8_t fifo[FIFO_SIZE];
};

static inline uint64_t fifo_written(const struct encoder *e)
{
	return __atomic_load_n(&e->head, __ATOMIC_ACQUIRE);
}

static inline uint64_t fifo_level(const struct encoder *e)
{
	return fifo_written(e) - __atomic_load_n(&e->tail, __ATOMIC_ACQUIRE);
}

static inline void fifo_consume(struct encoder *e, uint64_t len)
{
	__atomic_store_n(&e->tail, e->tail + len, __ATOMIC_RELEASE);
}

void packet_flush_atoms(struct encoder *e);

/* Returns true if that filled a packet. */
static inline bool packet_atom(struct encoder *e, bool taken)
{
	e->atoms |= (uint32_t)taken << e->atom_count;
	if (++e->atom_count < MAX_ATOMS)
		return false;
	packet_flush_atoms(e);
	return true;
}

void packet_async(struct encoder *e);
void packet_trace_info(struct encoder *e);
void packet_overflow(struct encoder *e);
void packet_trace_on(struct encoder *e);
void packet_address(struct encoder *e, uint64_t address);
void packet_address_context(struct encoder *e, uint64_t address, struct trace_context context);
void packet_context(struct encoder *e, struct trace_context context);
void packet_exception(struct encoder *e, unsigned int type, uint64_t return_address);
void packet_exception_return(struct encoder *e);
void packet_timestamp(struct encoder *e, uint64_t time, uint64_t cycles);
void packet_cycle_count(struct encoder *e, uint64_t cycles);

#endif
