// SPDX-License-Identifier: GPL-2.0
/*
 * Say what kind of branch each packet of CoreSight trace ends in.
 */

#include <endian.h>
#include <linux/kernel.h>

#include "cs-etm.h"
#include "cs-etm-flags.h"
#include "event.h"

#define CALL		(PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_CALL)
#define SYSCALL		(CALL | PERF_IP_FLAG_SYSCALLRET)
#define SYNC		(CALL | PERF_IP_FLAG_INTERRUPT)
#define ASYNC		(SYNC | PERF_IP_FLAG_ASYNC)
#define RETURN		(PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_RETURN)
#define SYSRET		(RETURN | PERF_IP_FLAG_SYSCALLRET)
#define IRET		(RETURN | PERF_IP_FLAG_INTERRUPT)

static const u32 etmv3_exceptions[] = {
	[CS_ETMV3_EXC_DEBUG_HALT]	= ASYNC,
	[CS_ETMV3_EXC_SMC]		= SYNC,
	[CS_ETMV3_EXC_HYP]		= SYNC,
	[CS_ETMV3_EXC_ASYNC_DATA_ABORT]	= ASYNC,
	[CS_ETMV3_EXC_JAZELLE_THUMBEE]	= SYNC,
	[CS_ETMV3_EXC_PE_RESET]		= ASYNC,
	[CS_ETMV3_EXC_UNDEFINED_INSTR]	= SYNC,
	[CS_ETMV3_EXC_SVC]		= SYSCALL,
	[CS_ETMV3_EXC_PREFETCH_ABORT]	= SYNC,
	[CS_ETMV3_EXC_DATA_FAULT]	= SYNC,
	[CS_ETMV3_EXC_GENERIC]		= SYNC,
	[CS_ETMV3_EXC_IRQ]		= ASYNC,
	[CS_ETMV3_EXC_FIQ]		= ASYNC,
};

static const u32 etmv4_exceptions[] = {
	[CS_ETMV4_EXC_RESET]		= ASYNC,
	[CS_ETMV4_EXC_DEBUG_HALT]	= ASYNC,
	[CS_ETMV4_EXC_CALL]		= SYNC,
	[CS_ETMV4_EXC_TRAP]		= SYNC,
	[CS_ETMV4_EXC_SYSTEM_ERROR]	= ASYNC,
	[CS_ETMV4_EXC_INST_DEBUG]	= ASYNC,
	[CS_ETMV4_EXC_DATA_DEBUG]	= ASYNC,
	[CS_ETMV4_EXC_ALIGNMENT]	= SYNC,
	[CS_ETMV4_EXC_INST_FAULT]	= SYNC,
	[CS_ETMV4_EXC_DATA_FAULT]	= SYNC,
	[CS_ETMV4_EXC_IRQ]		= ASYNC,
	[CS_ETMV4_EXC_FIQ]		= ASYNC,
	/* The rest are implementation defined. */
	[CS_ETMV4_EXC_FIQ + 1 ... CS_ETMV4_EXC_END] = SYNC,
};

/* Whether the instruction before @addr is an SVC. @packet gives the ISA and the EL. */
static bool follows_svc(struct cs_etm_queue *etmq, struct thread *thread,
			const struct cs_etm_packet *packet, u64 addr)
{
	size_t size = packet->isa == CS_ETM_ISA_T32 ? 2 : 4;
	u32 opcode = 0;

	if (packet->isa == CS_ETM_ISA_UNKNOWN)
		return false;

	cs_etm__etmq_read_code(etmq, addr - size, size, (u8 *)&opcode, packet, thread);
	opcode = le32toh(opcode);

	/* The encodings are in ARM DDI 0487D.a, F5.1.247 and C6.2.294. */
	if (packet->isa == CS_ETM_ISA_T32)
		return opcode >> 8 == 0xdf;
	if (packet->isa == CS_ETM_ISA_A32)
		return (opcode >> 24 & 0xf) == 0xf && opcode >> 28 != 0xf;
	return (opcode & 0xffe0001f) == 0xd4000001;
}

/* @v3 says that the source is an ETMv3 or a PTM. A reserved number has no flags. */
static u32 exception_flags(struct cs_etm_queue *etmq, struct thread *thread,
			   const struct cs_etm_packet *prev,
			   const struct cs_etm_packet *packet, bool v3)
{
	const struct cs_etm_packet *ends = packet->end_addr == CS_ETM_INVAL_ADDR ? prev : packet;
	u32 number = packet->exception_number;

	if (v3)
		return number < ARRAY_SIZE(etmv3_exceptions) ? etmv3_exceptions[number] : 0;

	/* SVC, HVC and SMC share a number. */
	if (number == CS_ETMV4_EXC_CALL && follows_svc(etmq, thread, ends, ends->end_addr))
		return SYSCALL;

	return number < ARRAY_SIZE(etmv4_exceptions) ? etmv4_exceptions[number] : 0;
}

/* Work out where an exception was taken from, if the trace tells. */
static void locate_exception(const struct cs_etm_packet *prev, struct cs_etm_packet *packet,
			     bool v3)
{
	if (packet->exception_number == (v3 ? CS_ETMV3_EXC_PE_RESET : CS_ETMV4_EXC_RESET) ||
	    packet->end_addr == CS_ETM_INVAL_ADDR)
		return;

	/*
	 * SVC, HVC and SMC complete, and return to the next instruction. Any
	 * other exception returns to the instruction that it was taken from.
	 * For ETMv3 and PTM, the decoder has set the size.
	 */
	if (!v3 && packet->exception_number == CS_ETMV4_EXC_CALL) {
		if (prev->sample_type == CS_ETM_RANGE && prev->end_addr == packet->end_addr)
			packet->last_instr_size = prev->last_instr_size;
		else
			packet->last_instr_size = 4;
	}

	packet->start_addr = packet->end_addr - packet->last_instr_size;
}

static u32 branch_flags(const struct cs_etm_packet *range)
{
	bool indirect = range->last_instr_type == OCSD_INSTR_BR_INDIRECT;

	if (!indirect && range->last_instr_type != OCSD_INSTR_BR)
		return 0;

	switch (range->last_instr_subtype) {
	case OCSD_S_INSTR_NONE:
		return PERF_IP_FLAG_BRANCH |
		       (range->last_instr_cond ? PERF_IP_FLAG_CONDITIONAL : 0);
	case OCSD_S_INSTR_BR_LINK:
		return CALL;
	case OCSD_S_INSTR_V7_IMPLIED_RET:
	case OCSD_S_INSTR_V8_RET:
		return indirect ? RETURN : 0;
	default:
		return 0;
	}
}

/* The flags of @range, as far as they do not depend on what follows it */
u32 cs_etm_flags__of_range(const struct cs_etm_packet *range)
{
	u32 flags = branch_flags(range);

	/* It still gets a sample if the trace ends here. */
	if (flags && !range->last_instr_taken_branch)
		flags |= PERF_IP_FLAG_NOT_TAKEN;

	return flags;
}

/* The trace goes on from @prev to the first address of @packet. */
static void arrive(struct cs_etm_queue *etmq, struct thread *thread,
		   struct cs_etm_packet *prev, const struct cs_etm_packet *packet)
{
	if (prev->sample_type == CS_ETM_DISCONTINUITY)
		prev->flags |= PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_TRACE_BEGIN;

	/*
	 * Exceptions nest and trace has gaps, so the last exception need not be
	 * the one that returns. Only the target shows that it was a system call.
	 */
	if (prev->flags == IRET && follows_svc(etmq, thread, packet, packet->start_addr))
		prev->flags = SYSRET;
}

/*
 * The trace is discontinuous after @prev. That makes a sample if it is a range
 * or an exception, or a discontinuity that has the flags of an exception.
 */
static void end_trace(struct cs_etm_packet *prev)
{
	if (prev->sample_type == CS_ETM_RANGE || prev->sample_type == CS_ETM_EXCEPTION ||
	    prev->flags)
		prev->flags |= PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_TRACE_END;
}

/* Set the flags of @packet, and those of @prev that depend on what follows it. */
void cs_etm_flags__set(struct cs_etm_queue *etmq, struct thread *thread,
		       struct cs_etm_packet *prev, struct cs_etm_packet *packet, bool v3)
{
	switch (packet->sample_type) {
	case CS_ETM_RANGE:
		packet->flags = cs_etm_flags__of_range(packet);
		arrive(etmq, thread, prev, packet);
		break;
	case CS_ETM_EXCEPTION:
		locate_exception(prev, packet, v3);
		packet->flags = exception_flags(etmq, thread, prev, packet, v3);
		if (packet->start_addr != CS_ETM_INVAL_ADDR) {
			arrive(etmq, thread, prev, packet);
			break;
		}

		/*
		 * Without an address, as for a reset, the trace ends before the
		 * exception and begins again with it.
		 */
		packet->sample_type = CS_ETM_DISCONTINUITY;
		end_trace(prev);
		break;
	case CS_ETM_DISCONTINUITY:
		end_trace(prev);
		break;
	case CS_ETM_EXCEPTION_RET:
		/* It has no sample of its own, and describes the range before it. */
		if (prev->sample_type == CS_ETM_RANGE)
			prev->flags = IRET;
		break;
	case CS_ETM_CONTEXT:
	case CS_ETM_TIMESTAMP:
	case CS_ETM_PASSED:
	case CS_ETM_EMPTY:
	default:
		break;
	}
}

/* The flags for an instruction sample at the end of @range */
u32 cs_etm_flags__of_last_instr(struct cs_etm_queue *etmq, struct thread *thread,
				const struct cs_etm_packet *range)
{
	/* A later packet gives these two their branch, too late for this sample. */
	if (range->last_instr_subtype == OCSD_S_INSTR_V8_ERET)
		return IRET;
	if (range->last_instr_type == OCSD_INSTR_OTHER &&
	    follows_svc(etmq, thread, range, range->end_addr))
		return SYSCALL;

	return range->flags;
}
