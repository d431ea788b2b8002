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
#include <uapi/linux/csperf.h>

#define CSPERF_FRAME_SIZE	16
#define CSPERF_MAX_FILTERS	8

/* A scattered window is made of 4 KiB pieces, whatever the kernel's page size. */
#define CSPERF_SCATTER_UNIT	SZ_4K
#define CSPERF_SCATTER_MAX	SZ_4M

/* The Ignore packet, which pads trace that has no frames. */
#define CSPERF_RAW_PAD		0x70

#define CSPERF_CATU_HID		"ARMHC9CA"

/* Of every device on the bus. */
#define CSPERF_MODALIAS		"csperf:device"

/**
 * enum csperf_kind - what a device is, which also gives it its name
 * @CSPERF_TRACER: a CPU's trace source
 * @CSPERF_FUNNEL: merges its inputs
 * @CSPERF_REPLICATOR: copies its input to two outputs
 * @CSPERF_ETB: a sink with memory of its own
 * @CSPERF_ETF: the same, but it can also pass trace on
 * @CSPERF_ETR: a sink that writes to system memory
 * @CSPERF_TRBE: one CPU's own sink, which writes unframed trace to virtual addresses
 * @CSPERF_TPIU: leads off the chip; is only ever kept out of the way
 * @CSPERF_CATU: stands between an ETR and memory, and translates its addresses
 */
enum csperf_kind {
	CSPERF_TRACER,
	CSPERF_FUNNEL,
	CSPERF_REPLICATOR,
	CSPERF_ETB,
	CSPERF_ETF,
	CSPERF_ETR,
	CSPERF_TRBE,
	CSPERF_TPIU,
	CSPERF_CATU,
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
#define CSPERF_EXCLUDE_HOST	BIT(9)
#define CSPERF_EXCLUDE_GUEST	BIT(10)
#define CSPERF_STROBE		BIT(11)
#define CSPERF_STROBE_INTERVAL	BIT(12)	/* CSPERF_TS_INTERVAL beside CSPERF_STROBE */

#define CSPERF_CONTEXTIDS	(CSPERF_CONTEXTID1 | CSPERF_CONTEXTID2)

enum csperf_filter_kind {
	CSPERF_FILTER_RANGE,
	CSPERF_FILTER_START,
	CSPERF_FILTER_STOP,
	CSPERF_FILTER_EXCLUDE,	/* a range that is left out */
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
 * @serial: two configurations with one serial differ at most in @started and @counters
 * @features: CSPERF_USER and the like
 * @ts_period: cycles between timestamps, a power of two; 0 for none but those at syncs
 * @cc_threshold: least cycle count worth a packet, below 4,096; 0 for the default
 * @strobe_window: with CSPERF_STROBE, cycles that are traced at a time
 * @strobe_period: and how many such windows it is from one to the next
 * @counters: where strobing stands; the tracer updates it on disable
 * @started: state of the start/stop filters; the tracer updates it on disable
 * @nr_filters: entries in use in @filters
 * @filters: the address filters
 */
struct csperf_config {
	u64 serial;
	u32 features;
	u16 ts_period;
	u16 cc_threshold;
	u16 strobe_window;
	u16 strobe_period;
	u16 counters[2];
	bool started;
	u8 nr_filters;
	struct csperf_filter filters[CSPERF_MAX_FILTERS];
};

/**
 * struct csperf_window - the memory that a sink fills between a start and a stop
 * @data: the CPU's view, to which a sink with its own memory copies
 * @size: in bytes, a multiple of the frame size
 * @due: a sink with an interrupt calls csperf_sink_due() at this fill
 * @addr: ETR: the bus address, if the window is contiguous
 * @pages: ETR: otherwise, the bus address of each kernel page
 * @offset: ETR: where in @pages the window starts, a multiple of 4 KiB
 * @scratch: TRBE: a page below @data that holds nothing. A TRBE's window ends
 *	on a page boundary, and is longer than two pages.
 * @circular: it is a ring's, so the sink goes round and round, and does not interrupt.
 *	A TRBE starts at @next, and may write to the last page only by an erratum.
 * @uncached: ETR: its writes must not wait in a cache
 * @next: set on stop: offset of the next byte that would have been written
 * @wrapped: set on stop: the window is full, and its oldest byte is at @next
 * @overflowed: set on stop: what came after @next was thrown away
 */
struct csperf_window {
	void *data;
	size_t size;
	size_t due;
	dma_addr_t addr;
	const dma_addr_t *pages;
	size_t offset;
	void *scratch;
	bool circular;
	bool uncached;
	size_t next;
	bool wrapped;
	bool overflowed;
};

/* The bus address of the byte at @offset in a scattered window. */
static inline dma_addr_t csperf_window_addr(const struct csperf_window *window, size_t offset)
{
	offset += window->offset;
	return window->pages[offset >> PAGE_SHIFT] + offset % PAGE_SIZE;
}

struct csperf_node;

/**
 * struct csperf_hw - the part of a driver's state that the core knows
 * @dev: the hardware device, whose driver data points here
 * @base: its registers, or NULL
 * @clks: clocks that follow runtime PM
 * @node: the core's own, while registered
 * @has_catu: set when it is registered, for an ETR that writes through a CATU
 */
struct csperf_hw {
	struct device *dev;
	void __iomem *base;
	struct clk_bulk_data clks[2];
	struct csperf_node *node;
	bool has_catu;
};

/**
 * struct csperf_ops - what the core asks of any device
 * @owner: pinned while the device is open
 * @open: claim the device and set it up. @as_sink tells an ETF its role.
 *	Returns -EBUSY if a debugger has it, -EACCES if trace is fused off,
 *	-EIO if it does not respond.
 * @close: undo @open. Left out if all the device's CPUs are offline.
 * @lost: whether it has lost its state, and needs @open again. Asked when a CPU
 *	has been powered down, as links may share the CPUs' power domain.
 *
 * These and the operations of each role run with interrupts off, on a CPU whose
 * trace passes through the device, so it has power. The latter report a failure
 * with csperf_fault().
 */
struct csperf_ops {
	struct module *owner;
	int (*open)(struct csperf_hw *hw, bool as_sink);
	void (*close)(struct csperf_hw *hw);
	bool (*lost)(struct csperf_hw *hw);
};

/**
 * struct csperf_source_ops - a tracer's operations, which may run in NMI
 * @enable: start
 * @disable: stop, and wait until all trace has left. The core does so before
 *	the CPU powers down, and before other CPU_PM notifiers run.
 * @describe: say how to decode what @config makes. Any CPU may ask, at any time.
 */
struct csperf_source_ops {
	int (*enable)(struct csperf_hw *hw, struct csperf_config *config, u8 id);
	int (*disable)(struct csperf_hw *hw);
	void (*describe)(struct csperf_hw *hw, const struct csperf_config *config,
			 struct csperf_tracer_regs *regs);
};

/**
 * struct csperf_link_ops - a programmable link's operations
 * @steer: pass the inputs in the mask to this output
 */
struct csperf_link_ops {
	void (*steer)(struct csperf_hw *hw, u32 inputs, unsigned int output);
};

/**
 * struct csperf_sink_ops - a sink's operations
 * @start: take trace into the window
 * @stop: flush, stop and complete the window. Returns -ETIMEDOUT if it has done
 *	so but the flush was cut short, -EIO if the trace is lost, and -EBUSY if
 *	the device may go on writing until @start next succeeds.
 * @level: bytes in a contiguous window so far. It may lag a little.
 * @flush: have the links on the way pass on what they hold, and go on. Not for a TRBE.
 */
struct csperf_sink_ops {
	int (*start)(struct csperf_hw *hw, const struct csperf_window *window);
	int (*stop)(struct csperf_hw *hw, struct csperf_window *window);
	size_t (*level)(struct csperf_hw *hw);
	void (*flush)(struct csperf_hw *hw);
};

/**
 * struct csperf_catu_ops - an address translator's operations
 * @map: while its ETR is off, make the scattered window contiguous, and set the
 *	address that the ETR is to use. With no window, let addresses pass.
 */
struct csperf_catu_ops {
	int (*map)(struct csperf_hw *hw, const struct csperf_window *scattered, dma_addr_t *addr);
};

/**
 * struct csperf_desc - a device, as its driver describes it to the core
 * @kind: what it is
 * @ops: how to open it
 * @source: how to drive it, if it is a tracer
 * @link: if it is a link and not static
 * @sink: if it can be a sink
 * @catu: if it is a CATU
 * @name: what its number follows, if not the name of its kind
 * @groups: further sysfs files; their device's driver data is the csperf_hw
 * @cpu: tracer and TRBE: its CPU
 * @features: tracer: what it can do
 * @comparators: tracer: how many single address comparators it has
 * @min_cc_threshold: tracer: the lowest cycle-count threshold that it takes
 * @size: ETB and ETF: bytes of memory; ETR and TRBE: of a window that is copied
 * @align: ETR and TRBE: of a window's start; a power of two up to 4 KiB
 * @scatter: ETR: it can fill a scattered window
 */
struct csperf_desc {
	enum csperf_kind kind;
	const struct csperf_ops *ops;
	const struct csperf_source_ops *source;
	const struct csperf_link_ops *link;
	const struct csperf_sink_ops *sink;
	const struct csperf_catu_ops *catu;
	const char *name;
	const struct attribute_group **groups;
	int cpu;
	u32 features;
	unsigned int comparators;
	unsigned int min_cc_threshold;
	size_t size;
	size_t align;
	bool scatter;
};

struct resource;

extern const struct dev_pm_ops csperf_pm_ops;

int csperf_hw_init(struct csperf_hw *hw, struct device *dev, const struct resource *regs);
int csperf_register(struct csperf_hw *hw, const struct csperf_desc *desc);
void csperf_unregister(struct csperf_hw *hw);
int csperf_catu_map(struct csperf_hw *etr, const struct csperf_window *scattered, dma_addr_t *addr);
void csperf_sink_due(struct csperf_hw *hw);
void csperf_complain(struct csperf_hw *hw, const char *what);
__printf(2, 3) int csperf_fault(struct csperf_hw *hw, const char *fmt, ...);

#endif /* _LINUX_CSPERF_H */
