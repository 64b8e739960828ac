// SPDX-License-Identifier: GPL-2.0
/*
 * Packets that are decoded ahead wait in batches. Keeping every range costs a
 * good part of what decoding it does, and allows only a short lead.
 *
 * So where just the sampled ranges matter, each run of others becomes one
 * CS_ETM_PASSED packet. It keeps the time of every range, as a tick. Of two
 * sources with the same time, the heap favours one by the turns that they have
 * had, so the samples would otherwise not always come in the same order.
 */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "cs-etm-batch.h"

/* In place of a tick that is too large for a byte, and follows as a u32 */
#define LONG_TICK UINT8_MAX

/* A call of malloc() for each batch would slow down the many small ones in OpenCSD. */
#define BLOCK_SIZE KiB(120)

/* Each batch in a block has a reference to it. */
struct cs_etm_block {
	unsigned int refs;
	size_t used;
	u64 data[BLOCK_SIZE / sizeof(u64)];
};

/* A batch whose size is not yet known */
struct draft {
	u32 nr_packets;
	u32 nr_ticks;
	u8 ticks[CS_ETM_MAX_TICKS];
	struct cs_etm_packet packets[CS_ETM_PACKET_MAX_BUFFER];
};

static void block__put(struct cs_etm_block *block)
{
	/* What another thread did with its batches comes before the free(). */
	if (block && !__atomic_sub_fetch(&block->refs, 1, __ATOMIC_ACQ_REL))
		free(block);
}

static struct cs_etm_batch *batch__new(struct cs_etm_batches *batches, size_t size)
{
	struct cs_etm_block *block = batches->block;
	struct cs_etm_batch *batch;

	BUILD_BUG_ON(sizeof(*batch) + sizeof(struct draft) > BLOCK_SIZE);

	size = round_up(sizeof(*batch) + size, sizeof(u64));
	if (!block || block->used + size > BLOCK_SIZE) {
		block = malloc(sizeof(*block));
		if (!block)
			return NULL;

		block->refs = 1;
		block->used = 0;
		block__put(batches->block);
		batches->block = block;
	}

	batch = (void *)block->data + block->used;
	*batch = (struct cs_etm_batch) { .block = block, .size = size };
	block->used += size;
	__atomic_add_fetch(&block->refs, 1, __ATOMIC_RELAXED);
	list_add_tail(&batch->list, &batches->list);
	return batch;
}

/* It must be on no list. */
void cs_etm_batch__delete(struct cs_etm_batch *batch)
{
	block__put(batch->block);
}

void cs_etm_batches__exit(struct cs_etm_batches *batches)
{
	struct cs_etm_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &batches->list, list)
		cs_etm_batch__delete(batch);
	block__put(batches->block);
}

/* Counting from zero */
static struct cs_etm_packet *nth(struct cs_etm_packet_queue *queue, u32 n)
{
	return &queue->packet_buffer[(queue->head + 1 + n) & (CS_ETM_PACKET_MAX_BUFFER - 1)];
}

static u8 *put_tick(u8 *ticks, u32 tick)
{
	if (likely(tick < LONG_TICK)) {
		*ticks = tick;
		return ticks + 1;
	}

	*ticks = LONG_TICK;
	memcpy(ticks + 1, &tick, sizeof(tick));
	return ticks + 1 + sizeof(tick);
}

static u32 get_tick(const u8 *ticks, u32 *pos)
{
	u32 tick = ticks[(*pos)++];

	if (tick == LONG_TICK) {
		memcpy(&tick, &ticks[*pos], sizeof(tick));
		*pos += sizeof(tick);
	}
	return tick;
}

/*
 * Make @passed of the ranges from @first on, and return their number. It stops
 * before @last, and before it has @room instructions.
 */
static u32 pass_ranges(const struct cs_etm_packet *first, const struct cs_etm_packet *last,
		       u64 room, struct cs_etm_packet *passed, u8 *ticks, u32 *nr_ticks)
{
	u64 time = first->timestamp, instrs = 0;
	const struct cs_etm_packet *range;
	u8 *next = ticks + *nr_ticks;

	room = min_t(u64, room, UINT32_MAX);
	for (range = first; range < last; range++) {
		u64 tick = range->timestamp - time;

		/* A packet of another kind looks back at the range before it. */
		if (range[1].sample_type != CS_ETM_RANGE || range->cycles ||
		    range->timestamp < time || tick > UINT32_MAX ||
		    instrs + range->instr_count >= room)
			break;

		time = range->timestamp;
		instrs += range->instr_count;
		next = put_tick(next, tick);
	}

	/* The first tick is zero, and is not needed. */
	*passed = (struct cs_etm_packet) {
		.sample_type	= CS_ETM_PASSED,
		.timestamp	= first->timestamp,
		.last_time	= time,
		.next_tick	= *nr_ticks + 1,
		.instr_count	= instrs,
	};
	*nr_ticks = next - ticks;
	return range - first;
}

/* Add the packets from @first to @last, which are adjacent in memory, to the draft. */
static void add_packets(struct draft *draft, struct cs_etm_inbox *inbox,
			const struct cs_etm_packet *first, const struct cs_etm_packet *last)
{
	for (const struct cs_etm_packet *packet = first; packet <= last; ) {
		struct cs_etm_packet *out = &draft->packets[draft->nr_packets++];
		u32 passed = 0;

		if (inbox->period && packet != first && packet->sample_type == CS_ETM_RANGE &&
		    packet[-1].sample_type == CS_ETM_RANGE)
			passed = pass_ranges(packet, last, inbox->period - inbox->phase, out,
					     draft->ticks, &draft->nr_ticks);

		if (!passed)
			*out = *packet;
		packet += passed ?: 1;

		inbox->phase += out->instr_count;
		if (inbox->period && inbox->phase >= inbox->period)
			inbox->phase %= inbox->period;
	}
}

/* Take the packets that are ready in @from, and add a batch of them to @batches. */
int cs_etm_batch__pack(struct cs_etm_packet_queue *from, struct cs_etm_inbox *inbox,
		       struct cs_etm_batches *batches)
{
	u32 nr = from->packet_count - from->untimed_count;
	struct cs_etm_packet *first, *last;
	struct cs_etm_batch *batch;
	struct draft draft;
	size_t size;

	if (!nr)
		return 0;

	draft.nr_packets = 0;
	draft.nr_ticks = 0;
	first = nth(from, 0);
	last = nth(from, nr - 1);
	if (last < first) {
		add_packets(&draft, inbox, first,
			    &from->packet_buffer[CS_ETM_PACKET_MAX_BUFFER - 1]);
		first = from->packet_buffer;
	}
	add_packets(&draft, inbox, first, last);

	size = draft.nr_packets * sizeof(*first);
	batch = batch__new(batches, size + draft.nr_ticks);
	if (!batch)
		return -ENOMEM;

	batch->inbox = inbox;
	batch->time = last->timestamp;
	batch->nr_packets = draft.nr_packets;
	batch->nr_ticks = draft.nr_ticks;
	memcpy(batch->packets, draft.packets, size);
	memcpy(&batch->packets[draft.nr_packets], draft.ticks, draft.nr_ticks);

	from->head = last - from->packet_buffer;
	from->packet_count -= nr;

	/* A batch that wraps is larger. */
	if (!from->packet_count) {
		from->head = 0;
		from->tail = 0;
	}
	return 0;
}

/* Put the packets in their inbox, which must be empty. */
void cs_etm_batch__unpack(const struct cs_etm_batch *batch)
{
	struct cs_etm_packet_queue *queue = &batch->inbox->queue;

	queue->head = 0;
	queue->tail = batch->nr_packets;
	queue->packet_count = batch->nr_packets;
	memcpy(nth(queue, 0), batch->packets, batch->nr_packets * sizeof(*batch->packets));
	memcpy(batch->inbox->ticks, &batch->packets[batch->nr_packets], batch->nr_ticks);
}

/*
 * Go through the CS_ETM_PASSED packets that come next, as far as @until. One that
 * goes beyond that stays, with the time of its first range that does. Returns the
 * instructions in the others.
 */
u64 cs_etm_inbox__pass(struct cs_etm_inbox *inbox, u64 until)
{
	struct cs_etm_packet_queue *queue = &inbox->queue;
	u64 instrs = 0;

	while (queue->packet_count && nth(queue, 0)->sample_type == CS_ETM_PASSED) {
		struct cs_etm_packet *passed = nth(queue, 0);

		if (passed->last_time > until) {
			while (passed->timestamp <= until)
				passed->timestamp += get_tick(inbox->ticks, &passed->next_tick);
			break;
		}

		instrs += passed->instr_count;
		queue->head++;
		queue->packet_count--;
	}

	return instrs;
}
