// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the places where CoreSight trace is missing, and name their causes.
 */

#include <errno.h>
#include <stdlib.h>
#include <linux/list.h>
#include <linux/zalloc.h>
#include <tools/libc_compat.h>

#include "auxtrace.h"
#include "cs-etm-gaps.h"

/* The last gap, unless trace has been queued after it */
static struct cs_etm_gap *open_gap(const struct cs_etm_gaps *gaps)
{
	struct list_head *buffers = &gaps->queues->queue_array[gaps->queue_nr].head;
	struct cs_etm_gap *gap = gaps->nr ? &gaps->gap[gaps->nr - 1] : NULL;

	if (gap && !list_empty(buffers) &&
	    list_last_entry(buffers, struct auxtrace_buffer, list)->buffer_nr >= gap->buffer_nr)
		return NULL;

	return gap;
}

/* Of the causes of one gap, the highest is reported. Those of rank zero always are. */
static int loss_rank(enum cs_etm_loss loss)
{
	if (loss == CS_ETM_LOSS_TRUNCATED)
		return 3;
	/* It does not matter that collection stopped, if no snapshot saved the trace. */
	if (loss == CS_ETM_LOSS_OVERWRITTEN)
		return 2;
	return loss == CS_ETM_LOSS_PARTIAL || loss == CS_ETM_LOSS_COLLISION;
}

/* Note that trace is missing after what has been queued so far. */
int cs_etm_gaps__add(struct cs_etm_gaps *gaps, int cpu, enum cs_etm_loss loss)
{
	struct cs_etm_gap gap = { gaps->queues->next_buffer_nr, loss, cpu };
	struct cs_etm_gap *last = open_gap(gaps);

	/* One gap can have several causes, as when a buffer fills and then finds no room. */
	if (last && (last->cpu == cpu || gaps->per_thread) &&
	    loss_rank(last->loss) && loss_rank(loss)) {
		if (loss_rank(loss) > loss_rank(last->loss))
			last->loss = loss;
		return 0;
	}

	if (gaps->nr == gaps->alloc) {
		size_t alloc = gaps->alloc * 2 ?: 16;
		struct cs_etm_gap *array = reallocarray(gaps->gap, alloc, sizeof(*array));

		if (!array)
			return -ENOMEM;
		gaps->gap = array;
		gaps->alloc = alloc;
	}

	gaps->gap[gaps->nr++] = gap;
	return 0;
}

/* The next gap, if it comes before @buffer. NULL stands for the end of the queue. */
struct cs_etm_gap *cs_etm_gaps__before(const struct cs_etm_gaps *gaps,
				       const struct auxtrace_buffer *buffer)
{
	if (gaps->next == gaps->nr ||
	    (buffer && buffer->buffer_nr < gaps->gap[gaps->next].buffer_nr))
		return NULL;

	return &gaps->gap[gaps->next];
}

void cs_etm_gaps__exit(struct cs_etm_gaps *gaps)
{
	zfree(&gaps->gap);
}

enum cs_etm_loss cs_etm_loss__of_aux(u64 aux_flags)
{
	if (aux_flags & PERF_AUX_FLAG_TRUNCATED)
		return CS_ETM_LOSS_TRUNCATED;
	if (aux_flags & PERF_AUX_FLAG_PARTIAL)
		return CS_ETM_LOSS_PARTIAL;
	/* What TRBE used to set in place of PARTIAL */
	if (aux_flags & PERF_AUX_FLAG_COLLISION)
		return CS_ETM_LOSS_COLLISION;
	return CS_ETM_LOSS_NONE;
}

static const struct {
	const char *msg;
	/* The letter in --itrace=e-X that hides it */
	unsigned int flag;
} errors[CS_ETM_LOSS_MAX] = {
	[CS_ETM_LOSS_TRUNCATED] = { "Lost trace data: no room, or a fault (TRUNCATED)",
				    AUXTRACE_ERR_FLG_DATA_LOST },
	[CS_ETM_LOSS_PARTIAL]	= { "Lost trace data: collection stopped (PARTIAL)",
				    AUXTRACE_ERR_FLG_DATA_LOST },
	[CS_ETM_LOSS_COLLISION] = { "Lost trace data: collection stopped (COLLISION)",
				    AUXTRACE_ERR_FLG_DATA_LOST },
	[CS_ETM_LOSS_MISSING]	= { "Lost trace data: not in the file",
				    AUXTRACE_ERR_FLG_DATA_LOST },
	[CS_ETM_LOSS_OVERFLOW]	= { "Overflow in the trace unit", AUXTRACE_ERR_FLG_OVERFLOW },
	[CS_ETM_LOSS_BAD_TRACE] = { "Bad packet, or trace does not match the code", 0 },
	[CS_ETM_LOSS_NO_CODE]	= { "Failed to get instruction", 0 },
	[CS_ETM_LOSS_FATAL]	= { "Decoder failed", 0 },
	[CS_ETM_LOSS_RECORD]	= { "Lost AUX record: the trace up to here may have gaps",
				    AUXTRACE_ERR_FLG_DATA_LOST },
	[CS_ETM_LOSS_AMBIGUOUS]	= { "Failed to get instruction: code replaced, order unknown", 0 },
	[CS_ETM_LOSS_SIDE_BAND]	= { "Lost events: changes of code may be missing",
				    AUXTRACE_ERR_FLG_DATA_LOST },
};

/* The text of the error event, or NULL if it has none or one of the flags in @hidden. */
const char *cs_etm_loss__message(enum cs_etm_loss loss, unsigned int hidden)
{
	return errors[loss].flag & hidden ? NULL : errors[loss].msg;
}
