// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches the model to QEMU as a TCG plugin. Only this folder knows of QEMU.
 *
 * While a CPU's tracer is off, a block costs two inline tests and two inline
 * stores. Kernel loads and stores that could reach a device cost a call.
 */
#include <string.h>
#include <unistd.h>

#include "bus/cache.h"
#include "bus/power.h"
#include "qemu/pmu.h"
#include "qemu/stats.h"
#include "qemu/time.h"
#include "qemu/vcpu.h"
#include "source/etm.h"

/* Below this lie user space and the kernel's linear map, but no ioremap(). */
#define LOWEST_DEVICE_MAPPING	0xffff800000000000ULL

/* How QEMU exits when the guest has asked for a warm reset. */
#define STATUS_RESET		42

/* DC IVAC, CVAC and CIVAC */
#define DC_INVALIDATE		0xd5087620
#define DC_CLEAN		0xd50b7a20
#define DC_CLEAN_INVALIDATE	0xd50b7e20

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct setup setup;
struct qemu_plugin_scoreboard *scoreboard;
static qemu_plugin_u64 watched, reached_last;

/* Blocks that look alike share a description, so retranslation leaks nothing. */
static GHashTable *blocks;
static GMutex blocks_lock;

static void on_vcpu_init(unsigned int cpu, void *unused)
{
	vcpu_init(cpu, NULL);
	time_init_vcpu(cpu);
}

static void on_block(unsigned int cpu, void *data)
{
	const struct vcpu *vcpu = &vcpus[cpu];
	const struct block *block = data;
	bool reached = vcpu->state->reached_last;

	vcpu->state->reached_last = false;
	if (vcpu->flow)
		flow_enter(vcpu->flow, block, reached);
	else if (!vcpu->pe->next_alarm)
		vcpu->state->watched = false;
	pe_execute(vcpu->pe, block->count);
}

static uint64_t value_moved(qemu_plugin_meminfo_t info)
{
	qemu_plugin_mem_value value = qemu_plugin_mem_get_value(info);

	return value.type == QEMU_PLUGIN_MEM_VALUE_U64 ? value.data.u64 : value.data.u32;
}

static void on_access(unsigned int cpu, qemu_plugin_meminfo_t info, uint64_t vaddr, void *unused)
{
	struct qemu_plugin_hwaddr *hwaddr;
	uint64_t address;

	if (vaddr < LOWEST_DEVICE_MAPPING)
		return;
	/*
	 * QEMU aborts if it is asked about an access that has shrunk its memory
	 * map, as a 16-bit store to PCI configuration space does in a suspend.
	 */
	if (qemu_plugin_mem_size_shift(info) == 1)
		return;
	hwaddr = qemu_plugin_get_hwaddr(info, vaddr);
	if (hwaddr && qemu_plugin_mem_is_store(info) && qemu_plugin_hwaddr_is_io(hwaddr))
		time_device_store(hwaddr, value_moved(info));
	address = hwaddr ? qemu_plugin_hwaddr_phys_addr(hwaddr) : 0;
	if (address < setup.machine->window || address >= setup.machine->ram_end)
		return;

	time_spend(cpu, FRAME_ACCESS_NS);
	machine_access(setup.machine, cpu, address, BIT(qemu_plugin_mem_size_shift(info)),
		       qemu_plugin_mem_is_store(info), value_moved(info));
	vcpu_follow(cpu);
}

/* Nothing gets to run or flush. csboard boots again, with the DRAM as its RAM. */
static void warm_reset(void)
{
	pthread_mutex_lock(&setup.machine->lock);
	cache_warm_reset(setup.machine);
	fflush(setup.machine->report);
	_exit(STATUS_RESET);
}

static void on_firmware_call(unsigned int cpu, void *unused)
{
	uint32_t function = vcpu_read(&vcpus[cpu], CPU_X0);
	uint64_t argument = vcpu_read(&vcpus[cpu], CPU_X1);

	pe_note_tables(vcpus[cpu].pe);
	if (setup.machine->dram &&
	    (function == PSCI_SYSTEM_RESET || (function & ~PSCI_64BIT) == PSCI_SYSTEM_RESET2))
		warm_reset();
	power_psci(setup.machine, cpu, function, argument);
	/* QEMU's firmware refuses a state that is for more than the CPU. */
	if ((function & ~PSCI_64BIT) == PSCI_CPU_SUSPEND)
		vcpu_write(cpu, CPU_X1, argument & ~PSCI_STATE_LEVEL);
	vcpu_follow(cpu);
}

static void on_cache_maintenance(unsigned int cpu, void *data)
{
	struct machine *m = setup.machine;
	uint64_t address;
	uint8_t *at;

	if (!qemu_plugin_translate_vaddr(vcpu_read_xt(cpu, data), &address))
		return;
	at = machine_dma(m, address, 1);
	pthread_mutex_lock(&m->lock);
	if (at)
		cache_maintain(m, at, (vcpu_opcode(data) & ~OPCODE_RT) != DC_CLEAN);
	pthread_mutex_unlock(&m->lock);
}

static struct block *describe(uint64_t address, size_t count, uint32_t last_opcode)
{
	struct block wanted = flow_describe(address, count, last_opcode);
	uint64_t key = (uint64_t)(wanted.last.kind == INSN_PLAIN ? 0 : last_opcode) << 32 |
		       count << 16 | wanted.offset | wanted.may_be_vector;
	struct block *block;

	g_mutex_lock(&blocks_lock);
	block = g_hash_table_lookup(blocks, &key);
	if (!block) {
		block = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_insert(blocks, g_memdup2(&key, sizeof(key)), block);
	}
	g_mutex_unlock(&blocks_lock);
	return block;
}

static bool maintains_cache(uint32_t opcode)
{
	opcode &= ~OPCODE_RT;
	return opcode == DC_INVALIDATE || opcode == DC_CLEAN || opcode == DC_CLEAN_INVALIDATE;
}

static void watch_insn(struct qemu_plugin_insn *insn, bool kernel)
{
	uint32_t opcode = opcode_of(insn);

	sysreg_watch(insn, opcode);
	if (kernel && setup.machine->cache && maintains_cache(opcode))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_cache_maintenance,
						       QEMU_PLUGIN_CB_R_REGS,
						       vcpu_insn_data(insn, opcode));
	else if (kernel && a64_may_access_device(opcode))
		qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_PLUGIN_CB_NO_REGS,
						 QEMU_PLUGIN_MEM_RW, NULL);
	else if (kernel && a64_classify(opcode).kind == INSN_FIRMWARE)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_firmware_call,
						       QEMU_PLUGIN_CB_RW_REGS, NULL);
}

static void on_translate(struct qemu_plugin_tb *tb, void *unused)
{
	size_t count = qemu_plugin_tb_n_insns(tb);
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	struct qemu_plugin_insn *last = qemu_plugin_tb_get_insn(tb, count - 1);
	struct block *block = describe(address, count, opcode_of(last));
	bool kernel = is_kernel_address(address);

	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_block, QEMU_PLUGIN_CB_R_REGS,
						  QEMU_PLUGIN_COND_NE, watched, 0, block);
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(last, QEMU_PLUGIN_INLINE_STORE_U64,
							    reached_last, true);
	stats_watch(tb);
	pmu_watch(tb);
	for (size_t i = 0; i < count; i++)
		watch_insn(qemu_plugin_tb_get_insn(tb, i), kernel);
	time_watch(tb);
}

static void on_idle(unsigned int cpu, void *unused)
{
	machine_idle(setup.machine, cpu);
	time_halted(cpu);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	if (!info->system_emulation || strcmp(info->target_name, "aarch64") != 0 ||
	    info->system.max_vcpus > MAX_CPUS) {
		fprintf(stderr, "csmodel: needs an AArch64 machine of up to %d CPUs\n", MAX_CPUS);
		return -1;
	}
	if (!setup_from_arguments(&setup, argc, argv))
		return -1;

	blocks = g_hash_table_new(g_int64_hash, g_int64_equal);
	scoreboard = qemu_plugin_scoreboard_new(sizeof(struct inline_state));
	watched = qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct inline_state, watched);
	reached_last = qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct inline_state,
							    reached_last);

	sysreg_install(id);
	stats_install(id);
	pmu_install();
	time_install(info->system.max_vcpus);
	qemu_plugin_register_vcpu_init_cb(id, on_vcpu_init, NULL);
	qemu_plugin_register_vcpu_idle_cb(id, on_idle, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate, NULL);
	return 0;
}
