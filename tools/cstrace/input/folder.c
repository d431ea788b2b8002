// SPDX-License-Identifier: GPL-2.0-only
/* Each function that fails has printed the cause. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "input/folder.h"
#include "input/ini.h"
#include "input/streams.h"

#define INDEX		"snapshot.ini"
#define MAX_DEVICES	1024
#define MAX_BUFFERS	256
#define PORT_SYNC_REACH	BIT(17)
#define DEVARCH_ETE	0x47705a13

struct device_file {
	struct ini ini;
	const char *name, *class, *location;
	s32 cpu;
	struct space *space;	/* if it is a core */
};

struct loader {
	struct recording *rec;
	const char *directory;
	struct ini index, trace;
	struct device_file *devices;
	size_t nr_devices;
	s32 nr_cores;
	const struct space *no_memory;
};

bool is_folder(const char *path)
{
	char *index = format("%s/" INDEX, path);
	bool found = !access(index, F_OK);

	free(index);
	return found;
}

static int number(const struct ini *ini, const char *section, const char *key, u64 *value)
{
	return ini_number(ini, ini_next(ini, section, key, NULL), value);
}

static const char *text(const struct ini *ini, const char *section, const char *key)
{
	const struct ini_entry *entry = ini_next(ini, section, key, NULL);

	return entry ? entry->value : "";
}

/* A dump that is missing matters only if code ran there. */
static int read_dump(struct loader *l, struct device_file *core, const char *section)
{
	const struct ini *ini = &core->ini;
	const char *file = ini_need(ini, section, "file");
	u64 address = 0, offset = 0, length = 0;
	struct image *image;
	char *path;

	if (!file || !ini_need(ini, section, "address") ||
	    number(ini, section, "address", &address) || number(ini, section, "offset", &offset) ||
	    number(ini, section, "length", &length))
		return -1;
	image = images_get(&l->rec->images, file, NULL);
	path = format("%s/%s", l->directory, file);
	if (!image_load_bare(image, path))
		image_refuse(image, "the snapshot's memory dump is missing or empty");
	else if (!length && offset < image->size)
		length = image->size - offset;
	free(path);
	if (length)
		space_add(core->space, &(struct mapping){
			.start = address,
			.end = address + min_u64(length, ~address),
			.bias = address - offset,
			.image = image,
		});
	return 0;
}

static int read_core(struct loader *l, struct device_file *core)
{
	core->cpu = l->nr_cores++;
	core->space = tasks_add_space(&l->rec->tasks);
	for (size_t i = 0; i < core->ini.nr; i++) {
		const struct ini_entry *entry = &core->ini.entries[i];

		if (!strncasecmp(entry->section, "dump", 4) &&
		    (!i || entry[-1].section != entry->section) &&
		    read_dump(l, core, entry->section))
			return -1;
	}
	return 0;
}

static int read_devices(struct loader *l)
{
	const struct ini_entry *entry = NULL;

	while ((entry = ini_next(&l->index, "device_list", NULL, entry))) {
		struct device_file *device;

		if (l->nr_devices == MAX_DEVICES)
			return complain("%s: more than %d devices", l->index.path, MAX_DEVICES);
		l->devices = grow(l->devices, l->nr_devices, sizeof(*device));
		device = &l->devices[l->nr_devices++];
		*device = (struct device_file){};
		if (ini_read(&device->ini, l->directory, entry->value))
			return -1;
		device->name = ini_need(&device->ini, "device", "name");
		device->class = text(&device->ini, "device", "class");
		device->location = text(&device->ini, "device", "location");
		if (!device->name || (!strcasecmp(device->class, "core") && read_core(l, device)))
			return -1;
	}
	return 0;
}

/* A device is known by its name, or by "@" and its location. */
static const struct device_file *device_named(const struct loader *l, const char *name)
{
	for (size_t i = 0; i < l->nr_devices; i++)
		if (!strcasecmp(l->devices[i].name, name) ||
		    (*name == '@' && !strcasecmp(l->devices[i].location, name + 1)))
			return &l->devices[i];
	return NULL;
}

static bool has_type(const struct device_file *device, const char *prefix)
{
	return !strncasecmp(text(&device->ini, "device", "type"), prefix, strlen(prefix));
}

static bool is_tracer(const struct device_file *device)
{
	return has_type(device, "ETM4") || has_type(device, "ETE");
}

static int read_tracer(const struct ini *ini, bool is_ete, struct tracer *tracer)
{
	const struct {
		const char *name;
		u32 *to;
		bool needed;
	} registers[] = {
		{ "TRCCONFIGR", &tracer->configr, true },
		{ "TRCIDR0", &tracer->idr0, true },
		{ "TRCIDR1", &tracer->idr1, false },
		{ "TRCIDR2", &tracer->idr2, true },
		{ "TRCIDR8", &tracer->idr8, false },
	};

	*tracer = (struct tracer){ .devarch = is_ete ? DEVARCH_ETE : 0, .ts_source = -1 };
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		u64 value = 0;

		if ((registers[i].needed && !ini_need(ini, "regs", registers[i].name)) ||
		    number(ini, "regs", registers[i].name, &value))
			return -1;
		*registers[i].to = value;
	}
	return 0;
}

static void find_core(const struct loader *l, const struct device_file *tracer,
		      struct folder_source *source)
{
	const struct ini_entry *entry = NULL;

	while ((entry = ini_next(&l->trace, "core_trace_sources", NULL, entry))) {
		const struct device_file *core = device_named(l, entry->key);

		if (core && core->space && device_named(l, entry->value) == tracer) {
			source->cpu = core->cpu;
			source->space = core->space;
			return;
		}
	}
}

static int add_source(struct loader *l, struct folder_buffer *buffer,
		      const struct device_file *device)
{
	struct folder_source source = { .kind = SOURCE_TRACER, .cpu = -1, .space = l->no_memory };
	const char *id_register = "TRCTRACEIDR";
	u64 id = ID_RAW;

	if (!ini_need(&device->ini, "device", "type"))
		return -1;
	find_core(l, device, &source);
	if (has_type(device, "STM")) {
		source.kind = SOURCE_MESSAGES;
		id_register = "STMTCSR";
	} else if (has_type(device, "ITM")) {
		source.kind = SOURCE_MESSAGES;
		id_register = *text(&device->ini, "regs", "ITMTCR") ? "ITMTCR" : "CONTROL_REGISTER";
	} else if (!is_tracer(device)) {
		source.kind = SOURCE_OLD_TRACER;
		id_register = "ETMTRACEIDR";
	} else if (read_tracer(&device->ini, has_type(device, "ETE"), &source.tracer) ||
		   (!buffer->raw && !ini_need(&device->ini, "regs", id_register))) {
		return -1;
	}
	if (!buffer->raw && number(&device->ini, "regs", id_register, &id))
		return -1;
	id = (source.kind == SOURCE_MESSAGES ? id >> 16 : id) % NR_TRACE_IDS;
	buffer->has_tracer |= source.kind != SOURCE_MESSAGES;
	buffer->has_messages |= source.kind == SOURCE_MESSAGES;
	if (!buffer->raw && !id_is_source(id))
		return 0;
	if (buffer->sources[id].kind)
		return complain("%s: %s and another source of %s cannot be told apart",
				l->trace.path, device->name, buffer->name);
	buffer->sources[id] = source;
	l->rec->has_timestamps |= !!(source.tracer.configr & CONFIGR_TIMESTAMPS);
	return 0;
}

/* A buffer in several files is read from a copy, in which they lie end to end. */
static int add_file(struct loader *l, struct folder_buffer *buffer, const char *file)
{
	char *path = format("%s/%s", l->directory, file);
	u64 size = 0;
	int fd = file_open_regular(path, &size), err = 0;

	if (fd < 0) {
		err = complain("%s: %s", path, strerror(errno));
	} else if (buffer->fd < 0) {
		buffer->fd = fd;
	} else {
		err = file_spool(buffer->fd, NULL, 0, fd, path);
		close(fd);
	}
	buffer->size += size;
	l->rec->aux_bytes += size;
	free(path);
	return err;
}

/* Nothing in the folder says so. A port sends a sync at least every 64 KiB. */
static bool has_sync_words(const struct folder_buffer *buffer)
{
	size_t len = min_u64(buffer->size, PORT_SYNC_REACH);
	u8 *start = zalloc(len);
	bool found = file_read(buffer->fd, start, len, 0) && is_from_port(start, len);

	free(start);
	return found;
}

static int open_buffer(struct loader *l, struct folder_buffer *buffer, const char *section)
{
	const char *kind = ini_need(&l->trace, section, "format");
	const char *files = kind ? ini_need(&l->trace, section, "file") : NULL;
	char *list, *rest, *file;
	int err = 0;

	if (!files)
		return -1;
	buffer->raw = !strcasecmp(kind, "source_data");
	buffer->from_probe = !strcasecmp(kind, "dstream_coresight");
	if (!buffer->raw && !buffer->from_probe && strcasecmp(kind, "coresight") != 0)
		return complain("%s: the format \"%s\" is neither coresight, %s nor source_data",
				l->trace.path, kind, "dstream_coresight");
	if (strchr(files, ',')) {
		buffer->fd = file_temporary();
		if (buffer->fd < 0)
			return -1;
	}
	list = format("%s", files);
	for (rest = list; !err && (file = ini_item(&rest));)
		err = add_file(l, buffer, file);
	free(list);
	buffer->from_port = !err && !buffer->raw && (buffer->from_probe || has_sync_words(buffer));
	return err;
}

static int add_buffer(struct loader *l, const char *section)
{
	const char *name = ini_need(&l->trace, section, "name");
	struct folder *folder = l->rec->folder;
	struct folder_buffer *buffer;

	if (!name)
		return -1;
	if (folder->nr_buffers == MAX_BUFFERS)
		return complain("%s: more than %d buffers", l->trace.path, MAX_BUFFERS);
	folder->buffers = grow(folder->buffers, folder->nr_buffers, sizeof(*buffer));
	buffer = &folder->buffers[folder->nr_buffers++];
	*buffer = (struct folder_buffer){ .name = format("%s", name), .fd = -1 };
	return open_buffer(l, buffer, section);
}

/* The first of @names that was saved. Any others have the same trace, through a replicator. */
static struct folder_buffer *first_buffer(struct folder *folder, const char *names)
{
	char *list = format("%s", names), *name;
	struct folder_buffer *found = NULL;

	for (char *rest = list; (name = ini_item(&rest));) {
		for (size_t i = 0; i < folder->nr_buffers; i++) {
			if (strcasecmp(folder->buffers[i].name, name) != 0)
				continue;
			if (found)
				folder->buffers[i].is_spare = true;
			else
				found = &folder->buffers[i];
		}
	}
	free(list);
	return found;
}

/* A tracer's other stream is that of data. */
static bool is_first_stream(const char *key, const struct device_file *device)
{
	return ini_is_key(key, device->name) && !strcasestr(key, "(stream:1");
}

/* Debuggers name sources that they did not save. If those sent trace, it has an unknown ID. */
static int connect_device(struct loader *l, const struct device_file *device)
{
	const struct ini_entry *entry = ini_next(&l->trace, "source_buffers", NULL, NULL);
	struct folder *folder = l->rec->folder;

	if (!entry && folder->nr_buffers == 1 && !strcasecmp(device->class, "trace_source"))
		return add_source(l, folder->buffers, device);
	for (; entry; entry = ini_next(&l->trace, "source_buffers", NULL, entry)) {
		struct folder_buffer *buffer = NULL;

		if (is_first_stream(entry->key, device))
			buffer = first_buffer(folder, entry->value);
		if (buffer && add_source(l, buffer, device))
			return -1;
	}
	return 0;
}

static int read_buffers(struct loader *l)
{
	const char *metadata = ini_need(&l->index, "trace", "metadata"), *names;
	char *list, *rest, *section;
	int err = 0;

	if (!metadata || ini_read(&l->trace, l->directory, metadata))
		return -1;
	names = ini_need(&l->trace, "trace_buffers", "buffers");
	if (!names)
		return -1;
	list = format("%s", names);
	for (rest = list; !err && (section = ini_item(&rest));)
		err = add_buffer(l, section);
	free(list);
	for (size_t i = 0; !err && i < l->nr_devices; i++)
		err = connect_device(l, &l->devices[i]);
	return err;
}

static int check_for_tracer(const struct loader *l)
{
	const struct folder *folder = l->rec->folder;

	for (size_t i = 0; i < folder->nr_buffers; i++)
		for (size_t id = 0; id < NR_TRACE_IDS; id++)
			if (folder->buffers[i].sources[id].kind == SOURCE_TRACER)
				return 0;
	for (size_t i = 0; i < l->nr_devices; i++)
		if (is_tracer(&l->devices[i]))
			return complain("%s: [source_buffers] names no saved buffer for \"%s\"%s",
					l->trace.path, l->devices[i].name,
					", or its trace ID is reserved");
	return complain("%s: no buffer has an ETMv4 or an ETE for a source", l->trace.path);
}

int folder_read(struct recording *rec, const char *directory)
{
	struct loader l = { .rec = rec, .directory = directory };
	int err = 0;

	rec->folder = zalloc(sizeof(*rec->folder));
	l.no_memory = tasks_add_space(&rec->tasks);
	if (ini_read(&l.index, directory, INDEX) || read_devices(&l) || read_buffers(&l) ||
	    check_for_tracer(&l))
		err = -1;
	for (size_t i = 0; i < l.nr_devices; i++)
		ini_free(&l.devices[i].ini);
	free(l.devices);
	ini_free(&l.trace);
	ini_free(&l.index);
	return err;
}

void folder_free(struct folder *folder)
{
	for (size_t i = 0; folder && i < folder->nr_buffers; i++) {
		if (folder->buffers[i].fd >= 0)
			close(folder->buffers[i].fd);
		free(folder->buffers[i].name);
	}
	if (folder)
		free(folder->buffers);
	free(folder);
}

struct folder_splitter {
	struct streams streams;
	const struct folder_buffer *buffer;
	u32 sink;
};

static struct piece describe(void *context, unsigned int id)
{
	static const struct gap gaps[] = {
		[SOURCE_UNKNOWN] = { GAP_UNKNOWN_ID, NULL },
		[SOURCE_TRACER] = { GAP_NO_SYNC, NULL },
		[SOURCE_OLD_TRACER] = { GAP_UNSUPPORTED, "a tracer older than ETMv4" },
		[SOURCE_MESSAGES] = { GAP_NONE, NULL },
	};
	const struct folder_splitter *s = context;
	const struct folder_source *source = &s->buffer->sources[id];

	return (struct piece){
		.type = source->kind == SOURCE_TRACER ? PIECE_TRACE : PIECE_GAP,
		.source = { source->kind ? source->cpu : -1, s->sink, id },
		.tid = -1,
		.gap = gaps[id == ID_NONE ? SOURCE_TRACER : source->kind],
		.tracer = &source->tracer,
		.space = source->space,
	};
}

void folder_split(struct recording *rec, void (*take)(void *context, const struct piece *piece),
		  void *context)
{
	struct folder_splitter *s = zalloc(sizeof(*s));

	streams_init(&s->streams, rec, describe, s, take, context);
	for (; s->sink < rec->folder->nr_buffers; s->sink++) {
		struct port port = { .has_footers = rec->folder->buffers[s->sink].from_probe };
		struct piece end;

		s->buffer = &rec->folder->buffers[s->sink];
		if ((s->buffer->has_messages || s->buffer->is_spare) && !s->buffer->has_tracer)
			continue;
		end = describe(s, ID_NONE);
		end.gap = streams_read(&s->streams, &(struct fragment){
			.fd = s->buffer->fd,
			.bytes.size = s->buffer->size,
			.raw = s->buffer->raw,
			.port = s->buffer->from_port ? &port : NULL,
		});
		if (port.has_lost || (s->buffer->from_port && !port.in_sync))
			end.gap = (struct gap){ GAP_NO_SYNC, "a frame from the port is broken" };
		if (end.gap.cause)
			streams_emit(&s->streams, &end);
	}
	streams_free(&s->streams);
	free(s);
}
