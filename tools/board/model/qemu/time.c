// SPDX-License-Identifier: GPL-2.0-only
/*
 * With a thread for each CPU, QEMU's clock is always the host's, whatever a
 * plugin asks. So the guest is kept from QEMU's counter and timers altogether.
 */
#include <string.h>

#include "bus/power.h"
#include "fault.h"
#include "qemu/time.h"
#include "qemu/vcpu.h"
#include "source/etm.h"
#include "time/timer.h"

#define OPCODE_MRS		BIT(21)
#define MRS_IAR1		0xd538cc00
#define MSR_SGI1R		0xd518cba0

#define CPUS_PER_AFFINITY	16

#define INSN_PS			4000
#define FAST_INSN_PS		200

/* Translated code counts picoseconds up to this, and then asks for a step. */
#define STEP_END		BIT_ULL(30)

/* The late-cpu fault: how late, and how long the CPU is then spared. */
#define LATE_NS			1000000
#define SPARED_NS		200000

struct timed_cpu {
	uint64_t booked;	/* the inline count that the clock knows of */
	bool awake;
	bool stalled;
	uint64_t stall_end;
	struct timer timers[ALARMS];
} __attribute__((__aligned__(128)));

static struct clock *board_clock;
static struct host_io host_io;
static struct timed_cpu cpus[MAX_CPUS];
static qemu_plugin_u64 count;
static uint64_t tick_ns, insn_ps;
static __thread unsigned int this_cpu;

/* The alarms are the physical and virtual timers of EL1, and then those of EL2. */
static void ring(unsigned int cpu, unsigned int alarm, bool level)
{
	static const unsigned int intids[ALARMS] = { 30, 27, 26, 28 };

	pe_set_pending(&setup.machine->cpus[cpu], intids[alarm], level);
}

/* Tells the clock of the instructions so far. */
static void book(unsigned int cpu)
{
	uint64_t ns = (qemu_plugin_u64_get(count, cpu) - cpus[cpu].booked) / PS_PER_NS;

	clock_work(board_clock, cpu, ns);
	cpus[cpu].booked += ns * PS_PER_NS;
}

void time_spend(unsigned int cpu, uint64_t ns)
{
	qemu_plugin_u64_add(count, cpu, ns * PS_PER_NS);
}

static void step_after(unsigned int cpu, uint64_t ns)
{
	cpus[cpu].booked = STEP_END - ns * PS_PER_NS;
	qemu_plugin_u64_set(count, cpu, cpus[cpu].booked);
}

static void on_step(unsigned int cpu, void *unused)
{
	/* The register has no value until the first reset. */
	if (!tick_ns)
		tick_ns = NS_PER_SECOND / vcpu_read(&vcpus[cpu], CPU_CNTFRQ);
	this_cpu = cpu;
	power_cpu_runs(setup.machine, cpu);
	cpus[cpu].awake = true;
	book(cpu);
	step_after(cpu, clock_step(board_clock, cpu, vcpu_mode(cpu)));
}

static void on_counter(unsigned int cpu, void *site)
{
	book(cpu);
	vcpu_write_xt(cpu, site, clock_read(board_clock, cpu) / tick_ns);
	vcpu_skip(cpu, site);
}

static void on_timer(unsigned int cpu, void *site)
{
	uint32_t opcode = vcpu_opcode(site);
	unsigned int alarm = 2 * (vcpu_level(cpu) == 2) + bits(opcode, 8, 8);
	struct timer *timer = &cpus[cpu].timers[alarm];
	enum timer_register reg = bits(opcode, 7, 5);
	uint64_t ticks;

	book(cpu);
	ticks = clock_read(board_clock, cpu) / tick_ns;
	if (opcode & OPCODE_MRS) {
		vcpu_write_xt(cpu, site, timer_read(timer, reg, ticks));
	} else {
		timer_write(timer, reg, vcpu_read_xt(cpu, site), ticks);
		clock_set_alarm(board_clock, cpu, alarm, timer_due(timer, tick_ns));
		step_after(cpu, 0);
	}
	vcpu_skip(cpu, site);
}

static void on_spin(unsigned int cpu, void *site)
{
	book(cpu);
	clock_spin(board_clock, cpu);
	/* QEMU might halt at a WFE, until an event that comes by the host's clock. */
	if (vcpu_opcode(site) == OPCODE_WFE)
		vcpu_skip(cpu, site);
}

static void on_sleep(unsigned int cpu, void *site)
{
	book(cpu);
	step_after(cpu, 0);
	cpus[cpu].awake = false;
	if (clock_sleep(board_clock, cpu))
		return;
	if (vcpu_opcode(site) != OPCODE_WFI)
		vcpu_write(cpu, CPU_X0, 0);
	vcpu_skip(cpu, site);
}

static void on_firmware_call(unsigned int cpu, void *site)
{
	uint32_t function = vcpu_read(&vcpus[cpu], CPU_X0) & ~PSCI_64BIT;
	uint32_t affinity = vcpu_read(&vcpus[cpu], CPU_X1);

	if (function == PSCI_CPU_SUSPEND)
		on_sleep(cpu, site);
	else if (function == PSCI_CPU_ON)
		clock_call(board_clock,
			   bits(affinity, 15, 8) * CPUS_PER_AFFINITY + bits(affinity, 7, 0), true);
}

static void on_send(unsigned int cpu, void *site)
{
	uint32_t targets = vcpu_read_xt(cpu, site);
	unsigned int first = bits(targets, 23, 16) * CPUS_PER_AFFINITY;

	book(cpu);
	clock_read(board_clock, cpu);
	for (unsigned int i = 0; i < CPUS_PER_AFFINITY; i++)
		if (targets & BIT(i))
			clock_call(board_clock, first + i, false);
	/* That step wakes those who wait, once the interrupt is there for them. */
	step_after(cpu, 0);
}

static void on_acknowledge(unsigned int cpu, void *site)
{
	const struct etm *etm = setup.machine->tracers[cpu];
	struct timed_cpu *timed = &cpus[cpu];

	book(cpu);
	if (clock_answer(board_clock, cpu) && !timed->stalled && etm &&
	    fault_active(&etm->dev, FAULT_LATE_CPU)) {
		uint64_t now = clock_read(board_clock, cpu);

		timed->stalled = now > timed->stall_end + SPARED_NS;
		if (timed->stalled)
			timed->stall_end = now + LATE_NS;
	}
	if (timed->stalled && !clock_stall(board_clock, cpu, timed->stall_end))
		vcpu_repeat(cpu, site);
	timed->stalled = false;
	step_after(cpu, 0);
}

static void on_tlb_flush(unsigned int cpu, void *site)
{
	book(cpu);
	clock_interrupt_all(board_clock, cpu);
	step_after(cpu, 0);
}

static qemu_plugin_vcpu_udata_cb_t callback_for(uint32_t opcode, bool kernel)
{
	uint32_t operation = opcode & ~OPCODE_RT;

	/* MRS of CNTPCT_EL0 or CNTVCT_EL0, or of their self-synchronised forms */
	if ((opcode & 0xffffff00) == 0xd53be000 && bits(opcode, 6, 6) != bits(opcode, 5, 5))
		return on_counter;
	if (opcode == OPCODE_WFE)
		return on_spin;
	/* TLBI, but for the forms that are for this CPU alone */
	if ((opcode & 0xfff8e000) == 0xd5088000 && bits(opcode, 11, 9) != 3)
		return on_tlb_flush;
	if (!kernel)
		return NULL;
	/* CNTP_ and CNTV_ TVAL, CTL and CVAL */
	if ((opcode & 0xffdffe80) == 0xd51be200 && bits(opcode, 6, 5) <= TIMER_CVAL)
		return on_timer;
	if (opcode == OPCODE_YIELD)
		return on_spin;
	if (opcode == OPCODE_WFI)
		return on_sleep;
	if (operation == MSR_SGI1R)
		return on_send;
	if (operation == MRS_IAR1)
		return on_acknowledge;
	return a64_classify(opcode).kind == INSN_FIRMWARE ? on_firmware_call : NULL;
}

void time_watch(struct qemu_plugin_tb *tb)
{
	bool kernel = is_kernel_address(qemu_plugin_tb_vaddr(tb));
	size_t insns = qemu_plugin_tb_n_insns(tb);

	qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(tb, QEMU_PLUGIN_INLINE_ADD_U64, count,
							  insns * insn_ps);
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_step, QEMU_PLUGIN_CB_R_REGS,
						  QEMU_PLUGIN_COND_GE, count, STEP_END, NULL);
	for (size_t i = 0; i < insns; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint32_t opcode = opcode_of(insn);
		qemu_plugin_vcpu_udata_cb_t callback = callback_for(opcode, kernel);

		if (callback)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, callback,
							       QEMU_PLUGIN_CB_RW_REGS_PC,
							       vcpu_insn_data(insn, opcode));
	}
}

/* A CPU that halts with no warning has been turned off. */
void time_halted(unsigned int cpu)
{
	if (!cpus[cpu].awake)
		return;
	cpus[cpu].awake = false;
	memset(cpus[cpu].timers, 0, sizeof(cpus[cpu].timers));
	step_after(cpu, 0);
	clock_power_off(board_clock, cpu);
}

void time_device_store(const struct qemu_plugin_hwaddr *hwaddr, uint32_t value)
{
	const char *name = qemu_plugin_hwaddr_device_name(hwaddr);

	if (!strcmp(name, "virtio-pci-common-virtio-9p") ||
	    !strcmp(name, "virtio-pci-common-virtio-blk"))
		host_io_configure(&host_io, qemu_plugin_hwaddr_phys_addr(hwaddr), value);
}

void time_init_vcpu(unsigned int cpu)
{
	step_after(cpu, 0);
}

static uint64_t nanoseconds(void)
{
	book(this_cpu);
	return clock_peek(board_clock, this_cpu);
}

static uint64_t ticks(void)
{
	return nanoseconds() / tick_ns;
}

static void tick(void)
{
	clock_tick(board_clock, tick_ns);
}

void time_install(unsigned int cpu_count)
{
	struct clock_config config = {
		.cpus = cpu_count,
		.insn_ps = setup.machine->fast ? FAST_INSN_PS : INSN_PS,
		.haste = setup.haste,
		.io = &host_io,
		.ring = ring,
	};

	insn_ps = config.insn_ps;
	setup.machine->clock = nanoseconds;
	setup.machine->counter = ticks;
	setup.machine->tick = tick;
	host_io.machine = setup.machine;
	board_clock = clock_create(&config);
	count = qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct inline_state, step_count);
}
