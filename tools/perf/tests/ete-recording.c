// SPDX-License-Identifier: GPL-2.0
/*
 * Encode Arm ETE packets, and record them as the kernel and perf record would.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitfield.h>
#include <linux/coresight-pmu.h>
#include <linux/kernel.h>

#include "ete-recording.h"
#include "util/auxtrace.h"
#include "util/cs-etm.h"

#define ETE_IGNORE	0x70
#define FRAME_SIZE	16
#define FRAME_DATA	(FRAME_SIZE - 2)
#define TRACE_ID(cpu)	(0x10 + (cpu))

void ete_stream__bytes(struct ete_stream *s, const void *bytes, size_t len)
{
	if (s->len + len > s->alloc) {
		u8 *buf = realloc(s->buf, 2 * (s->len + len));

		if (!buf) {
			s->failed = true;
			return;
		}
		s->buf = buf;
		s->alloc = 2 * (s->len + len);
	}

	memcpy(s->buf + s->len, bytes, len);
	s->len += len;
}

static void put_byte(struct ete_stream *s, u8 byte)
{
	ete_stream__bytes(s, &byte, 1);
}

static void put_le(struct ete_stream *s, u64 value, size_t len)
{
	value = htole64(value);
	ete_stream__bytes(s, &value, len);
}

static void consume(struct ete_stream *s, size_t len)
{
	s->len -= len;
	s->tail += len;
	memmove(s->buf, s->buf + len, s->len);
}

/* A-sync and Trace Info */
void ete_stream__sync(struct ete_stream *s)
{
	static const u8 sync[] = { [11] = 0x80, 0x01, 0x00 };

	ete_stream__bytes(s, sync, sizeof(sync));
}

void ete_stream__trace_on(struct ete_stream *s)
{
	put_byte(s, 0x04);
}

/* @header is that of the 32-bit form. The 64-bit form's is three more. */
static void put_address(struct ete_stream *s, u8 header, u64 addr)
{
	bool full = addr >> 32 || s->high_address;

	s->high_address = addr >> 32;
	put_byte(s, full ? header + 3 : header);
	put_byte(s, addr >> 2 & 0x7f);
	put_byte(s, addr >> 9 & 0x7f);
	put_le(s, addr >> 16, full ? 6 : 2);
}

void ete_stream__address(struct ete_stream *s, u64 addr)
{
	put_address(s, 0x9a, addr);
}

/* An address in non-secure AArch64 state, with a context ID unless @tid is -1. */
void ete_stream__context(struct ete_stream *s, u64 addr, int el, int tid)
{
	put_address(s, 0x82, addr);
	put_byte(s, (tid < 0 ? 0x30 : s->vmid ? 0x70 : 0xb0) | el);
	if (tid >= 0)
		put_le(s, tid, 4);
}

/* The oldest of the @nr atoms is in bit 0 of @taken. */
void ete_stream__atoms(struct ete_stream *s, u32 taken, unsigned int nr)
{
	for (; nr >= 3; nr -= 3, taken >>= 3)
		put_byte(s, 0xf8 | (taken & 7));

	if (nr == 2)
		put_byte(s, 0xd8 | (taken & 3));
	else if (nr)
		put_byte(s, 0xf6 | (taken & 1));
}

void ete_stream__exception(struct ete_stream *s, int type, u64 ret_addr)
{
	put_byte(s, 0x06);
	put_byte(s, type << 1 | 1);
	ete_stream__address(s, ret_addr);
}

/* A timestamp replaces only as many bits as it has, so give 42 of them. */
void ete_stream__timestamp(struct ete_stream *s, u64 time)
{
	put_byte(s, 0x02);
	for (int i = 0; i < 5; i++, time >>= 7)
		put_byte(s, time | 0x80);
	put_byte(s, time & 0x7f);
}

/* Up to 127 */
void ete_stream__cycles(struct ete_stream *s, u8 cycles)
{
	put_byte(s, 0x0e);
	put_byte(s, cycles);
}

/* Move whole frames' worth of @source to @sink, or with @all, everything. */
void ete_stream__frames(struct ete_stream *sink, struct ete_stream *source, u32 cpu, bool all)
{
	size_t done;

	while (all && source->len % FRAME_DATA && !source->failed)
		put_byte(source, ETE_IGNORE);

	for (done = 0; done + FRAME_DATA <= source->len; done += FRAME_DATA) {
		u8 frame[FRAME_SIZE] = { TRACE_ID(cpu) << 1 | 1 };

		/* Bit 0 of an even byte marks an ID, so data keeps it in the last. */
		memcpy(frame + 1, source->buf + done, FRAME_DATA);
		for (int i = 2; i < FRAME_SIZE; i += 2) {
			frame[FRAME_SIZE - 1] |= (frame[i] & 1) << i / 2;
			frame[i] &= ~1;
		}
		ete_stream__bytes(sink, frame, sizeof(frame));
	}

	if (done)
		consume(source, done);
	sink->failed |= source->failed;
}

static int put_info(struct ete_recording *rec)
{
	u32 nr_cpus = rec->aux.nr_cpus;
	size_t size = sizeof(u64) + CS_ETM_HEADER_SIZE + nr_cpus * CS_ETE_PRIV_SIZE;
	u64 context = rec->vhe ? TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT : TRCCONFIGR_CID;
	u32 *info = calloc(1, size);
	u64 *priv;

	if (!info)
		return -1;

	*info = PERF_AUXTRACE_CS_ETM;
	priv = (u64 *)info + 1;
	priv[CS_HEADER_VERSION] = CS_HEADER_CURRENT_VERSION;
	priv[CS_PMU_TYPE_CPUS] = (u64)AUX_RECORDING_PMU_TYPE << 32 | nr_cpus;
	priv[CS_ETM_SNAPSHOT] = rec->snapshot;
	priv += CS_HEADER_VERSION_MAX;

	for (u32 cpu = 0; cpu < nr_cpus; cpu++, priv += CS_ETE_PRIV_MAX) {
		priv[CS_ETM_MAGIC] = __perf_cs_ete_magic;
		priv[CS_ETM_CPU] = cpu;
		priv[CS_ETM_NR_TRC_PARAMS] = CS_ETE_PRIV_MAX - CS_ETM_COMMON_BLK_MAX_V1;
		priv[CS_ETE_TRCCONFIGR] = (rec->per_thread ? 0 : context) |
					  (rec->timestamps ? TRCCONFIGR_TS : 0) |
					  (rec->cycles ? TRCCONFIGR_CCI : 0);
		priv[CS_ETE_TRCTRACEIDR] = TRACE_ID(cpu);
		/* 64-bit timestamps and addresses, 32-bit context IDs, no speculation */
		priv[CS_ETE_TRCIDR0] = 0x08000001;
		/* Cycle counts, without commits in their packets */
		if (rec->cycles)
			priv[CS_ETE_TRCIDR0] |= 0x20000080;
		priv[CS_ETE_TRCIDR1] = 0x4100fff0;
		priv[CS_ETE_TRCIDR2] = 0x00001088;
		priv[CS_ETE_TRCDEVARCH] = 0x47705a13;
		priv[CS_ETE_TS_SOURCE] = !rec->own_clock;

		/* The block keeps its size. perf skips a word that it does not know. */
		if (rec->etmv4) {
			priv[CS_ETM_MAGIC] = __perf_cs_etmv4_magic;
			priv[CS_ETMV4_TRCIDR1] = 0x4100f440;
			priv[CS_ETMV4_TS_SOURCE] = !rec->own_clock;
		}
	}

	aux_recording__user_event(&rec->aux, PERF_RECORD_AUXTRACE_INFO, info, size);
	free(info);
	return 0;
}

int ete_recording__open(struct ete_recording *rec, const u32 *code, size_t size)
{
	/* Shift, multiplier and zero: a tick of the timestamp is a nanosecond. */
	static const u64 time_conv[] = { 0, 1, 0 };
	static const u64 slow_conv[] = { 1, 5, 100 };
	u32 *image = malloc(size);
	int err;

	if (!image)
		return -1;

	for (size_t i = 0; i < size / sizeof(*code); i++)
		image[i] = htole32(code[i]);
	rec->aux.arch = "aarch64";
	err = aux_recording__open(&rec->aux, image, size);
	free(image);
	if (err)
		return err;

	aux_recording__user_event(&rec->aux, PERF_RECORD_TIME_CONV,
				  rec->slow_clock ? slow_conv : time_conv, sizeof(time_conv));
	err = put_info(rec);
	if (rec->old_kernel)
		return err;

	/* Trace IDs are unique to a sink, so all TRBEs have the same one. */
	for (u32 cpu = 0; cpu < (rec->no_trace_ids ? 1 : rec->aux.nr_cpus); cpu++) {
		u64 id = FIELD_PREP(CS_AUX_HW_ID_MINOR_VERSION_MASK, 1) |
			 FIELD_PREP(CS_AUX_HW_ID_SINK_ID_MASK, rec->formatted ? 0 : cpu) |
			 TRACE_ID(rec->formatted ? cpu : 0);

		aux_recording__event(&rec->aux, PERF_RECORD_AUX_OUTPUT_HW_ID, &id, sizeof(id),
				     0, cpu);
	}
	return err;
}

/* End an AUX record, @hold_back bytes before the end of the stream so far. */
void ete_recording__record(struct ete_recording *rec, struct ete_stream *s, size_t hold_back,
			   u64 flags, u32 tid, u32 cpu)
{
	u64 end = s->tail + s->len - hold_back;
	u64 body[] = {
		rec->snapshot ? end : s->head,
		end - s->head,
		flags | (rec->snapshot ? PERF_AUX_FLAG_OVERWRITE : 0) |
		(rec->formatted ? 0 : PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW),
	};

	aux_recording__event(&rec->aux, PERF_RECORD_AUX, body, sizeof(body), tid, cpu);
	s->head = end;
}

/* Write the records since the last call to the file, or their last @limit bytes. */
void ete_recording__save(struct ete_recording *rec, struct ete_stream *s, size_t limit,
			 u32 tid, u32 cpu)
{
	size_t len = s->head - s->tail, size = min(len, limit);

	rec->aux.failed |= s->failed;
	if (rec->aux.aux_samples)
		return;

	if (size)
		aux_recording__trace(&rec->aux, s->buf + len - size, size, s->head - size,
				     rec->per_thread ? tid : (u32)-1,
				     rec->per_thread ? (u32)-1 : cpu);
	if (len)
		consume(s, len);
}

/* Take a sample. If samples hold trace, it has the last @size bytes of the stream. */
void ete_recording__sample(struct ete_recording *rec, struct ete_stream *s, size_t size,
			   u64 ip, u32 tid, u32 cpu)
{
	size_t len = min(s->len, size);
	u8 *trace = malloc(size);

	rec->aux.failed |= s->failed || !trace;
	if (!trace)
		return;

	memset(trace, ETE_IGNORE, size - len);
	if (len)
		memcpy(trace + size - len, s->buf + s->len - len, len);
	aux_recording__sample(&rec->aux, ip, tid, cpu, trace, size);
	free(trace);
}
