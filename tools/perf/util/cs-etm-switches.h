/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_SWITCHES_H
#define __PERF_CS_ETM_SWITCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct auxtrace_buffer;
struct evlist;
struct intlist;
struct perf_sample;
union perf_event;

/**
 * struct cs_etm_run - A time for which a thread was on a CPU.
 * @from: When it was switched in, or the event was started.
 * @to: When it was switched out, or ULLONG_MAX.
 * @traced_to: The event was on from @from until this time.
 * @id: The thread, from cs_etm_run__id().
 * @cpu: The CPU.
 * @alike: How many of the thread's next runs were on this CPU and traced whole.
 * @started: It began with a start of the event.
 * @quiet_end: After @traced_to, the event may have been on with nothing to trace.
 */
struct cs_etm_run {
	u64 from;
	u64 to;
	u64 traced_to;
	int id;
	int cpu;
	u32 alike;
	bool started;
	bool quiet_end;
};

/* Each CPU has its own idle thread. */
static inline int cs_etm_run__id(int tid, int cpu)
{
	return tid ?: -2 - cpu;
}

/* The earliest and the latest time at which a buffer's trace can have been made */
struct cs_etm_span {
	u64 from;
	u64 to;
};

/**
 * struct cs_etm_switches - What the side band says about where threads ran.
 * @timelines: What happened on each CPU, or with @per_thread to each thread.
 * @runs: Without @per_thread, all runs in the order of thread and time.
 * @nr_runs: How many there are.
 * @clock: With @per_thread, events may have no time, and are counted instead.
 * @watermark: The kernel wakes the reader at each multiple of this in an AUX area.
 * @per_thread: There is an AUX area for each thread.
 * @shared: CPUs can share a sink.
 * @tracked: Switches were recorded, and no event was lost.
 * @cpu_wide: The event may belong to CPUs, and run on when tasks switch.
 * @has_arrivals: A thread was seen to be switched in.
 * @has_departures: One was seen to be switched out.
 * @has_starts: The event was seen to start.
 */
struct cs_etm_switches {
	struct intlist *timelines;
	struct cs_etm_run *runs;
	size_t nr_runs;
	u64 clock;
	u32 watermark;
	bool per_thread;
	bool shared;
	bool tracked;
	bool cpu_wide;
	bool has_arrivals;
	bool has_departures;
	bool has_starts;
};

int cs_etm__sample_cpu(struct evlist *evlist, const struct perf_sample *sample);

int cs_etm_switches__init(struct cs_etm_switches *sw, struct evlist *evlist,
			  bool per_thread, bool formatted);
void cs_etm_switches__exit(struct cs_etm_switches *sw);
int cs_etm_switches__add(struct cs_etm_switches *sw, struct evlist *evlist,
			 const union perf_event *event, const struct perf_sample *sample);
int cs_etm_switches__sort(struct cs_etm_switches *sw);

/* Whether a thread that has no run on a CPU with side band did not run there */
static inline bool cs_etm_switches__complete(const struct cs_etm_switches *sw)
{
	return sw->tracked && sw->has_arrivals && sw->has_departures;
}

struct cs_etm_span cs_etm_switches__span(const struct cs_etm_switches *sw,
					 const struct auxtrace_buffer *buffer);
const struct cs_etm_run *cs_etm_switches__of_thread(const struct cs_etm_switches *sw, int id,
						    u64 after, const struct cs_etm_run **end);
const struct cs_etm_run *cs_etm_switches__of_cpu(const struct cs_etm_switches *sw, int cpu,
						 struct cs_etm_span span,
						 const struct cs_etm_run **end);

#endif /* __PERF_CS_ETM_SWITCHES_H */
