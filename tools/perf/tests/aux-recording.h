/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_AUX_RECORDING_H
#define __PERF_TESTS_AUX_RECORDING_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>
#include <linux/types.h>

#define AUX_RECORDING_PMU_TYPE		42
#define AUX_RECORDING_EVENT_ID		1
#define AUX_RECORDING_SAMPLER_ID	0x100

/**
 * struct aux_recording - A synthetic perf.data with AUX area trace, for testing
 *                        decoders without the hardware.
 * @arch: Architecture that it claims to come from.
 * @config: attr.config of its AUX area event.
 * @nr_cpus: Number of CPUs.
 * @spare_cpus: Number of further CPUs that were online, but not recorded.
 * @aux_pause: The events have attr.aux_pause.
 * @exclude_host: It has attr.exclude_host.
 * @other_pmu: It is not of the PMU that made the trace.
 * @no_switches: It lacks attr.context_switch.
 * @timeless: Events have no time.
 * @no_index: Leave out the auxtrace index.
 * @with_kernel: The AUX area event lacks attr.exclude_kernel.
 * @sampler: There is a second event, which takes samples.
 * @tracepoint: That is a software event like a tracepoint, and not cycles.
 * @aux_samples: Its samples hold trace.
 * @keep_dir: Use this directory and leave it behind, not a temporary one.
 * @out: Standard output of the last command, with a ';' around every sample
 *       and other white space reduced to single blanks.
 * @err: Its standard error.
 * @dir: Holds "perf.data" and the program's image, "code".
 * @file: perf.data, while it is being written.
 * @index: The index, likewise.
 * @code_size: Size of the image.
 * @time: Time of the last event.
 * @misc: If set, the flags in the header of each event from now on.
 * @failed: Something could not be written.
 *
 * Set the fields up to @keep_dir and zero the rest.
 */
struct aux_recording {
	const char *arch;
	u64 config;
	u32 nr_cpus;
	u32 spare_cpus;
	bool aux_pause;
	bool exclude_host;
	bool other_pmu;
	bool no_switches;
	bool timeless;
	bool no_index;
	bool with_kernel;
	bool sampler;
	bool tracepoint;
	bool aux_samples;
	const char *keep_dir;

	char *out;
	char *err;

	char *dir;
	FILE *file;
	FILE *index;
	size_t code_size;
	u64 time;
	u16 misc;
	bool failed;
};

int aux_recording__open(struct aux_recording *rec, const void *code, size_t size);
void aux_recording__user_event(struct aux_recording *rec, u32 type, const void *body, size_t size);
void aux_recording__event(struct aux_recording *rec, u32 type, const void *body, size_t size,
			  u32 tid, u32 cpu);
void aux_recording__map_file(struct aux_recording *rec, const char *name, u64 offset, u64 size,
			     u64 start, u32 tid, u32 cpu);
void aux_recording__map(struct aux_recording *rec, u32 tid, u64 start, u64 offset);
void aux_recording__thread(struct aux_recording *rec, u32 tid);
void aux_recording__trace(struct aux_recording *rec, const void *trace, size_t size, u64 offset,
			  u32 tid, u32 cpu);
void aux_recording__sample(struct aux_recording *rec, u64 ip, u32 tid, u32 cpu,
			   const void *trace, size_t size);
int aux_recording__close(struct aux_recording *rec);

FILE *aux_recording__fopen(struct aux_recording *rec, const char *name, const char *mode);
int aux_recording__run(struct aux_recording *rec, const char *fmt, ...) __printf(2, 3);
bool aux_recording__match(const char *text, const char *regex, bool wanted);
void aux_recording__exit(struct aux_recording *rec);

/* For a status from aux_recording__run(). perf's own errors are -errno. */
static inline bool aux_recording__killed(int status)
{
	return status > 128 && status < 128 + 32;
}

#endif /* __PERF_TESTS_AUX_RECORDING_H */
