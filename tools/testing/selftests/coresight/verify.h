/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERIFY_H
#define VERIFY_H

#include "session.h"

struct verdict {
	uint64_t ran;		/* branches of the workload */
	uint64_t decoded;	/* of those, found in the trace */
	uint64_t late;		/* still missing after their gap had been serviced */
	uint64_t bytes;		/* of trace that the decoder could use */
	uint64_t kernel;	/* times that the trace entered kernel code */
	bool complete;		/* the trace ends with the last branch that ran */
};

/*
 * Decode the trace of a stopped session, from the offset @from on. Fail unless
 * the branches are the ones that ran, in order, and are missing only after a
 * record with a loss flag or an overflow of the ETE.
 */
struct verdict verify(const struct session *s, uint64_t from);

/*
 * Decode a sample, and return the number of its branches. Fail unless they are
 * the last ones that ran before it, with none missing.
 */
size_t verify_sample(const struct sample *sample);

/* The number of bytes of padding at the start. */
size_t leading_padding(const uint8_t *data, size_t size);

/* The number of bytes before the first A-sync packet, leading padding aside. */
size_t unsynced(const uint8_t *data, size_t size);

#endif
