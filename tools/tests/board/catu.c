// SPDX-License-Identifier: GPL-2.0-only
/* A CATU behind the ETR, with two tables at the start of RAM. */
#include "rig.h"
#include "sink/catu.h"

#define INPUT		0x100000
#define SECOND_INPUT	(INPUT + 0x100000)
#define SOC600		{ .soc600 = true }

static struct device *catu;

static uint64_t *table(unsigned int n)
{
	return ram(RAM_BASE + n * 1ULL * CATU_PAGE);
}

/* The ETR gets the last page of the first table and the first of the second. */
static void set_up(void)
{
	catu = machine_add(machine, &(struct device_config){
		.kind = DEV_CATU, .base = machine->devices->config.base + FRAME_SIZE
	});
	EXPECT(catu_connect(etr, catu), true);
	table(0)[255] = (BUFFER + 0x5000) | 1;
	table(0)[511] = (RAM_BASE + CATU_PAGE) | 1;
	table(1)[510] = RAM_BASE | 1;
	table(1)[0] = BUFFER | 1;
	take(catu);
	wr(catu, CATU_MODE, 1);
	wr_pair(catu, CATU_SLADDRLO, CATU_SLADDRHI, RAM_BASE);
	wr_pair(catu, CATU_INADDRLO, CATU_INADDRHI, INPUT);
	set_buffer(SECOND_INPUT - CATU_PAGE, 2 * CATU_PAGE);
	wr_pair(etr, TMC_RRP, TMC_RRPHI, SECOND_INPUT - CATU_PAGE);
	wr_pair(etr, TMC_RWP, TMC_RWPHI, SECOND_INPUT - CATU_PAGE);
}

static void start(void)
{
	wr(catu, CATU_CONTROL, 1);
	start_tmc(etr, TMC_CIRCULAR);
}

static void translates(void)
{
	set_up();
	EXPECT(rd(catu, CATU_STATUS), CATU_STATUS_READY);
	start();
	EXPECT(rd(catu, CATU_STATUS), 0);
	table(1)[0] = 0;
	open_links();
	program_etm(etm0);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 24 * 5000);
	finish();
	EXPECT(rd(etr, TMC_RWP) / CATU_PAGE, SECOND_INPUT / CATU_PAGE);
	EXPECT(*(uint8_t *)ram(BUFFER + 0x5000), FIRST_ID << 1 | 1);
	EXPECT(!*(uint64_t *)ram(BUFFER), false);
}

static void invalid_entry(void)
{
	set_up();
	table(1)[0] = BUFFER;
	start();
	EXPECT(rd(catu, CATU_STATUS), CATU_STATUS_ADDRESS_ERROR);
	EXPECT(rd(etr, TMC_STS) & STS_MEM_ERROR, STS_MEM_ERROR);
}

static void circle(void)
{
	set_up();
	table(1)[511] = RAM_BASE | 1;
	start();
}

static void etr_first(void)
{
	set_up();
	start_tmc(etr, TMC_CIRCULAR);
}

static void catu_stops_first(void)
{
	set_up();
	start();
	wr(catu, CATU_CONTROL, 0);
}

static void written_while_enabled(void)
{
	set_up();
	start();
	wr(catu, CATU_SLADDRLO, 0);
}

const struct test catu_tests[] = {
	{ "a CATU translates by the tables as they were when it started", translates, NULL,
	  SOC600 },
	{ "a CATU's invalid entry", invalid_entry, "rule dma: catu0: no entry", SOC600 },
	{ "a CATU's tables in a circle", circle, "rule dma: catu0: the table", SOC600 },
	{ "an ETR enabled before its CATU", etr_first, "rule order: tmc_etr0", SOC600 },
	{ "a CATU disabled before its ETR", catu_stops_first, "rule order: catu0", SOC600 },
	{ "a CATU programmed while enabled", written_while_enabled, "rule state: catu0", SOC600 },
	{ }
};
