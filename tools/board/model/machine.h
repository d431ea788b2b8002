/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A board's CoreSight hardware, with no knowledge of the emulator around it.
 *
 * Locking: one mutex covers every register, the trace bus and the sinks. The
 * machine_*() entry points take it. The one thing outside it is a tracer's
 * packet generation, which only the thread of that tracer's CPU runs.
 */
#ifndef CSMODEL_MACHINE_H
#define CSMODEL_MACHINE_H

#include <pthread.h>
#include <stdio.h>

#include "cpu/pe.h"
#include "device.h"

#define MAX_CPUS	512

struct machine {
	pthread_mutex_t lock;
	FILE *report;

	/* RAM starts at @ram_base. Its top, from @window on, holds the registers. */
	uint8_t *ram;
	uint64_t ram_base, window, ram_end;
	struct device **frames;

	struct device *devices;
	unsigned int kind_count[DEV_KINDS];
	struct etm *tracers[MAX_CPUS];
	struct fault *faults;
	unsigned int stalled;	/* devices with the flag of that name */
	uint64_t audits;

	struct pe cpus[MAX_CPUS];
	bool needs_cluster[MAX_CPUS];	/* the CPU keeps its cluster's power on */
	struct cache *cache;		/* NULL if all devices are coherent, and @dram is NULL */
	uint8_t *dram;			/* what a warm reset leaves of @ram, or NULL */
	struct {
		uint64_t ttbr, tcr, mair;
	} tables;			/* the kernel's, or zeros */
	struct gic gic;
	unsigned int kernel_el;
	bool fast;			/* its CPUs are as fast as a server's */
	uint64_t debug_features;	/* that the units add to ID_AA64DFR0_EL1 */
	uint32_t midr;			/* 0: the emulator's */

	uint64_t (*clock)(void);	/* the timestamp source, in nanoseconds */
	uint64_t (*counter)(void);	/* the same, as the CPUs' system counter shows it */
	void (*tick)(void);		/* moves both on; NULL if they never stand still */
	uint64_t reads, writes, dropped_bytes;
};

struct machine *machine_create(void *ram, uint64_t ram_base, uint64_t window, uint64_t ram_end,
			       FILE *report);
void machine_destroy(struct machine *m);
struct device *machine_add(struct machine *m, const struct device_config *config);
struct device *machine_find(struct machine *m, const char *name);
void *machine_dma(struct machine *m, uint64_t address, uint64_t len);

/* Tells of a load or store that has just happened, and of the value moved. */
void machine_access(struct machine *m, unsigned int cpu, uint64_t address, unsigned int size,
		    bool store, uint64_t value);
void machine_idle(struct machine *m, unsigned int cpu);
void machine_print_stats(struct machine *m, FILE *out);

/* In devicetree.c. Returns NULL and sets @error if mkboard did not make the tree. */
struct machine *machine_from_fdt(const void *fdt, void *ram, uint64_t ram_size, FILE *report,
				 const char **error);

#endif
