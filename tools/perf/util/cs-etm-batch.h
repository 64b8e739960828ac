/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CS_ETM_BATCH_H
#define __PERF_CS_ETM_BATCH_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/types.h>

#include "cs-etm.h"

#define CS_ETM_MAX_TICKS (CS_ETM_PACKET_MAX_BUFFER * (1 + sizeof(u32)))

struct cs_etm_block;

/**
 * struct cs_etm_inbox - Where the frontend gets the packets of a source that is decoded ahead.
 * @period: Only one instruction in this many matters. Zero if every range does.
 * @phase: The instructions that have been put in batches, modulo @period.
 * @ticks: From the time of each range in a CS_ETM_PASSED packet to that of the next.
 * @queue: The packets of the last batch.
 */
struct cs_etm_inbox {
	u64 period;
	u64 phase;
	u8 ticks[CS_ETM_MAX_TICKS];
	struct cs_etm_packet_queue queue;
};

/**
 * struct cs_etm_batch - Packets on their way to an inbox.
 * @list: For the batch's owner.
 * @block: The memory that the batch is in.
 * @inbox: Where they go.
 * @time: That of the last one.
 * @size: The bytes in the whole batch.
 * @nr_packets: How many there are.
 * @nr_ticks: The bytes of ticks, which follow the packets.
 * @more: For the owner, to mark a batch that belongs with the next.
 * @packets: The packets.
 */
struct cs_etm_batch {
	struct list_head list;
	struct cs_etm_block *block;
	struct cs_etm_inbox *inbox;
	u64 time;
	size_t size;
	u32 nr_packets;
	u32 nr_ticks;
	bool more;
	struct cs_etm_packet packets[];
};

/**
 * struct cs_etm_batches - Where one thread at a time puts new batches.
 * @list: The batches.
 * @block: The memory for the next, or NULL.
 */
struct cs_etm_batches {
	struct list_head list;
	struct cs_etm_block *block;
};

void cs_etm_batches__exit(struct cs_etm_batches *batches);

int cs_etm_batch__pack(struct cs_etm_packet_queue *from, struct cs_etm_inbox *inbox,
		       struct cs_etm_batches *batches);
void cs_etm_batch__unpack(const struct cs_etm_batch *batch);
void cs_etm_batch__delete(struct cs_etm_batch *batch);
u64 cs_etm_inbox__pass(struct cs_etm_inbox *inbox, u64 until);

#endif /* __PERF_CS_ETM_BATCH_H */
