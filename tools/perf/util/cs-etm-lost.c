// SPDX-License-Identifier: GPL-2.0
/*
 * Find the losses of events that may have described a change of code.
 *
 * PERF_RECORD_LOST has only the number of records that a ring buffer lost. But at
 * the end, perf record writes each event's own count as PERF_RECORD_LOST_SAMPLES.
 * No harm was done if events that report no such changes account for them all.
 *
 * The kernel writes PERF_RECORD_LOST ahead of the next record that fits. If there
 * is no such record, only those counts show the loss.
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/zalloc.h>

#include "cs-etm-lost.h"
#include "cs-etm-switches.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "sample.h"
#include "util.h"

/**
 * struct ring - The numbers of records that a ring buffer lost.
 * @total: According to PERF_RECORD_LOST.
 * @side_band: According to the events that report changes of code.
 * @other: According to the other events.
 * @cpu: The CPU of the events that @side_band counts, or -1.
 */
struct ring {
	u64 total;
	u64 side_band;
	u64 other;
	int cpu;
};

static bool reports_code(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->mmap || attr->mmap2 || attr->mmap_data || attr->comm || attr->task ||
	       attr->ksymbol || attr->text_poke;
}

/* The events that write backward have ring buffers of their own. */
static bool backward_reports_code(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.write_backward && reports_code(evsel))
			return true;
	}
	return false;
}

static struct ring *findnew_ring(struct cs_etm_lost *lost, int idx)
{
	struct int_node *node;

	if (!lost->rings)
		lost->rings = intlist__new(NULL);

	node = lost->rings ? intlist__findnew(lost->rings, idx) : NULL;
	if (node && !node->priv)
		node->priv = zalloc(sizeof(struct ring));
	return node ? node->priv : NULL;
}

static int add_record(struct cs_etm_lost *lost, struct cs_etm_lost_record record)
{
	if (realloc_array_as_needed(lost->records, lost->alloc, lost->nr, NULL))
		return -ENOMEM;

	lost->records[lost->nr++] = record;
	return 0;
}

int cs_etm_lost__add_event(struct cs_etm_lost *lost, struct evlist *evlist,
			   const union perf_event *event, const struct perf_sample *sample)
{
	bool is_count = event->header.type == PERF_RECORD_LOST_SAMPLES;
	struct perf_sample_id *sid;
	struct evsel *evsel;
	struct ring *ring;
	int idx;

	if (!is_count && event->header.type != PERF_RECORD_LOST)
		return 0;

	sid = evlist__id2sid(evlist, is_count ? sample->id : event->lost.id);
	evsel = sid ? container_of(sid->evsel, struct evsel, core) : NULL;
	idx = sid ? (int)sid->idx : -1;

	if (evsel && evsel->core.attr.write_backward && !backward_reports_code(evlist))
		return 0;

	/* What a BPF filter dropped never came to a ring buffer. */
	if (is_count && (!evsel || (event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF)))
		return 0;

	ring = findnew_ring(lost, idx);
	if (!ring)
		return -ENOMEM;

	if (is_count) {
		if (reports_code(evsel)) {
			ring->side_band += event->lost_samples.lost;
			ring->cpu = sid->cpu.cpu;
		} else {
			ring->other += event->lost_samples.lost;
		}
		return 0;
	}

	ring->total += event->lost.lost;
	return add_record(lost, (struct cs_etm_lost_record) {
		.time	= sample->time == ULLONG_MAX ? 0 : sample->time,
		.cpu	= cs_etm__sample_cpu(evlist, sample),
		.pid	= sample->pid,
		.tid	= sample->tid,
		.ring	= idx,
	});
}

/* All events have been added. Add the losses that no PERF_RECORD_LOST reported. */
int cs_etm_lost__finish(struct cs_etm_lost *lost)
{
	struct int_node *node;

	if (!lost->rings)
		return 0;

	intlist__for_each_entry(node, lost->rings) {
		struct ring *ring = node->priv;
		struct cs_etm_lost_record record = {
			.cpu = ring->cpu, .pid = -1, .tid = -1, .ring = node->i,
		};

		if (!ring->side_band || ring->side_band + ring->other <= ring->total)
			continue;

		ring->total = ring->side_band + ring->other;
		if (add_record(lost, record))
			return -ENOMEM;
	}
	return 0;
}

/* The next loss up to @time that may matter, or NULL. Call cs_etm_lost__finish() first. */
const struct cs_etm_lost_record *cs_etm_lost__next(struct cs_etm_lost *lost, u64 time)
{
	while (lost->next < lost->nr && lost->records[lost->next].time <= time) {
		const struct cs_etm_lost_record *record = &lost->records[lost->next++];
		const struct ring *ring = intlist__find(lost->rings, record->ring)->priv;

		if (ring->side_band || ring->other < ring->total)
			return record;
	}
	return NULL;
}

void cs_etm_lost__exit(struct cs_etm_lost *lost)
{
	struct int_node *node;

	if (lost->rings) {
		intlist__for_each_entry(node, lost->rings)
			free(node->priv);
		intlist__delete(lost->rings);
	}
	free(lost->records);
	*lost = (struct cs_etm_lost) {};
}
