// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cpu/flow.h"
#include "qemu/stats.h"
#include "qemu/vcpu.h"
#include "time/irqs_off.h"

/* HINT #127, which does nothing on a CPU, adds the counts so far to the statistics. */
#define OPCODE_MARK	0xd5032fff

/* A kernel block in one word: its address, with these in place of the top bits. */
#define BLOCK_COUNT_SHIFT	52
#define BLOCK_SPINS		BIT_ULL(62)
#define BLOCK_RETURNS		BIT_ULL(63)

static qemu_plugin_u64 kernel_instructions, measuring;
static struct measured_code code;
static struct share longest;
static struct {
	struct stretch stretch;
} __attribute__((__aligned__(128))) cpus[MAX_CPUS];

static void on_kernel_block(unsigned int cpu, void *data)
{
	uint64_t block = (uintptr_t)data, address = block | ~0ULL << BLOCK_COUNT_SHIFT;
	struct stretch *stretch = &cpus[cpu].stretch;
	bool enters = !stretch->inside && is_measured(&code, address);

	if (!enters && !stretch->open)
		return;
	if (vcpu_mode(cpu) != MODE_MASKED || (block & BLOCK_RETURNS)) {
		stretch_end(stretch, &longest);
		return;
	}
	if (enters) {
		uint64_t caller = vcpu_read(&vcpus[cpu], CPU_LR);

		/* A module that masked interrupts itself stays until it unmasks them. */
		stretch_enter(stretch, is_measured(&code, caller) ? 0 : caller);
	}
	stretch_run(stretch, address, bits(block >> BLOCK_COUNT_SHIFT, 9, 0), block & BLOCK_SPINS);
}

static void start_measuring(void)
{
	FILE *file = setup.modules ? fopen(setup.modules, "re") : NULL;

	if (!file)
		return;
	measured_code_read(&code, file);
	fclose(file);
	setup.modules = NULL;
	for (int cpu = 0; cpu < qemu_plugin_num_vcpus(); cpu++)
		qemu_plugin_u64_set(measuring, cpu, true);
}

static void on_mark(unsigned int cpu, void *unused)
{
	struct machine *m = setup.machine;

	pthread_mutex_lock(&m->lock);
	start_measuring();
	fprintf(setup.stats,
		"mark %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
		cpu, qemu_plugin_u64_get(kernel_instructions, cpu), m->reads, m->writes,
		__atomic_exchange_n(&longest.working, 0, __ATOMIC_RELAXED),
		__atomic_exchange_n(&longest.spinning, 0, __ATOMIC_RELAXED));
	fflush(setup.stats);
	pthread_mutex_unlock(&m->lock);
}

void stats_watch(struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb), count = qemu_plugin_tb_n_insns(tb);
	uint64_t block = (address & ~(~0ULL << BLOCK_COUNT_SHIFT)) | count << BLOCK_COUNT_SHIFT;

	if (!setup.stats)
		return;
	for (size_t i = 0; i < count; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint32_t opcode = opcode_of(insn);

		if (opcode == OPCODE_MARK)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark,
							       QEMU_PLUGIN_CB_NO_REGS, NULL);
		else if (opcode == OPCODE_YIELD || opcode == OPCODE_WFE)
			block |= BLOCK_SPINS;
		else if (a64_classify(opcode).kind == INSN_ERET)
			block |= BLOCK_RETURNS;
	}
	if (!is_kernel_address(address))
		return;
	qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(tb, QEMU_PLUGIN_INLINE_ADD_U64,
							  kernel_instructions, count);
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_kernel_block, QEMU_PLUGIN_CB_R_REGS,
						  QEMU_PLUGIN_COND_NE, measuring, 0,
						  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
						  (void *)(uintptr_t)block);
}

static void on_qemu_exit(void *unused)
{
	FILE *out = setup.stats;

	machine_print_stats(setup.machine, out);
	fprintf(out, "kernel_instructions %" PRIu64 "\n", qemu_plugin_u64_sum(kernel_instructions));
	for (int cpu = 0; cpu < qemu_plugin_num_vcpus(); cpu++)
		fprintf(out, "kernel_instructions_cpu%d %" PRIu64 "\n", cpu,
			qemu_plugin_u64_get(kernel_instructions, cpu));
	if (fflush(out))
		perror("csmodel: writing the statistics");
}

void stats_install(qemu_plugin_id_t id)
{
	kernel_instructions = qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct inline_state,
								   kernel_instructions);
	measuring = qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct inline_state,
							 measuring);
	if (setup.stats)
		qemu_plugin_register_atexit_cb(id, on_qemu_exit, NULL);
}
