/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile as GCC's AutoFDO sees it. An instance is a function, or a function as it was
 * inlined at one place. Its counts go by positions: the line less that of the function,
 * shifted up by 16 bits, and a discriminator.
 */
#ifndef CSTRACE_INSTANCES_H
#define CSTRACE_INSTANCES_H

#include "report/export/object.h"

/* Each of these begins with the key by which it is sorted. */
struct profile_name {
	u64 number;		/* from 1 */
	char *text;
};

struct call_target {
	u64 name, count;
};

struct position {
	u64 offset, count;
	struct table targets;	/* of an indirect call, by name */
};

struct instance {
	u64 key;		/* the position of its call, shifted up by 32 bits, and its name */
	u64 entries;
	struct table positions;	/* by offset */
	struct table inlined;	/* instances, by key */
};

struct instances {
	struct table names;
	struct instance root;	/* the functions are inlined in it, at position 0 */
};

void instances_find(struct instances *instances, const struct object *object);
void instances_free(struct instances *instances);

#endif
