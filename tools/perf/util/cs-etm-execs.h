/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_EXECS_H
#define __PERF_CS_ETM_EXECS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "cs-etm.h"

struct cs_etm_history;
struct cs_etm_leap;

/* What a thread's user space was doing when it was last seen */
enum cs_etm_user_state {
	CS_ETM_USER_NOT_STARTED,
	CS_ETM_USER_RUNNING,
	CS_ETM_USER_IN_SYSCALL,
	CS_ETM_USER_IN_EXCEPTION,
	CS_ETM_USER_UNSEEN,
};

/**
 * struct cs_etm_execs - Where in a thread's trace its execs are. Zero it to begin.
 * @leaps: The places where one could be, in order.
 * @nr: How many there are.
 * @alloc: Room in @leaps.
 * @passed: How many of them the trace has come to.
 * @scanned: They have all been found.
 * @state: That of the thread.
 * @ret_addr: Where its system call should return to.
 * @seen_from: It was last seen after this many changes.
 */
struct cs_etm_execs {
	struct cs_etm_leap *leaps;
	size_t nr;
	size_t alloc;
	size_t passed;
	bool scanned;
	enum cs_etm_user_state state;
	u64 ret_addr;
	u32 seen_from;
};

int cs_etm_execs__mark(struct cs_etm_execs *execs, struct cs_etm_moment record,
		       enum cs_etm_mark mark, u64 value);
int cs_etm_execs__end_scan(struct cs_etm_execs *execs, struct cs_etm_history *history, pid_t tid);
void cs_etm_execs__rewind(struct cs_etm_execs *execs);
struct cs_etm_moment cs_etm_execs__moment(const struct cs_etm_execs *execs);
void cs_etm_execs__exit(struct cs_etm_execs *execs);

#endif /* __PERF_CS_ETM_EXECS_H */
