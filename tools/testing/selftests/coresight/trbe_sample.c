// SPDX-License-Identifier: GPL-2.0
/* Samples of other events that carry the trace which led up to them: PERF_SAMPLE_AUX. */
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "trbe_test.h"

#define SMALL	1024
#define MEDIUM	4096
#define LARGE	(56 * 1024)

#define MIN_SYNC_PERIOD	256
/* An A-sync that is due comes after the trace that the unit already holds. */
#define SYNC_DELAY	256

/* A sibling that takes a sample at each call of take_sample(). */
static int add_syscall_sampler(struct __test_metadata *_metadata, struct session *s,
			       uint32_t size)
{
	struct perf_event_attr attr = tracepoint_event(_metadata, SYSCALL_ENTRY);
	int fd;

	attr.inherit = s->options.attr.inherit;
	fd = session_add_sampler(s, attr, size);
	if (fd >= 0)
		filter_syscall(_metadata, fd, __NR_gettimeofday);
	return fd;
}

static void map_and_enable(struct __test_metadata *_metadata, struct session *s)
{
	map_aux(_metadata, s);
	session_enable(s);
}

static struct session *open_sampled(struct __test_metadata *_metadata,
				    struct session_options options, uint32_t size)
{
	struct session *s = open_session(_metadata, options);

	skip_if(_metadata, decoder_missing());
	ASSERT_GE(add_syscall_sampler(_metadata, s, size), 0)
		TH_LOG("cannot open an event that samples the trace: %s", strerror(errno));
	return s;
}

static struct session *start_sampled(struct __test_metadata *_metadata,
				     struct session_options options, uint32_t size)
{
	struct session *s = open_sampled(_metadata, options, size);

	map_and_enable(_metadata, s);
	return s;
}

/* This samples nothing if the event is disabled. */
static void try_sample(struct session *s)
{
	s->sampled_after = s->steps;
	syscall(__NR_gettimeofday, NULL, NULL);
	session_read(s);
}

static const struct sample *take_sample(struct __test_metadata *_metadata, struct session *s)
{
	size_t count = s->nr_samples;

	try_sample(s);
	ASSERT_EQ(count + 1, s->nr_samples);
	return &s->samples[count];
}

/* Run as a reader that keeps up, for at least that many steps. */
static void run_serviced(struct session *s, uint32_t steps)
{
	for (uint32_t i = 0; i < steps; i += FEW_STEPS) {
		session_run(s, FEW_STEPS);
		session_service(s);
	}
}

static bool is_padding(const struct sample *sample)
{
	return leading_padding(sample->data, sample->size) == sample->size;
}

/* A sample with enough trace before it is full, and the A-syncs are a quarter of it apart. */
static void check_full(struct __test_metadata *_metadata, const struct sample *sample)
{
	long align = read_number(16, TRBE_DEVICE "/align", sample->cpu);

	ASSERT_LT(leading_padding(sample->data, sample->size), align);
	ASSERT_LE(unsynced(sample->data, sample->size),
		  MAX(sample->size / 4, MIN_SYNC_PERIOD) + SYNC_DELAY + align);
}

static void need_continuous(struct __test_metadata *_metadata)
{
	skip_if(_metadata, trbe_missing(1));
	if (read_number(10, TRBE_DEVICE "/continuous", trbe_cpu(0)) != 1)
		skip_if(_metadata, "this TRBE stops at each watermark");
}

FIXTURE(sample) {
	struct session *s;
};

FIXTURE_VARIANT(sample) {
	bool snapshot;
	uint32_t size;
};

FIXTURE_VARIANT_ADD(sample, stream_small) { false, SMALL };
FIXTURE_VARIANT_ADD(sample, stream_large) { false, LARGE };
FIXTURE_VARIANT_ADD(sample, snapshot_small) { true, SMALL };
FIXTURE_VARIANT_ADD(sample, snapshot_large) { true, LARGE };

FIXTURE_SETUP(sample)
{
	self->s = start_sampled(_metadata, (struct session_options){
		.pages = variant->size == LARGE ? 32 : 8,
		.snapshot = variant->snapshot,
	}, variant->size);
}

FIXTURE_TEARDOWN(sample)
{
	finish(_metadata);
}

/* Sample after @steps, again and again, until the trace has gone round the area. */
static void sample_laps(struct __test_metadata *_metadata, struct session *s, uint32_t size,
			uint32_t steps)
{
	need_continuous(_metadata);
	run_serviced(s, STEPS_FOR_AT_LEAST(size));
	do {
		run_serviced(s, steps);
		session_run(s, FEW_STEPS);
		ASSERT_EQ(size, take_sample(_metadata, s)->size);
	} while (s->nr_samples < 3 || s->steps < STEPS_FOR_AT_LEAST(s->size + size));
	session_stop(s);

	ASSERT_GT(s->head, s->size);
	for (size_t i = 0; i < s->nr_samples; i++) {
		check_full(_metadata, &s->samples[i]);
		ASSERT_GT(verify_sample(&s->samples[i]), 0);
	}

	/* The samples have taken nothing away from the session's own trace. */
	ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
	ASSERT_TRUE(verify(s, 0).complete);
}

/* A sample is full of the trace up to its moment, although nothing stopped the TRBE in it. */
TEST_F(sample, far_apart)
{
	sample_laps(_metadata, self->s, variant->size, STEPS_FOR_AT_LEAST(variant->size));
}

/* These overlap, so they reach over earlier samples, and some over the end of the area. */
TEST_F(sample, close_together)
{
	sample_laps(_metadata, self->s, variant->size, STEPS_FOR_AT_MOST(variant->size));
}

/* With little trace, a sample has all of it, after padding. */
TEST_F(sample, little_trace)
{
	const struct sample *sample;

	session_run(self->s, 3);
	sample = take_sample(_metadata, self->s);

	ASSERT_EQ(variant->size, sample->size);
	ASSERT_GT(leading_padding(sample->data, sample->size), 0);
	ASSERT_EQ(0, unsynced(sample->data, sample->size));
	ASSERT_EQ(3 * BRANCHES_PER_STEP, verify_sample(sample));
}

/* The size need not be a power of two. The perf core rounds it down to a multiple of eight. */
TEST(odd_size)
{
	struct session *s = start_sampled(_metadata, (struct session_options){ .pages = 64 }, 1001);
	const struct sample *sample;

	session_run(s, STEPS_FOR_AT_LEAST(1001));
	sample = take_sample(_metadata, s);

	ASSERT_EQ(1000, sample->size);
	check_full(_metadata, sample);
	ASSERT_GT(verify_sample(sample), 0);
}

/* The A-syncs are close enough for the smallest sample of the group. */
TEST(two_sizes)
{
	struct session *s = open_sampled(_metadata, (struct session_options){ .pages = 256 },
					 SMALL);

	need_continuous(_metadata);
	ASSERT_GE(add_syscall_sampler(_metadata, s, 4 * MEDIUM), 0);
	map_and_enable(_metadata, s);
	for (int i = 0; i < 8; i++) {
		session_run(s, STEPS_FOR_AT_LEAST(4 * MEDIUM) + 23 * i);
		try_sample(s);
		session_service(s);
	}

	ASSERT_EQ(16, s->nr_samples);
	for (size_t i = 0; i < s->nr_samples; i++) {
		check_full(_metadata, &s->samples[i]);
		ASSERT_GT(verify_sample(&s->samples[i]), 0);
	}
}

/* A sample reaches back over the records of other CPUs, and those before a sleep. */
TEST(migration)
{
	struct session *s;

	skip_if(_metadata, trbe_missing(2));
	s = start_sampled(_metadata, (struct session_options){ .pages = 256 }, LARGE);
	for (int i = 0; i < 4; i++) {
		move_to_cpu(trbe_cpu(i % 2));
		session_run(s, FEW_STEPS);
		reschedule();
	}

	ASSERT_EQ(4 * FEW_STEPS * BRANCHES_PER_STEP, verify_sample(take_sample(_metadata, s)));
}

static void *sampled_thread(void *s)
{
	session_run(s, FEW_STEPS);
	try_sample(s);
	return NULL;
}

/* A thread that inherits the group has no AUX area of its own, and is sampled all the same. */
TEST(inherited)
{
	struct session_options options = { .pages = 256, .attr.inherit = 1 };
	struct session *s = start_sampled(_metadata, options, LARGE);
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	pthread_t thread;

	/* Threads that have the same events would swap them at a context switch. */
	ASSERT_GE(syscall(__NR_perf_event_open, &dummy, 0, -1, -1, 0), 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, sampled_thread, s));
	ASSERT_EQ(0, pthread_join(thread, NULL));

	ASSERT_EQ(1, s->nr_samples);
	ASSERT_EQ(LARGE, s->samples[0].size);
	ASSERT_EQ(FEW_STEPS * BRANCHES_PER_STEP, verify_sample(&s->samples[0]));
}

/* A sample does not reach back over a gap. */
TEST(after_loss)
{
	struct session *s = start_sampled(_metadata, (struct session_options){ .pages = 8 },
					  4 * MEDIUM);

	overrun(s);
	session_service(s);
	ASSERT_GT(session_count(s, PERF_AUX_FLAG_TRUNCATED), 0);
	session_run(s, FEW_STEPS);

	ASSERT_EQ(FEW_STEPS * BRANCHES_PER_STEP, verify_sample(take_sample(_metadata, s)));
}

FIXTURE(tight) {};

FIXTURE_VARIANT(tight) {
	bool snapshot;
};

FIXTURE_VARIANT_ADD(tight, stream) { .snapshot = false };
FIXTURE_VARIANT_ADD(tight, snapshot) { .snapshot = true };

FIXTURE_SETUP(tight) {}

FIXTURE_TEARDOWN(tight)
{
	finish(_metadata);
}

/*
 * With the smallest area and a slow reader, the TRBE may have stopped by the time
 * of a sample, or have written over what it would reach back to. Whatever the
 * sample then has must still be right.
 */
TEST_F(tight, never_stale)
{
	struct session *s = start_sampled(_metadata, (struct session_options){
		.pages = 2,
		.snapshot = variant->snapshot,
	}, MIN(2 * getpagesize(), LARGE));
	size_t decoded = 0;

	for (int i = 0; i < 60; i++) {
		session_run(s, 1 + i * 37 % 101 * STEPS_FOR_AT_LEAST(getpagesize()) / 200);
		try_sample(s);
		if (i % 3 == 2)
			session_service(s);
	}
	session_stop(s);

	for (size_t i = 0; i < s->nr_samples; i++)
		decoded += verify_sample(&s->samples[i]);
	ASSERT_GT(decoded, 0);
	verify(s, 0);
}

/* A sample of a paused event has the trace up to the pause, and does not resume it. */
TEST(paused)
{
	struct session_options options = { .pages = 256 };
	struct session *s;

	skip_if(_metadata, trbe_missing(1) ?: pause_missing());
	s = open_sampled(_metadata, options, MEDIUM);
	act_on_syscall(_metadata, s, AUX_PAUSE, __NR_getpgid);
	act_on_syscall(_metadata, s, AUX_RESUME, __NR_getppid);
	map_and_enable(_metadata, s);

	for (int i = 0; i < 5; i++) {
		session_run(s, FEW_STEPS);
		syscall(__NR_getpgid, 0);

		/* The session does not count these steps, so decoding one is an error. */
		workload_run(WORKLOAD_STEPS - 1, 1);
		take_sample(_metadata, s);
		workload_run(WORKLOAD_STEPS - 1, 1);
		syscall(__NR_getppid);
	}
	session_stop(s);

	for (size_t i = 0; i < s->nr_samples; i++)
		ASSERT_GE(verify_sample(&s->samples[i]), FEW_STEPS * BRANCHES_PER_STEP);
	check_lossless(_metadata, s);
}

/* The code that takes a sample is missing from a kernel trace, which is flagged. */
TEST(kernel_trace)
{
	struct session_options options = { .pages = 256, .kernel = true };
	struct session *s = start_sampled(_metadata, options, LARGE);
	struct verdict v;

	for (int i = 0; i < 5; i++) {
		session_run(s, FEW_STEPS);
		take_sample(_metadata, s);
	}
	session_stop(s);

	/* The trace is far short of the watermark, whose interrupt would be a gap too. */
	ASSERT_LT(s->head, s->size / 2);
	ASSERT_GT(session_count(s, PERF_AUX_FLAG_PARTIAL), 0);
	for (size_t i = 0; i < s->nr_samples; i++)
		ASSERT_GE(verify_sample(&s->samples[i]), FEW_STEPS * BRANCHES_PER_STEP);
	v = verify(s, 0);
	ASSERT_EQ(v.ran, v.decoded);
	ASSERT_GT(v.kernel, 0);
}

/* The trace unit is stopped for the copy, so the session goes on with an A-sync. */
TEST(kernel_trace_restarts)
{
	struct session_options options = { .pages = 256, .kernel = true };
	struct session *s = start_sampled(_metadata, options, LARGE);
	const struct sample *sample;
	const uint8_t *next;
	size_t skip;

	session_run(s, FEW_STEPS);
	sample = take_sample(_metadata, s);
	session_run(s, FEW_STEPS);
	session_stop(s);

	ASSERT_LT(s->head, s->size / 2);
	skip = leading_padding(sample->data, sample->size);
	next = memmem(s->aux, s->head, sample->data + skip, sample->size - skip);
	ASSERT_NE(NULL, next);
	next += sample->size - skip;
	ASSERT_LT(next, s->aux + s->head);
	ASSERT_EQ(0, unsynced(next, s->aux + s->head - next));
}

FIXTURE(interrupt) {};

FIXTURE_VARIANT(interrupt) {
	struct perf_event_attr attr;
	bool snapshot;
};

#define TIMER	{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK }
/* This one samples from an NMI, if the kernel has those. */
#define CYCLES	{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES }

FIXTURE_VARIANT_ADD(interrupt, timer_stream) { TIMER, false };
FIXTURE_VARIANT_ADD(interrupt, timer_snapshot) { TIMER, true };
FIXTURE_VARIANT_ADD(interrupt, cycles_stream) { CYCLES, false };
FIXTURE_VARIANT_ADD(interrupt, cycles_snapshot) { CYCLES, true };

FIXTURE_SETUP(interrupt)
{
	need_continuous(_metadata);
	skip_if(_metadata, decoder_missing());
}

FIXTURE_TEARDOWN(interrupt)
{
	finish(_metadata);
}

static bool has_exact_sample(const struct session *s)
{
	for (size_t i = 0; i < s->nr_samples; i++)
		if (s->samples[i].earliest == s->samples[i].latest && s->samples[i].latest)
			return true;
	return false;
}

/* The trace ends with the very branch before the instruction that was interrupted. */
TEST_F(interrupt, exact)
{
	struct session *s = open_session(_metadata, (struct session_options){
		.pages = 16,
		.snapshot = variant->snapshot,
	});
	struct perf_event_attr attr = variant->attr;
	size_t in_workload = 0;
	int fd;

	attr.sample_period = 30011;
	fd = session_add_event(s, attr);
	if (fd < 0)
		SKIP(return, "cannot open the sampling event: %s", strerror(errno));
	close(fd);
	attr.disabled = 1;
	fd = session_add_sampler(s, attr, SMALL);
	ASSERT_GE(fd, 0);
	map_and_enable(_metadata, s);

	/* Ask for a few samples at a time, or a slow machine would overflow the ring buffer. */
	while (s->nr_samples < 40 || !has_exact_sample(s)) {
		size_t wanted = s->nr_samples + 8;

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_REFRESH, 8));
		while (s->nr_samples < wanted) {
			session_run(s, 10 * FEW_STEPS);
			session_service(s);
		}
	}
	session_stop(s);

	for (struct sample *sample = s->samples; sample < s->samples + s->nr_samples; sample++) {
		size_t decoded = verify_sample(sample);

		ASSERT_EQ(SMALL, sample->size);
		in_workload += decoded && sample->earliest == sample->latest;

		/* An NMI gets no trace while the driver is at work on the session. */
		if (s->nr_throttles || (sample->in_kernel && is_padding(sample)))
			continue;
		if (sample->earliest / BRANCHES_PER_STEP >= STEPS_FOR_AT_LEAST(SMALL))
			check_full(_metadata, sample);
	}
	ASSERT_GT(in_workload, 0);

	ASSERT_LE(session_count(s, LOSS_FLAGS), s->nr_throttles);
	verify(s, 0);
}

static struct session *open_on_etr(struct __test_metadata *_metadata)
{
	use_etr();
	skip_if(_metadata, shared_sink() ? NULL : "there is no ETR");
	return open_session(_metadata, (struct session_options){ .pages = 256 });
}

/* A shared sink cannot be sampled. It is known which sink is used once the area is mapped. */
TEST(shared_sink_refused)
{
	struct session *s = open_on_etr(_metadata);
	int fd = add_syscall_sampler(_metadata, s, SMALL);

	ASSERT_GE(fd, 0);
	ASSERT_NE(0, session_map(s));

	/* It was the sampler that stood in the way. */
	close(fd);
	map_and_enable(_metadata, s);
}

/* A sampler that joins after that gets no trace, and does the session no harm. */
TEST(shared_sink_late)
{
	struct session *s = open_on_etr(_metadata);

	map_aux(_metadata, s);
	ASSERT_GE(add_syscall_sampler(_metadata, s, SMALL), 0);
	session_enable(s);
	session_run(s, FEW_STEPS);
	ASSERT_TRUE(is_padding(take_sample(_metadata, s)));
	session_run(s, FEW_STEPS);
	session_stop(s);

	check_lossless(_metadata, s);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
