/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trace bus. Bytes travel downstream under a trace ID, and flush requests
 * travel upstream. A device's route() says what it does with an ID that arrives
 * at one of its inputs; an answer of 0 throws the bytes away.
 */
#ifndef CSMODEL_ATB_H
#define CSMODEL_ATB_H

#include "device.h"

#define ROUTE_OUTPUT(n)	BIT(n)
#define ROUTE_STALL	BIT(8)	/* not now: the sender must hold on to the bytes */
#define ROUTE_TAKE	BIT(9)	/* give them to take(), and not to the outputs */
#define ROUTE_SINK	BIT(10)	/* an enabled sink ends the path here */
#define ROUTE_PAUSED	BIT(11)	/* so does one that is off, but still the kernel's */

/* A device that does not stall has room for this many bytes. */
#define ATB_BURST	64

bool atb_connect(struct device *from, unsigned int output, struct device *to, unsigned int input);
bool atb_send(struct device *from, uint8_t id, const uint8_t *data, size_t len);
void atb_set_stalled(struct device *dev, bool stalled);
void atb_flush(struct device *dev);
void atb_retry(struct machine *m);
void atb_audit(struct machine *m, const struct device *starting);

#endif
