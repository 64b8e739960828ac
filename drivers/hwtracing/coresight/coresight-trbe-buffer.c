// SPDX-License-Identifier: GPL-2.0
/*
 * The TRBE's buffer policy: where in the AUX ring a record is collected, and
 * what it holds afterwards. Nothing here touches a register, or begins or ends
 * an AUX transaction.
 *
 * The head, the size and the wakeup of a handle count bytes without end. In a
 * stream the perf core moves the head, and the size is the free space after it.
 * In a snapshot the driver moves the head, and may use the whole ring.
 *
 * Based on coresight-trbe.c, Copyright (C) 2020 ARM Ltd.
 */

#include <kunit/visibility.h>
#include <linux/perf_event.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "coresight-trbe.h"
#include "coresight-trbe-buffer.h"

/*
 * In circular mode the trigger counter counts the bytes, down from the largest
 * value that suits any alignment. It has to outlast a lap of the buffer.
 */
#define TRBE_CIRCULAR_COUNT		(SZ_4G - SZ_2K)
#define TRBE_CIRCULAR_MAX_BUF_SIZE	SZ_2G

/* What branchy code traces in the 10,000 instructions of a late interrupt, twice over */
#define TRBE_LATE_IRQ_SIZE		SZ_16K

static unsigned long trbe_ring_size(const struct trbe_buf *buf)
{
	return buf->nr_pages * PAGE_SIZE;
}

static void trbe_pad(struct trbe_buf *buf, unsigned long offset, size_t len)
{
	memset((void *)buf->trbe_base + offset, ETE_IGNORE_PACKET, len);
}

static void trbe_pad_snapshot(struct perf_output_handle *handle, struct trbe_buf *buf, size_t len)
{
	trbe_pad(buf, PERF_IDX2OFF(handle->head, buf), len);
	handle->head += len;
}

/**
 * trbe_note_gap() - Keep AUX samples from reaching back over a loss
 * @buf: The buffer.
 * @head: Where the loss is.
 * @intact: The trace before it is complete up to this moment.
 */
void trbe_note_gap(struct trbe_buf *buf, unsigned long head, bool intact)
{
	buf->earlier_gap = intact ? buf->gap : head;
	buf->gap = head;
}

/* Give up @len bytes of a stream's free space. Returns as trbe_prepare() does. */
static long trbe_pad_stream(struct perf_output_handle *handle, struct trbe_buf *buf, size_t len)
{
	/* The skip publishes the head, so the core must know of a truncation first */
	if (len == handle->size) {
		perf_aux_output_flag(handle, PERF_AUX_FLAG_TRUNCATED);
		trbe_note_gap(buf, handle->head + len, false);
	}

	trbe_pad(buf, PERF_IDX2OFF(handle->head, buf), len);
	return len ?: -ENOSPC;
}

/*
 * The space to keep free after the limit, for TRBE_WORKAROUND_WRITE_OUT_OF_RANGE.
 * A ring of two pages cannot spare a page, but the erratum writes only 64 bytes.
 */
static inline unsigned long trbe_guard_size(struct trbe_buf *buf)
{
	if (!trbe_may_write_out_of_range(buf->cpudata))
		return 0;

	return min(PAGE_SIZE, trbe_ring_size(buf) / 4);
}

/*
 * A snapshot has no unread data to protect, so the TRBE can go round it without
 * an interrupt. But a write out of range may be missing from the base.
 */
static bool trbe_can_circle(struct trbe_buf *buf)
{
	return buf->snapshot && buf->cpudata->continuous &&
	       !trbe_may_write_out_of_range(buf->cpudata) &&
	       trbe_ring_size(buf) <= TRBE_CIRCULAR_MAX_BUF_SIZE;
}

/* The bytes from the write pointer to the furthest limit */
static unsigned long trbe_room(struct perf_output_handle *handle, struct trbe_buf *buf)
{
	unsigned long space = buf->snapshot ? trbe_ring_size(buf) : handle->size;
	unsigned long end = min(buf->trbe_write + space,
				buf->trbe_base + buf->nr_mapped * PAGE_SIZE);
	unsigned long limit = PAGE_ALIGN_DOWN(end - trbe_guard_size(buf));

	return limit > buf->trbe_write ? limit - buf->trbe_write : 0;
}

/* The bytes from the head to the page boundary at which to wake the reader */
static unsigned long trbe_to_wakeup(struct perf_output_handle *handle, struct trbe_buf *buf)
{
	/* An AUX area that is mapped anew keeps its indices, so the wakeup may have passed */
	long len = max_t(long, handle->wakeup - handle->head, 1);

	return buf->snapshot ? trbe_ring_size(buf) : PAGE_ALIGN(handle->head + len) - handle->head;
}

/*
 * Return the bytes after which to interrupt, or 0 to rely on the fill.
 *
 * Collection goes on until the handler runs, and the handler begins the next
 * record before the reader has had time to free this one. So there has to be room
 * after the trigger for two late interrupts, as far as the ring can spare that.
 */
static unsigned long trbe_to_trigger(struct trbe_buf *buf, unsigned long to_wakeup,
				     unsigned long room)
{
	unsigned long late = min(TRBE_LATE_IRQ_SIZE, trbe_ring_size(buf) / 4);
	unsigned long earliest;

	if (to_wakeup + max(room / 4, late) <= room)
		return to_wakeup;

	/* With so little room, any trigger would come too late */
	if (room <= SZ_1K)
		return 0;

	/*
	 * Interrupt early, by when the reader may have made more room. But not so
	 * early that a reader which is stuck causes a storm of interrupts.
	 */
	earliest = max(room / 8, SZ_1K);
	return min3(max(room, late + earliest) - late, room / 2, to_wakeup);
}

/**
 * trbe_prepare() - Choose where the next record is collected
 * @handle: The open AUX transaction. A snapshot's head may be moved.
 * @buf: Its buffer, with the cpudata of this CPU.
 *
 * The AUX pages are mapped twice in a row, so the free space is in one piece
 * even where it goes round the end of the ring. The limit is at its end, where
 * fill mode is a hard stop that protects the unread data. Well before that, the
 * trigger counter raises the interrupt while collection goes on::
 *
 *     base             head   trigger         limit   tail
 *   +---------+--------|--------|------+--------|-------|--------+
 *   | scratch | unread |       this record      | guard | unread |
 *   +---------+--------|--------|------+--------|-------|--------+
 *             trbe_base                second mapping
 *
 * So the TRBE wraps only if the reader or the interrupt is too late. Two errata
 * then make it write a little more, at its base and after its limit. The scratch
 * page and the guard take those bytes, which are not kept as trace.
 *
 * Padding a stream moves its wakeup as well as its head, and only the perf core
 * can do that. So the caller skips each piece of padding, and calls again.
 *
 * Return: 0 when @buf has the values to program, the number of bytes to skip,
 * or -ENOSPC if the reader has to make room first.
 */
long trbe_prepare(struct perf_output_handle *handle, struct trbe_buf *buf)
{
	unsigned long align = buf->cpudata->trbe_hw_align;
	unsigned long pad = -handle->head & (align - 1);
	unsigned long room, to_wakeup, count;

	if (pad && !buf->snapshot)
		return trbe_pad_stream(handle, buf, min(pad, handle->size));
	if (pad)
		trbe_pad_snapshot(handle, buf, pad);

	buf->trbe_write = buf->trbe_base + PERF_IDX2OFF(handle->head, buf);
	if (trbe_can_circle(buf)) {
		buf->trbe_hw_base = buf->trbe_base;
		buf->trbe_limit = buf->trbe_base + trbe_ring_size(buf);
		buf->mode = TRBE_MODE_CIRCULAR;
		buf->trbe_count = TRBE_CIRCULAR_COUNT;
		return 0;
	}

	/* A snapshot always has half a page or more */
	room = trbe_room(handle, buf);
	if (room < TRBE_TRACE_MIN_BUF_SIZE)
		return trbe_pad_stream(handle, buf, handle->size);

	buf->trbe_hw_base = trbe_scratch_base(buf);
	to_wakeup = trbe_to_wakeup(handle, buf);
	count = buf->cpudata->continuous ? trbe_to_trigger(buf, to_wakeup, room) : 0;
	if (!count) {
		/* Rather wake up late than leave too little room to run */
		if (to_wakeup < TRBE_TRACE_MIN_BUF_SIZE)
			to_wakeup += PAGE_SIZE;

		buf->trbe_limit = buf->trbe_write + min(to_wakeup, room);
		buf->mode = TRBE_MODE_FILL;
		buf->trbe_count = 0;
		return 0;
	}

	buf->trbe_limit = buf->trbe_write + room;
	buf->mode = TRBE_MODE_TRIGGER;
	buf->trbe_count = ALIGN(min(count, SZ_2G), align);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(trbe_prepare);

/* As trbe_account_laps(), for a TRBE that may have run on into the second mapping */
static unsigned long trbe_account_first_mapping(struct perf_output_handle *handle,
						struct trbe_buf *buf,
						const struct trbe_status *status)
{
	unsigned long end = is_trbe_wrap(status->trbsr) ? buf->trbe_limit : status->trbptr;
	unsigned long second = buf->trbe_base + trbe_ring_size(buf);
	unsigned long size = second - buf->trbe_write;

	if (end <= second)
		return 0;

	handle->head += size;
	buf->trbe_write = second;
	return size;
}

/* The bytes from the start of a circular record to the start of its last lap */
static long trbe_earlier_laps(struct trbe_buf *buf, const struct trbe_status *status)
{
	long bufsize = trbe_ring_size(buf);
	long start = buf->trbe_write - buf->trbe_base;
	long end = status->trbptr - buf->trbe_base;
	long laps;

	/*
	 * WRAP does not count the laps, but the trigger counter does. It may be
	 * coarser than the pointer, and falls short once it has run out.
	 */
	laps = DIV_ROUND_CLOSEST(start + (buf->trbe_count - status->trbtrg) - end, bufsize);
	return max(laps, 1) * bufsize - start;
}

/**
 * trbe_account_laps() - Catch up with a TRBE that has gone round a snapshot
 * @handle: The open AUX transaction.
 * @buf: Its buffer.
 * @act: What trbe_get_fault_act() made of @status.
 * @status: The final state.
 *
 * Move the head to the start of the lap that the TRBE is on, and leave that lap
 * to trbe_account(). What remains of the lap before needs a record of its own,
 * because perf drops one that begins before the part of the ring that it saved.
 *
 * Return: the size of that earlier record, or 0 if there is none.
 */
unsigned long trbe_account_laps(struct perf_output_handle *handle, struct trbe_buf *buf,
				enum trbe_fault_action act, const struct trbe_status *status)
{
	unsigned long skipped;

	if (!buf->snapshot || act == TRBE_FAULT_ACT_DISCARD)
		return 0;

	if (!trbe_has_lapped(buf, status->trbsr))
		return trbe_account_first_mapping(handle, buf, status);

	skipped = trbe_earlier_laps(buf, status);
	handle->head += skipped;
	return min_t(unsigned long, skipped, buf->trbe_limit - status->trbptr);
}
EXPORT_SYMBOL_IF_KUNIT(trbe_account_laps);

/* Return the size of a record that is kept */
static unsigned long trbe_keep(struct trbe_buf *buf, const struct trbe_status *status)
{
	unsigned long end = status->trbptr - buf->trbe_base;
	unsigned long size, pad;

	/* trbe_account_laps() has left the last lap */
	if (trbe_has_lapped(buf, status->trbsr))
		return end;

	if (is_trbe_wrap(status->trbsr)) {
		/* The guard is the oldest part of a snapshot, and must hold nothing stray */
		if (buf->snapshot)
			trbe_pad(buf, buf->trbe_limit - buf->trbe_base, trbe_guard_size(buf));
		return buf->trbe_limit - buf->trbe_write;
	}

	size = status->trbptr - buf->trbe_write;
	if (buf->mode != TRBE_MODE_TRIGGER || !is_trbe_irq(status->trbsr) ||
	    !is_trbe_running(status->trbsr))
		return size;

	/*
	 * After a trigger the next record follows at once, and has to be aligned.
	 * Padding this one saves it a skip, and does not split a packet.
	 */
	pad = -end & (buf->cpudata->trbe_hw_align - 1);
	trbe_pad(buf, end, pad);
	return size + pad;
}

/*
 * The discarded trace has overwritten an unknown part of the previous lap, whose
 * records still point there. Wipe all that the TRBE could reach.
 */
static noinline void trbe_discard_snapshot(struct perf_output_handle *handle, struct trbe_buf *buf,
					   const struct trbe_status *status)
{
	unsigned long len = buf->trbe_limit - buf->trbe_write + trbe_guard_size(buf);

	/* After a wrap that is the whole ring, which is wiped as one more lap */
	if (trbe_has_lapped(buf, status->trbsr)) {
		handle->head += len;
		len = trbe_ring_size(buf);
	}
	trbe_pad_snapshot(handle, buf, len);
}

/**
 * trbe_account() - Work out what a record holds
 * @handle: The open AUX transaction. It gets the loss flags, and a snapshot's
 *	head is moved to the end of the record.
 * @buf: Its buffer.
 * @act: What trbe_get_fault_act() made of @status.
 * @status: The final state.
 *
 * Return: the size to end the transaction with.
 */
unsigned long trbe_account(struct perf_output_handle *handle, struct trbe_buf *buf,
			   enum trbe_fault_action act, const struct trbe_status *status)
{
	unsigned long size = 0;

	if (act != TRBE_FAULT_ACT_NONE)
		perf_aux_output_flag(handle, trbe_get_aux_flags(act));

	if (act != TRBE_FAULT_ACT_DISCARD)
		size = trbe_keep(buf, status);
	else if (buf->snapshot)
		trbe_discard_snapshot(handle, buf, status);

	/* With no space at all, the core disables the event and sends no record */
	if (!buf->snapshot && size == handle->size)
		perf_aux_output_flag(handle, PERF_AUX_FLAG_TRUNCATED);

	if (buf->snapshot)
		handle->head += size;

	if (unlikely(handle->aux_flags & (PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED)))
		trbe_note_gap(buf, handle->head + (buf->snapshot ? 0 : size),
			      act == TRBE_FAULT_ACT_NONE &&
			      !(handle->aux_flags & PERF_AUX_FLAG_TRUNCATED));
	return size;
}
EXPORT_SYMBOL_IF_KUNIT(trbe_account);

/**
 * trbe_sample() - Find the trace that leads up to this moment
 * @handle: An open AUX transaction, which is left as it is.
 * @buf: Its buffer.
 * @status: The state of the TRBE that collects for @handle, after a drain.
 *	NULL if the session has just been stopped, and @handle has no record.
 * @size: The most that is wanted.
 * @data: Gets the address of the trace, which the second mapping keeps in one piece.
 *
 * Return: the size of the trace, which reaches back over earlier records as far
 * as the last loss. It is 0 if the TRBE has stopped early, as what it holds
 * then does not lead up to the sample.
 */
unsigned long trbe_sample(struct perf_output_handle *handle, struct trbe_buf *buf,
			  const struct trbe_status *status, unsigned long size, const void **data)
{
	unsigned long start = buf->gap, end = handle->head;

	if (!status)
		start = end == buf->gap ? buf->earlier_gap : buf->gap;
	else if (trbe_get_fault_act(buf, status) != TRBE_FAULT_ACT_NONE)
		return 0;
	else if (trbe_has_lapped(buf, status->trbsr))
		end += trbe_earlier_laps(buf, status) + (status->trbptr - buf->trbe_base);
	else
		end += status->trbptr - buf->trbe_write;

	size = min3(size, end - start, (buf->nr_mapped - buf->nr_pages) * PAGE_SIZE);
	*data = (void *)buf->trbe_base + PERF_IDX2OFF(end - size, buf);
	return size;
}
EXPORT_SYMBOL_IF_KUNIT(trbe_sample);
