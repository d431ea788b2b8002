// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a test script call pmu-lookup, through this module's parameters:
 *
 *   name     write the name to use (NULL until then)
 *   type     read what csperf_pmu_type() returns for it
 *   disabled write whether counters are to be created disabled
 *   counter  read the state of a counter created on it, or the error
 *   race     write N to make N lookups while two PMUs come and go
 *
 * "lookup_test_own" keeps its events. "lookup_test_alien" passes them on to it,
 * which is what a caller sees when a type number has changed hands.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/pmu-lookup.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/srcu.h>

#define LOOKUPS_PER_COUNTER	4

struct test_pmu {
	struct pmu pmu;
	struct test_pmu *heir;	/* gets this PMU's events */
	bool closing;		/* takes no more events */
};

struct tally {
	unsigned int found, missing, counters, stale, wrong;
};

static const char * const racing_names[] = { "lookup_test_a", "lookup_test_b" };
static struct test_pmu *own, *alien;
static atomic_t registrations;

/*
 * 6.12 lets a PMU unregister under a live event, so its owner must wait for
 * them, as unloading a module does. Counters exist only inside this SRCU.
 */
static struct srcu_struct counters_srcu;

static char *name;
module_param(name, charp, 0600);

static bool disabled;
module_param(disabled, bool, 0600);

static int test_event_init(struct perf_event *event)
{
	struct test_pmu *test = container_of(event->pmu, struct test_pmu, pmu);

	if (event->attr.type != test->pmu.type || READ_ONCE(test->closing))
		return -ENOENT;
	if (!test->heir)
		return 0;

	event->attr.type = test->heir->pmu.type;
	return -ENOENT;
}

static int test_add(struct perf_event *event, int flags)
{
	return 0;
}

static void test_switch(struct perf_event *event, int flags)
{
}

static void test_read(struct perf_event *event)
{
}

/* On the heap, so that KASAN sees any use after test_pmu_destroy(). */
static struct test_pmu *test_pmu_create(const char *pmu_name, struct test_pmu *heir)
{
	struct test_pmu *test = kzalloc(sizeof(*test), GFP_KERNEL);

	if (!test)
		return NULL;

	test->heir = heir;
	test->pmu.module = THIS_MODULE;
	test->pmu.task_ctx_nr = perf_invalid_context;
	test->pmu.event_init = test_event_init;
	test->pmu.add = test_add;
	test->pmu.del = test_switch;
	test->pmu.start = test_switch;
	test->pmu.stop = test_switch;
	test->pmu.read = test_read;
	if (perf_pmu_register(&test->pmu, pmu_name, -1)) {
		kfree(test);
		return NULL;
	}
	return test;
}

static void test_pmu_destroy(struct test_pmu *test)
{
	WRITE_ONCE(test->closing, true);
	synchronize_srcu(&counters_srcu);
	perf_pmu_unregister(&test->pmu);
	kfree(test);
}

static struct perf_event *create_counter(const char *pmu_name)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = disabled };

	return csperf_pmu_create_counter(pmu_name, &attr, 0, NULL, NULL, NULL);
}

static int come_and_go(void *pmu_name)
{
	while (!kthread_should_stop()) {
		struct test_pmu *test = test_pmu_create(pmu_name, NULL);

		fsleep(1 + get_random_u32_below(10000));
		if (test) {
			atomic_inc(&registrations);
			test_pmu_destroy(test);
		}
		fsleep(1 + get_random_u32_below(10000));
	}
	return 0;
}

static void race_lookup(const char *pmu_name, struct tally *tally)
{
	int type = csperf_pmu_type(pmu_name);

	if (type == -ENOENT)
		tally->missing++;
	else if (type >= PERF_TYPE_MAX && type != own->pmu.type && type != alien->pmu.type)
		tally->found++;
	else
		tally->wrong++;
}

static void race_counter(const char *pmu_name, struct tally *tally)
{
	struct perf_event *event = create_counter(pmu_name);

	if (IS_ERR(event)) {
		if (PTR_ERR(event) == -ESTALE)
			tally->stale++;
		else if (PTR_ERR(event) != -ENOENT)
			tally->wrong++;
		return;
	}

	tally->counters++;
	if (strcmp(event->pmu->name, pmu_name))
		tally->wrong++;
	perf_event_release_kernel(event);
}

/* Goes on past @lookups until the PMUs have been seen both there and gone. */
static void race(unsigned int lookups)
{
	unsigned long deadline = jiffies + 120 * HZ;
	struct tally tally = {};

	for (unsigned int i = 0; !fatal_signal_pending(current); i++) {
		const char *pmu_name = racing_names[get_random_u32_below(2)];
		bool raced = tally.found && tally.missing && tally.counters &&
			     atomic_read(&registrations) > 2;

		if (i >= lookups && (raced || time_after(jiffies, deadline)))
			break;

		race_lookup(pmu_name, &tally);
		if (i % LOOKUPS_PER_COUNTER == 0) {
			int idx = srcu_read_lock(&counters_srcu);

			race_counter(pmu_name, &tally);
			srcu_read_unlock(&counters_srcu, idx);
		}
		cond_resched();
	}

	pr_info("registrations=%d found=%u missing=%u counters=%u stale=%u wrong=%u\n",
		atomic_read(&registrations), tally.found, tally.missing, tally.counters,
		tally.stale, tally.wrong);
}

static int race_set(const char *text, const struct kernel_param *param)
{
	struct task_struct *threads[ARRAY_SIZE(racing_names)];
	unsigned int lookups, n;
	int ret;

	ret = alien ? kstrtouint(text, 0, &lookups) : -EAGAIN;
	if (ret)
		return ret;

	atomic_set(&registrations, 0);
	for (n = 0; n < ARRAY_SIZE(threads); n++) {
		threads[n] = kthread_run(come_and_go, (void *)racing_names[n], "%s",
					 racing_names[n]);
		ret = PTR_ERR_OR_ZERO(threads[n]);
		if (ret)
			break;
	}
	if (!ret)
		race(lookups);
	while (n--)
		kthread_stop(threads[n]);
	return ret;
}

static int type_get(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%d\n", csperf_pmu_type(name));
}

static int counter_get(char *buf, const struct kernel_param *param)
{
	struct perf_event *event = create_counter(name);
	bool on;

	if (IS_ERR(event))
		return sysfs_emit(buf, "%ld\n", PTR_ERR(event));

	on = event->state > PERF_EVENT_STATE_OFF;
	perf_event_release_kernel(event);
	return sysfs_emit(buf, "%s\n", on ? "on" : "off");
}

static const struct kernel_param_ops race_ops = { .set = race_set };
static const struct kernel_param_ops type_ops = { .get = type_get };
static const struct kernel_param_ops counter_ops = { .get = counter_get };
module_param_cb(race, &race_ops, NULL, 0200);
module_param_cb(type, &type_ops, NULL, 0400);
module_param_cb(counter, &counter_ops, NULL, 0400);

static int __init pmu_lookup_test_init(void)
{
	int ret = init_srcu_struct(&counters_srcu);

	if (ret)
		return ret;

	own = test_pmu_create("lookup_test_own", NULL);
	if (!own)
		goto err_srcu;
	alien = test_pmu_create("lookup_test_alien", own);
	if (!alien)
		goto err_own;
	return 0;

err_own:
	test_pmu_destroy(own);
err_srcu:
	cleanup_srcu_struct(&counters_srcu);
	return -ENOMEM;
}
module_init(pmu_lookup_test_init);

static void __exit pmu_lookup_test_exit(void)
{
	test_pmu_destroy(alien);
	test_pmu_destroy(own);
	cleanup_srcu_struct(&counters_srcu);
}
module_exit(pmu_lookup_test_exit);

CSPERF_IMPORT();
MODULE_DESCRIPTION("Test harness for pmu-lookup");
MODULE_LICENSE("GPL");
