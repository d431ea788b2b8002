// SPDX-License-Identifier: GPL-2.0-only
#include "cpu/a64.h"
#include "source/viewinst.h"

/* Both ends of a range belong to it. */
bool viewinst_in_ranges(const struct viewinst *v, unsigned int pairs, uint64_t address,
			unsigned int el)
{
	for (; pairs; pairs &= pairs - 1) {
		unsigned int low = 2 * __builtin_ctz(pairs);

		if ((v->comparators[low].els & BIT(el)) && address >= v->comparators[low].address &&
		    address <= v->comparators[low + 1].address)
			return true;
	}
	return false;
}

static bool matches(const struct viewinst *v, unsigned int set, uint64_t address, unsigned int el)
{
	for (; set; set &= set - 1) {
		unsigned int n = __builtin_ctz(set);

		if ((v->comparators[n].els & BIT(el)) && address == v->comparators[n].address)
			return true;
	}
	return false;
}

static bool admits(const struct viewinst *v, uint64_t address, unsigned int el)
{
	return v->started && (v->els & BIT(el)) &&
	       (!v->include || viewinst_in_ranges(v, v->include, address, el)) &&
	       !viewinst_in_ranges(v, v->exclude, address, el);
}

/*
 * Runs @count instructions past the comparators, and returns the index of the
 * first one to be traced, or -1. A count of 0 asks about @address without
 * executing it. The instructions at a start and at a stop are both traced.
 */
int viewinst_first(struct viewinst *v, uint64_t address, unsigned int count, unsigned int el)
{
	int first = -1;

	if (!count || !viewinst_has_filters(v))
		return admits(v, address, el) ? 0 : -1;

	for (unsigned int i = 0; i < count; i++, address += INSN_SIZE) {
		if (matches(v, v->start, address, el))
			v->started = true;
		if (first < 0 && admits(v, address, el))
			first = (int)i;
		if (matches(v, v->stop, address, el))
			v->started = false;
	}
	return first;
}
