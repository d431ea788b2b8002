/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux 7 expects of sparse and Debian's does not yet know. */

#define __typeof_unqual__ __typeof__

/* MODULE_INFO() asserts the length of a literal at compile time. */
#define __builtin_strlen(s) (sizeof(s) - 1)
