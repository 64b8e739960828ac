/* SPDX-License-Identifier: GPL-2.0 */
/* A cs_etm event that traces the calling thread, and the AUX records it gave. */
#ifndef SESSION_H
#define SESSION_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Kernels have flagged a gap with either of these. One case says which is
 * right, and the others take both, so that they are of use on those kernels.
 */
#define GAP_FLAGS	(PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)
#define LOSS_FLAGS	(PERF_AUX_FLAG_TRUNCATED | GAP_FLAGS)
#define ETE_IGNORE	0x70

struct session_options {
	unsigned int pages;	/* of the AUX area */
	unsigned int watermark;	/* in bytes; 0 for half of the area */
	int nth_cpu;		/* see trbe_cpu() */
	int leader;		/* of the group to join; 0 for none */
	int tid;		/* of the thread to trace; 0 for the caller */
	bool per_cpu;
	bool snapshot;
	bool kernel;
	bool no_copy;		/* the trace of a stream is not kept */
	struct perf_event_attr attr;	/* any other fields */
};

struct record {
	uint64_t start;		/* also in snapshot mode, where the kernel gives the end */
	uint64_t size;
	uint64_t flags;
	uint8_t *data;		/* a copy; NULL in snapshot mode */
	int cpu;
	uint32_t steps;		/* how many had run when the record was serviced */
};

/* A sample of the calling thread, with the trace that led up to it */
struct sample {
	uint8_t *data;
	size_t size;
	int cpu;
	bool in_kernel;
	/* The number of branches that had run, or the bounds of that number */
	uint64_t earliest, latest;
};

struct session {
	struct session_options options;
	const char *name;	/* for the files that a failure leaves */
	int fd;
	int cpu;
	struct perf_event_mmap_page *page;
	uint8_t *aux;
	size_t size;

	uint32_t steps;		/* run so far */
	uint64_t head;		/* aux_head at the last read */
	uint64_t end;		/* of the last record, or of the padding after it */
	struct record *records;
	size_t nr_records;
	size_t nr_serviced;
	unsigned int nr_throttles;
	struct sample *samples;
	size_t nr_samples;
	uint32_t sampled_after;	/* the steps that came before any sample yet to be read */
};

/*
 * Move to the chosen CPU and open a disabled event. Returns NULL, or the reason
 * why this machine cannot run the test. From then on, a failure prints the
 * records and saves their trace in the current directory.
 */
const char *session_open(struct session *s, struct session_options options);

/* Map the AUX area. Returns 0 or an error number. */
int session_map(struct session *s);
void session_close(struct session *s);

/* Open an event in the group that the session's leads. Returns its descriptor or -1. */
int session_add_event(struct session *s, struct perf_event_attr attr);

/*
 * Likewise for an event whose samples have @size bytes of trace. They go to the
 * session's ring buffer, as they do with perf, and session_read() takes them in.
 */
int session_add_sampler(struct session *s, struct perf_event_attr attr, uint32_t size);

/* The bits of perf_event_attr::aux_action, which headers before Linux 6.13 lack */
enum aux_action { AUX_START_PAUSED = 1, AUX_PAUSE = 2, AUX_RESUME = 4 };

struct perf_event_attr with_aux_action(struct perf_event_attr attr, uint32_t action);

/* NULL, or the reason why a session cannot be paused. */
const char *pause_missing(void);

void session_enable(struct session *s);
void session_run(struct session *s, uint32_t steps);

/* Take in the new records, and fail if their offsets, the padding or aux_head are wrong. */
void session_read(struct session *s);

/* Disable the event, and read. */
void session_stop(struct session *s);

/* Read, hand the space back, and enable the event if it was truncated. */
void session_service(struct session *s);

/* Run and service a stream in turn, until aux_head has moved on by @bytes. */
void session_stream(struct session *s, uint64_t bytes, uint32_t steps_per_turn);

/* The number of records that have any of @flags. */
size_t session_count(const struct session *s, uint64_t flags);

/* The offset below which a snapshot's trace has been overwritten. It is 0 for a stream. */
uint64_t session_oldest(const struct session *s);

/* Fail unless the AUX area has only padding between these offsets. */
void session_check_padding(const struct session *s, uint64_t from, uint64_t to);

/* A copy of the trace of @r from the offset @from on, which the caller frees. */
uint8_t *record_trace(const struct session *s, const struct record *r, uint64_t from);

#endif
