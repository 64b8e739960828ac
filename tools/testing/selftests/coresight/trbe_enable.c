// SPDX-License-Identifier: GPL-2.0
/* One PERF_EVENT_IOC_ENABLE is enough to start a TRBE session, whatever came before. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "trbe_test.h"

/* Fail to start on a full buffer. Then the reader's enable must act at once. */
static void check_enable_when_full(struct __test_metadata *_metadata, struct session *s)
{
	struct verdict v;
	uint64_t head;

	overrun(s);
	session_enable(s);
	session_service(s);
	head = s->head;
	session_run(s, FEW_STEPS);
	session_stop(s);

	ASSERT_GT(s->head, head + 8 * FEW_STEPS);
	if (decoder_missing())
		return;
	v = verify(s, 0);
	ASSERT_TRUE(v.complete);
	ASSERT_EQ(0, v.late);
}

TEST(enable_when_full)
{
	struct session_options options = { .pages = 8 };

	check_enable_when_full(_metadata, start(_metadata, options));
}

TEST(enable_cpu_when_full)
{
	struct session_options options = { .pages = 8, .per_cpu = true };

	check_enable_when_full(_metadata, start(_metadata, options));
}

static struct session *start_sibling(struct __test_metadata *_metadata, unsigned int pages)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int leader = syscall(__NR_perf_event_open, &dummy, 0, -1, -1, 0);

	if (leader < 0)
		skip_if(_metadata, trbe_missing(1) ?: "no permission to open an event");
	return start(_metadata, (struct session_options){ .pages = pages, .leader = leader });
}

/* The leader of the group is running already, on another PMU. */
TEST(enable_sibling)
{
	struct session *s = start_sibling(_metadata, 256);

	session_run(s, FEW_STEPS);
	session_stop(s);

	check_lossless(_metadata, s);
}

/* A sibling that cannot start keeps its leader off too. */
TEST(enable_sibling_when_full)
{
	check_enable_when_full(_metadata, start_sibling(_metadata, 8));
}

/* After a failed start the core tries again by itself, and the event then stays on. */
TEST(retry_when_full)
{
	struct session *s = start(_metadata, (struct session_options){ .pages = 8 });

	overrun(s);
	session_enable(s);
	session_read(s);
	s->page->aux_tail = s->head;

	for (int i = 0; i < 2; i++) {
		reschedule();
		session_run(s, FEW_STEPS);
	}
	session_stop(s);

	ASSERT_TRUE(check_trace(_metadata, s, 0).complete);
}

/* A thread that services the session from another CPU. */
struct reader {
	struct session *s;
	pthread_t thread;
	sem_t go, served;
	unsigned int services;
	bool filled;
};

FIXTURE(reader) {
	struct reader r;
};

FIXTURE_SETUP(reader)
{
	struct reader *r = &self->r;

	skip_if(_metadata, trbe_missing(2));
	sem_init(&r->go, 0, 0);
	sem_init(&r->served, 0, 0);
	r->s = start(_metadata, (struct session_options){ .pages = 8 });
}

FIXTURE_TEARDOWN(reader)
{
	finish(_metadata);
}

static unsigned int services(struct reader *r)
{
	return __atomic_load_n(&r->services, __ATOMIC_ACQUIRE);
}

static void serve(struct reader *r)
{
	session_service(r->s);
	__atomic_fetch_add(&r->services, 1, __ATOMIC_RELEASE);
	sem_post(&r->served);
}

static void stop_reader(struct __test_metadata *_metadata, struct reader *r)
{
	ASSERT_EQ(0, pthread_cancel(r->thread));
	ASSERT_EQ(0, pthread_join(r->thread, NULL));
	session_stop(r->s);
}

static void *polling_reader(void *arg)
{
	struct reader *r = arg;
	struct pollfd fd = { .fd = r->s->fd, .events = POLLIN };

	move_to_cpu(trbe_cpu(1));
	while (poll(&fd, 1, -1) > 0)
		serve(r);
	fail("poll: %m");
}

/* The wakeups alone keep a stream going. If one is lost, this times out. */
TEST_F(reader, wakeups)
{
	struct reader *r = &self->r;
	struct session *s = r->s;

	ASSERT_EQ(0, pthread_create(&r->thread, NULL, polling_reader, r));
	while (__atomic_load_n(&s->page->aux_tail, __ATOMIC_RELAXED) < 3 * s->size) {
		unsigned int before = services(r);

		for (size_t i = 0; i < s->size && services(r) == before; i += FEW_STEPS)
			session_run(s, FEW_STEPS);
		while (services(r) == before)
			sem_wait(&r->served);
	}
	stop_reader(_metadata, r);

	check_some_trace(_metadata, s);
}

static bool new_truncation(struct session *s)
{
	session_read(s);
	for (size_t i = s->nr_serviced; i < s->nr_records; i++) {
		if (s->records[i].flags & PERF_AUX_FLAG_TRUNCATED)
			return true;
	}
	return false;
}

static void *spinning_reader(void *arg)
{
	struct reader *r = arg;

	move_to_cpu(trbe_cpu(1));
	while (!sem_wait(&r->go)) {
		while (!new_truncation(r->s)) {
			if (__atomic_load_n(&r->filled, __ATOMIC_ACQUIRE) &&
			    !new_truncation(r->s))
				fail("the event stayed off after enable %u", services(r));
		}
		serve(r);
	}
	fail("sem_wait: %m");
}

/*
 * Answer each TRUNCATED record as soon as it can be seen, which may be before
 * the kernel has disabled the event. The buffer must then fill again.
 */
TEST_F(reader, prompt_enable)
{
	struct reader *r = &self->r;
	struct session *s = r->s;

	/* A copy would take longer than the race lasts. */
	s->options.no_copy = true;
	ASSERT_EQ(0, pthread_create(&r->thread, NULL, spinning_reader, r));
	for (unsigned int round = 0; round < 300; round++) {
		__atomic_store_n(&r->filled, false, __ATOMIC_RELAXED);
		sem_post(&r->go);

		/* Where the CPUs take turns, have each round's fill fall elsewhere in a turn. */
		for (unsigned int i = 0; i < 50 * round; i++)
			asm volatile("");

		/* This trace is not decoded, so the same steps will do each time. */
		for (size_t i = 0; i < s->size && services(r) == round; i += FEW_STEPS)
			workload_run(i, FEW_STEPS);
		__atomic_store_n(&r->filled, true, __ATOMIC_RELEASE);
		sem_wait(&r->served);
	}
	stop_reader(_metadata, r);

	ASSERT_GE(session_count(s, PERF_AUX_FLAG_TRUNCATED), 300);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
