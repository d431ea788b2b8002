// SPDX-License-Identifier: GPL-2.0-only
/* Walks over the trace bus. They all end, as atb_connect() allows no cycle. */
#include <string.h>

#include "bus/atb.h"
#include "machine.h"
#include "source/etm.h"

static bool leads_to(const struct device *from, const struct device *to)
{
	if (!from || from == to)
		return from;
	return leads_to(from->outputs[0].to, to) || leads_to(from->outputs[1].to, to);
}

/* Returns false for a wire that no chip could have. */
bool atb_connect(struct device *from, unsigned int output, struct device *to, unsigned int input)
{
	unsigned int outputs = from->config.kind == DEV_REPLICATOR ? MAX_OUTPUTS : 1;
	struct wire *wire;

	if (output >= outputs || from->outputs[output].to || !to->ops->route || leads_to(to, from))
		return false;

	wire = &from->outputs[output];
	*wire = (struct wire){ .from = from, .to = to, .port = input, .next_input = to->inputs };
	to->inputs = wire;
	return true;
}

static unsigned int route_of(const struct wire *wire, uint8_t id)
{
	return wire->to ? wire->to->ops->route(wire->to, wire->port, id) : 0;
}

static bool is_stalled(const struct wire *wire, uint8_t id)
{
	unsigned int route = route_of(wire, id);

	if (route & (ROUTE_STALL | ROUTE_TAKE))
		return route & ROUTE_STALL;
	for (unsigned int i = 0; i < MAX_OUTPUTS; i++)
		if ((route & ROUTE_OUTPUT(i)) && is_stalled(&wire->to->outputs[i], id))
			return true;
	return false;
}

static bool deliver(const struct wire *wire, uint8_t id, const uint8_t *data, size_t len)
{
	unsigned int route = route_of(wire, id);
	bool taken = false;

	if (route & ROUTE_TAKE) {
		wire->to->ops->take(wire->to, id, data, len);
		return true;
	}
	for (unsigned int i = 0; i < MAX_OUTPUTS; i++)
		if (route & ROUTE_OUTPUT(i))
			taken |= deliver(&wire->to->outputs[i], id, data, len);
	return taken;
}

/* Sends up to ATB_BURST bytes, or returns false if the path is stalled. */
bool atb_send(struct device *from, uint8_t id, const uint8_t *data, size_t len)
{
	if (is_stalled(from->outputs, id))
		return false;
	if (!deliver(from->outputs, id, data, len))
		from->machine->dropped_bytes += len;
	return true;
}

void atb_set_stalled(struct device *dev, bool stalled)
{
	dev->machine->stalled += stalled - dev->stalled;
	dev->stalled = stalled;
}

/* Makes everything upstream of @dev give up the trace that it holds. */
void atb_flush(struct device *dev)
{
	for (struct wire *wire = dev->inputs; wire; wire = wire->next_input) {
		struct device *from = wire->from;

		if (dev->config.kind == DEV_FUNNEL && (route_of(wire, 0) & ROUTE_STALL))
			continue;
		/* A FIFO that does not run passes no request on. */
		if (from->config.kind == DEV_ETF &&
		    !(from->ops->route(from, 0, 0) & ROUTE_OUTPUT(0)))
			continue;
		atb_flush(from);
		if (from->ops->drain)
			from->ops->drain(from, true);
	}
}

static void retry_kind(struct machine *m, enum device_kind kind)
{
	for (struct device *dev = m->devices; dev && m->stalled; dev = dev->next)
		if (dev->stalled && dev->config.kind == kind)
			dev->ops->drain(dev, false);
}

/* Lets stalled devices try again, FIFOs first, to make room for the tracers. */
void atb_retry(struct machine *m)
{
	retry_kind(m, DEV_ETF);
	retry_kind(m, DEV_ETM);
}

static void note_id(struct device *sink, struct device *source, uint8_t id)
{
	struct device *other;

	if (sink->audit != sink->machine->audits)
		memset(sink->ids_seen, 0, sizeof(sink->ids_seen));
	sink->audit = sink->machine->audits;

	other = sink->ids_seen[id];
	if (other && other != source)
		device_object(sink, RULE_TRACE_ID, "%s and %s both send ID %#x", source->name,
			      other->name, id);
	sink->ids_seen[id] = source;
}

static bool reaches_sink(const struct wire *wire, struct device *source, uint8_t id,
			 unsigned int ends)
{
	unsigned int route = route_of(wire, id);
	bool found = route & ends;

	if (found)
		note_id(wire->to, source, id);
	for (unsigned int i = 0; i < MAX_OUTPUTS; i++)
		if (route & ROUTE_OUTPUT(i))
			found |= reaches_sink(&wire->to->outputs[i], source, id, ends);
	return found;
}

/*
 * Checks that each enabled tracer reaches a sink, under an ID of its own there.
 * Unless it is @starting, it may go on while its sink is between buffers, which
 * only loses trace.
 */
void atb_audit(struct machine *m, const struct device *starting)
{
	m->audits++;
	for (struct device *dev = m->devices; dev; dev = dev->next)
		if (dev->config.kind == DEV_ETM && dev->enabled && !to_etm(dev)->into_trbe &&
		    !reaches_sink(dev->outputs, dev, to_etm(dev)->id,
				  dev == starting ? ROUTE_SINK : ROUTE_SINK | ROUTE_PAUSED))
			device_object(dev, RULE_ORDER, "enabled with no path to an enabled sink");
}
