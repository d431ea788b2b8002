// SPDX-License-Identifier: GPL-2.0-only
/* What an ETM's registers ask for, read as it is enabled. */
#include "machine.h"
#include "source/etm.h"

#define GROUP_COUNTERS		2
#define CNTCTLR_SELF_RELOAD	BIT(16)
#define CNTCTLR_CHAINED		BIT(17)
#define RSCTLR_INVERT		BIT(20)
#define RSCTLR_INVERT_PAIR	BIT(21)
#define BBCTLR_INCLUDE		BIT(8)
#define LAST_TRACE_ID		0x6f

/* A register has no known value from power-up until it is written. */
static uint32_t programmed(struct etm *etm, unsigned int offset)
{
	if (!etm->written[offset / 4])
		device_object(&etm->dev, RULE_CONFIG,
			      "enabled with register %#05x not written since power-up", offset);
	return reg_get(&etm->dev, offset);
}

static unsigned int traced_els(uint32_t excluded)
{
	return ~excluded & 7;
}

static void read_comparator(struct etm *etm, struct viewinst *view, unsigned int n)
{
	uint32_t type = programmed(etm, TRCACATR(n));

	if (bits(type, 3, 0))
		device_object(&etm->dev, RULE_UNMODELLED, "a comparator of data or context");
	view->comparators[n].address = (uint64_t)programmed(etm, TRCACVR(n) + 4) << 32 |
				       programmed(etm, TRCACVR(n));
	view->comparators[n].els = traced_els(bits(type, 14, 12));
}

static void read_comparators(struct etm *etm, struct trace_config *config)
{
	struct viewinst *view = &config->view;
	struct device *dev = &etm->dev;
	unsigned int pairs = view->include | view->exclude | config->broadcast_pairs;
	uint64_t last_point = 0;

	for (unsigned int n = 0; n < COMPARATORS; n++) {
		bool in_pair = pairs & BIT(n / 2), is_point = (view->start | view->stop) & BIT(n);

		if (in_pair || is_point)
			read_comparator(etm, view, n);
		if (is_point && view->comparators[n].address < last_point)
			device_object(dev, RULE_CONFIG, "start and stop addresses do not ascend");
		if (is_point)
			last_point = view->comparators[n].address;
		if (in_pair && reg_get(dev, TRCACATR(n)) != reg_get(dev, TRCACATR(n ^ 1)))
			device_object(dev, RULE_CONFIG, "the ends of a range differ in type");
	}
}

/* A selection among @count things, of which the register field could name more. */
static unsigned int selection(struct etm *etm, uint32_t field, unsigned int count)
{
	if (field >> count)
		device_object(&etm->dev, RULE_CONFIG, "a comparator is selected but absent");
	return bits(field, count - 1, 0);
}

static void read_viewinst(struct etm *etm, struct viewinst *view)
{
	uint32_t control = programmed(etm, TRCVICTLR);
	uint32_t ranges = programmed(etm, TRCVIIECTLR);
	uint32_t points = programmed(etm, TRCVISSCTLR);

	view->els = traced_els(bits(control, 22, 20));
	view->started = control & VICTLR_STARTED;
	view->include = selection(etm, bits(ranges, 7, 0), ADDRESS_PAIRS);
	view->exclude = selection(etm, bits(ranges, 23, 16), ADDRESS_PAIRS);
	view->start = selection(etm, bits(points, 15, 0), COMPARATORS);
	view->stop = selection(etm, bits(points, 31, 16), COMPARATORS);
}

static void read_selector(struct etm *etm, struct resources *r, unsigned int n)
{
	uint32_t control = programmed(etm, TRCRSCTLR(n));
	unsigned int select = bits(control, 15, 0);

	if (select && (bits(control, 19, 16) != GROUP_COUNTERS || select >> MAX_COUNTERS))
		device_object(&etm->dev, RULE_UNMODELLED, "a resource other than a counter");
	else if (select >> etm_counters(&etm->dev))
		device_object(&etm->dev, RULE_CONFIG, "a counter is selected but absent");
	r->selectors[n] = (struct selector){
		select, control & RSCTLR_INVERT, control & RSCTLR_INVERT_PAIR
	};
}

/* Reads the selectors of an event, and returns the event. */
static uint8_t read_event(struct etm *etm, struct resources *r, unsigned int event)
{
	bool pair = event & EVENT_PAIR;
	unsigned int first = pair ? 2 * (event & ~EVENT_PAIR) : event;

	if (first >= ETM_SELECTORS || (pair && !first)) {
		device_object(&etm->dev, RULE_CONFIG, "event %#x has no selector", event);
		return EVENT_FALSE;
	}
	for (unsigned int n = first; n > EVENT_TRUE && n <= first + pair; n++)
		read_selector(etm, r, n);
	return event;
}

static void read_counters(struct etm *etm, struct resources *r)
{
	r->counter_count = etm_counters(&etm->dev);
	for (unsigned int n = 0; n < r->counter_count; n++) {
		uint32_t control = programmed(etm, TRCCNTCTLR(n));

		if (control & CNTCTLR_CHAINED)
			device_object(&etm->dev, RULE_UNMODELLED, "a chained counter");
		r->counters[n] = (struct counter){
			.value = programmed(etm, TRCCNTVR(n)),
			.reload = programmed(etm, TRCCNTRLDVR(n)),
			.count_event = read_event(etm, r, bits(control, 7, 0)),
			.reload_event = read_event(etm, r, bits(control, 15, 8)),
			.self_reload = control & CNTCTLR_SELF_RELOAD,
		};
	}
}

/* The cycles from one @event to the next, if it is simply every so many. Else 0. */
static unsigned int period_of(struct etm *etm, unsigned int event)
{
	if (event <= EVENT_TRUE)
		return event;
	for (unsigned int n = 0; n < etm_counters(&etm->dev) && event < ETM_SELECTORS; n++)
		if (programmed(etm, TRCRSCTLR(event)) == (GROUP_COUNTERS << 16 | BIT(n)) &&
		    programmed(etm, TRCCNTCTLR(n)) == (CNTCTLR_SELF_RELOAD | EVENT_TRUE))
			return bits(programmed(etm, TRCCNTRLDVR(n)), 15, 0) + 1;
	return 0;
}

/* Following the counters is slow if one is short, so one that only paces timestamps is not. */
static void read_resources(struct etm *etm, struct trace_config *config)
{
	struct resources *r = &config->resources;

	r->view_event = read_event(etm, r, bits(programmed(etm, TRCVICTLR), 7, 0));
	if (config->timestamps)
		r->timestamp_event = read_event(etm, r, bits(programmed(etm, TRCTSCTLR), 7, 0));
	if (r->view_event <= EVENT_TRUE)
		config->timestamp_period = period_of(etm, r->timestamp_event);
	if (config->timestamp_period)
		r->timestamp_event = EVENT_FALSE;
	if (r->view_event > EVENT_TRUE || r->timestamp_event > EVENT_TRUE)
		read_counters(etm, r);
}

static unsigned int cycle_threshold(struct etm *etm)
{
	unsigned int threshold = bits(programmed(etm, TRCCCCTLR), 11, 0);
	unsigned int least = bits(reg_get(&etm->dev, TRCIDR(3)), 11, 0);

	if (threshold >= least)
		return threshold;
	device_object(&etm->dev, RULE_CONFIG, "cycle threshold %u is below %u", threshold, least);
	return least;
}

static unsigned int sync_period(struct etm *etm)
{
	unsigned int order = bits(programmed(etm, TRCSYNCPR), 4, 0);

	if (order >= 8 && order <= 20)
		return BIT(order);
	if (order)
		device_object(&etm->dev, RULE_CONFIG, "sync period %u is reserved", order);
	return 0;
}

static uint32_t read_configr(struct etm *etm)
{
	uint32_t present = CONFIGR_RES1 | CONFIGR_CONTEXT_ID | CONFIGR_VMID | CONFIGR_TIMESTAMPS;
	uint32_t asked = programmed(etm, TRCCONFIGR);

	if (!etm->dev.config.basic)
		present |= CONFIGR_BROADCAST | CONFIGR_CYCLES | CONFIGR_RETURN_STACK;
	if (bits(reg_get(&etm->dev, TRCIDR(2)), 30, 29))
		present |= CONFIGR_VMID_FROM_EL2;
	if (asked & ~present)
		device_object(&etm->dev, RULE_CONFIG, "TRCCONFIGR asks for absent options %#x",
			      asked & ~present);
	return asked & present;
}

/* A kernel at EL2 keeps its ID in CONTEXTIDR_EL2, which only the VMID can show. */
static struct context_layout context_layout(struct etm *etm, uint32_t asked)
{
	uint32_t idr2 = reg_get(&etm->dev, TRCIDR(2));
	struct context_layout layout = {
		.vmid_bytes = asked & CONFIGR_VMID ? bits(idr2, 14, 10) : 0,
		.id_bytes = asked & CONFIGR_CONTEXT_ID ? 4 : 0,
	};

	layout.in_vmid = layout.vmid_bytes && etm->dev.machine->kernel_el == 2 &&
			 ((asked & CONFIGR_VMID_FROM_EL2) || etm_is_ete(&etm->dev));
	layout.in_id = layout.id_bytes && etm->dev.machine->kernel_el == 1;
	return layout;
}

void etm_read_config(struct etm *etm, struct trace_config *config)
{
	uint32_t asked = read_configr(etm);

	etm->id = bits(programmed(etm, TRCTRACEIDR), 6, 0);
	if (!etm->into_trbe && (!etm->id || etm->id > LAST_TRACE_ID))
		device_object(&etm->dev, RULE_TRACE_ID, "ID %#x is reserved", etm->id);
	if (programmed(etm, TRCEVENTCTL1R) & (BIT(11) | 0xf))
		device_object(&etm->dev, RULE_UNMODELLED, "event packets or triggers");

	config->layout = context_layout(etm, asked);
	config->return_stack = asked & CONFIGR_RETURN_STACK;
	config->sync_period = sync_period(etm);
	if (asked & CONFIGR_CYCLES)
		config->cycle_threshold = cycle_threshold(etm);
	config->timestamps = asked & CONFIGR_TIMESTAMPS;
	read_resources(etm, config);
	if (asked & CONFIGR_BROADCAST) {
		uint32_t control = programmed(etm, TRCBBCTLR);

		config->broadcast = true;
		config->broadcast_inside = control & BBCTLR_INCLUDE;
		config->broadcast_pairs = selection(etm, bits(control, 7, 0), ADDRESS_PAIRS);
	}
	read_viewinst(etm, &config->view);
	read_comparators(etm, config);
}
