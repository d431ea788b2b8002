/* SPDX-License-Identifier: GPL-2.0-only */
/* The trace buffer of an Armv9 core, which takes its tracer's bytes unframed. */
#ifndef CSMODEL_TRBE_H
#define CSMODEL_TRBE_H

#include "cpu/pe.h"

enum trbe_register {
	TRBLIMITR, TRBPTR, TRBBASER, TRBSR, TRBMAR, TRBTRG = 6, TRBIDR, TRBE_REGISTERS
};

#define TRBE_SYSREG(n)		SYSREG(3, 0, 9, 11, n)

#define LIMITR_ENABLE		BIT(0)
#define LIMITR_FILL		0x00
#define LIMITR_WRAP		0x02
#define LIMITR_CIRCULAR		0x06
#define LIMITR_MODE		0x06
#define LIMITR_TRIGGER_STOPS	0x00
#define LIMITR_TRIGGER_IRQ	0x08
#define LIMITR_TRIGGER_IGNORED	0x18
#define LIMITR_TRIGGER		0x18
#define LIMITR_PHYSICAL		BIT(5)

#define TRBSR_FILLED		1
#define TRBSR_TRIGGER_EVENT	2
#define TRBSR_STOPPED		BIT(17)
#define TRBSR_ABORT		BIT(18)
#define TRBSR_WRAPPED		BIT(20)
#define TRBSR_TRIGGERED		BIT(21)
#define TRBSR_IRQ		BIT(22)
#define TRBSR_STAGE1_FAULT	(0x24U << 26)

/* Instructions from an event to its interrupt, as a rule and under the late-irq fault. */
#define TRBE_IRQ_DELAY		1000
#define TRBE_LATE_IRQ_DELAY	20000
#define TRBE_HELD_IRQ_DELAY	2000000

/* Is it enabled, as far as instructions that run now can tell? */
bool trbe_ready(const struct device *dev);
void trbe_take(struct device *dev, const uint8_t *data, size_t len);

#endif
