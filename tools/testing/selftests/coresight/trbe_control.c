// SPDX-License-Identifier: GPL-2.0
/* A TRBE session that is restarted by its interrupt, or paused and resumed by other events. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "trbe_test.h"

static void check_synchronized(struct __test_metadata *_metadata, const struct session *s)
{
	for (struct record *r = s->records; r < s->records + s->nr_records; r++)
		ASSERT_EQ(0, unsynced(r->data, r->size));
}

FIXTURE(restart) {};

FIXTURE_VARIANT(restart) {
	bool per_cpu;
};

FIXTURE_VARIANT_ADD(restart, thread) { .per_cpu = false };
FIXTURE_VARIANT_ADD(restart, cpu) { .per_cpu = true };

FIXTURE_SETUP(restart) {}

FIXTURE_TEARDOWN(restart)
{
	finish(_metadata);
}

/* Every record can be decoded from its first byte, those after a gap too. */
TEST_F(restart, resync)
{
	struct session *s = start(_metadata, (struct session_options){
		.pages = 8,
		.per_cpu = variant->per_cpu,
	});

	session_stream(s, 2 * s->size, FEW_STEPS);
	session_stop(s);

	check_synchronized(_metadata, s);
	if (!decoder_missing())
		ASSERT_EQ(0, verify(s, 0).late);
}

static struct session *prepare_pausable(struct __test_metadata *_metadata,
					struct session_options options, bool paused)
{
	skip_if(_metadata, trbe_missing(1) ?: pause_missing());
	options.attr = with_aux_action(options.attr, paused ? AUX_START_PAUSED : 0);
	return prepare(_metadata, options);
}

/* What runs in a pause is left out, and that is no loss. */
TEST(pause_resume)
{
	struct session_options options = { .pages = 256 };
	struct session *s = prepare_pausable(_metadata, options, true);

	act_on_syscall(_metadata, s, AUX_RESUME, __NR_getppid);
	act_on_syscall(_metadata, s, AUX_PAUSE, __NR_getpgid);
	session_enable(s);

	for (int i = 0; i < 10; i++) {
		/* The session does not count this step, so decoding it is an error. */
		workload_run(WORKLOAD_STEPS - 1, 1);
		if (i % 2)
			usleep(100);
		syscall(__NR_getppid);
		session_run(s, FEW_STEPS);
		syscall(__NR_getpgid, 0);
	}
	session_stop(s);

	check_lossless(_metadata, s);
}

/*
 * Pause as the TRBE interrupt is taken. The handler wakes the reader with an
 * irq_work, and that IPI resumes the trace from inside the handler.
 */
TEST(resume_in_handler)
{
	/* The trace unit may hold back its A-sync until it has something to trace. */
	struct session_options options = { .pages = 32, .kernel = true };
	struct session *s = prepare_pausable(_metadata, options, false);
	struct verdict v;

	act_on(_metadata, s, AUX_PAUSE, "irq/irq_handler_entry", "name == \"arm_trbe\"");
	act_on(_metadata, s, AUX_RESUME, "ipi/ipi_send_cpu", NULL);
	act_on(_metadata, s, AUX_RESUME, "irq/irq_handler_exit", NULL);
	session_enable(s);

	/* A context switch makes up for a lost resume, so take many interrupts. */
	session_stream(s, 3 * s->size, FEW_STEPS);
	session_run(s, 25 * FEW_STEPS);
	session_stop(s);

	check_synchronized(_metadata, s);
	v = check_trace(_metadata, s, s->size / 4);
	ASSERT_EQ(0, v.late);
	ASSERT_TRUE(v.complete);
}

/*
 * A new address filter restarts the event. Have a cycle counter pause or resume
 * it once, a little later each time. With NMIs, that comes to fall in the restart.
 */
static void act_in_restart(struct __test_metadata *_metadata, enum aux_action what)
{
	struct session_options options = { .pages = 256 };
	struct session *s = prepare_pausable(_metadata, options, what == AUX_RESUME);
	struct perf_event_mmap_page *samples;
	struct verdict v;
	int fd;

	act_on_syscall(_metadata, s, what == AUX_PAUSE ? AUX_RESUME : AUX_PAUSE, __NR_getppid);
	fd = session_add_event(s, with_aux_action((struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.sample_period = 1000,
	}, what));
	if (fd < 0)
		SKIP(return, "cannot open the sampling event: %s", strerror(errno));
	samples = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, samples);
	session_enable(s);

	for (uint64_t period = 1000; period < 12000; period += 100) {
		uint64_t head = samples->data_head;

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_REFRESH, 1));
		ASSERT_EQ(0, ioctl(s->fd, PERF_EVENT_IOC_SET_FILTER, ""));
		while (__atomic_load_n(&samples->data_head, __ATOMIC_ACQUIRE) == head)
			sched_yield();

		if (what == AUX_RESUME)
			session_run(s, 1);
		else
			workload_run(WORKLOAD_STEPS - 1, 1);
		syscall(__NR_getppid);
		session_service(s);
	}
	session_stop(s);

	v = check_trace(_metadata, s, 0);
	ASSERT_EQ(v.ran, v.decoded);
}

TEST(pause_in_restart)
{
	act_in_restart(_metadata, AUX_PAUSE);
}

TEST(resume_in_restart)
{
	act_in_restart(_metadata, AUX_RESUME);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
