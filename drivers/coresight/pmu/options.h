/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_OPTIONS_H
#define _CSPERF_OPTIONS_H

#include <linux/csperf.h>
#include <linux/perf_event.h>

#include "core/log.h"

#define CSPERF_NR_WORDS	4

/* The configid for which the event "autofdo" stands, as with the in-tree drivers. */
#define CSPERF_AUTOFDO	0xa7c3dddd

enum csperf_field_id {
	CSPERF_FIELD_PRESET,
	CSPERF_FIELD_TS_INTERVAL,
	CSPERF_FIELD_BROADCAST,
	CSPERF_FIELD_CYCACC,
	CSPERF_FIELD_CONTEXTID1,
	CSPERF_FIELD_CONTEXTID2,
	CSPERF_FIELD_TIMESTAMP,
	CSPERF_FIELD_RETSTACK,
	CSPERF_FIELD_STROBE_WINDOW,
	CSPERF_FIELD_STROBE_PERIOD,
	CSPERF_FIELD_SINKID,
	CSPERF_FIELD_CONFIGID,
	CSPERF_FIELD_CC_THRESHOLD,
	CSPERF_NR_FIELDS
};

/* An event option. */
struct csperf_field {
	const char *name;	/* as in cs_etm/name=1/ */
	u8 word;		/* which of the attribute's config words it is in; 0 is "config" */
	u8 low, high;		/* its first and last bit */
	u32 feature;		/* what a tracer must be able to do if it is not zero */
};

extern bool csperf_timestamp_levels;
extern const char *const csperf_word_names[CSPERF_NR_WORDS];
extern const struct csperf_field csperf_fields[CSPERF_NR_FIELDS];

u64 csperf_option(const struct perf_event_attr *attr, enum csperf_field_id id);
int csperf_options_parse(const struct perf_event_attr *attr, struct csperf_config *config,
			 struct csperf_why *why);
int csperf_options_check(const struct csperf_config *config, const struct csperf_desc *tracer,
			 const struct csperf_desc *sink, struct csperf_why *why);

/* filters.c */
int csperf_filters_check(struct list_head *filters, unsigned int comparators,
			 struct csperf_why *why);
void csperf_filters_apply(struct csperf_config *config, struct list_head *filters,
			  const struct perf_addr_filter_range *ranges);

#endif /* _CSPERF_OPTIONS_H */
