// SPDX-License-Identifier: GPL-2.0-only
/*
 * The terms of an event: how sysfs offers them, which are refused, and what they
 * mean to the registers. They lie where the in-tree driver has them, for the sake
 * of programs that fill in the attribute themselves.
 */
#include <linux/bitfield.h>
#include <linux/device.h>
#include <linux/pid_namespace.h>
#include <linux/sysfs.h>

#include <asm/sysreg.h>

#include "spe.h"

#define INTERVAL_UNIT	BIT(PMSIRR_EL1_INTERVAL_SHIFT)

enum term {
	TS_ENABLE,
	PA_ENABLE,
	PCT_ENABLE,
	JITTER,
	BRANCH_FILTER,
	LOAD_FILTER,
	STORE_FILTER,
	DISCARD,
	EVENT_FILTER,
	MIN_LATENCY,
	INV_EVENT_FILTER,
	NR_TERMS
};

/**
 * struct term_format - a file in format/
 * @attr: the file
 * @word: 0 for config, 1 for config1 and so on
 * @mask: the term's bits there
 * @needs: the bit of PMSIDR_EL1 that says that the hardware has it, if any
 */
struct term_format {
	struct device_attribute attr;
	unsigned int word;
	u64 mask;
	u64 needs;
};

static ssize_t term_show(struct device *dev, struct device_attribute *attr, char *text)
{
	static const char * const words[] = { "config", "config1", "config2", "config3" };
	const struct term_format *term = container_of(attr, struct term_format, attr);
	unsigned long low = __ffs(term->mask), high = __fls(term->mask);

	if (low == high)
		return sysfs_emit(text, "%s:%lu\n", words[term->word], low);

	return sysfs_emit(text, "%s:%lu-%lu\n", words[term->word], low, high);
}

#define TERM(name, ...)	{ __ATTR(name, 0444, term_show, NULL), __VA_ARGS__ }

static struct term_format terms[NR_TERMS] = {
	[TS_ENABLE]		= TERM(ts_enable, 0, BIT_ULL(0)),
	[PA_ENABLE]		= TERM(pa_enable, 0, BIT_ULL(1)),
	[PCT_ENABLE]		= TERM(pct_enable, 0, BIT_ULL(2)),
	[JITTER]		= TERM(jitter, 0, BIT_ULL(16)),
	[BRANCH_FILTER]		= TERM(branch_filter, 0, BIT_ULL(32), PMSIDR_EL1_FT),
	[LOAD_FILTER]		= TERM(load_filter, 0, BIT_ULL(33), PMSIDR_EL1_FT),
	[STORE_FILTER]		= TERM(store_filter, 0, BIT_ULL(34), PMSIDR_EL1_FT),
	[DISCARD]		= TERM(discard, 0, BIT_ULL(35)),
	[EVENT_FILTER]		= TERM(event_filter, 1, U64_MAX, PMSIDR_EL1_FE),
	[MIN_LATENCY]		= TERM(min_latency, 2, GENMASK_ULL(11, 0), PMSIDR_EL1_FL),
	[INV_EVENT_FILTER]	= TERM(inv_event_filter, 3, U64_MAX, PMSIDR_EL1_FnE),
};

static __always_inline u64 term_value(const struct perf_event *event, enum term term)
{
	const struct perf_event_attr *attr = &event->attr;
	const u64 words[] = { attr->config, attr->config1, attr->config2, attr->config3 };

	return (words[terms[term].word] & terms[term].mask) >> __ffs(terms[term].mask);
}

static bool spe_has(const struct spe *spe, enum term term)
{
	if (term == DISCARD)
		return spe->version >= SPE_VERSION_1_2;

	return (spe->pmsidr & terms[term].needs) == terms[term].needs;
}

/* perf shows only the error's number, so the cause goes to the log. */
#define refuse(spe, error, ...) ({ dev_info_ratelimited((spe)->dev, __VA_ARGS__); (error); })

static int check_terms(const struct spe *spe, const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 rest[] = { attr->config, attr->config1, attr->config2, attr->config3 };
	u64 events = term_value(event, EVENT_FILTER) | term_value(event, INV_EVENT_FILTER);

	for (enum term term = 0; term < NR_TERMS; term++) {
		if (term_value(event, term) && !spe_has(spe, term))
			return refuse(spe, -EOPNOTSUPP, "these CPUs have no %s\n",
				      terms[term].attr.attr.name);
		rest[terms[term].word] &= ~terms[term].mask;
	}
	if (rest[0] || rest[2])
		return refuse(spe, -EINVAL, "bits %#llx of %s belong to no term\n",
			      rest[0] ?: rest[2], rest[0] ? "config" : "config2");
	if (events & ~spe->events)
		return refuse(spe, -EOPNOTSUPP,
			      "cannot filter on events %#llx; caps/event_filter has those that work\n",
			      events & ~spe->events);

	return 0;
}

static int check_attr(const struct spe *spe, struct perf_event *event)
{
	if (event->attr.freq)
		return refuse(spe, -EINVAL,
			      "cannot sample by frequency; give a period, as with -c\n");
	if (event->attr.exclude_idle)
		return refuse(spe, -EOPNOTSUPP, "cannot leave out the idle task\n");
	if ((term_value(event, PA_ENABLE) || term_value(event, PCT_ENABLE)) &&
	    csperf_allow_kernel(&event->attr))
		return refuse(spe, -EACCES,
			      "pa_enable and pct_enable need the right to profile the kernel\n");

	return 0;
}

/* A context packet holds a PID of the root namespace, which not everybody may learn. */
static bool may_see_context(struct perf_event *event)
{
	return IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR) &&
	       task_active_pid_ns(current) == &init_pid_ns && !csperf_allow_kernel(&event->attr);
}

static u64 event_pmscr(struct perf_event *event)
{
	return FIELD_PREP(PMSCR_EL1_E0SPE, !event->attr.exclude_user) |
	       FIELD_PREP(PMSCR_EL1_E1SPE, !event->attr.exclude_kernel) |
	       FIELD_PREP(PMSCR_EL1_CX, may_see_context(event)) |
	       FIELD_PREP(PMSCR_EL1_PA, term_value(event, PA_ENABLE)) |
	       FIELD_PREP(PMSCR_EL1_TS, term_value(event, TS_ENABLE)) |
	       FIELD_PREP(PMSCR_EL1_PCT, term_value(event, PCT_ENABLE));
}

static u64 event_pmsfcr(const struct perf_event *event)
{
	u64 types = FIELD_PREP(PMSFCR_EL1_B, term_value(event, BRANCH_FILTER)) |
		    FIELD_PREP(PMSFCR_EL1_LD, term_value(event, LOAD_FILTER)) |
		    FIELD_PREP(PMSFCR_EL1_ST, term_value(event, STORE_FILTER));

	return types | FIELD_PREP(PMSFCR_EL1_FT, !!types) |
	       FIELD_PREP(PMSFCR_EL1_FE, !!term_value(event, EVENT_FILTER)) |
	       FIELD_PREP(PMSFCR_EL1_FnE, !!term_value(event, INV_EVENT_FILTER)) |
	       FIELD_PREP(PMSFCR_EL1_FL, !!term_value(event, MIN_LATENCY));
}

/*
 * Leaves PMSCR_EL1 in hw.config and PMSFCR_EL1 in hw.config_base. While the
 * event is stopped, hw.period_left holds PMSICR_EL1.
 */
int spe_event_init(struct perf_event *event)
{
	struct spe *spe = to_spe(event->pmu);
	int ret;

	/* perf tries each arm_spe PMU on each CPU, so this is no news. */
	if (event->attr.type != event->pmu->type ||
	    (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &spe->cpus)))
		return -ENOENT;

	/* The rights that count are those of whoever opened the first event. */
	if (event->parent) {
		event->hw.config = event->parent->hw.config;
	} else {
		ret = check_terms(spe, event) ?: check_attr(spe, event);
		if (ret)
			return ret;
		event->hw.config = event_pmscr(event);
	}
	event->hw.config_base = event_pmsfcr(event);
	event->hw.state = PERF_HES_STOPPED;
	local64_set(&event->hw.period_left, 0);

	return 0;
}

bool spe_event_discards(const struct perf_event *event)
{
	return term_value(event, DISCARD);
}

/* Writes the filters and the interval. Profiling is off. */
void spe_event_program(const struct perf_event *event)
{
	u64 period = clamp_t(u64, event->hw.sample_period, INTERVAL_UNIT, PMSIRR_EL1_INTERVAL);
	u64 filters = event->hw.config_base;

	write_sysreg_s(filters, SYS_PMSFCR_EL1);
	if (filters & PMSFCR_EL1_FE)
		write_sysreg_s(term_value(event, EVENT_FILTER), SYS_PMSEVFR_EL1);
	if (filters & PMSFCR_EL1_FnE)
		write_sysreg_s(term_value(event, INV_EVENT_FILTER), SYS_PMSNEVFR_EL1);
	if (filters & PMSFCR_EL1_FL)
		write_sysreg_s(term_value(event, MIN_LATENCY), SYS_PMSLATFR_EL1);
	write_sysreg_s((period & PMSIRR_EL1_INTERVAL) |
		       FIELD_PREP(PMSIRR_EL1_RND, term_value(event, JITTER)), SYS_PMSIRR_EL1);
}

static struct spe *dev_spe(struct device *dev)
{
	return to_spe(dev_get_drvdata(dev));
}

static struct attribute *format_attrs[NR_TERMS + 1] = {
	&terms[TS_ENABLE].attr.attr,
	&terms[PA_ENABLE].attr.attr,
	&terms[PCT_ENABLE].attr.attr,
	&terms[JITTER].attr.attr,
	&terms[BRANCH_FILTER].attr.attr,
	&terms[LOAD_FILTER].attr.attr,
	&terms[STORE_FILTER].attr.attr,
	&terms[DISCARD].attr.attr,
	&terms[EVENT_FILTER].attr.attr,
	&terms[MIN_LATENCY].attr.attr,
	&terms[INV_EVENT_FILTER].attr.attr,
};

/* perf names the first version's terms even to leave them at 0, so they always show. */
static umode_t format_is_visible(struct kobject *kobj, struct attribute *attr, int term)
{
	if (term != DISCARD && term != INV_EVENT_FILTER)
		return attr->mode;

	return spe_has(dev_spe(kobj_to_dev(kobj)), term) ? attr->mode : 0;
}

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
	.is_visible = format_is_visible,
};

static ssize_t arch_inst_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%d\n", !!(dev_spe(dev)->pmsidr & PMSIDR_EL1_ARCHINST));
}
static DEVICE_ATTR_RO(arch_inst);

static ssize_t ernd_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%d\n", !!(dev_spe(dev)->pmsidr & PMSIDR_EL1_ERND));
}
static DEVICE_ATTR_RO(ernd);

static ssize_t count_size_show(struct device *dev, struct device_attribute *attr, char *text)
{
	u64 code = FIELD_GET(PMSIDR_EL1_COUNTSIZE, dev_spe(dev)->pmsidr);

	return sysfs_emit(text, "%d\n", code == PMSIDR_EL1_COUNTSIZE_12_BIT_SAT ? 12 : 16);
}
static DEVICE_ATTR_RO(count_size);

static ssize_t min_interval_show(struct device *dev, struct device_attribute *attr, char *text)
{
	static const u16 advised[16] = { 256, 0, 512, 768, 1024, 1536, 2048, 3072, 4096 };
	u64 code = FIELD_GET(PMSIDR_EL1_INTERVAL, dev_spe(dev)->pmsidr);

	return sysfs_emit(text, "%u\n", advised[code] ?: 4096);
}
static DEVICE_ATTR_RO(min_interval);

static ssize_t event_filter_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%#llx\n", dev_spe(dev)->events);
}
static DEVICE_ATTR_RO(event_filter);

static struct attribute *caps_attrs[] = {
	&dev_attr_arch_inst.attr,
	&dev_attr_ernd.attr,
	&dev_attr_count_size.attr,
	&dev_attr_min_interval.attr,
	&dev_attr_event_filter.attr,
	NULL
};

static const struct attribute_group caps_group = { .name = "caps", .attrs = caps_attrs };

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%*pbl\n", cpumask_pr_args(&dev_spe(dev)->cpus));
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *pmu_attrs[] = { &dev_attr_cpumask.attr, NULL };
static const struct attribute_group pmu_group = { .attrs = pmu_attrs };

const struct attribute_group *spe_groups[] = { &pmu_group, &caps_group, &format_group, NULL };
