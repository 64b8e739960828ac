// SPDX-License-Identifier: GPL-2.0
/*
 * No TRBE loses user trace while it has room, whatever errata its CPU has, unless
 * the module parameter has turned the trigger off. None spoils unread trace.
 */
#include <sys/param.h>

#include "trbe_test.h"

#define TRIGGER		"/sys/module/coresight_trbe/parameters/trigger"

/* The trace unit synchronizes at least this often. */
#define SYNC_PERIOD	4096

static bool trigger_is_off(void)
{
	FILE *file = fopen(TRIGGER, "r");
	int value;

	if (!file)
		return false;
	value = fgetc(file);
	fclose(file);
	return value == 'N' || value == '0';
}

/* Only the parameter decides whether a TRBE is continuous. */
TEST(parameter)
{
	skip_if(_metadata, trbe_missing(1));

	for (int n = 0, cpu; (cpu = trbe_cpu(n)) >= 0; n++)
		ASSERT_EQ(!trigger_is_off(), read_number(10, TRBE_DEVICE "/continuous", cpu));
}

FIXTURE(no_trigger) {};

FIXTURE_VARIANT(no_trigger) {
	bool snapshot;
};

FIXTURE_VARIANT_ADD(no_trigger, stream) { .snapshot = false };
FIXTURE_VARIANT_ADD(no_trigger, snapshot) { .snapshot = true };

FIXTURE_SETUP(no_trigger)
{
	skip_if(_metadata, trbe_missing(1));
	if (!trigger_is_off())
		SKIP(return, "the module was not loaded with trigger=0");
}

FIXTURE_TEARDOWN(no_trigger)
{
	finish(_metadata);
}

/* Without the trigger, collection stops in every lap, says so, and goes on. */
TEST_F(no_trigger, fills)
{
	struct session *s = start(_metadata, (struct session_options){
		.pages = 16,
		.snapshot = variant->snapshot,
	});

	session_stream(s, 3 * s->size, FEW_STEPS);
	session_stop(s);

	ASSERT_GE(session_count(s, PERF_AUX_FLAG_PARTIAL), 3);
	ASSERT_EQ(0, session_count(s, PERF_AUX_FLAG_TRUNCATED));
	check_some_trace(_metadata, s);
}

FIXTURE(lossless) {
	unsigned int pages;
	/* How much trace to make. A large area takes long to decode. */
	uint64_t bytes;
};

FIXTURE_VARIANT(lossless) {
	size_t size;
};

FIXTURE_VARIANT_ADD(lossless, 64k) { 64 << 10 };
FIXTURE_VARIANT_ADD(lossless, 256k) { 256 << 10 };
FIXTURE_VARIANT_ADD(lossless, 1m) { 1 << 20 };
FIXTURE_VARIANT_ADD(lossless, 4m) { 4 << 20 };

FIXTURE_SETUP(lossless)
{
	skip_if(_metadata, trbe_missing(1));
	if (trigger_is_off())
		SKIP(return, "the module was loaded with trigger=0");

	/* Free space counts in whole pages. */
	self->pages = variant->size / getpagesize();
	if (self->pages < 16)
		SKIP(return, "the pages are too large for this area");
	self->bytes = variant->size + (256 << 10);
}

FIXTURE_TEARDOWN(lossless)
{
	finish(_metadata);
}

/* A reader that keeps up gets every branch, and no loss flag. */
TEST_F_TIMEOUT(lossless, stream, 120)
{
	struct session *s = start(_metadata, (struct session_options){ .pages = self->pages });
	struct verdict v;

	session_stream(s, self->bytes, FEW_STEPS);
	session_stop(s);

	ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
	v = check_trace(_metadata, s, 0);
	ASSERT_EQ(v.ran, v.decoded);
}

/* The bytes of a snapshot that are in records, not counting padding at their start. */
static uint64_t trace_held(const struct session *s)
{
	uint64_t bytes = 0;

	for (struct record *r = s->records; r < s->records + s->nr_records; r++) {
		uint64_t pos = MAX(r->start, session_oldest(s)), end = r->start + r->size;

		while (pos < end && s->aux[pos % s->size] == ETE_IGNORE)
			pos++;
		bytes += end - MIN(pos, end);
	}
	return bytes;
}

/* Wherever a snapshot ends, 99% of the area is the newest trace, without a gap. */
TEST_F_TIMEOUT(lossless, snapshot, 120)
{
	struct session *s = prepare(_metadata, (struct session_options){
		.pages = self->pages,
		.snapshot = true,
	});
	uint64_t wanted = s->size - s->size / 100;
	uint32_t steps = STEPS_FOR_AT_LEAST(s->size);

	/* The area holds parts of several records, and each may be padded to this. */
	if (5 * read_number(16, TRBE_DEVICE "/align", s->cpu) > s->size / 100)
		SKIP(return, "the TRBE's alignment is too large for this area");

	do {
		struct verdict v;

		session_enable(s);
		session_run(s, steps);
		session_stop(s);
		steps = steps * 7 / 8;

		ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
		ASSERT_GE(trace_held(s), wanted);

		/* A decoder cannot use what comes before the first A-sync. */
		v = check_trace(_metadata, s, 0);
		ASSERT_TRUE(v.complete);
		ASSERT_GE(v.bytes + SYNC_PERIOD, wanted);
	} while (s->head < self->bytes);
}

FIXTURE(stopped_reader) {};

FIXTURE_VARIANT(stopped_reader) {
	unsigned int pages;
};

FIXTURE_VARIANT_ADD(stopped_reader, smallest) { .pages = 2 };
FIXTURE_VARIANT_ADD(stopped_reader, small) { .pages = 4 };
FIXTURE_VARIANT_ADD(stopped_reader, medium) { .pages = 16 };

FIXTURE_SETUP(stopped_reader) {}

FIXTURE_TEARDOWN(stopped_reader)
{
	finish(_metadata);
}

/* Read up to @tail and no further, and let the rest of the area fill. */
static void stop_reading_at(struct __test_metadata *_metadata, struct session *s, uint64_t tail)
{
	struct record unread = { .start = tail };
	uint8_t *before, *after;
	size_t truncated;

	/* The errata write less than 256 bytes. A step is less than 64. */
	while (s->head < tail + 256) {
		uint64_t head = s->head;

		s->page->aux_tail = MIN(head, tail);
		session_enable(s);
		session_run(s, 1 + STEPS_FOR_AT_MOST(tail + 256 - head));
		session_stop(s);
		ASSERT_GT(s->head, head);
	}
	unread.size = s->head - tail;
	before = record_trace(s, &unread, tail);

	s->page->aux_tail = tail;
	truncated = session_count(s, PERF_AUX_FLAG_TRUNCATED);
	session_enable(s);
	overrun(s);
	session_stop(s);
	ASSERT_GT(session_count(s, PERF_AUX_FLAG_TRUNCATED), truncated);

	after = record_trace(s, &unread, tail);
	ASSERT_EQ(0, memcmp(before, after, unread.size))
		TH_LOG("unread trace after %#" PRIx64 " was overwritten", tail);
	free(before);
	free(after);
}

/*
 * At a fill, the errata write at the TRBE's base and just beyond its limit, which
 * are page boundaries. Have the oldest unread bytes on, after and before such a
 * boundary, at the start of the area and within it.
 */
TEST_F(stopped_reader, no_damage)
{
	static const int offsets[] = { 0, 8, 72, -8 };
	struct session *s = prepare(_metadata, (struct session_options){ .pages = variant->pages });

	for (int page = 0; page < 2; page++) {
		for (int i = 0; i < ARRAY_SIZE(offsets); i++) {
			uint64_t tail = s->head - s->head % s->size + page * getpagesize();

			while (tail < s->head + 8)
				tail += s->size;
			stop_reading_at(_metadata, s, tail + offsets[i]);
		}
	}

	/* The records that filled the area were unread too. */
	check_some_trace(_metadata, s);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
