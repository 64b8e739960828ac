/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_OVERLAP_H
#define __PERF_CS_ETM_OVERLAP_H

#include <sys/types.h>

struct evlist;
struct intlist;
struct perf_sample;

/**
 * struct cs_etm_overlap - The trace of the last sample from each AUX area.
 * @areas: By CPU or by thread. Start with NULL.
 */
struct cs_etm_overlap {
	struct intlist *areas;
};

ssize_t cs_etm_overlap__add(struct cs_etm_overlap *overlap, struct evlist *evlist,
			    const struct perf_sample *sample);
void cs_etm_overlap__exit(struct cs_etm_overlap *overlap);

#endif /* __PERF_CS_ETM_OVERLAP_H */
