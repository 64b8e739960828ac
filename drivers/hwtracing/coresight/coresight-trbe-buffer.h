/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CORESIGHT_TRBE_BUFFER_H
#define _CORESIGHT_TRBE_BUFFER_H

#include "coresight-trbe-status.h"

struct perf_output_handle;
struct trbe_buf;

long trbe_prepare(struct perf_output_handle *handle, struct trbe_buf *buf);
unsigned long trbe_account_laps(struct perf_output_handle *handle, struct trbe_buf *buf,
				enum trbe_fault_action act, const struct trbe_status *status);
unsigned long trbe_account(struct perf_output_handle *handle, struct trbe_buf *buf,
			   enum trbe_fault_action act, const struct trbe_status *status);
unsigned long trbe_sample(struct perf_output_handle *handle, struct trbe_buf *buf,
			  const struct trbe_status *status, unsigned long size, const void **data);
void trbe_note_gap(struct trbe_buf *buf, unsigned long head, bool intact);

#endif /* _CORESIGHT_TRBE_BUFFER_H */
