// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-blackbox: kernel trace of every CPU, in memory that outlasts a warm reset.
 * This is its device, through which cstrace starts it and reads the region.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "blackbox.h"

struct box csperf_box = {
	.mutex = __MUTEX_INITIALIZER(csperf_box.mutex),
	.lock = __RAW_SPIN_LOCK_UNLOCKED(csperf_box.lock),
};

static struct box *const box = &csperf_box;

static void box_stop(void)
{
	int was = atomic_cmpxchg(&box->state, CSPERF_BOX_ON, CSPERF_BOX_OFF);

	if (was == CSPERF_BOX_OFF)
		return;
	if (was == CSPERF_BOX_ON)
		box_format();
	/* Another CPU may be in the midst of a freeze or a seal. */
	synchronize_rcu();
	box_seal();
	box_rings_stop();
	atomic_set(&box->state, CSPERF_BOX_OFF);
	module_put(THIS_MODULE);
}

static int box_start(struct csperf_box_start *start, const u8 *notes, struct csperf_why *why)
{
	int ret;

	guard(mutex)(&box->mutex);

	if (atomic_read(&box->state) == CSPERF_BOX_ON)
		return csperf_explain(why, -EALREADY, "the black box is on already");
	if (box_holds_unsaved() && !start->force)
		return csperf_explain(why, -EEXIST,
				      "the region holds trace that has not been saved");

	box_stop();
	box_format();
	ret = box_code_start(start, notes, why) ?: box_rings_start(start->ring_size, why);
	if (ret < 0) {
		box_rings_stop();
		return ret;
	}

	start->nr_cpus = ret;
	__module_get(THIS_MODULE);
	box_mark();
	atomic_set_release(&box->state, CSPERF_BOX_ON);

	return 0;
}

static int start_from_user(struct csperf_box_start __user *argument)
{
	struct csperf_box_start start;
	struct csperf_why why = {};
	u8 *notes;
	int ret;

	if (copy_from_user(&start, argument, sizeof(start)))
		return -EFAULT;
	if (start.notes_size > SZ_64M)
		return -E2BIG;
	notes = vmemdup_user(u64_to_user_ptr(start.notes), start.notes_size);
	if (IS_ERR(notes))
		return PTR_ERR(notes);

	ret = box_start(&start, notes, &why);
	kvfree(notes);
	if (ret == -EBUSY)
		csperf_log("the black box cannot start: %s", why.text);
	strscpy_pad(start.why, why.text);

	return copy_to_user(argument, &start, sizeof(start)) ? -EFAULT : ret;
}

static long box_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct csperf_box_status status = { box->address, box->size, atomic_read(&box->state) };
	struct csperf_box_mark *mark = box->base;

	if (command == CSPERF_BOX_STATUS)
		return copy_to_user((void __user *)argument, &status, sizeof(status)) ? -EFAULT : 0;
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	if (command == CSPERF_BOX_START)
		return start_from_user((void __user *)argument);

	guard(mutex)(&box->mutex);
	switch (command) {
	case CSPERF_BOX_FREEZE:
		box_freeze(CSPERF_BOX_REQUEST, "", 0);
		box_seal();
		return 0;
	case CSPERF_BOX_STOP:
		box_stop();
		return 0;
	case CSPERF_BOX_SAVED:
		if (atomic_read(&box->state) == CSPERF_BOX_ON)
			return -EBUSY;
		mark->saved = true;
		return 0;
	default:
		return -ENOTTY;
	}
}

static ssize_t box_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	return simple_read_from_buffer(to, size, pos, box->base, box->size);
}

/* The region has all that /proc/kcore would tell of the kernel's code and its addresses. */
static int box_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;

	return security_locked_down(LOCKDOWN_KCORE) ?: box->base ? 0 : -ENXIO;
}

static const struct file_operations box_fops = {
	.owner = THIS_MODULE,
	.open = box_open,
	.read = box_read,
	.llseek = default_llseek,
	.unlocked_ioctl = box_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice box_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = CSPERF_BOX_DEVICE,
	.fops = &box_fops,
	.mode = 0600,
};

/* An orderly shutdown is no hang, and the next kernel must find the sinks at rest. */
static int box_reboots(struct notifier_block *block, unsigned long action, void *data)
{
	guard(mutex)(&box->mutex);
	box_stop();

	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call = box_reboots };

static int __init box_init(void)
{
	int ret = box_region_map();

	if (ret)
		return ret;
	ret = box_rings_init();
	if (ret)
		goto unmap;
	ret = box_code_init();
	if (ret)
		goto exit_rings;
	ret = box_crash_init();
	if (ret)
		goto exit_code;
	ret = register_reboot_notifier(&reboot_notifier);
	if (ret)
		goto exit_crash;
	ret = misc_register(&box_device);
	if (!ret)
		return 0;

	unregister_reboot_notifier(&reboot_notifier);
exit_crash:
	box_crash_exit();
exit_code:
	box_code_exit();
exit_rings:
	box_rings_exit();
unmap:
	box_region_unmap();
	return ret;
}
module_init(box_init);

/* The module is pinned unless the black box is off. */
static void __exit box_exit(void)
{
	misc_deregister(&box_device);
	unregister_reboot_notifier(&reboot_notifier);
	box_crash_exit();
	box_code_exit();
	box_rings_exit();
	box_region_unmap();
}
module_exit(box_exit);

MODULE_DESCRIPTION("Kernel trace that survives a crash, for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
