// SPDX-License-Identifier: GPL-2.0-only
/* The links, the sinks and the tracer's power behave as their manuals say. */
#include <string.h>

#include "bus/power.h"
#include "bus/atb.h"
#include "opencsd.h"

#define TPIU_FFCR	0x304
#define CPU_SUSPEND	0xc4000001
#define CPU_OFF		0x84000002
#define POWER_DOWN	0x10000

static uint64_t generated(void)
{
	return fifo_written(&to_etm(etm0)->trace.out);
}

static size_t captured(void)
{
	return deframe(ram(BUFFER), rd_pair(etr, TMC_RWP, TMC_RWPHI) - BUFFER, FIRST_ID)->len;
}

static void append_frame(void *context, const uint8_t *frame)
{
	struct stream *frames = context;

	memcpy(frames->bytes + frames->len, frame, FORMATTER_FRAME);
	frames->len += FORMATTER_FRAME;
}

/* An A-sync, then timestamps, whose bytes can have any value. */
static void make_stream(struct stream *stream, size_t len)
{
	*stream = (struct stream){ .len = 12, .bytes[11] = 0x80 };
	while (stream->len < len) {
		stream->bytes[stream->len++] = 0x02;
		stream->bytes[stream->len++] = 0x80 + random_below(0x80);
		stream->bytes[stream->len++] = random_below(0x80);
	}
}

static void frames(void)
{
	static const uint8_t ids[] = { 0x01, 0x10, 0x11, 0x6f };
	static struct stream in[ARRAY_SIZE(ids)], out;
	size_t sent[ARRAY_SIZE(ids)] = { };
	struct formatter formatter;

	formatter_init(&formatter, append_frame, &out);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		make_stream(&in[i], 9000);
	for (unsigned int turn = 0; turn < 20000; turn++) {
		size_t i = random_below(ARRAY_SIZE(ids));
		size_t len = 1 + random_below(turn % 100 ? 6 : 300);

		if (len > in[i].len - sent[i])
			len = in[i].len - sent[i];
		formatter_put(&formatter, ids[i], in[i].bytes + sent[i], len);
		sent[i] += len;
		if (!random_below(20))
			formatter_pad(&formatter);
	}
	formatter_pad(&formatter);

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		const struct stream *got = deframe(out.bytes, out.len, ids[i]);

		EXPECT(got->len, in[i].len);
		EXPECT(memcmp(got->bytes, in[i].bytes, in[i].len), 0);
	}
}

static void flush_reaches_source(void)
{
	start_tracing();
	spin(etm0, 240);
	EXPECT(rd(etr, TMC_CBUFLEVEL), 0);
	stop_tmc(etr);
	EXPECT(captured(), generated());
	EXPECT(rd(etr, TMC_CBUFLEVEL), (rd_pair(etr, TMC_RWP, TMC_RWPHI) - BUFFER) / 4);
}

static void stopped_sink_drops(void)
{
	start_tracing();
	stop_tmc(etr);
	spin(etm0, 10000);
	EXPECT(machine->dropped_bytes > 0, true);
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI), BUFFER + 32);
}

static void circular_wraps(void)
{
	set_buffer(BUFFER, 256);
	start_tracing();
	spin(etm0, 10000);
	finish();
	EXPECT(rd(etr, TMC_STS), STS_FULL | STS_READY | STS_FORMATTER_EMPTY);
	EXPECT(rd(etr, TMC_RRP), rd(etr, TMC_RWP));
	EXPECT(rd(etr, TMC_CBUFLEVEL), 64);
	EXPECT(*(uint32_t *)ram(BUFFER + 256), 0);

	wr(etr, TMC_CTL, 0);
	wr_pair(etr, TMC_RWP, TMC_RWPHI, BUFFER + 32);
	wr(etr, TMC_CTL, 1);
	stop_tmc(etr);
	EXPECT(rd(etr, TMC_STS) & STS_FULL, 0);
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI), BUFFER);
}

static void soc600_keeps_pointers(void)
{
	set_buffer(BUFFER, BUFFER_SIZE);
	wr_pair(etr, TMC_RRP, TMC_RRPHI, BUFFER + 64);
	wr_pair(etr, TMC_RWP, TMC_RWPHI, BUFFER + 64);
	start_tracing();
	finish();
	EXPECT(rd(etr, CS_PIDR0), 0xe8);
	EXPECT(rd_pair(etr, TMC_RRP, TMC_RRPHI), BUFFER + 64);
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI), BUFFER + 96);
}

static void scatter_gather(void)
{
	uint64_t first = BUFFER + 0x5000, second = BUFFER + 0x2000, table = RAM_BASE + 0x1000;
	static uint8_t joined[0x2000];

	*(uint32_t *)ram(table) = sg_entry(second, 1);
	set_table((uint32_t[]){ sg_entry(first, 2), sg_entry(table, 3) }, 2);
	start_tracing();
	spin(etm0, 120000);
	EXPECT(rd(etr, TMC_CBUFLEVEL), 0);
	finish();
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI) & ~0xfffULL, second);
	memcpy(joined, ram(first), 0x1000);
	memcpy(joined + 0x1000, ram(second), 0x1000);
	EXPECT(deframe(joined, 0x1000 + rd(etr, TMC_RWP) % 0x1000, FIRST_ID)->len, generated());
}

static void read_out(struct device *dev, struct stream *out)
{
	for (uint32_t word; (word = rd(dev, TMC_RRD)) != RRD_NOTHING; out->len += sizeof(word))
		memcpy(out->bytes + out->len, &word, sizeof(word));
}

static void etf_as_sink(void)
{
	static struct stream out;

	start_tmc(etf, TMC_CIRCULAR);
	take(funnel);
	wr(funnel, FUNNEL_CTRL, 0x301);
	program_etm(etm0);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 10000);
	EXPECT(rd(etf, TMC_RRD), RRD_NOTHING);
	wr(etm0, TRCPRGCTLR, 0);
	stop_tmc(etf);
	wr(etf, CS_LAR, 0);
	EXPECT(rd(etf, TMC_RRD), RRD_NOTHING);
	take(etf);
	read_out(etf, &out);
	EXPECT(out.len, rd(etf, TMC_RWP));
	EXPECT(deframe(out.bytes, out.len, FIRST_ID)->len, generated());
}

static void software_fifo(void)
{
	static struct stream out;

	set_buffer(BUFFER, 256);
	start_tmc(etr, TMC_SOFTWARE_FIFO);
	open_links();
	program_etm(etm0);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 100000);
	wr(etm0, TRCPRGCTLR, 0);
	read_out(etr, &out);
	stop_tmc(etr);
	read_out(etr, &out);
	EXPECT(deframe(out.bytes, out.len, FIRST_ID)->len, generated());
}

static void tpiu_stalls(void)
{
	start_tracing();
	wr(replicator, IDFILTER(0), 0);
	spin(etm0, 2000000);
	EXPECT(rd(etr, TMC_CBUFLEVEL), 0);
	EXPECT(to_etm(etm0)->trace.overflowed, true);
	wr(etm0, TRCPRGCTLR, 0);
	EXPECT(rd(etm0, TRCSTATR), STATR_PMSTABLE);

	take(tpiu);
	wr(tpiu, TPIU_FFCR, FFCR_STOP_ON_FLUSH);
	wr(tpiu, TPIU_FFCR, FFCR_STOP_ON_FLUSH | FFCR_FLUSH);
	EXPECT(rd(etm0, TRCSTATR), STATR_PMSTABLE | STATR_IDLE);
	stop_tmc(etr);
	EXPECT(captured(), generated());
}

static void no_cycles(void)
{
	EXPECT(atb_connect(etr, 0, funnel, 2), false);
}

static void wide_store(void)
{
	program_etm(etm0);
	machine_access(machine, 0, etm0->config.base + TRCACVR(1), 8, true, 0xffff800012345678);
	EXPECT(rd_pair(etm0, TRCACVR(1), TRCACVR(1) + 4), 0xffff800012345678);
}

static void os_lock(void)
{
	start_tracing();
	wr(etm0, TRCOSLAR, 1);
	EXPECT(rd(etm0, TRCSTATR), STATR_PMSTABLE | STATR_IDLE);
	wr(etm0, TRCOSLAR, 0);
	EXPECT(rd(etm0, TRCSTATR), 0);
}

static bool survives(uint32_t function, uint32_t state, uint32_t pdcr)
{
	program_etm(etm0);
	wr(etm0, TRCPDCR, pdcr);
	rd(etm0, TRCPDSR);
	power_psci(machine, 0, function, state);
	if (rd(etm0, TRCPDSR) == PDSR_POWERED)
		return rd(etm0, TRCTRACEIDR) == FIRST_ID;

	EXPECT(rd(etm0, TRCTRACEIDR), 0);
	EXPECT(etm0->claim, 0);
	EXPECT(rd(etm0, CS_LSR), 3);
	EXPECT(rd(etm0, TRCPDSR), PDSR_POWERED | PDSR_OS_LOCKED);
	return false;
}

static void power(void)
{
	EXPECT(survives(CPU_SUSPEND, 0, 0), true);
	EXPECT(survives(CPU_SUSPEND, POWER_DOWN, 0), false);
	EXPECT(survives(CPU_SUSPEND, POWER_DOWN, PDCR_POWER_UP), !etm0->config.loses_context);
	EXPECT(survives(CPU_OFF, 0, PDCR_POWER_UP), false);
}

const struct test device_tests[] = {
	{ "OpenCSD gets four IDs' bytes back from the frames", frames },
	{ "a flush reaches through the ETF to a running tracer", flush_reaches_source },
	{ "a Stopped TMC drops its input", stopped_sink_drops },
	{ "a circular buffer wraps, and restarts at its base", circular_wraps },
	{ "SoC-600 starts at the pointers", soc600_keeps_pointers, NULL, { .soc600 = true } },
	{ "scatter-gather follows pages and links", scatter_gather },
	{ "an ETF is read out through RRD", etf_as_sink },
	{ "a software FIFO pushes back and loses nothing", software_fifo },
	{ "a running TPIU stalls the path until the tracer overflows", tpiu_stalls },
	{ "a wire that closes a cycle is left out", no_cycles },
	{ "a 64-bit store sets both halves", wide_store },
	{ "the OS lock holds a tracer", os_lock },
	{ "a power-down wipes a tracer unless TRCPDCR keeps it up", power },
	{ "TRCPDCR cannot keep up every tracer", power, NULL, { .loses_context = true } },
	{ }
};
