/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A workload that runs in numbered steps. The branches of a step are a function
 * of its number and also spell that number out, so a stretch of decoded trace
 * can be placed, and then checked branch by branch, whatever is missing around
 * it.
 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORKLOAD_STEPS		0x1000000U
#define BRANCHES_PER_STEP	16

/* A step is more than 8 bytes of trace, and less than 64. */
#define STEPS_FOR_AT_LEAST(bytes)	((bytes) / 8)
#define STEPS_FOR_AT_MOST(bytes)	((bytes) / 64)

/* A run of this many steps takes well under a page of trace. */
#define FEW_STEPS		20

struct branch {
	uint16_t offset;	/* of the instruction, from workload_start */
	bool taken;
};

/* The code of a step, and its parts. */
void workload_step(uint32_t number);
extern const uint8_t workload_start[], workload_end[];
extern const uint8_t workload_calls[], workload_tests[], workload_return[], workload_table[];

void workload_run(uint32_t first, uint32_t steps);

/* The branch with this index, counting from the first one of step 0. */
struct branch workload_branch(uint64_t index);

/*
 * How many branches had run before the instruction at @pc, given the registers
 * there. Returns -1 if @pc is not in the workload.
 */
int64_t workload_progress(uint64_t pc, uint64_t x0, uint64_t lr);

/* The index of run[0], or -1 if the run is too short to tell. */
int64_t workload_locate(const struct branch *run, size_t count);

#endif
