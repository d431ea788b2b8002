/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The black box: its device, and the layout of its region of memory, which is
 * what reading the device gives. Numbers are little-endian, offsets count from
 * the region's start, and a checksum is zlib's CRC-32.
 *
 *	mark | header | items ... free space | rings | mark
 */
#ifndef _UAPI_LINUX_CSPERF_BLACKBOX_H
#define _UAPI_LINUX_CSPERF_BLACKBOX_H

#include <linux/csperf.h>
#include <linux/ioctl.h>

#define CSPERF_BOX_DEVICE	"csperf-blackbox"
#define CSPERF_BOX_MAGIC	0x584f424b43414c42ULL	/* "BLACKBOX" */
#define CSPERF_BOX_VERSION	1

/* The second mark is this far from the region's end, so one is found if that has moved. */
#define CSPERF_BOX_MARK_ROOM	4096

/* A region without one holds nothing. */
struct csperf_box_mark {
	__u64 magic;
	__u64 address;		/* of the region, in physical memory */
	__u64 size;
	__u32 version;
	__u32 saved;		/* the user has a copy, so a start may overwrite it */
};

enum csperf_box_cause {
	CSPERF_BOX_RUNNING,	/* in a later boot: the machine hung or was reset */
	CSPERF_BOX_CRASH,	/* an oops or a panic */
	CSPERF_BOX_RESTART,	/* an emergency restart, by SysRq or a software watchdog */
	CSPERF_BOX_REQUEST,	/* CSPERF_BOX_FREEZE */
};

#define CSPERF_BOX_RAW		0x1	/* a TRBE's, with no frames */
#define CSPERF_BOX_STOPPED	0x2	/* @next and the following flag are known */
#define CSPERF_BOX_WRAPPED	0x4
#define CSPERF_BOX_FAILED	0x8	/* the sink has misbehaved or has gone */

struct csperf_box_ring {
	__u64 offset;
	__u64 size;		/* 0 if the entry is not in use */
	__u64 room;		/* more than @size for a TRBE, which may overshoot */
	__u64 next;		/* the newest trace ends so far into the ring */
	__u32 sink_id;
	__u32 flags;
	__u32 crc;		/* of all its room, if it is stopped and the header sealed */
	__u32 reserved;
};

struct csperf_box_cpu {
	__u32 ring;		/* the index of the entry that has its ring */
	__u32 trace_id;		/* 0 if it was never traced */
	struct csperf_tracer_regs regs;
	__u32 online;		/* at any time since the start */
	__u32 halted;		/* it stopped for the freeze, while it ran this thread: */
	__s32 pid, tid;
	char comm[16];
};

/* It follows the first mark. */
struct csperf_box_header {
	__u32 crc;		/* of the rest, entries included */
	__u32 nr_entries;	/* one for each possible CPU */
	__u64 items, items_end;
	__u32 counter_hz;	/* the rate of the virtual counter */
	__u32 cause;
	__u32 cpu;		/* that froze the trace */
	__u32 sealed;		/* the code is that of the freeze, and the rings have checksums */
	char release[72];
	char message[184];	/* the first that a crash printed */
	struct csperf_box_entry {
		struct csperf_box_cpu cpu;
		struct csperf_box_ring ring;
	} entries[];
};

enum csperf_box_item_type {
	CSPERF_BOX_FREE,
	CSPERF_BOX_OBJECT,	/* struct csperf_box_object, for the module at @address */
	CSPERF_BOX_CODE,	/* as it is at @address */
	CSPERF_BOX_SYMBOLS,	/* a piece of text, as in /proc/kallsyms */
	CSPERF_BOX_NOTES,	/* a piece of &csperf_box_start.notes */
	CSPERF_BOX_LOG,		/* the end of the kernel's log */
};

/* Its bytes follow, padded to a multiple of its own size. */
struct csperf_box_item {
	__u16 type;
	__u16 live;		/* the kernel has not freed what it describes */
	__u32 size;
	__u32 crc;		/* of the bytes */
	__u32 reserved;
	__u64 address;
	__u64 owner;		/* the address of its module, or 0 */
};

struct csperf_box_object {
	__u64 size;
	char name[56];
	__u8 build_id[20];
	__u32 build_id_size;
};

struct csperf_box_start {
	struct csperf_box_span {
		__u64 start, end;
	} text[2];		/* the kernel's own code; the second may be empty */
	__u64 notes, notes_size;	/* bytes to keep with the trace */
	__u64 ring_size;	/* the most for each CPU */
	__u32 force;		/* overwrite trace that has not been saved */
	__u32 nr_cpus;		/* out: how many are traced */
	char why[192];		/* out: why it failed, or why some online CPU is not traced */
};

/* What the black box does in this boot. */
enum csperf_box_state {
	CSPERF_BOX_OFF,
	CSPERF_BOX_ON,
	CSPERF_BOX_FROZEN,
};

struct csperf_box_status {
	__u64 address, size;
	__u32 state;
	__u32 reserved;
};

#define CSPERF_BOX_STATUS	_IOR(0xb5, 0x40, struct csperf_box_status)
#define CSPERF_BOX_START	_IOWR(0xb5, 0x41, struct csperf_box_start)
#define CSPERF_BOX_FREEZE	_IO(0xb5, 0x42)
/* Gives the trace devices back. Trace that is frozen is kept, and any other dropped. */
#define CSPERF_BOX_STOP		_IO(0xb5, 0x43)
#define CSPERF_BOX_SAVED	_IO(0xb5, 0x44)

#endif /* _UAPI_LINUX_CSPERF_BLACKBOX_H */
