// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run a KVM guest that goes round a loop in user space at GUEST_CODE, where the
 * host has no code. After each of its runs the host calls after_guest().
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define GUEST_CODE	0x77770000
#define GUEST_SIZE	0x10000
#define RUNS		10
#define EL0_MASKED	0x3c0

static const uint32_t code[] = {
	0xd2800c80,	/* 1: mov x0, #100 */
	0xf1000400,	/* 2: subs x0, x0, #1 */
	0x54ffffe1,	/* b.ne 2b */
	0xf9000000,	/* str x0, [x0]: there is no memory at 0, so this ends the run */
	0x17fffffc,	/* b 1b */
};

static int check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void set_register(int vcpu, size_t offset, uint64_t value)
{
	struct kvm_one_reg reg = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | offset / sizeof(__u32),
		.addr = (uintptr_t)&value,
	};

	check(ioctl(vcpu, KVM_SET_ONE_REG, &reg), "setting a register");
}

static __attribute__((__noinline__)) void after_guest(void)
{
	asm volatile("");
}

int main(void)
{
	int kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int vm = check(ioctl(kvm, KVM_CREATE_VM, 0), "a VM");
	void *memory = mmap(NULL, GUEST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = GUEST_CODE,
		.memory_size = GUEST_SIZE,
		.userspace_addr = (uintptr_t)memory,
	};
	struct kvm_vcpu_init init;
	int vcpu;

	if (memory == MAP_FAILED)
		err(1, "the guest's memory");
	memcpy(memory, code, sizeof(code));
	check(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "the guest's memory");
	vcpu = check(ioctl(vm, KVM_CREATE_VCPU, 0), "a virtual CPU");
	check(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init), "its kind");
	check(ioctl(vcpu, KVM_ARM_VCPU_INIT, &init), "its reset");
	set_register(vcpu, offsetof(struct kvm_regs, regs.pc), GUEST_CODE);
	set_register(vcpu, offsetof(struct kvm_regs, regs.pstate), EL0_MASKED);

	for (int i = 0; i < RUNS; i++) {
		check(ioctl(vcpu, KVM_RUN, 0), "running the guest");
		after_guest();
	}
	return 0;
}
