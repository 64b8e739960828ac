// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: trbe_stress [-n SESSIONS] [-s SEED] [-H] [-A]
 *
 * Run random sessions and verify each. Session i has the seed SEED + i.
 *
 *   -H	take CPUs offline and online
 *   -A	fail allocations while the AUX area is mapped; needs CONFIG_FAULT_INJECTION
 */
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../kselftest.h"

#include "decode.h"
#include "session.h"
#include "util.h"
#include "verify.h"

#define CPU_ONLINE	"/sys/devices/system/cpu/cpu%d/online"
#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define MAX_ALLOCATIONS	64
/* So many of the largest samples fit in the ring buffer. */
#define MAX_SAMPLES	12

static bool hotplug, fail_allocations;
static int nr_cpus;
/* Shared with the sessions' processes */
static struct {
	uint64_t trace;		/* branches, or bytes without a decoder */
	uint64_t samples;	/* that had branches */
} *checked;

static unsigned int below(unsigned int bound)
{
	return random() % bound;
}

static struct session_options random_options(void)
{
	struct session_options options = { .pages = 4 << below(4) };

	options.nth_cpu = below(nr_cpus);
	options.snapshot = !below(3);
	options.per_cpu = !below(3);
	options.kernel = !below(8);
	if (!options.snapshot && below(2))
		options.watermark = 1 + below(options.pages * getpagesize());
	return options;
}

/* A machine that cannot sample the trace runs the session without. */
static void add_sampler(struct session *s)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.sample_period = 100 + below(256 << below(8)),
	};
	/* The core rounds the size down to a multiple of 8. */
	int fd = session_add_sampler(s, attr, 8 + below(512 << below(5)));

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_REFRESH, MAX_SAMPLES))
		fail("PERF_EVENT_IOC_REFRESH: %m");
}

static int map_failing(struct session *s, unsigned int nth)
{
	int err;

	if (!write_number(nth, FAIL_NTH))
		fail("cannot write " FAIL_NTH);
	err = session_map(s);
	write_number(0, FAIL_NTH);
	return err;
}

/* A CPU that the session leaves out gives no trace, although no fault ends it. */
static void trace_on(struct session *s, int cpu)
{
	size_t truncated = session_count(s, PERF_AUX_FLAG_TRUNCATED);
	uint64_t head = s->head;

	move_to_cpu(cpu);
	session_enable(s);
	session_run(s, FEW_STEPS);
	session_service(s);
	session_stop(s);
	if (s->head == head && session_count(s, PERF_AUX_FLAG_TRUNCATED) == truncated)
		fail("CPU %d is not traced", cpu);
}

/* An event that survives the failure must still trace on every CPU. */
static void fail_allocation(unsigned int nth)
{
	struct session s;
	const char *why = session_open(&s, (struct session_options){ .pages = 4 });
	int err = ENOMEM;

	if (why)
		fail("%s", why);
	/* A stale pointer can hide one leaked object from kmemleak, so a leak has to recur. */
	for (int i = 0; i < 8 && err == ENOMEM; i++)
		err = map_failing(&s, nth);
	if (err && err != ENOMEM)
		fail("cannot map the AUX area: %s", strerror(err));

	if (!err) {
		for (int i = 0; i < nr_cpus; i++)
			trace_on(&s, trbe_cpu(i));
		if (!decoder_missing())
			verify(&s, 0);
	}
	session_close(&s);
}

static void map_aux(struct session *s)
{
	int err = ENOMEM;

	if (fail_allocations && !below(3))
		err = map_failing(s, 1 + below(40));

	if (err == ENOMEM)
		err = session_map(s);
	if (err)
		fail("cannot map the AUX area: %s", strerror(err));
}

static void replug(struct session *s)
{
	int cpu = trbe_cpu(1);

	move_to_cpu(trbe_cpu(0));
	if (!write_number(0, CPU_ONLINE, cpu) || !write_number(1, CPU_ONLINE, cpu))
		fail("cannot take CPU %d offline and online", cpu);
	move_to_cpu(s->cpu);
}

/* A driver that flags every record would pass verify(). */
static void check_flags(const struct session *s)
{
	for (struct record *r = s->records; r < s->records + s->nr_records; r++) {
		if (r->flags & PERF_AUX_FLAG_COLLISION)
			fail("a record is flagged COLLISION");
		if ((r->flags & LOSS_FLAGS) == PERF_AUX_FLAG_PARTIAL && !s->options.kernel &&
		    (r->start + r->size) % getpagesize())
			fail("the record at %#" PRIx64 " is PARTIAL without a fill", r->start);
	}
}

/* Let a kernel report be matched to its session. */
static void log_seed(unsigned int seed)
{
	FILE *kmsg = fopen("/dev/kmsg", "w");

	if (kmsg) {
		fprintf(kmsg, "trbe_stress: seed %u\n", seed);
		fclose(kmsg);
	}
}

static void run_session(unsigned int seed)
{
	unsigned int turns, laziness, scale = getpagesize() / 4096;
	struct session s;
	const char *why;

	log_seed(seed);
	srandom(seed);
	why = session_open(&s, random_options());
	if (why)
		fail("%s", why);
	if (!below(3))
		add_sampler(&s);
	map_aux(&s);
	session_enable(&s);

	laziness = 1 << below(5);
	for (turns = 1 + below(16); turns; turns--) {
		/* Now and then, a snapshot goes round several times without a stop. */
		session_run(&s, 1 + below(scale << below(s.options.snapshot ? 13 : 10)));
		if (!below(laziness))
			session_service(&s);

		switch (below(8)) {
		case 0:
			session_stop(&s);
			session_enable(&s);
			break;
		case 1:
			usleep(below(2000));
			break;
		case 2:
			if (!s.options.per_cpu)
				move_to_cpu(trbe_cpu(below(nr_cpus)));
			break;
		}
	}

	/* perf detaches a per-CPU event whose CPU goes offline, so this is last. */
	if (hotplug && nr_cpus > 1 && !below(16))
		replug(&s);

	/* Sometimes the event is torn down while it runs. */
	if (below(8)) {
		session_stop(&s);
		check_flags(&s);
		checked->trace += decoder_missing() ? s.head : verify(&s, 0).decoded;
		for (size_t i = 0; i < s.nr_samples && !decoder_missing(); i++)
			checked->samples += verify_sample(&s.samples[i]) > 0;
	}
	session_close(&s);
}

static bool passes(void (*test)(unsigned int), unsigned int arg)
{
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		test(arg);
		_exit(KSFT_PASS);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

int main(int argc, char **argv)
{
	unsigned int sessions = 50, seed = 1, failed = 0;
	struct session probe;
	const char *why;
	int opt;

	while ((opt = getopt(argc, argv, "n:s:HA")) != -1) {
		switch (opt) {
		case 'n':
			sessions = strtoul(optarg, NULL, 0);
			break;
		case 's':
			seed = strtoul(optarg, NULL, 0);
			break;
		case 'H':
			hotplug = true;
			break;
		case 'A':
			fail_allocations = true;
			break;
		default:
			sessions = 0;
		}
	}
	if (!sessions || optind < argc)
		ksft_exit_fail_msg("Usage: %s [-n SESSIONS] [-s SEED] [-H] [-A]\n", argv[0]);

	ksft_print_header();
	why = session_open(&probe, (struct session_options){ .per_cpu = true, .kernel = true });
	if (why)
		ksft_exit_skip("%s\n", why);
	session_close(&probe);
	while (trbe_cpu(nr_cpus) >= 0)
		nr_cpus++;

	checked = mmap(NULL, sizeof(*checked), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (checked == MAP_FAILED)
		ksft_exit_fail_perror("mmap");

	ksft_set_plan(1);
	/* Chance would take hundreds of sessions to reach every error path. */
	for (unsigned int nth = 1; fail_allocations && nth <= MAX_ALLOCATIONS; nth++) {
		if (!passes(fail_allocation, nth)) {
			ksft_print_msg("failed without allocation %u\n", nth);
			failed++;
		}
	}
	for (unsigned int i = 0; i < sessions; i++) {
		if (!passes(run_session, seed + i)) {
			ksft_print_msg("failed with seed %u\n", seed + i);
			failed++;
		}
	}
	ksft_print_msg("%" PRIu64 " %s\n", checked->trace,
		       decoder_missing() ? "bytes recorded, and no decoder" : "branches decoded");
	ksft_print_msg("%" PRIu64 " samples decoded\n", checked->samples);
	/* One session can lose all its trace to a fault. Many cannot. */
	ksft_test_result(!failed && (checked->trace || sessions < 10),
			 "%u sessions from seed %u\n", sessions, seed);
	ksft_finished();
}
