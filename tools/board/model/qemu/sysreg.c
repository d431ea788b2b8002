// SPDX-License-Identifier: GPL-2.0-only
/*
 * Executes MRS and MSR in QEMU's place, and reports barriers. A board whose CPUs
 * have no units pays for none of it.
 */
#include "qemu/time.h"
#include "qemu/vcpu.h"

#define OPCODE_IS_READ	BIT(21)

static bool has_units;

static unsigned int register_of(uint32_t opcode)
{
	return bits(opcode, 20, 5);
}

/* From a lower level the access is QEMU's, to refuse. */
static void on_sysreg(unsigned int cpu, void *data)
{
	bool write = !(vcpu_opcode(data) & OPCODE_IS_READ), done;
	uint64_t value;

	if (vcpu_level(cpu) < setup.machine->kernel_el)
		return;
	value = write ? vcpu_read_xt(cpu, data) : 0;
	done = pe_access(vcpus[cpu].pe, register_of(vcpu_opcode(data)), write, &value);
	vcpu_follow(cpu);
	if (!done)
		return;
	time_spend(cpu, SYSREG_ACCESS_NS);
	if (!write)
		vcpu_write_xt(cpu, data, value);
	vcpu_skip(cpu, data);
}

static void on_barrier(unsigned int cpu, void *data)
{
	enum barrier barrier = a64_barrier(vcpu_opcode(data));

	pe_barrier(vcpus[cpu].pe, barrier);
	if (barrier != BARRIER_ISB && barrier != BARRIER_DSB)
		vcpu_follow(cpu);
}

static void on_exception(unsigned int cpu, enum qemu_plugin_discon_type type, uint64_t from,
			 uint64_t to, void *unused)
{
	pe_barrier(vcpus[cpu].pe, BARRIER_ISB);
}

void sysreg_watch(struct qemu_plugin_insn *insn, uint32_t opcode)
{
	enum barrier barrier;

	if (!has_units)
		return;
	barrier = a64_barrier(opcode);
	if (barrier != BARRIERS)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_barrier, barrier <= BARRIER_DSB ?
						       QEMU_PLUGIN_CB_NO_REGS :
						       QEMU_PLUGIN_CB_R_REGS,
						       vcpu_insn_data(insn, opcode));
	else if (a64_is_sysreg_access(opcode) && pe_may_own(setup.machine, register_of(opcode)))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_sysreg, QEMU_PLUGIN_CB_RW_REGS_PC,
						       vcpu_insn_data(insn, opcode));
}

void sysreg_install(qemu_plugin_id_t id)
{
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		has_units |= setup.machine->cpus[cpu].unit_count != 0;
	if (has_units)
		qemu_plugin_register_vcpu_discon_cb(id, QEMU_PLUGIN_DISCON_INTERRUPT |
						    QEMU_PLUGIN_DISCON_EXCEPTION,
						    on_exception, NULL);
}
