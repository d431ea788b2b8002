// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading a device's ports from ACPI, as Arm's DEN 0067 describes them.
 *
 * _DSD is a list of pairs of a UUID and a package. One package is { revision,
 * count, graph... }, a graph is { ID, UUID, count, link... }, and a link is
 * { own port, remote port, remote device, direction }.
 */
#include <linux/acpi.h>

#include "fw.h"

#define FIRST_GRAPH	2
#define FIRST_LINK	3

/* A port has no object of its own, so an address inside its device's stands for it. */
#define MAX_PORTS	(sizeof(struct acpi_device) / 2)

static const guid_t graphs_guid =
	GUID_INIT(0xab02a46b, 0x74c7, 0x45a2, 0xbd, 0x68, 0xf7, 0xd3, 0x44, 0xef, 0x21, 0x53);
static const guid_t coresight_guid =
	GUID_INIT(0x3ecbc8b6, 0x1d0e, 0x4fb3, 0x81, 0x07, 0xe6, 0x27, 0xf8, 0x05, 0xc6, 0xcd);

struct link {
	u64 port;
	u64 remote_port;
	struct acpi_device *remote;
	bool out;
};

DEFINE_FREE(acpi_object, union acpi_object *, ACPI_FREE(_T))

/* An element of a package, or NULL if there is none of that type. */
static const union acpi_object *element(const union acpi_object *package, u32 index,
					acpi_object_type type)
{
	if (!package || index >= package->package.count ||
	    package->package.elements[index].type != type)
		return NULL;

	return &package->package.elements[index];
}

static bool has_guid(const union acpi_object *package, u32 index, const guid_t *guid)
{
	const union acpi_object *buffer = element(package, index, ACPI_TYPE_BUFFER);

	return buffer && buffer->buffer.length == sizeof(*guid) &&
	       guid_equal((const guid_t *)buffer->buffer.pointer, guid);
}

static union acpi_object *evaluate_dsd(struct acpi_device *adev)
{
	struct acpi_buffer result = { ACPI_ALLOCATE_BUFFER };

	if (ACPI_FAILURE(acpi_evaluate_object_typed(adev->handle, "_DSD", NULL, &result,
						    ACPI_TYPE_PACKAGE)))
		return NULL;

	return result.pointer;
}

static const union acpi_object *find_graph(const union acpi_object *dsd)
{
	for (u32 i = 0; dsd && i < dsd->package.count; i += 2) {
		const union acpi_object *graphs = element(dsd, i + 1, ACPI_TYPE_PACKAGE);
		const union acpi_object *revision = element(graphs, 0, ACPI_TYPE_INTEGER);

		if (!has_guid(dsd, i, &graphs_guid) || !revision || revision->integer.value)
			continue;
		for (u32 n = FIRST_GRAPH; n < graphs->package.count; n++)
			if (has_guid(element(graphs, n, ACPI_TYPE_PACKAGE), 1, &coresight_guid))
				return &graphs->package.elements[n];
	}

	return NULL;
}

/* Returns what is wrong with the link, or NULL. */
static const char *parse_link(const union acpi_object *graph, u32 index, struct link *link)
{
	const union acpi_object *fields = element(graph, index, ACPI_TYPE_PACKAGE);
	const union acpi_object *port = element(fields, 0, ACPI_TYPE_INTEGER);
	const union acpi_object *remote_port = element(fields, 1, ACPI_TYPE_INTEGER);
	const union acpi_object *remote = element(fields, 2, ACPI_TYPE_LOCAL_REFERENCE);
	const union acpi_object *direction = element(fields, 3, ACPI_TYPE_INTEGER);

	if (!port || !remote_port || !direction || direction->integer.value > 1)
		return "is not two ports, a device and a direction";

	*link = (struct link) {
		.port = port->integer.value,
		.remote_port = remote_port->integer.value,
		.remote = remote ? acpi_fetch_acpi_dev(remote->reference.handle) : NULL,
		.out = direction->integer.value,
	};
	if (!link->remote)
		return "names no device";

	return max(link->port, link->remote_port) < MAX_PORTS ? NULL : "has a port out of range";
}

/*
 * Finds the same link in the table of the device at its other end. Port numbers
 * are often wrong in one of the two tables, so they only choose among several.
 */
static bool find_other_end(struct acpi_device *adev, const struct link *link, struct link *end)
{
	union acpi_object *dsd __free(acpi_object) = evaluate_dsd(link->remote);
	const union acpi_object *graph = find_graph(dsd);
	struct link back;
	int best = -1;

	for (u32 i = FIRST_LINK; graph && i < graph->package.count; i++) {
		int score;

		if (parse_link(graph, i, &back) || back.remote != adev || back.out == link->out)
			continue;
		score = (back.port == link->remote_port) + (back.remote_port == link->port);
		if (score > best) {
			best = score;
			*end = back;
		}
	}

	return best >= 0;
}

/* Stands for one end of the link that leaves @sender by @port. */
static const void *end_handle(const struct acpi_device *sender, u64 port, bool out)
{
	return (const char *)sender + 2 * port + out;
}

/*
 * Where the two tables disagree, the sender's counts: it is the only one that the
 * in-tree drivers read, so it is the one that firmware was tested with.
 */
static int add_link(struct csperf_node *node, struct acpi_device *adev, const struct link *link)
{
	const struct acpi_device *sender = link->out ? adev : link->remote;
	struct device *dev = node->hw->dev;
	struct link end = { .port = link->remote_port, .remote_port = link->port };
	u64 nr, sender_port;
	bool mutual;

	if (link->out && node->desc.kind == CSPERF_ETR &&
	    (!acpi_dev_hid_match(link->remote, CSPERF_CATU_HID) || !link->remote->status.present))
		return 0;

	mutual = find_other_end(adev, link, &end);
	sender_port = link->out ? link->port : end.port;
	nr = link->out ? link->port : end.remote_port;
	if (csperf_fw_port_limit(&node->desc, link->out) == 1)
		nr = 0;
	if (!link->out && (end.port != link->remote_port || end.remote_port != link->port))
		dev_notice(dev, "%pfw: the tables disagree on the ports of its link from %s; using input %llu\n",
			   dev_fwnode(dev), acpi_device_bid(link->remote), nr);

	return csperf_fw_add_port(node, link->out, nr, end_handle(sender, sender_port, link->out),
				  end_handle(sender, sender_port, !link->out), mutual);
}

int csperf_acpi_read_side(struct csperf_node *node, bool out)
{
	struct device *dev = node->hw->dev;
	struct acpi_device *adev = ACPI_COMPANION(dev);
	union acpi_object *dsd __free(acpi_object) = evaluate_dsd(adev);
	const union acpi_object *graph = find_graph(dsd);
	/* A tracer has only its outputs read, and the others their inputs first. */
	bool first_pass = out == (node->desc.kind == CSPERF_TRACER);
	int ret = 0;

	/* A tracer may have no more than its CPU's own sink. */
	if (!graph && first_pass && !out)
		dev_err(dev, "%pfw: it has no ports: _DSD lacks a CoreSight graph\n",
			dev_fwnode(dev));

	for (u32 i = FIRST_LINK; graph && i < graph->package.count && !ret; i++) {
		struct link link;
		const char *problem = parse_link(graph, i, &link);

		if (!problem && link.out == out)
			ret = add_link(node, adev, &link);
		else if (problem && first_pass)
			dev_err(dev, "%pfw: link %u refused: it %s\n", dev_fwnode(dev),
				i - FIRST_LINK, problem);
	}

	return ret;
}
