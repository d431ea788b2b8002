// SPDX-License-Identifier: GPL-2.0-only
/* Change an instruction behind the back of its file, then interrupt the parent and wait. */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

__attribute__((__weak__)) void victim(void)
{
	__asm__ volatile("nop");
}

int main(void)
{
	const uint32_t yield = 0xd503203f;

	if (pwrite(open("/proc/self/mem", O_RDWR), &yield, sizeof(yield), (off_t)victim) < 0)
		return 1;
	victim();
	kill(getppid(), SIGINT);
	return pause();
}
