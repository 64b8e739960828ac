// SPDX-License-Identifier: GPL-2.0
/*
 * If an MMAP2 event has no build ID, perf record reads it from the file when
 * the recording is over. Find the files that are no longer what was mapped.
 */
#include "mapped-files.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include <linux/time64.h>

#include "build-id.h"
#include "dso.h"
#include "dso-match.h"
#include "event.h"
#include "machine.h"
#include "namespaces.h"
#include "record.h"
#include "symbol.h"
#include "tsc.h"

static u64 to_ns(const struct timespec *ts)
{
	return (u64)ts->tv_sec * NSEC_PER_SEC + ts->tv_nsec;
}

static u64 read_clock(clockid_t clock)
{
	struct timespec ts;

	return clock_gettime(clock, &ts) ? 0 : to_ns(&ts);
}

void mapped_files__start(struct mapped_files *files)
{
	files->start = read_clock(CLOCK_REALTIME);
}

void mapped_files__end(struct mapped_files *files, const struct record_opts *opts,
		       const struct perf_event_mmap_page *pc)
{
	struct perf_tsc_conversion tc;

	if (opts->use_clockid)
		files->perf_end = read_clock(opts->clockid);
	else if (pc && !perf_read_tsc_conversion(pc, &tc) && rdtsc())
		files->perf_end = tsc_to_perf_time(rdtsc(), &tc);

	/* Read this last, so that a delay makes no mapping seem older than its file. */
	files->end = read_clock(CLOCK_REALTIME);
}

/* A time that is still to come is from another clock, such as a file server's. */
static bool is_since(const struct timespec *ts, u64 since)
{
	return to_ns(ts) > since && to_ns(ts) <= read_clock(CLOCK_REALTIME);
}

static bool was_replaced(const struct mapped_files *files, struct dso *dso,
			 const struct perf_record_mmap2 *event, u64 time, const struct stat *st)
{
	/* A synthesized event has a time of 0, and one without a time has -1. */
	bool timed = time && time <= files->perf_end;
	u64 mapped = timed ? files->end - (files->perf_end - time) : files->start;

	if (!is_since(&st->st_ctim, files->start))
		return false;

	/* The DSO is shared with an event that had the build ID of another version. */
	if (dso__code_mismatch(dso, event->filename))
		return true;

	/* The number alone will not do: stat() on an overlay need not give the event's. */
	if (st->st_ino != event->ino && is_since(&st->st_ctim, mapped))
		return true;

	/* Written in place, or made anew with the same number. */
	return timed && is_since(&st->st_mtim, mapped);
}

/* Call this after mapped_files__end(), for each event that @machine has processed. */
void mapped_files__check(struct mapped_files *files, struct machine *machine,
			 const struct perf_record_mmap2 *event, u64 time)
{
	struct build_id bid = { .size = 0, };
	struct dso_id id = dso_id_empty;
	struct nscookie nsc;
	struct dso *dso;
	struct stat st;

	if ((event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) || !(event->prot & PROT_EXEC) ||
	    !event->ino || event->filename[0] != '/')
		return;

	id.maj = event->maj;
	id.min = event->min;
	id.ino = event->ino;
	id.ino_generation = event->ino_generation;
	id.mmap2_valid = true;
	id.mmap2_ino_generation_valid = true;
	dso = machine__findnew_dso_id(machine, event->filename, &id);
	if (!dso)
		return;

	mutex_lock(dso__lock(dso));
	nsinfo__mountns_enter(dso__nsinfo(dso), &nsc);
	if (!stat(event->filename, &st) && S_ISREG(st.st_mode)) {
		if (was_replaced(files, dso, event, time, &st))
			dso__set_replaced(dso);

		if (!files->need_table)
			files->need_table = dso__replaced(dso) ||
					    filename__read_build_id(event->filename, &bid) > 0;
	}
	nsinfo__mountns_exit(&nsc);
	mutex_unlock(dso__lock(dso));
	dso__put(dso);
}
