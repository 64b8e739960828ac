/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_LOST_H
#define __PERF_CS_ETM_LOST_H

#include <stddef.h>
#include <linux/types.h>

struct evlist;
struct intlist;
struct perf_sample;
union perf_event;

/**
 * struct cs_etm_lost_record - A PERF_RECORD_LOST, or a loss that has none.
 * @time: Its time, or zero if unknown. The events were lost before that.
 * @cpu: Its CPU, or -1.
 * @pid: The process that was running, or -1.
 * @tid: The thread, or -1.
 * @ring: The index of its ring buffer, or -1.
 */
struct cs_etm_lost_record {
	u64 time;
	int cpu;
	int pid;
	int tid;
	int ring;
};

/**
 * struct cs_etm_lost - The events that the kernel had no room for.
 * @records: In order.
 * @nr: How many there are.
 * @alloc: Room in @records.
 * @next: The first that cs_etm_lost__next() has not passed.
 * @rings: What each ring buffer lost in all.
 */
struct cs_etm_lost {
	struct cs_etm_lost_record *records;
	size_t nr;
	size_t alloc;
	size_t next;
	struct intlist *rings;
};

int cs_etm_lost__add_event(struct cs_etm_lost *lost, struct evlist *evlist,
			   const union perf_event *event, const struct perf_sample *sample);
int cs_etm_lost__finish(struct cs_etm_lost *lost);
const struct cs_etm_lost_record *cs_etm_lost__next(struct cs_etm_lost *lost, u64 time);
void cs_etm_lost__exit(struct cs_etm_lost *lost);

#endif /* __PERF_CS_ETM_LOST_H */
