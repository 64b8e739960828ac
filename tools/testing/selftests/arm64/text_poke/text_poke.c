// SPDX-License-Identifier: GPL-2.0
/*
 * A copy of the kernel's text, and the records that perf gets from then on,
 * must add up to the text that /proc/kcore shows. Nothing else on the machine
 * may patch the kernel while this runs.
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../../kselftest_harness.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define INSTANCE	TRACEFS "instances/text_poke/"
#define FUNCTION	"__arm64_sys_getppid"
#define RING_SIZE	(1024 * 1024)
#define A64_IS_BL(i)	((i) >> 26 == 0x25)
#define A64_IS_BRK(i)	((i) >> 21 == 0x6a1)

struct record {
	struct perf_event_header header;
	union {
		struct {
			uint64_t addr;
			uint16_t old_len, new_len;
			uint8_t bytes[];
		} poke;
		struct {
			uint64_t addr;
			uint32_t len;
			uint16_t type, flags;
			char name[];
		} ksymbol;
		struct {
			uint32_t pid, tid;
			uint64_t addr, len, pgoff;
		} mmap;
	};
};

/* Each case has a process of its own, so it has these to itself. */
static struct __test_metadata *_metadata;
static struct perf_event_mmap_page **rings;
static int nr_rings;
static struct record **records;
static int nr_records;

/* The first record of this type from index *@at on, which then points past it. */
static const struct record *next_record(uint32_t type, int *at)
{
	while (*at < nr_records) {
		if (records[(*at)++]->header.type == type)
			return records[*at - 1];
	}
	return NULL;
}

static void skip_unless(bool condition, const char *reason)
{
	if (!condition)
		SKIP(_exit(KSFT_SKIP), "%s", reason);
}

static void listen_with(struct __test_metadata *metadata, struct perf_event_attr attr)
{
	int nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	_metadata = metadata;
	skip_unless(!geteuid(), "this needs root");

	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;

	rings = calloc(nr_cpus, sizeof(*rings));
	ASSERT_NE(NULL, rings);
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV)
			continue;
		ASSERT_LE(0, fd);
		rings[nr_rings] = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE,
				       MAP_SHARED, fd, 0);
		ASSERT_NE(MAP_FAILED, rings[nr_rings++]);
	}
}

static uint64_t time_of(const struct record *r)
{
	return ((uint64_t *)r)[r->header.size / sizeof(uint64_t) - 1];
}

/* List all the records so far, in order of time. The rings never wrap. */
static void read_records(void)
{
	nr_records = 0;
	for (int i = 0; i < nr_rings; i++) {
		uint64_t head = __atomic_load_n(&rings[i]->data_head, __ATOMIC_ACQUIRE);
		char *data = (char *)rings[i] + rings[i]->data_offset;

		ASSERT_LT(head, RING_SIZE - UINT16_MAX) TH_LOG("records may have been lost");
		for (uint64_t at = 0; at < head;) {
			struct record *r = (struct record *)(data + at);
			int n = nr_records++;

			records = reallocarray(records, nr_records, sizeof(*records));
			ASSERT_NE(NULL, records);
			for (; n && time_of(records[n - 1]) > time_of(r); n--)
				records[n] = records[n - 1];
			records[n] = r;
			at += r->header.size;
		}
	}
}

static uint64_t address_of(const char *symbol)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	unsigned long addr = 0;
	char name[512];

	skip_unless(file, "there is no /proc/kallsyms");
	while (fscanf(file, "%lx %*c %511s%*[^\n]", &addr, name) == 2 && strcmp(name, symbol))
		addr = 0;
	fclose(file);
	skip_unless(addr, "/proc/kallsyms hides an address");
	return addr;
}

static uint8_t *read_text(uint64_t addr, size_t len)
{
	int fd = open("/proc/kcore", O_RDONLY);
	uint8_t *text = malloc(len);
	Elf64_Ehdr elf;
	Elf64_Phdr part;
	int i = 0;

	skip_unless(fd >= 0, "there is no /proc/kcore");
	ASSERT_NE(NULL, text);
	ASSERT_EQ(sizeof(elf), pread(fd, &elf, sizeof(elf), 0));
	do {
		ASSERT_LT(i, elf.e_phnum) TH_LOG("%#lx is not in kcore", addr);
		ASSERT_EQ(sizeof(part),
			  pread(fd, &part, sizeof(part), elf.e_phoff + i++ * sizeof(part)));
	} while (part.p_type != PT_LOAD || addr - part.p_vaddr >= part.p_memsz);

	ASSERT_EQ(len, pread(fd, text, len, part.p_offset + addr - part.p_vaddr));
	close(fd);
	return text;
}

/*
 * Apply the records to @before, the @len bytes that were at @addr, and expect
 * the text that is there now. Without @before, they have to give every byte.
 */
static void expect_text(uint64_t addr, size_t len, const uint8_t *before)
{
	uint8_t *now = read_text(addr, len), *text = malloc(len);
	bool *known = calloc(len, sizeof(*known));
	const struct record *r;

	ASSERT_TRUE(text && known);
	if (before) {
		memcpy(text, before, len);
		memset(known, true, len);
	}

	read_records();
	for (int n = 0; (r = next_record(PERF_RECORD_TEXT_POKE, &n));) {
		for (int i = 0; i < r->poke.new_len; i++) {
			uint64_t at = r->poke.addr + i - addr;

			if (at >= len)
				continue;
			if (known[at] && i < r->poke.old_len) {
				ASSERT_EQ(text[at], r->poke.bytes[i])
					TH_LOG("wrong old byte at %#lx", addr + at);
			}
			text[at] = r->poke.bytes[r->poke.old_len + i];
			known[at] = true;
		}
	}

	for (size_t at = 0; at < len; at++) {
		ASSERT_TRUE(known[at] && text[at] == now[at])
			TH_LOG("the text at %#lx was not reported", addr + at);
	}
	free(known);
	free(text);
	free(now);
}

/* The last record that registers a name with this start, or unregisters it. */
static const struct record *ksymbol(const char *name, uint16_t flags)
{
	const struct record *r, *found = NULL;

	read_records();
	for (int n = 0; (r = next_record(PERF_RECORD_KSYMBOL, &n));) {
		if (r->ksymbol.flags == flags && !strncmp(r->ksymbol.name, name, strlen(name)))
			found = r;
	}
	return found;
}

static void expect_text_of(const char *name)
{
	const struct record *r = ksymbol(name, 0);

	ASSERT_NE(NULL, r) TH_LOG("%s was not registered", name);
	expect_text(r->ksymbol.addr, r->ksymbol.len, NULL);
}

/* The last instruction that was patched, or the one @back before it. */
static const struct record *last_patch(int back, uint32_t *insn)
{
	read_records();
	for (int i = nr_records - 1; i >= 0; i--) {
		const struct record *r = records[i];

		if (r->header.type == PERF_RECORD_TEXT_POKE &&
		    r->poke.old_len == sizeof(*insn) && !back--) {
			memcpy(insn, r->poke.bytes + sizeof(*insn), sizeof(*insn));
			*insn = le32toh(*insn);
			return r;
		}
	}
	ASSERT_TRUE(false) TH_LOG("a patched instruction was not reported");
	return NULL;
}

static bool put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_APPEND);
	bool done = fd >= 0 && write(fd, text, strlen(text)) == strlen(text);

	close(fd);
	return done;
}

static bool try_module(const char *options, const char *module)
{
	char command[128];

	snprintf(command, sizeof(command), "modprobe -q --first-time %s %s", options, module);
	return !system(command);
}

FIXTURE(text) {
	uint64_t start, len;
	uint8_t *before;
	const char *module;
};

FIXTURE_SETUP(text)
{
	listen_with(_metadata, (struct perf_event_attr) { .text_poke = 1, .ksymbol = 1 });
	self->start = address_of("_stext");
	self->len = address_of("_etext") - self->start;
	self->before = read_text(self->start, self->len);
}

FIXTURE_TEARDOWN_PARENT(text)
{
	rmdir(INSTANCE);
	put(TRACEFS "kprobe_events", "-:text_poke");
	if (self->module)
		try_module("-r", self->module);
}

#define expect_kernel_text() expect_text(self->start, self->len, self->before)

static void make_instance(void)
{
	skip_unless(!mkdir(INSTANCE, 0700), "tracefs is not mounted");
}

TEST_F(text, static_key)
{
	uint32_t insn;

	make_instance();
	ASSERT_TRUE(put(INSTANCE "events/task/task_rename/enable", "1"));
	expect_kernel_text();
	last_patch(0, &insn);

	ASSERT_TRUE(put(INSTANCE "events/task/task_rename/enable", "0"));
	expect_kernel_text();
}

/* The pointer to a call site's ftrace_ops is in the text too. */
TEST_F(text, ftrace)
{
	uint32_t insn;

	make_instance();
	skip_unless(put(INSTANCE "set_ftrace_filter", FUNCTION), "there is no dynamic ftrace");
	ASSERT_TRUE(put(INSTANCE "current_tracer", "function"));
	expect_kernel_text();
	for (int i = 0; last_patch(i, &insn)->poke.addr - address_of(FUNCTION) > 8; i++)
		;
	EXPECT_TRUE(A64_IS_BL(insn));

	ASSERT_TRUE(put(INSTANCE "current_tracer", "nop"));
	expect_kernel_text();
}

TEST_F(text, kprobe)
{
	const struct record *slot;
	uint32_t insn;

	make_instance();
	skip_unless(put(TRACEFS "kprobe_events", "p:text_poke " FUNCTION),
		    "there are no kprobe events");

	/* A slot that is used again may need no change. */
	if (ksymbol("kprobe_insn_page", 0)) {
		slot = last_patch(0, &insn);
		EXPECT_TRUE(A64_IS_BRK(insn));
		expect_text(slot->poke.addr - sizeof(insn), 2 * sizeof(insn), NULL);
	}

	ASSERT_TRUE(put(INSTANCE "events/kprobes/text_poke/enable", "1"));
	expect_kernel_text();
	for (int i = 0; last_patch(i, &insn)->poke.addr != address_of(FUNCTION); i++)
		;
	EXPECT_TRUE(A64_IS_BRK(insn));

	ASSERT_TRUE(put(INSTANCE "events/kprobes/text_poke/enable", "0"));
	expect_kernel_text();
}

static int bpf(enum bpf_cmd cmd, union bpf_attr attr)
{
	return syscall(SYS_bpf, cmd, &attr, sizeof(attr));
}

static void need_jit(void)
{
	FILE *file = fopen("/proc/sys/net/core/bpf_jit_enable", "r");

	skip_unless(file && fgetc(file) != '0', "there is no BPF JIT");
	fclose(file);
}

#define FUNC_ID	3

/* Describe "int f(void)", as a trampoline can attach only to a program with BTF. */
static int load_btf(void)
{
	struct {
		struct btf_header header;
		uint32_t types[10];
		char names[4];
	} btf = {
		.header = {
			.magic = BTF_MAGIC,
			.version = BTF_VERSION,
			.hdr_len = sizeof(btf.header),
			.type_len = sizeof(btf.types),
			.str_off = sizeof(btf.types),
			.str_len = sizeof(btf.names),
		},
		.types = {
			1, BTF_KIND_INT << 24, sizeof(int), 32,
			0, BTF_KIND_FUNC_PROTO << 24, 1,
			1, BTF_KIND_FUNC << 24, 2,
		},
		.names = "\0f",
	};

	return bpf(BPF_BTF_LOAD, (union bpf_attr) {
		.btf = (uintptr_t)&btf,
		.btf_size = sizeof(btf),
	});
}

/* Load a program that is too long for one record. It is an fentry if it has a @target. */
static int load_program(int target)
{
	static struct bpf_insn insns[BPF_MAXINSNS];
	struct bpf_func_info func = { .type_id = FUNC_ID };
	union bpf_attr attr;
	int fd;

	for (int i = 0; i < BPF_MAXINSNS; i++)
		insns[i] = (struct bpf_insn) { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = i };
	insns[BPF_MAXINSNS - 2].imm = 0;
	insns[BPF_MAXINSNS - 1] = (struct bpf_insn) { .code = BPF_JMP | BPF_EXIT };

	memset(&attr, 0, sizeof(attr));
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = BPF_MAXINSNS;
	attr.license = (uintptr_t)"GPL";
	if (target) {
		attr.prog_type = BPF_PROG_TYPE_TRACING;
		attr.expected_attach_type = BPF_TRACE_FENTRY;
		attr.attach_prog_fd = target;
		attr.attach_btf_id = FUNC_ID;
	} else {
		attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
		attr.prog_btf_fd = load_btf();
		attr.func_info = (uintptr_t)&func;
		attr.func_info_cnt = 1;
		attr.func_info_rec_size = sizeof(func);
	}

	skip_unless(!access("/proc/sys/kernel/bpf_stats_enabled", F_OK), "there is no bpf() call");
	fd = bpf(BPF_PROG_LOAD, attr);
	ASSERT_LE(0, fd) TH_LOG("%s", strerror(errno));
	return fd;
}

TEST_F(text, bpf_program)
{
	need_jit();
	load_program(0);
	expect_text_of("bpf_prog_");
}

TEST_F(text, bpf_trampoline)
{
	const struct record *program;
	union bpf_attr attr;
	uint32_t insn;
	int fd;

	need_jit();
	fd = load_program(0);
	program = ksymbol("bpf_prog_", 0);
	ASSERT_NE(NULL, program);

	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.prog_fd = load_program(fd);
	ASSERT_LE(0, bpf(BPF_RAW_TRACEPOINT_OPEN, attr));

	expect_text_of("bpf_trampoline_");
	expect_text(program->ksymbol.addr, program->ksymbol.len, NULL);
	EXPECT_LT(last_patch(0, &insn)->poke.addr - program->ksymbol.addr, program->ksymbol.len);
	EXPECT_TRUE(A64_IS_BL(insn));
}

/* A classic filter has no name. */
TEST_F(text, bpf_filter)
{
	struct sock_filter accept = BPF_STMT(BPF_RET | BPF_K, 1);
	struct sock_fprog filter = { 1, &accept };
	int pieces = 0;

	need_jit();
	ASSERT_EQ(0, setsockopt(socket(AF_UNIX, SOCK_DGRAM, 0), SOL_SOCKET, SO_ATTACH_FILTER,
				&filter, sizeof(filter)));
	read_records();
	for (int i = 0; i < nr_records; i++) {
		if (records[i]->header.type == PERF_RECORD_TEXT_POKE && !records[i]->poke.old_len) {
			expect_text(records[i]->poke.addr, records[i]->poke.new_len, NULL);
			pieces++;
		}
	}
	EXPECT_LT(0, pieces) TH_LOG("the filter was not reported");
}

/* Load a module that does no harm. */
static const char *load_module(void)
{
	static const char * const modules[] = { "test_module", "etm4x_cfg_kunit" };

	for (int i = 0; i < ARRAY_SIZE(modules); i++) {
		if (try_module("", modules[i]))
			return modules[i];
	}
	skip_unless(false, "test_module cannot be loaded");
	return NULL;
}

TEST_F(text, module)
{
	const struct record *r, *comes = NULL, *goes;
	char name[64];

	self->module = load_module();
	snprintf(name, sizeof(name), "[%s]", self->module);
	read_records();
	for (int n = 0; (r = next_record(PERF_RECORD_KSYMBOL, &n));) {
		if (!strcmp(r->ksymbol.name, name))
			comes = r;
	}
	ASSERT_NE(NULL, comes) TH_LOG("the module was not registered");
	expect_text(comes->ksymbol.addr, comes->ksymbol.len, NULL);

	ASSERT_TRUE(try_module("-r", self->module));
	goes = ksymbol(name, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	ASSERT_NE(NULL, goes) TH_LOG("the module was not unregistered");
	EXPECT_EQ(comes->ksymbol.addr, goes->ksymbol.addr);
	EXPECT_EQ(comes->ksymbol.len, goes->ksymbol.len);
}

/* Not even while another event asks for text pokes. */
TEST_F(text, profiler_gets_no_module)
{
	nr_rings = 0;
	listen_with(_metadata, (struct perf_event_attr) { .ksymbol = 1 });
	ASSERT_TRUE(try_module("-r", load_module()));
	EXPECT_EQ(NULL, ksymbol("[", 0));
	EXPECT_EQ(NULL, ksymbol("[", PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER));
}

FIXTURE(remap) {
	size_t page;
	/* Five pages, of which the second maps the second page of a file */
	char *area;
};

FIXTURE_VARIANT(remap) {
	int prot;
};

FIXTURE_VARIANT_ADD(remap, code) { PROT_READ | PROT_EXEC };
FIXTURE_VARIANT_ADD(remap, not_code) { PROT_READ };

FIXTURE_SETUP(remap)
{
	self->page = getpagesize();
	self->area = mmap(NULL, 5 * self->page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->area);
	ASSERT_NE(MAP_FAILED, mmap(self->area + self->page, self->page, variant->prot,
				   MAP_PRIVATE | MAP_FIXED, open("/proc/self/exe", O_RDONLY),
				   self->page));
	listen_with(_metadata, (struct perf_event_attr) { .mmap = 1, .mmap_data = 1 });
}

FIXTURE_TEARDOWN(remap)
{
}

static void expect_mapping(int prot, void *addr, size_t len)
{
	const struct record *r;
	int found = 0;

	read_records();
	for (int n = 0; (r = next_record(PERF_RECORD_MMAP, &n));) {
		if (r->mmap.pid != getpid() || r->mmap.addr != (uintptr_t)addr)
			continue;
		EXPECT_EQ(len, r->mmap.len);
		EXPECT_EQ(getpagesize(), r->mmap.pgoff);
		found++;
	}
	EXPECT_EQ(prot & PROT_EXEC ? 1 : 0, found) TH_LOG("wrong number of records of the mapping");
}

TEST_F(remap, move)
{
	char *to = self->area + 3 * self->page;

	ASSERT_EQ(to, mremap(self->area + self->page, self->page, self->page,
			     MREMAP_MAYMOVE | MREMAP_FIXED, to));
	expect_mapping(variant->prot, to, self->page);
}

TEST_F(remap, extend)
{
	char *at = self->area + self->page;

	ASSERT_EQ(0, munmap(at + self->page, self->page));
	ASSERT_EQ(at, mremap(at, self->page, 2 * self->page, 0));
	expect_mapping(variant->prot, at, 2 * self->page);
}

TEST_HARNESS_MAIN
