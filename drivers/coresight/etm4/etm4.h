/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_ETM4_H
#define _CSPERF_ETM4_H

#include "image.h"

/**
 * struct etm4 - one CPU's tracer
 * @hw: what the core knows
 * @cpu: its CPU
 * @loses_context: firmware says that it is powered down with the CPU
 * @skip_power_up: firmware says not to ask for it to stay powered
 * @caps: its ID registers
 * @idr8: another, which only decoders want
 * @authstatus: TRCAUTHSTATUS when it was probed
 * @devarch: TRCDEVARCH
 * @has_trfcr: the CPU has a filter of its own in front of the tracer
 * @claimed: it is ours, and the three fields that follow say what it holds
 * @image: its configuration registers
 * @serial: the configuration that they were made from, or 0
 * @id: its trace ID
 * @config: what it is tracing, or NULL if it is off
 * @interrupted: it was tracing when the CPU last powered down, and is to go on
 * @broken: trace has been lost since it was enabled
 *
 * From @claimed on, the fields belong to the CPU, with interrupts off.
 */
struct etm4 {
	struct csperf_hw hw;
	int cpu;
	bool loses_context;
	bool skip_power_up;

	struct etm4_caps caps;
	u32 idr8;
	u32 authstatus;
	u32 devarch;
	bool has_trfcr;

	bool claimed;
	struct etm4_image image;
	u64 serial;
	u8 id;
	struct csperf_config *config;
	bool interrupted;
	bool broken;
};

static inline struct etm4 *to_etm4(struct csperf_hw *hw)
{
	return container_of(hw, struct etm4, hw);
}

extern const struct attribute_group *etm4_groups[];

/* All of these run on the tracer's CPU, with interrupts off. */
int etm4_identify(struct etm4 *etm);
int etm4_claim(struct etm4 *etm);
void etm4_release(struct etm4 *etm);
int etm4_enable(struct csperf_hw *hw, struct csperf_config *config, u8 id);
int etm4_disable(struct csperf_hw *hw);
void etm4_power_down(struct etm4 *etm);
void etm4_power_up(struct etm4 *etm);

#endif /* _CSPERF_ETM4_H */
