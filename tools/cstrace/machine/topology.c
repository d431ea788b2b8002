// SPDX-License-Identifier: GPL-2.0-only
/* cstrace topology: the graph of trace devices, and each CPU's default sink. */
#include "report/command.h"
#include "machine/machine.h"

static const char *default_sink(const struct device *tracer)
{
	return tracer->default_sink ? tracer->default_sink->name : "none";
}

static void print_text(FILE *out, const struct device *device)
{
	for (size_t i = 0; i < device->nr_outputs; i++) {
		const struct connection *output = &device->outputs[i];

		fprintf(out, "%s:%ld -> %s", device->name, output->port, output->to->name);
		if (output->remote_port >= 0)
			fprintf(out, ":%ld", output->remote_port);
		fputc('\n', out);
	}
	if (device->is_sink)
		fprintf(out, "%s is a sink\n", device->name);
	else if (device->is_helper)
		fprintf(out, "%s translates its sink's addresses\n", device->name);
	else if (!device->nr_outputs)
		fprintf(out, "%s leads nowhere\n", device->name);
}

static void print_dot(FILE *out, const struct device *device)
{
	if (device->cpu >= 0)
		fprintf(out, "\t\"%s\" [shape=box, label=\"%s\\nCPU %ld\\ndefault sink: %s\"];\n",
			device->name, device->name, device->cpu, default_sink(device));
	else
		fprintf(out, "\t\"%s\" [shape=%s];\n", device->name,
			device->is_sink ? "cylinder" : device->is_helper ? "note" : "ellipse");
	for (size_t i = 0; i < device->nr_outputs; i++)
		fprintf(out, "\t\"%s\" -> \"%s\";\n", device->name, device->outputs[i].to->name);
}

static void print_machine(const struct machine *machine, const struct options *options)
{
	const struct device *devices = machine->devices;
	FILE *out = options->out;

	if (options->dot) {
		fputs("digraph coresight {\n\trankdir=LR;\n", out);
		for (size_t i = 0; i < machine->nr_devices; i++)
			print_dot(out, &devices[i]);
		fputs("}\n", out);
		return;
	}
	for (size_t i = 0; i < machine->nr_devices && devices[i].cpu >= 0; i++)
		fprintf(out, "CPU %ld: %s, default sink %s\n", devices[i].cpu, devices[i].name,
			default_sink(&devices[i]));
	fputc('\n', out);
	for (size_t i = 0; i < machine->nr_devices; i++)
		print_text(out, &devices[i]);
}

static int run_topology(const struct options *options)
{
	struct machine machine;
	int status = EXIT_WHOLE;

	machine_read(&machine, options->root);
	if (machine.nr_devices) {
		print_machine(&machine, options);
	} else {
		complain("no CoreSight devices in %s" DEVICES_DIR "; try \"cstrace doctor\"",
			 options->root);
		status = EXIT_UNREADABLE;
	}
	machine_free(&machine);
	return status;
}

DEFINE_COMMAND(topology) = {
	.name = "topology",
	.rank = 90,
	.operands = "",
	.summary = "this machine's trace devices, and each CPU's default sink",
	.details = "Print this machine's trace devices, their connections and each CPU's\n"
		   "default sink.\n",
	.options = "root output dot",
	.inspect = run_topology,
};
