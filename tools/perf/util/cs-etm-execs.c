// SPDX-License-Identifier: GPL-2.0
/*
 * Find a thread's execs in trace that has no usable timestamps.
 *
 * An exec is a system call that does not return to its caller. Call that a
 * leap. A signal makes leaps too, and so there can be more of them than execs.
 * Match the two in order, once as early as can be and once as late. Trace
 * before the earliest place of an exec is of the old program, and trace after
 * the latest is of the new one.
 */

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "cs-etm-execs.h"
#include "cs-etm-history.h"
#include "util.h"

/* A system call that is restarted returns to itself. */
#define MAX_INSN_SIZE	4

/**
 * struct cs_etm_leap - A place in the trace where there could be an exec.
 * @during: When it was, going by the AUX records.
 * @after: When the trace up to the next one was, going by the execs.
 * @unseen: Code ran here that is not in the trace, so there can be several.
 */
struct cs_etm_leap {
	struct cs_etm_moment during;
	struct cs_etm_moment after;
	bool unseen;
};

static int add_leap(struct cs_etm_execs *e, u32 to)
{
	if (!e->scanned) {
		if (realloc_array_as_needed(e->leaps, e->alloc, e->nr, NULL))
			return -ENOMEM;

		e->leaps[e->nr++] = (struct cs_etm_leap) {
			.during = { .from = e->seen_from, .to = to },
			.after = { .to = CS_ETM_LAST_MOMENT },
			.unseen = e->state != CS_ETM_USER_NOT_STARTED &&
				  e->state != CS_ETM_USER_IN_SYSCALL,
		};
	}

	e->passed++;
	return 0;
}

static bool is_leap(const struct cs_etm_execs *e, u64 addr)
{
	if (e->state == CS_ETM_USER_IN_SYSCALL)
		return e->ret_addr - addr > MAX_INSN_SIZE;

	return e->state == CS_ETM_USER_NOT_STARTED || e->state == CS_ETM_USER_UNSEEN;
}

/* Follow the trace, in the scan or after it. The mark is in a buffer with the moment @record. */
int cs_etm_execs__mark(struct cs_etm_execs *e, struct cs_etm_moment record,
		       enum cs_etm_mark mark, u64 value)
{
	switch (mark) {
	case CS_ETM_MARK_TRACE_ON:
		if (e->state == CS_ETM_USER_RUNNING)
			e->state = CS_ETM_USER_UNSEEN;
		return 0;
	case CS_ETM_MARK_LOSS:
		e->state = CS_ETM_USER_UNSEEN;
		return 0;
	case CS_ETM_MARK_SYSCALL:
		e->state = CS_ETM_USER_IN_SYSCALL;
		e->ret_addr = value;
		break;
	case CS_ETM_MARK_EXCEPTION:
		e->state = CS_ETM_USER_IN_EXCEPTION;
		break;
	case CS_ETM_MARK_USER:
		if (is_leap(e, value) && add_leap(e, record.to))
			return -ENOMEM;
		e->state = CS_ETM_USER_RUNNING;
		break;
	case CS_ETM_MARK_TIME:
	case CS_ETM_MARK_RESUME:
	default:
		return 0;
	}

	e->seen_from = record.from;
	return 0;
}

static bool leap__fits(const struct cs_etm_leap *leap, u32 change)
{
	return change >= leap->during.from && change < leap->during.to;
}

/* Bound the trace after each leap by the @nr execs. Returns false if they do not fit. */
static bool match(struct cs_etm_execs *e, const u32 *execs, size_t nr)
{
	size_t done = 0, left = nr;

	for (size_t i = 0; i < e->nr; i++) {
		struct cs_etm_leap *leap = &e->leaps[i];

		while (done < nr && leap__fits(leap, execs[done])) {
			done++;
			if (!leap->unseen)
				break;
		}
		leap->after.to = done < nr ? execs[done] : CS_ETM_LAST_MOMENT;
	}

	for (size_t i = e->nr; i--;) {
		struct cs_etm_leap *leap = &e->leaps[i];

		leap->after.from = left ? execs[left - 1] + 1 : 0;
		while (left && leap__fits(leap, execs[left - 1])) {
			left--;
			if (!leap->unseen)
				break;
		}
	}

	return done == nr && !left;
}

int cs_etm_execs__end_scan(struct cs_etm_execs *e, struct cs_etm_history *history, pid_t tid)
{
	size_t nr = 0, alloc = 0;
	u32 *execs = NULL, change;
	int err = 0;

	/* Unless the trace ends as it does at an exit, the thread may have run on. */
	if (e->state != CS_ETM_USER_IN_SYSCALL)
		err = add_leap(e, CS_ETM_LAST_MOMENT);

	for (change = cs_etm_history__next_exec(history, tid, 0);
	     !err && change != CS_ETM_LAST_MOMENT;
	     change = cs_etm_history__next_exec(history, tid, change + 1)) {
		err = realloc_array_as_needed(execs, alloc, nr, NULL);
		if (!err)
			execs[nr++] = change;
	}

	if (err || !match(e, execs, nr))
		e->nr = 0;

	free(execs);
	e->scanned = true;
	return err;
}

void cs_etm_execs__rewind(struct cs_etm_execs *e)
{
	e->passed = 0;
	e->state = CS_ETM_USER_NOT_STARTED;
}

/* The moment of the trace after the last mark */
struct cs_etm_moment cs_etm_execs__moment(const struct cs_etm_execs *e)
{
	if (!e->passed || e->passed > e->nr)
		return (struct cs_etm_moment) { .to = CS_ETM_LAST_MOMENT };

	return e->leaps[e->passed - 1].after;
}

void cs_etm_execs__exit(struct cs_etm_execs *e)
{
	zfree(&e->leaps);
}
