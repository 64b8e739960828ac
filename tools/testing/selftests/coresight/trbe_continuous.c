// SPDX-License-Identifier: GPL-2.0
/* A TRBE that goes on collecting at the watermark and at the end of the buffer. */
#include <sys/param.h>

#include "trbe_test.h"

#define MIDR		"/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1"
#define MIDR_PART(midr)	((midr) >> 4 & 0xfff)

/* Cortex-A710, Cortex-X2 and Neoverse N2 can write beyond the limit when they wrap. */
static bool may_write_out_of_range(int cpu)
{
	long part = MIDR_PART(read_number(16, MIDR, cpu));

	return part == 0xd47 || part == 0xd48 || part == 0xd49;
}

/* Whether collection stops at a watermark or at the end of a lap, with room to spare. */
static bool stops(struct __test_metadata *_metadata, bool snapshot)
{
	struct session *s = start(_metadata, (struct session_options){
		.pages = 64,
		.watermark = snapshot ? 0 : 4 * getpagesize(),
		.snapshot = snapshot,
	});
	bool gap;

	session_run(s, STEPS_FOR_AT_LEAST(snapshot ? s->size : s->options.watermark));
	session_stop(s);

	gap = session_count(s, LOSS_FLAGS);
	session_close(s);
	return gap;
}

/* A driver may be told to stop and flag the gap. trbe_lossless checks when it does. */
static struct session *start_continuous(struct __test_metadata *_metadata,
					struct session_options options)
{
	if (stops(_metadata, false) || (options.snapshot && stops(_metadata, true)))
		skip_if(_metadata, "the driver or its parameter keep this TRBE in fill mode");
	return start(_metadata, options);
}

/* Every branch that the buffer can hold is there, and no flag says otherwise. */
static void check_no_gap(struct __test_metadata *_metadata, const struct session *s)
{
	ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
	if (!decoder_missing())
		ASSERT_TRUE(verify(s, 0).complete);
}

FIXTURE(gapless) {};

FIXTURE_VARIANT(gapless) {
	struct session_options options;
};

FIXTURE_VARIANT_ADD(gapless, thread) { { .pages = 16 } };
FIXTURE_VARIANT_ADD(gapless, odd_watermark) { { .pages = 16, .watermark = 10001 } };
FIXTURE_VARIANT_ADD(gapless, full_watermark) { { .pages = 16, .watermark = UINT32_MAX >> 1 } };

FIXTURE_SETUP(gapless) {}

FIXTURE_TEARDOWN(gapless)
{
	finish(_metadata);
}

/* A reader that keeps up gets every branch. */
TEST_F(gapless, laps)
{
	struct session *s = start_continuous(_metadata, variant->options);

	session_stream(s, 3 * s->size, FEW_STEPS);
	session_stop(s);

	check_no_gap(_metadata, s);
}

/* The trigger still comes in time after the CPU has idled, and maybe lost power. */
TEST(stream_idle)
{
	struct session_options options = { .pages = 16, .per_cpu = true };
	struct session *s = start_continuous(_metadata, options);

	for (int i = 0; i < 3; i++) {
		uint64_t head = s->head;

		usleep(30000);
		session_service(s);
		if (s->head - head > s->size / 4)
			skip_if(_metadata, "other tasks are busy on this CPU");
		session_stream(s, s->size / 2, FEW_STEPS);
	}
	session_stop(s);

	check_no_gap(_metadata, s);
}

/* Only the handler is missing from a kernel trace, and none of the user's code. */
TEST(stream_kernel)
{
	struct session_options options = { .pages = 64, .kernel = true };
	struct session *s = start_continuous(_metadata, options);
	struct verdict v;

	session_stream(s, s->size, FEW_STEPS);
	session_stop(s);

	ASSERT_GE(session_count(s, PERF_AUX_FLAG_PARTIAL), 1);
	ASSERT_EQ(0, session_count(s, PERF_AUX_FLAG_TRUNCATED));

	/* A stretch between two handlers may be too short to place. */
	v = check_trace(_metadata, s, 0);
	ASSERT_TRUE(v.complete);
	ASSERT_LT(v.ran - v.decoded, v.ran / 1000);
}

/* A reader that is only just in time gets a fill, and the event stays enabled. */
TEST(late_reader)
{
	struct session *s = start_continuous(_metadata, (struct session_options){ .pages = 8 });
	long little = MAX(1024, 2 * read_number(16, TRBE_DEVICE "/align", s->cpu));

	while (!session_count(s, GAP_FLAGS)) {
		uint64_t limit = (s->page->aux_tail + s->size - 1) & -(uint64_t)getpagesize();

		if (may_write_out_of_range(s->cpu))
			limit -= getpagesize();
		if (s->head > 20 * s->size)
			SKIP(return, "this driver does not let the buffer fill");

		/* Start a record with too little room for a trigger, then make more. */
		while (s->head + little < limit) {
			session_run(s, 1);
			session_stop(s);
			session_enable(s);
		}
		session_service(s);
		session_stream(s, 2 * getpagesize(), 1);
	}
	session_run(s, FEW_STEPS);
	session_stop(s);

	ASSERT_EQ(0, session_count(s, PERF_AUX_FLAG_TRUNCATED));
	ASSERT_TRUE(check_trace(_metadata, s, 0).complete);
}

/* Many laps leave a buffer full of the newest trace. */
TEST(snapshot_laps)
{
	struct session_options options = { .pages = 64, .snapshot = true };
	struct session *s = start_continuous(_metadata, options);
	struct verdict v;

	session_run(s, STEPS_FOR_AT_LEAST(3 * s->size));
	session_stop(s);

	ASSERT_GE(s->head, 3 * s->size);
	ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
	v = check_trace(_metadata, s, 0);
	ASSERT_TRUE(v.complete);
	ASSERT_GE(v.bytes, s->size * 95 / 100);
}

/* Nobody waits for a snapshot's trace, so its laps take no interrupt, or a few if they must. */
TEST(snapshot_quiet)
{
	struct session_options options = { .pages = 8, .snapshot = true };
	struct session *s = start_continuous(_metadata, options);
	long interrupts = trbe_interrupts(s->cpu);

	session_run(s, STEPS_FOR_AT_LEAST(3 * s->size));
	session_stop(s);

	interrupts = trbe_interrupts(s->cpu) - interrupts;
	ASSERT_LE(interrupts, may_write_out_of_range(s->cpu) ? 4 * s->head / s->size : 0);
}

/* The head tells a short run across the end from one that also did whole laps. */
TEST(snapshot_head)
{
	struct session_options options = { .pages = 8, .snapshot = true, .per_cpu = true };
	struct session *s = start_continuous(_metadata, options);

	for (int i = 0; i < 30 || s->head < 10 * s->size; i++) {
		uint32_t steps = i % 10 ? STEPS_FOR_AT_MOST(s->size / 2) :
					  STEPS_FOR_AT_LEAST(2 * s->size);
		long switches = context_switches();
		uint64_t head = s->head, laps = 1;

		/* The count of bytes must last through a power-down too. */
		if (i % 5 == 0)
			usleep(30000);
		session_run(s, steps);
		session_stop(s);

		ASSERT_GE(s->head - head, 8ULL * steps);
		/* Leave room for what other tasks may have run. */
		if (i % 10 == 0 || switches != context_switches())
			laps = 1000;
		ASSERT_LT(s->head - head, laps * s->size);
		session_enable(s);
	}
	session_stop(s);

	check_no_gap(_metadata, s);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
