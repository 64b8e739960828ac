// SPDX-License-Identifier: GPL-2.0
/*
 * What the final state of a TRBE means for the trace that it has collected.
 * Nothing here touches a register.
 */

#include <kunit/visibility.h>
#include <linux/perf_event.h>

#include "coresight-trbe.h"
#include "coresight-trbe-status.h"

/* Whether TRBPTR_EL1 is where a TRBE that kept to its buffer can have left it */
static bool trbe_pointer_is_valid(const struct trbe_buf *buf, const struct trbe_status *status)
{
	u64 ptr = status->trbptr;

	if (!is_trbe_wrap(status->trbsr))
		return ptr >= buf->trbe_write && ptr <= buf->trbe_limit;

	if (trbe_has_lapped(buf, status->trbsr))
		return ptr >= buf->trbe_hw_base && ptr <= buf->trbe_limit;

	/* A fill leaves the pointer at the base, unless the erratum writes on */
	return ptr == buf->trbe_hw_base || trbe_may_overwrite_in_fill_mode(buf->cpudata);
}

/* Whether, after this stop, all that lies before TRBPTR_EL1 has been written */
static bool trbe_stop_is_precise(u64 trbsr)
{
	switch (get_trbe_ec(trbsr)) {
	case TRBE_EC_STAGE1_ABORT:
		/* An external abort can be asynchronous, for any earlier write */
		return !is_trbe_abort(trbsr) || get_trbe_fsc(trbsr) == ESR_ELx_FSC_EXTABT;
	case TRBE_EC_OTHERS:
	case TRBE_EC_GPC_FAULT:
	case TRBE_EC_STAGE2_ABORT:
		return !is_trbe_abort(trbsr);
	default:
		return false;
	}
}

/**
 * trbe_get_fault_act() - Classify the final state of a record
 * @buf: The buffer, as it was programmed.
 * @status: The state after the drain, with or without an interrupt.
 *
 * Return: what to do with the trace, and with the session.
 */
enum trbe_fault_action trbe_get_fault_act(const struct trbe_buf *buf,
					  const struct trbe_status *status)
{
	u64 trbsr = status->trbsr;
	bool full = is_trbe_wrap(trbsr) && !trbe_has_lapped(buf, trbsr);

	if (!trbe_pointer_is_valid(buf, status))
		return TRBE_FAULT_ACT_DISCARD;

	/* A wrap in fill mode and an external abort must both stop collection */
	if (is_trbe_running(trbsr))
		return full || is_trbe_abort(trbsr) ? TRBE_FAULT_ACT_DISCARD : TRBE_FAULT_ACT_NONE;

	if (!trbe_stop_is_precise(trbsr))
		return TRBE_FAULT_ACT_DISCARD;

	if (full && get_trbe_ec(trbsr) == TRBE_EC_OTHERS && get_trbe_bsc(trbsr) == TRBE_BSC_FILLED)
		return TRBE_FAULT_ACT_WRAP;

	return TRBE_FAULT_ACT_FATAL;
}
EXPORT_SYMBOL_IF_KUNIT(trbe_get_fault_act);

/**
 * trbe_get_aux_flags() - Tell the reader what an action has cost
 * @act: The action.
 *
 * PARTIAL says that the TRBE stopped while the ETE ran on, so trace is missing
 * from the end of this record until the TRBE is enabled again.
 *
 * TRUNCATED also makes the perf core disable the event, although there may be
 * space left in the ring buffer. It is kept for when the driver cannot go on.
 *
 * Return: the loss flags for the record.
 */
u64 trbe_get_aux_flags(enum trbe_fault_action act)
{
	switch (act) {
	case TRBE_FAULT_ACT_NONE:
		return 0;
	case TRBE_FAULT_ACT_WRAP:
		return PERF_AUX_FLAG_PARTIAL;
	default:
		return PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED;
	}
}
EXPORT_SYMBOL_IF_KUNIT(trbe_get_aux_flags);
