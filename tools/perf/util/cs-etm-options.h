/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_OPTIONS_H
#define __PERF_CS_ETM_OPTIONS_H

#include <stdbool.h>
#include <linux/types.h>

struct evlist;
struct itrace_synth_opts;
struct perf_session;
struct perf_tsc_conversion;

/**
 * struct cs_etm_contents - What the trace holds besides the flow of the program.
 * @timestamps: It has timestamps.
 * @perf_time: They are used, and give samples their time.
 * @cycles: It has cycle counts.
 */
struct cs_etm_contents {
	bool timestamps;
	bool perf_time;
	bool cycles;
};

int cs_etm__check_options(struct perf_session *session, const struct cs_etm_contents *has);
u64 cs_etm__time_period(const struct itrace_synth_opts *opts, const struct cs_etm_contents *has,
			const struct perf_tsc_conversion *tc);
bool cs_etm__excludes_host(struct evlist *evlist, u32 pmu_type);
bool cs_etm__is_sampled(struct evlist *evlist);
u64 cs_etm__recorded_sample_type(struct evlist *evlist, u32 pmu_type);

#endif /* __PERF_CS_ETM_OPTIONS_H */
