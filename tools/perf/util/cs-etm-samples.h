/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_SAMPLES_H
#define __PERF_CS_ETM_SAMPLES_H

#include <stdbool.h>
#include <linux/types.h>

struct cs_etm_history;
struct cs_etm_packet;
struct cs_etm_samples;
struct itrace_synth_opts;
struct perf_sample;
struct perf_session;
struct thread;
union perf_event;

/**
 * struct cs_etm_samples_params - The kind of recording, and what to add to its samples.
 * @session: The session.
 * @opts: The options, which must outlive the samples.
 * @history: What the machine was like when a held sample was taken.
 * @per_thread: Each thread has a trace of its own, and not each CPU.
 * @formatted: The sinks have a formatter.
 * @sampled: The trace is in the samples.
 */
struct cs_etm_samples_params {
	struct perf_session *session;
	const struct itrace_synth_opts *opts;
	struct cs_etm_history *history;
	bool per_thread;
	bool formatted;
	bool sampled;
};

struct cs_etm_samples *cs_etm_samples__new(const struct cs_etm_samples_params *params);
void cs_etm_samples__delete(struct cs_etm_samples *samples);

/* Before the decoding */
int cs_etm_samples__add_event(struct cs_etm_samples *samples, const union perf_event *event,
			      const struct perf_sample *sample);

/* During it */
int cs_etm_samples__add_packet(struct cs_etm_samples *samples, struct thread *thread,
			       const struct cs_etm_packet *packet, u64 kernel_start, bool repeated);
int cs_etm_samples__advance(struct cs_etm_samples *samples, u64 time);

/* Around the decoding of the trace that is in @sample */
int cs_etm_samples__begin(struct cs_etm_samples *samples, const struct perf_sample *sample);
int cs_etm_samples__end(struct cs_etm_samples *samples, struct perf_sample *sample);

/* After it all */
int cs_etm_samples__finish(struct cs_etm_samples *samples);

#endif /* __PERF_CS_ETM_SAMPLES_H */
