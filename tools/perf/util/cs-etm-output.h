/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_OUTPUT_H
#define __PERF_CS_ETM_OUTPUT_H

#include <stdbool.h>
#include <linux/types.h>

#include "strbuf.h"
#include "synthetic-events.h"

struct cs_etm_area;
struct evlist;
struct evsel;
struct intlist;
struct record_opts;

/**
 * struct cs_etm_output - What perf record keeps for CoreSight's decoder.
 * @evlist: All the events.
 * @trace: The CoreSight event.
 * @cpu_wide: Whether it traces CPUs rather than tasks.
 * @snapshot_mode: Whether its AUX areas are overwritten.
 * @truncated: Whether a sink that belongs to one CPU has run out of room.
 * @areas: The state of each AUX area.
 * @time: The latest time of the events that have been read.
 * @hw_ids: A copy of each PERF_RECORD_AUX_OUTPUT_HW_ID event.
 * @children: The processes that the targets have started, if a later file needs them.
 * @split: Whether events are sorted into @plain and @packed.
 * @plain: The events just read that must not be compressed.
 * @packed: The other events just read.
 */
struct cs_etm_output {
	struct evlist		*evlist;
	struct evsel		*trace;
	bool			cpu_wide;
	bool			snapshot_mode;
	bool			truncated;
	struct cs_etm_area	*areas;
	u64			time;
	struct strbuf		hw_ids;
	struct intlist		*children;
	bool			split;
	struct strbuf		plain;
	struct strbuf		packed;
};

int cs_etm_output__new(struct cs_etm_output **outp, struct evlist *evlist,
		       const struct record_opts *opts, bool many_files);
void cs_etm_output__delete(struct cs_etm_output *out);
int cs_etm_output__note_event(struct cs_etm_output *out, union perf_event *event, bool last);

void cs_etm_output__pausing(struct cs_etm_output *out);
void cs_etm_output__resumed(struct cs_etm_output *out);
void cs_etm_output__ending(struct cs_etm_output *out);
int cs_etm_output__synthesize_gaps(struct cs_etm_output *out, const struct perf_tool *tool,
				   perf_event__handler_t process);
int cs_etm_output__synthesize_past(struct cs_etm_output *out, const struct perf_tool *tool,
				   perf_event__handler_t process, struct machine *machine,
				   const struct record_opts *opts);
void cs_etm_output__advise(struct cs_etm_output *out, const struct record_opts *opts);

#endif /* __PERF_CS_ETM_OUTPUT_H */
