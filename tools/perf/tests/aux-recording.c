// SPDX-License-Identifier: GPL-2.0
/*
 * Write a perf.data file around synthetic trace, and run perf on it. The perf
 * that is run is this one, or the one that PERF_TEST_DECODER names.
 */
#include <ctype.h>
#include <limits.h>
#include <regex.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <api/fs/fs.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "aux-recording.h"
#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/util.h"

#define CPU_SECONDS	60
#define NO_SYMBOL	" [unknown]"

/* perf refuses an attribute that is larger than its own, so write no more than is used. */
#define ATTR_SIZE	PERF_ATTR_SIZE_VER6

struct file_attr {
	u8 attr[ATTR_SIZE];
	struct perf_file_section ids;
};

struct file_start {
	struct perf_file_header header;
	u64 id[2];
	struct file_attr attr[2];
};

static void put(struct aux_recording *rec, FILE *file, const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, file) != 1)
		rec->failed = true;
}

static void put_padded(struct aux_recording *rec, const void *data, size_t size)
{
	static const u64 zero;

	put(rec, rec->file, data, size);
	put(rec, rec->file, &zero, -size % sizeof(zero));
}

FILE *aux_recording__fopen(struct aux_recording *rec, const char *name, const char *mode)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/%s", rec->dir, name);
	return fopen(path, mode);
}

/* Every thread maps @code at address 0, so addresses are offsets into it. */
int aux_recording__open(struct aux_recording *rec, const void *code, size_t size)
{
	char temp[] = "/tmp/perf-test-aux-XXXXXX";
	FILE *image;

	if (!rec->keep_dir && !mkdtemp(temp))
		return -1;

	rec->dir = realpath(rec->keep_dir ?: temp, NULL);
	image = rec->dir ? aux_recording__fopen(rec, "code", "w") : NULL;
	if (!image)
		return -1;

	put(rec, image, code, size);
	rec->code_size = size;
	if (fclose(image))
		return -1;

	rec->index = tmpfile();
	rec->file = aux_recording__fopen(rec, "perf.data", "w");
	if (!rec->index || !rec->file)
		return -1;

	return fseek(rec->file, sizeof(struct file_start), SEEK_SET);
}

static void put_event(struct aux_recording *rec, u32 type, const void *body, size_t size,
		      size_t trailer)
{
	struct perf_event_header header = {
		.type = type,
		.misc = rec->misc ?: PERF_RECORD_MISC_USER,
		.size = sizeof(header) + PERF_ALIGN(size, sizeof(u64)) + trailer,
	};

	put(rec, rec->file, &header, sizeof(header));
	put_padded(rec, body, size);
}

/* An event that perf record makes. @body is what follows the header. */
void aux_recording__user_event(struct aux_recording *rec, u32 type, const void *body, size_t size)
{
	put_event(rec, type, body, size, 0);
}

/* An event from the kernel, which ends with the sample ID fields. */
void aux_recording__event(struct aux_recording *rec, u32 type, const void *body, size_t size,
			  u32 tid, u32 cpu)
{
	u32 ids[] = { tid, tid }, where[] = { cpu, 0 };
	u64 id = AUX_RECORDING_EVENT_ID;

	put_event(rec, type, body, size, (rec->timeless ? 3 : 4) * sizeof(u64));
	put(rec, rec->file, ids, sizeof(ids));
	rec->time++;
	if (!rec->timeless)
		put(rec, rec->file, &rec->time, sizeof(rec->time));
	put(rec, rec->file, where, sizeof(where));
	put(rec, rec->file, &id, sizeof(id));
}

/* Map @size bytes of the file @name, from @offset on, at @start. */
void aux_recording__map_file(struct aux_recording *rec, const char *name, u64 offset, u64 size,
			     u64 start, u32 tid, u32 cpu)
{
	struct perf_record_mmap map = {
		.pid = tid, .tid = tid, .start = start, .len = size, .pgoff = offset,
	};
	size_t skip = sizeof(map.header);
	int len = scnprintf(map.filename, sizeof(map.filename), "%s/%s", rec->dir, name);

	aux_recording__event(rec, PERF_RECORD_MMAP, (char *)&map + skip,
			     offsetof(typeof(map), filename) + len + 1 - skip, tid, cpu);
}

/* Map the image from @offset on at @start. */
void aux_recording__map(struct aux_recording *rec, u32 tid, u64 start, u64 offset)
{
	aux_recording__map_file(rec, "code", offset, rec->code_size - offset, start, tid, 0);
}

void aux_recording__thread(struct aux_recording *rec, u32 tid)
{
	struct perf_record_comm comm = { .pid = tid, .tid = tid, .comm = "traced" };
	size_t skip = sizeof(comm.header);

	if (tid)
		aux_recording__event(rec, PERF_RECORD_COMM, (char *)&comm + skip,
				     sizeof(comm) - skip, tid, 0);
	aux_recording__map(rec, tid, 0, 0);
}

/* What perf record copied from the AUX area. One of @tid and @cpu is -1. */
void aux_recording__trace(struct aux_recording *rec, const void *trace, size_t size, u64 offset,
			  u32 tid, u32 cpu)
{
	struct perf_record_auxtrace event = {
		.header = { .type = PERF_RECORD_AUXTRACE, .size = sizeof(event) },
		.size = PERF_ALIGN(size, PERF_AUXTRACE_RECORD_ALIGNMENT),
		.offset = offset,
		.reference = ftell(rec->file),
		.idx = cpu == (u32)-1 ? 0 : cpu,
		.tid = tid,
		.cpu = cpu,
	};
	struct auxtrace_index_entry entry = { ftell(rec->file), sizeof(event) };

	put(rec, rec->index, &entry, sizeof(entry));
	put(rec, rec->file, &event, sizeof(event));
	put_padded(rec, trace, size);
}

/* A sample of the second event. @size must be a multiple of 8. */
void aux_recording__sample(struct aux_recording *rec, u64 ip, u32 tid, u32 cpu,
			   const void *trace, size_t size)
{
	u32 ids[] = { tid, tid }, where[] = { cpu, 0 };
	u64 start[] = { AUX_RECORDING_SAMPLER_ID, ip }, aux_size = size;
	struct perf_event_header header = {
		.type = PERF_RECORD_SAMPLE,
		.misc = ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.size = sizeof(header) + (rec->timeless ? 4 : 5) * sizeof(u64) +
			(rec->aux_samples ? sizeof(aux_size) + size : 0),
	};

	put(rec, rec->file, &header, sizeof(header));
	put(rec, rec->file, start, sizeof(start));
	put(rec, rec->file, ids, sizeof(ids));
	rec->time++;
	if (!rec->timeless)
		put(rec, rec->file, &rec->time, sizeof(rec->time));
	put(rec, rec->file, where, sizeof(where));
	if (rec->aux_samples) {
		put(rec, rec->file, &aux_size, sizeof(aux_size));
		put(rec, rec->file, trace, size);
	}
}

/* The features ARCH, NRCPUS and AUXTRACE, in the order of their bits. */
static void put_features(struct aux_recording *rec, struct perf_file_header *header)
{
	struct { u32 len; char name[60]; } arch = { .len = sizeof(arch.name) };
	u32 cpus[] = { rec->nr_cpus + rec->spare_cpus, rec->nr_cpus + rec->spare_cpus };
	struct auxtrace_index_entry entry;
	u64 nr_entries = ftell(rec->index) / sizeof(entry);
	struct perf_file_section section[] = {
		{ .size = sizeof(arch) },
		{ .size = sizeof(cpus) },
		{ .size = sizeof(nr_entries) + ftell(rec->index) },
	};
	size_t nr = ARRAY_SIZE(section) - rec->no_index;
	u64 offset = ftell(rec->file) + nr * sizeof(*section);

	for (size_t i = 0; i < nr; offset += section[i++].size)
		section[i].offset = offset;
	put(rec, rec->file, section, nr * sizeof(*section));

	__set_bit(HEADER_ARCH, header->adds_features);
	scnprintf(arch.name, sizeof(arch.name), "%s", rec->arch);
	put(rec, rec->file, &arch, sizeof(arch));

	__set_bit(HEADER_NRCPUS, header->adds_features);
	put(rec, rec->file, cpus, sizeof(cpus));

	if (rec->no_index)
		return;

	__set_bit(HEADER_AUXTRACE, header->adds_features);
	put(rec, rec->file, &nr_entries, sizeof(nr_entries));
	rewind(rec->index);
	while (fread(&entry, sizeof(entry), 1, rec->index) == 1)
		put(rec, rec->file, &entry, sizeof(entry));
}

int aux_recording__close(struct aux_recording *rec)
{
	size_t attr_size = sizeof(struct file_attr), nr_attrs = 1 + rec->sampler;
	struct perf_event_attr attr = {
		.type = AUX_RECORDING_PMU_TYPE + rec->other_pmu,
		.size = ATTR_SIZE,
		.config = rec->config,
		.aux_pause = rec->aux_pause,
		.exclude_host = rec->exclude_host,
		.comm = 1,
		.context_switch = !rec->no_switches,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_IDENTIFIER |
			       (rec->timeless ? 0 : PERF_SAMPLE_TIME),
		.sample_id_all = 1,
		.exclude_kernel = !rec->with_kernel,
	};
	struct file_start start = {
		.header = {
			.magic = 0x32454c4946524550ULL, /* "PERFILE2" */
			.size = sizeof(start.header),
			.attr_size = attr_size,
			.attrs = { offsetof(struct file_start, attr), nr_attrs * attr_size },
			.data = { sizeof(start), ftell(rec->file) - sizeof(start) },
		},
		.id = { AUX_RECORDING_EVENT_ID, AUX_RECORDING_SAMPLER_ID },
		.attr[0].ids = { offsetof(struct file_start, id[0]), sizeof(u64) },
		.attr[1].ids = { offsetof(struct file_start, id[1]), sizeof(u64) },
	};
	struct perf_event_attr sampler = {
		.type = rec->tracepoint ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.size = ATTR_SIZE,
		.config = rec->tracepoint ? PERF_COUNT_SW_CONTEXT_SWITCHES :
					    PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1,
		.sample_type = attr.sample_type | (rec->aux_samples ? PERF_SAMPLE_AUX : 0),
		.sample_id_all = 1,
		.aux_pause = rec->aux_pause,
	};

	memcpy(start.attr[0].attr, &attr, ATTR_SIZE);
	memcpy(start.attr[1].attr, &sampler, ATTR_SIZE);
	put_features(rec, &start.header);
	rewind(rec->file);
	put(rec, rec->file, &start, sizeof(start));
	if (fclose(rec->file))
		rec->failed = true;
	rec->file = NULL;
	return rec->failed ? -1 : 0;
}

/* Read a file that the command wrote, in the form that @out has. */
static char *read_output(struct aux_recording *rec, const char *name)
{
	char path[PATH_MAX], *text, *result, *to;
	size_t size;

	scnprintf(path, sizeof(path), "%s/%s", rec->dir, name);
	if (filename__read_str(path, &text, &size) < 0)
		return NULL;

	result = malloc(size + 3);
	if (!result)
		goto out;

	to = result;
	*to++ = ';';
	for (const char *from = text; from < text + size;) {
		bool new_sample = false;

		/* The image has no symbols. */
		if (!strncmp(from, NO_SYMBOL, strlen(NO_SYMBOL))) {
			from += strlen(NO_SYMBOL);
			continue;
		}

		if (!isspace(*from)) {
			*to++ = *from++;
			continue;
		}

		/* The lines of a call chain start with a tab. */
		for (; from < text + size && isspace(*from); from++)
			new_sample |= *from == '\n' && (from + 1 == text + size || from[1] != '\t');
		if (to[-1] != ';')
			*to++ = new_sample ? ';' : ' ';
	}
	*to = '\0';
out:
	free(text);
	return result;
}

/*
 * Run a shell command in the recording's directory, with $PERF set. Returns its
 * exit status, which is above 128 after a signal, or -1.
 */
int aux_recording__run(struct aux_recording *rec, const char *fmt, ...)
{
	const char *decoder = getenv("PERF_TEST_DECODER");
	char perf[PATH_MAX], *command, *line;
	va_list args;
	int status;

	/* The command runs in another directory. */
	if (!decoder) {
		perf_exe(perf, sizeof(perf));
	} else if (!strchr(decoder, '/')) {
		scnprintf(perf, sizeof(perf), "%s", decoder);
	} else if (!realpath(decoder, perf)) {
		pr_debug("PERF_TEST_DECODER: %s: %m\n", decoder);
		return -1;
	}

	va_start(args, fmt);
	status = vasprintf(&command, fmt, args);
	va_end(args);
	if (status < 0)
		return -1;

	pr_debug("%s\n", command);
	status = asprintf(&line,
			  "cd '%s' && ulimit -t %d && export PERF='%s' PERF_CONFIG=/dev/null && { %s; } >out 2>err",
			  rec->dir, CPU_SECONDS, perf, command);
	free(command);
	if (status < 0)
		return -1;

	status = system(line);
	free(line);

	free(rec->out);
	free(rec->err);
	rec->out = read_output(rec, "out");
	rec->err = read_output(rec, "err");
	if (status == -1 || !rec->out || !rec->err)
		return -1;

	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	if (status)
		pr_debug("exit status %d, after: %.2000s\n", status, rec->err);
	return status;
}

/* Check that @text does, or does not, match. A NULL @regex checks nothing. */
bool aux_recording__match(const char *text, const char *regex, bool wanted)
{
	regex_t compiled;
	bool found;

	if (!regex)
		return true;

	if (regcomp(&compiled, regex, REG_EXTENDED | REG_NOSUB)) {
		pr_debug("bad pattern '%s'\n", regex);
		return false;
	}

	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	if (found != wanted)
		pr_debug("wanted %s'%s', got '%.2000s'\n", wanted ? "" : "no ", regex, text);
	return found == wanted;
}

void aux_recording__exit(struct aux_recording *rec)
{
	if (rec->file)
		fclose(rec->file);
	if (rec->index)
		fclose(rec->index);

	if (rec->dir && verbose > 2)
		pr_debug("keeping %s\n", rec->dir);
	else if (rec->dir && !rec->keep_dir)
		rm_rf(rec->dir);

	zfree(&rec->dir);
	zfree(&rec->out);
	zfree(&rec->err);
}
