// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's AUX area goes with it from CPU to CPU. Their TRBEs may differ in
 * alignment and errata, and each has to go on from where another left off.
 */
#include "trbe_test.h"

FIXTURE(migrate) {
	struct session *s;
	int nr_cpus;
	int turns;
};

FIXTURE_VARIANT(migrate) {
	struct session_options options;
};

FIXTURE_VARIANT_ADD(migrate, stream) { { .pages = 8 } };
FIXTURE_VARIANT_ADD(migrate, smallest_stream) { { .pages = 2 } };
FIXTURE_VARIANT_ADD(migrate, snapshot) { { .pages = 8, .snapshot = true } };
FIXTURE_VARIANT_ADD(migrate, smallest_snapshot) { { .pages = 2, .snapshot = true } };

FIXTURE_SETUP(migrate)
{
	skip_if(_metadata, trbe_missing(2));
	while (trbe_cpu(self->nr_cpus) >= 0)
		self->nr_cpus++;
	self->s = start(_metadata, variant->options);
}

FIXTURE_TEARDOWN(migrate)
{
	finish(_metadata);
}

/* Move on, and run for between a few bytes and a few pages of trace. */
static void take_turn(FIXTURE_DATA(migrate) * self)
{
	int turn = self->turns++;

	move_to_cpu(trbe_cpu(turn % self->nr_cpus));
	session_run(self->s, 1 + turn * 37 % 101 * STEPS_FOR_AT_LEAST(getpagesize()) / 100);
}

static void check_session(struct __test_metadata *_metadata, const struct session *s)
{
	/* An erratum that is not worked around faults, or writes over a record's padding. */
	for (struct record *r = s->records; r < s->records + s->nr_records; r++) {
		if (s->options.snapshot)
			ASSERT_EQ(0, r->flags & PERF_AUX_FLAG_TRUNCATED);
		if (!s->options.snapshot)
			ASSERT_EQ(0, unsynced(r->data, r->size));
	}
	check_some_trace(_metadata, s);
}

/* Lap after lap, the trace is what ran, and each gap in it is flagged. */
TEST_F(migrate, laps)
{
	struct session *s = self->s;

	while (self->turns < 2 * self->nr_cpus || s->head < 4 * s->size) {
		uint64_t head = s->head;

		take_turn(self);
		session_service(s);

		/* A snapshot has to be checked before it is overwritten. */
		if (s->options.snapshot && self->turns % 3 == 0) {
			session_stop(s);
			if (!decoder_missing())
				verify(s, head);
			session_enable(s);
		}
	}
	session_stop(s);

	check_session(_metadata, s);
}

/* Whichever CPU reaches the end of the space, it spoils nothing that the others wrote. */
TEST_F(migrate, late_reader)
{
	struct session *s = self->s;

	for (int i = 0; i < 2 * self->nr_cpus; i++) {
		take_turn(self);
		take_turn(self);
		move_to_cpu(trbe_cpu(i / 2));
		overrun(s);
		session_service(s);
	}
	session_run(s, FEW_STEPS);
	session_stop(s);

	check_session(_metadata, s);
}

/* Every CPU can trace after every other, if the reader has made room. */
TEST_F(migrate, every_pair)
{
	struct session *s = self->s;

	for (int from = 0; from < self->nr_cpus; from++) {
		for (int to = 0; to < self->nr_cpus; to++) {
			uint64_t head;
			bool complete;
			size_t gaps;

			move_to_cpu(trbe_cpu(from));
			session_enable(s);
			session_run(s, FEW_STEPS);
			session_stop(s);

			/* The first start may only pad the area up to where it can begin. */
			move_to_cpu(trbe_cpu(to));
			session_service(s);
			session_enable(s);
			session_service(s);
			head = s->head;
			gaps = session_count(s, GAP_FLAGS);
			session_run(s, FEW_STEPS);
			session_stop(s);
			session_service(s);
			session_stop(s);

			complete = decoder_missing() || verify(s, head).complete;

			/* Without the trigger, the run can end in the gap at a watermark. */
			if (read_number(10, TRBE_DEVICE "/continuous", trbe_cpu(to)) != 1)
				complete |= session_count(s, GAP_FLAGS) > gaps;
			ASSERT_TRUE(complete)
				TH_LOG("from CPU %d to %d", trbe_cpu(from), trbe_cpu(to));
			ASSERT_GT(s->head, head);
		}
	}
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
