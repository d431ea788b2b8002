// SPDX-License-Identifier: GPL-2.0-only
/*
 * The black box's rings. Each CPU has a share of the region, and the CPUs of one
 * ETR pool theirs. A CPU that comes later, or whose devices do, joins then.
 */
#include <linux/cpu.h>
#include <linux/dma-mapping.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "blackbox.h"
#include "ring/ring.h"

/* For modules that are loaded later, if the rings can spare it. */
#define SPARE		SZ_8M
#define LEAST_SPARE	SZ_1M
#define LEAST_SHARE	(2 * BOX_UNIT)

static const char user[] = "the black box; end that with: cstrace blackbox stop";

static struct box *const box = &csperf_box;
static enum cpuhp_state hotplug_state;

/* These go with the header's entries, and change under the mutex. */
static struct csperf_ring *rings;
static unsigned int nr_rings;
static size_t share;		/* of each CPU */
static size_t next_offset;	/* of the next ring */

static struct csperf_box_ring *entry_of(const struct csperf_ring *ring)
{
	return &box->header->entries[ring - rings].ring;
}

static void ring_halted(struct csperf_ring *ring)
{
	struct csperf_box_cpu *cpu = &box->header->entries[smp_processor_id()].cpu;

	cpu->pid = current->tgid;
	cpu->tid = current->pid;
	memcpy(cpu->comm, current->comm, sizeof(cpu->comm));
	cpu->halted = true;
}

static int ring_map(struct csperf_ring *ring, size_t offset, struct csperf_why *why)
{
	struct device *dev = ring->sink->hw->dev;
	struct csperf_window *window = &ring->window;
	u64 reach = min_not_zero(dma_get_mask(dev), dev->bus_dma_limit);

	window->data = box->base + offset;
	window->uncached = true;
	memset(window->data, 0, window->size);
	/* Or that might land on top of the trace. */
	wmb();
	if (ring->sink->desc.kind == CSPERF_TRBE)
		return 0;

	window->addr = DMA_MAPPING_ERROR;
	if (device_iommu_mapped(dev) || box->address + offset + window->size - 1 <= reach)
		window->addr = dma_map_resource(dev, box->address + offset, window->size,
						DMA_FROM_DEVICE, 0);
	if (dma_mapping_error(dev, window->addr))
		return csperf_explain(why, -ENXIO,
				      "%s cannot reach the region at %pap; reserve a lower one in the device tree",
				      csperf_node_name(ring->sink), &box->address);

	return 0;
}

/* The ring stays in the region, and another takes its place if the sink comes back. */
static void ring_end(struct csperf_ring *ring)
{
	if (!ring->sink)
		return;
	csperf_ring_detach(ring, -1);
	if (ring->sink->desc.kind == CSPERF_ETR)
		dma_unmap_resource(ring->sink->hw->dev, ring->window.addr, ring->window.size,
				   DMA_FROM_DEVICE, 0);
	ring->sink = NULL;
}

/* The ring that @cpu has had, or else its default sink's. Needs the graph's lock. */
static struct csperf_ring *ring_for(int cpu, struct csperf_why *why)
{
	struct csperf_node *node = csperf_graph_tracer(&csperf_machine, cpu);
	struct csperf_node *sink = node ? csperf_graph_default_sink(&csperf_machine, node) : NULL;
	const struct csperf_box_cpu *entry = &box->header->entries[cpu].cpu;
	struct csperf_ring *ring;
	size_t size = 0;

	if (node && entry->trace_id && rings[entry->ring].sink)
		return &rings[entry->ring];
	if (!sink || (sink->desc.kind != CSPERF_ETR && sink->desc.kind != CSPERF_TRBE)) {
		csperf_explain(why, 0, "CPU %d has no tracer, or reaches neither an ETR nor a TRBE",
			       cpu);
		return NULL;
	}
	for (ring = rings; ring < rings + nr_rings; ring++)
		if (ring->sink == sink)
			return ring;

	list_for_each_entry(node, &csperf_machine.nodes, link)
		if (node->desc.kind == CSPERF_TRACER &&
		    csperf_graph_default_sink(&csperf_machine, node) == sink)
			size += share;
	size = min_t(size_t, size, box->size - BOX_UNIT - next_offset);
	if (!size || nr_rings == nr_cpu_ids) {
		csperf_explain(why, 0, "no room is left for CPU %d; stop and start again", cpu);
		return NULL;
	}

	csperf_ring_init(ring, sink, user);
	ring->halted = ring_halted;
	ring->window.size = size;
	if (ring_map(ring, next_offset, why))
		return NULL;

	guard(raw_spinlock_irqsave)(&box->lock);
	*entry_of(ring) = (struct csperf_box_ring) {
		.offset = next_offset,
		.size = size - (sink->desc.kind == CSPERF_TRBE ? PAGE_SIZE : 0),
		.room = size,
		.sink_id = csperf_node_sink_id(sink),
		.flags = sink->desc.kind == CSPERF_TRBE ? CSPERF_BOX_RAW : 0,
	};
	next_offset += size;
	/* Pairs with box_rings_freeze(). */
	smp_store_release(&nr_rings, nr_rings + 1);

	return ring;
}

/* Context IDs tell the threads apart, and timestamps put the CPUs in order. */
static void make_config(const struct csperf_node *tracer, struct csperf_config *config)
{
	u32 has = tracer->desc.features;
	u32 pid = has & CSPERF_CONTEXTID2 ?: CSPERF_CONTEXTID1;

	*config = (struct csperf_config) {
		.features = has & (CSPERF_KERNEL | CSPERF_TIMESTAMP | CSPERF_EXCLUDE_GUEST |
				   (IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR) ? pid : 0)),
		.ts_period = has & CSPERF_TS_INTERVAL ? 4096 : 0,
	};
}

static int cpu_attach(int cpu, struct csperf_why *why)
{
	struct csperf_box_cpu *entry = &box->header->entries[cpu].cpu;
	struct csperf_tracer_regs regs;
	struct csperf_config config;
	struct csperf_ring *ring;
	int id;

	scoped_guard(raw_spinlock_irqsave, &box->lock)
		entry->online |= !box_is_frozen();
	scoped_guard(mutex, &csperf_machine.lock) {
		struct csperf_node *tracer = csperf_graph_tracer(&csperf_machine, cpu);

		ring = ring_for(cpu, why);
		if (!ring)
			return -ENODEV;
		make_config(tracer, &config);
		tracer->desc.source->describe(tracer->hw, &config, &regs);
	}
	id = csperf_ring_attach(ring, cpu, &config, why);
	if (id < 0)
		return id;

	guard(raw_spinlock_irqsave)(&box->lock);
	if (box_is_frozen())
		return 0;
	entry->ring = ring - rings;
	entry->trace_id = id;
	entry->regs = regs;
	box_publish();

	return 0;
}

/*
 * Lays out the rings above the items, and starts them. Returns how many CPUs are traced,
 * or an error. @why is left alone only if all that are online are traced.
 */
int box_rings_start(size_t ring_size, struct csperf_why *why)
{
	size_t used = ALIGN(box->header->items_end + box->lacking, BOX_UNIT) + BOX_UNIT;
	size_t least = used + LEAST_SPARE + num_possible_cpus() * LEAST_SHARE;
	int cpu, traced = 0, err = -ENODEV;

	if (least > box->size)
		return csperf_explain(why, -ENOSPC,
				      "the region has %llu MiB, but the code and its symbols take %zu; reserve at least %zu MiB",
				      box->size / SZ_1M, used / SZ_1M,
				      (used + SPARE) / SZ_1M + num_possible_cpus());
	share = box->size - used - clamp_t(size_t, (box->size - least) / 4, LEAST_SPARE, SPARE);
	share = ALIGN_DOWN(clamp_t(size_t, ring_size, LEAST_SHARE, share / num_possible_cpus()),
			   BOX_UNIT);
	next_offset = box->size - BOX_UNIT - share * num_possible_cpus();
	box->items_limit = next_offset;

	for_each_online_cpu(cpu) {
		int ret = cpu_attach(cpu, why);

		/* That will pass, so it is no reason to do without the CPU. */
		if (ret == -EBUSY)
			return ret;
		err = ret ?: err;
		traced += !ret;
	}
	box_publish();

	return traced ?: err;
}

void box_rings_stop(void)
{
	for (unsigned int i = 0; i < nr_rings; i++)
		ring_end(&rings[i]);
	nr_rings = 0;
}

void box_rings_freeze(void)
{
	/* Pairs with ring_for(). */
	unsigned int count = smp_load_acquire(&nr_rings);

	csperf_rings_freeze(rings, count);
	for (struct csperf_ring *ring = rings; ring < rings + count; ring++) {
		struct csperf_box_ring *entry = entry_of(ring);

		if (READ_ONCE(ring->on))
			continue;
		entry->next = ring->window.next;
		entry->flags |= csperf_ring_has_trace(ring) ? CSPERF_BOX_STOPPED :
							      CSPERF_BOX_FAILED;
		entry->flags |= ring->window.wrapped ? CSPERF_BOX_WRAPPED : 0;
	}
}

void box_rings_seal(void)
{
	for (unsigned int i = 0; i < nr_rings; i++) {
		struct csperf_box_ring *entry = entry_of(&rings[i]);

		entry->crc = box_crc(box->base + entry->offset, entry->room);
	}
}

static void attach_all(struct work_struct *work)
{
	struct csperf_why why;
	int cpu;

	/* Waits until all drivers have seen a CPU that is coming online. */
	cpus_read_lock();
	cpus_read_unlock();

	guard(mutex)(&box->mutex);
	for_each_online_cpu(cpu)
		if (atomic_read(&box->state) == CSPERF_BOX_ON && cpu_attach(cpu, &why))
			csperf_log("the black box does not trace CPU %d: %s", cpu, why.text);
}

static DECLARE_DELAYED_WORK(attach_work, attach_all);

static int cpu_arrives(unsigned int cpu)
{
	mod_delayed_work(system_long_wq, &attach_work, 0);
	return 0;
}

/* The device is not in the graph yet, and others are likely to follow. */
static int device_arrives(struct device *dev, struct subsys_interface *interface)
{
	mod_delayed_work(system_long_wq, &attach_work, HZ / 10);
	return 0;
}

static void device_goes(struct device *dev, struct subsys_interface *interface)
{
	guard(mutex)(&box->mutex);

	for (unsigned int i = 0; i < nr_rings; i++)
		if (rings[i].sink == to_csperf_node(dev))
			ring_end(&rings[i]);
}

static struct subsys_interface interface = {
	.name = KBUILD_MODNAME,
	.subsys = &csperf_bus,
	.add_dev = device_arrives,
	.remove_dev = device_goes,
};

int box_rings_init(void)
{
	int ret;

	rings = kvcalloc(nr_cpu_ids, sizeof(*rings), GFP_KERNEL);
	if (!rings)
		return -ENOMEM;

	ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "csperf/blackbox:online", cpu_arrives,
					NULL);
	if (ret < 0)
		goto free;
	hotplug_state = ret;

	ret = subsys_interface_register(&interface);
	if (!ret)
		return 0;

	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_delayed_work_sync(&attach_work);
free:
	kvfree(rings);
	return ret;
}

void box_rings_exit(void)
{
	subsys_interface_unregister(&interface);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_delayed_work_sync(&attach_work);
	kvfree(rings);
}
