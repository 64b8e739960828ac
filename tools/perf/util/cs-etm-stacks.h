/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_STACKS_H
#define __PERF_CS_ETM_STACKS_H

#include <stdbool.h>
#include <linux/types.h>

#include "cs-etm.h"

struct auxtrace_queues;
struct cs_etm_run;
struct cs_etm_stacks;
struct perf_sample;
struct perf_session;
struct thread;

/**
 * struct cs_etm_stacks_params - The kind of recording, and how it is decoded.
 * @session: The session.
 * @queues: The trace, all queued.
 * @metadata: That of each CPU that was recorded.
 * @nr_cpus: How many those are.
 * @nr_sources: How many of them can have trace.
 * @per_thread: There is a queue for each thread, and not for each CPU.
 * @formatted: The sinks have a formatter.
 * @snapshot: The recording is in snapshot mode.
 * @sampled: The trace is in samples, and not in @queues.
 * @has_tids: The trace says which thread runs.
 * @timeless: CPUs are decoded in no particular order.
 * @perf_time: The times of packets are those of perf's events.
 * @own_stacks: The decoder feeds the stacks, and not the call/return export.
 */
struct cs_etm_stacks_params {
	struct perf_session *session;
	struct auxtrace_queues *queues;
	u64 **metadata;
	int nr_cpus;
	unsigned int nr_sources;
	bool per_thread;
	bool formatted;
	bool snapshot;
	bool sampled;
	bool has_tids;
	bool timeless;
	bool perf_time;
	bool own_stacks;
};

/**
 * struct cs_etm_flow - Follows the threads in the trace of one source.
 * @queue_nr: The queue that the trace is in. Set this, and zero the rest.
 * @kernel_start: The lowest kernel address, or zero before the first context.
 * @trace_nr: For the thread stack, which is flushed when this changes.
 * @running: The stack of the current thread is following this trace.
 * @interrupted: The trace stopped where other threads may have run unseen.
 * @switched_in: The trace has just shown a switch to the current thread.
 * @fresh: That thread had no frames, and may never have run before.
 * @host_tid: The last thread of the host to run.
 * @nr_switches: How often that has changed.
 * @record: One more than the number of the buffer that @run belongs to.
 * @run: The side band's account of the current thread, if the two are in step.
 * @runs_end: The end of the array that @run points into.
 */
struct cs_etm_flow {
	unsigned int queue_nr;
	u64 kernel_start;
	u64 trace_nr;
	bool running;
	bool interrupted;
	bool switched_in;
	bool fresh;
	pid_t host_tid;
	u64 nr_switches;
	u64 record;
	const struct cs_etm_run *run;
	const struct cs_etm_run *runs_end;
};

struct cs_etm_stacks *cs_etm_stacks__new(const struct cs_etm_stacks_params *params);
void cs_etm_stacks__delete(struct cs_etm_stacks *stacks);

/* Before the decoding */
int cs_etm_stacks__add_event(struct cs_etm_stacks *stacks, const union perf_event *event,
			     const struct perf_sample *sample);
int cs_etm_stacks__end_events(struct cs_etm_stacks *stacks);
bool cs_etm_stacks__need_all_cpus(const struct cs_etm_stacks *stacks);
bool cs_etm_stacks__need_survey(const struct cs_etm_stacks *stacks);
int cs_etm_stacks__survey(struct cs_etm_stacks *stacks, const struct cs_etm_packet *packet);
void cs_etm_stacks__start_in_gap(struct cs_etm_stacks *stacks, unsigned int queue_nr,
				 enum cs_etm_loss loss);

/* For each packet. @last is the range or exception before @packet. */
void cs_etm_stacks__resume(struct cs_etm_stacks *stacks, struct cs_etm_flow *flow,
			   struct thread *thread, const struct cs_etm_packet *packet);
int cs_etm_stacks__switch(struct cs_etm_stacks *stacks, struct cs_etm_flow *flow,
			  struct thread *prev, struct thread *next,
			  const struct cs_etm_packet *last, const struct cs_etm_packet *packet);
int cs_etm_stacks__stop(struct cs_etm_stacks *stacks, struct cs_etm_flow *flow,
			struct thread *thread, const struct cs_etm_packet *last,
			const struct cs_etm_packet *packet);
void cs_etm_flow__return(struct cs_etm_flow *flow, struct thread *thread,
			 const struct cs_etm_packet *branch, u64 from, u64 to);

#endif /* __PERF_CS_ETM_STACKS_H */
