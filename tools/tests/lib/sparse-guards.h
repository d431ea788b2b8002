/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * sparse sees a guard take its lock but not drop it, and reports an imbalance. Here a
 * guard's arguments are checked and it takes nothing, so real imbalances still show.
 */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>
#include <linux/cleanup.h>

#undef guard
#undef scoped_guard
#define no_guard(args...)		((void)(0, ##args))
#define guard(...)			no_guard
#define scoped_guard(name, args...)	for (int __run = (guard(name)(args), 1); __run; __run = 0)
