/* SPDX-License-Identifier: GPL-2.0-only */
/* The routines of counted.S and libspin.S. */
#ifndef SELFTESTS_COUNTED_H
#define SELFTESTS_COUNTED_H

void spin(unsigned long n);
void spin_b(unsigned long n);
void spin_c(unsigned long n);
void lib_spin(unsigned long n);
void outer(unsigned long n);
void syscalls(unsigned long n);

#endif /* SELFTESTS_COUNTED_H */
