// SPDX-License-Identifier: GPL-2.0-only
/* A library whose old version of a function has a name that sorts before the default one. */

int renamed(int n)
{
	return 3 * n + 1;
}

int first_version(int n)
{
	return n - 1;
}

int second_version(int n)
{
	return n + 2;
}

__asm__(".symver renamed, ancient@V1");
__asm__(".symver renamed, current@@V2");
__asm__(".symver first_version, versioned@V1");
__asm__(".symver second_version, versioned@@V2");
