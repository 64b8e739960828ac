/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_WORKERS_H
#define __PERF_CS_ETM_WORKERS_H

#include <stdbool.h>
#include <linux/types.h>

struct cs_etm_batches;
struct cs_etm_queue;
struct cs_etm_workers;

/*
 * Decode a little more of @etmq, and add a struct cs_etm_batch to @batches for
 * each source that has packets. Set @done to the bytes of trace decoded so far.
 * Returns 0 at the end, 1 otherwise, or an error.
 */
typedef int (*cs_etm_step_fn)(struct cs_etm_queue *etmq, struct cs_etm_batches *batches, u64 *done);

unsigned int cs_etm_workers__wanted(unsigned int nr_busy_queues, bool dense);

/* For the main thread */
struct cs_etm_workers *cs_etm_workers__new(unsigned int nr_queues, cs_etm_step_fn step);
void cs_etm_workers__add_queue(struct cs_etm_workers *workers, unsigned int queue_nr,
			       struct cs_etm_queue *etmq, u64 trace_size);
void cs_etm_workers__start(struct cs_etm_workers *workers, unsigned int nr_threads);
int cs_etm_workers__next_step(struct cs_etm_workers *workers, unsigned int queue_nr);
void cs_etm_workers__delete(struct cs_etm_workers *workers);

/* For any thread. With @workers NULL, there is nothing to wait for. */
void cs_etm_workers__lock(struct cs_etm_workers *workers);
void cs_etm_workers__unlock(struct cs_etm_workers *workers);
bool cs_etm_workers__wait_turn(void);

#endif /* __PERF_CS_ETM_WORKERS_H */
