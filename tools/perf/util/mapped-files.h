/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MAPPED_FILES_H
#define __PERF_MAPPED_FILES_H

#include <stdbool.h>
#include <linux/types.h>

struct machine;
struct perf_event_mmap_page;
struct perf_record_mmap2;
struct record_opts;

/**
 * struct mapped_files - For perf record to check the files that events give no build ID for.
 * @start: When the recording started, in nanoseconds of CLOCK_REALTIME.
 * @end: When it ended, likewise.
 * @perf_end: When it ended by the events' clock, or 0 if that cannot be read.
 * @need_table: The table of build IDs would say something that the events do not.
 */
struct mapped_files {
	u64	start;
	u64	end;
	u64	perf_end;
	bool	need_table;
};

void mapped_files__start(struct mapped_files *files);
void mapped_files__end(struct mapped_files *files, const struct record_opts *opts,
		       const struct perf_event_mmap_page *pc);
void mapped_files__check(struct mapped_files *files, struct machine *machine,
			 const struct perf_record_mmap2 *event, u64 time);

#endif /* __PERF_MAPPED_FILES_H */
