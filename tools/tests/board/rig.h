/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A machine for one test, driven as a well-behaved driver would drive it:
 *
 *   etm0 (A57) -+                             +- 0: tpiu0
 *               +- funnel0 - tmc_etf0 - replicator0
 *   etm1 (A53) -+                             +- 1: tmc_etr0
 *
 * On a Neoverse core etm0 is behind system registers; see units.h.
 * RAM lies above 4 GiB, so that the high halves of pointers matter.
 */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "source/etm.h"
#include "machine.h"
#include "sink/tmc.h"

#define RAM_BASE	0x880000000ULL
#define BUFFER		(RAM_BASE + 0x10000)
#define BUFFER_SIZE	0x100000
#define WINDOW		(RAM_BASE + 0x200000)
#define FIRST_ID	0x10

#define FUNNEL_CTRL	0x000
#define IDFILTER(n)	(4 * (n))

extern struct machine *machine;
extern struct device *etm0, *etm1, *funnel, *etf, *replicator, *tpiu, *etr;

struct test {
	const char *name;
	void (*run)(void);
	const char *objection;	/* how the model's report must start; NULL: no report */
	struct device_config hardware;	/* what all devices are built from */
};

/* Each list ends with an empty entry. */
extern const struct test rule_tests[], device_tests[], fault_tests[], decode_tests[];
extern const struct test trbe_tests[], pmu_tests[];
extern const struct test silicon_tests[], catu_tests[], time_tests[];

#define EXPECT(got, wanted)	expect(got, wanted, #got, __FILE__, __LINE__)
void expect(uint64_t got, uint64_t wanted, const char *text, const char *file, int line);
void random_restart(void);
uint32_t random_below(uint32_t limit);

void rig_build(const struct device_config *hardware, FILE *report);
void rig_destroy(void);
void *ram(uint64_t address);

uint32_t rd(struct device *dev, unsigned int offset);
void wr(struct device *dev, unsigned int offset, uint32_t value);
uint64_t rd_pair(struct device *dev, unsigned int lo, unsigned int hi);
void wr_pair(struct device *dev, unsigned int lo, unsigned int hi, uint64_t value);

void take(struct device *dev);
void set_buffer(uint64_t base, uint32_t size);
void set_table(const uint32_t *entries, size_t count);
uint32_t sg_entry(uint64_t page, unsigned int type);
void start_tmc(struct device *dev, enum tmc_mode mode);
void stop_tmc(struct device *dev);
void open_links(void);
void program_etm(struct device *dev);
void prepare(void);
void start_tracing(void);
void spin(struct device *dev, unsigned int turns);
void finish(void);

#endif
