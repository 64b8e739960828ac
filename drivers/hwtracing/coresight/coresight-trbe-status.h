/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CORESIGHT_TRBE_STATUS_H
#define _CORESIGHT_TRBE_STATUS_H

#include <linux/types.h>

struct trbe_buf;

/**
 * struct trbe_status - The registers of a TRBE that has been drained
 * @trbsr: Why collection stopped, if it did.
 * @trbptr: The address of the next byte that would have been written.
 * @trbtrg: What is left of the trigger count.
 */
struct trbe_status {
	u64 trbsr;
	u64 trbptr;
	u32 trbtrg;
};

/**
 * enum trbe_fault_action - What the state of a drained TRBE calls for
 * @TRBE_FAULT_ACT_WRAP: The buffer filled. Keep the trace and go on.
 * @TRBE_FAULT_ACT_NONE: Collection never stopped. Keep the trace and go on.
 * @TRBE_FAULT_ACT_FATAL: Collection stopped on an error. Keep the trace and stop.
 * @TRBE_FAULT_ACT_DISCARD: The buffer cannot be trusted. Drop the trace and stop.
 */
enum trbe_fault_action {
	TRBE_FAULT_ACT_WRAP,
	TRBE_FAULT_ACT_NONE,
	TRBE_FAULT_ACT_FATAL,
	TRBE_FAULT_ACT_DISCARD,
};

enum trbe_fault_action trbe_get_fault_act(const struct trbe_buf *buf,
					  const struct trbe_status *status);
u64 trbe_get_aux_flags(enum trbe_fault_action act);

#endif /* _CORESIGHT_TRBE_STATUS_H */
