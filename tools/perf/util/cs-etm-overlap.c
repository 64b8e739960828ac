// SPDX-License-Identifier: GPL-2.0
/*
 * Find how much of the trace in an AUX sample was also in the sample before.
 *
 * A sample does not say where in the AUX area it is from, so compare the bytes.
 * Only what follows an A-sync is decoded. So an overlap matters only if it has
 * the last A-sync of the earlier sample in it, which leaves few places to try.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <internal/evsel.h>
#include <linux/kernel.h>

#include "cs-etm-overlap.h"
#include "cs-etm-switches.h"
#include "evlist.h"
#include "intlist.h"
#include "sample.h"

/* The TRBE driver fills the start of a sample with these packets if it is short of trace. */
#define ETE_IGNORE	0x70

static const u8 a_sync[12] = { [11] = 0x80 };

/**
 * struct tail - The trace of a sample.
 * @size: The number of bytes.
 * @last_sync: Where the last A-sync is among them.
 * @bytes: The trace.
 */
struct tail {
	size_t size;
	size_t last_sync;
	u8 bytes[];
};

/* The first A-sync from @from on, or @end */
static const u8 *find_sync(const u8 *from, const u8 *end)
{
	return memmem(from, end - from, a_sync, sizeof(a_sync)) ?: end;
}

/* The last place where @tail can end in the trace from @first to @end, or NULL */
static const u8 *find_tail(const struct tail *tail, const u8 *first, const u8 *end)
{
	size_t after_sync = tail->size - tail->last_sync;
	const u8 *found = NULL;

	while (first < end && *first == ETE_IGNORE)
		first++;

	for (const u8 *sync = find_sync(first, end); (size_t)(end - sync) >= after_sync;
	     sync = find_sync(sync + sizeof(a_sync), end)) {
		size_t before_sync = min((size_t)(sync - first), tail->last_sync);

		if (!memcmp(sync - before_sync, tail->bytes + tail->last_sync - before_sync,
			    before_sync + after_sync))
			found = sync + after_sync;
	}

	return found;
}

static struct tail *tail__new(const u8 *first, const u8 *end)
{
	struct tail *tail = malloc(sizeof(*tail) + (end - first));

	if (!tail)
		return NULL;

	tail->size = end - first;
	memcpy(tail->bytes, first, tail->size);
	for (const u8 *sync = find_sync(first, end); sync < end;
	     sync = find_sync(sync + sizeof(a_sync), end))
		tail->last_sync = sync - first;
	return tail;
}

/* An event that is bound to a thread and to no CPU takes its AUX area along. */
static int area_of(struct evlist *evlist, const struct perf_sample *sample)
{
	struct perf_sample_id *sid = evlist__id2sid(evlist, sample->id);

	if (sid && sid->cpu.cpu == -1 && sid->tid > 0)
		return sid->tid;
	return cs_etm__sample_cpu(evlist, sample);
}

/**
 * cs_etm_overlap__add - Take note of the trace in a sample. They must come in order.
 * @overlap: The earlier ones.
 * @evlist: The events.
 * @sample: The sample.
 *
 * Return: The number of bytes at the start of its trace that are not new, or an error.
 */
ssize_t cs_etm_overlap__add(struct cs_etm_overlap *overlap, struct evlist *evlist,
			    const struct perf_sample *sample)
{
	const u8 *trace = sample->aux_sample.data, *end = trace + sample->aux_sample.size;
	struct int_node *node;
	const u8 *fresh;

	if (find_sync(trace, end) == end)
		return 0;

	if (!overlap->areas)
		overlap->areas = intlist__new(NULL);
	node = overlap->areas ? intlist__findnew(overlap->areas, area_of(evlist, sample)) : NULL;
	if (!node)
		return -ENOMEM;

	fresh = node->priv ? find_tail(node->priv, trace, end) : NULL;
	free(node->priv);
	node->priv = tail__new(trace, end);
	if (!node->priv)
		return -ENOMEM;

	return fresh ? fresh - trace : 0;
}

void cs_etm_overlap__exit(struct cs_etm_overlap *overlap)
{
	struct int_node *node;

	if (!overlap->areas)
		return;

	intlist__for_each_entry(node, overlap->areas)
		free(node->priv);
	intlist__delete(overlap->areas);
	overlap->areas = NULL;
}
