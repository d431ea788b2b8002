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

static int fake_start(struct csperf_hw *hw, const struct csperf_window *window)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->open && !fake->capturing, "started out of turn");
	fake->capturing = !fake->start_error;
	fake->window = *window;
	fake->written = 0;
	return fake->start_error;
}

static int fake_stop(struct csperf_hw *hw, struct csperf_window *window)
{
	struct fake *fake = to_fake(hw);

	require(fake, fake->capturing, "stopped twice");
	fake->capturing = false;
	window->next = fake->written % window->size;
	window->wrapped = fake->written >= window->size;
	return fake->stop_error;
}

static size_t fake_level(struct csperf_hw *hw)
{
	return min(to_fake(hw)->written, to_fake(hw)->window.size);
}

void fake_receive(struct fake *sink, const u8 *bytes, size_t size)
{
	u8 *memory = sink->window.data;

	for (size_t i = 0; i < size && sink->capturing; i++)
		memory[sink->written++ % sink->window.size] = bytes[i];
}

static const struct csperf_ops plain_ops = {
	.open = fake_open,
	.close = fake_close,
};

static const struct csperf_ops link_ops = {
	.open = fake_open,
	.close = fake_close,
	.steer = fake_steer,
};

static const struct csperf_ops sink_ops = {
	.open = fake_open,
	.close = fake_close,
	.start = fake_start,
	.stop = fake_stop,
	.level = fake_level,
};

static const struct csperf_ops static_ops;

static void fake_sync_cpu(int cpu)
{
	note("sync", "");
}

static void machine_exit(void *data)
{
	struct fake_machine *machine = data;
	struct kunit *test = machine->test;
	struct fake *fake;

	KUNIT_EXPECT_TRUE(test, list_empty(&machine->graph.routes));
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
	csperf_graph_init(&machine->graph, fake_sync_cpu);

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
	list_add_tail(&fake->link, &machine->fakes);
	KUNIT_ASSERT_EQ(test, dev_set_name(&fake->node->dev, "%s", name), 0);
	return fake;
}

struct fake *fake_device(struct kunit *test, enum csperf_kind kind, const char *name)
{
	struct csperf_desc desc = { .kind = kind, .ops = &sink_ops, .size = FAKE_SINK_SIZE };

	if (kind == CSPERF_FUNNEL || kind == CSPERF_REPLICATOR)
		desc.ops = &link_ops;
	else if (kind == CSPERF_TPIU)
		desc.ops = &plain_ops;
	return fake_alloc(test, &desc, name);
}

struct fake *fake_static(struct kunit *test, enum csperf_kind kind, const char *name)
{
	return fake_alloc(test, &(struct csperf_desc) { .kind = kind, .ops = &static_ops }, name);
}

struct fake *fake_tracer(struct kunit *test, int cpu)
{
	struct csperf_desc desc = { .kind = CSPERF_TRACER, .ops = &plain_ops, .cpu = cpu };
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
	csperf_routes_sever(&machine->graph, fake->node);
	if (fake->node->sink)
		csperf_sink_unmap_all(fake->node->sink);
	csperf_graph_remove(&machine->graph, fake->node);
	fake->present = false;
}

static void put_route(void *route)
{
	struct fake_machine *machine = kunit_get_current_test()->priv;

	guard(mutex)(&machine->graph.lock);
	csperf_route_put(&machine->graph, route);
}

struct csperf_route *fake_route(struct kunit *test, struct fake *tracer, struct fake *sink)
{
	struct fake_machine *machine = test->priv;
	struct csperf_route *route;

	mutex_lock(&machine->graph.lock);
	route = csperf_route_get(&machine->graph, tracer->node, sink ? sink->node : NULL,
				 &machine->why);
	mutex_unlock(&machine->graph.lock);
	if (!IS_ERR(route))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_route, route), 0);
	return route;
}

void fake_route_put(struct kunit *test, struct csperf_route *route)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, route);
	kunit_release_action(test, put_route, route);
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
