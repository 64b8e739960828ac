// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "decode.h"
#include "util.h"
#include "verify.h"

/* The trace is checked in runs, which are what lies between the marked gaps. */
struct verifier {
	struct verdict verdict;
	struct branch *run;
	size_t count;
	bool after_gap;
	uint64_t next;		/* index of the branch after the last one checked */
	uint64_t due;		/* index by which the gap should have ended */
};

static void check_run(struct verifier *v, uint64_t first)
{
	if (first < v->next)
		fail("branch %" PRIu64 " is decoded again, or out of order", first);
	if (first + v->count > v->verdict.ran)
		fail("the trace has branches that never ran");

	for (size_t i = 0; i < v->count; i++) {
		struct branch want = workload_branch(first + i), got = v->run[i];

		if (got.offset != want.offset || got.taken != want.taken)
			fail("branch %" PRIu64 " is %#x/%d, not %#x/%d: unflagged loss?",
			     first + i, got.offset, got.taken, want.offset, want.taken);
	}

	if (first > v->due)
		v->verdict.late += first - v->due;
	v->verdict.decoded += v->count;
	v->next = first + v->count;
}

/* Returns false if the run is too short to be placed. */
static bool end_run(struct verifier *v)
{
	int64_t first = v->after_gap ? workload_locate(v->run, v->count) : (int64_t)v->next;

	if (first >= 0)
		check_run(v, first);
	return first >= 0;
}

static void gap(struct verifier *v, uint32_t serviced_at)
{
	end_run(v);
	v->count = 0;
	v->after_gap = true;
	v->due = (uint64_t)serviced_at * BRANCHES_PER_STEP;
}

static void on_branch(void *context, struct branch branch)
{
	struct verifier *v = context;

	v->run = grow(v->run, v->count, sizeof(branch));
	v->run[v->count++] = branch;
}

static void on_overflow(void *context)
{
	gap(context, WORKLOAD_STEPS);
}

static void on_elsewhere(void *context, uint64_t address)
{
	struct verifier *v = context;

	v->verdict.kernel += address >> 63;
}

static const struct decode_ops ops = {
	.branch = on_branch,
	.overflow = on_overflow,
	.elsewhere = on_elsewhere,
};

size_t leading_padding(const uint8_t *data, size_t size)
{
	size_t count = 0;

	while (count < size && data[count] == ETE_IGNORE)
		count++;
	return count;
}

size_t unsynced(const uint8_t *data, size_t size)
{
	static const uint8_t async[12] = { [11] = 0x80 };
	const uint8_t *end = data + size, *sync;

	data += leading_padding(data, size);
	sync = memmem(data, end - data, async, sizeof(async));
	return (sync ?: end) - data;
}

/* Whether a snapshot's trace runs from this record, round the end, into the next. */
static bool goes_round(const struct session *s, const struct record *r)
{
	return s->options.snapshot && r + 1 < s->records + s->nr_records &&
	       !(r->flags & LOSS_FLAGS) && r[1].start == r->start + r->size &&
	       r[1].start % s->size == 0 && r[1].cpu == r->cpu;
}

static void check_record(struct verifier *v, const struct session *s, const struct record *r,
			 uint64_t from)
{
	size_t size = r->start + r->size - from;
	uint8_t *data = record_trace(s, r, from);

	if (size && !decode(r->cpu, data, size, &ops, v))
		fail("the record at %#" PRIx64 " does not decode", r->start);
	v->verdict.bytes += size - unsynced(data, size);
	free(data);
}

struct verdict verify(const struct session *s, uint64_t from)
{
	struct verifier v = { .verdict.ran = (uint64_t)s->steps * BRANCHES_PER_STEP };

	from = MAX(from, session_oldest(s));
	if (from)
		gap(&v, WORKLOAD_STEPS);

	for (size_t i = 0; i < s->nr_records; i++) {
		struct record r = s->records[i];

		if (r.start + r.size < from)
			continue;
		if (goes_round(s, &s->records[i])) {
			r.size += s->records[++i].size;
			r.flags = s->records[i].flags;
		}

		/* A shared sink keeps the newest trace, so what it lost came before. */
		if (shared_sink() && r.flags & PERF_AUX_FLAG_TRUNCATED)
			gap(&v, WORKLOAD_STEPS);
		check_record(&v, s, &r, MAX(from, r.start));
		if (r.flags & LOSS_FLAGS)
			gap(&v, r.steps);
	}

	if (end_run(&v)) {
		if (v.next != v.verdict.ran)
			fail("the last %" PRIu64 " branches are missing, and no flag says so",
			     v.verdict.ran - v.next);
	} else if (v.next + v.count == v.verdict.ran) {
		/* However short the last run is, it has only one place if it is all the rest. */
		check_run(&v, v.next);
	} else if (v.verdict.ran > v.due + v.count) {
		v.verdict.late += v.verdict.ran - v.due - v.count;
	}
	v.verdict.complete = v.next == v.verdict.ran;

	free(v.run);
	return v.verdict;
}

/* Only what follows the ETE's last overflow leads up to a sample. */
static void forget_run(void *context)
{
	struct verifier *v = context;

	v->count = 0;
}

size_t verify_sample(const struct sample *sample)
{
	static const struct decode_ops sample_ops = { .branch = on_branch, .overflow = forget_run };
	struct verifier v = { .verdict.ran = sample->latest };
	int64_t first;
	uint64_t end;

	if (!decode(sample->cpu, sample->data, sample->size, &sample_ops, &v))
		fail("the sample after branch %" PRIu64 " does not decode", sample->earliest);

	first = workload_locate(v.run, v.count);
	end = first < 0 ? sample->latest : first + v.count;

	/* A sample without an exact place was taken between two steps. */
	if (end < sample->earliest || end > sample->latest ||
	    (sample->latest - end) % BRANCHES_PER_STEP)
		fail("the sample after branch %" PRIu64 " ends at branch %" PRIu64,
		     sample->earliest, end);
	if (v.count > end)
		fail("a sample has branches that never ran");
	if (first >= 0 || sample->earliest == sample->latest)
		check_run(&v, end - v.count);

	free(v.run);
	return v.count;
}
