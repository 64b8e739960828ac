/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_FLAGS_H
#define __PERF_CS_ETM_FLAGS_H

#include <stdbool.h>
#include <linux/types.h>

struct cs_etm_packet;
struct cs_etm_queue;
struct thread;

void cs_etm_flags__set(struct cs_etm_queue *etmq, struct thread *thread,
		       struct cs_etm_packet *prev, struct cs_etm_packet *packet, bool v3);
u32 cs_etm_flags__of_range(const struct cs_etm_packet *range);
u32 cs_etm_flags__of_last_instr(struct cs_etm_queue *etmq, struct thread *thread,
				const struct cs_etm_packet *range);

#endif /* __PERF_CS_ETM_FLAGS_H */
