// SPDX-License-Identifier: GPL-2.0
/* Where the TRBE driver puts its records, and what it makes of them afterwards. */

#include <kunit/test.h>
#include <linux/circ_buf.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "../coresight-trbe.h"
#include "../coresight-trbe-buffer.h"

static unsigned long seed = 1;
module_param(seed, ulong, 0444);
MODULE_PARM_DESC(seed, "Seed of the first random session");

#define PAGES(n)	((n) * PAGE_SIZE)
#define MAX_PAGES	16
#define SCRATCH		(-PAGES(1))

#define OVERWRITE	BIT(TRBE_WORKAROUND_OVERWRITE_FILL_MODE)
#define OUT_OF_RANGE	BIT(TRBE_WORKAROUND_WRITE_OUT_OF_RANGE)
#define BOTH_ERRATA	(OVERWRITE | OUT_OF_RANGE)

#define S		TRBSR_EL1_S
#define EA		TRBSR_EL1_EA
#define WRAP		TRBSR_EL1_WRAP
#define TRG		TRBSR_EL1_TRG
#define IRQ		TRBSR_EL1_IRQ
#define EC(ec)		((u64)(ec) << TRBSR_EL1_EC_SHIFT)
#define FILLED		(IRQ | S | WRAP | 1)

#define PARTIAL		PERF_AUX_FLAG_PARTIAL
#define TRUNCATED	PERF_AUX_FLAG_TRUNCATED

#define PADDING		0x70
#define TRACE		0xf7
#define JUNK		0xee
#define STRAY		0xef

struct ring_config {
	int pages;
	bool snapshot;
	bool continuous;
	/* The pages in the second mapping; 0 for all */
	int repeated;
	unsigned long errata;
	unsigned long align;
	unsigned long watermark;
	unsigned long head;
	unsigned long tail;
};

/* An AUX area, whose head is that of the handle */
struct ring {
	struct kunit *test;
	struct perf_output_handle handle;
	struct trbe_cpudata cpudata;
	struct trbe_buf buf;
	unsigned long size;
	unsigned long watermark;
	unsigned long tail;
	/* The size of the record for the lap before the last */
	unsigned long earlier;
	u8 *data;
	u8 *copy;
	/* For each size, a mapping of the scratch page and then of the ring, twice */
	void *twice[const_ilog2(MAX_PAGES) + 1];
};

static void ring_configure(struct ring *ring, const struct ring_config *config)
{
	ring->size = PAGES(config->pages);
	ring->watermark = config->watermark ?: ring->size;
	ring->handle.head = config->head;
	ring->tail = config->tail;
	memset(ring->data, JUNK, PAGES(MAX_PAGES));

	ring->cpudata.errata[0] = config->errata;
	ring->cpudata.trbe_hw_align = config->align ?: 64;
	ring->cpudata.continuous = config->continuous;
	ring->buf.trbe_base = (unsigned long)ring->twice[ilog2(config->pages)] + PAGE_SIZE;
	ring->buf.nr_pages = config->pages;
	ring->buf.nr_mapped = config->pages + (config->repeated ?: config->pages);
	ring->buf.snapshot = config->snapshot;
	ring->buf.gap = config->head;
}

/* Move the head of a stream, and give the handle the space and the wakeup that follow. */
static void ring_advance(struct ring *ring, unsigned long len)
{
	struct perf_output_handle *handle = &ring->handle;

	if (ring->buf.snapshot)
		return;

	handle->head += len;
	handle->size = CIRC_SPACE(handle->head, ring->tail, ring->size);
	handle->wakeup = rounddown(handle->head, ring->watermark) + ring->watermark;
}

static u64 ring_flags(struct ring *ring)
{
	return ring->handle.aux_flags & (PARTIAL | TRUNCATED | PERF_AUX_FLAG_COLLISION);
}

static int ring_begin(struct ring *ring)
{
	u64 published_with = TRUNCATED;
	long ret;

	ring->handle.aux_flags = 0;
	ring_advance(ring, 0);

	while ((ret = trbe_prepare(&ring->handle, &ring->buf)) > 0) {
		KUNIT_ASSERT_FALSE(ring->test, ring->buf.snapshot);
		KUNIT_ASSERT_LE(ring->test, ret, ring->handle.size);
		published_with = ring_flags(ring);
		ring_advance(ring, ret);
	}

	/* A reader may act on the last padding, so a truncation has to be known by then */
	KUNIT_ASSERT_EQ(ring->test, ring_flags(ring), ret ? TRUNCATED : 0);
	if (ret)
		KUNIT_ASSERT_EQ(ring->test, published_with, TRUNCATED);
	return ret;
}

/* End a record, after the trigger counter has seen @counted bytes. */
static unsigned long ring_end_counted(struct ring *ring, u64 trbsr, u64 trbptr, u64 counted)
{
	struct trbe_status status = { .trbsr = trbsr, .trbptr = trbptr };
	enum trbe_fault_action act = trbe_get_fault_act(&ring->buf, &status);
	unsigned long size;

	status.trbtrg = ring->buf.trbe_count - min(counted, ring->buf.trbe_count);
	ring->earlier = trbe_account_laps(&ring->handle, &ring->buf, act, &status);
	size = trbe_account(&ring->handle, &ring->buf, act, &status);
	ring_advance(ring, size);
	return size;
}

/*
 * Outside circular mode the counter says nothing of laps. A snapshot's trace is in
 * two records if it goes round the end of the ring, and this returns their sum.
 */
static unsigned long ring_end(struct ring *ring, u64 trbsr, u64 trbptr)
{
	unsigned long to_end = ring->size - ring->handle.head % ring->size;
	unsigned long size = ring_end_counted(ring, trbsr, trbptr, U32_MAX);

	size += ring->earlier;
	KUNIT_ASSERT_EQ(ring->test, ring->earlier,
			ring->buf.snapshot && size > to_end ? to_end : 0);
	return size;
}

static bool ring_holds(struct ring *ring, unsigned long from, unsigned long to, u8 value)
{
	while (from < to) {
		unsigned long len = min(to - from, ring->size - from % ring->size);

		if (memchr_inv(ring->data + from % ring->size, value, len))
			return false;
		from += len;
	}
	return true;
}

static void *map_twice(u8 *data, int nr_pages)
{
	struct page *pages[1 + 2 * MAX_PAGES];

	pages[0] = vmalloc_to_page(data + PAGES(MAX_PAGES));
	for (int i = 0; i < 2 * nr_pages; i++)
		pages[1 + i] = vmalloc_to_page(data + PAGES(i % nr_pages));
	return vmap(pages, 1 + 2 * nr_pages, VM_MAP, PAGE_KERNEL);
}

static int trbe_test_init(struct kunit *test)
{
	struct ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	if (!ring)
		return -ENOMEM;

	ring->test = test;
	ring->buf.cpudata = &ring->cpudata;
	test->priv = ring;

	/* The last page is the scratch page */
	ring->data = vmalloc(PAGES(MAX_PAGES + 1));
	ring->copy = vmalloc(PAGES(MAX_PAGES));
	if (!ring->data || !ring->copy)
		return -ENOMEM;

	for (int i = 0; i < ARRAY_SIZE(ring->twice); i++) {
		ring->twice[i] = map_twice(ring->data, 1 << i);
		if (!ring->twice[i])
			return -ENOMEM;
	}
	return 0;
}

static void trbe_test_exit(struct kunit *test)
{
	struct ring *ring = test->priv;

	if (!ring)
		return;

	for (int i = 0; i < ARRAY_SIZE(ring->twice); i++)
		vunmap(ring->twice[i]);
	vfree(ring->copy);
	vfree(ring->data);
}

static const struct errata_case {
	const char *desc;
	unsigned long errata;
	bool continuous;
} errata_cases[] = {
	{ "fill mode", .errata = 0 },
	{ "overwrite", .errata = OVERWRITE },
	{ "out of range", .errata = OUT_OF_RANGE },
	{ "both errata", .errata = BOTH_ERRATA },
	{ "continuous", .continuous = true },
	{ "continuous, overwrite", .errata = OVERWRITE, .continuous = true },
	{ "continuous, out of range", .errata = OUT_OF_RANGE, .continuous = true },
	{ "continuous, both errata", .errata = BOTH_ERRATA, .continuous = true },
};

KUNIT_ARRAY_PARAM_DESC(errata, errata_cases, desc);

/* The expected values are offsets into the buffer, but for the head. */
static const struct limit_case {
	const char *desc;
	struct ring_config config;
	int ret;
	unsigned long head, write, limit;
	enum trbe_mode mode;
	unsigned long count;
} limit_cases[] = {
	{
		.desc = "empty, which keeps a byte free",
		.config = { .pages = 8 },
		.limit = PAGES(7),
	}, {
		.desc = "up to the page after the watermark",
		.config = { .pages = 8, .watermark = PAGES(2) + 1 },
		.limit = PAGES(3),
	}, {
		.desc = "watermark where the indices overflow",
		.config = { .pages = 8, .watermark = PAGES(2),
			    .head = -PAGES(7), .tail = -PAGES(7) },
		.head = -PAGES(7), .write = PAGES(1), .limit = PAGES(2),
	}, {
		.desc = "misaligned head",
		.config = { .pages = 8, .head = 65, .tail = 65 },
		.head = 128, .write = 128, .limit = PAGES(8),
	}, {
		.desc = "up to the page before the tail",
		.config = { .pages = 8, .head = PAGES(9), .tail = PAGES(5) + 100 },
		.head = PAGES(9), .write = PAGES(1), .limit = PAGES(5),
	}, {
		.desc = "round the end",
		.config = { .pages = 8, .align = 1, .head = PAGES(8) - 63, .tail = PAGES(4) + 1 },
		.head = PAGES(8) - 63, .write = PAGES(8) - 63, .limit = PAGES(9),
	}, {
		.desc = "head and tail in one page",
		.config = { .pages = 8, .head = PAGES(8) + 64, .tail = 1000 },
		.ret = -ENOSPC, .head = PAGES(8) + 999,
	}, {
		.desc = "overwrite erratum, which costs no room",
		.config = { .pages = 8, .errata = OVERWRITE, .head = 1, .tail = 1 },
		.head = 64, .write = 64, .limit = PAGES(8),
	}, {
		.desc = "out of range erratum",
		.config = { .pages = 8, .errata = OUT_OF_RANGE },
		.limit = PAGES(6),
	}, {
		.desc = "errata, filling at the watermark",
		.config = { .pages = 16, .errata = BOTH_ERRATA, .watermark = PAGES(8) },
		.limit = PAGES(8),
	}, {
		.desc = "errata with a small watermark",
		.config = { .pages = 8, .errata = BOTH_ERRATA, .watermark = 100 },
		.limit = PAGES(1),
	}, {
		.desc = "errata, only the guard is free",
		.config = { .pages = 8, .errata = BOTH_ERRATA, .head = PAGES(8), .tail = PAGES(2) },
		.ret = -ENOSPC, .head = PAGES(10) - 1,
	}, {
		.desc = "errata, less than the guard is free",
		.config = { .pages = 8, .errata = BOTH_ERRATA, .head = PAGES(8), .tail = 100 },
		.ret = -ENOSPC, .head = PAGES(8) + 99,
	}, {
		.desc = "errata in two pages, empty",
		.config = { .pages = 2, .errata = BOTH_ERRATA },
		.limit = PAGES(1),
	}, {
		.desc = "errata in two pages, the first unread",
		.config = { .pages = 2, .errata = BOTH_ERRATA, .head = PAGES(1) },
		.ret = -ENOSPC, .head = PAGES(2) - 1,
	}, {
		.desc = "errata in two pages, the first read",
		.config = { .pages = 2, .errata = BOTH_ERRATA, .head = PAGES(1), .tail = PAGES(1) },
		.head = PAGES(1), .write = PAGES(1), .limit = PAGES(2),
	}, {
		.desc = "snapshot, misaligned head",
		.config = { .pages = 8, .snapshot = true, .align = 2048, .head = PAGES(16) + 1 },
		.head = PAGES(16) + 2048, .write = 2048, .limit = PAGES(8),
	}, {
		.desc = "snapshot, round the end",
		.config = { .pages = 8, .snapshot = true, .align = 1, .head = PAGES(8) - 63 },
		.head = PAGES(8) - 63, .write = PAGES(8) - 63, .limit = PAGES(15),
	}, {
		.desc = "snapshot with errata",
		.config = { .pages = 8, .snapshot = true, .errata = BOTH_ERRATA, .head = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(14),
	}, {
		.desc = "continuous with errata, round the end",
		.config = { .pages = 8, .continuous = true, .errata = BOTH_ERRATA,
			    .watermark = PAGES(5), .head = PAGES(7), .tail = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(13),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(3),
	}, {
		.desc = "errata, a guard in a short second mapping",
		.config = { .pages = 8, .errata = BOTH_ERRATA, .repeated = 2, .watermark = PAGES(6),
			    .head = PAGES(7), .tail = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(9),
	}, {
		.desc = "continuous snapshot with errata, which must not wrap",
		.config = { .pages = 8, .continuous = true, .snapshot = true,
			    .errata = BOTH_ERRATA, .head = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(14),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(7) / 2,
	}, {
		.desc = "continuous, trigger at the page after the watermark",
		.config = { .pages = 8, .continuous = true, .watermark = PAGES(1) + 1, .head = 1 },
		.head = 64, .write = 64, .limit = PAGES(7),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(2) - 64,
	}, {
		.desc = "continuous, empty, no trigger before the default watermark",
		.config = { .pages = 4, .continuous = true, .watermark = PAGES(2) },
		.limit = PAGES(3),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(2),
	}, {
		.desc = "continuous, watermark in the last quarter of the room",
		.config = { .pages = 8, .continuous = true, .watermark = PAGES(6) },
		.limit = PAGES(7),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(7) / 2,
	}, {
		.desc = "continuous, trigger at half of the room",
		.config = { .pages = 8, .continuous = true, .head = PAGES(3) },
		.head = PAGES(3), .write = PAGES(3), .limit = PAGES(7),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(2),
	}, {
		.desc = "continuous, round the end",
		.config = { .pages = 8, .continuous = true, .watermark = PAGES(5),
			    .head = PAGES(7), .tail = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(14),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(3),
	}, {
		.desc = "up to the end of a short second mapping",
		.config = { .pages = 8, .repeated = 2, .watermark = PAGES(6),
			    .head = PAGES(7), .tail = PAGES(7) },
		.head = PAGES(7), .write = PAGES(7), .limit = PAGES(10),
	}, {
		.desc = "continuous, aligned count",
		.config = { .pages = 8, .continuous = true, .align = 2048,
			    .head = PAGES(7) - 6144 },
		.head = PAGES(7) - 6144, .write = PAGES(7) - 6144, .limit = PAGES(7),
		.mode = TRBE_MODE_TRIGGER, .count = 2048,
	}, {
		.desc = "continuous, early enough for two late interrupts",
		.config = { .pages = 16, .continuous = true,
			    .head = PAGES(15) - SZ_16K - SZ_4K },
		.head = PAGES(15) - SZ_16K - SZ_4K, .write = PAGES(15) - SZ_16K - SZ_4K,
		.limit = PAGES(15), .mode = TRBE_MODE_TRIGGER, .count = SZ_4K,
	}, {
		.desc = "continuous, no earlier than an eighth of the room",
		.config = { .pages = 16, .continuous = true, .head = PAGES(15) - SZ_16K },
		.head = PAGES(15) - SZ_16K, .write = PAGES(15) - SZ_16K, .limit = PAGES(15),
		.mode = TRBE_MODE_TRIGGER, .count = SZ_2K,
	}, {
		.desc = "continuous, too little for a trigger",
		.config = { .pages = 8, .continuous = true, .head = PAGES(7) - 1024 },
		.head = PAGES(7) - 1024, .write = PAGES(7) - 1024, .limit = PAGES(7),
	}, {
		.desc = "continuous, full across the end",
		.config = { .pages = 8, .continuous = true, .align = 1,
			    .head = PAGES(8) - 10, .tail = 100 },
		.ret = -ENOSPC, .head = PAGES(8) + 99,
	}, {
		.desc = "continuous, where the indices overflow",
		.config = { .pages = 8, .continuous = true, .watermark = PAGES(2),
			    .head = -PAGES(1), .tail = -PAGES(1) },
		.head = -PAGES(1), .write = PAGES(7), .limit = PAGES(14),
		.mode = TRBE_MODE_TRIGGER, .count = PAGES(1),
	}, {
		.desc = "circular",
		.config = { .pages = 8, .continuous = true, .snapshot = true, .head = PAGES(9) },
		.head = PAGES(9), .write = PAGES(1), .limit = PAGES(8),
		.mode = TRBE_MODE_CIRCULAR, .count = SZ_4G - SZ_2K,
	},
};

KUNIT_ARRAY_PARAM_DESC(limit, limit_cases, desc);

static void trbe_test_limit(struct kunit *test)
{
	const struct limit_case *c = test->param_value;
	struct ring *ring = test->priv;
	struct trbe_buf *buf = &ring->buf;

	ring_configure(ring, &c->config);
	KUNIT_ASSERT_EQ(test, ring_begin(ring), c->ret);
	if (!c->ret) {
		KUNIT_EXPECT_EQ(test, buf->trbe_base - buf->trbe_hw_base,
				c->mode == TRBE_MODE_CIRCULAR ? 0 : PAGE_SIZE);
		KUNIT_EXPECT_EQ(test, buf->trbe_write - buf->trbe_base, c->write);
		KUNIT_EXPECT_EQ(test, buf->trbe_limit - buf->trbe_base, c->limit);
		KUNIT_EXPECT_EQ(test, buf->mode, c->mode);
		KUNIT_EXPECT_EQ(test, buf->trbe_count, c->count);
	}

	KUNIT_EXPECT_EQ(test, ring->handle.head, c->head);
	KUNIT_EXPECT_TRUE(test, ring_holds(ring, c->config.head, c->head, PADDING));
	KUNIT_EXPECT_TRUE(test, ring_holds(ring, c->head, c->config.head + ring->size, JUNK));
}

/* A wakeup that is not ahead of the head is served at the next page. */
static void trbe_test_passed_wakeup(struct kunit *test)
{
	struct ring *ring = test->priv;

	for (int behind = 0; behind < 4; behind++) {
		ring_configure(ring, &(struct ring_config){
			.pages = 8, .continuous = true, .head = PAGES(4), .tail = PAGES(4),
		});
		ring_advance(ring, 0);
		ring->handle.wakeup = PAGES(4 - behind);

		KUNIT_ASSERT_EQ(test, trbe_prepare(&ring->handle, &ring->buf), 0);
		KUNIT_EXPECT_EQ(test, ring->buf.mode, TRBE_MODE_TRIGGER);
		KUNIT_EXPECT_EQ(test, ring->buf.trbe_count, PAGE_SIZE);
	}
}

/* Wherever the head is, the smallest ring gets a record once it has been read. */
static void trbe_test_two_pages(struct kunit *test)
{
	const struct errata_case *c = test->param_value;
	struct ring *ring = test->priv;

	for (unsigned long head = 0; head < PAGES(2); head += PAGE_SIZE / 8 - 1) {
		ring_configure(ring, &(struct ring_config){
			.pages = 2, .errata = c->errata, .head = head, .tail = head,
			.continuous = c->continuous,
		});
		KUNIT_ASSERT_EQ_MSG(test, ring_begin(ring), 0, "from head %lu", head);
	}
}

static const struct record_case {
	const char *desc;
	struct ring_config config;
	u64 trbsr;
	long pointer;
	/* The size includes the padding at the end of the record */
	unsigned long size, padding, head;
	u64 flags;
} record_cases[] = {
	{
		.desc = "nothing collected",
		.config = { .pages = 8 },
	}, {
		.desc = "plain stop",
		.config = { .pages = 8, .head = 128 },
		.pointer = 1001,
		.size = 873, .head = 1001,
	}, {
		.desc = "fill",
		.config = { .pages = 8, .head = PAGES(1) },
		.trbsr = FILLED, .pointer = SCRATCH,
		.size = PAGES(6), .head = PAGES(7), .flags = PARTIAL,
	}, {
		.desc = "fill to the last free byte",
		.config = { .pages = 8, .head = PAGES(1), .tail = 1 },
		.trbsr = FILLED, .pointer = SCRATCH,
		.size = PAGES(7), .head = PAGES(8), .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "fill with errata",
		.config = { .pages = 8, .errata = BOTH_ERRATA },
		.trbsr = FILLED, .pointer = SCRATCH + 192,
		.size = PAGES(6), .head = PAGES(6), .flags = PARTIAL,
	}, {
		.desc = "translation fault",
		.config = { .pages = 8 },
		.trbsr = IRQ | S | EC(0x24) | 0x07, .pointer = PAGES(2),
		.size = PAGES(2), .head = PAGES(2), .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "asynchronous external abort",
		.config = { .pages = 8 },
		.trbsr = IRQ | S | EA | EC(0x24) | 0x11, .pointer = PAGES(2),
		.flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "snapshot, fill",
		.config = { .pages = 8, .snapshot = true, .head = PAGES(9) },
		.trbsr = FILLED, .pointer = SCRATCH,
		.size = PAGES(8), .head = PAGES(17), .flags = PARTIAL,
	}, {
		.desc = "snapshot, implementation defined event",
		.config = { .pages = 8, .snapshot = true, .head = PAGES(9) },
		.trbsr = IRQ | S | EC(0x1f), .pointer = PAGES(2),
		.head = PAGES(17), .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "snapshot with errata, which has its guard wiped too",
		.config = { .pages = 8, .snapshot = true, .errata = BOTH_ERRATA, .head = PAGES(9) },
		.trbsr = IRQ | S | EC(0x1f), .pointer = PAGES(2),
		.head = PAGES(17), .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "trigger, round the end",
		.config = { .pages = 8, .continuous = true, .head = PAGES(7), .tail = PAGES(7) },
		.trbsr = IRQ | TRG, .pointer = PAGES(9) + 1,
		.size = PAGES(2) + 64, .head = PAGES(9) + 64, .padding = 63,
	}, {
		.desc = "trigger, just before the last free byte",
		.config = { .pages = 8, .continuous = true, .head = PAGES(1), .tail = 1 },
		.trbsr = IRQ | TRG, .pointer = PAGES(8) - 1,
		.size = PAGES(7), .head = PAGES(8), .padding = 1, .flags = TRUNCATED,
	}, {
		.desc = "stop before the trigger",
		.config = { .pages = 8, .continuous = true },
		.trbsr = TRG, .pointer = 1001,
		.size = 1001, .head = 1001,
	}, {
		.desc = "fault after the trigger, which may split a packet",
		.config = { .pages = 8, .continuous = true },
		.trbsr = IRQ | TRG | S | EC(0x24) | 0x07, .pointer = 1001,
		.size = 1001, .head = 1001, .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "fill after the trigger",
		.config = { .pages = 8, .continuous = true, .head = PAGES(7), .tail = PAGES(7) },
		.trbsr = FILLED | TRG, .pointer = SCRATCH,
		.size = PAGES(7), .head = PAGES(14), .flags = PARTIAL,
	},
};

KUNIT_ARRAY_PARAM_DESC(record, record_cases, desc);

static void trbe_test_record(struct kunit *test)
{
	const struct record_case *c = test->param_value;
	struct ring *ring = test->priv;
	unsigned long size;

	ring_configure(ring, &c->config);
	KUNIT_ASSERT_EQ(test, ring_begin(ring), 0);

	size = ring_end(ring, c->trbsr, ring->buf.trbe_base + c->pointer);
	KUNIT_EXPECT_EQ(test, size, c->size);
	KUNIT_EXPECT_EQ(test, ring_flags(ring), c->flags);
	KUNIT_EXPECT_EQ(test, ring->handle.head, c->head);
	KUNIT_EXPECT_TRUE(test, ring_holds(ring, c->config.head + c->size - c->padding, c->head,
					   PADDING));
}

/* Each begins on the seventh page of eight. Two records can result. */
static const struct lap_case {
	const char *desc;
	u64 trbsr;
	unsigned long pointer, counted;
	unsigned long earlier, size, head;
	u64 flags;
} lap_cases[] = {
	{
		.desc = "no wrap",
		.pointer = PAGES(7), .counted = PAGES(1),
		.size = PAGES(1), .head = PAGES(7),
	}, {
		.desc = "up to the end",
		.trbsr = WRAP, .counted = PAGES(2),
		.earlier = PAGES(2), .head = PAGES(8),
	}, {
		.desc = "across the end",
		.trbsr = WRAP, .pointer = 5, .counted = PAGES(2) + 5,
		.earlier = PAGES(2), .size = 5, .head = PAGES(8) + 5,
	}, {
		.desc = "exactly a lap",
		.trbsr = WRAP, .pointer = PAGES(6), .counted = PAGES(8),
		.earlier = PAGES(2), .size = PAGES(6), .head = PAGES(14),
	}, {
		.desc = "a little more than a lap",
		.trbsr = WRAP, .pointer = PAGES(7), .counted = PAGES(9),
		.earlier = PAGES(1), .size = PAGES(7), .head = PAGES(15),
	}, {
		.desc = "a lap, then across the end",
		.trbsr = WRAP, .pointer = 5, .counted = PAGES(10) + 5,
		.earlier = PAGES(8) - 5, .size = 5, .head = PAGES(16) + 5,
	}, {
		.desc = "many laps",
		.trbsr = WRAP, .pointer = 5, .counted = PAGES(802) + 5,
		.earlier = PAGES(8) - 5, .size = 5, .head = PAGES(808) + 5,
	}, {
		.desc = "counter behind",
		.trbsr = WRAP, .pointer = 5, .counted = PAGES(10) - 2042,
		.earlier = PAGES(8) - 5, .size = 5, .head = PAGES(16) + 5,
	}, {
		.desc = "counter ahead",
		.trbsr = WRAP, .pointer = 5, .counted = PAGES(10) + 2048,
		.earlier = PAGES(8) - 5, .size = 5, .head = PAGES(16) + 5,
	}, {
		.desc = "counter stuck",
		.trbsr = WRAP, .pointer = 5,
		.earlier = PAGES(2), .size = 5, .head = PAGES(8) + 5,
	}, {
		.desc = "counter run out",
		.trbsr = WRAP, .pointer = PAGES(6), .counted = SZ_8G,
		.earlier = PAGES(2), .size = PAGES(6), .head = SZ_4G + PAGES(6),
	}, {
		.desc = "fault",
		.trbsr = WRAP | IRQ | S | EC(0x24), .pointer = PAGES(1), .counted = PAGES(11),
		.earlier = PAGES(7), .size = PAGES(1), .head = PAGES(17),
		.flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "discard",
		.trbsr = IRQ | S | EC(0x1f), .pointer = PAGES(7), .counted = PAGES(1),
		.head = PAGES(8), .flags = PARTIAL | TRUNCATED,
	}, {
		.desc = "discard after a wrap",
		.trbsr = WRAP | IRQ | S | EC(0x1f), .pointer = 5, .counted = PAGES(2) + 5,
		.head = PAGES(16), .flags = PARTIAL | TRUNCATED,
	},
};

KUNIT_ARRAY_PARAM_DESC(lap, lap_cases, desc);

static void trbe_test_laps(struct kunit *test)
{
	const struct lap_case *c = test->param_value;
	struct ring *ring = test->priv;
	unsigned long size;

	ring_configure(ring, &(struct ring_config){
		.pages = 8, .snapshot = true, .continuous = true, .head = PAGES(6)
	});
	KUNIT_ASSERT_EQ(test, ring_begin(ring), 0);

	size = ring_end_counted(ring, c->trbsr | TRG, ring->buf.trbe_base + c->pointer, c->counted);
	KUNIT_EXPECT_EQ(test, ring->earlier, c->earlier);
	KUNIT_EXPECT_EQ(test, size, c->size);
	KUNIT_EXPECT_EQ(test, ring_flags(ring), c->flags);
	KUNIT_EXPECT_EQ(test, ring->handle.head, c->head);
	if (c->flags && !size)
		KUNIT_EXPECT_TRUE(test, ring_holds(ring, PAGES(6), c->head, PADDING));
}

/*
 * In a ring of eight pages, a first record runs from the sixth page to @first. A
 * sample is then taken with the TRBE at @pointer in a second record or, if
 * @stopped, in place of one. The answer is in the terms of the head.
 */
static const struct sample_case {
	const char *desc;
	bool stream;
	unsigned long errata;
	u64 first_flags, first_trbsr;
	long first;
	bool stopped;
	u64 trbsr;
	long pointer;
	unsigned long counted, wanted;
	unsigned long from, to;
} sample_cases[] = {
	{
		.desc = "the newest bytes",
		.first = PAGES(6), .pointer = PAGES(7) + 1, .wanted = 1000,
		.from = PAGES(7) - 999, .to = PAGES(7) + 1,
	}, {
		.desc = "back into the record before",
		.first = PAGES(6), .pointer = PAGES(6) + 10, .wanted = 1000,
		.from = PAGES(6) - 990, .to = PAGES(6) + 10,
	}, {
		.desc = "back to the first trace",
		.first = PAGES(6), .pointer = PAGES(6) + 10, .wanted = PAGES(8),
		.from = PAGES(5), .to = PAGES(6) + 10,
	}, {
		.desc = "not back over a gap",
		.first_flags = PARTIAL, .first = PAGES(6),
		.pointer = PAGES(6) + 10, .wanted = 1000,
		.from = PAGES(6), .to = PAGES(6) + 10,
	}, {
		.desc = "round the end",
		.first = PAGES(6), .trbsr = WRAP, .pointer = 5, .counted = PAGES(2) + 5,
		.wanted = PAGES(8),
		.from = PAGES(5), .to = PAGES(8) + 5,
	}, {
		.desc = "the whole ring, after many laps",
		.first = PAGES(6), .trbsr = WRAP, .pointer = 5, .counted = PAGES(802) + 5,
		.wanted = PAGES(8),
		.from = PAGES(800) + 5, .to = PAGES(808) + 5,
	}, {
		.desc = "errata, in the second mapping",
		.errata = BOTH_ERRATA, .first = PAGES(6), .pointer = PAGES(8) + 5, .wanted = 1000,
		.from = PAGES(8) - 995, .to = PAGES(8) + 5,
	}, {
		.desc = "a stream, with its interrupt pending",
		.stream = true, .first = PAGES(6), .trbsr = IRQ, .pointer = PAGES(9),
		.wanted = PAGES(8),
		.from = PAGES(5), .to = PAGES(9),
	}, {
		.desc = "a stream, not back over a gap",
		.stream = true, .first_flags = PARTIAL, .first = PAGES(6),
		.pointer = PAGES(7), .wanted = PAGES(8),
		.from = PAGES(6), .to = PAGES(7),
	}, {
		.desc = "nothing once the TRBE has filled",
		.stream = true, .first = PAGES(6), .trbsr = FILLED, .pointer = SCRATCH,
		.wanted = 1000,
	}, {
		.desc = "nothing after a fault",
		.first = PAGES(6), .trbsr = IRQ | S | EC(0x24), .pointer = PAGES(7), .wanted = 1000,
	}, {
		.desc = "the record that a throttle has just ended",
		.first_flags = PARTIAL, .first = PAGES(6) + 1, .stopped = true, .wanted = PAGES(8),
		.from = PAGES(5), .to = PAGES(6) + 1,
	}, {
		.desc = "not the record that a fault has just ended",
		.first_trbsr = IRQ | S | EC(0x24), .first = PAGES(6), .stopped = true,
		.wanted = 1000,
	},
};

KUNIT_ARRAY_PARAM_DESC(sample, sample_cases, desc);

static void trbe_test_sample(struct kunit *test)
{
	const struct sample_case *c = test->param_value;
	struct ring *ring = test->priv;
	struct trbe_buf *buf = &ring->buf;
	struct trbe_status status = { .trbsr = c->trbsr | TRG };
	unsigned long head, size;
	const void *data;

	ring_configure(ring, &(struct ring_config){
		.pages = 8, .snapshot = !c->stream, .continuous = true, .errata = c->errata,
		.head = PAGES(5), .tail = PAGES(5),
	});
	KUNIT_ASSERT_EQ(test, ring_begin(ring), 0);
	ring->handle.aux_flags |= c->first_flags;
	ring_end(ring, c->first_trbsr | TRG, buf->trbe_base + c->first);
	if (!c->stopped)
		KUNIT_ASSERT_EQ(test, ring_begin(ring), 0);

	head = ring->handle.head;
	status.trbptr = buf->trbe_base + c->pointer;
	status.trbtrg = buf->trbe_count - c->counted;
	size = trbe_sample(&ring->handle, buf, c->stopped ? NULL : &status, c->wanted, &data);

	KUNIT_EXPECT_EQ(test, ring->handle.head, head);
	KUNIT_ASSERT_EQ(test, size, c->to - c->from);
	if (size)
		KUNIT_EXPECT_EQ(test, (unsigned long)data - buf->trbe_base, c->from % ring->size);
}

static unsigned long below(struct rnd_state *rnd, unsigned long bound)
{
	return prandom_u32_state(rnd) % bound;
}

/* Write what a TRBE would, and all that its errata allow. Returns TRBPTR. */
static u64 write_trace(struct trbe_buf *buf, unsigned long len)
{
	unsigned long errata = buf->cpudata->errata[0];

	memset((void *)buf->trbe_write, TRACE, len);
	if (buf->trbe_write + len < buf->trbe_limit)
		return buf->trbe_write + len;

	if (errata & OUT_OF_RANGE)
		memset((void *)buf->trbe_limit, STRAY, 64);
	if (!(errata & OVERWRITE))
		return buf->trbe_hw_base;

	memset((void *)buf->trbe_hw_base, STRAY, 192);
	return buf->trbe_hw_base + 192;
}

/* In circular mode, the head follows a run of any length. */
static const char *random_laps(struct ring *ring, struct rnd_state *rnd)
{
	unsigned long len = below(rnd, ring->size << below(rnd, 12));
	unsigned long head = ring->handle.head, end = head % ring->size + len;
	unsigned long size;

	size = ring_end_counted(ring, end < ring->size ? TRG : TRG | WRAP,
				ring->buf.trbe_base + end % ring->size,
				round_down(len, ring->cpudata.trbe_hw_align));
	if (ring_flags(ring))
		return "wrong flags";
	if (ring->earlier + size != min(len, ring->size))
		return "the records do not cover the trace that is left";
	return ring->handle.head == head + len ? NULL : "the head has lost count";
}

/* One record, or one attempt at it. Returns what went wrong, if anything. */
static const char *random_record(struct ring *ring, struct rnd_state *rnd)
{
	unsigned long head = ring->handle.head, tail = ring->tail;
	unsigned long align = ring->cpudata.trbe_hw_align;
	unsigned long room, len, size, end;
	struct trbe_buf *buf = &ring->buf;
	bool fill = below(rnd, 2);
	int ret;

	ret = ring_begin(ring);
	if (ret) {
		/* Alignment and the guard cost less than this */
		if (ret != -ENOSPC || buf->snapshot || tail + ring->size - head > PAGES(3))
			return "no record although there is space";
		return ring_holds(ring, head, ring->handle.head, PADDING) ? NULL : "bad padding";
	}

	if (!PAGE_ALIGNED(buf->trbe_hw_base | buf->trbe_limit) ||
	    !IS_ALIGNED(buf->trbe_write | ring->handle.head, align))
		return "misaligned";
	if (buf->trbe_hw_base < trbe_scratch_base(buf) || buf->trbe_write < buf->trbe_base ||
	    buf->trbe_write >= buf->trbe_limit ||
	    buf->trbe_limit > buf->trbe_base + PAGES(buf->nr_mapped))
		return "pointers out of order";

	if (ring->cpudata.errata[0] & OUT_OF_RANGE &&
	    (buf->mode == TRBE_MODE_CIRCULAR ||
	     buf->trbe_limit == buf->trbe_base + PAGES(buf->nr_mapped)))
		return "a write out of range would be lost, or fault";
	if (buf->mode == TRBE_MODE_CIRCULAR)
		return random_laps(ring, rnd);

	room = buf->trbe_limit - buf->trbe_write;
	if (room < 64)
		return "too little room";
	if (ring->cpudata.continuous && room > SZ_4K &&
	    (buf->mode != TRBE_MODE_TRIGGER || !buf->trbe_count ||
	     buf->trbe_count >= room - room / 4 + align || !IS_ALIGNED(buf->trbe_count, align)))
		return "no trigger that leaves a quarter of the room";

	len = fill ? room : below(rnd, room);
	size = ring_end(ring, fill ? FILLED : 0, write_trace(buf, len));
	end = ring->handle.head;

	if ((ring_flags(ring) & ~TRUNCATED) != (fill ? PARTIAL : 0))
		return "wrong flags";
	if (!!(ring_flags(ring) & TRUNCATED) != (!buf->snapshot && end == tail + ring->size - 1))
		return "TRUNCATED does not mean full";
	if (size < len || end < head + size)
		return "the size or the head does not cover the trace";
	if (!ring_holds(ring, end - len, end, TRACE))
		return "the head is not at the end of the trace";
	if (buf->snapshot && memchr(ring->data, STRAY, ring->size))
		return "an erratum's bytes are in the snapshot";

	/* The record of a snapshot may have overwritten its own padding */
	if (end > head + ring->size)
		head = end - ring->size;
	return ring_holds(ring, head, end - len, PADDING) ? NULL : "bad padding";
}

static bool unread_data_changed(struct ring *ring, unsigned long from, unsigned long to)
{
	while (from < to) {
		unsigned long offset = from % ring->size;
		unsigned long len = min(to - from, ring->size - offset);

		if (memcmp(ring->data + offset, ring->copy + offset, len))
			return true;
		from += len;
	}
	return false;
}

static const char *random_session(struct ring *ring, struct rnd_state *rnd,
				  const struct errata_case *c, bool snapshot)
{
	struct ring_config config = { .errata = c->errata, .snapshot = snapshot };

	config.pages = 2 << below(rnd, ilog2(MAX_PAGES));
	config.align = 1 << below(rnd, 12);
	config.watermark = 1 + below(rnd, PAGES(config.pages) >> below(rnd, 8));
	config.head = (u64)prandom_u32_state(rnd) << below(rnd, 16);
	config.tail = config.head;
	config.continuous = c->continuous;
	config.repeated = 2 + below(rnd, config.pages - 1);
	ring_configure(ring, &config);

	for (int i = 0; i < 20; i++) {
		unsigned long head = ring->handle.head, tail = ring->tail;
		const char *error;

		if (!snapshot) {
			tail = below(rnd, 2) ? head : tail + below(rnd, head - tail + 1);
			ring->tail = tail;
			memcpy(ring->copy, ring->data, ring->size);
		}

		error = random_record(ring, rnd);
		if (error)
			return error;
		if (!snapshot && unread_data_changed(ring, tail, head))
			return "unread data was overwritten";
	}
	return NULL;
}

static void random_sessions(struct kunit *test, bool snapshot)
{
	const struct errata_case *c = test->param_value;
	struct rnd_state rnd;
	const char *error;

	for (unsigned long n = seed; n < seed + 100; n++) {
		prandom_seed_state(&rnd, n);
		error = random_session(test->priv, &rnd, c, snapshot);
		if (error)
			KUNIT_FAIL_AND_ABORT(test, "seed %lu: %s", n, error);
	}
}

static void trbe_test_random_stream(struct kunit *test)
{
	random_sessions(test, false);
}

static void trbe_test_random_snapshot(struct kunit *test)
{
	random_sessions(test, true);
}

/* A thread's buffer goes back and forth between CPUs with and without the errata. */
static void trbe_test_mixed_cpus(struct kunit *test)
{
	struct ring *ring = test->priv;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, seed);
	for (int pages = 2; pages <= MAX_PAGES; pages *= 2) {
		unsigned int records[2] = {};

		ring_configure(ring, &(struct ring_config){ .pages = pages, .continuous = true });
		for (int i = 0; i < 200; i++) {
			unsigned long head = ring->handle.head, tail = ring->tail;
			bool errata = below(&rnd, 2);
			const char *error;

			ring->cpudata.errata[0] = errata ? BOTH_ERRATA : 0;
			if (below(&rnd, 4))
				tail = head;
			ring->tail = tail;
			memcpy(ring->copy, ring->data, ring->size);

			ring->buf.trbe_limit = 0;
			error = random_record(ring, &rnd);
			if (!error && unread_data_changed(ring, tail, head))
				error = "unread data was overwritten";
			KUNIT_ASSERT_NULL_MSG(test, error, "%d pages: %s", pages, error);
			records[errata] += ring->buf.trbe_limit > ring->buf.trbe_base;
		}
		KUNIT_EXPECT_GT_MSG(test, records[false], 0, "%d pages", pages);
		KUNIT_EXPECT_GT_MSG(test, records[true], 0, "%d pages", pages);
	}
}

static struct kunit_case trbe_buffer_test_cases[] = {
	KUNIT_CASE_PARAM(trbe_test_limit, limit_gen_params),
	KUNIT_CASE(trbe_test_passed_wakeup),
	KUNIT_CASE_PARAM(trbe_test_two_pages, errata_gen_params),
	KUNIT_CASE_PARAM(trbe_test_record, record_gen_params),
	KUNIT_CASE_PARAM(trbe_test_laps, lap_gen_params),
	KUNIT_CASE_PARAM(trbe_test_sample, sample_gen_params),
	KUNIT_CASE_PARAM(trbe_test_random_stream, errata_gen_params),
	KUNIT_CASE_PARAM(trbe_test_random_snapshot, errata_gen_params),
	KUNIT_CASE(trbe_test_mixed_cpus),
	{}
};

static struct kunit_suite trbe_buffer_test_suite = {
	.name = "coresight_trbe_buffer",
	.init = trbe_test_init,
	.exit = trbe_test_exit,
	.test_cases = trbe_buffer_test_cases,
};

kunit_test_suite(trbe_buffer_test_suite);
