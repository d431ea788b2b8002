/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns what a CPU executes into the packets that describe it.
 *
 * The CPU reports runs of sequential instructions, and the waypoint or the
 * exception that follows. A *boundary* is the start of the first run after one
 * of those. Only there does a decoder know where the CPU is, so only there does
 * tracing end, or a sync go out. One instruction takes one cycle.
 */
#ifndef CSMODEL_TRACE_H
#define CSMODEL_TRACE_H

#include "cpu/a64.h"
#include "source/packet.h"
#include "source/resources.h"
#include "source/viewinst.h"

#define RETURN_STACK_DEPTH	8

enum exception {
	EXCEPTION_CALL = 2,
	EXCEPTION_TRAP = 3,
	EXCEPTION_SERROR = 4,
	EXCEPTION_INSN_DEBUG = 6,
	EXCEPTION_DATA_DEBUG = 7,
	EXCEPTION_ALIGNMENT = 10,
	EXCEPTION_INSN_FAULT = 11,
	EXCEPTION_DATA_FAULT = 12,
	EXCEPTION_IRQ = 14,
	EXCEPTION_FIQ = 15,
};

struct trace_config {
	struct viewinst view;
	struct resources resources;
	struct context_layout layout;
	bool timestamps, return_stack;
	bool broadcast, broadcast_inside;
	unsigned int broadcast_pairs;
	unsigned int cycle_threshold;	/* these three are 0 when off */
	unsigned int sync_period;
	unsigned int timestamp_period;
	bool force_overflow;
	bool ete;		/* which has no packet for an exception return */
	bool sends_last_target;	/* even if ViewInst excludes it */
	uint64_t (*clock)(void);
	/* Asks for the FIFO to be emptied, as far as the bus allows. */
	void (*drain)(void *owner);
	void *owner;
};

/* What the decoder must be told at the next boundary. */
#define OWE_ADDRESS	BIT(0)
#define OWE_PREDICTABLE	BIT(1)	/* ...unless the return stack has the address */
#define OWE_CONTEXT	BIT(2)
#define OWE_ERET	BIT(3)
#define OWE_TIMESTAMP	BIT(4)

/* What is still to come of a sync sequence. */
enum sync_stage { SYNC_DONE, SYNC_INFO_NEXT, SYNC_ADDRESS_NEXT };

struct trace {
	bool attention;		/* the next run needs more than counting */
	bool on;		/* the decoder is following the CPU */
	bool past_boundary;
	bool overflowed;
	bool prohibited;	/* TRFCR hides the CPU from the tracer */
	bool plain_atoms;	/* a direct branch needs an atom and nothing else */
	unsigned int owed;
	uint64_t cycles, instructions;
	uint64_t counted_at, advanced_to;	/* in cycles */
	uint64_t due;				/* the same: a timestamp, or a counter's end */
	uint64_t synced_at;			/* in bytes */
	uint64_t boundaries, syncs;
	enum sync_stage sync_stage;
	struct trace_context context;
	uint64_t returns[RETURN_STACK_DEPTH];
	unsigned int return_top, return_count;
	struct trace_config config;
	struct encoder out;
};

void trace_start(struct trace *t, const struct trace_config *config);
void trace_stop(struct trace *t);
void trace_run_slow(struct trace *t, uint64_t address, unsigned int count);
void trace_waypoint_slow(struct trace *t, const struct insn *insn, uint64_t address, bool taken);
void trace_exception(struct trace *t, enum exception type, uint64_t return_address);
void trace_set_context(struct trace *t, struct trace_context context);
void trace_break(struct trace *t);

static inline void trace_prohibit(struct trace *t, bool prohibited)
{
	t->prohibited = prohibited;
	t->attention |= prohibited;
}

/* A count of 0 says that the CPU got as far as @address, and no further. */
static inline void trace_run(struct trace *t, uint64_t address, unsigned int count)
{
	t->cycles += count;
	if (t->attention)
		trace_run_slow(t, address, count);
	else
		t->instructions += count;
}

/* The last instruction of the last run, at @address, was a waypoint. */
static inline void trace_waypoint(struct trace *t, const struct insn *insn, uint64_t address,
				  bool taken)
{
	t->past_boundary = false;
	if (!t->on)
		return;
	if (packet_atom(&t->out, taken) || t->cycles >= t->due)
		t->attention = true;
	if (!t->plain_atoms || insn->kind != INSN_DIRECT)
		trace_waypoint_slow(t, insn, address, taken);
}

#endif
