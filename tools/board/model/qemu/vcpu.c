// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "qemu/pmu.h"
#include "qemu/vcpu.h"
#include "source/etm.h"

#define PAGE_OFFSET_MASK	0xfffULL
#define PSTATE_I		BIT(7)
#define REG_ZERO		31

struct vcpu vcpus[MAX_CPUS];

uint64_t vcpu_read(void *vcpu, enum cpu_register reg)
{
	GByteArray *buffer = ((struct vcpu *)vcpu)->buffer;
	uint64_t value = 0;

	buffer->len = 0;
	qemu_plugin_read_register(((struct vcpu *)vcpu)->registers[reg], buffer);
	memcpy(&value, buffer->data,
	       buffer->len == sizeof(value) ? sizeof(value) : sizeof(uint32_t));
	return value;
}

unsigned int vcpu_level(unsigned int cpu)
{
	return bits(vcpu_read(&vcpus[cpu], CPU_PSTATE), 3, 2);
}

enum cpu_mode vcpu_mode(unsigned int cpu)
{
	uint64_t pstate = vcpu_read(&vcpus[cpu], CPU_PSTATE);

	if (pstate & PSTATE_I)
		return MODE_MASKED;
	return bits(pstate, 3, 2) ? MODE_KERNEL : MODE_USER;
}

static void write_gic(uint64_t address, uint32_t value)
{
	qemu_plugin_write_memory_hwaddr(address, &(GByteArray){ (void *)&value, sizeof(value) });
}

static struct qemu_plugin_register *find_register(const GArray *list, enum cpu_register reg)
{
	static const struct {
		const char *name;
		bool by_level;
	} names[CPU_REGISTERS] = {
		[CPU_SP] = { "sp" }, [CPU_PC] = { "pc" }, [CPU_PSTATE] = { "cpsr" },
		[CPU_ELR] = { "ELR", true }, [CPU_ESR] = { "ESR", true },
		[CPU_VBAR] = { "VBAR", true }, [CPU_CONTEXTIDR] = { "CONTEXTIDR", true },
		[CPU_TTBR1] = { "TTBR1", true }, [CPU_TCR] = { "TCR", true },
		[CPU_MAIR] = { "MAIR", true },
		[CPU_DFR0] = { "ID_AA64DFR0_EL1" }, [CPU_CNTFRQ] = { "CNTFRQ_EL0" },
	};
	const qemu_plugin_reg_descriptor *all = (void *)list->data;
	char name[32];

	if (reg < CPU_SP)
		snprintf(name, sizeof(name), "x%u", reg);
	else if (names[reg].by_level)
		snprintf(name, sizeof(name), "%s_EL%u", names[reg].name, setup.machine->kernel_el);
	else
		snprintf(name, sizeof(name), "%s", names[reg].name);

	for (unsigned int i = 0; i < list->len; i++)
		if (!strcmp(all[i].name, name))
			return all[i].handle;
	fprintf(stderr, "csmodel: QEMU hides the register %s\n", name);
	_exit(EXIT_FAILURE);
}

void vcpu_init(unsigned int cpu, void *unused)
{
	GArray *list = qemu_plugin_get_registers();
	struct vcpu *vcpu = &vcpus[cpu];

	for (unsigned int reg = 0; reg < CPU_REGISTERS; reg++)
		vcpu->registers[reg] = find_register(list, reg);
	g_array_free(list, true);
	vcpu->buffer = g_byte_array_sized_new(sizeof(uint64_t));
	vcpu->pe = &setup.machine->cpus[cpu];
	vcpu->pe->read = vcpu_read;
	vcpu->pe->cpu = vcpu;
	setup.machine->gic.write = write_gic;
}

/* Call this after whatever may start or stop the CPU's tracer, or set an alarm. */
void vcpu_follow(unsigned int cpu)
{
	struct etm *etm = setup.machine->tracers[cpu];
	struct vcpu *vcpu = &vcpus[cpu];

	vcpu->flow = etm && etm->generating ? &etm->flow : NULL;
	vcpu->state = qemu_plugin_scoreboard_find(scoreboard, cpu);
	vcpu->state->watched = vcpu->flow || vcpu->pe->next_alarm;
	pmu_follow(cpu);
}

/* In an instruction's callback the PC is stale, but for its page. */
void *vcpu_insn_data(const struct qemu_plugin_insn *insn, uint32_t opcode)
{
	uintptr_t offset = qemu_plugin_insn_vaddr(insn) & PAGE_OFFSET_MASK;

	return (void *)(offset << 32 | opcode); /* NOLINT(performance-no-int-to-ptr) */
}

uint64_t vcpu_read_xt(unsigned int cpu, const void *data)
{
	unsigned int xt = bits(vcpu_opcode(data), 4, 0);

	return xt == REG_ZERO ? 0 : vcpu_read(&vcpus[cpu], CPU_X0 + xt);
}

void vcpu_write(unsigned int cpu, enum cpu_register reg, uint64_t value)
{
	qemu_plugin_write_register(vcpus[cpu].registers[reg],
				   &(GByteArray){ (void *)&value, sizeof(value) });
}

void vcpu_write_xt(unsigned int cpu, const void *data, uint64_t value)
{
	unsigned int xt = bits(vcpu_opcode(data), 4, 0);

	if (xt != REG_ZERO)
		vcpu_write(cpu, CPU_X0 + xt, value);
}

static uint64_t insn_address(unsigned int cpu, const void *data)
{
	return (vcpu_read(&vcpus[cpu], CPU_PC) & ~PAGE_OFFSET_MASK) + ((uintptr_t)data >> 32);
}

void vcpu_skip(unsigned int cpu, const void *data)
{
	qemu_plugin_set_pc(insn_address(cpu, data) + INSN_SIZE);
}

void vcpu_repeat(unsigned int cpu, const void *data)
{
	qemu_plugin_set_pc(insn_address(cpu, data));
}
