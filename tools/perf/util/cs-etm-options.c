// SPDX-License-Identifier: GPL-2.0
/*
 * Work out what the options of a recording and of its decoding mean for CoreSight
 * trace. Refuse those that it cannot satisfy, and say why.
 */

#include <errno.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "auxtrace.h"
#include "cs-etm-options.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "session.h"
#include "tsc.h"

#define ERROR_FLAGS	(AUXTRACE_ERR_FLG_OVERFLOW | AUXTRACE_ERR_FLG_DATA_LOST)
#define LOG_FLAGS	(AUXTRACE_LOG_FLG_ALL_PERF_EVTS | AUXTRACE_LOG_FLG_ON_ERROR | \
			 AUXTRACE_LOG_FLG_USE_STDOUT)

#define NO_CYCLES	"the trace has no cycle counts. Record with -e cs_etm/cycacc/"
#define NO_DATA		"instruction trace does not show data accesses"

/* An option that the trace cannot satisfy, if @asked */
struct refusal {
	bool asked;
	const char *option;
	const char *reason;
};

static int refuse(const struct refusal *refusals, size_t nr)
{
	int err = 0;

	for (const struct refusal *r = refusals; r < refusals + nr; r++) {
		if (r->asked) {
			pr_err("CS ETM Trace: Cannot support %s: %s.\n", r->option, r->reason);
			err = -EINVAL;
		}
	}

	return err;
}

static bool has_other_samples(struct perf_session *session)
{
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		if (!evsel__is_dummy_event(evsel) && !auxtrace__evsel_is_auxtrace(session, evsel))
			return true;
	}

	return false;
}

/* Why the samples of other events cannot be found in the trace, or NULL */
static const char *why_no_stacks(struct perf_session *session, const char *no_time)
{
	bool sampled = cs_etm__is_sampled(session->evlist);
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		if (evsel__is_dummy_event(evsel) || auxtrace__evsel_is_auxtrace(session, evsel))
			continue;

		if (attr->defer_callchain)
			return "the samples wait for deferred call chains. Record without those";
		if (sampled)
			continue;
		if (no_time)
			return no_time;
		if (!(attr->sample_type & PERF_SAMPLE_TIME))
			return "the samples have no time. Record with -T";
		if (attr->use_clockid)
			return "the samples are not in the clock of the trace. Record without -k";
	}

	return NULL;
}

/*
 * Lists of events are shared between decoders, so one that names an impossible
 * kind is refused only in that part, unless nothing else is left.
 */
static int check_events(struct perf_session *session, const struct cs_etm_contents *has)
{
	const struct itrace_synth_opts *opts = session->itrace_synth_opts;
	/* perf script asks for w and p by itself with --call-trace and --call-ret-trace. */
	bool call_trace = opts->calls && opts->errors && opts->ptwrites && opts->pwr_events;
	const struct refusal refusals[] = {
		{ opts->cycles && !has->cycles, "--itrace=y", NO_CYCLES },
		{ opts->transactions, "--itrace=x", "Linux does not use transactions on Arm" },
		{ opts->ptwrites && !call_trace, "--itrace=w", "Arm has no PTWRITE instruction" },
		{ opts->pwr_events && !call_trace, "--itrace=p", "the trace has no power events" },
		{ opts->other_events, "--itrace=o", "no other event can write to the trace" },
		{ opts->flc, "--itrace=f", NO_DATA },
		{ opts->llc, "--itrace=m", NO_DATA },
		{ opts->mem, "--itrace=M", NO_DATA },
		{ opts->tlb, "--itrace=t", NO_DATA },
		{ opts->remote_access, "--itrace=a", NO_DATA },
	};
	int err;

	/* A bare --itrace asks for whatever there is. */
	if (opts->branches && opts->transactions && opts->other_events && opts->intr_events &&
	    opts->flc && opts->llc && opts->mem && opts->tlb && opts->remote_access)
		return 0;

	err = refuse(refusals, ARRAY_SIZE(refusals));
	if (opts->instructions || opts->branches || opts->intr_events || opts->errors ||
	    (opts->cycles && has->cycles) || has_other_samples(session))
		return 0;

	return err;
}

int cs_etm__check_options(struct perf_session *session, const struct cs_etm_contents *has)
{
	const struct itrace_synth_opts *opts = session->itrace_synth_opts;
	const char *no_time =
		!has->timestamps ? "the trace has no timestamps. Record with -e cs_etm/timestamp/" :
		opts->timeless_decoding ? "--itrace=Z ignores the timestamps" :
		"the timestamps may not be in the kernel's time. If they are, add T to --itrace";
	const char *no_stacks = why_no_stacks(session, has->perf_time ? NULL : no_time);
	bool alone = !has_other_samples(session);
	const struct refusal refusals[] = {
		{ opts->vm_time_correlation, "--vm-time-correlation",
		  "it adjusts the timestamps of Intel PT only" },
		{ opts->range_num && !has->perf_time, "--time", no_time },
		{ opts->need_time && !has->perf_time, "options that go by the time of samples",
		  no_time },
		{ opts->use_timestamp && !has->timestamps, "--itrace=T", no_time },
		{ opts->approx_ipc && !has->cycles, "--itrace=A", NO_CYCLES },
		{ opts->quick, "--itrace=q",
		  "the trace cannot be followed without reading the code" },
		{ opts->add_callchain && alone, "--itrace=G",
		  "no other event was recorded. Use g with i" },
		{ opts->add_last_branch && alone, "--itrace=L",
		  "no other event was recorded. Use l with i" },
		{ opts->add_callchain && no_stacks, "--itrace=G", no_stacks },
		{ opts->add_last_branch && no_stacks, "--itrace=L", no_stacks },
		{ (opts->error_plus_flags | opts->error_minus_flags) & ~ERROR_FLAGS,
		  "these flags for --itrace=e", "only o and l exist" },
		{ (opts->log_plus_flags | opts->log_minus_flags) & ~LOG_FLAGS,
		  "these flags for --itrace=d", "only a, e and o exist" },
	};

	if (opts->dont_decode)
		return 0;

	if (!refuse(refusals, ARRAY_SIZE(refusals)))
		return check_events(session, has);

	if (!alone)
		pr_err("              With --no-itrace, the samples of the other events can be read.\n");
	return -EINVAL;
}

/* The period of samples in the unit of packets' timestamps, or zero to count instructions */
u64 cs_etm__time_period(const struct itrace_synth_opts *opts, const struct cs_etm_contents *has,
			const struct perf_tsc_conversion *tc)
{
	struct perf_tsc_conversion scale = {
		.time_shift = tc->time_shift,
		.time_mult = tc->time_mult,
	};
	bool ticks = opts->period_type == PERF_ITRACE_PERIOD_TICKS;
	bool timeless = !has->timestamps || opts->timeless_decoding;

	/* Unless asked, count instructions. Time favours the code after an untraced exception. */
	if (!opts->period_set || !(opts->instructions || opts->cycles) || !opts->period ||
	    opts->period_type == PERF_ITRACE_PERIOD_INSTRUCTIONS)
		return 0;

	if (has->perf_time && ticks)
		return max_t(u64, tsc_to_perf_time(opts->period, &scale), 1);
	if (has->perf_time || (ticks && !timeless))
		return opts->period;

	pr_warning("CS ETM Trace: The period is a time, but %s.\n"
		   "              Making a sample every %llu instructions instead.\n",
		   timeless ? "the trace is decoded without timestamps" :
			      "the rate of the timestamps is not known",
		   opts->period);
	return 0;
}

bool cs_etm__excludes_host(struct evlist *evlist, u32 pmu_type)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.type == pmu_type && evsel->core.attr.exclude_host)
			return true;
	}

	return false;
}

/* Whether the trace is in the samples of other events, as with perf record --aux-sample */
bool cs_etm__is_sampled(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.sample_type & PERF_SAMPLE_AUX)
			return true;
	}

	return false;
}

/* What perf record was asked to put in the samples of the trace event. */
u64 cs_etm__recorded_sample_type(struct evlist *evlist, u32 pmu_type)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.type == pmu_type)
			return evsel->core.attr.sample_type;
	}

	return 0;
}
