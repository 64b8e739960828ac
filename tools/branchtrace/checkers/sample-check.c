// SPDX-License-Identifier: GPL-2.0
/*
 * Compares what perf says led up to each sample of a PMU event with the
 * instruction log: its branch stack and call chain, or the instructions that
 * were decoded from the trace in it.
 *
 * Each sample must be at a later interrupt of its CPU than the one before, which
 * has its address and its history. A history may be short, but not wrong, so the
 * result says how many were whole. It also says how much the profile that the
 * histories give has in common with the count of every instruction in user space.
 *
 * That profile counts the instructions between the branches of each stack, as
 * AutoFDO does. A stack of long blocks covers more of them, so samples of cycles
 * make too much of such code. The weighted profile gives each sample one share.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "follow.h"

#define MAX_BRANCHES	1024
#define MAX_DEPTH	128
#define MAX_INSNS	(1 << 22)
#define NR_COUNTS	(1 << 18)

#define IS_KERNEL(address)	((address) >> 63)

/* BLR and RET are with or without pointer authentication. */
#define A64_IS_BL(op)	(((op) & 0xfc000000) == 0x94000000)
#define A64_IS_BLR(op)	(((op) & 0xfeff0000) == 0xd63f0000)
#define A64_IS_RET(op)	(((op) & 0xffff0000) == 0xd65f0000)
#define A64_IS_SVC(op)	(((op) & 0xffe0001f) == 0xd4000001)

struct branch {
	uint64_t from, to;
};

struct sample {
	unsigned int cpu, nr_branches, nr_frames;
	/* The log cannot show whether a branch to the next instruction was taken. */
	unsigned int nr_left_out;
	/* Both have the newest first. The first frame is the sample's address. */
	struct branch branches[MAX_BRANCHES];
	uint64_t frames[MAX_DEPTH + 1];
	/* It was made from the trace, and stands for one instruction. */
	bool decoded;
};

/* What a CPU has done up to @event. The rings are indexed by their counts. */
struct history {
	const struct insn_log_event *event;
	struct branch branches[MAX_BRANCHES];
	uint64_t nr_branches;
	uint64_t stack[MAX_DEPTH];
	unsigned int depth;
	/* Since the last sample */
	uint64_t *insns, nr_insns;
	/* The last instruction or exception, if the trace goes on from it */
	uint64_t from;
	uint32_t opcode;
};

struct count {
	uint64_t address, ran;
	double sampled[2];
};

static struct follower cpus[MAX_CPUS];
static struct history histories[MAX_CPUS];
static struct count counts[NR_COUNTS];
static uint64_t decoded[MAX_INSNS], nr_decoded, total_decoded;
static uint64_t samples, bare, whole_stacks, whole_chains, branches, frames;
static unsigned int nr_cpus, nr_counts, stack_size = 64;
static bool threads;

static struct count *count_of(uint64_t address)
{
	size_t i = address / INSN_SIZE % NR_COUNTS;

	while (counts[i].address && counts[i].address != address)
		i = (i + 1) % NR_COUNTS;
	if (!counts[i].address && ++nr_counts == NR_COUNTS)
		errx(2, "too many different instructions");
	counts[i].address = address;
	return &counts[i];
}

static bool read_sample(struct sample *s)
{
	static char word[256];
	struct branch b;

	if (!*word && scanf("%255s", word) != 1)
		return false;
	if (sscanf(word, "[%u]", &s->cpu) != 1 || s->cpu >= nr_cpus)
		errx(2, "a sample does not start with a CPU of the log: %s", word);

	s->nr_branches = 0;
	s->nr_frames = 0;
	s->nr_left_out = 0;
	s->decoded = false;
	while (*word = '\0', scanf("%255s", word) == 1 && *word != '[') {
		if (word[strlen(word) - 1] == ':') {
			s->decoded = !strncmp(word, "instructions", strlen("instructions"));
		} else if (sscanf(word, "0x%" SCNx64 "/0x%" SCNx64, &b.from, &b.to) == 2) {
			if (s->nr_branches == MAX_BRANCHES)
				errx(2, "more than %d branches", MAX_BRANCHES);
			if (b.to == b.from + INSN_SIZE)
				s->nr_left_out++;
			else
				s->branches[s->nr_branches++] = b;
		} else if (s->nr_frames > MAX_DEPTH ||
			   sscanf(word, "%" SCNx64, &s->frames[s->nr_frames++]) != 1) {
			errx(2, "not a frame, or more than %d of them: %s", MAX_DEPTH, word);
		}
	}
	if (!s->nr_frames)
		errx(2, "a sample has no address");
	return true;
}

/* Control has come to @address. */
static void arrive(struct history *h, uint64_t address)
{
	if (h->from && address != h->from + INSN_SIZE)
		h->branches[h->nr_branches++ % MAX_BRANCHES] = (struct branch) { h->from, address };
	h->from = 0;
}

static void run_block(const struct follower *f, struct history *h)
{
	const struct insn_log_event *e = h->event;
	uint64_t end = e->address + e->count * INSN_SIZE;

	arrive(h, e->address);
	h->from = end - INSN_SIZE;
	h->opcode = f->code[e->first + e->count - 1].opcode;
	if (IS_KERNEL(e->address))
		return;

	for (uint64_t address = e->address; address < end; address += INSN_SIZE) {
		count_of(address)->ran++;
		h->insns[h->nr_insns++ % MAX_INSNS] = address;
	}

	if (A64_IS_BL(h->opcode) || A64_IS_BLR(h->opcode)) {
		if (h->depth == MAX_DEPTH)
			errx(2, "more than %d calls deep", MAX_DEPTH);
		h->stack[h->depth++] = end;
	} else if (A64_IS_RET(h->opcode) && h->depth) {
		h->depth--;
	}
}

/* Pass the next event of the log. */
static void step(const struct follower *f, struct history *h)
{
	const struct insn_log_event *e = h->event;

	if (e->kind == INSN_LOG_RAN) {
		run_block(f, h);
	} else if (e->kind <= INSN_LOG_INTERRUPT && e + 1 < f->end && e[1].kind == INSN_LOG_RAN &&
		   IS_KERNEL(e[1].address)) {
		/* An exception whose handler is traced is a branch. */
		bool svc = h->from && A64_IS_SVC(h->opcode) && e->kind == INSN_LOG_EXCEPTION;

		arrive(h, e->address);
		h->from = e->address - (svc ? INSN_SIZE : 0);
	} else {
		h->nr_branches = 0;
		h->from = 0;
	}

	/* The log does not say which thread comes next. */
	if (threads && e->kind != INSN_LOG_RAN)
		h->depth = 0;
	h->event++;
}

/* Whether the callers that the thread returns to before it is next in the kernel are those of @s */
static bool returns_fit(const struct follower *f, const struct insn_log_event *e,
			const struct sample *s)
{
	unsigned int frame = 1, calls = 0;

	/* Only a thread that goes on at once is known to be the same. */
	if (++e == f->end || e->address != s->frames[0])
		return true;

	for (; e + 1 < f->end && e->kind == INSN_LOG_RAN && frame < s->nr_frames; e++) {
		uint32_t opcode = f->code[e->first + e->count - 1].opcode;

		if (A64_IS_BL(opcode) || A64_IS_BLR(opcode))
			calls++;
		else if (A64_IS_RET(opcode) && calls)
			calls--;
		else if (A64_IS_RET(opcode) && e[1].address != s->frames[frame++])
			return false;
	}
	return true;
}

/* How the history of @s differs from that of the interrupt at @h, or NULL */
static const char *difference(const struct follower *f, const struct history *h,
			      const struct sample *s)
{
	if (nr_decoded > h->nr_insns)
		return "more instructions were decoded than ran since the sample before";
	for (uint64_t i = 1; i <= nr_decoded; i++)
		if (decoded[nr_decoded - i] != h->insns[(h->nr_insns - i) % MAX_INSNS])
			return "a decoded instruction is not the one that ran";

	if (s->nr_branches > h->nr_branches)
		return "the branch stack reaches back past a break in the trace";
	for (unsigned int i = 0; i < s->nr_branches; i++)
		if (memcmp(&s->branches[i], &h->branches[(h->nr_branches - 1 - i) % MAX_BRANCHES],
			   sizeof(struct branch)))
			return "the branch stack has a wrong branch";

	if (IS_KERNEL(s->frames[0]))
		return NULL;
	if (!threads && s->nr_frames - 1 > h->depth)
		return "the call chain is too long";
	for (unsigned int i = 1; i < s->nr_frames && i <= h->depth; i++)
		if (s->frames[i] != h->stack[h->depth - i])
			return "the call chain has a wrong frame";
	if (threads && !returns_fit(f, h->event, s))
		return "the call chain has a frame that the thread does not return to";
	return NULL;
}

static void count(uint64_t address, double weight)
{
	struct count *c = count_of(address);

	c->sampled[false]++;
	c->sampled[true] += weight;
}

/* Return how many instructions the history of @s covers, and count them if they have a @weight. */
static uint64_t cover(const struct sample *s, double weight)
{
	uint64_t covered = nr_decoded;

	for (unsigned int i = 1; i < s->nr_branches; i++)
		for (uint64_t address = s->branches[i].to;
		     !IS_KERNEL(address) && address <= s->branches[i - 1].from;
		     address += INSN_SIZE, covered++)
			if (weight)
				count(address, weight);

	for (uint64_t i = 0; weight && i < nr_decoded; i++)
		count(decoded[i], weight);
	return covered;
}

static void check_sample(struct sample *s)
{
	const char *why = "the CPU took no further interrupt there", *first = NULL;
	const struct follower *f = &cpus[s->cpu];
	struct history *h = &histories[s->cpu];
	/* The interrupt came just inside the kernel, and the sample may not show where. */
	bool skidded = !s->frames[0];
	uint64_t covered;

	samples++;
	if (!nr_decoded && !s->nr_branches && s->nr_frames == 1) {
		bare++;
		return;
	}
	if (skidded && s->nr_frames > 1)
		memmove(s->frames, s->frames + 1, --s->nr_frames * sizeof(*s->frames));

	for (; h->event < f->end; step(f, h)) {
		if (h->event->kind != INSN_LOG_INTERRUPT &&
		    !(skidded && h->event->kind == INSN_LOG_EXCEPTION))
			continue;
		if (s->frames[0] && h->event->address != s->frames[0])
			continue;

		arrive(h, h->event->address);
		why = difference(f, h, s);
		if (!why)
			break;
		first = first ?: why;
	}
	if (why)
		errx(1, "cpu%u, sample %" PRIu64 " at %" PRIx64 ": %s", s->cpu, samples,
		     s->frames[0], first ?: why);

	whole_stacks += s->nr_branches + s->nr_left_out == stack_size ||
			s->nr_branches == h->nr_branches;
	whole_chains += IS_KERNEL(s->frames[0]) || s->nr_frames > h->depth;
	branches += s->nr_branches;
	frames += s->nr_frames - 1;
	total_decoded += nr_decoded;
	covered = cover(s, 0);
	if (covered)
		cover(s, 1.0 / covered);

	nr_decoded = 0;
	h->nr_insns = 0;
	step(f, h);
}

/* The sum over all instructions of the smaller of their shares in the two profiles, in percent */
static double overlap(bool weighted)
{
	double ran = 0, sampled = 0, sum = 0;

	for (const struct count *c = counts; c < counts + NR_COUNTS; c++) {
		ran += c->ran;
		sampled += c->sampled[weighted];
	}
	for (const struct count *c = counts; sampled && c < counts + NR_COUNTS; c++) {
		double truth = c->ran / ran, share = c->sampled[weighted] / sampled;

		sum += truth < share ? truth : share;
	}
	return 100 * sum;
}

static void misused(void)
{
	errx(2, "usage: perf script --itrace=L64G%d -F cpu,ip,brstack |\n"
		"               sample-check [-t] [-b N] LOG\n"
		"       perf script --itrace=i1i -F cpu,event,ip | sample-check LOG\n"
		"  -t    there are several threads, so check only the frames that the log shows\n"
		"  -b N  a whole branch stack has N entries, and not 64", MAX_DEPTH);
}

int main(int argc, char **argv)
{
	static struct sample sample;
	int option;

	while ((option = getopt(argc, argv, "tb:")) != -1) {
		if (option == 't')
			threads = true;
		else if (option == 'b')
			stack_size = atoi(optarg);
		else
			misused();
	}
	if (optind != argc - 1)
		misused();

	nr_cpus = follow_open(cpus, argv[optind]);
	for (unsigned int i = 0; i < nr_cpus; i++) {
		histories[i].event = cpus[i].compared.event;
		histories[i].insns = calloc(MAX_INSNS, sizeof(uint64_t));
		if (!histories[i].insns)
			err(2, "calloc");
	}

	while (read_sample(&sample)) {
		if (!sample.decoded)
			check_sample(&sample);
		else if (nr_decoded < MAX_INSNS)
			decoded[nr_decoded++] = sample.frames[0];
		else
			errx(2, "more than %d instructions before a sample", MAX_INSNS);
	}
	if (samples == bare)
		errx(1, "no sample has a history, so nothing was compared");

	for (unsigned int i = 0; i < nr_cpus; i++)
		while (histories[i].event < cpus[i].end)
			step(&cpus[i], &histories[i]);

	printf("samples=%" PRIu64 " bare=%" PRIu64 " whole_stacks=%" PRIu64 " whole_chains=%" PRIu64
	       " branches=%" PRIu64 " frames=%" PRIu64 " instructions=%" PRIu64
	       " overlap=%.1f weighted_overlap=%.1f\n",
	       samples, bare, whole_stacks, whole_chains, branches, frames, total_decoded,
	       overlap(false), overlap(true));
	return 0;
}
