// SPDX-License-Identifier: GPL-2.0-only
/*
 * Event options.
 *
 * perf configures its decoder from the event's attribute, never from what the
 * hardware was told, so an option is either honoured or refused.
 */
#include <linux/bitfield.h>
#include <linux/csperf-strobe.h>
#include <asm/virt.h>

#include "options.h"

#define TS_INTERVAL_DEFAULT	12
#define TS_INTERVAL_NONE	15

/* The rest of N in timestamp=N. Its lowest bit is where perf 6.12 expects the flag. */
#define TS_LEVEL_HIGH		GENMASK_ULL(32, 30)

struct csperf_strobe csperf_autofdo = { CSPERF_STROBE_WINDOW, CSPERF_STROBE_PERIOD };
CSPERF_EXPORT(csperf_autofdo);

bool csperf_timestamp_levels;

const char *const csperf_word_names[CSPERF_NR_WORDS] = {
	"config", "config1", "config2", "config3"
};

/* perf 6.12 has these positions built in; later ones look them up by name. */
const struct csperf_field csperf_fields[CSPERF_NR_FIELDS] = {
	[CSPERF_FIELD_PRESET]		= { "preset", 0, 0, 3 },
	[CSPERF_FIELD_TS_INTERVAL]	= { "ts_interval", 0, 4, 7, CSPERF_TS_INTERVAL },
	[CSPERF_FIELD_BROADCAST]	= { "branch_broadcast", 0, 8, 8, CSPERF_BROADCAST },
	[CSPERF_FIELD_CYCACC]		= { "cycacc", 0, 12, 12, CSPERF_CYCLES },
	[CSPERF_FIELD_CONTEXTID1]	= { "contextid1", 0, 14, 14, CSPERF_CONTEXTID1 },
	[CSPERF_FIELD_CONTEXTID2]	= { "contextid2", 0, 15, 15, CSPERF_CONTEXTID2 },
	[CSPERF_FIELD_TIMESTAMP]	= { "timestamp", 0, 28, 28, CSPERF_TIMESTAMP },
	[CSPERF_FIELD_RETSTACK]		= { "retstack", 0, 29, 29, CSPERF_RETSTACK },
	[CSPERF_FIELD_STROBE_WINDOW]	= { "strobe_window", 1, 0, 15 },
	[CSPERF_FIELD_STROBE_PERIOD]	= { "strobe_period", 1, 16, 31 },
	[CSPERF_FIELD_SINKID]		= { "sinkid", 2, 0, 31 },
	[CSPERF_FIELD_CONFIGID]		= { "configid", 2, 32, 63 },
	[CSPERF_FIELD_CC_THRESHOLD]	= { "cc_threshold", 3, 0, 11 },
};

static u64 attr_word(const struct perf_event_attr *attr, unsigned int word)
{
	const u64 words[] = { attr->config, attr->config1, attr->config2, attr->config3 };

	return words[word];
}

u64 csperf_option(const struct perf_event_attr *attr, enum csperf_field_id id)
{
	const struct csperf_field *field = &csperf_fields[id];

	return (attr_word(attr, field->word) & GENMASK_ULL(field->high, field->low)) >> field->low;
}

static int check_unknown_bits(const struct perf_event_attr *attr, struct csperf_why *why)
{
	for (unsigned int word = 0; word < CSPERF_NR_WORDS; word++) {
		u64 unknown = attr_word(attr, word) & ~(word ? 0 : TS_LEVEL_HIGH);
		const struct csperf_field *field;

		for (field = csperf_fields; field < csperf_fields + CSPERF_NR_FIELDS; field++)
			if (field->word == word)
				unknown &= ~GENMASK_ULL(field->high, field->low);
		if (unknown)
			return csperf_explain(why, -EINVAL,
					      "unknown bits %#llx in %s; the PMU's format directory lists the options",
					      unknown, csperf_word_names[word]);
	}

	return 0;
}

static int parse_strobe(const struct perf_event_attr *attr, struct csperf_config *config,
			struct csperf_why *why)
{
	static const u16 presets[] = {
		CSPERF_STROBE_PERIOD, 2, 4, 8, 16, 64, 128, 512, 1024, 4096
	};
	u32 window = csperf_option(attr, CSPERF_FIELD_STROBE_WINDOW);
	u32 period = csperf_option(attr, CSPERF_FIELD_STROBE_PERIOD);
	u32 preset = csperf_option(attr, CSPERF_FIELD_PRESET);
	u32 id = csperf_option(attr, CSPERF_FIELD_CONFIGID);

	if (id && id != CSPERF_AUTOFDO)
		return csperf_explain(why, -EOPNOTSUPP,
				      "configid %#x is unknown; there is only autofdo", id);
	if (preset && (!id || period || preset >= ARRAY_SIZE(presets)))
		return csperf_explain(why, -EINVAL,
				      "option preset goes from 0 to 9, with autofdo and without strobe_period");
	if (window == 1 || period == 1)
		return csperf_explain(why, -EINVAL,
				      "options strobe_window and strobe_period start at 2");
	if (!id && !window && !period)
		return 0;
	if (id && !preset) {
		window = window ?: READ_ONCE(csperf_autofdo.window);
		period = period ?: READ_ONCE(csperf_autofdo.period);
	}

	config->features |= CSPERF_STROBE;
	config->strobe_window = window ?: CSPERF_STROBE_WINDOW;
	config->strobe_period = period ?: presets[preset];
	/* Begin with a window, so that even a short program leaves trace. */
	config->counters[0] = config->strobe_window - 1;
	if (config->features & CSPERF_TS_INTERVAL && config->ts_period)
		config->features |= CSPERF_STROBE_INTERVAL;

	return 0;
}

static int check_combination(const struct csperf_config *config, struct csperf_why *why)
{
	u32 features = config->features;
	const char *problem;

	if (!(features & (CSPERF_USER | CSPERF_KERNEL)))
		problem = "user space and the kernel are both excluded; add u or k";
	else if ((features & CSPERF_EXCLUDE_HOST) && (features & CSPERF_EXCLUDE_GUEST))
		problem = "the host and its guests are both excluded; add H or G";
	else if ((features & CSPERF_TS_INTERVAL) && !(features & CSPERF_TIMESTAMP))
		problem = "option ts_interval needs timestamp";
	else if (config->cc_threshold && !(features & CSPERF_CYCLES))
		problem = "option cc_threshold needs cycacc";
	else if ((features & CSPERF_BROADCAST) && (features & CSPERF_RETSTACK))
		problem = "options branch_broadcast and retstack exclude each other; leave one out";
	else
		return 0;

	return csperf_explain(why, -EINVAL, "%s", problem);
}

/* Makes a configuration without filters. Returns 0, -EOPNOTSUPP or -EINVAL. */
int csperf_options_parse(const struct perf_event_attr *attr, struct csperf_config *config,
			 struct csperf_why *why)
{
	unsigned int interval = csperf_option(attr, CSPERF_FIELD_TS_INTERVAL);
	unsigned int level = FIELD_GET(TS_LEVEL_HIGH, attr->config) << 1 |
			     csperf_option(attr, CSPERF_FIELD_TIMESTAMP);

	*config = (struct csperf_config) {
		.cc_threshold = csperf_option(attr, CSPERF_FIELD_CC_THRESHOLD),
		.features = (attr->exclude_user ? 0 : CSPERF_USER) |
			    (attr->exclude_kernel ? 0 : CSPERF_KERNEL) |
			    (attr->exclude_host ? CSPERF_EXCLUDE_HOST : 0) |
			    (attr->exclude_guest ? CSPERF_EXCLUDE_GUEST : 0),
		.started = true,
	};

	for (unsigned int id = 0; id < CSPERF_NR_FIELDS; id++)
		if (csperf_option(attr, id))
			config->features |= csperf_fields[id].feature;
	if (attr->exclude_idle)
		return csperf_explain(why, -EOPNOTSUPP,
				      "option exclude_idle is not supported; leave it out");

	if (level > 1)
		config->features |= CSPERF_TIMESTAMP | (level < 15 ? CSPERF_TS_INTERVAL : 0);
	if (!interval && level > !READ_ONCE(csperf_timestamp_levels))
		config->ts_period = level < 15 ? BIT(level - 1) : 0;
	else if (level && interval != TS_INTERVAL_NONE)
		config->ts_period = BIT(interval ?: TS_INTERVAL_DEFAULT);

	return check_unknown_bits(attr, why) ?: parse_strobe(attr, config, why) ?:
	       check_combination(config, why);
}

/* Returns 0 if @tracer and its @sink can honour @config, else -EOPNOTSUPP or -EINVAL. */
int csperf_options_check(const struct csperf_config *config, const struct csperf_desc *tracer,
			 const struct csperf_desc *sink, struct csperf_why *why)
{
	u32 missing = config->features & ~tracer->features;
	const char *problem = NULL;

	for (unsigned int id = 0; id < CSPERF_NR_FIELDS; id++)
		if (csperf_fields[id].feature & missing)
			return csperf_explain(why, -EOPNOTSUPP,
					      "the tracer of CPU %d lacks option %s; leave it out",
					      tracer->cpu, csperf_fields[id].name);

	if (missing & CSPERF_EXCLUDE_HOST)
		problem = "cannot tell guests from the host, which exclude_host needs; leave out G";
	else if (missing & CSPERF_STROBE)
		problem = "lacks the two counters that strobing needs";
	else if (missing & CSPERF_STROBE_INTERVAL)
		problem = "has no counter left for ts_interval while it strobes; leave that out";
	if (problem)
		return csperf_explain(why, -EOPNOTSUPP, "the tracer of CPU %d %s", tracer->cpu,
				      problem);

	if (config->cc_threshold && config->cc_threshold < tracer->min_cc_threshold)
		return csperf_explain(why, -EOPNOTSUPP,
				      "the tracer of CPU %d needs a cc_threshold of at least %u",
				      tracer->cpu, tracer->min_cc_threshold);

	/* perf 6.12 sets this unasked, and after this error alone tries again without. */
	if (missing & CSPERF_EXCLUDE_GUEST)
		return csperf_explain(why, -EINVAL,
				      "the tracer of CPU %d cannot tell guests from the host, which exclude_guest needs; add GH",
				      tracer->cpu);

	/* A TRBE writes through EL1's page tables, so KVM stops it for each guest. */
	if ((config->features & CSPERF_EXCLUDE_HOST) && sink->kind == CSPERF_TRBE &&
	    !is_kernel_in_hyp_mode())
		return csperf_explain(why, -EOPNOTSUPP,
				      "the TRBE of CPU %d cannot trace guests, as the kernel is not at EL2; leave out G, or name another sink",
				      sink->cpu);

	return 0;
}
