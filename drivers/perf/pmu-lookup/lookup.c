// SPDX-License-Identifier: GPL-2.0-only
/*
 * Find a perf PMU by name.
 *
 * The perf core keeps its list of PMUs to itself, and nothing that a module can
 * take keeps a struct pmu alive: a reference to the PMU's device pins only the
 * device. So this file never dereferences the struct pmu of a PMU that can go.
 *
 * The type is read from the PMU's sysfs file, because removing that file waits
 * for its readers. A counter's PMU is recognised by its address.
 *
 * A worker reads the file, on a mount of our own, so that nothing about the
 * calling task matters: not what it has at /sys, not its credentials, and not
 * the locks that it holds if it is itself serving a sysfs file.
 */
#include <linux/cleanup.h>
#include <linux/completion.h>
#include <linux/device.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kstrtox.h>
#include <linux/limits.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pmu-lookup.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/workqueue.h>

struct type_request {
	struct work_struct work;
	struct completion done;
	const char *name;
	int type;
};

/* Set once, when the module starts; lookup_wq last. */
static const struct bus_type *pmu_bus;
static struct vfsmount *sysfs_mount;
static struct workqueue_struct *lookup_wq;

static int read_type(const char *name)
{
	char text[sizeof("-2147483648\n")] = "";
	struct file *file;
	loff_t pos = 0;
	ssize_t len;
	int type;

	char *path __free(kfree) = kasprintf(GFP_KERNEL, "bus/event_source/devices/%s/type", name);
	if (!path)
		return -ENOMEM;

	file = file_open_root_mnt(sysfs_mount, path, O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);

	len = kernel_read(file, text, sizeof(text) - 1, &pos);
	fput(file);
	if (len < 0)
		return len;

	return kstrtoint(text, 10, &type) ?: type;
}

static void serve_request(struct work_struct *work)
{
	struct type_request *request = container_of(work, struct type_request, work);

	request->type = read_type(request->name);
	complete(&request->done);
}

/**
 * csperf_pmu_type() - Get the perf_event_attr.type of a PMU
 * @name: the PMU's name in /sys/bus/event_source/devices
 *
 * The number goes to another PMU once this one unregisters, so do not keep it.
 * To count on the PMU, use csperf_pmu_create_counter().
 *
 * Context: Process context; may sleep.
 * Return: the type, or -ENOENT if no PMU has that name, -EINVAL if @name is
 * NULL, empty or has a slash, -ENAMETOOLONG if it exceeds NAME_MAX bytes,
 * -ENOMEM, or -EAGAIN in an initcall that runs before this driver's.
 */
int csperf_pmu_type(const char *name)
{
	struct type_request request = {
		.done = COMPLETION_INITIALIZER_ONSTACK(request.done),
		.name = name,
	};

	might_sleep();
	if (!name || !*name)
		return -EINVAL;
	if (strnlen(name, NAME_MAX + 1) > NAME_MAX)
		return -ENAMETOOLONG;
	if (strchr(name, '/'))
		return -EINVAL;
	/* Pairs with the release in pmu_lookup_init(). */
	if (!smp_load_acquire(&lookup_wq))
		return -EAGAIN;

	/* Not flush_work(): lockdep would take the caller's sysfs file for ours. */
	INIT_WORK_ONSTACK(&request.work, serve_request);
	queue_work(lookup_wq, &request.work);
	wait_for_completion(&request.done);
	destroy_work_on_stack(&request.work);

	/* sysfs answers ENODEV for a file that was removed after the path walk. */
	return request.type == -ENODEV ? -ENOENT : request.type;
}

CSPERF_EXPORT(csperf_pmu_type);

static bool event_is_on(struct perf_event *event, const char *name)
{
	struct device *dev = bus_find_device_by_name(pmu_bus, NULL, name);
	bool same = dev && dev_get_drvdata(dev) == READ_ONCE(event->pmu);

	put_device(dev);
	return same;
}

/**
 * csperf_pmu_create_counter() - Create a kernel counter on a named PMU
 * @name: as for csperf_pmu_type()
 * @attr: the event; its type is ignored
 * @cpu: the CPU to count on, or -1 to follow @task
 * @task: the task to count, or NULL for everything on @cpu
 * @handler: called on overflow, or NULL
 * @context: stored in the event's overflow_handler_context
 *
 * The counter stays disabled until it is known to be on the right PMU, and
 * after that too if @attr says so. Free it with perf_event_release_kernel().
 *
 * Context: Process context; may sleep.
 * Return: the counter, or an ERR_PTR(): an error of csperf_pmu_type() or of
 * perf_event_create_kernel_counter(), or -ESTALE if another PMU took the event.
 */
struct perf_event *csperf_pmu_create_counter(const char *name, const struct perf_event_attr *attr,
					     int cpu, struct task_struct *task,
					     perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr held = *attr;
	int type = csperf_pmu_type(name);
	struct perf_event *event;

	if (type < 0)
		return ERR_PTR(type);

	held.type = type;
	held.disabled = 1;
	event = perf_event_create_kernel_counter(&held, cpu, task, handler, context);
	if (IS_ERR(event))
		return event;

	/*
	 * The fixed types are never reused, and "software" hands its clock
	 * events to PMUs that have no device to compare with.
	 */
	if (type >= PERF_TYPE_MAX && !event_is_on(event, name)) {
		perf_event_release_kernel(event);
		return ERR_PTR(-ESTALE);
	}

	if (!attr->disabled)
		perf_event_enable(event);
	return event;
}

CSPERF_EXPORT(csperf_pmu_create_counter);

/* The bus is not exported, but the software PMU is on it and never leaves. */
static int __init find_pmu_bus(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	if (event->pmu->dev)
		pmu_bus = event->pmu->dev->bus;
	perf_event_release_kernel(event);
	return pmu_bus ? 0 : -ENODEV;
}

static int __init pmu_lookup_init(void)
{
	struct file_system_type *sysfs;
	struct workqueue_struct *wq;
	int ret;

	ret = find_pmu_bus();
	if (ret)
		return ret;

	/* sysfs is never a module, so there is no reference to drop. */
	sysfs = get_fs_type("sysfs");
	if (!sysfs)
		return -ENODEV;

	sysfs_mount = kern_mount(sysfs);
	if (IS_ERR(sysfs_mount))
		return PTR_ERR(sysfs_mount);

	wq = alloc_workqueue("pmu-lookup", WQ_UNBOUND, 0);
	if (!wq) {
		kern_unmount(sysfs_mount);
		return -ENOMEM;
	}

	/* Built in, callers can be running already: publish the rest with it. */
	smp_store_release(&lookup_wq, wq);
	return 0;
}
module_init(pmu_lookup_init);

static void __exit pmu_lookup_exit(void)
{
	destroy_workqueue(lookup_wq);
	kern_unmount(sysfs_mount);
}
module_exit(pmu_lookup_exit);

MODULE_DESCRIPTION("Find a perf PMU by name");
MODULE_LICENSE("GPL");
