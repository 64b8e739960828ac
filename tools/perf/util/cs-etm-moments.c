// SPDX-License-Identifier: GPL-2.0
/*
 * Work out which of the changes in the history a piece of trace comes between.
 *
 * An AUX record is an event like the changes, so its place among them is known.
 * Its trace was made before it, and after the record before it.
 *
 * Timestamps in perf's clock narrow that down. But the decoder needs the code
 * before it gets to the timestamp that follows. So the packets are scanned
 * first, without the code, for the few intervals that have a change in them.
 * Without timestamps, the scan of a thread's trace looks for its execs.
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "auxtrace.h"
#include "cs-etm-execs.h"
#include "cs-etm-history.h"
#include "cs-etm-moments.h"
#include "event.h"
#include "intlist.h"
#include "sample.h"
#include "util.h"

/* The trace from @start to @end in an AUX area */
struct record {
	u64 start;
	u64 end;
	struct cs_etm_moment moment;
};

/**
 * struct area - The AUX area of a CPU, or else of a thread.
 * @records: Its records, in order.
 * @nr: How many there are.
 * @alloc: Room in @records.
 * @from: The next record has no trace from before this change.
 * @started: The event has started since the last record.
 */
struct area {
	struct record *records;
	size_t nr;
	size_t alloc;
	u32 from;
	bool started;
};

/**
 * struct interval - The trace between two timestamps that have a change between them.
 * @start: The first, or zero.
 * @end: The second, or ULLONG_MAX.
 * @nr_resumes: How often the trace stops and resumes in between.
 */
struct interval {
	u64 start;
	u64 end;
	u64 nr_resumes;
};

/**
 * struct source - A trace unit, or in a per-thread recording a thread.
 * @intervals: From the scan, in order.
 * @nr: How many there are.
 * @alloc: Room in @intervals.
 * @next: The first that the decoder has not passed.
 * @time: The last timestamp, or zero.
 * @from: The number of changes before it.
 * @nr_resumes: How often the trace has resumed since.
 * @tid: The thread, in a per-thread recording.
 * @execs: Its execs, if there are no timestamps.
 */
struct source {
	struct interval *intervals;
	size_t nr;
	size_t alloc;
	size_t next;
	u64 time;
	u32 from;
	u64 nr_resumes;
	pid_t tid;
	struct cs_etm_execs execs;
};

/**
 * struct cs_etm_moments - What is known about when the trace was made.
 * @history: The changes.
 * @areas: Each struct area.
 * @per_thread: They are those of threads.
 * @shared: CPUs can share a sink, so a record can have the trace of any.
 * @first: The number of changes before there was any trace.
 * @has_started: An event has said that trace was being made.
 * @sources: Each struct source.
 * @timestamps: The trace has them, in the clock of the changes.
 * @scanned: The scan is over.
 */
struct cs_etm_moments {
	struct cs_etm_history *history;
	struct intlist *areas;
	bool per_thread;
	bool shared;
	u32 first;
	bool has_started;
	struct intlist *sources;
	bool timestamps;
	bool scanned;
};

struct cs_etm_moments *cs_etm_moments__new(struct cs_etm_history *history, bool per_thread,
					   bool formatted, bool timestamps)
{
	struct cs_etm_moments *m = zalloc(sizeof(*m));

	if (!m)
		return NULL;

	m->history = history;
	m->per_thread = per_thread;
	m->shared = formatted && !per_thread;
	m->timestamps = timestamps;
	m->areas = intlist__new(NULL);
	m->sources = intlist__new(NULL);
	if (!m->areas || !m->sources) {
		intlist__delete(m->areas);
		intlist__delete(m->sources);
		free(m);
		return NULL;
	}

	return m;
}

void cs_etm_moments__delete(struct cs_etm_moments *m)
{
	struct int_node *node;

	if (!m)
		return;

	intlist__for_each_entry(node, m->areas) {
		struct area *area = node->priv;

		free(area->records);
		free(area);
	}
	intlist__delete(m->areas);

	intlist__for_each_entry(node, m->sources) {
		struct source *source = node->priv;

		cs_etm_execs__exit(&source->execs);
		free(source->intervals);
		free(source);
	}
	intlist__delete(m->sources);

	free(m);
}

static void *find(struct intlist *list, unsigned int key)
{
	struct int_node *node = intlist__find(list, key);

	return node ? node->priv : NULL;
}

static void *findnew(struct intlist *list, unsigned int key, size_t size)
{
	struct int_node *node = intlist__findnew(list, key);

	if (node && !node->priv) {
		node->priv = zalloc(size);
		if (!node->priv) {
			intlist__remove(list, node);
			return NULL;
		}
	}
	return node ? node->priv : NULL;
}

static int add_record(struct cs_etm_moments *m, struct area *area, u64 start, u64 end)
{
	u32 now = cs_etm_history__now(m->history);

	if (realloc_array_as_needed(area->records, area->alloc, area->nr, NULL))
		return -ENOMEM;

	area->records[area->nr++] = (struct record) {
		start, end, { .from = max(area->from, m->first), .to = now }
	};
	area->from = now;
	area->started = false;
	return 0;
}

int cs_etm_moments__add_event(struct cs_etm_moments *m, const union perf_event *event,
			      const struct perf_sample *sample)
{
	const struct perf_record_aux *aux = &event->aux;
	bool start = event->header.type == PERF_RECORD_ITRACE_START;
	struct area *area;
	u64 end;

	if (!start && (event->header.type != PERF_RECORD_AUX || !aux->aux_size))
		return 0;

	area = findnew(m->areas, m->per_thread ? sample->tid : sample->cpu, sizeof(*area));
	if (!area)
		return -ENOMEM;

	if (start && !m->has_started)
		m->first = cs_etm_history__now(m->history);
	m->has_started = true;

	/* After the first start, a record may have been lost. */
	if (start) {
		if (!area->started && !m->shared)
			area->from = cs_etm_history__now(m->history);
		area->started = true;
		return 0;
	}

	/* In snapshot mode the offset is that of the record's end. */
	end = aux->aux_offset + (aux->flags & PERF_AUX_FLAG_OVERWRITE ? 0 : aux->aux_size);
	return add_record(m, area, end - min_t(u64, end, aux->aux_size), end);
}

/* The moment of the byte at @offset */
static struct cs_etm_moment area__moment(const struct area *area, u64 offset)
{
	size_t low = 0, high = area->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (area->records[mid].end <= offset)
			low = mid + 1;
		else
			high = mid;
	}

	if (low < area->nr && area->records[low].start <= offset)
		return area->records[low].moment;

	/* Its record was lost. */
	return (struct cs_etm_moment) {
		.from = low ? area->records[low - 1].moment.to : 0,
		.to = low < area->nr ? area->records[low].moment.to : CS_ETM_LAST_MOMENT,
	};
}

/* @buffer is all or part of the trace of one AUX record. */
struct cs_etm_moment cs_etm_moments__of_buffer(const struct cs_etm_moments *m,
					       const struct auxtrace_buffer *buffer)
{
	const struct area *area = find(m->areas, m->per_thread ? buffer->tid : buffer->cpu.cpu);

	if (!area)
		return (struct cs_etm_moment) { .to = CS_ETM_LAST_MOMENT };

	return area__moment(area, buffer->offset);
}

/*
 * A sample holds trace from @cpu. Its first @repeated bytes were in the samples
 * before it, and the other @size have been made since.
 */
int cs_etm_moments__add_sample(struct cs_etm_moments *m, int cpu, u64 repeated, u64 size,
			       struct cs_etm_moment *of_repeated, struct cs_etm_moment *of_rest)
{
	struct area *area = findnew(m->areas, cpu, sizeof(*area));
	u64 start;

	if (!area)
		return -ENOMEM;

	start = area->nr ? area->records[area->nr - 1].end : 0;
	*of_repeated = area__moment(area, start - min(start, repeated));
	of_repeated->to = area->from;

	if (add_record(m, area, start, start + size))
		return -ENOMEM;

	*of_rest = area->records[area->nr - 1].moment;
	return 0;
}

bool cs_etm_moments__need_scan(const struct cs_etm_moments *m)
{
	bool code_changed = cs_etm_history__code_changed(m->history, m->first);
	u32 nr_execs = cs_etm_history__nr_execs(m->history);

	if (m->timestamps)
		return code_changed;

	/* The trace of a workload begins in an exec. Another one changes its name. */
	return m->per_thread && nr_execs > !code_changed;
}

/* The number of changes up to @time. One at that very time can be on either side. */
static u32 changes_until(const struct cs_etm_moments *m, u64 time)
{
	return time == ULLONG_MAX ? CS_ETM_LAST_MOMENT :
				    cs_etm_history__before(m->history, time + 1);
}

static int add_interval(struct source *source, u64 end)
{
	if (realloc_array_as_needed(source->intervals, source->alloc, source->nr, NULL))
		return -ENOMEM;

	source->intervals[source->nr++] = (struct interval) {
		source->time, end, source->nr_resumes
	};
	return 0;
}

static int add_timestamp(struct cs_etm_moments *m, struct source *source, u64 time)
{
	if (time <= source->time)
		return 0;

	if (!m->scanned && changes_until(m, time) != source->from && add_interval(source, time))
		return -ENOMEM;

	while (source->next < source->nr && source->intervals[source->next].end <= time)
		source->next++;

	source->time = time;
	source->from = cs_etm_history__before(m->history, time);
	source->nr_resumes = 0;
	return 0;
}

/**
 * cs_etm_moments__mark - Follow the packets of a source, in the scan or after it.
 * @m: The moments.
 * @nr: Any number that stands for the source.
 * @tid: Its thread, in a per-thread recording.
 * @record: The moment of the buffer that the packet is in.
 * @mark: What the packet shows.
 * @value: See enum cs_etm_mark. A time must be in perf's clock.
 *
 * Return: 0, or an error.
 */
int cs_etm_moments__mark(struct cs_etm_moments *m, unsigned int nr, pid_t tid,
			 struct cs_etm_moment record, enum cs_etm_mark mark, u64 value)
{
	/* After the scan, threads look their sources up without a lock. */
	struct source *source = m->scanned ? find(m->sources, nr) :
					     findnew(m->sources, nr, sizeof(*source));

	if (!source)
		return m->scanned ? 0 : -ENOMEM;

	source->tid = tid;
	if (!m->timestamps)
		return cs_etm_execs__mark(&source->execs, record, mark, value);

	if (mark == CS_ETM_MARK_TIME)
		return add_timestamp(m, source, value);

	if (mark == CS_ETM_MARK_RESUME || mark == CS_ETM_MARK_TRACE_ON || mark == CS_ETM_MARK_LOSS)
		source->nr_resumes++;
	return 0;
}

static void source__rewind(struct source *source)
{
	source->next = 0;
	source->time = 0;
	source->from = 0;
	source->nr_resumes = 0;
	cs_etm_execs__rewind(&source->execs);
}

/* The decoder is going back to the start of this source's trace. */
void cs_etm_moments__rewind(struct cs_etm_moments *m, unsigned int nr)
{
	struct source *source = find(m->sources, nr);

	if (source && m->scanned)
		source__rewind(source);
}

int cs_etm_moments__end_scan(struct cs_etm_moments *m)
{
	struct int_node *node;

	intlist__for_each_entry(node, m->sources) {
		struct source *source = node->priv;

		if (m->timestamps ? add_interval(source, ULLONG_MAX) :
				    cs_etm_execs__end_scan(&source->execs, m->history, source->tid))
			return -ENOMEM;
		source__rewind(source);
	}

	m->scanned = true;
	return 0;
}

static struct cs_etm_moment between_timestamps(const struct cs_etm_moments *m,
					       const struct source *source)
{
	struct cs_etm_moment moment = { .from = source->from, .to = CS_ETM_LAST_MOMENT };
	const struct interval *interval = &source->intervals[source->next];

	if (source->next == source->nr)
		return moment;

	if (interval->start > source->time) {
		moment.to = moment.from;
		return moment;
	}

	/*
	 * A thread changes its mappings in the kernel. If the trace runs on from
	 * where it resumed to the timestamp, then it had done so already.
	 */
	moment.own_done = interval->end != ULLONG_MAX && source->nr_resumes &&
			  source->nr_resumes == interval->nr_resumes;
	moment.to = changes_until(m, interval->end);
	return moment;
}

/* The moment of the trace after the last mark of a source, given that of its @record */
struct cs_etm_moment cs_etm_moments__of_source(const struct cs_etm_moments *m, unsigned int nr,
					       struct cs_etm_moment record)
{
	const struct source *source = m->scanned ? find(m->sources, nr) : NULL;
	struct cs_etm_moment moment;

	if (!source)
		return record;

	moment = m->timestamps ? between_timestamps(m, source) :
				 cs_etm_execs__moment(&source->execs);

	/* Packets that contradict their record prove nothing. */
	if (moment.from > record.to || moment.to < record.from)
		return record;

	moment.from = max(moment.from, record.from);
	moment.to = min_t(u32, moment.to, record.to);
	return moment;
}
