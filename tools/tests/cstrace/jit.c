// SPDX-License-Identifier: GPL-2.0-only
/*
 * A small JIT that writes a jitdump into the working directory. It compiles
 * count_down(n), and twice(n), which calls that two times. Then it calls
 * twice(100) 25 times.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uint32_t *next;
static int dump;

static void put(const void *bytes, size_t len)
{
	if (write(dump, bytes, len) != (ssize_t)len)
		err(1, "write");
}

static void open_dump(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 183, 0, getpid() };
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
	put(header, sizeof(header));
	/* This is how perf learns of the file. */
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
		err(1, "%s", name);
}

static void *compile(const char *name, const uint32_t *insns, size_t size)
{
	static uint64_t index;
	uint64_t where[4] = { (uintptr_t)next, (uintptr_t)next, size, index++ };
	uint32_t head[6] = { 0, sizeof(head) + sizeof(where) + strlen(name) + 1 + size, 0, 0,
			     getpid(), getpid() };
	char *code = memcpy(next, insns, size);

	next += size / sizeof(*next);
	__builtin___clear_cache(code, code + size);
	put(head, sizeof(head));
	put(where, sizeof(where));
	put(name, strlen(name) + 1);
	put(code, size);
	return code;
}

int main(void)
{
	static const uint32_t count_down[] = {
		0xf1000400,	/* subs x0, x0, #1 */
		0x54ffffe1,	/* b.ne count_down */
		0xd65f03c0,	/* ret */
	}, twice[] = {
		0xa9bf7be0,	/* stp x0, x30, [sp, #-16]! */
		0x97fffffc,	/* bl count_down */
		0xf94003e0,	/* ldr x0, [sp] */
		0x97fffffa,	/* bl count_down */
		0xa8c17be0,	/* ldp x0, x30, [sp], #16 */
		0xd65f03c0,	/* ret */
	};
	void (*function)(long turns);

	open_dump();
	next = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next == MAP_FAILED)
		err(1, "mmap");
	compile("count_down", count_down, sizeof(count_down));
	function = compile("twice", twice, sizeof(twice));
	for (int i = 0; i < 25; i++)
		function(100);
	return 0;
}
