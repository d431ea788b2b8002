/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets of ETMv4 and ETE instruction trace. The first byte of each is its "header". */
#ifndef CSTRACE_PACKET_H
#define CSTRACE_PACKET_H

#include "trace/tracer.h"

#define SYNC_SIZE		12
#define FIRST_ATOM_HEADER	0xc0	/* all from here up are atoms, with no payload */
#define HEADER_IGNORE		0x70
#define MAX_ADDRESS_PACKET	9

enum packet_type {
	PACKET_BAD,
	PACKET_CUT,		/* the bytes end inside it */
	PACKET_ASIDE,		/* Ignore, Event, Exception Return or Instrumentation */
	PACKET_SYNC,
	PACKET_INFO,		/* @value elements before it are unresolved */
	PACKET_TRACE_ON,
	PACKET_ATOMS,
	PACKET_ADDRESS,		/* is @value */
	PACKET_CONTEXT,
	PACKET_SOURCE,		/* the next taken branch is at @value */
	PACKET_Q,		/* code ran by an unknown path, to @value if it @has_address */
	PACKET_EXCEPTION,	/* an address packet follows */
	PACKET_RESET,
	PACKET_TIMESTAMP,	/* is @value */
	PACKET_MARKER,		/* the next timestamp belongs here */
	PACKET_CYCLES,		/* @value of them */
	PACKET_RESOLVE,		/* Commit, Cancel or Mispredict */
	PACKET_DISCARD,
	PACKET_OVERFLOW,
	PACKET_TRANS_START,
	PACKET_TRANS_COMMIT,
	PACKET_TRANS_FAIL,
};

struct atoms {
	u32 taken;		/* the oldest is bit 0; 1 stands for E, 0 for N */
	u32 count;
};

struct context {
	u32 vmid, id;
	u8 level;
	bool is_64bit, has_vmid, has_id;
};

struct packet {
	u64 value;
	struct atoms atoms;
	u32 commit, cancel;	/* counts of elements */
	struct context context;
	u16 exception;		/* its type */
	u8 type;
	bool has_address, has_context, mispredict;
	bool at_target;		/* the exception's address is also that of the last branch */
};

/* What later packets are compressed against. Trace Info clears it. */
struct parser {
	const struct tracer *tracer;
	u64 addresses[3];	/* newest first */
	u64 timestamp;
	u32 threshold;		/* of cycle counts */
};

extern const struct atoms atom_patterns[256 - FIRST_ATOM_HEADER];

size_t packet_parse(struct parser *parser, const u8 *bytes, size_t len, struct packet *packet);
size_t find_sync(const u8 *bytes, size_t len);
size_t sync_sequence(const struct tracer *tracer, const u8 *bytes, size_t len, s32 *tid);
size_t preamble(const struct tracer *tracer, const u8 *bytes, size_t len);
bool starts_in_sync(const struct tracer *tracer, const u8 *bytes, size_t len);
u64 first_timestamp(const struct tracer *tracer, const u8 *bytes, size_t len);
s32 context_tid(const struct tracer *tracer, const struct context *context);

static inline struct atoms atoms_of(u8 header)
{
	return atom_patterns[header - FIRST_ATOM_HEADER];
}

static inline void remember_address(u64 addresses[3], u64 address)
{
	addresses[2] = addresses[1];
	addresses[1] = addresses[0];
	addresses[0] = address;
}

/* The first two bytes of a long A64 address have seven bits each. */
static inline u64 long_address(u64 payload)
{
	return (payload & ~0xffffULL) | (payload & 0x7f00) << 1 | (payload & 0x7f) << 2;
}

/*
 * The length of the packet at @bytes if it is an A64 address and no more, or 0.
 * MAX_ADDRESS_PACKET bytes must be readable. The history is left to the caller.
 */
static inline size_t plain_address(const u64 addresses[3], const u8 *bytes, u64 *address)
{
	switch (bytes[0]) {
	case 0x95:
		if (!(bytes[1] & 0x80)) {
			*address = (addresses[0] & ~0x1ffULL) | bytes[1] << 2;
			return 2;
		}
		*address = (addresses[0] & ~0x1ffffULL) | bytes[2] << 9 | (bytes[1] & 0x7f) << 2;
		return 3;
	case 0x9a:
		*address = (addresses[0] & ~0xffffffffULL) | long_address(load32(bytes + 1));
		return 5;
	case 0x9d:
		*address = long_address(load64(bytes + 1));
		return 9;
	case 0x90:
		*address = addresses[0];
		return 1;
	case 0x91:
		*address = addresses[1];
		return 1;
	case 0x92:
		*address = addresses[2];
		return 1;
	default:
		return 0;
	}
}

#endif
