/* SPDX-License-Identifier: GPL-2.0 */
/* A line on the terminal that says how far a slow decode of AUX area trace has got. */
#ifndef __PERF_PROGRESS_LINE_H
#define __PERF_PROGRESS_LINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

/* For a command that calls progress_line__yield() before it prints amid the events. */
void progress_line__allow(void);

/* For the decoder, which starts a line that is waiting. A total of 0 bytes is not known. */
bool progress_line__is_waiting(void);
void progress_line__start(u64 total);
void progress_line__advance(u64 bytes);
void progress_line__finish(void);

/* Take the line away if @fp shares its terminal, as something is about to be printed there. */
void progress_line__yield(FILE *fp);

#endif /* __PERF_PROGRESS_LINE_H */
