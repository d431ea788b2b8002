/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_CSPERF_STROBE_H
#define _LINUX_CSPERF_STROBE_H

#include <linux/types.h>

/* Unless told otherwise, strobing traces one window of 5,000 cycles in 10,000. */
#define CSPERF_STROBE_WINDOW	5000
#define CSPERF_STROBE_PERIOD	10000

/* Both are at least 2. */
struct csperf_strobe {
	u16 window;
	u16 period;
};

/* What an event "autofdo" without a preset gets when it is opened. There is no lock. */
extern struct csperf_strobe csperf_autofdo;

#endif /* _LINUX_CSPERF_STROBE_H */
