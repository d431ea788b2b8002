/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface between the core and the drivers of trace devices.
 *
 * A driver programs registers and nothing else. The core decides which devices
 * are in use, where trace goes and who gets it, and it serialises all calls
 * into one device.
 */
#ifndef _LINUX_CSPERF_H
#define _LINUX_CSPERF_H

#include <linux/bits.h>
#include <linux/clk.h>
#include <linux/csperf-compat.h>
#include <linux/device.h>
#include <linux/sizes.h>
#include <linux/types.h>

#define CSPERF_FRAME_SIZE	16
#define CSPERF_MAX_FILTERS	8

/* A scattered window is made of 4 KiB pieces, whatever the kernel's page size. */
#define CSPERF_SCATTER_UNIT	SZ_4K
#define CSPERF_SCATTER_MAX	SZ_4M

/**
 * enum csperf_kind - what a device is, which also gives it its name
 * @CSPERF_TRACER: a CPU's trace source
 * @CSPERF_FUNNEL: merges its inputs
 * @CSPERF_REPLICATOR: copies its input to two outputs
 * @CSPERF_ETB: a sink with memory of its own
 * @CSPERF_ETF: the same, but it can also pass trace on
 * @CSPERF_ETR: a sink that writes to system memory
 * @CSPERF_TPIU: leads off the chip; is only ever kept out of the way
 */
enum csperf_kind {
	CSPERF_TRACER,
	CSPERF_FUNNEL,
	CSPERF_REPLICATOR,
	CSPERF_ETB,
	CSPERF_ETF,
	CSPERF_ETR,
	CSPERF_TPIU,
};

/* Things that a tracer may be able to do, and be asked to. */
#define CSPERF_USER		BIT(0)
#define CSPERF_KERNEL		BIT(1)
#define CSPERF_TIMESTAMP	BIT(2)
#define CSPERF_TS_INTERVAL	BIT(3)
#define CSPERF_CYCLES		BIT(4)
#define CSPERF_BROADCAST	BIT(5)
#define CSPERF_RETSTACK		BIT(6)
#define CSPERF_CONTEXTID1	BIT(7)
#define CSPERF_CONTEXTID2	BIT(8)

enum csperf_filter_kind {
	CSPERF_FILTER_RANGE,
	CSPERF_FILTER_START,
	CSPERF_FILTER_STOP,
};

/**
 * struct csperf_filter - one address filter
 * @kind: a range takes two comparators, the others one
 * @first: the address, or the lowest of the range
 * @last: the highest address of the range, inclusive
 */
struct csperf_filter {
	enum csperf_filter_kind kind;
	u64 first;
	u64 last;
};

/**
 * struct csperf_config - what to trace, already checked against the tracer
 * @serial: two configurations with one serial differ at most in @started
 * @features: CSPERF_USER and the like
 * @ts_period: cycles between timestamps; 0 for none but those at syncs
 * @cc_threshold: least cycle count worth a packet; 0 for the default
 * @started: state of the start/stop filters; the tracer updates it on disable
 * @nr_filters: entries in use in @filters
 * @filters: the address filters
 */
struct csperf_config {
	u64 serial;
	u32 features;
	u16 ts_period;
	u16 cc_threshold;
	bool started;
	u8 nr_filters;
	struct csperf_filter filters[CSPERF_MAX_FILTERS];
};

/**
 * struct csperf_window - the memory that a sink fills in one capture
 * @data: the CPU's view, to which a sink with its own memory copies
 * @size: in bytes, a multiple of the frame size
 * @addr: the bus address, if the window is contiguous
 * @pages: otherwise, the bus address of each kernel page
 * @offset: where in @pages the window starts, a multiple of 4 KiB
 * @next: set on stop: offset of the next byte that would have been written
 * @wrapped: set on stop: the window is full, and its oldest byte is at @next
 */
struct csperf_window {
	void *data;
	size_t size;
	dma_addr_t addr;
	const dma_addr_t *pages;
	size_t offset;
	size_t next;
	bool wrapped;
};

struct csperf_node;

/**
 * struct csperf_hw - the part of a driver's state that the core knows
 * @dev: the hardware device, whose driver data points here
 * @base: its registers, or NULL
 * @clks: clocks that follow runtime PM
 * @node: the core's own, while registered
 */
struct csperf_hw {
	struct device *dev;
	void __iomem *base;
	struct clk_bulk_data clks[2];
	struct csperf_node *node;
};

/**
 * struct csperf_ops - what the core asks of a device
 * @owner: pinned while the device is open
 * @open: claim the device, which is powered. @as_sink tells an ETF its role.
 *	Returns -EBUSY if a debugger has it, -EACCES if trace is fused off,
 *	-ENODEV if its CPU is offline, -EIO if it does not respond. May sleep.
 * @close: undo @open. May sleep.
 * @steer: link: pass the inputs in the mask to this output. May sleep.
 * @enable: tracer: start. Runs on its CPU with interrupts off, maybe in NMI.
 * @disable: tracer: stop, and wait until all trace has left. Context as @enable.
 * @start: sink: capture into the window. Interrupts are off.
 * @stop: sink: flush, stop and complete the window. Interrupts are off.
 * @level: sink: bytes in a contiguous window so far. Interrupts are off.
 *
 * Those that run with interrupts off report a failure with csperf_fault().
 */
struct csperf_ops {
	struct module *owner;
	int (*open)(struct csperf_hw *hw, bool as_sink);
	void (*close)(struct csperf_hw *hw);
	void (*steer)(struct csperf_hw *hw, u32 inputs, unsigned int output);
	int (*enable)(struct csperf_hw *hw, struct csperf_config *config, u8 id);
	int (*disable)(struct csperf_hw *hw);
	int (*start)(struct csperf_hw *hw, const struct csperf_window *window);
	int (*stop)(struct csperf_hw *hw, struct csperf_window *window);
	size_t (*level)(struct csperf_hw *hw);
};

/**
 * struct csperf_desc - a device, as its driver describes it to the core
 * @kind: what it is
 * @ops: how to drive it; a link without @ops->steer is static
 * @groups: further sysfs files; their device's driver data is the csperf_hw
 * @cpu: tracer: its CPU
 * @features: tracer: what it can do
 * @comparators: tracer: how many single address comparators it has
 * @min_cc_threshold: tracer: the lowest cycle-count threshold that it takes
 * @size: ETB and ETF: bytes of memory; ETR: bytes to use when it is shared
 * @scatter: ETR: it can fill a scattered window
 */
struct csperf_desc {
	enum csperf_kind kind;
	const struct csperf_ops *ops;
	const struct attribute_group **groups;
	int cpu;
	u32 features;
	unsigned int comparators;
	unsigned int min_cc_threshold;
	size_t size;
	bool scatter;
};

struct resource;

extern const struct dev_pm_ops csperf_pm_ops;

int csperf_hw_init(struct csperf_hw *hw, struct device *dev, const struct resource *regs);
int csperf_register(struct csperf_hw *hw, const struct csperf_desc *desc);
void csperf_unregister(struct csperf_hw *hw);
__printf(2, 3) int csperf_fault(struct csperf_hw *hw, const char *fmt, ...);

#endif /* _LINUX_CSPERF_H */
