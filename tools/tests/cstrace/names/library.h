/* SPDX-License-Identifier: GPL-2.0-only */
int current(int n);
int versioned(int n);
