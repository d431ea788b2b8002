// SPDX-License-Identifier: GPL-2.0-only
/* Each fault shows in the registers, when it is asked to and only then. */
#include <unistd.h>

#include "fault.h"
#include "rig.h"

static void inject(const char *spec)
{
	EXPECT(!fault_add(machine, spec, NULL), true);
}

static void restart(void)
{
	wr(etr, TMC_CTL, 0);
	start_tmc(etr, TMC_CIRCULAR);
	wr(etm0, TRCPRGCTLR, 1);
}

static void never_idle(void)
{
	inject("never-idle:etm0:times=1");
	start_tracing();
	finish();
	EXPECT(rd(etm0, TRCSTATR), 0);
	wr(etm0, TRCPRGCTLR, 0);
	EXPECT(rd(etm0, TRCSTATR), STATR_IDLE | STATR_PMSTABLE);
}

static void flush_hang(void)
{
	inject("flush-hang:tmc_etr0:after=1:times=2");
	start_tracing();
	for (unsigned int enable = 1; enable <= 4; enable++) {
		bool hit = enable == 2 || enable == 3;

		finish();
		EXPECT(!!(rd(etr, TMC_FFCR) & FFCR_FLUSH), hit);
		EXPECT(!(rd(etr, TMC_STS) & STS_READY), hit);
		restart();
	}
}

static void memory_error(void)
{
	inject("mem-error:tmc_etr0:times=1");
	start_tracing();
	finish();
	EXPECT(rd(etr, TMC_STS) & (STS_MEM_ERROR | STS_READY), STS_MEM_ERROR | STS_READY);
	restart();
	finish();
	EXPECT(rd(etr, TMC_STS) & STS_MEM_ERROR, 0);
}

static void bad_pointer(void)
{
	inject("bad-rwp:tmc_etr0");
	start_tracing();
	finish();
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI) - BUFFER > BUFFER_SIZE, true);
}

static void dead_devices(void)
{
	inject("zeros:funnel0");
	inject("ones:tmc_etr0:after=1");
	EXPECT(rd(funnel, CS_CIDR0), 0);
	start_tracing();
	EXPECT(rd(funnel, FUNNEL_CTRL), 0);
	finish();
	EXPECT(rd(etr, TMC_CTL), 1);
	restart();
	EXPECT(rd(etr, TMC_CTL), ~0U);
}

static void fused_off(void)
{
	inject("fused:etm0");
	inject("fused:tmc_etr0");
	EXPECT(rd(etm0, CS_AUTHSTATUS), 0x88);
	EXPECT(rd(etm1, CS_AUTHSTATUS), 0xcc);
	EXPECT(bits(rd(etr, CS_AUTHSTATUS), 1, 0), 2);
	start_tracing();
	finish();
	EXPECT(fifo_written(&to_etm(etm0)->trace.out), 0);
}

static void claimed_while_file_exists(void)
{
	char spec[] = "claimed:etm1:while=/tmp/csmodel-XXXXXX";
	char *path = spec + sizeof("claimed:etm1:while=") - 1;

	close(mkstemp(path));
	inject(spec);
	wr(etm1, CS_LAR, CS_UNLOCK_KEY);
	wr(etm1, TRCOSLAR, 0);
	EXPECT(rd(etm1, CS_CLAIMCLR), CLAIM_DEBUGGER);
	unlink(path);
	machine_idle(machine, 0);
	EXPECT(rd(etm1, CS_CLAIMCLR), 0);
}

static void bad_specs(void)
{
	static const char * const specs[] = {
		"", "zeros", "melt:etm0", "zeros:etm9", "mem-error:tmc_etf0", "zeros:etm0:",
		"zeros:etm0:after=", "zeros:etm0:after=-1", "zeros:etm0:times=0", "zeros:etm0:x=1",
		"fused:etm0:times=1", "zeros:etm0:while=relative",
	};

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		EXPECT(!fault_add(machine, specs[i], NULL), false);
}

const struct test fault_tests[] = {
	{ "fault: a tracer never goes idle", never_idle },
	{ "fault: a flush never ends", flush_hang },
	{ "fault: a memory error", memory_error },
	{ "fault: a write pointer outside the buffer", bad_pointer },
	{ "fault: all zeros and all ones", dead_devices },
	{ "fault: trace fused off", fused_off },
	{ "fault: a debugger comes and goes", claimed_while_file_exists },
	{ "fault: bad specifications are refused", bad_specs },
	{ }
};
