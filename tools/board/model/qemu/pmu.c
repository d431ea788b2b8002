// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows the instructions that run to SPE and to the DSU. A board that has neither
 * pays for none of it.
 *
 * SPE picks an instruction as its block starts. A load or store is looked at again
 * just before it runs, for its address, and the next block tells where a branch went.
 */
#include "cpu/flow.h"
#include "pmu/dsu.h"
#include "pmu/spe.h"
#include "qemu/pmu.h"

#define OPCODE_DC_CIVAC		0xd50b7e20
#define XT_MASK			0x1f
#define VECTOR_TABLE_SIZE	0x800

/* The words that translated code reads and writes by itself. */
struct words {
	uint64_t profiling;
	uint64_t awaited;	/* 1 + the index of a picked load or store, until it runs */
	uint64_t executed;
	uint64_t padding[13];
};

struct profiler {
	struct device *spe;
	struct operation op;
	bool picked;
};

static struct profiler profilers[MAX_CPUS];
static struct qemu_plugin_scoreboard *words;
static qemu_plugin_u64 profiling, awaited, executed;
static bool has_spe, has_dsu;

static uint64_t read_cpu(unsigned int cpu, enum cpu_register reg)
{
	return vcpu_read(&vcpus[cpu], reg);
}

/* Call this after whatever may start the CPU's profiler. */
void pmu_follow(unsigned int cpu)
{
	const struct profiler *profiler = &profilers[cpu];

	if (profiler->spe)
		qemu_plugin_u64_set(profiling, cpu,
				    profiler->picked || spe_is_profiling(profiler->spe));
}

static void complete(unsigned int cpu, struct profiler *profiler)
{
	uint64_t pc = read_cpu(cpu, CPU_PC);
	bool excepted = pc - read_cpu(cpu, CPU_VBAR) < VECTOR_TABLE_SIZE;
	struct operation *op = &profiler->op;
	struct pe *pe = vcpus[cpu].pe;

	op->next_pc = excepted && a64_classify(op->opcode).kind != INSN_PLAIN ?
		      read_cpu(cpu, CPU_ELR) : pc;
	/* A load or store may have faulted, or an instruction before it. */
	if (!qemu_plugin_u64_get(awaited, cpu)) {
		pe_lock(pe);
		spe_sample(profiler->spe, pe, op);
		pe_unlock(pe);
	}
	qemu_plugin_u64_set(awaited, cpu, 0);
	profiler->picked = false;
	pmu_follow(cpu);
}

static void pick(unsigned int cpu, struct profiler *profiler, unsigned int index)
{
	GByteArray *buffer = vcpus[cpu].buffer;
	struct operation *op = &profiler->op;

	*op = (struct operation){
		.pc = read_cpu(cpu, CPU_PC) + (uint64_t)index * INSN_SIZE,
		.el = vcpu_level(cpu),
		.context = read_cpu(cpu, CPU_CONTEXTIDR),
	};
	if (!qemu_plugin_read_memory_vaddr(op->pc, buffer, INSN_SIZE))
		return;
	op->opcode = *(uint32_t *)buffer->data;
	if (operation_access(op->opcode))
		qemu_plugin_u64_set(awaited, cpu, index + 1);
	profiler->picked = true;
}

/* @data is the number of instructions, negated in the kernel. */
static void on_profiled_block(unsigned int cpu, void *data)
{
	struct profiler *profiler = &profilers[cpu];
	int count = GPOINTER_TO_INT(data), index;

	if (profiler->picked)
		complete(cpu, profiler);
	if (spe_record_is_due(profiler->spe)) {
		pe_lock(vcpus[cpu].pe);
		spe_store_record(profiler->spe, vcpus[cpu].pe);
		pe_unlock(vcpus[cpu].pe);
	}
	index = spe_pick(profiler->spe, count < 0, abs(count));
	if (index >= 0)
		pick(cpu, profiler, index);
}

static void on_picked_access(unsigned int cpu, void *unused)
{
	struct operation *op = &profilers[cpu].op;

	op->address = operation_address(op, vcpus[cpu].pe);
	if (qemu_plugin_translate_vaddr(op->address, &op->physical))
		qemu_plugin_u64_set(awaited, cpu, 0);
}

static void on_clean(unsigned int cpu, void *unused)
{
	struct pe *pe = vcpus[cpu].pe;
	struct device *dsu = pe_unit(pe, DEV_DSU);

	if (!dsu)
		return;
	pe_lock(pe);
	dsu_clean_line(dsu, pe);
	pe_unlock(pe);
}

void pmu_watch(struct qemu_plugin_tb *tb)
{
	bool kernel = is_kernel_address(qemu_plugin_tb_vaddr(tb));
	int count = (int)qemu_plugin_tb_n_insns(tb);

	if (has_spe)
		qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_profiled_block,
							  QEMU_PLUGIN_CB_R_REGS,
							  QEMU_PLUGIN_COND_NE, profiling, 0,
							  GINT_TO_POINTER(kernel ? -count : count));
	if (has_dsu)
		qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(tb, QEMU_PLUGIN_INLINE_ADD_U64,
								  executed, count);

	for (int i = 0; (has_spe || has_dsu) && i < count; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint32_t opcode = 0;

		qemu_plugin_insn_data(insn, &opcode, sizeof(opcode));
		if (has_spe && operation_access(opcode))
			qemu_plugin_register_vcpu_insn_exec_cond_cb(insn, on_picked_access,
								    QEMU_PLUGIN_CB_R_REGS,
								    QEMU_PLUGIN_COND_EQ, awaited,
								    i + 1, NULL);
		else if (has_dsu && !kernel && (opcode & ~XT_MASK) == OPCODE_DC_CIVAC)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_clean,
							       QEMU_PLUGIN_CB_NO_REGS,
							       NULL);
	}
}

static uint64_t instructions_of(unsigned int cpu)
{
	return qemu_plugin_u64_get(executed, cpu);
}

void pmu_install(void)
{
	words = qemu_plugin_scoreboard_new(sizeof(struct words));
	profiling = qemu_plugin_scoreboard_u64_in_struct(words, struct words, profiling);
	awaited = qemu_plugin_scoreboard_u64_in_struct(words, struct words, awaited);
	executed = qemu_plugin_scoreboard_u64_in_struct(words, struct words, executed);

	for (struct device *dev = setup.machine->devices; dev; dev = dev->next) {
		if (dev->config.kind == DEV_SPE) {
			profilers[dev->config.cpu].spe = dev;
			has_spe = true;
		} else if (dev->config.kind == DEV_DSU) {
			dsu_connect(dev, instructions_of);
			has_dsu = true;
		}
	}
}
