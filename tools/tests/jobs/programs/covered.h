/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COVERED_H
#define COVERED_H

int is_prime(int n);
int weigh(int digit);
void clamp(int *value, int limit);
int never(int n);

static inline int twice(int n)
{
	if (n < 0)
		return 0;
	return 2 * n;
}

#endif
