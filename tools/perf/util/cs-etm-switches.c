// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from the side band where each thread ran, and whether the CoreSight
 * event was on at the time.
 *
 * The kernel writes PERF_RECORD_ITRACE_START each time that it starts the event
 * and PERF_RECORD_AUX when it stops it, among other times. So the event was on
 * from a start until the last AUX record before the next start. A task's event
 * starts before the task's switch-in event, and stops after its switch-out.
 * It does neither if the next task takes over its context.
 *
 * The kernel leaves out a record that has no trace, as when only user space is
 * traced and the tasks stayed in the kernel. See timeline__settle().
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <tools/libc_compat.h>

#include "auxtrace.h"
#include "cs-etm-switches.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "sample.h"

/* Half of the smallest AUX area that perf record takes by default */
#define DEFAULT_WATERMARK	(64 * 1024)

/* An AUX record, which ends at the position @end in its AUX area */
struct record {
	u64 end;
	struct cs_etm_span span;
};

/**
 * struct timeline - The events of one CPU, or of one thread with its own buffer.
 * @runs: Its runs, in order.
 * @nr_runs: How many there are.
 * @unconfirmed: The runs from this one on count as traced if an AUX record comes.
 * @records: Its AUX records, in order.
 * @nr_records: How many there are.
 * @record_from: The next record has no trace from before this time.
 * @on: The event has started, and nothing has shown that it stopped.
 * @empty: A new record has begun, because the event started or its sink interrupted.
 */
struct timeline {
	struct cs_etm_run *runs;
	size_t nr_runs;
	size_t unconfirmed;
	struct record *records;
	size_t nr_records;
	u64 record_from;
	bool on;
	bool empty;
};

/* Make room for one more in an array of @nr, whose size is a power of two. */
static void *grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : reallocarray(array, 2 * nr ?: 1, size);
}

static struct cs_etm_run *timeline__last_run(const struct timeline *t)
{
	return t->nr_runs ? &t->runs[t->nr_runs - 1] : NULL;
}

static struct cs_etm_run *timeline__open_run(const struct timeline *t)
{
	struct cs_etm_run *run = timeline__last_run(t);

	return run && run->to == ULLONG_MAX ? run : NULL;
}

static int timeline__add_run(struct timeline *t, int id, int cpu, u64 time, bool started)
{
	struct cs_etm_run *runs = timeline__open_run(t);

	if (runs)
		runs->to = time;

	runs = grow(t->runs, t->nr_runs, sizeof(*runs));
	if (!runs)
		return -ENOMEM;

	t->runs = runs;
	runs[t->nr_runs++] = (struct cs_etm_run) {
		.from = time, .to = ULLONG_MAX, .traced_to = time,
		.id = id, .cpu = cpu, .started = started,
	};
	return 0;
}

static int timeline__switch_in(struct timeline *t, int id, int cpu, u64 time)
{
	struct cs_etm_run *run = timeline__last_run(t);

	if (run && run->id == id) {
		if (run->to == ULLONG_MAX)
			return 0;

		/* A task does not take over its own context, so a start is missing. */
		t->on = false;
	}

	return timeline__add_run(t, id, cpu, time, false);
}

static int timeline__switch_out(struct timeline *t, int id, int cpu, u64 time)
{
	struct cs_etm_run *run = timeline__last_run(t);

	/* The thread was running before the side band began. */
	if (!timeline__open_run(t) && timeline__add_run(t, id, cpu, run ? run->to : 0, false))
		return -ENOMEM;

	timeline__last_run(t)->to = time;
	return 0;
}

/* The event was still on at @time. */
static void timeline__confirm(struct timeline *t, u64 time)
{
	for (; t->unconfirmed < t->nr_runs; t->unconfirmed++) {
		struct cs_etm_run *run = &t->runs[t->unconfirmed];

		if (run->to == ULLONG_MAX) {
			run->traced_to = time;
			break;
		}
		run->traced_to = run->to;
	}
}

/*
 * No record has come for the last runs. Either the event was disabled, or it
 * stopped with them and had nothing to report.
 */
static void timeline__settle(struct timeline *t)
{
	struct cs_etm_run *run = timeline__last_run(t);

	if (t->on && t->empty)
		timeline__confirm(t, max(run->from, run->traced_to));
	else if (t->on && t->unconfirmed + 1 == t->nr_runs)
		run->quiet_end = run->to != ULLONG_MAX;

	t->unconfirmed = t->nr_runs;
}

static int timeline__start(struct cs_etm_switches *sw, struct timeline *t, int id, int cpu,
			   u64 time)
{
	struct cs_etm_run *run = timeline__open_run(t);

	/* This is no switch, but the end of a disable. */
	if (sw->cpu_wide || (run && run->id == id))
		t->on = false;

	/* A shared sink runs on, and makes no record, until its last user stops. */
	if (!sw->shared || !t->on)
		timeline__settle(t);
	if (!sw->shared)
		t->record_from = time;

	t->on = true;
	t->empty = true;
	return timeline__add_run(t, id, cpu, time, true);
}

static int timeline__add_record(struct timeline *t, const struct perf_record_aux *aux, u64 time,
				u32 watermark)
{
	u64 end = aux->aux_offset + (aux->flags & PERF_AUX_FLAG_OVERWRITE ? 0 : aux->aux_size);
	struct record *records = grow(t->records, t->nr_records, sizeof(*records));

	if (!records)
		return -ENOMEM;

	t->records = records;
	records[t->nr_records++] = (struct record) { end, { t->record_from, time } };
	t->record_from = time;
	t->empty = end / watermark != aux->aux_offset / watermark;
	if (!timeline__open_run(t))
		t->on = false;

	timeline__confirm(t, time);
	return 0;
}

static struct timeline *cs_etm_switches__timeline(const struct cs_etm_switches *sw, int owner)
{
	struct int_node *node = intlist__find(sw->timelines, owner);

	return node ? node->priv : NULL;
}

static void cs_etm_switches__stop_sink(struct cs_etm_switches *sw, u64 time)
{
	struct int_node *node;

	intlist__for_each_entry(node, sw->timelines) {
		struct timeline *t = node->priv;

		if (t->on || !sw->has_starts)
			timeline__confirm(t, time);
		t->on = false;
	}
}

/* Call cs_etm_switches__exit() afterwards, even if this fails. */
int cs_etm_switches__init(struct cs_etm_switches *sw, struct evlist *evlist,
			  bool per_thread, bool formatted)
{
	struct evsel *evsel;

	*sw = (struct cs_etm_switches) {
		.timelines = intlist__new(NULL),
		.watermark = DEFAULT_WATERMARK,
		.per_thread = per_thread,
		.shared = formatted && !per_thread,
	};

	evlist__for_each_entry(evlist, evsel) {
		sw->tracked |= evsel->core.attr.context_switch;
		sw->watermark = evsel->core.attr.aux_watermark ?: sw->watermark;
	}

	/* Only the kind of switch event tells a task's event from a CPU's. */
	sw->cpu_wide = !per_thread && !sw->tracked;

	return sw->timelines ? 0 : -ENOMEM;
}

void cs_etm_switches__exit(struct cs_etm_switches *sw)
{
	struct int_node *node;

	if (!sw->timelines)
		return;

	intlist__for_each_entry(node, sw->timelines) {
		struct timeline *t = node->priv;

		free(t->runs);
		free(t->records);
		free(t);
	}
	intlist__delete(sw->timelines);
	sw->timelines = NULL;
	zfree(&sw->runs);
}

/* The tracking event of a task has no CPU in its samples, but an ID for each. */
int cs_etm__sample_cpu(struct evlist *evlist, const struct perf_sample *sample)
{
	struct perf_sample_id *sid;

	if (sample->cpu != (u32)-1)
		return sample->cpu;

	sid = evlist__id2sid(evlist, sample->id);
	return sid ? sid->cpu.cpu : -1;
}

/* Take note of @event, if it is of interest. Events must come in order. */
int cs_etm_switches__add(struct cs_etm_switches *sw, struct evlist *evlist,
			 const union perf_event *event, const struct perf_sample *sample)
{
	u32 type = event->header.type;
	struct int_node *node;
	struct timeline *t;
	int cpu, owner, id;
	u64 time;

	if (type == PERF_RECORD_LOST)
		sw->tracked = false;
	if (type == PERF_RECORD_SWITCH_CPU_WIDE)
		sw->cpu_wide = true;

	if (type != PERF_RECORD_SWITCH && type != PERF_RECORD_SWITCH_CPU_WIDE &&
	    type != PERF_RECORD_ITRACE_START && (type != PERF_RECORD_AUX || !event->aux.aux_size))
		return 0;

	cpu = cs_etm__sample_cpu(evlist, sample);
	time = sw->per_thread ? ++sw->clock : sample->time;
	owner = sw->per_thread ? (int)sample->tid : cpu;
	if (owner < 0 || time == ULLONG_MAX) {
		sw->tracked = false;
		return 0;
	}
	id = cs_etm_run__id(sample->tid, cpu);

	node = intlist__findnew(sw->timelines, owner);
	if (!node)
		return -ENOMEM;

	t = node->priv ?: zalloc(sizeof(*t));
	if (!t) {
		intlist__remove(sw->timelines, node);
		return -ENOMEM;
	}
	node->priv = t;

	if (type == PERF_RECORD_AUX) {
		if (sw->shared)
			cs_etm_switches__stop_sink(sw, time);
		return timeline__add_record(t, &event->aux, time, sw->watermark);
	}

	if (type == PERF_RECORD_ITRACE_START) {
		sw->has_starts = true;
		return timeline__start(sw, t, id, cpu, time);
	}

	if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		sw->has_departures = true;
		return timeline__switch_out(t, id, cpu, time);
	}

	sw->has_arrivals = true;
	return timeline__switch_in(t, id, cpu, time);
}

static int cs_etm_run__cmp(const void *va, const void *vb)
{
	const struct cs_etm_run *a = va, *b = vb;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->from > b->from) - (a->from < b->from);
}

/* Gather each thread's runs from all CPUs, after the last event. */
int cs_etm_switches__sort(struct cs_etm_switches *sw)
{
	struct int_node *node;
	size_t nr = 0;

	if (sw->per_thread || sw->runs)
		return 0;

	intlist__for_each_entry(node, sw->timelines) {
		struct timeline *t = node->priv;

		if (!sw->cpu_wide)
			timeline__settle(t);
		nr += t->nr_runs;
	}
	if (!nr)
		return 0;

	sw->runs = calloc(nr, sizeof(*sw->runs));
	if (!sw->runs)
		return -ENOMEM;

	intlist__for_each_entry(node, sw->timelines) {
		struct timeline *t = node->priv;

		for (size_t i = 0; i < t->nr_runs; i++)
			sw->runs[sw->nr_runs++] = t->runs[i];
	}
	qsort(sw->runs, nr, sizeof(*sw->runs), cs_etm_run__cmp);

	while (--nr) {
		struct cs_etm_run *next = &sw->runs[nr], *run = next - 1;

		if (run->id != next->id)
			continue;

		/* There is no switch-out event if the side band was disabled too. */
		run->to = min(run->to, next->from);
		if (run->cpu == next->cpu && next->traced_to >= next->to)
			run->alike = next->alike + 1;
	}
	return 0;
}

struct cs_etm_span cs_etm_switches__span(const struct cs_etm_switches *sw,
					 const struct auxtrace_buffer *buffer)
{
	int owner = sw->per_thread ? buffer->tid : buffer->cpu.cpu;
	struct timeline *t = cs_etm_switches__timeline(sw, owner);
	size_t low = 0, high = t ? t->nr_records : 0;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (t->records[mid].end <= buffer->offset)
			low = mid + 1;
		else
			high = mid;
	}

	if (!t || low == t->nr_records)
		return (struct cs_etm_span) { 0, ULLONG_MAX };
	return t->records[low].span;
}

/**
 * cs_etm_switches__of_thread - Find a thread's first run that ends after a time.
 * @sw: The side band.
 * @id: The thread.
 * @after: The time.
 * @end: Set to the end of the array that the result points into.
 *
 * The thread's later runs follow the result, and then those of other threads.
 */
const struct cs_etm_run *cs_etm_switches__of_thread(const struct cs_etm_switches *sw, int id,
						    u64 after, const struct cs_etm_run **end)
{
	struct timeline *t = sw->per_thread ? cs_etm_switches__timeline(sw, id) : NULL;
	const struct cs_etm_run *runs = t ? t->runs : sw->runs;
	size_t low = 0, high = t ? t->nr_runs : sw->nr_runs;

	*end = runs + high;
	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (runs[mid].id < id || (runs[mid].id == id && runs[mid].to <= after))
			low = mid + 1;
		else
			high = mid;
	}
	return runs + low;
}

/**
 * cs_etm_switches__of_cpu - Find the run in which a CPU's part of a record begins.
 * @sw: The side band.
 * @cpu: The CPU. With a shared sink, it need not be that of the record.
 * @span: The record's span.
 * @end: Set to the end of the CPU's runs, which follow the result.
 *
 * Return: The run, or NULL if the CPU has no side band.
 */
const struct cs_etm_run *cs_etm_switches__of_cpu(const struct cs_etm_switches *sw, int cpu,
						 struct cs_etm_span span,
						 const struct cs_etm_run **end)
{
	struct timeline *t = cs_etm_switches__timeline(sw, cpu);
	size_t low = 0, high = t ? t->nr_runs : 0;
	const struct cs_etm_run *run;

	if (!high)
		return NULL;

	*end = t->runs + high;
	while (high - low > 1) {
		size_t mid = low + (high - low) / 2;

		if (t->runs[mid].from < span.to)
			low = mid;
		else
			high = mid;
	}

	run = t->runs + low;
	while (run > t->runs && !run->started && run->from > span.from)
		run--;
	return run;
}
