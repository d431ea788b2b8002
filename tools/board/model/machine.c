// SPDX-License-Identifier: GPL-2.0-only
/* The set of devices, and the events that reach them from the CPUs. */
#include <inttypes.h>
#include <string.h>

#include "bus/cache.h"
#include "fault.h"
#include "machine.h"
#include "source/etm.h"

static const struct {
	const char *name;
	const struct device_ops *ops;
} kinds[DEV_KINDS] = {
	[DEV_ETM] = { "etm", &etm_ops },
	[DEV_FUNNEL] = { "funnel", &funnel_ops },
	[DEV_REPLICATOR] = { "replicator", &replicator_ops },
	[DEV_TPIU] = { "tpiu", &tpiu_ops },
	[DEV_ETB] = { "tmc_etb", &tmc_ops },
	[DEV_ETF] = { "tmc_etf", &tmc_ops },
	[DEV_ETR] = { "tmc_etr", &tmc_ops },
	[DEV_CATU] = { "catu", &catu_ops },
	[DEV_TRBE] = { "trbe", &trbe_ops },
	[DEV_SPE] = { "spe", &spe_ops },
	[DEV_DSU] = { "dsu", &dsu_ops },
	[DEV_OTHER] = { "other", &other_ops },
};

struct machine *machine_create(void *ram, uint64_t ram_base, uint64_t window, uint64_t ram_end,
			       FILE *report)
{
	struct machine *m = must(calloc(1, sizeof(*m)));

	pthread_mutex_init(&m->lock, NULL);
	m->report = report;
	m->kernel_el = 1;
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		m->cpus[cpu] = (struct pe){
			.machine = m, .number = cpu, .step = 1, .barriers[BARRIER_ISB] = 1
		};
	m->ram = ram;
	m->ram_base = ram_base;
	m->window = window;
	m->ram_end = ram_end;
	m->frames = must(calloc((ram_end - window) / FRAME_SIZE, sizeof(struct device *)));
	return m;
}

void machine_destroy(struct machine *m)
{
	while (m->devices) {
		struct device *dev = m->devices;

		m->devices = dev->next;
		if (dev->ops->release)
			dev->ops->release(dev);
		free(dev);
	}
	fault_free_all(m);
	cache_free(m);
	free(m->frames);
	free(m);
}

static struct device **frame_at(struct machine *m, uint64_t address)
{
	if (address < m->window || address >= m->ram_end)
		return NULL;
	return &m->frames[(address - m->window) / FRAME_SIZE];
}

/* Returns NULL if the device's registers are not a free frame of the window. */
struct device *machine_add(struct machine *m, const struct device_config *config)
{
	const struct device_ops *ops = kinds[config->kind].ops;
	struct device **frame = frame_at(m, config->base);
	unsigned int number = m->kind_count[config->kind]++;
	struct device *dev;

	if (config->base && (!frame || *frame || config->base % FRAME_SIZE))
		return NULL;

	dev = must(calloc(1, ops->size));
	dev->ops = ops;
	dev->machine = m;
	dev->config = *config;
	if (config->noncoherent)
		cache_attach(m);
	if (frame) {
		*frame = dev;
		dev->frame = (uint32_t *)(m->ram + (config->base - m->ram_base));
	}
	if (config->kind == DEV_ETM) {
		number = config->cpu < 0 ? MAX_CPUS + number : (unsigned int)config->cpu;
		if (number < MAX_CPUS && !m->tracers[number]) {
			m->tracers[number] = to_etm(dev);
			if (!frame)
				pe_attach(&m->cpus[number], dev);
		}
	} else if (ops->sysreg && config->irq < FIRST_SPI) {
		number = config->cpu;
		pe_attach(&m->cpus[number], dev);
	}
	snprintf(dev->name, sizeof(dev->name), "%s%u",
		 etm_is_ete(dev) ? "ete" : kinds[config->kind].name, number);
	dev->next = m->devices;
	m->devices = dev;
	device_reset(dev);
	return dev;
}

struct device *machine_find(struct machine *m, const char *name)
{
	struct device *dev = m->devices;

	while (dev && strcmp(dev->name, name) != 0)
		dev = dev->next;
	return dev;
}

/* Where a bus master's access lands, or NULL if any of it misses the kernel's RAM. */
void *machine_dma(struct machine *m, uint64_t address, uint64_t len)
{
	if (address < m->ram_base || address > m->window || len > m->window - address)
		return NULL;
	return m->ram + (address - m->ram_base);
}

static bool access_allowed(struct device *dev, unsigned int cpu, unsigned int offset,
			   unsigned int size)
{
	if ((size != 4 && size != 8) || offset % size) {
		device_object(dev, RULE_ACCESS, "access of %u bytes at %#05x", size, offset);
		return false;
	}
	if (dev->config.kind == DEV_ETM && offset < CS_MANAGEMENT && (int)cpu != dev->config.cpu) {
		device_object(dev, RULE_CPU, "register %#05x accessed from CPU %u", offset, cpu);
		return false;
	}
	return true;
}

void machine_access(struct machine *m, unsigned int cpu, uint64_t address, unsigned int size,
		    bool store, uint64_t value)
{
	struct device **frame = frame_at(m, address);
	unsigned int offset = address % FRAME_SIZE;
	struct device *dev = frame ? *frame : NULL;

	if (!dev)
		return;

	pthread_mutex_lock(&m->lock);
	m->writes += store;
	m->reads += !store;
	fault_update(dev);
	if (access_allowed(dev, cpu, offset, size)) {
		for (unsigned int i = 0; i < size; i += 4)
			(store ? device_write : device_read)(dev, offset + i, value >> (8 * i));
	} else {
		device_refresh(dev);
	}
	pthread_mutex_unlock(&m->lock);
}

/* A CPU that waits lets its tracer catch up. */
void machine_idle(struct machine *m, unsigned int cpu)
{
	struct etm *etm = m->tracers[cpu];

	if (!m->faults && !(etm && etm->dev.enabled))
		return;

	pthread_mutex_lock(&m->lock);
	if (etm)
		etm_idle(etm);
	fault_update_all(m);
	pthread_mutex_unlock(&m->lock);
}

void machine_print_stats(struct machine *m, FILE *out)
{
	uint64_t enables = 0, instructions = 0, bytes = 0;

	pthread_mutex_lock(&m->lock);
	for (struct device *dev = m->devices; dev; dev = dev->next) {
		if (dev->config.kind != DEV_ETM)
			continue;
		enables += dev->enables;
		instructions += to_etm(dev)->trace.instructions;
		bytes += fifo_written(&to_etm(dev)->trace.out);
	}
	fprintf(out, "register_reads %" PRIu64 "\n", m->reads);
	fprintf(out, "register_writes %" PRIu64 "\n", m->writes);
	fprintf(out, "etm_enables %" PRIu64 "\n", enables);
	fprintf(out, "traced_instructions %" PRIu64 "\n", instructions);
	fprintf(out, "trace_bytes %" PRIu64 "\n", bytes);
	fprintf(out, "dropped_bytes %" PRIu64 "\n", m->dropped_bytes);
	pthread_mutex_unlock(&m->lock);
}
