// SPDX-License-Identifier: GPL-2.0
/*
 * The debug log of --itrace=d, which lists what the decoder makes of the trace.
 * The file, and the buffer that d+e keeps until an error, are Intel PT's code.
 */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "auxtrace.h"
#include "cs-etm.h"
#include "cs-etm-log.h"
#include "debug.h"
#include "event.h"
#include "intel-pt-decoder/intel-pt-log.h"
#include "sample.h"
#include "time-utils.h"

#define LOG_NAME "cs_etm"

int cs_etm_log__open(const struct itrace_synth_opts *opts)
{
	if (!(opts->log_plus_flags & AUXTRACE_LOG_FLG_USE_STDOUT))
		intel_pt_log_set_name(LOG_NAME);
	intel_pt_log_enable(opts->log_plus_flags & AUXTRACE_LOG_FLG_ON_ERROR,
			    opts->log_on_error_size);

	/* The first line opens the file. */
	intel_pt_log("CoreSight decoder log\n");
	if (intel_pt_log_fp())
		return 0;

	pr_err("CS ETM Trace: Cannot write " LOG_NAME ".log: %m\n");
	return -EIO;
}

void cs_etm_log__close(void)
{
	intel_pt_log_disable();
}

/* By default, only the events in the time range that the user wants are logged. */
void cs_etm_log__event(const struct itrace_synth_opts *opts, struct machine *machine,
		       union perf_event *event, const struct perf_sample *sample)
{
	if (!(opts->log_plus_flags & AUXTRACE_LOG_FLG_ALL_PERF_EVTS) &&
	    ((opts->log_minus_flags & AUXTRACE_LOG_FLG_ALL_PERF_EVTS) ||
	     perf_time__ranges_skip_sample(opts->ptime_range, opts->range_num, sample->time)))
		return;

	intel_pt_log("event: cpu %d time %" PRIu64 " ", sample->cpu, sample->time);
	perf_event__fprintf(event, machine, intel_pt_log_fp());
}

void cs_etm_log__packet(const struct cs_etm_packet *packet)
{
	intel_pt_log("cpu %d time %" PRIu64 " ", packet->cpu, packet->timestamp);

	switch (packet->sample_type) {
	case CS_ETM_RANGE:
		intel_pt_log("range %#" PRIx64 "-%#" PRIx64 ", %u instructions%s\n",
			     packet->start_addr, packet->end_addr, packet->instr_count,
			     packet->last_instr_taken_branch ? ", branch taken" : "");
		break;
	case CS_ETM_EXCEPTION:
		intel_pt_log("exception %u, returns to %#" PRIx64 "\n", packet->exception_number,
			     packet->end_addr);
		break;
	case CS_ETM_EXCEPTION_RET:
		intel_pt_log("exception return\n");
		break;
	case CS_ETM_CONTEXT:
		intel_pt_log("context: EL%d tid %d\n", packet->el, packet->tid);
		break;
	case CS_ETM_TIMESTAMP:
		intel_pt_log("timestamp %" PRIu64 "\n", packet->exact_time);
		break;
	case CS_ETM_DISCONTINUITY:
		intel_pt_log("discontinuity, code %d\n", packet->loss);
		break;
	case CS_ETM_PASSED:
	case CS_ETM_EMPTY:
	default:
		intel_pt_log("empty\n");
		break;
	}
}

void cs_etm_log__error(const char *msg)
{
	intel_pt_log("ERROR: %s\n", msg);
	intel_pt_log_dump_buf();
}
