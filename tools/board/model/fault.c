// SPDX-License-Identifier: GPL-2.0-only
/* Decides when a fault is active. Each device decides what that does to it. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "fault.h"
#include "machine.h"

#define ANY_TMC		(BIT(DEV_ETB) | BIT(DEV_ETF) | BIT(DEV_ETR))
#define ANY_DEVICE	(BIT(DEV_KINDS) - 1)

struct fault {
	struct fault *next;
	struct device *dev;
	enum fault_kind kind;
	uint64_t after, times;	/* 0: no such limit */
	char file[PATH_MAX];
};

static const struct {
	const char *name;
	unsigned int devices;
	bool prevents_enable;
} kinds[FAULT_KINDS] = {
	[FAULT_NEVER_IDLE] = { "never-idle", BIT(DEV_ETM), false },
	[FAULT_OVERFLOW] = { "overflow", BIT(DEV_ETM), false },
	[FAULT_LATE_CPU] = { "late-cpu", BIT(DEV_ETM), false },
	[FAULT_FLUSH_HANG] = { "flush-hang", ANY_TMC | BIT(DEV_TPIU), false },
	[FAULT_SLOW_FLUSH] = { "slow-flush", ANY_TMC, false },
	[FAULT_MEM_ERROR] = { "mem-error", BIT(DEV_ETR) | BIT(DEV_TRBE), false },
	[FAULT_BAD_RWP] = { "bad-rwp", ANY_TMC, false },
	[FAULT_ZEROS] = { "zeros", ANY_DEVICE, false },
	[FAULT_ONES] = { "ones", ANY_DEVICE, false },
	[FAULT_FUSED] = { "fused", BIT(DEV_ETM) | BIT(DEV_ETR), true },
	[FAULT_CLAIMED] = { "claimed", ANY_DEVICE, true },
	[FAULT_WIDE_FILTER] = { "wide-filter", BIT(DEV_ETM), false },
	[FAULT_LATE_IRQ] = { "late-irq", BIT(DEV_TRBE), false },
	[FAULT_HELD_IRQ] = { "held-irq", BIT(DEV_TRBE), false },
};

static bool is_due(const struct fault *fault)
{
	const struct device *dev = fault->dev;
	uint64_t enable = dev->enables;

	/* These must be in place before the enable that they are to hit. */
	if (kinds[fault->kind].prevents_enable && !dev->enabled)
		enable++;
	if ((fault->after || fault->times) && enable <= fault->after)
		return false;
	if (fault->times && enable - fault->after > fault->times)
		return false;
	return !fault->file[0] || !access(fault->file, F_OK);
}

void fault_update(struct device *dev)
{
	unsigned int active = 0;

	for (struct fault *fault = dev->machine->faults; fault; fault = fault->next)
		if (fault->dev == dev && is_due(fault))
			active |= BIT(fault->kind);

	if (active != dev->faults) {
		dev->faults = active;
		device_refresh(dev);
	}
}

void fault_update_all(struct machine *m)
{
	for (struct fault *fault = m->faults; fault; fault = fault->next)
		fault_update(fault->dev);
}

static const char *parse_count(const char *text, uint64_t *count)
{
	char *end;

	errno = 0;
	*count = strtoull(text, &end, 10);
	return !isdigit((unsigned char)*text) || *end || errno ? "a count is not a number" : NULL;
}

static const char *parse_option(struct fault *fault, const char *option, const char *dir)
{
	const char *value = strchr(option, '=');
	int len;

	if (!value || !value[1])
		return "an option has no value";
	value++;
	if (!strncmp(option, "after=", 6))
		return parse_count(value, &fault->after);
	if (!strncmp(option, "times=", 6)) {
		if (kinds[fault->kind].prevents_enable)
			return "this fault prevents the enables that times= counts; use while=";
		if (parse_count(value, &fault->times) || !fault->times)
			return "times= needs a number above 0";
		return NULL;
	}
	if (strncmp(option, "while=", 6) != 0)
		return "unknown option; there are after=, times= and while=";
	if (!dir && *value != '/')
		return "while= needs a shared directory";
	len = snprintf(fault->file, sizeof(fault->file), "%s/%s", *value == '/' ? "" : dir, value);
	return len >= (int)sizeof(fault->file) ? "the file's name is too long" : NULL;
}

static bool can_have(const struct device *dev, enum fault_kind kind)
{
	if (!(kinds[kind].devices & BIT(dev->config.kind)))
		return false;
	/* Without a frame there is no bus to fail, and only a tracer has claim tags. */
	return dev->frame || kinds[kind].devices != ANY_DEVICE ||
	       (kind == FAULT_CLAIMED && dev->config.kind == DEV_ETM);
}

static const char *parse(struct machine *m, struct fault *fault, char *spec, const char *dir)
{
	const char *kind = strsep(&spec, ":");
	const char *device = strsep(&spec, ":");
	const char *error = NULL;

	while (strcmp(kind, kinds[fault->kind].name) != 0)
		if (++fault->kind == FAULT_KINDS)
			return "unknown kind of fault";
	if (!device)
		return "expected KIND:DEVICE";
	fault->dev = machine_find(m, device);
	if (!fault->dev)
		return "the board has no such device";
	if (!can_have(fault->dev, fault->kind))
		return "this kind of device cannot have this fault";
	while (spec && !error)
		error = parse_option(fault, strsep(&spec, ":"), dir);
	return error;
}

const char *fault_add(struct machine *m, const char *spec, const char *dir)
{
	struct fault *fault = must(calloc(1, sizeof(*fault)));
	char *copy = must(strdup(spec));
	const char *error = parse(m, fault, copy, dir);

	free(copy);
	if (error) {
		free(fault);
		return error;
	}
	fault->next = m->faults;
	m->faults = fault;
	fault_update(fault->dev);
	return NULL;
}

void fault_free_all(struct machine *m)
{
	while (m->faults) {
		struct fault *fault = m->faults;

		m->faults = fault->next;
		free(fault);
	}
}
