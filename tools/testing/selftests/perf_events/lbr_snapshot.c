// SPDX-License-Identifier: GPL-2.0
/*
 * Tests of bpf_get_branch_snapshot() with the x86 LBR.
 *
 * The task runs branches at known addresses, and a BPF program takes a snapshot.
 * An interrupt or a context switch can cost a snapshot some entries, so a test
 * that needs them all takes several snapshots, and wants most to be complete.
 */
#include <fcntl.h>

#include <asm/processor-flags.h>
#include <linux/hw_breakpoint.h>

#include "lbr_test.h"

#define FULL_SIZE	((MAX_DEPTH + 1) * ENTRY_SIZE)
#define ATTEMPTS	30
#define JIT_SYSCTL	"/proc/sys/net/core/bpf_jit_enable"

static struct shot_log *shot_log;
static int log_fd;
/* The size of the buffer of the program that was last attached */
static int buffer_size;

/* Returns false if the test is to be skipped. */
static bool prepare_bpf(struct __test_metadata *_metadata, bool plain, bool pebs)
{
	struct prog empty = {};

	if (!prepare_lbr(_metadata, plain, pebs))
		return false;

	shot_log = create_log(&log_fd);
	if (!shot_log)
		SKIP(return false, "cannot create a BPF map: %s", strerror(errno));
	if (finish_prog(&empty, BPF_PROG_TYPE_RAW_TRACEPOINT) < 0)
		SKIP(return false, "no tracing programs, which need CONFIG_BPF_EVENTS: %s",
		     strerror(errno));
	return true;
}

static void start_users(struct __test_metadata *_metadata, __u64 branch_type)
{
	open_users(_metadata, lbr_event(branch_type, 0));
	enable_users(_metadata);
}

/* Load a program, and attach it to its tracepoint or else to @event. */
static int attach_to(struct __test_metadata *_metadata, struct prog_opts opts, int event)
{
	int fd = load_prog(log_fd, &opts);

	ASSERT_GE(fd, 0) TH_LOG("cannot load the program: %s", strerror(errno));
	fd = opts.tracepoint ? attach_tracepoint(fd, opts.tracepoint) :
			       ioctl(event, PERF_EVENT_IOC_SET_BPF, fd);
	ASSERT_GE(fd, 0) TH_LOG("cannot attach the program: %s", strerror(errno));
	buffer_size = opts.size;
	return fd;
}

static int attach(struct __test_metadata *_metadata, const char *tracepoint, int size)
{
	struct prog_opts opts = { .tracepoint = tracepoint, .size = size };

	return attach_to(_metadata, opts, lbr.events[0]);
}

/* Take a snapshot of these branches at each system call. */
static void watch(struct __test_metadata *_metadata, __u64 branch_type)
{
	start_users(_metadata, branch_type);
	attach(_metadata, "sys_enter", FULL_SIZE);
}

static int nr_entries(const struct shot *shot)
{
	return shot->ret > 0 ? shot->ret / ENTRY_SIZE : 0;
}

/* The helper returns whole entries. It may clear the rest of the buffer, but no more. */
static struct shot *check_bounds(struct __test_metadata *_metadata, struct shot *shot)
{
	const unsigned char *bytes = (const unsigned char *)shot->entries;
	int i = nr_entries(shot) * ENTRY_SIZE;

	ASSERT_TRUE(shot->ret < 0 ||
		    (shot->ret == i && i <= buffer_size && i <= lbr.depth * ENTRY_SIZE))
		TH_LOG("the helper returns %lld for a buffer of %d bytes", shot->ret, buffer_size);
	while (i < FULL_SIZE && (bytes[i] == POISON || (!bytes[i] && i < buffer_size)))
		i++;
	ASSERT_EQ(i, FULL_SIZE) TH_LOG("the helper returns %lld, but wrote byte %d", shot->ret, i);
	return shot;
}

/* The snapshot at the system call that ends @workload */
static struct shot *shoot(struct __test_metadata *_metadata, workload_t *workload, long laps)
{
	log_start(shot_log, 1);
	workload(0, 0, NULL, laps, __NR_getppid);
	ASSERT_EQ(log_stop(shot_log), 1);
	return check_bounds(_metadata, shot_log->shots);
}

static workload_t *last_rungs(int nr)
{
	return (workload_t *)rung(RUNGS - nr);
}

/* The snapshot of a single rung, which reaches back through a system call to the ladder */
static struct shot *shoot_past_syscall(struct __test_metadata *_metadata)
{
	workload_t *last_rung = last_rungs(1);

	log_start(shot_log, 2);
	ladder(0, 0, NULL, 1, __NR_getppid);
	last_rung(0, 0, NULL, 1, __NR_getppid);
	ASSERT_EQ(log_stop(shot_log), 2);
	return check_bounds(_metadata, &shot_log->shots[1]);
}

/* The first snapshot of a new user, which wipes the LBR and runs a few branches */
static struct shot *shoot_new_user(struct __test_metadata *_metadata)
{
	workload_t *rungs = last_rungs(SHORT_STACK);

	open_users(_metadata, lbr_event(USER_BRANCHES, 0));
	attach(_metadata, "sys_enter", FULL_SIZE);
	log_start(shot_log, 2);
	rungs(lbr.events[0], PERF_EVENT_IOC_ENABLE, NULL, 1, __NR_ioctl);
	rungs(0, 0, NULL, 1, __NR_getppid);
	ASSERT_EQ(log_stop(shot_log), 2);
	return check_bounds(_metadata, &shot_log->shots[1]);
}

/* It has the ladder's last @nr steps, newest first, and nothing else. */
static bool is_ladder_end(const struct shot *shot, int nr)
{
	return nr_entries(shot) == nr && rung_of(shot->entries) == RUNGS - 1 &&
	       ladder_length(shot->entries, nr) == nr;
}

static void expect_most(struct __test_metadata *_metadata, int good, int total, const char *what)
{
	const struct shot *shot = shot_log->shots;

	EXPECT_GT(good, total / 2) {
		TH_LOG("%d of %d snapshots %s", good, total, what);
		TH_LOG("one gives %lld, and has the ladder at %#lx", shot->ret, rung(0));
		for (int i = 0; i < nr_entries(shot) && i < SHORT_STACK; i++)
			TH_LOG("%#llx -> %#llx", shot->entries[i].from, shot->entries[i].to);
	}
}

static void expect_ladder(struct __test_metadata *_metadata, int nr)
{
	int good = 0;

	for (int i = 0; i < ATTEMPTS; i++)
		good += is_ladder_end(shoot(_metadata, ladder, 1), nr);
	expect_most(_metadata, good, ATTEMPTS, "have the end of the ladder");
}

/* The verifier replaces a call of the helper with code of its own, but only for the JIT. */
FIXTURE(helper) {
	long old_jit;
};

FIXTURE_VARIANT(helper) {
	bool jit;
};

FIXTURE_VARIANT_ADD(helper, jit) { .jit = true };
FIXTURE_VARIANT_ADD(helper, interpreted) {};

static bool set_jit(long value)
{
	FILE *file;

	if (read_number(JIT_SYSCTL) == value)
		return true;
	file = fopen(JIT_SYSCTL, "w");
	if (!file)
		return false;
	fprintf(file, "%ld", value);
	return !fclose(file);
}

FIXTURE_SETUP(helper)
{
	if (!prepare_bpf(_metadata, true, false))
		return;

	/* Without the sysctl, there is only the interpreter. */
	self->old_jit = read_number(JIT_SYSCTL);
	if (self->old_jit < 0 ? variant->jit : !set_jit(variant->jit))
		SKIP(return, "cannot turn the BPF JIT %s", variant->jit ? "on" : "off");
}

FIXTURE_TEARDOWN(helper)
{
	if (self->old_jit >= 0)
		set_jit(self->old_jit);
}

TEST_F(helper, newest_first)
{
	watch(_metadata, USER_BRANCHES);
	expect_ladder(_metadata, lbr.depth);
}

TEST_F(helper, short_buffer)
{
	const int sizes[] = {
		ENTRY_SIZE, 6 * ENTRY_SIZE - 1, lbr.depth * ENTRY_SIZE - 1, lbr.depth * ENTRY_SIZE,
	};

	start_users(_metadata, USER_BRANCHES);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		int link = attach(_metadata, "sys_enter", sizes[i]);

		expect_ladder(_metadata, sizes[i] / ENTRY_SIZE);
		close(link);
	}
}

TEST_F(helper, no_room)
{
	start_users(_metadata, USER_BRANCHES);
	for (int size = 0; size < ENTRY_SIZE; size += ENTRY_SIZE - 1) {
		int link = attach(_metadata, "sys_enter", size);

		EXPECT_EQ(shoot(_metadata, ladder, 1)->ret, -ENOENT);
		close(link);
	}
}

static struct shot *shoot_with_flags(struct __test_metadata *_metadata, __u64 flags)
{
	struct prog_opts opts = { .tracepoint = "sys_enter", .size = FULL_SIZE, .flags = flags };
	int link = attach_to(_metadata, opts, -1);

	log_start(shot_log, 1);
	ladder(0, 0, NULL, 1, __NR_getppid);
	ASSERT_EQ(log_stop(shot_log), 1);
	close(link);
	return shot_log->shots;
}

TEST_F(helper, bad_flags)
{
	start_users(_metadata, USER_BRANCHES);
	EXPECT_EQ(shoot_with_flags(_metadata, 1)->ret, -EINVAL);
	EXPECT_EQ(shoot_with_flags(_metadata, 1ULL << 63)->ret, -EINVAL);
}

TEST_F(helper, bad_flags_give_no_branches)
{
	struct shot *shot;

	start_users(_metadata, USER_BRANCHES);
	shot = shoot_with_flags(_metadata, 1);
	for (int i = 0; i < FULL_SIZE; i++) {
		ASSERT_EQ(((unsigned char *)shot->entries)[i], POISON)
			TH_LOG("the helper returns %lld, but wrote byte %d", shot->ret, i);
	}
}

/* These tests run with each mix of plain and PEBS events as the LBR's users. */
FIXTURE(lbr) {};

FIXTURE_VARIANT(lbr) {
	bool plain, pebs;
};

FIXTURE_VARIANT_ADD(lbr, plain) { .plain = true };
FIXTURE_VARIANT_ADD(lbr, pebs) { .pebs = true };
FIXTURE_VARIANT_ADD(lbr, both) { .plain = true, .pebs = true };

FIXTURE_SETUP(lbr)
{
	prepare_bpf(_metadata, variant->plain, variant->pebs);
}

FIXTURE_TEARDOWN(lbr)
{
}

/* Each snapshot has the branches that have just run. */
TEST_F(lbr, task)
{
	int good = 0;

	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		bool whole = is_ladder_end(shoot(_metadata, ladder, 1), lbr.depth);
		struct shot *shot = shoot(_metadata, last_rungs(1), 1);

		good += whole && ladder_length(shot->entries, nr_entries(shot)) == 1;
	}
	expect_most(_metadata, good, ATTEMPTS, "have the branches that have just run");
}

/* Setting a period writes MSRs, most of them under perf_pmu_disable(). */
static int shoot_disabled_section(struct __test_metadata *_metadata)
{
	__u64 period = 1 << 30;
	int nr;

	log_start(shot_log, 16);
	ladder(lbr.events[0], PERF_EVENT_IOC_PERIOD, &period, 1, __NR_ioctl);
	nr = log_stop(shot_log);
	ASSERT_GT(nr, 0);
	return nr;
}

TEST_F(lbr, disabled_section)
{
	int good = 0;

	start_users(_metadata, USER_BRANCHES);
	attach(_metadata, "write_msr", FULL_SIZE);
	for (int i = 0; i < ATTEMPTS; i++) {
		int nr = shoot_disabled_section(_metadata);
		bool whole = true;

		while (nr--)
			whole &= is_ladder_end(check_bounds(_metadata, &shot_log->shots[nr]),
					       lbr.depth);
		good += whole;
	}
	expect_most(_metadata, good, ATTEMPTS, "have the end of the ladder");
}

/* Take a snapshot in each PMI of the first user. Returns their number. */
static int shoot_pmis(struct __test_metadata *_metadata, int counter_map)
{
	struct prog_opts opts = { .size = FULL_SIZE, .counter_map = counter_map };
	int nr;

	attach_to(_metadata, opts, lbr.events[0]);
	log_start(shot_log, 2 * SAMPLES);
	sample_ladder(_metadata);
	nr = log_stop(shot_log);

	ASSERT_GE(nr, SAMPLES / 2) TH_LOG("too few PMIs");
	for (int i = 0; i < nr; i++)
		check_bounds(_metadata, &shot_log->shots[i]);
	return nr;
}

static void expect_ladder_in_pmi(struct __test_metadata *_metadata, __u64 branch_type)
{
	int nr, good = 0;

	open_users(_metadata, lbr_event(branch_type, PERIOD));
	nr = shoot_pmis(_metadata, 0);
	for (struct shot *shot = shot_log->shots; shot < shot_log->shots + nr; shot++) {
		int len = nr_entries(shot);
		/* The freeze may come too late to keep the NMI itself out. */
		int skip = len && (__s64)shot->entries->to < 0;

		good += ladder_length(shot->entries + skip, len - skip) + skip == lbr.depth;
	}
	expect_most(_metadata, good, nr, "have the code that the PMI interrupted");
}

TEST_F(lbr, pmi)
{
	expect_ladder_in_pmi(_metadata, USER_BRANCHES);
}

/* The snapshot shows none of the handler, although its branches are selected. */
TEST_F(lbr, pmi_kernel_branches)
{
	if (!perfmon_version() && !cpuinfo_has("amd_lbr_pmc_freeze"))
		SKIP(return, "a PMI does not freeze the LBR");
	expect_ladder_in_pmi(_metadata, ALL_BRANCHES);
}

TEST_F(lbr, pmi_kernel_only)
{
	int nr, good = 0;

	open_users(_metadata, lbr_event(KERNEL_BRANCHES, PERIOD));
	nr = shoot_pmis(_metadata, 0);
	for (struct shot *shot = shot_log->shots; shot < shot_log->shots + nr; shot++) {
		struct perf_branch_entry *e = shot->entries;

		good += nr_entries(shot) > 1 && (__s64)(e[0].to & e[1].to) < 0;
	}
	expect_most(_metadata, good, nr, "start with kernel branches");
}

/* The users have left samples behind, but have stopped. */
TEST_F(lbr, no_user)
{
	open_users(_metadata, lbr_event(USER_BRANCHES, PERIOD));
	sample_ladder(_metadata);
	attach(_metadata, "sys_enter", FULL_SIZE);
	EXPECT_EQ(shoot(_metadata, ladder, 1)->ret, -ENOENT)
		TH_LOG("the helper returns branches although nothing records any");
}

/* A snapshot has branches, and then only zeros. Returns the number of branches. */
static int check_padding(struct __test_metadata *_metadata, const struct shot *shot)
{
	static const struct perf_branch_entry zero;
	int nr = 0;

	while (nr < nr_entries(shot) && shot->entries[nr].from && shot->entries[nr].to)
		nr++;
	for (int i = nr; i < nr_entries(shot); i++) {
		ASSERT_EQ(memcmp(&shot->entries[i], &zero, sizeof(zero)), 0)
			TH_LOG("entry %d is left over after the last branch", i);
	}
	return nr;
}

/* Likewise, and the branches are those that this test has run. */
static int check_no_leftovers(struct __test_metadata *_metadata, const struct shot *shot)
{
	const struct perf_branch_entry *e = shot->entries;
	int nr = check_padding(_metadata, shot);

	for (int i = 0; i < nr; i++) {
		ASSERT_NE(e[i].from, (unsigned long)decoy_loop)
			TH_LOG("entry %d is left over from an earlier sample", i);
		ASSERT_FALSE(i && rung_of(&e[i]) >= 0 && e[i].from == e[i - 1].from)
			TH_LOG("entry %d is left over from filtering", i);
	}
	return nr;
}

/* The return from the first system call takes a slot, but does not pass the filter. */
TEST_F(lbr, filtered_out)
{
	int good = 0;

	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot_past_syscall(_metadata);

		good += check_no_leftovers(_metadata, shot) >= lbr.depth - 1;
	}
	expect_most(_metadata, good, ATTEMPTS, "have the other branches");
}

TEST_F(lbr, few_branches)
{
	struct shot *shot = shoot_new_user(_metadata);
	int nr = check_no_leftovers(_metadata, shot);

	/* The rungs, the call of them, and the return from the call before */
	EXPECT_LE(nr, SHORT_STACK + 2);
	if (nr > SHORT_STACK)
		EXPECT_EQ(ladder_length(shot->entries, nr), SHORT_STACK);
}

/* A sample that is cut short keeps its size when its program takes a snapshot. */
TEST_F(lbr, sample_intact)
{
	struct perf_event_attr attr = lbr_event(USER_BRANCHES, PERIOD);
	struct perf_event_mmap_page *ring;

	attr.sample_max_stack = SHORT_STACK;
	open_users(_metadata, attr);
	ring = map_ring(_metadata, lbr.events[0]);
	shoot_pmis(_metadata, 0);
	expect_ladder_samples(_metadata, ring, SHORT_STACK);
}

/* The tests for which one plain user of the LBR will do */
FIXTURE(snapshot) {};

FIXTURE_SETUP(snapshot)
{
	prepare_bpf(_metadata, true, false);
}

FIXTURE_TEARDOWN(snapshot)
{
}

/* Some callers size their buffers by the first snapshot, however few branches it has. */
TEST_F(snapshot, constant_length)
{
	long first = shoot_new_user(_metadata)->ret;

	EXPECT_EQ(shoot(_metadata, ladder, 1)->ret, first);
}

static void expect_no_kernel_address(struct __test_metadata *_metadata)
{
	int good = 0;

	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot_past_syscall(_metadata);

		for (int n = 0; n < nr_entries(shot); n++) {
			ASSERT_GE((__s64)(shot->entries[n].from | shot->entries[n].to), 0)
				TH_LOG("entry %d has a kernel address", n);
		}
		good += nr_entries(shot) > SHORT_STACK && rung_of(&shot->entries[SHORT_STACK]) >= 0;
	}
	expect_most(_metadata, good, ATTEMPTS, "reach back through the system call");
}

/* The hardware records the return from a system call as a user branch. */
TEST_F(snapshot, user_only)
{
	watch(_metadata, USER_BRANCHES);
	expect_no_kernel_address(_metadata);
}

/* An event that cannot have the LBR must not change the filter of one that has. */
TEST_F(lbr, rival_filter)
{
	struct perf_event_attr own = lbr_event(USER_BRANCHES, 0), other = own;
	struct perf_event_attr rival = lbr_event(ALL_BRANCHES, 0);
	__u64 count;
	int leader;

	own.pinned = 1;
	open_users(_metadata, own);
	enable_users(_metadata);
	attach(_metadata, "sys_enter", FULL_SIZE);

	/* Its group needs every counter, so it is added in a transaction that then fails. */
	other.sample_type = 0;
	other.branch_sample_type = 0;
	other.disabled = 1;
	leader = open_event(&other, -1);
	ASSERT_GE(leader, 0);
	ASSERT_GE(open_event(&rival, leader), 0);
	other.disabled = 0;
	while (open_event(&other, leader) >= 0)
		;
	ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), 0);

	expect_no_kernel_address(_metadata);
	ASSERT_EQ(read(leader, &count, sizeof(count)), sizeof(count));
	EXPECT_EQ(count, 0) TH_LOG("the rival has run");
}

/* Another event's filter neither narrows a snapshot, nor outlives that event. */
TEST_F(lbr, passing_filter)
{
	struct perf_event_attr other = lbr_event(no_ladder_filter(), 0);
	int fd;

	watch(_metadata, USER_BRANCHES);
	fd = open_event(&other, -1);
	if (fd < 0)
		SKIP(return, "the LBR has no such filter: %s", strerror(errno));
	expect_ladder(_metadata, lbr.depth);
	close(fd);
	expect_ladder(_metadata, lbr.depth);
}

/* A direct jump that has run before is predicted, and has none of the other flags. */
TEST_F(snapshot, flags)
{
	int good = 0;

	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot(_metadata, ladder, 100);
		int nr = ladder_length(shot->entries, nr_entries(shot)), predicted = 0;

		for (struct perf_branch_entry *e = shot->entries; e < shot->entries + nr; e++) {
			ASSERT_NE((int)e->predicted, (int)e->mispred);
			ASSERT_FALSE(e->in_tx || e->abort || e->reserved);
			predicted += e->predicted;
		}
		good += predicted > lbr.depth / 2;
	}
	expect_most(_metadata, good, ATTEMPTS, "have predicted jumps");
}

TEST_F(snapshot, cycles)
{
	int good = 0;

	if (perfmon_version() < 4)
		SKIP(return, "the LBR does not count cycles");
	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot(_metadata, ladder, 1);
		int cycles = 0;

		for (int n = 0; n < nr_entries(shot); n++)
			cycles += shot->entries[n].cycles;
		good += cycles > 0 && cycles < 1000 * lbr.depth;
	}
	expect_most(_metadata, good, ATTEMPTS, "have a plausible number of cycles");
}

/* A lap of the tour, newest first as at its end */
static const struct {
	const void *from;
	int type;
	__u64 filters;
} tour_steps[] = {
	{ tour_jump, PERF_BR_UNCOND },
	{ tour_ind_jump, PERF_BR_IND, PERF_SAMPLE_BRANCH_IND_JUMP },
	{ tour_return, PERF_BR_RET, PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ tour_ind_call, PERF_BR_IND_CALL,
	  PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_IND_CALL },
	{ tour_return, PERF_BR_RET, PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ tour, PERF_BR_CALL, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_CALL },
	{ tour_loop, PERF_BR_COND, PERF_SAMPLE_BRANCH_COND },
};

FIXTURE(filter) {};

FIXTURE_VARIANT(filter) {
	__u64 type;
};

FIXTURE_VARIANT_ADD(filter, any) { PERF_SAMPLE_BRANCH_ANY };
FIXTURE_VARIANT_ADD(filter, any_call) { PERF_SAMPLE_BRANCH_ANY_CALL };
FIXTURE_VARIANT_ADD(filter, any_return) { PERF_SAMPLE_BRANCH_ANY_RETURN };
FIXTURE_VARIANT_ADD(filter, call) { PERF_SAMPLE_BRANCH_CALL };
FIXTURE_VARIANT_ADD(filter, cond) { PERF_SAMPLE_BRANCH_COND };
FIXTURE_VARIANT_ADD(filter, ind_call) { PERF_SAMPLE_BRANCH_IND_CALL };
FIXTURE_VARIANT_ADD(filter, ind_jump) { PERF_SAMPLE_BRANCH_IND_JUMP };

FIXTURE_SETUP(filter)
{
	if (prepare_bpf(_metadata, true, false) && !can_select(variant->type))
		SKIP(return, "the LBR has no such filter");
}

FIXTURE_TEARDOWN(filter)
{
}

/* The last two laps, which any LBR has room for, have just the branches of that type. */
static void expect_tour(struct __test_metadata *_metadata, __u64 type)
{
	int good = 0;

	watch(_metadata, type | PERF_SAMPLE_BRANCH_USER);
	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot(_metadata, tour, MAX_DEPTH);
		struct perf_branch_entry *e = shot->entries;
		bool right = true;

		for (int n = 0; n < 2 * ARRAY_SIZE(tour_steps); n++) {
			int step = n % ARRAY_SIZE(tour_steps);

			if (!(type & (tour_steps[step].filters | PERF_SAMPLE_BRANCH_ANY)))
				continue;
			right &= e->from == (unsigned long)tour_steps[step].from;
			right &= !(type & PERF_SAMPLE_BRANCH_TYPE_SAVE) ||
				 e->type == tour_steps[step].type;
			e++;
		}
		good += right;
	}
	expect_most(_metadata, good, ATTEMPTS, "have the branches that were asked for");
}

TEST_F(filter, selects)
{
	expect_tour(_metadata, variant->type);
}

TEST_F(snapshot, types)
{
	expect_tour(_metadata, PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_TYPE_SAVE);
}

/* A fault keeps its own source and type, although a system call is just ahead. */
TEST_F(snapshot, fault_source)
{
	__u64 type = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_TYPE_SAVE |
		     PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL;
	char *pages = mmap(NULL, ATTEMPTS * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct shot *shot = shot_log->shots;
	int seen = 0, good = 0;

	ASSERT_NE(pages, MAP_FAILED);
	madvise(pages, ATTEMPTS * getpagesize(), MADV_NOHUGEPAGE);
	start_users(_metadata, type);
	attach(_metadata, "page_fault_user", FULL_SIZE);

	for (int i = 0; i < ATTEMPTS; i++) {
		struct perf_branch_entry *e = shot->entries, *end;

		log_start(shot_log, 1);
		poke(0, 0, pages + i * getpagesize(), 1, __NR_getppid);
		ASSERT_EQ(log_stop(shot_log), 1);

		/* The newest branch from user space is the fault. */
		for (end = e + nr_entries(shot); e < end && (__s64)e->from <= 0;)
			e++;
		if (e == end)
			continue;
		seen++;
		good += e->from == (unsigned long)poke && e->type == PERF_BR_IRQ;
	}
	if (seen < ATTEMPTS / 2)
		SKIP(return, "the kernel's own calls push the fault out of the LBR");
	expect_most(_metadata, good, seen, "have the fault where it was taken");
}

/*
 * Each branch on the way to stopping the LBR costs the caller an entry. The limit
 * is that of the helper's BPF selftest, unless LBR_MAX_WASTED sets another.
 */
TEST_F(snapshot, few_wasted)
{
	struct prog_opts opts = { .tracepoint = "sys_enter", .size = FULL_SIZE, .jumps = 5 };
	int limit = atoi(getenv("LBR_MAX_WASTED") ?: "9"), good = 0;

	if (read_number(JIT_SYSCTL) <= 0)
		SKIP(return, "the BPF JIT is off");
	if (!access("/proc/lockdep", F_OK))
		SKIP(return, "lockdep runs before the LBR can be stopped");
	start_users(_metadata, ALL_BRANCHES);
	attach_to(_metadata, opts, -1);

	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = shoot(_metadata, ladder, 1);
		struct perf_branch_entry *e = shot->entries;
		int nr = nr_entries(shot), wasted = 0, end;

		while (wasted + 1 < nr && e[wasted].from != e[wasted + 1].from)
			wasted++;
		for (end = wasted; end < nr && e[end].from == e[wasted].from;)
			end++;
		good += wasted <= limit && end - wasted == opts.jumps;
	}
	expect_most(_metadata, good, ATTEMPTS, "have the program's loop among the first entries");
}

/* How many of the newest entries are calls that descend() has made or taken */
static int descent(const struct shot *shot)
{
	int nr = 0;

	while (nr < nr_entries(shot) && shot->entries[nr].to == (unsigned long)descend)
		nr++;
	return nr;
}

TEST_F(snapshot, user_call_stack)
{
	int good = 0;

	if (!can_select(USER_CALLS))
		SKIP(return, "the LBR has no call stack mode");
	watch(_metadata, USER_CALLS);
	for (int i = 0; i < ATTEMPTS; i++)
		good += descent(shoot(_metadata, descend, SHORT_STACK)) == SHORT_STACK;
	expect_most(_metadata, good, ATTEMPTS, "have the calls that have not returned");
}

/* Start a task that climbs the ladder and answers each byte. @fds are for read and write. */
static void start_partner(struct __test_metadata *_metadata, int fds[2], __u64 branch_type)
{
	struct perf_event_attr attr = lbr_event(branch_type, 0);
	int there[2], back[2];
	pid_t child;
	char byte;

	ASSERT_EQ(pipe(there) | pipe(back), 0);
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		/* While it is preempted in the BPF program, this CPU's runs of that are missed. */
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
		close(there[1]);
		if (open_event(&attr, -1) < 0)
			_exit(1);
		while (ladder(there[0], (long)&byte, (void *)1, 1, __NR_read) == 1)
			ladder(back[1], (long)&byte, (void *)1, 1, __NR_write);
		_exit(0);
	}
	close(back[1]);
	fds[0] = back[0];
	fds[1] = there[1];
}

/* Let that task run, while this one is @frames calls further down. */
static void switch_away(struct __test_metadata *_metadata, const int fds[2], int frames)
{
	char byte = 0;

	ASSERT_EQ(descend(fds[1], (long)&byte, (void *)1, frames, __NR_write), 1);
	ASSERT_EQ(descend(fds[0], (long)&byte, (void *)1, frames, __NR_read), 1);
}

static int user_stack_depth(struct __test_metadata *_metadata)
{
	struct shot *shot = shoot(_metadata, descend, 1);
	int nr = 0;

	while (nr < nr_entries(shot) && shot->entries[nr].from &&
	       shot->entries[nr].from != (unsigned long)decoy_loop)
		nr++;
	return nr;
}

/* A task's call stack comes back as it was saved, without that of an earlier switch. */
TEST_F(lbr, call_stack_switch)
{
	int fds[2], before;

	if (!can_select(USER_CALLS))
		SKIP(return, "the LBR has no call stack mode");
	/* The other task uses the LBR too, so that this one's stack has to be restored. */
	start_partner(_metadata, fds, USER_CALLS);
	watch(_metadata, USER_CALLS);

	before = user_stack_depth(_metadata);
	ASSERT_GT(before, 0) TH_LOG("the snapshot has no call stack");
	switch_away(_metadata, fds, 8);
	switch_away(_metadata, fds, 1);
	EXPECT_EQ(user_stack_depth(_metadata), before)
		TH_LOG("a context switch has changed the call stack");
}

TEST_F(snapshot, no_other_task)
{
	int fds[2];

	start_partner(_metadata, fds, USER_BRANCHES);
	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		struct shot *shot = &shot_log->shots[2];

		log_start(shot_log, 3);
		switch_away(_metadata, fds, 1);
		descend(0, 0, NULL, 1, __NR_getppid);
		ASSERT_EQ(log_stop(shot_log), 3);
		for (int n = 0; n < nr_entries(shot); n++) {
			ASSERT_LT(rung_of(&shot->entries[n]), 0)
				TH_LOG("entry %d is another task's", n);
		}
	}
}

static struct perf_event_attr instructions_event(__u64 period)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period	= period,
	};
}

/* A map with a counter of this task's instructions, in the kernel too */
static int counter_map(struct __test_metadata *_metadata)
{
	struct perf_event_attr event = instructions_event(0);
	int map = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), 0);
	int key = 0, fd = open_event(&event, -1);
	union bpf_attr attr;

	ASSERT_GE(map, 0);
	ASSERT_GE(fd, 0);
	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&fd;
	ASSERT_EQ(sys_bpf(BPF_MAP_UPDATE_ELEM, &attr), 0);
	return map;
}

static int attach_counting(struct __test_metadata *_metadata, const char *tracepoint, int size)
{
	struct prog_opts opts = {
		.tracepoint = tracepoint,
		.size = size,
		.counter_map = counter_map(_metadata),
	};

	return attach_to(_metadata, opts, -1);
}

TEST_F(snapshot, counters_restart)
{
	struct shot *shot;

	start_users(_metadata, USER_BRANCHES);
	attach_counting(_metadata, "sys_enter", FULL_SIZE);
	shot = shoot(_metadata, ladder, 1);
	EXPECT_NE(shot->count[2], shot->count[3]) TH_LOG("the counters stay off");
}

/* The instructions counted across the call of the helper, when nothing interrupts it */
static __u64 least_counted(struct __test_metadata *_metadata, int size)
{
	int link = attach_counting(_metadata, "sys_enter", size);
	__u64 *count = shot_log->shots->count, least = -1;

	for (int i = 0; i < ATTEMPTS; i++) {
		log_start(shot_log, 1);
		ladder(0, 0, NULL, 1, __NR_getppid);
		ASSERT_EQ(log_stop(shot_log), 1);
		if (count[2] - count[1] < least)
			least = count[2] - count[1];
	}
	close(link);
	return least;
}

/* Reading and filtering a slot takes far more than 16 instructions. */
TEST_F(snapshot, not_counted)
{
	__u64 without;

	start_users(_metadata, USER_BRANCHES);
	without = least_counted(_metadata, -1);
	EXPECT_LT(least_counted(_metadata, FULL_SIZE), without + 16 * lbr.depth)
		TH_LOG("the counters run while the LBR is read");
}

/*
 * A second program samples the interrupt flag in the system call that follows.
 * Now and then a sample comes before the snapshot, or after a task switch has
 * turned interrupts on, so one system call would prove nothing.
 */
TEST_F(snapshot, interrupts_restored)
{
	struct perf_event_attr attr = instructions_event(PERIOD);
	struct prog_opts sampler = { .size = -1, .id = 1 };
	int good = 0, random = open("/dev/urandom", O_RDONLY);
	static char buffer[32768];

	/* A page fault would turn interrupts on. */
	memset(buffer, 1, sizeof(buffer));
	attr.exclude_user = 1;
	attach_to(_metadata, sampler, open_event(&attr, -1));
	watch(_metadata, USER_BRANCHES);

	for (int i = 0; i < ATTEMPTS; i++) {
		const struct shot *shot = shot_log->shots;
		bool enabled = false;

		log_start(shot_log, SAMPLES);
		ASSERT_EQ(read(random, buffer, sizeof(buffer)), sizeof(buffer));
		for (int nr = log_stop(shot_log); nr; nr--, shot++)
			enabled |= shot->id && (shot->flags & X86_EFLAGS_IF);
		good += enabled;
	}
	EXPECT_GT(good, ATTEMPTS / 2)
		TH_LOG("interrupts are on in %d of %d system calls", good, ATTEMPTS);
}

static long watched;

static int open_watchpoint(void)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_BREAKPOINT,
		.bp_type	= HW_BREAKPOINT_W,
		.bp_addr	= (unsigned long)&watched,
		.bp_len		= sizeof(watched),
		.exclude_kernel	= 1,
	};

	return open_event(&attr, -1);
}

static void expect_hits(struct __test_metadata *_metadata, int watchpoint, int wanted)
{
	__u64 hits = 0;

	ASSERT_EQ(read(watchpoint, &hits, sizeof(hits)), sizeof(hits));
	EXPECT_EQ(hits, wanted);
}

/* A debug exception turns the LBR off, but the second snapshot after it is live. */
TEST_F(snapshot, second_after_watchpoint)
{
	int fd = open_watchpoint(), good = 0;

	if (fd < 0)
		SKIP(return, "no watchpoint: %s", strerror(errno));
	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		__atomic_store_n(&watched, i, __ATOMIC_RELAXED);
		shoot(_metadata, last_rungs(1), 1);
		good += is_ladder_end(shoot(_metadata, ladder, 1), lbr.depth);
		shoot(_metadata, last_rungs(1), 1);
	}
	expect_most(_metadata, good, ATTEMPTS, "have the end of the ladder");
	expect_hits(_metadata, fd, ATTEMPTS);
}

TEST_F(lbr, after_watchpoint)
{
	int fd = open_watchpoint(), good = 0;

	if (fd < 0)
		SKIP(return, "no watchpoint: %s", strerror(errno));
	watch(_metadata, USER_BRANCHES);
	for (int i = 0; i < ATTEMPTS; i++) {
		__atomic_store_n(&watched, i, __ATOMIC_RELAXED);
		good += is_ladder_end(shoot(_metadata, ladder, 1), lbr.depth);
	}
	expect_most(_metadata, good, ATTEMPTS, "have the branches since the watchpoint");
	expect_hits(_metadata, fd, ATTEMPTS);
}

/*
 * The counter must run after each snapshot if, and only if, it ran before.
 * Returns the number of shots in which it did not run.
 */
static int check_counter(struct __test_metadata *_metadata, int nr)
{
	int stopped = 0;

	for (int i = 0; i < nr; i++) {
		__u64 *count = shot_log->shots[i].count;

		ASSERT_EQ(count[2] == count[3], count[0] == count[1])
			TH_LOG("a snapshot %s the counters",
			       count[0] == count[1] ? "starts" : "stops");
		stopped += count[0] == count[1];
	}
	return stopped;
}

TEST_F(lbr, pmi_stays_disabled)
{
	int map = counter_map(_metadata);

	open_users(_metadata, lbr_event(USER_BRANCHES, PERIOD));
	EXPECT_GE(check_counter(_metadata, shoot_pmis(_metadata, map)), SAMPLES / 2);
}

TEST_F(lbr, section_stays_disabled)
{
	int stopped = 0;

	start_users(_metadata, USER_BRANCHES);
	attach_counting(_metadata, "write_msr", FULL_SIZE);
	for (int i = 0; i < ATTEMPTS; i++)
		stopped += check_counter(_metadata, shoot_disabled_section(_metadata));
	EXPECT_GT(stopped, 0);
}

/* A snapshot at each WRMSR that wipes the LBR has no slot that is empty, or half so. */
TEST_F(lbr, just_wiped)
{
	int nr;

	open_users(_metadata, lbr_event(ALL_BRANCHES, 0));
	attach(_metadata, "write_msr", FULL_SIZE);
	log_start(shot_log, MAX_SHOTS);
	enable_users(_metadata);
	nr = log_stop(shot_log);

	ASSERT_GT(nr, 0);
	for (int i = 0; i < nr; i++)
		check_padding(_metadata, check_bounds(_metadata, &shot_log->shots[i]));
}

static bool same_branches(const struct shot *a, const struct shot *b)
{
	for (int i = 0; a->ret == b->ret && i < nr_entries(a); i++) {
		if (a->entries[i].from != b->entries[i].from ||
		    a->entries[i].to != b->entries[i].to)
			return false;
	}
	return a->ret == b->ret;
}

/* A second program takes a snapshot at each RDMSR of the first. The LBR must not move. */
TEST_F(lbr, nested)
{
	struct prog_opts inner = { .tracepoint = "read_msr", .size = FULL_SIZE, .id = 1 };
	struct shot *outer = shot_log->shots;
	int nr = 0, nested = 0, same = 0;

	watch(_metadata, ALL_BRANCHES);
	attach_to(_metadata, inner, -1);

	/* An interrupt that reads an MSR may come first. */
	for (int i = 0; i < ATTEMPTS && (!nr || outer->id); i++) {
		log_start(shot_log, MAX_SHOTS);
		ladder(0, 0, NULL, 1, __NR_getppid);
		nr = log_stop(shot_log);
	}
	ASSERT_GT(check_no_leftovers(_metadata, check_bounds(_metadata, outer)), 0);

	for (int i = 1; i < nr; i++) {
		check_no_leftovers(_metadata, check_bounds(_metadata, &outer[i]));
		nested += outer[i].nested;
		same += same_branches(outer, &outer[i]);
	}
	if (nested < lbr.depth)
		SKIP(return, "the driver does not read the LBR with RDMSR");
	/* A few accesses may come before the LBR stops, or after it starts. */
	EXPECT_GE(same, nested - 8) TH_LOG("the LBR moves while a snapshot reads it");
}

/* Two programs at one tracepoint have the same callers in the kernel. */
TEST_F(lbr, kernel_call_stack)
{
	__u64 type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_KERNEL;
	struct shot *shot = shot_log->shots;
	int good = 0;

	if (!can_select(type))
		SKIP(return, "the LBR has no call stack mode");
	watch(_metadata, type);
	attach(_metadata, "sys_enter", FULL_SIZE);

	for (int i = 0; i < ATTEMPTS; i++) {
		bool same;
		int nr;

		log_start(shot_log, 2);
		ladder(0, 0, NULL, 1, __NR_getppid);
		ASSERT_EQ(log_stop(shot_log), 2);
		nr = check_no_leftovers(_metadata, &shot[0]);
		same = check_no_leftovers(_metadata, &shot[1]) == nr && nr > 2;
		good += same && shot[0].entries[nr - 1].from == shot[1].entries[nr - 1].from;
	}
	expect_most(_metadata, good, ATTEMPTS, "leave the call stack as it was");
}

/* In instructions. The periods span the way from the ladder to the snapshot. */
#define SWEEP_LAPS	(260 * sweep_scale)
#define SWEEP_FIRST	(7500 * sweep_scale)
#define SWEEP_LAST	(16000 * sweep_scale)
/* The most that the counter may gain from a PMI in a snapshot */
#define SWEEP_SLACK	200
/* At the very end, the counters run again while the LBR is still frozen. */
#define SWEEP_TAIL	100

static int sweep_scale;

static int sweep_step(int event, __u64 period)
{
	__u64 never = 1 << 30;

	/* The last step's period may have run out again. Let that PMI arrive. */
	ioctl(event, PERF_EVENT_IOC_PERIOD, &never);
	ladder(0, 0, NULL, SWEEP_LAPS / 2, __NR_getppid);

	ioctl(event, PERF_EVENT_IOC_PERIOD, &period);
	log_start(shot_log, 4);
	ladder(0, 0, NULL, SWEEP_LAPS, __NR_getppid);
	return log_stop(shot_log);
}

static struct shot *find_outer(int nr)
{
	for (int i = 0; i < nr; i++) {
		if (!shot_log->shots[i].id)
			return &shot_log->shots[i];
	}
	return NULL;
}

struct sweep {
	/* An undisturbed snapshot */
	struct shot quiet;
	/* The last step's PMI was in the snapshot, found the LBR stopped, was counted */
	bool inside, stopped, counted;
};

static bool has_target(const struct shot *shot, __u64 ip)
{
	for (int i = 0; i < nr_entries(shot); i++) {
		if (shot->entries[i].to == ip)
			return true;
	}
	return false;
}

static void check_step(struct __test_metadata *_metadata, struct sweep *sweep, int nr)
{
	struct shot *outer = find_outer(nr), *quiet = &sweep->quiet;
	int pmis = 0;

	*sweep = (struct sweep){ .quiet = *quiet };
	if (!outer)
		return;
	ASSERT_NE(outer->count[2], outer->count[3]) TH_LOG("the counters stay off");

	for (struct shot *shot = shot_log->shots; shot < shot_log->shots + nr; shot++) {
		check_no_leftovers(_metadata, check_bounds(_metadata, shot));

		/* A short period can run out twice. The step is about the first time. */
		if (!shot->id || pmis++)
			continue;
		sweep->inside = shot->nested;

		if (!shot->nested)
			continue;

		/*
		 * Before the LBR is stopped, it records the PMI's return. After it
		 * is restarted, the outer snapshot is beyond harm.
		 */
		if (!same_branches(shot, outer)) {
			ASSERT_TRUE(has_target(outer, shot->ip) || same_branches(outer, quiet))
				TH_LOG("a PMI at %#llx changes the snapshot", shot->ip);
			continue;
		}
		sweep->stopped = true;
		sweep->counted = outer->count[2] - outer->count[1] >
				 quiet->count[2] - quiet->count[1] + SWEEP_SLACK;
	}
}

/*
 * Move an overflow ever closer to a snapshot, so that its PMI, which is always
 * a little late, lands inside. The PMI's program takes a snapshot too. While the
 * outer one has the LBR stopped, the two must match.
 *
 * LBR_SWEEP_STRIDE in the environment sets the step, in instructions.
 * LBR_SWEEP_SCALE makes the ladder so many times longer, for a PMI that is
 * more than about 6000 instructions late.
 */
TEST_F_TIMEOUT(lbr, pmi_sweep, 600)
{
	struct prog_opts inner = { .size = FULL_SIZE, .id = 1 };
	struct perf_event_attr attr = instructions_event(1 << 30);
	int stride = atoi(getenv("LBR_SWEEP_STRIDE") ?: "53");
	int event = open_event(&attr, -1), run = 0, longest = 0, stretch = 0, stopped = 0;
	struct shot *shot = shot_log->shots;
	struct sweep sweep = {};
	bool stable = false;
	int counted = 0;

	sweep_scale = atoi(getenv("LBR_SWEEP_SCALE") ?: "1");
	ASSERT_GT(sweep_scale, 0) TH_LOG("LBR_SWEEP_SCALE must be a positive number");
	ASSERT_GT(stride, 0) TH_LOG("LBR_SWEEP_STRIDE must be a positive number");
	ASSERT_GE(event, 0);
	start_users(_metadata, ALL_BRANCHES);
	attach_counting(_metadata, "sys_enter", FULL_SIZE);
	attach_to(_metadata, inner, event);

	for (int i = 0; i < ATTEMPTS && !stable; i++) {
		__u64 *count = sweep.quiet.count;

		ASSERT_EQ(sweep_step(event, 1 << 30), 1);
		stable = same_branches(shot, &sweep.quiet) &&
			 shot->count[2] - shot->count[1] == count[2] - count[1];
		sweep.quiet = *shot;
	}
	ASSERT_TRUE(stable);

	for (int period = SWEEP_FIRST; period < SWEEP_LAST; period += stride) {
		bool was_stopped = sweep.stopped;

		/*
		 * An interrupt on the way moves the PMI, and one just after the
		 * snapshot adds to the count. Neither happens every time.
		 */
		for (int i = 0; i < 4; i++) {
			check_step(_metadata, &sweep, sweep_step(event, period));
			if (!sweep.counted && sweep.inside == !!run && sweep.stopped == was_stopped)
				break;
		}
		counted += sweep.counted;
		ASSERT_LE(counted, 1 + SWEEP_TAIL / stride)
			TH_LOG("the PMI of period %d is counted", period);

		stretch = sweep.stopped ? stretch + 1 : 0;
		if (stretch > stopped)
			stopped = stretch;
		run = sweep.inside ? run + 1 : 0;
		if (run > longest)
			longest = run;
	}

	TH_LOG("%d steps in a row had a PMI in the snapshot", longest);
	TH_LOG("%d in a row found the LBR stopped", stopped);
	if (!stopped)
		SKIP(return, "no PMI was late enough to find the LBR stopped");
}

TEST_HARNESS_MAIN
