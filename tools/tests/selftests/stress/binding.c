// SPDX-License-Identifier: GPL-2.0-only
/* See binding.h. */
#include <fcntl.h>
#include <linux/module.h>
#include <sys/syscall.h>

#include "binding.h"
#include "stress.h"

static void resolve(const char *device, const char *relative, char result[PATH_MAX])
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEVICES_DIR "/%s/%s", device, relative);
	if (!realpath(path, result))
		err(1, "%s", path);
}

void binding_find(struct binding *binding, const char *device)
{
	char parent[PATH_MAX];

	resolve(device, ".", binding->path);
	resolve(device, "../driver", binding->driver);
	resolve(device, "..", parent);
	snprintf(binding->hardware, sizeof(binding->hardware), "%s", basename(parent));
}

/* The path has the names of both the hardware and the trace device. */
bool binding_exists(const struct binding *binding)
{
	return !access(binding->path, F_OK);
}

int binding_set(const struct binding *binding, bool bound)
{
	char path[PATH_MAX + sizeof("/unbind")];

	snprintf(path, sizeof(path), "%s/%s", binding->driver, bound ? "bind" : "unbind");
	return write_file(path, binding->hardware);
}

void module_open(struct module *module, const char *file)
{
	char *dash;

	module->fd = open(file, O_RDONLY);
	if (module->fd < 0)
		err(1, "%s", file);
	file = basename(file);
	snprintf(module->name, sizeof(module->name), "%.*s", (int)strcspn(file, "."), file);
	while ((dash = strchr(module->name, '-')))
		*dash = '_';
}

int module_load(const struct module *module)
{
	char magic[4];
	bool plain = pread(module->fd, magic, sizeof(magic), 0) == sizeof(magic) &&
		     !memcmp(magic, "\177ELF", sizeof(magic));

	if (syscall(SYS_finit_module, module->fd, "", plain ? 0 : MODULE_INIT_COMPRESSED_FILE))
		return -errno;
	return 0;
}

int module_unload(const struct module *module)
{
	return syscall(SYS_delete_module, module->name, O_NONBLOCK) ? -errno : 0;
}
