/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What all CoreSight components share.
 *
 * A component's registers are a 4 KiB frame of guest RAM. The model hears of an
 * access only after it has happened, so the frame always holds what the next
 * load must return, and a store is undone or replaced from the shadow copy.
 */
#ifndef CSMODEL_DEVICE_H
#define CSMODEL_DEVICE_H

#include "cpu/a64.h"

#define FRAME_SIZE	4096
#define MAX_OUTPUTS	2

#define CS_MANAGEMENT	0xf00
#define CS_CLAIMSET	0xfa0
#define CS_CLAIMCLR	0xfa4
#define CS_LAR		0xfb0
#define CS_LSR		0xfb4
#define CS_AUTHSTATUS	0xfb8
#define CS_DEVARCH	0xfbc
#define CS_DEVID	0xfc8
#define CS_DEVTYPE	0xfcc
#define CS_PIDR4	0xfd0
#define CS_PIDR0	0xfe0
#define CS_CIDR0	0xff0

#define CS_UNLOCK_KEY	0xc5acce55
#define CLAIM_DEBUGGER	BIT(0)
#define CLAIM_SELF	BIT(1)

enum device_kind {
	DEV_ETM,
	DEV_FUNNEL,
	DEV_REPLICATOR,
	DEV_TPIU,
	DEV_ETB,
	DEV_ETF,
	DEV_ETR,
	DEV_CATU,
	DEV_TRBE,
	DEV_SPE,
	DEV_DSU,
	DEV_OTHER,	/* has ID registers and does nothing */
	DEV_KINDS,
};

/* The Neoverse cores have their tracers behind system registers: V1 an ETMv4, the others an ETE. */
enum core { CORE_A57, CORE_A53, CORE_A72, CORE_A55, CORE_V1, CORE_N2, CORE_V2 };

/* What was fixed when the chip was made. */
struct device_config {
	enum device_kind kind;
	uint64_t base;		/* 0: a static link, or a unit of a CPU */
	unsigned int irq;	/* a unit's, as the GIC numbers them; 0: none */
	bool soc600;
	bool no_sg;
	bool dma32;		/* an ETR with 32 address lines */
	bool noncoherent;
	bool write_back;	/* the caches that it bypasses hold dirty lines for ever */
	bool slow;		/* takes some polls to flush or stop */
	bool cluster_power;	/* see power.h */
	bool packed;		/* SPE: its records are not padded to one size */
	int cpu;		/* the rest is for tracers and units; -1: wired to no CPU */
	enum core core;
	bool basic;		/* no cycle counts, return stack or branch broadcast */
	bool four_counters;	/* which the architecture allows, though Arm's cores have two */
	bool loses_context;	/* powers down with its CPU whatever TRCPDCR asks */
	bool always_on;		/* stays up in idle without being asked */
};

enum rule {
	RULE_LOCK,
	RULE_CLAIM,
	RULE_STATE,
	RULE_ORDER,
	RULE_TRACE_ID,
	RULE_DMA,
	RULE_CACHE,
	RULE_CPU,
	RULE_ACCESS,
	RULE_CONFIG,
	RULE_UNMODELLED,
	RULES,
};

struct device;
struct pe;

struct device_ops {
	size_t size;		/* of the structure that starts with the device */
	void (*reset)(struct device *dev);
	void (*release)(struct device *dev);
	/* These two see only offsets below CS_MANAGEMENT. */
	void (*write)(struct device *dev, unsigned int offset, uint32_t value);
	void (*read)(struct device *dev, unsigned int offset, uint32_t seen);
	/* The software lock or the set of active faults has changed. */
	void (*refresh)(struct device *dev);
	/* The trace bus; see atb.h. */
	unsigned int (*route)(struct device *dev, unsigned int port, uint8_t id);
	void (*take)(struct device *dev, uint8_t id, const uint8_t *data, size_t len);
	void (*drain)(struct device *dev, bool flush);
	/* A unit of a CPU; see pe.h. sysreg() returns false if the register is not its own. */
	uint64_t debug_features;	/* to add to ID_AA64DFR0_EL1 */
	bool (*sysreg)(struct device *dev, struct pe *pe, unsigned int reg, bool write,
		       uint64_t *value);
	/* Not called for an ISB or a DSB. */
	void (*barrier)(struct device *dev, struct pe *pe, enum barrier kind);
	/* @index: which instruction it fell on, in the block that starts at the CPU's PC. */
	void (*alarm)(struct device *dev, struct pe *pe, unsigned int index);
};

/* One trace bus, from an output of one device to an input of another. */
struct wire {
	struct device *from, *to;
	unsigned int port;	/* of @to */
	struct wire *next_input;
};

struct device {
	const struct device_ops *ops;
	struct machine *machine;
	struct device *next;
	struct device_config config;
	char name[24];

	uint32_t *frame;
	uint32_t shadow[FRAME_SIZE / 4];
	bool locked;
	uint32_t claim;

	struct wire outputs[MAX_OUTPUTS];
	struct wire *inputs;
	struct device *catu;	/* on an ETR's way to memory */
	bool stalled;		/* holds trace that the bus would not take */
	uint64_t audit;		/* the audit that @ids_seen belongs to */
	struct device *ids_seen[128];

	unsigned int faults;	/* active now, a bit for each enum fault_kind */
	uint64_t enables;
	bool enabled;
	bool unpowered;
	bool irq_level;
	unsigned int objected;	/* a bit for each rule already reported */
};

static inline uint32_t reg_get(const struct device *dev, unsigned int offset)
{
	return dev->shadow[offset / 4];
}

static inline uint64_t reg_get_pair(const struct device *dev, unsigned int lo, unsigned int hi)
{
	return (uint64_t)reg_get(dev, hi) << 32 | reg_get(dev, lo);
}

/* How many reads of its status a flush or a stop outlasts. */
static inline unsigned int device_polls(const struct device *dev)
{
	return dev->config.slow ? 3 : 0;
}

void reg_set(struct device *dev, unsigned int offset, uint32_t value);

void device_reset(struct device *dev);
void device_identify(struct device *dev, uint32_t part, uint32_t devtype);
void device_refresh(struct device *dev);
void device_write(struct device *dev, unsigned int offset, uint32_t value);
void device_read(struct device *dev, unsigned int offset, uint32_t seen);
void device_set_enabled(struct device *dev, bool enabled);
void device_no_register(struct device *dev, unsigned int offset);
PRINTF_LIKE(3, 4) void device_object(struct device *dev, enum rule rule, const char *fmt, ...);

extern const struct device_ops etm_ops, funnel_ops, replicator_ops, tpiu_ops, tmc_ops, other_ops;
extern const struct device_ops catu_ops, trbe_ops, spe_ops, dsu_ops;

#endif
