// SPDX-License-Identifier: GPL-2.0
/*
 * Address filters. Most cases filter on entries of the workload's table. Each
 * is one instruction, and step N, for N below 256, runs only entries N and 0.
 */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "trbe_test.h"

#define EXE		"/proc/self/exe"
#define NR_ENTRIES	256
#define ENTRY_SIZE	4

/* An offset in the file that no mapping has. */
#define UNMAPPED	0x40000000UL

struct seen {
	unsigned int branches;
	unsigned int entries[NR_ENTRIES];
	unsigned int exceptions;
	unsigned int elsewhere;
};

static void on_branch(void *context, struct branch branch)
{
	int offset = branch.offset - (workload_table - workload_start);
	struct seen *seen = context;

	seen->branches++;
	if (offset >= 0)
		seen->entries[offset / ENTRY_SIZE]++;
}

static void on_overflow(void *context)
{
	fail("the trace unit overflowed");
}

static void on_elsewhere(void *context, uint64_t address)
{
	((struct seen *)context)->elsewhere++;
}

static void on_exception(void *context)
{
	((struct seen *)context)->exceptions++;
}

/* Stop the session, and decode its records from this one on. */
static struct seen stop_and_decode(struct __test_metadata *_metadata, struct session *s,
				   size_t first)
{
	static const struct decode_ops ops = {
		.branch = on_branch,
		.overflow = on_overflow,
		.elsewhere = on_elsewhere,
		.exception = on_exception,
	};
	struct seen seen = {};

	session_stop(s);
	skip_if(_metadata, decoder_missing());

	for (struct record *r = s->records + first; r < s->records + s->nr_records; r++) {
		ASSERT_EQ(0, r->flags & LOSS_FLAGS);
		ASSERT_TRUE(decode(r->cpu, r->data, r->size, &ops, &seen));
	}
	return seen;
}

/* The program comes first, so stop there. */
static int to_file_offset(struct dl_phdr_info *info, size_t size, void *data)
{
	unsigned long *address = data;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		typeof(info->dlpi_phdr) phdr = &info->dlpi_phdr[i];
		unsigned long offset = *address - info->dlpi_addr - phdr->p_vaddr;

		if (phdr->p_type == PT_LOAD && offset < phdr->p_filesz) {
			*address = phdr->p_offset + offset;
			return 1;
		}
	}
	fail("the workload is not in the program's file");
}

static unsigned long file_offset(const uint8_t *code)
{
	unsigned long address = (unsigned long)code;

	dl_iterate_phdr(to_file_offset, &address);
	return address;
}

static unsigned long entry(int n)
{
	return file_offset(workload_table + n * ENTRY_SIZE);
}

/* Returns 0 or an error number. */
static int __printf(2, 3) set_filter(struct session *s, const char *fmt, ...)
{
	char filter[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(filter, sizeof(filter), fmt, args);
	va_end(args);
	return ioctl(s->fd, PERF_EVENT_IOC_SET_FILTER, filter) ? errno : 0;
}

FIXTURE(filter) {
	struct session *s;
	long pairs;
};

FIXTURE_SETUP(filter)
{
	self->s = prepare(_metadata, (struct session_options){ .pages = 256 });
	self->pairs = read_number(16, CS_ETM_PMU "/cpu%d/nr_addr_cmp", self->s->cpu);
	if (self->pairs < 1)
		SKIP(return, "the trace unit has no address comparators");
}

FIXTURE_TEARDOWN(filter)
{
	finish(_metadata);
}

/* What is well inside a range is traced, and what is well outside is not. */
TEST_F(filter, range)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "filter %#lx/%d@" EXE, entry(10), 3 * ENTRY_SIZE));
	session_enable(s);
	workload_run(0, FEW_STEPS);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(0, seen.entries[8]);
	ASSERT_EQ(1, seen.entries[11]);
	ASSERT_EQ(0, seen.entries[14]);
}

/* A range has its first and last instructions, and not those on either side. */
TEST_F(filter, range_bounds)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "filter %#lx/%d@" EXE, entry(10), 3 * ENTRY_SIZE));
	session_enable(s);
	workload_run(9, 5);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(0, seen.entries[9]);
	ASSERT_EQ(1, seen.entries[10]);
	ASSERT_EQ(1, seen.entries[12]);
	ASSERT_EQ(0, seen.entries[13]);
}

/* Until its file is mapped, a range is empty. */
TEST_F(filter, range_unmapped)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "filter %#lx/%d@" EXE, UNMAPPED, ENTRY_SIZE));
	session_enable(s);
	workload_run(0, FEW_STEPS);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(0, seen.branches);
	ASSERT_EQ(0, seen.elsewhere);
}

/* A size that runs past the end of the address space means all the rest. */
TEST_F(filter, range_to_the_end)
{
	struct session *s = self->s;

	ASSERT_EQ(0, set_filter(s, "filter %p/%#lx", workload_start, ~0UL));
	session_enable(s);
	session_run(s, FEW_STEPS);
	session_stop(s);

	check_lossless(_metadata, s);
}

/* Every comparator can be used, and a filter too many is refused. */
TEST_F(filter, range_count)
{
	struct session *s = self->s;
	char filter[512], *end = filter;
	struct seen seen;

	for (int i = 1; i <= self->pairs; i++)
		end += sprintf(end, "filter %#lx/%d@" EXE ",", entry(2 * i), ENTRY_SIZE);

	ASSERT_EQ(EOPNOTSUPP, set_filter(s, "%sfilter %#lx/%d@" EXE, filter, entry(1), ENTRY_SIZE));
	ASSERT_EQ(0, set_filter(s, "%s", filter));
	session_enable(s);
	workload_run(0, FEW_STEPS);
	seen = stop_and_decode(_metadata, s, 0);

	for (int i = 1; i <= self->pairs; i++)
		ASSERT_EQ(1, seen.entries[2 * i]);
}

static void map_page(struct __test_metadata *_metadata, void *hint, int prot, unsigned long offset)
{
	int fd = open(EXE, O_RDONLY);

	ASSERT_NE(MAP_FAILED, mmap(hint, getpagesize(), prot, MAP_PRIVATE, fd, offset));
	close(fd);
}

/* Some kernels let filters follow new mappings only while an event records those. */
static void record_mappings(struct __test_metadata *_metadata, struct session *s)
{
	ASSERT_LE(0, session_add_event(s, (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.inherit = s->options.attr.inherit,
		.mmap = 1,
	}));
}

/* A mapping that only touches the range does not take the filter over. */
TEST_F(filter, adjacent_mapping)
{
	unsigned long page = getpagesize();
	unsigned long first = file_offset(workload_start) & -page;
	unsigned long end = (entry(NR_ENTRIES - 1) + page) & -page;
	struct session *s = self->s;

	record_mappings(_metadata, s);
	ASSERT_EQ(0, set_filter(s, "filter %#lx/%#lx@" EXE, first, end - first));
	session_enable(s);
	if (first)
		map_page(_metadata, NULL, PROT_READ | PROT_EXEC, first - page);
	session_run(s, FEW_STEPS);
	map_page(_metadata, NULL, PROT_READ | PROT_EXEC, end);
	session_run(s, FEW_STEPS);
	session_stop(s);

	check_lossless(_metadata, s);
}

/* Nor does one that has the same part of the file as data, at a lower address. */
TEST_F(filter, data_mapping)
{
	struct session *s = self->s;

	map_page(_metadata, (void *)0x100000, PROT_READ, entry(10) & -(long)getpagesize());
	ASSERT_EQ(0, set_filter(s, "filter %#lx/%d@" EXE, entry(10), ENTRY_SIZE));
	session_enable(s);
	workload_run(10, 1);

	ASSERT_EQ(1, stop_and_decode(_metadata, s, 0).entries[10]);
}

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.pc += 4;
}

/* Enable the event, and take an exception before any instruction is traced. */
static void enable_and_trap(struct session *s)
{
	struct sigaction action = { .sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	asm volatile("mov x0, %0\n"
		     "mov x1, %1\n"
		     "mov x2, #0\n"
		     "mov x8, %2\n"
		     "svc #0\n"
		     "brk #0\n"
		     : : "r" ((long)s->fd), "i" (PERF_EVENT_IOC_ENABLE), "i" (__NR_ioctl)
		     : "x0", "x1", "x2", "x8", "memory");
}

TEST_F(filter, exception_without_filter)
{
	enable_and_trap(self->s);
	ASSERT_GT(stop_and_decode(_metadata, self->s, 0).exceptions, 0);
}

TEST_F(filter, exception_outside_range)
{
	ASSERT_EQ(0, set_filter(self->s, "filter %#lx/%d@" EXE, entry(10), ENTRY_SIZE));
	enable_and_trap(self->s);
	ASSERT_EQ(0, stop_and_decode(_metadata, self->s, 0).exceptions);
}

TEST_F(filter, exception_before_start)
{
	ASSERT_EQ(0, set_filter(self->s, "start %#lx@" EXE, entry(10)));
	enable_and_trap(self->s);
	ASSERT_EQ(0, stop_and_decode(_metadata, self->s, 0).exceptions);
}

/* The trace runs from the start address to the stop address. */
TEST_F(filter, start_then_stop)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE ",stop %#lx@" EXE, entry(5), entry(10)));
	session_enable(s);
	workload_run(0, FEW_STEPS);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(0, seen.entries[4]);
	ASSERT_EQ(1, seen.entries[7]);
	ASSERT_EQ(0, seen.entries[11]);
}

/* Both states outlast a context switch. The stop has the lower address. */
TEST_F(filter, start_stop)
{
	static const uint32_t steps[] = { 1, 20, 2, 10, 3 };
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE ",stop %#lx@" EXE, entry(20), entry(10)));
	session_enable(s);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		workload_run(steps[i], 1);
		reschedule();
	}
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(0, seen.entries[1]);
	ASSERT_EQ(1, seen.entries[20]);
	ASSERT_EQ(1, seen.entries[2]);
	ASSERT_EQ(1, seen.entries[10]);
	ASSERT_EQ(0, seen.entries[3]);
}

TEST_F(filter, start_unmapped)
{
	struct session *s = self->s;

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE ",stop %#lx@" EXE, UNMAPPED, UNMAPPED + 4));
	session_enable(s);
	workload_run(0, FEW_STEPS);

	ASSERT_EQ(0, stop_and_decode(_metadata, s, 0).branches);
}

/* A start filter waits for its address, even if the event has traced before. */
TEST_F(filter, start_after_a_run)
{
	struct session *s = self->s;
	struct seen seen;

	session_enable(s);
	session_stop(s);

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE, entry(10)));
	session_enable(s);
	workload_run(9, 3);
	seen = stop_and_decode(_metadata, s, s->nr_records);

	ASSERT_EQ(0, seen.entries[9]);
	ASSERT_EQ(1, seen.entries[11]);
}

/* New filters do not take over the state of the old ones. */
TEST_F(filter, start_stop_replaced)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE, entry(1)));
	session_enable(s);
	workload_run(1, 2);
	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE, entry(20)));
	workload_run(3, 1);
	ASSERT_EQ(0, set_filter(s, "stop %#lx@" EXE, entry(20)));
	workload_run(4, 1);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(1, seen.entries[2]);
	ASSERT_EQ(0, seen.entries[3]);
	ASSERT_EQ(1, seen.entries[4]);
}

/* The same filters are set up again for each new mapping, and keep their state. */
TEST_F(filter, start_stop_set_again)
{
	struct session *s = self->s;

	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE, entry(1)));
	session_enable(s);
	workload_run(1, 1);
	ASSERT_EQ(0, set_filter(s, "start %#lx@" EXE, entry(1)));
	workload_run(2, 1);

	ASSERT_EQ(1, stop_and_decode(_metadata, s, 0).entries[2]);
}

TEST_F(filter, start_at_stop)
{
	ASSERT_EQ(EOPNOTSUPP,
		  set_filter(self->s, "start %#lx@" EXE ",stop %#lx@" EXE, entry(1), entry(1)));
}

/* With no start to wait for, the trace runs from the beginning to the stop. */
TEST_F(filter, stop_alone)
{
	struct session *s = self->s;
	struct seen seen;

	ASSERT_EQ(0, set_filter(s, "stop %#lx@" EXE, entry(10)));
	session_enable(s);
	workload_run(9, 2);
	reschedule();
	workload_run(11, 1);
	seen = stop_and_decode(_metadata, s, 0);

	ASSERT_EQ(1, seen.entries[9]);
	ASSERT_EQ(0, seen.entries[11]);
}

/*
 * These cases map the workload a second time, as the loader maps a library, and
 * the filter moves to that copy. To the decoder, the copy is code elsewhere.
 */
FIXTURE(library) {
	struct session *s;
};

FIXTURE_SETUP(library)
{
	struct session_options options = { .pages = 256, .attr.inherit = 1 };

	self->s = prepare(_metadata, options);
	if (read_number(16, CS_ETM_PMU "/cpu%d/nr_addr_cmp", self->s->cpu) < 1)
		SKIP(return, "the trace unit has no address comparators");
	ASSERT_EQ(0, set_filter(self->s, "filter %#lx/%#tx@" EXE, file_offset(workload_start),
				workload_end - workload_start));
}

FIXTURE_TEARDOWN(library)
{
	finish(_metadata);
}

/* These two are also threads' functions. */
static void *load_copy(void *unused)
{
	unsigned long start = file_offset(workload_start), skip = start % getpagesize();
	int fd = open(EXE, O_RDONLY);
	uint8_t *copy = mmap(NULL, skip + (workload_end - workload_start), PROT_READ | PROT_EXEC,
			     MAP_PRIVATE, fd, start - skip);

	if (copy == MAP_FAILED)
		fail("mmap: %m");
	close(fd);
	return copy + skip;
}

static void *run_copy(void *copy)
{
	size_t offset = (const uint8_t *)workload_step - workload_start;
	void (*step)(uint32_t number) = copy + offset;

	step(1);
	return NULL;
}

static void *in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument) || pthread_join(thread, &argument))
		fail("cannot run a thread");
	return argument;
}

/* Tasks that have the same events may swap them, which would hide whose filter has moved. */
static void keep_own_events(struct __test_metadata *_metadata)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};

	ASSERT_GE(syscall(__NR_perf_event_open, &dummy, 0, -1, -1, 0), 0);
}

static void wait_for_child(struct __test_metadata *_metadata)
{
	int status;

	ASSERT_GT(wait(&status), 0);
	ASSERT_EQ(0, status);
}

/* It takes no other event for a filter to follow its file. */
TEST_F(library, unrecorded)
{
	session_enable(self->s);
	run_copy(load_copy(NULL));

	ASSERT_GT(stop_and_decode(_metadata, self->s, 0).elsewhere, 0);
}

TEST_F(library, loaded_by_another_thread)
{
	record_mappings(_metadata, self->s);
	keep_own_events(_metadata);
	session_enable(self->s);
	run_copy(in_thread(load_copy, NULL));

	ASSERT_GT(stop_and_decode(_metadata, self->s, 0).elsewhere, 0);
}

/* A thread has the mappings of its process, not of the one that opened the event. */
TEST_F(library, thread_of_a_child)
{
	record_mappings(_metadata, self->s);
	keep_own_events(_metadata);
	session_enable(self->s);
	if (!fork()) {
		keep_own_events(_metadata);
		in_thread(run_copy, load_copy(NULL));
		_exit(0);
	}
	wait_for_child(_metadata);

	ASSERT_GT(stop_and_decode(_metadata, self->s, 0).elsewhere, 0);
}

/* What a child loads does not move its parent's filter. They take turns on one CPU. */
TEST_F(library, loaded_by_a_child)
{
	int loaded[2], done[2];
	char byte = 0;

	record_mappings(_metadata, self->s);
	ASSERT_EQ(0, pipe(loaded) || pipe(done));
	session_enable(self->s);
	if (!fork()) {
		load_copy(NULL);
		_exit(write(loaded[1], &byte, 1) != 1 || read(done[0], &byte, 1) != 1);
	}
	ASSERT_EQ(1, read(loaded[0], &byte, 1));
	workload_run(10, 1);
	ASSERT_EQ(1, write(done[1], &byte, 1));
	wait_for_child(_metadata);

	ASSERT_EQ(1, stop_and_decode(_metadata, self->s, 0).entries[10]);
}

/* Code that is later mapped at the same address is not the file's. */
TEST_F(library, replaced)
{
	size_t size = workload_end - workload_start, skip;
	char *copy;

	record_mappings(_metadata, self->s);
	copy = load_copy(NULL);
	skip = (uintptr_t)copy % getpagesize();
	ASSERT_NE(MAP_FAILED, mmap(copy - skip, skip + size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	memcpy(copy, workload_start, size);
	__builtin___clear_cache(copy, copy + size);
	ASSERT_EQ(0, mprotect(copy - skip, skip + size, PROT_READ | PROT_EXEC));
	session_enable(self->s);
	run_copy(copy);

	ASSERT_EQ(0, stop_and_decode(_metadata, self->s, 0).elsewhere);
}

int main(int argc, char **argv)
{
	if (trbe_cpu(0) < 0)
		use_etr();
	return run_tests(argc, argv);
}
