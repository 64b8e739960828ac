/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_HISTORY_H
#define __PERF_CS_ETM_HISTORY_H

#include <stdbool.h>
#include <linux/types.h>

#include "cs-etm.h"

struct cs_etm_history;
struct dso;
struct machine;
struct map;
struct perf_sample;
struct thread;
union perf_event;

/**
 * struct cs_etm_code - Where to find the code that was at an address.
 * @map: The mapping that held it, or NULL for the one that is there now.
 * @bytes: The code itself, in place of @map, or NULL.
 * @size: The answer holds for this many bytes.
 * @changes: It is not the same at every moment.
 * @ambiguous: The moment is too vague to tell which code was there.
 * @gone: Nothing holds that code any more.
 */
struct cs_etm_code {
	struct map *map;
	const u8 *bytes;
	u64 size;
	bool changes;
	bool ambiguous;
	bool gone;
};

struct cs_etm_history *cs_etm_history__new(struct machine *machine, bool timed);
void cs_etm_history__delete(struct cs_etm_history *history);

/* Before the tool gets each event, and after the last */
int cs_etm_history__add_event(struct cs_etm_history *history, const union perf_event *event,
			      const struct perf_sample *sample);
int cs_etm_history__settle(struct cs_etm_history *history);

u32 cs_etm_history__now(const struct cs_etm_history *history);
u32 cs_etm_history__before(const struct cs_etm_history *history, u64 time);
u64 cs_etm_history__time_before(const struct cs_etm_history *history, u32 change);
bool cs_etm_history__code_changed(const struct cs_etm_history *history, u32 since);
u32 cs_etm_history__nr_execs(const struct cs_etm_history *history);
u32 cs_etm_history__next_exec(struct cs_etm_history *history, pid_t tid, u32 since);

bool cs_etm__is_other_kcore(const struct dso *dso);
void cs_etm_history__find_code(struct cs_etm_history *history, struct thread *thread, u8 cpumode,
			       u64 addr, struct cs_etm_moment moment, struct cs_etm_code *code);
struct thread *cs_etm_history__thread(struct cs_etm_history *history, struct thread *thread,
				      struct cs_etm_moment moment);

/**
 * struct cs_etm_scene - The moments of a sample.
 * @thread: Its thread.
 * @ip: Its address.
 * @at_ip: When that ran.
 * @moment: When any other address in the sample did.
 * @time: An estimate in perf's clock, or zero. It only decides the thread's name.
 */
struct cs_etm_scene {
	struct thread *thread;
	u64 ip;
	struct cs_etm_moment at_ip;
	struct cs_etm_moment moment;
	u64 time;
};

/* Around the delivery of a sample */
void cs_etm_history__enter(struct cs_etm_history *history, const struct cs_etm_scene *scene);
void cs_etm_history__leave(struct cs_etm_history *history);

#endif /* __PERF_CS_ETM_HISTORY_H */
