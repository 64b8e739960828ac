// SPDX-License-Identifier: GPL-2.0
#include "workload.h"

#define INSN_SIZE	4
#define NR_CALLS	3
#define FIRST_TEST_BIT	23
#define HASH		0x9e3779b1U

void workload_run(uint32_t first, uint32_t steps)
{
	void (*step)(uint32_t number) = workload_step;

	/*
	 * The decoder is given the code of the step alone. Keep the call
	 * indirect, so that the trace has the address at which to pick it up.
	 */
	asm("" : "+r" (step));
	while (steps--)
		step(first++);
}

static struct branch branch_at(const uint8_t *label, unsigned int insn, bool taken)
{
	return (struct branch){ label - workload_start + insn * INSN_SIZE, taken };
}

struct branch workload_branch(uint64_t index)
{
	uint32_t number = index / BRANCHES_PER_STEP;
	unsigned int i = index % BRANCHES_PER_STEP;

	if (i == BRANCHES_PER_STEP - 1)
		return branch_at(workload_return, 0, true);

	if (i >= 2 * NR_CALLS) {
		i -= 2 * NR_CALLS;
		return branch_at(workload_tests, 2 * i,
				 !((number * HASH >> (FIRST_TEST_BIT + i)) & 1));
	}

	if (i % 2)
		return branch_at(workload_table, (number >> (i / 2 * 8)) & 0xff, true);

	return branch_at(workload_calls, i / 2 * 3 + 2, true);
}

/* The branches of a step that come before this address, which is not in the table. */
static unsigned int branches_before(uint64_t pc)
{
	unsigned int count = 0;

	/* Every other branch of the calls is in the table, and belongs with its call. */
	for (unsigned int i = 0; i < BRANCHES_PER_STEP; i++) {
		unsigned int site = i < 2 * NR_CALLS ? i & ~1 : i;

		count += (uintptr_t)workload_start + workload_branch(site).offset < pc;
	}
	return count;
}

int64_t workload_progress(uint64_t pc, uint64_t x0, uint64_t lr)
{
	int64_t first = (int64_t)(uint32_t)x0 * BRANCHES_PER_STEP;

	if (pc < (uintptr_t)workload_start || pc >= (uintptr_t)workload_end)
		return -1;
	if (pc >= (uintptr_t)workload_table)
		return first + branches_before(lr) - 1;
	return first + branches_before(pc);
}

int64_t workload_locate(const struct branch *run, size_t count)
{
	unsigned int table = workload_table - workload_start;
	uint32_t number = 0;
	size_t first = 0;

	while (first < count && run[first].offset != workload_branch(0).offset)
		first++;
	if (first + 2 * NR_CALLS > count)
		return -1;

	for (int i = 0; i < NR_CALLS; i++) {
		uint8_t entry = (run[first + 2 * i + 1].offset - table) / INSN_SIZE;

		number |= entry << (8 * i);
	}
	return (int64_t)number * BRANCHES_PER_STEP - first;
}
