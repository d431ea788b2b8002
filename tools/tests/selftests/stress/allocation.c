// SPDX-License-Identifier: GPL-2.0-only
/*
 * Failing an operation's first allocation, then its second, and so on until it
 * has no more. The caller sets up the kernel's fault injection.
 */
#include <fcntl.h>

#include "binding.h"
#include "recording.h"
#include "stress.h"

struct operation {
	/* Returns 0 or a negative errno. */
	int (*attempt)(void);
	/* Checks what an attempt that returned @ret has left, and undoes it. */
	void (*undo)(int ret);
};

static struct module module;
static struct binding binding;
static struct recording recording;
static enum mode mode;

/* Returns how many allocations the previous setting still had to go. */
static unsigned int fail_nth(unsigned int n)
{
	static int fd;
	char text[16] = "";
	unsigned int left;

	if (!fd)
		fd = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fd < 0 || pread(fd, text, sizeof(text) - 1, 0) < 0)
		err(1, "fail-nth");
	left = strtoul(text, NULL, 10);
	if (pwrite(fd, text, snprintf(text, sizeof(text), "%u", n), 0) < 0)
		err(1, "fail-nth");
	return left;
}

/* A stride of 1 fails every allocation. A longer one samples them. */
static void sweep(const struct operation *operation, unsigned int stride)
{
	unsigned int injected = 0, failed = 0;

	for (unsigned int n = 1 + random_below(stride);; n += stride) {
		bool hit;
		int ret;

		fail_nth(n);
		ret = operation->attempt();
		hit = !fail_nth(0);
		if (!hit)
			must(ret, "with no failed allocation");
		operation->undo(ret);
		if (!hit)
			break;
		injected++;
		failed += !!ret;
	}
	printf("%u allocations failed, %u of them with an error\n", injected, failed);
	if (stride == 1 && !failed)
		errx(1, "no failure was injected");
}

static int attempt_load(void)
{
	return module_load(&module);
}

static void undo_load(int ret)
{
	if (module_unload(&module) != (ret ? -ENOENT : 0))
		errx(1, "%s does not unload after a load that returned %d", module.name, ret);
}

void command_fail_load(char **args)
{
	module_open(&module, args[1]);
	sweep(&(struct operation) { attempt_load, undo_load }, number(args[0]));
}

static int attempt_probe(void)
{
	return binding_set(&binding, true);
}

static void undo_probe(int ret)
{
	if (binding_exists(&binding) != !ret)
		errx(1, "%s is at odds with a probe that returned %d", binding.path, ret);
	if (!ret)
		must(binding_set(&binding, false), "unbind");
}

void command_fail_probe(char **args)
{
	binding_find(&binding, args[1]);
	must(binding_set(&binding, false), "unbind");
	sweep(&(struct operation) { attempt_probe, undo_probe }, number(args[0]));
	must(binding_set(&binding, true), "bind");
}

static int attempt_event(void)
{
	recording = (struct recording) { .mode = mode, .aux_pages = 16 };
	return recording_start(&recording);
}

static void undo_event(int ret)
{
	if (!ret) {
		recording_loop(&recording, 0);
		recording_finish(&recording);
		recording_check(&recording, false);
	} else if (ret != -ENOMEM) {
		must(ret, "the error for a failed allocation");
	}
	check_pools_empty();
}

void command_fail_event(char **args)
{
	mode = mode_named(args[1]);
	move_to(0);
	sweep(&(struct operation) { attempt_event, undo_event }, number(args[0]));
}
