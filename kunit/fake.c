// SPDX-License-Identifier: GPL-2.0-only
/* See fake.h. The devices fail the test if they are used out of order. */
#include <kunit/device.h>
#include <kunit/test-bug.h>
#include <linux/dma-mapping.h>
#include <linux/pm_runtime.h>

#include "fake.h"

static struct fake *to_fake(struct csperf_hw *hw)
{
	return container_of(hw, struct fake, hw);
}

static void note(const char *what, const char *name)
{
	struct fake_machine *machine = kunit_get_current_test()->priv;
	size_t len = strlen(machine->journal);

	snprintf(machine->journal + len, sizeof(machine->journal) - len, "%s%s%s",
		 len ? " " : "", what, name);
}

static void require(struct fake *fake, bool condition, const char *problem)
{
	if (!condition)
		kunit_fail_current_test("%s: %s", csperf_node_name(fake->node), problem);
}

static int fake_open(struct csperf_hw *hw, bool as_sink)
{
	struct fake *fake = to_fake(hw);

	require(fake, !fake->open, "opened twice");
	if (fake->open_error)
		return fake->open_error;
	fake->open = true;
	fake->as_sink = as_sink;
	note("+", csperf_node_name(fake->node));
	return 0;
}

static void fake_close(struct csperf_hw *hw)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->open && !fake->inputs && !fake->capturing, "closed out of turn");
	fake->open = false;
	note("-", csperf_node_name(fake->node));
}

static void fake_steer(struct csperf_hw *hw, u32 inputs, unsigned int output)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->open, "steered while closed");
	fake->inputs = inputs;
	fake->output = output;
}

/* A test wipes a device by clearing @open. */
static bool fake_lost(struct csperf_hw *hw)
{
	return !to_fake(hw)->open;
}

static int fake_enable(struct csperf_hw *hw, struct csperf_config *config, u8 id)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->open && !fake->tracing, "enabled out of turn");
	fake->tracing = !fake->start_error;
	fake->id = id;
	if (fake->switching)
		fake->switching();
	return fake->start_error;
}

static int fake_disable(struct csperf_hw *hw)
{
	require(to_fake(hw), to_fake(hw)->tracing, "disabled twice");
	to_fake(hw)->tracing = false;
	return 0;
}

static bool is_raw(const struct fake *sink)
{
	return sink->node->desc.kind == CSPERF_TRBE;
}

/* A sink without frames stops when it is full. The others wrap. */
static void store(struct fake *sink, u8 byte)
{
	if (!is_raw(sink) || sink->written < sink->window.size)
		((u8 *)sink->window.data)[sink->written % sink->window.size] = byte;
	sink->written++;
}

/* Makes one frame of the queue. Past its end there is padding. */
static void format(struct fake *sink)
{
	unsigned int taken = 0;
	u8 flags = 0;

	memset(sink->queue + sink->queued, 0, sizeof(sink->queue) - sink->queued * 2);
	for (unsigned int k = 0; k < 8; k++) {
		bool last = k == 7;

		if (sink->queue[taken].id != sink->id) {
			sink->id = sink->queue[taken].id;
			store(sink, 2 * sink->id + 1);
		} else if (!last && sink->queue[taken + 1].id != sink->id) {
			sink->id = sink->queue[taken + 1].id;
			store(sink, 2 * sink->id + 1);
			flags |= BIT(k);
		} else {
			flags |= (sink->queue[taken].byte & 1) << k;
			store(sink, sink->queue[taken++].byte & ~1);
		}
		store(sink, last ? flags : sink->queue[taken++].byte);
	}
	sink->queued -= min(taken, sink->queued);
	memmove(sink->queue, sink->queue + taken, sink->queued * 2);
}

void fake_receive(struct fake *sink, u8 id, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size && sink->capturing; i++) {
		if (is_raw(sink)) {
			store(sink, bytes[i]);
			continue;
		}
		sink->queue[sink->queued].id = id;
		sink->queue[sink->queued].byte = bytes[i];
		if (++sink->queued == CSPERF_FRAME_SIZE)
			format(sink);
	}
}

static int fake_start(struct csperf_hw *hw, const struct csperf_window *window)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->open && !fake->capturing, "started out of turn");
	fake->id = 0;
	fake->capturing = !fake->start_error;
	fake->window = *window;
	fake->written = 0;
	if (fake->leftover)
		fake_receive(fake, 0x10, fake->leftover, 5);
	fake->leftover = NULL;
	return fake->start_error;
}

static int fake_stop(struct csperf_hw *hw, struct csperf_window *window)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->capturing, "stopped twice");
	while (fake->queued)
		format(fake);
	fake->capturing = false;
	if (is_raw(fake)) {
		window->next = min(fake->written, window->size);
		window->overflowed = fake->written > window->size;
	} else {
		window->next = fake->written % window->size;
		window->wrapped = fake->written >= window->size;
	}
	if (fake->stopped)
		fake->stopped();
	return fake->stop_error;
}

static size_t fake_level(struct csperf_hw *hw)
{
	return min(to_fake(hw)->written, to_fake(hw)->window.size);
}

static const struct csperf_ops ops = { .open = fake_open, .close = fake_close, .lost = fake_lost };
static const struct csperf_ops static_ops;
static const struct csperf_source_ops source_ops = { fake_enable, fake_disable };
static const struct csperf_link_ops link_ops = { fake_steer };
static const struct csperf_sink_ops sink_ops = { fake_start, fake_stop, fake_level };

static int fake_call(int cpu, smp_call_func_t function, void *data)
{
	struct fake_machine *machine = kunit_get_current_test()->priv;

	if (test_bit(cpu, &machine->offline))
		return -ENXIO;
	guard(irqsave)();
	function(data);
	return 0;
}

static void fake_sync_cpu(int cpu)
{
	note("sync", "");
}

static const struct csperf_graph_ops graph_ops = {
	.open_sink = csperf_sink_open,
	.close_sink = csperf_sink_close,
	.call = fake_call,
	.sync_cpu = fake_sync_cpu,
};

static void machine_exit(void *data)
{
	struct fake_machine *machine = data;
	struct kunit *test = machine->test;
	struct fake *fake;

	KUNIT_EXPECT_TRUE(test, list_empty(&machine->graph.paths));
	KUNIT_EXPECT_EQ(test, atomic_read(&machine->dev->power.usage_count), 0);
	list_for_each_entry(fake, &machine->fakes, link) {
		require(fake, !fake->open, "left open");
		if (fake->present)
			fake_remove(test, fake);
		KUNIT_EXPECT_EQ(test, kref_read(&fake->node->dev.kobj.kref), 1);
		put_device(&fake->node->dev);
	}
	pm_runtime_disable(machine->dev);
}

int fake_machine_init(struct kunit *test)
{
	struct fake_machine *machine = kunit_kzalloc(test, sizeof(*machine), GFP_KERNEL);

	if (!machine)
		return -ENOMEM;
	test->priv = machine;
	machine->test = test;
	INIT_LIST_HEAD(&machine->fakes);
	csperf_graph_init(&machine->graph, &graph_ops);
	csperf_deadline_us = 1;

	machine->dev = kunit_device_register(test, "csperf-fake");
	if (IS_ERR(machine->dev))
		return PTR_ERR(machine->dev);
	/* It is the CPU that writes a fake sink's memory. */
	machine->dev->dma_coherent = true;
	pm_runtime_no_callbacks(machine->dev);
	pm_runtime_enable(machine->dev);
	return kunit_add_action_or_reset(test, machine_exit, machine) ?:
	       dma_coerce_mask_and_coherent(machine->dev, DMA_BIT_MASK(64));
}

/* The memory is the device's, as the test's own would be freed before machine_exit(). */
static struct fake *fake_alloc(struct kunit *test, const struct csperf_desc *desc, const char *name)
{
	struct fake_machine *machine = test->priv;
	struct fake *fake = devm_kzalloc(machine->dev, sizeof(*fake), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, fake);
	fake->hw.dev = machine->dev;
	fake->node = csperf_node_alloc(&machine->graph, &fake->hw, desc);
	KUNIT_ASSERT_NOT_NULL(test, fake->node);
	fake->hw.node = fake->node;
	list_add_tail(&fake->link, &machine->fakes);
	KUNIT_ASSERT_EQ(test, dev_set_name(&fake->node->dev, "%s", name), 0);
	if (desc->sink)
		KUNIT_ASSERT_EQ(test, csperf_sink_create(fake->node), 0);
	return fake;
}

struct fake *fake_device(struct kunit *test, enum csperf_kind kind, const char *name)
{
	struct csperf_desc desc = {
		.kind = kind, .ops = &ops, .size = FAKE_SINK_SIZE, .align = 64
	};

	if (kind == CSPERF_FUNNEL || kind == CSPERF_REPLICATOR)
		desc.link = &link_ops;
	else if (kind != CSPERF_TPIU)
		desc.sink = &sink_ops;
	return fake_alloc(test, &desc, name);
}

struct fake *fake_static(struct kunit *test, enum csperf_kind kind, const char *name)
{
	return fake_alloc(test, &(struct csperf_desc) { .kind = kind, .ops = &static_ops }, name);
}

struct fake *fake_tracer(struct kunit *test, int cpu)
{
	struct csperf_desc desc = { CSPERF_TRACER, &ops, &source_ops, .cpu = cpu };
	char name[16];

	snprintf(name, sizeof(name), "etm%d", cpu);
	return fake_alloc(test, &desc, name);
}

void fake_wire(struct kunit *test, struct fake *from, unsigned int out, struct fake *to,
	       unsigned int in)
{
	char *ends = kunit_kzalloc(test, 2, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ends);
	KUNIT_ASSERT_EQ(test, csperf_ports_add(&from->node->out, out, ends, ends + 1), 0);
	KUNIT_ASSERT_EQ(test, csperf_ports_add(&to->node->in, in, ends + 1, ends), 0);
}

int fake_add(struct kunit *test, struct fake *fake)
{
	struct fake_machine *machine = test->priv;
	int ret;

	guard(mutex)(&machine->graph.lock);
	ret = csperf_graph_add(&machine->graph, fake->node, &machine->why);
	fake->present = !ret;
	return ret;
}

void fake_add_all(struct kunit *test)
{
	struct fake_machine *machine = test->priv;
	struct fake *fake;

	list_for_each_entry(fake, &machine->fakes, link)
		if (!fake->present)
			KUNIT_ASSERT_EQ(test, fake_add(test, fake), 0);
}

void fake_remove(struct kunit *test, struct fake *fake)
{
	struct fake_machine *machine = test->priv;

	guard(mutex)(&machine->graph.lock);
	csperf_paths_sever(&machine->graph, fake->node);
	if (fake->node->sink)
		csperf_sink_unmap_all(fake->node->sink);
	csperf_graph_remove(&machine->graph, fake->node);
	fake->present = false;
}

static void put_path(void *path)
{
	struct fake_machine *machine = kunit_get_current_test()->priv;

	guard(mutex)(&machine->graph.lock);
	csperf_path_put(&machine->graph, path);
}

struct csperf_path *fake_path(struct kunit *test, struct fake *tracer, struct fake *sink)
{
	struct fake_machine *machine = test->priv;
	struct csperf_path *path;

	mutex_lock(&machine->graph.lock);
	path = csperf_path_get(&machine->graph, tracer->node, sink ? sink->node : NULL,
			       &machine->why);
	mutex_unlock(&machine->graph.lock);
	if (!IS_ERR(path))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_path, path), 0);
	return path;
}

void fake_path_put(struct kunit *test, struct csperf_path *path)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, path);
	kunit_release_action(test, put_path, path);
}

const char *fake_journal(struct kunit *test)
{
	struct fake_machine *machine = test->priv;
	const char *copy = kunit_kstrdup_const(test, machine->journal, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, copy);
	machine->journal[0] = '\0';
	return copy;
}

void fake_expect_why(struct kunit *test, const struct csperf_why *why, const char *part)
{
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why->text, part), "'%s' lacks '%s'", why->text,
				  part);
}
