// SPDX-License-Identifier: GPL-2.0-only
#include "covered.h"

int is_prime(int n)
{
	for (int d = 2; d * d <= n; d++)
		if (n % d == 0)
			return 0;
	return 1;
}

int weigh(int digit)
{
	int weight;

	switch (digit) {
	case 0:
		weight = 3;
		break;
	case 1:
		weight = twice(5);
		break;
	case 2:
		weight = 7;
		break;
	default:
		weight = -1;
	}
	return weight;
}

void clamp(int *value, int limit)
{
	if (*value <= limit)
		return;
	*value = limit;
}

int never(int n)
{
	do
		n /= 2;
	while (n > 1);
	return n;
}
