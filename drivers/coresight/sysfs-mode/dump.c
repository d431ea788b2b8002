// SPDX-License-Identifier: GPL-2.0-only
/*
 * A TMC's ring, and the file in /dev that dumps it.
 *
 * Scripts watch mgmt/rwp move, but a TMC's pointers may be read only while it is
 * stopped. Its fill level stands in until it has wrapped. From then on, a look at
 * the file stops it for a moment, and it goes on in a second buffer. So a dump is
 * the newest trace of up to two buffers.
 */
#include <linux/dma-mapping.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "ring/ring.h"
#include "sink/sink.h"
#include "sysfs-mode.h"

static const char user[] = "sysfs mode; write 0 to each enable_source";

struct buffer {
	struct csperf_window window;	/* its data is NULL if there is no buffer */
	struct sg_table *pages;		/* an ETR's */
};

struct csperf_dump {
	struct list_head link;
	struct kref refs;		/* the sink's, and that of an open file */
	struct miscdevice file;
	struct csperf_ring ring;	/* its sink is NULL once that has gone */
	struct sg_table *pages;		/* of the ring's window */
	struct buffer older;		/* that has wrapped, and came before the ring's */
	unsigned int tracers;		/* that are enabled */
	bool is_open;
};

static LIST_HEAD(dumps);

struct csperf_dump *csperf_dump_of(struct csperf_node *sink)
{
	struct csperf_dump *dump;

	list_for_each_entry(dump, &dumps, link)
		if (dump->ring.sink == sink)
			return dump;

	return NULL;
}

static void buffer_free(struct csperf_dump *dump, struct buffer *buffer)
{
	struct device *dev = dump->ring.sink->hw->dev;

	if (!buffer->pages) {
		vfree(buffer->window.data);
	} else {
		if (buffer->window.data)
			dma_vunmap_noncontiguous(dev, buffer->window.data);
		/* A sink that has not stopped may yet write there. */
		if (dump->ring.status != -EBUSY)
			dma_free_noncontiguous(dev, buffer->window.size, buffer->pages,
					       DMA_FROM_DEVICE);
	}
	*buffer = (struct buffer) {};
}

static int buffer_alloc(struct csperf_dump *dump, struct buffer *buffer, size_t size)
{
	gfp_t gfp = GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	struct device *dev = dump->ring.sink->hw->dev;
	struct csperf_window *window = &buffer->window;

	*buffer = (struct buffer) { .window = { .size = size, .circular = true } };
	if (dump->ring.sink->desc.kind != CSPERF_ETR)
		window->data = __vmalloc(size, gfp);
	else if (size < SZ_4G)
		buffer->pages = dma_alloc_noncontiguous(dev, size, DMA_FROM_DEVICE, gfp, 0);
	if (buffer->pages) {
		window->addr = sg_dma_address(buffer->pages->sgl);
		window->data = dma_vmap_noncontiguous(dev, size, buffer->pages);
		dma_sync_sgtable_for_device(dev, buffer->pages, DMA_FROM_DEVICE);
	}
	if (window->data)
		return 0;
	buffer_free(dump, buffer);

	return -ENOMEM;
}

/* Gives the stopped ring @buffer, and returns there the one that it had. */
static void swap_buffer(struct csperf_dump *dump, struct buffer *buffer)
{
	swap(dump->ring.window, buffer->window);
	swap(dump->pages, buffer->pages);
}

static void drop_trace(struct csperf_dump *dump)
{
	buffer_free(dump, &dump->older);
	swap_buffer(dump, &dump->older);
	buffer_free(dump, &dump->older);
	dump->ring.status = -ENODATA;
}

/* Returns the CPU's trace ID, or an error. The first tracer starts the sink anew. */
int csperf_dump_attach(struct csperf_dump *dump, int cpu, const struct csperf_config *config,
		       struct csperf_why *why)
{
	struct csperf_node *sink = dump->ring.sink;
	size_t size = READ_ONCE(sink->sink->staging_size);
	int id, status = dump->ring.status;
	struct buffer buffer;

	if (dump->is_open)
		return csperf_explain(why, -EBUSY, "/dev/%s is being read; close it first",
				      csperf_node_name(sink));
	if (dump->tracers) {
		id = csperf_ring_attach(&dump->ring, cpu, config, why);
		dump->tracers += id > 0;
		return id;
	}

	if (buffer_alloc(dump, &buffer, size))
		return csperf_explain(why, -ENOMEM,
				      "no memory for the %zu KiB buffer of %s; lower its buffer_size, or boot with a larger cma=",
				      size / SZ_1K, csperf_node_name(sink));
	swap_buffer(dump, &buffer);
	id = csperf_ring_attach(&dump->ring, cpu, config, why);
	if (id > 0) {
		dump->tracers++;
		buffer_free(dump, &dump->older);
	} else {
		/* A refusal does not cost the trace that is yet to be read. */
		swap_buffer(dump, &buffer);
	}
	buffer_free(dump, &buffer);
	if (id < 0)
		dump->ring.status = status;

	return id;
}

void csperf_dump_detach(struct csperf_dump *dump, int cpu)
{
	csperf_ring_detach(&dump->ring, cpu);
	dump->tracers--;
}

/* The bytes that a stopped window holds. */
static size_t window_fill(const struct csperf_window *window)
{
	return window->wrapped ? window->size : window->next;
}

/* A stretch of a dump: the newest @size bytes of a window, after a barrier or not. */
struct part {
	const struct csperf_window *window;
	size_t size;
	bool barrier;
};

/* Copies bytes from *@pos of the part, and returns how many. Past it, moves *@pos to the next. */
static size_t part_read(const struct part *part, u8 *to, size_t size, loff_t *pos)
{
	const struct csperf_window *window = part->window;
	u8 barrier[CSPERF_FRAME_SIZE];
	size_t offset;

	if (*pos >= part->size) {
		*pos -= part->size;
		return 0;
	}
	/* The barrier takes the place of the oldest frame, so a dump is never longer. */
	if (part->barrier && *pos < sizeof(barrier)) {
		csperf_frame_barrier(barrier, false);
		size = min_t(size_t, size, sizeof(barrier) - *pos);
		memcpy(to, barrier + *pos, size);
		return size;
	}
	offset = (window->next + window->size - part->size + *pos) % window->size;
	size = min3(size, (size_t)(part->size - *pos), window->size - offset);
	memcpy(to, window->data + offset, size);

	return size;
}

static ssize_t dump_copy(struct csperf_dump *dump, u8 *to, size_t size, loff_t pos)
{
	const struct csperf_window *window = &dump->ring.window;
	struct part newer, older;

	guard(mutex)(&csperf_sysfs_lock);
	if (!dump->ring.sink)
		return -ENODEV;

	newer = (struct part) { window, window_fill(window), window->wrapped };
	older = (struct part) { &dump->older.window, 0, true };
	if (dump->older.window.data)
		older.size = window->size - newer.size;

	return part_read(&older, to, size, &pos) ?: part_read(&newer, to, size, &pos);
}

static ssize_t dump_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	/* Faulting in the user's page must not hold up a driver that is being unbound. */
	u8 *bounce __free(kfree) = kmalloc(SZ_16K, GFP_KERNEL);
	ssize_t got = -ENOMEM;

	if (bounce)
		got = dump_copy(file->private_data, bounce, min_t(size_t, size, SZ_16K), *pos);
	if (got <= 0)
		return got;
	if (copy_to_user(to, bounce, got))
		return -EFAULT;
	*pos += got;

	return got;
}

static void sync_for_cpu(struct csperf_dump *dump)
{
	if (dump->pages)
		dma_sync_sgtable_for_cpu(dump->ring.sink->hw->dev, dump->pages, DMA_FROM_DEVICE);
}

/* Lets the tracers that are still enabled go on, into the ring's window from its start. */
static void restart(struct csperf_dump *dump)
{
	if (dump->pages)
		dma_sync_sgtable_for_device(dump->ring.sink->hw->dev, dump->pages, DMA_FROM_DEVICE);
	dump->ring.window.next = 0;
	dump->ring.window.wrapped = false;
	csperf_ring_hold(&dump->ring, false);
}

static int dump_open(struct inode *inode, struct file *file)
{
	struct csperf_dump *dump = container_of(file->private_data, struct csperf_dump, file);
	struct csperf_ring *ring = &dump->ring;

	guard(mutex)(&csperf_sysfs_lock);

	if (dump->is_open)
		return -EBUSY;
	if (!dump->tracers && READ_ONCE(ring->sink->holders)) {
		csperf_log("%s is in use by perf or the black box, so /dev has none of its trace",
			   dump->file.name);
		return -EBUSY;
	}
	csperf_ring_hold(ring, true);
	if (!csperf_ring_has_trace(ring)) {
		int ret = ring->status == -ENODATA ? -EINVAL : -EIO;

		restart(dump);
		return ret;
	}
	sync_for_cpu(dump);
	dump->is_open = true;
	kref_get(&dump->refs);
	file->private_data = dump;

	return nonseekable_open(inode, file);
}

static void dump_free(struct kref *refs)
{
	kfree(container_of(refs, struct csperf_dump, refs));
}

/* Trace is read once. */
static int dump_release(struct inode *inode, struct file *file)
{
	struct csperf_dump *dump = file->private_data;

	guard(mutex)(&csperf_sysfs_lock);

	dump->is_open = false;
	if (dump->ring.sink) {
		buffer_free(dump, &dump->older);
		if (!dump->tracers)
			drop_trace(dump);
		restart(dump);
	}
	kref_put(&dump->refs, dump_free);

	return 0;
}

static const struct file_operations dump_fops = {
	.owner = THIS_MODULE,
	.open = dump_open,
	.read = dump_read,
	.release = dump_release,
};

/* Stops a ring that has wrapped, which tells where it is, and has it go on in a new buffer. */
static int turn_over(struct csperf_dump *dump)
{
	struct buffer buffer;

	if (buffer_alloc(dump, &buffer, dump->ring.window.size))
		return -ENOMEM;

	csperf_ring_hold(&dump->ring, true);
	sync_for_cpu(dump);
	swap_buffer(dump, &buffer);
	if (csperf_ring_has_trace(&dump->ring) && buffer.window.wrapped)
		swap(dump->older, buffer);
	buffer_free(dump, &buffer);
	restart(dump);

	return 0;
}

static ssize_t rwp_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct csperf_window *window;
	struct csperf_dump *dump;
	ssize_t level;

	guard(mutex)(&csperf_sysfs_lock);
	dump = csperf_dump_of(to_csperf_node(dev));
	window = &dump->ring.window;
	if (!window->data)
		return sysfs_emit(buf, "0x0\n");

	level = csperf_ring_level(&dump->ring);
	if (level >= (ssize_t)window->size && turn_over(dump))
		return -ENOMEM;
	if (level < 0 || level >= window->size)
		level = level < 0 ? window->next : 0;

	return sysfs_emit(buf, "%#llx\n",
			  window->addr + (dump->older.window.next + level) % window->size);
}
static DEVICE_ATTR_RO(rwp);

static const struct attribute_group mgmt_group = {
	.name = "mgmt",
	.attrs = (struct attribute *[]) { &dev_attr_rwp.attr, NULL },
};

static void dump_forget(struct csperf_dump *dump)
{
	guard(mutex)(&csperf_sysfs_lock);

	csperf_tracers_leave(dump);
	drop_trace(dump);
	dump->ring.sink = NULL;
	list_del(&dump->link);
	kref_put(&dump->refs, dump_free);
}

int csperf_dump_add(struct csperf_node *sink)
{
	struct csperf_dump *dump = kzalloc_obj(*dump);
	int ret;

	if (!dump)
		return -ENOMEM;
	kref_init(&dump->refs);
	csperf_ring_init(&dump->ring, sink, user);
	dump->file = (struct miscdevice) {
		.minor = MISC_DYNAMIC_MINOR,
		.name = csperf_node_name(sink),
		.fops = &dump_fops,
	};
	scoped_guard(mutex, &csperf_sysfs_lock)
		list_add(&dump->link, &dumps);

	ret = device_add_group(&sink->dev, &mgmt_group);
	if (ret)
		goto forget;
	ret = misc_register(&dump->file);
	if (!ret)
		return 0;

	device_remove_group(&sink->dev, &mgmt_group);
forget:
	dump_forget(dump);
	return ret;
}

void csperf_dump_remove(struct csperf_node *sink)
{
	struct csperf_dump *dump;

	scoped_guard(mutex, &csperf_sysfs_lock)
		dump = csperf_dump_of(sink);
	if (!dump)
		return;
	/* These wait for users, who may want the lock. */
	misc_deregister(&dump->file);
	device_remove_group(&sink->dev, &mgmt_group);
	dump_forget(dump);
}
