// SPDX-License-Identifier: GPL-2.0-only
/* Loops and branches whose counts are known. Tests look for the tags, and change TURNS. */
#define APART	__attribute__((__noinline__))
#define TURNS	100

static volatile long sum;

static APART void add(void)
{
	sum += 2;
}

static APART void subtract(void)
{
	sum -= 1;
}

static void (*volatile steps[])(void) = { add, add, add, subtract };
static volatile int turns = TURNS;

APART void grind(void)
{
	int most = turns;

	for (int i = 0; i < most; i++)
		sum += sum * 3 + (sum >> 2) + i;	/* GRIND */
}

APART void choose(int rounds)
{
	for (int round = 0; round < rounds; round++) {
		steps[round % 4]();
		if (round % 10 == 0)
			grind();			/* RARE */
	}
}

int main(void)
{
	for (volatile int rounds = 40; rounds <= 80; rounds += 40)
		choose(rounds);
	return 0;
}
