// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sessions: the paths and trace IDs that an event holds.
 *
 * They are opened with the event, because only event_init can return an error
 * that perf passes on. A per-CPU event gets its one CPU or is refused. A
 * per-thread event may never run on a CPU that cannot be traced, so it is
 * refused only if none can; and it takes a CPU's ID on its first visit, so that
 * a large machine's IDs go to the CPUs that need them.
 */
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "core/config.h"
#include "options.h"
#include "session.h"

static LIST_HEAD(recordings);

static struct csperf_recording *recording_get(void)
{
	struct csperf_recording *recording;

	list_for_each_entry(recording, &recordings, link) {
		if (recording->opener == task_tgid(current)) {
			recording->users++;
			return recording;
		}
	}

	recording = kzalloc_obj(*recording);
	if (!recording)
		return NULL;
	recording->users = 1;
	recording->serial = csperf_serial();
	recording->opener = get_pid(task_tgid(current));
	list_add(&recording->link, &recordings);

	return recording;
}

static void recording_put(struct csperf_recording *recording)
{
	if (!recording || --recording->users)
		return;
	list_del(&recording->link);
	put_pid(recording->opener);
	kfree(recording);
}

/* perf keeps one map of IDs for each sink, except in per-thread mode. */
static struct csperf_id_table *id_scope(struct csperf_session *session)
{
	return session->cpu < 0 ? &session->recording->ids : NULL;
}

static int explain_no_id(const struct csperf_session_cpu *on, struct csperf_why *why)
{
	unsigned int used, free;

	csperf_id_pool_count(on->path->sink->pool, &used, &free);
	return csperf_explain(why, -ENOSPC,
			      "sink %s has no free trace ID for CPU %d: %u in use, %u reserved; trace fewer CPUs or shorten reserved_ids",
			      csperf_node_name(on->path->sink), on->path->tracer->desc.cpu,
			      used, CSPERF_ID_LIMIT - CSPERF_ID_FIRST - used - free);
}

static int cpu_take_id(struct csperf_session *session, struct csperf_session_cpu *on)
{
	int cpu = on->path->tracer->desc.cpu;
	bool ambiguous = false;
	int id = csperf_id_take(on->path->sink->pool, cpu, id_scope(session), &ambiguous);

	if (id < 0)
		return id;
	on->id = id;

	if (ambiguous && !xchg(&session->recording->ambiguous, true))
		csperf_log("CPU %d must share trace ID %#x, so this recording needs cstrace",
			   cpu, id);

	return 0;
}

static int cpu_open(struct csperf_session *session, int cpu, struct csperf_node *sink,
		    struct csperf_why *why)
{
	struct csperf_session_cpu *on = csperf_session_cpu(session, cpu);
	struct csperf_node *tracer = csperf_graph_tracer(session->graph, cpu);
	struct csperf_path *path;

	if (!cpu_online(cpu))
		return csperf_explain(why, -ENODEV, "CPU %d is offline; bring it online", cpu);
	if (!tracer)
		return csperf_explain(why, -ENODEV,
				      "CPU %d has no tracer; load csperf-etm4, and check the firmware",
				      cpu);

	path = csperf_path_get(session->graph, tracer, sink, why);
	if (IS_ERR(path))
		return PTR_ERR(path);
	on->path = path;
	on->sink_id = csperf_node_sink_id(path->sink);

	return csperf_options_check(&session->config, &tracer->desc, &path->sink->desc, why);
}

static int open_per_cpu(struct csperf_session *session, struct csperf_node *sink,
			struct csperf_why *why)
{
	int ret = cpu_open(session, session->cpu, sink, why);

	if (!ret && cpu_take_id(session, session->cpus))
		return explain_no_id(session->cpus, why);
	if (!ret)
		cpumask_set_cpu(session->cpu, &session->recording->cpus);

	return ret;
}

static int cpu_probe_id(struct csperf_session_cpu *on, int cpu, struct csperf_why *why)
{
	int id = csperf_id_take(on->path->sink->pool, cpu, NULL, NULL);

	if (id < 0)
		return explain_no_id(on, why);
	csperf_id_put(on->path->sink->pool, id, NULL);

	return 0;
}

/*
 * Leaves out CPUs that are offline now. perf does not describe them in the
 * file, and would decode none of it if one of them sent trace later.
 */
static int open_per_thread(struct csperf_session *session, struct csperf_node *sink,
			   struct csperf_why *why)
{
	struct csperf_why excuse;
	bool usable = false;
	int cpu, err = 0;

	for_each_online_cpu(cpu) {
		struct csperf_session_cpu *on = csperf_session_cpu(session, cpu);
		int ret = cpu_open(session, cpu, sink, &excuse);

		if (ret == -ENOMEM || ret == -EOPNOTSUPP || ret == -EINVAL) {
			*why = excuse;
			return ret;
		}
		if (ret) {
			on->excuse = kstrdup(excuse.text, GFP_KERNEL);
			if (!on->excuse)
				return csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY);
		} else if (!usable) {
			ret = cpu_probe_id(on, cpu, &excuse);
			usable = !ret;
		}

		/* That some other CPU is not behind the named sink is seldom the news. */
		if (ret && (!err || err == -ENXIO)) {
			*why = excuse;
			err = ret;
		}
	}

	return usable ? 0 : err;
}

static int session_fill(struct csperf_session *session, u32 sink_id, struct csperf_why *why)
{
	struct csperf_node *sink = NULL;

	guard(mutex)(&session->graph->lock);

	session->recording = recording_get();
	if (!session->recording)
		return csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY);

	if (sink_id) {
		sink = csperf_graph_sink(session->graph, sink_id);
		if (!sink)
			return csperf_explain(why, -ENXIO,
					      "unknown sink %#x; the PMU's sinks directory lists them",
					      sink_id);
	}

	return session->cpu < 0 ? open_per_thread(session, sink, why) :
				  open_per_cpu(session, sink, why);
}

/* @sink_id is 0 if the user named no sink. Documentation/errors.rst lists the errors. */
struct csperf_session *csperf_session_open(struct csperf_graph *graph, int cpu, u32 sink_id,
					   const struct csperf_config *config,
					   struct csperf_why *why)
{
	unsigned int nr_cpus = cpu < 0 ? nr_cpu_ids : 1;
	struct csperf_session *session;
	int ret;

	session = kvzalloc(struct_size(session, cpus, nr_cpus), GFP_KERNEL);
	if (!session)
		return ERR_PTR(csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY));
	session->nr_cpus = nr_cpus;
	refcount_set(&session->refs, 1);
	session->graph = graph;
	session->config = *config;
	csperf_config_set_serial(&session->config);
	session->cpu = cpu;

	ret = session_fill(session, sink_id, why);
	if (ret) {
		csperf_session_put(session);
		return ERR_PTR(ret);
	}

	return session;
}

/* Before the last reference goes, every CPU must be done with the paths. */
void csperf_session_put(struct csperf_session *session)
{
	if (!refcount_dec_and_test(&session->refs))
		return;

	scoped_guard(mutex, &session->graph->lock) {
		for (unsigned int i = 0; i < session->nr_cpus; i++) {
			struct csperf_session_cpu *on = &session->cpus[i];

			if (on->id)
				csperf_id_put(on->path->sink->pool, on->id, id_scope(session));
			if (on->path)
				csperf_path_put(session->graph, on->path);
			kfree(on->excuse);
		}
		recording_put(session->recording);
	}
	kvfree(session);
}

/* Readies the CPU that we are on. Returns why it cannot be traced, if so. */
enum csperf_gap csperf_session_ready(struct csperf_session *session, int cpu)
{
	struct csperf_session_cpu *on = csperf_session_cpu(session, cpu);
	struct csperf_why why = { "it was offline when the recording began" };

	if (on->id || (on->path && !cpu_take_id(session, on)))
		return CSPERF_GAP_NONE;

	if (!on->told && on->path)
		explain_no_id(on, &why);
	if (!on->told)
		csperf_log("a thread ran untraced on CPU %d: %s", cpu, on->excuse ?: why.text);
	on->told = true;

	return on->path ? CSPERF_GAP_NO_ID : CSPERF_GAP_NO_PATH;
}
