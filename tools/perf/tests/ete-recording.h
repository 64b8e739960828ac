/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_ETE_RECORDING_H
#define __PERF_TESTS_ETE_RECORDING_H

#include "aux-recording.h"

#define A64_NOP			0xd503201f
#define A64_ISB			0xd5033fdf
#define A64_RET			0xd65f03c0
#define A64_ERET		0xd69f03e0
#define A64_SVC			0xd4000001
#define A64_BLR			0xd63f0020
#define A64_BR(reg)		(0xd61f0000 | (reg) << 5)
#define A64_B(from, to)		(0x14000000 | (((to) - (from)) / 4 & 0x3ffffff))
#define A64_BL(from, to)	(0x80000000 | A64_B(from, to))
#define A64_BNE(from, to)	(0x54000001 | (((to) - (from)) / 4 & 0x7ffff) << 5)

/**
 * struct ete_stream - The bytes that go into one AUX area.
 * @buf: Those that are not in the file yet.
 * @len: How many there are.
 * @alloc: Room in @buf.
 * @tail: Position in the stream of @buf.
 * @head: Position of the end of the last AUX record.
 * @vmid: Contexts have a virtual context ID in place of the other.
 * @high_address: The last address did not fit in 32 bits.
 * @failed: Memory ran out.
 */
struct ete_stream {
	u8 *buf;
	size_t len;
	size_t alloc;
	u64 tail;
	u64 head;
	bool vmid;
	bool high_address;
	bool failed;
};

void ete_stream__bytes(struct ete_stream *s, const void *bytes, size_t len);
void ete_stream__sync(struct ete_stream *s);
void ete_stream__trace_on(struct ete_stream *s);
void ete_stream__address(struct ete_stream *s, u64 addr);
void ete_stream__context(struct ete_stream *s, u64 addr, int el, int tid);
void ete_stream__atoms(struct ete_stream *s, u32 taken, unsigned int nr);
void ete_stream__exception(struct ete_stream *s, int type, u64 ret_addr);
void ete_stream__timestamp(struct ete_stream *s, u64 time);
void ete_stream__cycles(struct ete_stream *s, u8 cycles);
void ete_stream__frames(struct ete_stream *sink, struct ete_stream *source, u32 cpu, bool all);

/**
 * struct ete_recording - A synthetic recording of Arm ETE trace.
 * @aux: The file. Set it up, but for the architecture.
 * @timestamps: The trace has timestamps.
 * @own_clock: They are not in the time of the kernel.
 * @slow_clock: A tick is 2.5 ns, and tick zero is at 100 ns.
 * @cycles: It has cycle counts.
 * @vhe: The kernel is at EL2, so thread IDs are virtual context IDs.
 * @per_thread: It has an AUX area for each thread, and no context IDs.
 * @snapshot: It is in snapshot mode.
 * @formatted: All CPUs share a sink with a formatter. Otherwise each has a TRBE.
 * @no_trace_ids: The events with the trace IDs were lost, but for that of CPU 0.
 * @old_kernel: There are no such events, so the IDs are those of the metadata.
 * @etmv4: The trace units are ETMv4, whose packets are much the same.
 */
struct ete_recording {
	struct aux_recording aux;
	bool timestamps;
	bool own_clock;
	bool slow_clock;
	bool cycles;
	bool vhe;
	bool per_thread;
	bool snapshot;
	bool formatted;
	bool no_trace_ids;
	bool old_kernel;
	bool etmv4;
};

int ete_recording__open(struct ete_recording *rec, const u32 *code, size_t size);
void ete_recording__record(struct ete_recording *rec, struct ete_stream *s, size_t hold_back,
			   u64 flags, u32 tid, u32 cpu);
void ete_recording__save(struct ete_recording *rec, struct ete_stream *s, size_t limit,
			 u32 tid, u32 cpu);
void ete_recording__sample(struct ete_recording *rec, struct ete_stream *s, size_t size,
			   u64 ip, u32 tid, u32 cpu);

#endif /* __PERF_TESTS_ETE_RECORDING_H */
