// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "session.h"
#include "util.h"
#include "workload.h"

#define DATA_PAGES	32
#define MAX_PRINTED	32

/* PERF_RECORD_AUX_OUTPUT_HW_ID, which headers before Linux 5.16 lack */
#define RECORD_HW_ID	21

struct aux_event {
	struct perf_event_header header;
	uint64_t offset;
	uint64_t size;
	uint64_t flags;
	uint32_t cpu;
	uint32_t reserved;
};

struct hw_id_event {
	struct perf_event_header header;
	uint64_t hw_id;
	uint32_t cpu;
	uint32_t reserved;
};

#define SAMPLE_TYPE	(PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | \
			 PERF_SAMPLE_AUX)
/* X0, LR and PC, which are bits 0, 30 and 32 */
#define SAMPLE_REGS	0x140000001

/* The trace follows this. A kernel thread's sample lacks the registers. */
struct sample_event {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint32_t cpu, reserved;
	uint64_t abi, x0, lr, pc;
	uint64_t size;
};

static const struct session *last_opened;

static void print_record(FILE *file, const char *prefix, const struct record *r)
{
	fprintf(file, "%scpu %d start %#" PRIx64 " size %#" PRIx64 " flags %#" PRIx64 "%s%s%s\n",
		prefix, r->cpu, r->start, r->size, r->flags,
		r->flags & PERF_AUX_FLAG_TRUNCATED ? " TRUNCATED" : "",
		r->flags & PERF_AUX_FLAG_PARTIAL ? " PARTIAL" : "",
		r->flags & PERF_AUX_FLAG_COLLISION ? " COLLISION" : "");
}

/* NAME.aux gets the records' trace, and NAME.records says where each is in it. */
static bool save(const struct session *s, const char *name)
{
	char path[PATH_MAX], prefix[32];
	FILE *trace, *list;

	snprintf(path, sizeof(path), "%s.aux", name);
	trace = fopen(path, "wx");
	snprintf(path, sizeof(path), "%s.records", name);
	list = fopen(path, "wx");
	if (!trace || !list)
		return false;

	for (const struct record *r = s->records; r < s->records + s->nr_records; r++) {
		uint64_t from = MAX(r->start, session_oldest(s));
		uint8_t *data;

		snprintf(prefix, sizeof(prefix), "at %#lx: ", ftell(trace));
		print_record(list, prefix, r);
		if (from >= r->start + r->size)
			continue;
		data = record_trace(s, r, from);
		fwrite(data, 1, r->start + r->size - from, trace);
		free(data);
	}
	return !ferror(trace) && !fclose(trace) && !fclose(list);
}

static void report_last_opened(void)
{
	const struct session *s = last_opened;
	char name[NAME_MAX];

	if (!s || !s->aux)
		return;
	ioctl(s->fd, PERF_EVENT_IOC_DISABLE, 0);

	for (size_t i = s->nr_records - MIN(s->nr_records, MAX_PRINTED); i < s->nr_records; i++)
		print_record(stderr, "# AUX: ", &s->records[i]);
	fprintf(stderr, "# AUX: %zu records, head %#" PRIx64 ", tail %#llx, area size %#zx\n",
		s->nr_records, s->head, s->page->aux_tail, s->size);

	snprintf(name, sizeof(name), "%s.%d", s->name, getpid());
	if (save(s, name))
		fprintf(stderr, "# AUX: saved in %s.aux and %s.records\n", name, name);
	else
		fprintf(stderr, "# AUX: cannot save %s.aux: %m\n", name);
}

static int open_event(struct session *s, struct perf_event_attr *attr, int group)
{
	bool per_cpu = s->options.per_cpu;

	/* An inherited event can be mapped only if it is bound to a CPU. */
	attr->size = sizeof(*attr);
	return syscall(__NR_perf_event_open, attr, per_cpu ? -1 : s->options.tid,
		       per_cpu || s->options.attr.inherit ? s->cpu : -1, group,
		       PERF_FLAG_FD_CLOEXEC);
}

const char *session_open(struct session *s, struct session_options options)
{
	struct perf_event_attr attr = options.attr;
	const char *why = trbe_missing(options.nth_cpu + 1);

	if (why)
		return why;

	*s = (struct session){
		.options = options,
		.name = program_invocation_short_name,
		.cpu = trbe_cpu(options.nth_cpu),
		.size = (size_t)options.pages * getpagesize(),
	};
	move_to_cpu(s->cpu);

	attr.type = read_number(10, CS_ETM_PMU "/type");
	attr.disabled = 1;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_CPU;
	attr.sample_id_all = 1;
	attr.exclude_kernel = !options.kernel;
	attr.aux_watermark = options.watermark;
	if (shared_sink())
		attr.config2 |= read_number(16, CS_ETM_PMU "/sinks/%s", shared_sink());

	s->fd = open_event(s, &attr, options.leader ?: -1);
	if (s->fd < 0 && (errno == EACCES || errno == EPERM))
		return "no permission to trace, see perf_event_paranoid";
	if (s->fd < 0)
		fail("perf_event_open: %m");

	s->page = mmap(NULL, (1 + DATA_PAGES) * getpagesize(), PROT_READ | PROT_WRITE,
		       MAP_SHARED, s->fd, 0);
	if (s->page == MAP_FAILED && errno == EPERM)
		return "no permission to lock the ring buffer, see perf_event_mlock_kb";
	if (s->page == MAP_FAILED)
		fail("mmap: %m");

	last_opened = s;
	on_failure = report_last_opened;
	return NULL;
}

int session_map(struct session *s)
{
	void *aux;

	s->page->aux_offset = s->page->data_offset + s->page->data_size;
	s->page->aux_size = s->size;
	aux = mmap(NULL, s->size, s->options.snapshot ? PROT_READ : PROT_READ | PROT_WRITE,
		   MAP_SHARED, s->fd, s->page->aux_offset);
	if (aux == MAP_FAILED)
		return errno;

	s->aux = aux;
	return 0;
}

void session_close(struct session *s)
{
	if (last_opened == s)
		last_opened = NULL;
	if (s->aux)
		munmap(s->aux, s->size);
	munmap(s->page, (1 + DATA_PAGES) * getpagesize());
	close(s->fd);

	for (size_t i = 0; i < s->nr_records; i++)
		free(s->records[i].data);
	free(s->records);
	for (size_t i = 0; i < s->nr_samples; i++)
		free(s->samples[i].data);
	free(s->samples);
}

int session_add_event(struct session *s, struct perf_event_attr attr)
{
	return open_event(s, &attr, s->fd);
}

int session_add_sampler(struct session *s, struct perf_event_attr attr, uint32_t size)
{
	int fd;

	attr.sample_type = SAMPLE_TYPE;
	attr.sample_regs_user = SAMPLE_REGS;
	attr.aux_sample_size = size;

	fd = session_add_event(s, attr);
	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, s->fd))
		fail("PERF_EVENT_IOC_SET_OUTPUT: %m");
	return fd;
}

struct perf_event_attr with_aux_action(struct perf_event_attr attr, uint32_t action)
{
	memcpy((char *)&attr + offsetof(struct perf_event_attr, aux_sample_size) + sizeof(action),
	       &action, sizeof(action));
	return attr;
}

const char *pause_missing(void)
{
	struct perf_event_attr attr = with_aux_action((struct perf_event_attr){
		.type = read_number(10, CS_ETM_PMU "/type"),
		.disabled = 1,
		.exclude_kernel = 1,
	}, AUX_START_PAUSED);
	int fd = open_event(&(struct session){}, &attr, -1);

	if (fd >= 0)
		close(fd);
	else if (errno == EINVAL || errno == EOPNOTSUPP)
		return "this kernel cannot pause CoreSight trace";
	return NULL;
}

void session_enable(struct session *s)
{
	if (ioctl(s->fd, PERF_EVENT_IOC_ENABLE, 0))
		fail("PERF_EVENT_IOC_ENABLE: %m");
}

void session_run(struct session *s, uint32_t steps)
{
	if (s->steps + steps >= WORKLOAD_STEPS)
		fail("out of steps with aux_head at %#" PRIx64 ": has tracing stopped?", s->head);

	workload_run(s->steps, steps);
	__atomic_store_n(&s->steps, s->steps + steps, __ATOMIC_RELAXED);
}

uint64_t session_oldest(const struct session *s)
{
	return s->options.snapshot && s->head > s->size ? s->head - s->size : 0;
}

void session_check_padding(const struct session *s, uint64_t from, uint64_t to)
{
	while (from < to) {
		const uint8_t *pad = s->aux + from % s->size;
		size_t size = MIN(to - from, s->size - from % s->size);

		if (*pad != ETE_IGNORE || memcmp(pad, pad + 1, size - 1))
			fail("the bytes from %#" PRIx64 " to %#" PRIx64
			     " are neither recorded nor padding", from, to);
		from += size;
	}
}

uint8_t *record_trace(const struct session *s, const struct record *r, uint64_t from)
{
	size_t size = r->start + r->size - from;
	size_t first = MIN(size, s->size - from % s->size);
	uint8_t *copy = malloc(size + 1);

	if (!copy)
		fail("out of memory");
	if (r->data)
		return memcpy(copy, r->data + (from - r->start), size);

	memcpy(copy + first, s->aux, size - first);
	return memcpy(copy, s->aux + from % s->size, first);
}

static void add_record(struct session *s, const struct aux_event *event)
{
	bool snapshot = s->options.snapshot;
	struct record r = {
		.start = snapshot ? event->offset - event->size : event->offset,
		.size = event->size,
		.flags = event->flags,
		.cpu = event->cpu,
		.steps = WORKLOAD_STEPS,
	};
	uint64_t raw = shared_sink() ? 0 : PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
	const char *error = NULL;

	/* An empty record need not have a format. */
	if (((r.flags & ~LOSS_FLAGS) | (r.size ? 0 : raw)) !=
	    (raw | (snapshot ? PERF_AUX_FLAG_OVERWRITE : 0)))
		error = "has the wrong format or mode";
	else if (r.start < s->end || r.start > event->offset)
		error = "overlaps the one before";
	else if (r.size > s->size)
		error = "is larger than the buffer";
	else if (!snapshot && r.start + r.size > s->page->aux_tail + s->size)
		error = "overwrote unread data";
	if (error)
		fail("the record at %#" PRIx64 ", size %#" PRIx64 ", flags %#" PRIx64 " %s",
		     r.start, r.size, r.flags, error);

	if (!snapshot) {
		session_check_padding(s, s->end, r.start);
		if (!s->options.no_copy)
			r.data = record_trace(s, &r, r.start);
	}

	s->end = r.start + r.size;
	s->records = grow(s->records, s->nr_records, sizeof(r));
	s->records[s->nr_records++] = r;
}

static void copy_event(void *to, const struct perf_event_mmap_page *page, uint64_t from,
		       size_t size)
{
	const uint8_t *data = (uint8_t *)page + page->data_offset;
	size_t first = MIN(size, page->data_size - from % page->data_size);

	memcpy(to, data + from % page->data_size, first);
	memcpy((uint8_t *)to + first, data, size - first);
}

static void add_sample(struct session *s, uint64_t offset)
{
	struct sample_event event;
	struct sample sample;
	int64_t branches;

	copy_event(&event, s->page, offset, sizeof(event));
	if (event.tid != syscall(__NR_gettid))
		return;
	if (event.header.size != sizeof(event) + event.size)
		fail("a sample of %u bytes has %" PRIu64 " of trace", event.header.size,
		     event.size);

	sample = (struct sample){
		.data = malloc(event.size + 1),
		.size = event.size,
		.cpu = event.cpu,
		.in_kernel = (event.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
			     PERF_RECORD_MISC_USER,
		.earliest = (uint64_t)s->sampled_after * BRANCHES_PER_STEP,
		.latest = (uint64_t)s->steps * BRANCHES_PER_STEP,
	};
	if (!sample.data)
		fail("out of memory");
	copy_event(sample.data, s->page, offset + sizeof(event), sample.size);

	branches = workload_progress(event.pc, event.x0, event.lr);
	if (branches >= 0) {
		sample.earliest = branches;
		sample.latest = branches;
	}

	s->samples = grow(s->samples, s->nr_samples, sizeof(sample));
	s->samples[s->nr_samples++] = sample;
}

void session_read(struct session *s)
{
	struct perf_event_mmap_page *page = s->page;
	uint64_t aux_head, head, tail = page->data_tail;

	/* In this order, there is a record for all trace below aux_head. */
	aux_head = __atomic_load_n(&page->aux_head, __ATOMIC_ACQUIRE);
	head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	if (aux_head < s->head)
		fail("aux_head went back from %#" PRIx64 " to %#" PRIx64, s->head, aux_head);
	s->head = aux_head;

	while (tail < head) {
		union {
			struct perf_event_header header;
			struct aux_event aux;
			struct hw_id_event id;
		} event;

		copy_event(&event, page, tail, sizeof(event));
		if (event.header.type == PERF_RECORD_AUX)
			add_record(s, &event.aux);
		else if (event.header.type == PERF_RECORD_SAMPLE)
			add_sample(s, tail);
		else if (event.header.type == RECORD_HW_ID)
			trace_ids[event.id.cpu] = event.id.hw_id;
		else if (event.header.type == PERF_RECORD_THROTTLE)
			s->nr_throttles++;
		else if (event.header.type == PERF_RECORD_LOST)
			fail("the ring buffer overflowed");
		tail += event.header.size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	s->sampled_after = __atomic_load_n(&s->steps, __ATOMIC_RELAXED);

	if (!s->options.snapshot && s->end < s->head) {
		session_check_padding(s, s->end, s->head);
		s->end = s->head;
	}
}

void session_stop(struct session *s)
{
	if (ioctl(s->fd, PERF_EVENT_IOC_DISABLE, 0))
		fail("PERF_EVENT_IOC_DISABLE: %m");
	session_read(s);

	if (s->head < s->end)
		fail("aux_head %#" PRIx64 " is short of the last record's end %#" PRIx64,
		     s->head, s->end);

	session_check_padding(s, s->end, s->head);
}

void session_service(struct session *s)
{
	bool truncated = false;

	session_read(s);

	/* On another CPU, a record can be seen before aux_head has moved past it. */
	if (!s->options.snapshot)
		__atomic_store_n(&s->page->aux_tail, s->end, __ATOMIC_RELEASE);

	while (s->nr_serviced < s->nr_records) {
		struct record *r = &s->records[s->nr_serviced++];

		r->steps = __atomic_load_n(&s->steps, __ATOMIC_RELAXED);
		truncated |= r->flags & PERF_AUX_FLAG_TRUNCATED;
	}
	if (truncated)
		session_enable(s);
}

void session_stream(struct session *s, uint64_t bytes, uint32_t steps_per_turn)
{
	/* This is ample even if most of the trace is lost. */
	uint64_t give_up = s->steps + steps_per_turn + s->size + 4 * bytes;
	uint64_t goal = s->head + bytes;

	while (s->head < goal) {
		if (s->steps > give_up)
			fail("aux_head is stuck at %#" PRIx64, s->head);
		session_run(s, steps_per_turn);
		session_service(s);
	}
}

size_t session_count(const struct session *s, uint64_t flags)
{
	size_t count = 0;

	for (size_t i = 0; i < s->nr_records; i++)
		count += !!(s->records[i].flags & flags);
	return count;
}
