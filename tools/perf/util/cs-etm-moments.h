/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_MOMENTS_H
#define __PERF_CS_ETM_MOMENTS_H

#include <stdbool.h>
#include <linux/types.h>

#include "cs-etm.h"

struct auxtrace_buffer;
struct cs_etm_history;
struct cs_etm_moments;
struct perf_sample;
union perf_event;

struct cs_etm_moments *cs_etm_moments__new(struct cs_etm_history *history, bool per_thread,
					   bool formatted, bool timestamps);
void cs_etm_moments__delete(struct cs_etm_moments *moments);

/* After the history has had the event */
int cs_etm_moments__add_event(struct cs_etm_moments *moments, const union perf_event *event,
			      const struct perf_sample *sample);

struct cs_etm_moment cs_etm_moments__of_buffer(const struct cs_etm_moments *moments,
					       const struct auxtrace_buffer *buffer);
int cs_etm_moments__add_sample(struct cs_etm_moments *moments, int cpu, u64 repeated, u64 size,
			       struct cs_etm_moment *of_repeated, struct cs_etm_moment *of_rest);

/* The trace is read twice: once to scan it for marks, and once to decode it. */
bool cs_etm_moments__need_scan(const struct cs_etm_moments *moments);
int cs_etm_moments__mark(struct cs_etm_moments *moments, unsigned int source, pid_t tid,
			 struct cs_etm_moment record, enum cs_etm_mark mark, u64 value);
int cs_etm_moments__end_scan(struct cs_etm_moments *moments);
void cs_etm_moments__rewind(struct cs_etm_moments *moments, unsigned int source);
struct cs_etm_moment cs_etm_moments__of_source(const struct cs_etm_moments *moments,
					       unsigned int source, struct cs_etm_moment record);

#endif /* __PERF_CS_ETM_MOMENTS_H */
