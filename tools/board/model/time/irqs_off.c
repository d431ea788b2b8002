// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "time/irqs_off.h"

#define MAX_MODULES	256
/* More instructions than this between two YIELDs are work, and no turn of a loop. */
#define LONGEST_TURN	256
/* A YIELD or WFE counts as this many instructions. */
#define SPIN_COST	64

void measured_code_read(struct measured_code *code, FILE *file)
{
	uint64_t starts[MAX_MODULES];
	unsigned int modules = 0;
	char line[128], *at;

	while (modules < MAX_MODULES && code->count < MAX_MEASURED &&
	       fgets(line, sizeof(line), file)) {
		uint64_t start = strtoull(line, &at, 0), size = strtoull(at, &at, 0);

		starts[modules++] = start;
		if (!strtoul(at, NULL, 0))
			continue;
		code->modules[code->count].start = start;
		code->modules[code->count++].end = start + size;
	}
	/* A size includes the data, which may lie elsewhere. */
	for (unsigned int i = 0; i < code->count; i++)
		for (unsigned int j = 0; j < modules; j++)
			if (starts[j] > code->modules[i].start && starts[j] < code->modules[i].end)
				code->modules[i].end = starts[j];
}

bool is_measured(const struct measured_code *code, uint64_t address)
{
	for (unsigned int i = 0; i < code->count; i++)
		if (address >= code->modules[i].start && address < code->modules[i].end)
			return true;
	return false;
}

void stretch_enter(struct stretch *s, uint64_t caller)
{
	s->open = true;
	s->inside = true;
	s->caller = caller;
}

void stretch_run(struct stretch *s, uint64_t address, unsigned int count, bool spins)
{
	uint64_t turn;

	s->inside &= address != s->caller;
	if (!s->inside)
		return;
	s->share.working += count;
	if (!spins)
		return;
	turn = s->share.working - s->spun_at;
	if (s->spun_at && turn <= LONGEST_TURN) {
		s->share.working -= turn;
		s->share.spinning += turn;
	}
	s->share.spinning += SPIN_COST;
	s->spun_at = s->share.working;
}

static void raise_to(uint64_t *most, uint64_t value)
{
	uint64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);

	while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

void stretch_end(struct stretch *s, struct share *longest)
{
	raise_to(&longest->working, s->share.working);
	raise_to(&longest->spinning, s->share.spinning);
	*s = (struct stretch){ };
}
