// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serial numbers, by which a tracer knows that it holds a configuration already.
 */
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/log2.h>

#include "config.h"

/* A number that has not been given out before, and that is not 0. */
u64 csperf_serial(void)
{
	static atomic64_t last;

	return atomic64_inc_return(&last);
}

/*
 * Without filters, the options themselves are the serial. So a switch between two events
 * with the same options, as under "perf record -p", does not program the tracer anew.
 */
void csperf_config_set_serial(struct csperf_config *config)
{
	static_assert(ilog2(CSPERF_STROBE_INTERVAL) < 14);

	if (config->nr_filters)
		config->serial = csperf_serial();
	else
		config->serial = BIT_ULL(63) | (u64)config->strobe_period << 47 |
				 (u64)config->strobe_window << 31 |
				 (u64)config->cc_threshold << 19 | fls(config->ts_period) << 14 |
				 config->features;
}
