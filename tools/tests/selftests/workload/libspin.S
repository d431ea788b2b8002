/* SPDX-License-Identifier: GPL-2.0-only */
/* The counted loop that lives in a shared library. */
#include "macros.S"

	counted_loop lib_spin
