// SPDX-License-Identifier: GPL-2.0
/*
 * CoreSight's decoder finds its way through the trace by PERF_RECORD_AUX and
 * PERF_RECORD_AUX_OUTPUT_HW_ID events, which it looks for in advance. This is
 * what perf record does to give it those that it needs.
 */

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/coresight-pmu.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "cap.h"
#include "cs-etm-output.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "mmap.h"
#include "record.h"
#include "sample.h"
#include "thread_map.h"
#include "units.h"
#include "util.h"

/**
 * struct cs_etm_area - The state of one CPU's or one thread's AUX area.
 * @mm: The area, or NULL after the last one.
 * @running: What cs_etm_area__running() gave before the trace was paused.
 * @gap: Trace is missing, and the file does not say so yet.
 */
struct cs_etm_area {
	struct auxtrace_mmap	*mm;
	u64			running;
	bool			gap;
};

/* Call this once the events are mapped. *@outp is NULL if there is no CoreSight event. */
int cs_etm_output__new(struct cs_etm_output **outp, struct evlist *evlist,
		       const struct record_opts *opts, bool many_files)
{
	struct mmap *maps = evlist__mmap(evlist);
	struct evsel *evsel, *trace = NULL;
	struct cs_etm_output *out;

	evlist__for_each_entry(evlist, evsel) {
		if (!strcmp(evsel__pmu_name(evsel), CORESIGHT_ETM_PMU_NAME))
			trace = evsel;
	}

	*outp = NULL;
	if (!trace)
		return 0;

	out = zalloc(sizeof(*out));
	if (!out)
		return -ENOMEM;

	out->areas = calloc(evlist__core(evlist)->nr_mmaps + 1, sizeof(*out->areas));
	if (!out->areas) {
		free(out);
		return -ENOMEM;
	}

	for (int i = 0, n = 0; maps && i < evlist__core(evlist)->nr_mmaps; i++) {
		if (maps[i].auxtrace_mmap.base)
			out->areas[n++].mm = &maps[i].auxtrace_mmap;
	}

	out->evlist = evlist;
	out->trace = trace;
	out->cpu_wide = target__has_cpu(&opts->target);
	out->snapshot_mode = opts->auxtrace_snapshot_mode;
	out->split = opts->comp_level;
	strbuf_init(&out->hw_ids, 0);
	strbuf_init(&out->plain, 0);
	strbuf_init(&out->packed, 0);

	/* For a CPU-wide event, every file describes every process anyway. */
	if (many_files && !out->cpu_wide) {
		out->children = intlist__new(NULL);
		if (!out->children) {
			cs_etm_output__delete(out);
			return -ENOMEM;
		}
	}

	*outp = out;
	return 0;
}

void cs_etm_output__delete(struct cs_etm_output *out)
{
	if (!out)
		return;

	intlist__delete(out->children);
	strbuf_release(&out->hw_ids);
	strbuf_release(&out->plain);
	strbuf_release(&out->packed);
	free(out->areas);
	free(out);
}

/* Call this for each event that is read from a ring buffer. @last is its newest. */
int cs_etm_output__note_event(struct cs_etm_output *out, union perf_event *event, bool last)
{
	u32 type = event->header.type;
	bool plain = type == PERF_RECORD_AUX || type == PERF_RECORD_AUX_OUTPUT_HW_ID;
	u64 time;

	if (last && !evlist__parse_sample_timestamp(out->evlist, event, &time))
		out->time = max(out->time, time);

	/* A shared sink, whose trace is not raw, wraps however soon perf reads it. */
	if (type == PERF_RECORD_AUX && event->aux.flags & PERF_AUX_FLAG_TRUNCATED &&
	    event->aux.flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW &&
	    !(event->aux.flags & PERF_AUX_FLAG_OVERWRITE))
		out->truncated = true;

	if (type == PERF_RECORD_AUX_OUTPUT_HW_ID &&
	    strbuf_add(&out->hw_ids, event, event->header.size))
		return -ENOMEM;

	if (type == PERF_RECORD_FORK && out->children && event->fork.pid != event->fork.ppid &&
	    !intlist__findnew(out->children, event->fork.pid))
		return -ENOMEM;

	if (!out->split)
		return 0;

	return strbuf_add(plain ? &out->plain : &out->packed, event, event->header.size);
}

static int cs_etm_area__cpu_idx(struct cs_etm_area *area, struct evsel *evsel)
{
	return perf_cpu_map__idx(evsel->core.cpus, (struct perf_cpu) { area->mm->cpu });
}

/*
 * For how long the tracking event has run where this area's trace comes from.
 * That goes up only while a target is on the CPU, traced or not.
 */
static u64 cs_etm_area__running(struct cs_etm_area *area, struct evlist *evlist)
{
	struct evsel *tracking = evlist__get_tracking_event(evlist);
	int cpu_idx = cs_etm_area__cpu_idx(area, tracking);
	struct perf_counts_values count;
	u64 running = 0;

	for (int thread = 0; thread < perf_thread_map__nr(tracking->core.threads); thread++) {
		if (area->mm->cpu == -1 && thread != area->mm->idx)
			continue;
		if (!perf_evsel__read(&tracking->core, cpu_idx, thread, &count))
			running += count.run;
	}

	return running;
}

/* Call this before perf stops the trace for its own ends. A signal handler can. */
void cs_etm_output__pausing(struct cs_etm_output *out)
{
	struct cs_etm_area *area;

	if (!out || out->cpu_wide)
		return;

	for (area = out->areas; area->mm; area++)
		area->running = cs_etm_area__running(area, out->evlist);
}

/* Find the areas whose targets ran during the pause. A CPU always does. */
void cs_etm_output__resumed(struct cs_etm_output *out)
{
	struct cs_etm_area *area;

	if (!out || out->trace->disabled)
		return;

	for (area = out->areas; area->mm; area++)
		area->gap = out->cpu_wide ||
			    area->running != cs_etm_area__running(area, out->evlist);
}

/*
 * Call this before the events are disabled for good. The kernel drops the
 * CPU-wide events of a CPU that goes offline, and their time then stands still.
 */
void cs_etm_output__ending(struct cs_etm_output *out)
{
	struct cs_etm_area *area;

	if (!out || !out->cpu_wide || evlist__get_tracking_event(out->evlist)->disabled)
		return;

	for (area = out->areas; area->mm; area++) {
		u64 running = cs_etm_area__running(area, out->evlist);

		if (running != cs_etm_area__running(area, out->evlist))
			continue;

		/* It could also be that the clock is coarse. */
		usleep(1000);
		if (running != cs_etm_area__running(area, out->evlist))
			continue;

		pr_warning("%s: CPU %d went offline, and was not traced after that\n",
			   CORESIGHT_ETM_PMU_NAME, area->mm->cpu);
		area->gap = true;
	}
}

/*
 * Report each gap as the kernel does, with an empty PERF_RECORD_AUX. The ring
 * buffers must have been read up to the gap, and no further.
 */
int cs_etm_output__synthesize_gaps(struct cs_etm_output *out, const struct perf_tool *tool,
				   perf_event__handler_t process)
{
	struct cs_etm_area *area;
	int err = 0;

	if (!out)
		return 0;

	for (area = out->areas; area->mm; area++) {
		bool per_thread = area->mm->cpu == -1;
		struct perf_sample_id *sid;
		struct perf_sample sample;
		union perf_event event;

		if (!area->gap || err)
			continue;
		area->gap = false;

		sid = xyarray__entry(out->trace->core.sample_id,
				     cs_etm_area__cpu_idx(area, out->trace),
				     per_thread ? area->mm->idx : 0);

		perf_sample__init(&sample, /*all=*/true);
		sample.pid = -1;
		sample.tid = per_thread ? area->mm->tid : -1;
		sample.time = out->time;
		sample.id = sid->id;
		sample.cpu = area->mm->cpu;

		event.aux = (struct perf_record_aux) {
			.header.type	= PERF_RECORD_AUX,
			.header.size	= sizeof(event.aux),
			.aux_offset	= area->mm->prev,
			.flags		= PERF_AUX_FLAG_PARTIAL |
					  (out->snapshot_mode ? PERF_AUX_FLAG_OVERWRITE : 0),
		};
		event.header.size += perf_event__synthesize_id_sample((void *)(&event.aux + 1),
						out->trace->core.attr.sample_type, &sample);

		err = process(tool, &event, &sample, NULL);
		perf_sample__exit(&sample);
	}

	return err;
}

/* Repeat in a new file what its trace depends on, and the kernel sends only once. */
int cs_etm_output__synthesize_past(struct cs_etm_output *out, const struct perf_tool *tool,
				   perf_event__handler_t process, struct machine *machine,
				   const struct record_opts *opts)
{
	struct int_node *child, *next;
	union perf_event *event;

	if (!out)
		return 0;

	for (size_t pos = 0; pos < out->hw_ids.len; pos += event->header.size) {
		int err;

		event = (void *)out->hw_ids.buf + pos;
		err = process(tool, event, NULL, machine);
		if (err)
			return err;
	}

	if (!out->children)
		return 0;

	intlist__for_each_entry_safe(child, next, out->children) {
		struct perf_thread_map *threads = thread_map__new_by_pid(child->i);

		/* Either fails if the process has gone. */
		if (!threads ||
		    perf_event__synthesize_thread_map(tool, threads, process, machine,
						      opts->synth & PERF_SYNTH_MMAP,
						      opts->record_data_mmap))
			intlist__remove(out->children, child);
		perf_thread_map__put(threads);
	}

	return 0;
}

/* Say which options keep a TRBE from running out of room, if one did. */
void cs_etm_output__advise(struct cs_etm_output *out, const struct record_opts *opts)
{
	u64 size = (u64)opts->auxtrace_mmap_pages * page_size;
	u64 larger = max_t(u64, 4 * size, SZ_4M);
	int policy = sched_getscheduler(0);
	char ring[32], text[32];

	if (!out || !out->truncated)
		return;

	if (!perf_cap__capable(CAP_IPC_LOCK) && perf_event_paranoid() >= 0) {
		u64 pages = record_opts__max_aux_pages(opts, out->evlist, /*share=*/false);

		larger = min(larger, pages * page_size);
	}

	unit_number__scnprintf(text, sizeof(text), size);
	pr_warning("%s: Trace is lost when perf does not empty the AUX area (%s) in time.\n",
		   CORESIGHT_ETM_PMU_NAME, text);

	if (policy != SCHED_FIFO && policy != SCHED_RR)
		pr_warning("  -r 1 keeps perf from waiting for a CPU. It needs root, or 'ulimit -r 1'.\n");

	/* Name both sizes, since the default for the ring buffer changes with -m,SIZE. */
	unit_number__scnprintf(ring, sizeof(ring), evlist__mmap_size(opts->mmap_pages) - page_size);
	unit_number__scnprintf(text, sizeof(text), larger);
	if (larger > size)
		pr_warning("  -m %s,%s gives perf longer.\n", ring, text);
	else
		pr_warning("  A larger area needs a higher limit on locked memory (ulimit -l).\n");

	pr_warning("  If the output is slower than the trace, no size is enough. Use -o with\n"
		   "  a faster file system, or keep less trace with --filter or -S.\n\n");
}
