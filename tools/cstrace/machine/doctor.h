/* SPDX-License-Identifier: GPL-2.0-only */
/* What "cstrace doctor" knows, for a command that cannot record. */
#ifndef CSTRACE_DOCTOR_H
#define CSTRACE_DOCTOR_H

#include <stdbool.h>

bool is_privileged(void);
bool doctor_tell_problems(void);

#endif
