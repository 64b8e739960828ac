// SPDX-License-Identifier: GPL-2.0
/*
 * Decode the trace of random programs, and compare with what they did.
 * PERF_TEST_SEEDS sets how many are tried.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "ete-machine.h"
#include "tests.h"

enum { INSTRUCTIONS, BRANCHES, NR_LOGS };

#define MAX_THREADS	(ETE_MACHINE_MAX_CPUS + 4)

/* What went into one AUX area, as perf script would print it */
struct log {
	FILE *file;
	char *text;
	size_t size;
};

/**
 * struct random_case - A kind of run.
 * @machine: Its settings, but for the sizes.
 * @no_chains: Check only which instructions ran.
 * @may_cut_chains: perf cannot know every frame. It must still show no wrong one.
 */
struct random_case {
	struct ete_machine machine;
	bool no_chains;
	bool may_cut_chains;
};

struct random_run {
	struct ete_machine machine;
	struct log logs[NR_LOGS][MAX_THREADS];
};

static u32 area_of(struct ete_machine *m, u32 cpu, u32 tid)
{
	return m->rec.per_thread ? tid - 1 : cpu;
}

static FILE *start_line(struct ete_machine *m, int kind, u32 cpu, u32 tid)
{
	struct random_run *run = container_of(m, struct random_run, machine);
	FILE *file = run->logs[kind][area_of(m, cpu, tid)].file;

	fprintf(file, "%u [%03u] ", tid, cpu);
	return file;
}

static void log_instruction(struct ete_machine *m, u32 cpu, const struct ete_thread *thread)
{
	FILE *file = start_line(m, INSTRUCTIONS, cpu, thread->tid);

	fprintf(file, "%x", thread->pc);
	for (u32 i = thread->depth; i > thread->hidden; i--)
		fprintf(file, " %x", thread->stack[i - 1]);
	fputc(';', file);
}

static void log_branch(struct ete_machine *m, u32 cpu, const struct ete_thread *thread, u32 from)
{
	fprintf(start_line(m, BRANCHES, cpu, thread->tid), "%x => %x;", from, thread->pc);
}

static int compare(struct random_run *run, int kind, const char *args, bool may_cut)
{
	struct aux_recording *aux = &run->machine.rec.aux;
	const char *wanted[MAX_THREADS];
	char *rest;

	TEST_ASSERT_VAL("perf failed",
			!aux_recording__run(aux, "\"$PERF\" script -i perf.data %s", args));

	for (u32 area = 0; area < MAX_THREADS; area++) {
		TEST_ASSERT_VAL("cannot log", !fflush(run->logs[kind][area].file));
		wanted[area] = run->logs[kind][area].text;
	}

	for (char *got = strtok_r(aux->out, ";", &rest); got; got = strtok_r(NULL, ";", &rest)) {
		size_t len = strlen(got);
		u32 tid, cpu, area;

		TEST_ASSERT_VAL("not a sample", sscanf(got, "%u [%u]", &tid, &cpu) == 2);
		area = area_of(&run->machine, cpu, tid);
		TEST_ASSERT_VAL("wrong thread or CPU", area < MAX_THREADS);

		/* The start or end of a trace */
		if (strstr(got, "] 0 =>") || strstr(got, "=> 0"))
			continue;

		if (strncmp(got, wanted[area], len) ||
		    !(wanted[area][len] == ';' || (may_cut && wanted[area][len] == ' '))) {
			pr_debug("wanted '%.*s', got '%s'\n",
				 (int)strcspn(wanted[area], ";"), wanted[area], got);
			return TEST_FAIL;
		}
		wanted[area] = strchr(wanted[area], ';') + 1;
	}

	for (u32 area = 0; area < MAX_THREADS; area++) {
		if (*wanted[area]) {
			pr_debug("wanted '%.80s', got no more samples\n", wanted[area]);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

static void set_up(struct ete_machine *m, u64 seed, u64 size)
{
	m->seed = seed;
	m->size = size;
	m->rec.aux.nr_cpus = 1 + seed % ETE_MACHINE_MAX_CPUS;
	m->nr_threads = m->rec.aux.nr_cpus + 1 + ete_machine__random(m, 4);
	m->time_slice = 50 + ete_machine__random(m, 500);
	pr_debug("seed %llu\n", (unsigned long long)seed);
}

static int check_seed(const struct random_case *c, u64 seed)
{
	struct random_run run = { .machine = c->machine };
	struct log *logs = &run.logs[0][0];
	size_t opened, nr = sizeof(run.logs) / sizeof(*logs);
	int ret = TEST_FAIL;

	set_up(&run.machine, seed, 10000);
	run.machine.instruction = log_instruction;
	run.machine.branch = log_branch;

	for (opened = 0; opened < nr; opened++) {
		logs[opened].file = open_memstream(&logs[opened].text, &logs[opened].size);
		if (!logs[opened].file)
			break;
	}

	if (opened < nr || ete_machine__record(&run.machine))
		pr_debug("cannot write the recording\n");
	else if (c->no_chains)
		ret = compare(&run, INSTRUCTIONS, "--itrace=i1i -F tid,cpu,ip", true);
	else
		ret = compare(&run, BRANCHES, "--itrace=b -F tid,cpu,ip,addr", false) ?:
		      compare(&run, INSTRUCTIONS, "--itrace=i1ig64 -F tid,cpu,ip",
			      c->may_cut_chains);

	while (opened--) {
		fclose(logs[opened].file);
		free(logs[opened].text);
	}
	aux_recording__exit(&run.machine.rec.aux);
	return ret;
}

static u64 nr_seeds(void)
{
	return strtoull(getenv("PERF_TEST_SEEDS") ?: "", NULL, 10) ?: 3;
}

static int test__random(struct test_suite *test, int subtest)
{
	int ret = TEST_OK;

#ifndef HAVE_CSTRACE_SUPPORT
	return TEST_SKIP;
#endif
	for (u64 seed = 1; seed <= nr_seeds() && ret == TEST_OK; seed++)
		ret = check_seed(test->test_cases[subtest].priv, seed);
	return ret;
}

/* Cut the file off, or change some bytes. The headers get more than their share. */
static int damage(struct ete_machine *m)
{
	FILE *file = aux_recording__fopen(&m->rec.aux, "perf.data", "r+");
	long size;
	int err;

	if (!file)
		return -1;

	err = fseek(file, 0, SEEK_END);
	size = ftell(file);
	if (!ete_machine__random(m, 8))
		err |= ftruncate(fileno(file), ete_machine__random(m, size));
	else
		for (u32 n = 1 << ete_machine__random(m, 6); n; n--) {
			u32 span = ete_machine__random(m, 8) ? size : min(size, 1500L);

			err |= fseek(file, ete_machine__random(m, span), SEEK_SET);
			fputc(ete_machine__random(m, 256), file);
		}

	return fclose(file) | err;
}

static int test__damage(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const args[] = { "--itrace=be", "--itrace=i7igle", "-D" };
	int status = 0;

#ifndef HAVE_CSTRACE_SUPPORT
	return TEST_SKIP;
#endif
	for (u64 seed = 1; seed <= 20 * nr_seeds(); seed++) {
		struct ete_machine m = {};
		u32 kind;

		set_up(&m, seed, 3000);
		kind = ete_machine__random(&m, 4);
		m.rec.timestamps = ete_machine__random(&m, 2);
		m.rec.formatted = kind == 0;
		m.rec.per_thread = kind == 1;
		m.kernel = kind == 2;
		m.cuts = true;

		if (ete_machine__record(&m) || damage(&m))
			status = -1;
		else
			status = aux_recording__run(&m.rec.aux, "\"$PERF\" script -i perf.data %s",
						    args[seed % ARRAY_SIZE(args)]);

		/* An error must come with a message. */
		if (status > 0 && !strcmp(m.rec.aux.err, ";"))
			status = -1;

		aux_recording__exit(&m.rec.aux);
		TEST_ASSERT_VAL("perf did not run, or failed in silence", status >= 0);
		TEST_ASSERT_VAL("perf was killed", !aux_recording__killed(status));
	}
	return TEST_OK;
}

/* Decode with one thread and with several. What perf prints and returns must not differ. */
static int compare_threads(struct aux_recording *aux, const char *args)
{
	static const char script[] = "PERF_CONFIG=cfg \"$PERF\" script -i perf.data";
	static const int threads[] = { 1, 2, 8 };

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		int n = threads[i];

		TEST_ASSERT_VAL("cannot write",
				!aux_recording__run(aux, "printf '[cs-etm]\\nthreads=%d' >cfg", n));
		TEST_ASSERT_VAL("cannot run perf",
				!aux_recording__run(aux, "{ %s %s; echo status $?; } >%d.out 2>&1",
						    script, args, n));
		TEST_ASSERT_VAL("the number of threads makes a difference",
				!aux_recording__run(aux, "diff 1.out %d.out >&2", n));
	}
	return TEST_OK;
}

enum threads_case { INTACT, DAMAGED, NO_CODE };

static int test__threads(struct test_suite *test, int subtest)
{
	static const char * const args[] = {
		"--itrace=i3ie -F tid,cpu,time,ip,flags --ns",
		"--itrace=i97ie -F tid,cpu,time,ip,flags --ns",
		"--itrace=i50igle -F tid,cpu,time,ip,brstack --ns",
		"--itrace=be -F tid,cpu,time,ip,addr,flags --ns",
	};
	enum threads_case which = (uintptr_t)test->test_cases[subtest].priv;
	int ret = TEST_OK;

#ifndef HAVE_CSTRACE_SUPPORT
	return TEST_SKIP;
#endif
	for (u64 seed = 1; seed <= 4 * nr_seeds() && ret == TEST_OK; seed++) {
		struct ete_machine m = { .rec.timestamps = true, .cuts = true };

		set_up(&m, seed, 20000);
		m.rec.formatted = !ete_machine__random(&m, 4);
		m.kernel = ete_machine__random(&m, 2);
		m.gaps = !m.rec.formatted && ete_machine__random(&m, 2);

		if (ete_machine__record(&m) || (which == DAMAGED && damage(&m)) ||
		    (which == NO_CODE && aux_recording__run(&m.rec.aux, "rm code")))
			ret = TEST_FAIL;

		for (size_t i = 0; i < ARRAY_SIZE(args) && ret == TEST_OK; i++)
			ret = compare_threads(&m.rec.aux, args[i]);

		aux_recording__exit(&m.rec.aux);
	}
	return ret;
}

#define THREADS_CASE(description, which)				\
	{								\
		.name = "threads",					\
		.desc = description,					\
		.run_case = test__threads,				\
		.skip_reason = "built without OpenCSD",			\
		.priv = (void *)(which),				\
	}

#define CASE(description, ...)						\
	{								\
		.name = "random",					\
		.desc = description,					\
		.run_case = test__random,				\
		.skip_reason = "built without OpenCSD",			\
		.priv = &(struct random_case) { __VA_ARGS__ },		\
	}

static struct test_case tests__cs_etm_random[] = {
	CASE("The instructions of user space",
	     .no_chains = true),
	CASE("The instructions of kernel and user space",
	     .machine = { .kernel = true }, .no_chains = true),
	CASE("The instructions of CPUs that share a formatted buffer",
	     .machine = { .rec.formatted = true, .kernel = true }, .no_chains = true),
	CASE("User space, in records cut anywhere",
	     .machine = { .rec.timestamps = true, .cuts = true }),
	CASE("Kernel and user space, in records cut anywhere",
	     .machine = { .rec.timestamps = true, .cuts = true, .kernel = true }),
	CASE("A buffer for each thread",
	     .machine = { .rec.per_thread = true, .cuts = true }),
	CASE("A buffer for each thread, with timestamps",
	     .machine = { .rec.per_thread = true, .rec.timestamps = true }),
	CASE("User space, with gaps",
	     .machine = { .rec.timestamps = true, .cuts = true, .gaps = true },
	     .may_cut_chains = true),
	CASE("Kernel and user space, with gaps",
	     .machine = { .rec.timestamps = true, .gaps = true, .kernel = true },
	     .may_cut_chains = true),
	CASE("No timestamps to order the CPUs",
	     .machine = { .cuts = true, .kernel = true }, .may_cut_chains = true),
	CASE("All CPUs in one formatted buffer",
	     .machine = { .rec.timestamps = true, .rec.formatted = true, .kernel = true },
	     .may_cut_chains = true),
	TEST_CASE_REASON("Random damage to the file", damage, "built without OpenCSD"),
	THREADS_CASE("Several decoding threads print what one does", INTACT),
	THREADS_CASE("Several decoding threads, with a damaged file", DAMAGED),
	THREADS_CASE("Several decoding threads, with the code missing", NO_CODE),
	{ .name = NULL, }
};

struct test_suite suite__cs_etm_random = {
	.desc = "CoreSight random programs",
	.test_cases = tests__cs_etm_random,
};
