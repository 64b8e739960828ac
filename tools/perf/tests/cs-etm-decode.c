// SPDX-License-Identifier: GPL-2.0
/*
 * Decode small CoreSight traces whose right answers are known.
 */
#include <elf.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "ete-recording.h"
#include "tests.h"
#include "util/cs-etm.h"
#include "util/event.h"
#include "util/jitdump.h"
#include "util/util.h"

#define NR_TRACED	3
#define NR_THREADS	4
#define KERNEL_TEXT	0xffff800000100000ULL
#define LIBRARY		0x10000
#define MODULE		0xffff800000200000ULL
#define TRAMPOLINE	0xffff800000300000ULL

static const u32 program[0x1000 / 4] = {
	/* main */
	[0x100 / 4] = A64_NOP,
	[0x104 / 4] = A64_BL(0x104, 0x200),
	[0x108 / 4] = A64_BL(0x108, 0x300),
	[0x10c / 4] = A64_B(0x10c, 0x100),
	/* parse */
	[0x200 / 4] = A64_NOP,
	[0x204 / 4] = A64_BL(0x204, 0x400),
	[0x208 / 4] = A64_RET,
	/* dispatch */
	[0x300 / 4] = A64_BLR,
	[0x304 / 4] = A64_RET,
	/* a jump through a register, and a return that looks like one */
	[0x380 / 4] = A64_BR(17),
	[0x384 / 4] = A64_BR(30),
	/* scan: a loop of three instructions, then a system call */
	[0x400 / 4] = A64_NOP,
	[0x404 / 4] = A64_NOP,
	[0x408 / 4] = A64_BNE(0x408, 0x400),
	[0x40c / 4] = A64_SVC,
	[0x410 / 4] = A64_NOP,
	[0x414 / 4] = A64_RET,
	/* a barrier */
	[0x500 / 4] = A64_ISB,
	[0x504 / 4] = A64_B(0x504, 0x100),
	/* the exception vector */
	[0x800 / 4] = A64_NOP,
	[0x804 / 4] = A64_ERET,
};

/**
 * struct decode_case - A recording, a command, and what it must print.
 * @rec: The kind of recording.
 * @trace: Its contents, as words for trace_word().
 * @script: Arguments for perf script.
 * @command: Or else a whole shell command.
 * @out: Regular expression that the output must match.
 * @not_out: One that it must not.
 * @err: The same for standard error.
 * @not_err: Likewise.
 * @samples: Number of samples, if not zero.
 * @refused: perf must end with an error.
 */
struct decode_case {
	struct ete_recording rec;
	const char *trace;
	const char *script;
	const char *command;
	const char *out;
	const char *not_out;
	const char *err;
	const char *not_err;
	int samples;
	bool refused;
};

struct tracer {
	struct ete_recording rec;
	struct ete_stream area[NR_THREADS];
	struct ete_stream unframed;
	u32 cpu, tid, el, hold_back, exception, sample_size;
	bool cpu_wide;
};

static struct ete_stream *current_area(struct tracer *t)
{
	return &t->area[t->rec.per_thread ? t->tid : t->cpu];
}

static void end_record(struct tracer *t, u64 flags)
{
	if (t->rec.formatted)
		ete_stream__frames(current_area(t), &t->unframed, t->cpu, true);
	ete_recording__record(&t->rec, current_area(t), t->hold_back, flags, t->tid, t->cpu);
	t->hold_back = 0;
}

/* Words for packets. Addresses and bytes are in hex. */
static bool packet_word(struct tracer *t, const char *word, const char *arg)
{
	struct ete_stream *s = t->rec.formatted ? &t->unframed : current_area(t);
	u64 hex = strtoull(arg, NULL, 16), count = strtoull(arg, NULL, 10) ?: 1;
	u8 byte = hex;

	if (!strcmp(word, "start")) {
		ete_stream__sync(s);
		return packet_word(t, "on", arg);
	} else if (!strcmp(word, "on")) {
		ete_stream__trace_on(s);
		return packet_word(t, "context", arg);
	} else if (!strcmp(word, "context")) {
		s->vmid = t->rec.vhe;
		ete_stream__context(s, hex, t->el, t->rec.per_thread ? -1 : (int)t->tid);
	} else if (!strcmp(word, "to")) {
		ete_stream__address(s, hex);
	} else if (!strcmp(word, "E") || !strcmp(word, "N")) {
		while (count--)
			ete_stream__atoms(s, *word == 'E', 1);
	} else if (!strcmp(word, "EEE")) {
		ete_stream__atoms(s, 7, 3);
	} else if (!strcmp(word, "irq")) {
		ete_stream__exception(s, CS_ETMV4_EXC_IRQ, hex);
	} else if (!strcmp(word, "svc")) {
		ete_stream__exception(s, CS_ETMV4_EXC_CALL, hex);
	} else if (!strcmp(word, "fault")) {
		ete_stream__exception(s, CS_ETMV4_EXC_DATA_FAULT, hex);
	} else if (!strcmp(word, "exception")) {
		ete_stream__exception(s, t->exception, hex);
	} else if (!strcmp(word, "reset")) {
		ete_stream__exception(s, CS_ETMV4_EXC_RESET, 0);
	} else if (!strcmp(word, "time")) {
		ete_stream__timestamp(s, count);
	} else if (!strcmp(word, "cycles")) {
		ete_stream__cycles(s, count);
	} else if (!strcmp(word, "byte")) {
		ete_stream__bytes(s, &byte, 1);
	} else {
		return false;
	}
	return true;
}

static void put_switch(struct tracer *t, u16 misc)
{
	u32 other[] = { 0, 0 };

	t->rec.aux.misc = misc;
	aux_recording__event(&t->rec.aux,
			     t->cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
			     other, t->cpu_wide ? sizeof(other) : 0, t->tid, t->cpu);
	t->rec.aux.misc = 0;
}

/* Map the kernel, and the program as a module at @start. */
static void put_module(struct tracer *t, u64 start)
{
	struct perf_record_mmap map = {
		.pid = -1, .start = KERNEL_TEXT, .len = 0x1000, .pgoff = KERNEL_TEXT,
		.filename = "[kernel.kallsyms]_text",
	};
	size_t skip = sizeof(map.header), size = offsetof(typeof(map), filename) + 64 - skip;
	FILE *symbols = aux_recording__fopen(&t->rec.aux, "kallsyms", "w");
	FILE *module = aux_recording__fopen(&t->rec.aux, "program.ko", "w");

	for (size_t i = 0; module && i < ARRAY_SIZE(program); i++) {
		u32 insn = htole32(program[i]);

		t->rec.aux.failed |= fwrite(&insn, sizeof(insn), 1, module) != 1;
	}
	if (symbols)
		fprintf(symbols, "%llx T _text\n", (unsigned long long)map.start);
	t->rec.aux.failed |= !symbols || fclose(symbols);
	t->rec.aux.failed |= !module || fclose(module);

	t->rec.aux.misc = PERF_RECORD_MISC_KERNEL;
	aux_recording__event(&t->rec.aux, PERF_RECORD_MMAP, (char *)&map + skip, size, 0, 0);
	map.start = start;
	map.pgoff = 0;
	scnprintf(map.filename, sizeof(map.filename), "%s/program.ko", t->rec.aux.dir);
	aux_recording__event(&t->rec.aux, PERF_RECORD_MMAP, (char *)&map + skip, size, 0, 0);
	t->rec.aux.misc = 0;
}

static void put_mmap(struct tracer *t, const char *name, u64 start, u64 size)
{
	aux_recording__map_file(&t->rec.aux, name, 0, size, start, t->tid, t->cpu);
}

/* A loop of @nr instructions */
static void make_loop(u32 *code, int nr)
{
	for (int i = 0; i < nr; i++)
		code[i] = htole32(i + 1 < nr ? A64_NOP : A64_B(4 * i, 0));
}

/* Map a file that has such a loop, at LIBRARY. */
static void put_library(struct tracer *t, const char *name, int nr)
{
	FILE *file = aux_recording__fopen(&t->rec.aux, name, "w");
	u32 code[4] = {};

	make_loop(code, nr);
	t->rec.aux.failed |= !file || fwrite(code, sizeof(code), 1, file) != 1;
	t->rec.aux.failed |= file && fclose(file);
	put_mmap(t, name, LIBRARY, sizeof(code));
}

/* Describe a loop at LIBRARY in a jitdump file, and map that as a runtime does. */
static void put_jitdump(struct tracer *t)
{
	struct jitheader header = {
		.magic = JITHEADER_MAGIC, .version = JITHEADER_VERSION,
		.total_size = sizeof(header), .pid = t->tid,
	};
	struct { struct jr_code_load load; char name[8]; u32 code[2]; } loop = {
		.load = {
			.p = { JIT_CODE_LOAD, sizeof(loop), 123456789 },
			.pid = t->tid, .tid = t->tid, .vma = LIBRARY, .code_addr = LIBRARY,
			.code_size = sizeof(loop.code),
		},
		.name = "loop",
	};
	char name[32];
	FILE *file;

	scnprintf(name, sizeof(name), "jit-%u.dump", t->tid);
	file = aux_recording__fopen(&t->rec.aux, name, "w");
	make_loop(loop.code, ARRAY_SIZE(loop.code));
	t->rec.aux.failed |= !file || fwrite(&header, sizeof(header), 1, file) != 1 ||
			     fwrite(&loop, sizeof(loop), 1, file) != 1;
	t->rec.aux.failed |= file && fclose(file);
	put_mmap(t, name, 2 * LIBRARY, 1);
}

/* Map an ELF file over LIBRARY, whose only executable segment ends before it. */
static void put_elf(struct tracer *t)
{
	struct { Elf64_Ehdr header; Elf64_Phdr text; } elf = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64,
				     host_is_bigendian() ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_DYN, .e_machine = EM_AARCH64, .e_version = EV_CURRENT,
			.e_ehsize = sizeof(elf.header), .e_phoff = sizeof(elf.header),
			.e_phentsize = sizeof(elf.text), .e_phnum = 1,
		},
		.text = {
			.p_type = PT_LOAD, .p_flags = PF_R | PF_X,
			.p_filesz = sizeof(elf), .p_memsz = sizeof(elf),
		},
	};
	FILE *file = aux_recording__fopen(&t->rec.aux, "elf", "w");

	t->rec.aux.failed |= !file || fwrite(&elf, sizeof(elf), 1, file) != 1;
	t->rec.aux.failed |= file && fclose(file);
	put_mmap(t, "elf", LIBRARY - 0x1000, 0x3000);
}

static void put_comm(struct tracer *t, const char *name, u16 misc)
{
	struct { u32 pid, tid; char name[8]; } comm = { t->tid, t->tid, "" };

	scnprintf(comm.name, sizeof(comm.name), "%s", *name ? name : "renamed");
	t->rec.aux.misc = misc;
	aux_recording__event(&t->rec.aux, PERF_RECORD_COMM, &comm, sizeof(comm), t->tid, t->cpu);
	t->rec.aux.misc = 0;
}

/* Change kernel text from one loop to another. A length of zero means that there is none. */
static void put_text_poke(struct tracer *t, u64 addr, int old_nr, int new_nr)
{
	struct { u64 addr; u16 old_len, new_len; u32 code[8]; } poke = {
		.addr = addr, .old_len = 4 * old_nr, .new_len = 4 * new_nr,
	};

	make_loop(poke.code, old_nr);
	make_loop(poke.code + old_nr, new_nr);
	t->rec.aux.misc = PERF_RECORD_MISC_KERNEL;
	aux_recording__event(&t->rec.aux, PERF_RECORD_TEXT_POKE, &poke,
			     offsetof(typeof(poke), code) + poke.old_len + poke.new_len, 0, t->cpu);
	t->rec.aux.misc = 0;
}

/* In the module, make the first instruction of scan() a branch to itself, or undo that. */
static void put_patch(struct tracer *t, bool undo)
{
	struct { u64 addr; u16 old_len, new_len; u32 code[2]; } poke = {
		.addr = MODULE + 0x400, .old_len = 4, .new_len = 4,
	};

	poke.code[undo] = htole32(A64_NOP);
	poke.code[!undo] = htole32(A64_B(0, 0));
	t->rec.aux.misc = PERF_RECORD_MISC_KERNEL;
	aux_recording__event(&t->rec.aux, PERF_RECORD_TEXT_POKE, &poke, sizeof(poke), 0, t->cpu);
	t->rec.aux.misc = 0;
}

/* Supply only the first instruction of the trampoline. */
static void put_nop(struct tracer *t)
{
	struct { u64 addr; u16 old_len, new_len; u32 code; } poke = {
		.addr = TRAMPOLINE, .new_len = 4, .code = htole32(A64_NOP),
	};

	t->rec.aux.misc = PERF_RECORD_MISC_KERNEL;
	aux_recording__event(&t->rec.aux, PERF_RECORD_TEXT_POKE, &poke, sizeof(poke), 0, t->cpu);
	t->rec.aux.misc = 0;
}

static void put_ksymbol(struct tracer *t, const char *name, u16 flags)
{
	struct { u64 addr; u32 len; u16 type, flags; char name[8]; } ksymbol = {
		.addr = TRAMPOLINE, .len = 16, .type = PERF_RECORD_KSYMBOL_TYPE_OOL, .flags = flags,
	};

	scnprintf(ksymbol.name, sizeof(ksymbol.name), "%s", name);
	aux_recording__event(&t->rec.aux, PERF_RECORD_KSYMBOL, &ksymbol, sizeof(ksymbol), 0,
			     t->cpu);
}

/* Words for changes to the code and the threads */
static bool change_word(struct tracer *t, const char *word, const char *arg)
{
	int number = atoi(arg);

	if (!strcmp(word, "load") && number > 0 && number <= 4) {
		char name[] = { 'l', 'i', 'b', *arg, '\0' };

		put_library(t, name, number);
	} else if (!strcmp(word, "jit") && number > 0 && number <= 4) {
		char name[64];

		/* What follows the number goes in the name too. */
		scnprintf(name, sizeof(name), "jitted-1-%s.so", arg);
		put_library(t, name, number);
	} else if (!strcmp(word, "jitdump")) {
		put_jitdump(t);
	} else if (!strcmp(word, "rwx")) {
		struct { u32 pid, tid; u64 start, len, pgoff; char name[8]; } map = {
			t->tid, t->tid, LIBRARY, 0x1000, 0, "//anon"
		};

		aux_recording__event(&t->rec.aux, PERF_RECORD_MMAP, &map, sizeof(map),
				     t->tid, t->cpu);
	} else if (!strcmp(word, "elf")) {
		put_elf(t);
	} else if (!strcmp(word, "unaligned")) {
		/* Map that library a little above where it belongs. */
		put_mmap(t, arg, LIBRARY + 4, 16);
	} else if (!strcmp(word, "exec")) {
		put_comm(t, arg, PERF_RECORD_MISC_COMM_EXEC);
	} else if (!strcmp(word, "fork")) {
		/* The thread is a new process, and a child of that one. */
		u32 fork[] = { t->tid, number, t->tid, number, 0, 0 };

		aux_recording__event(&t->rec.aux, PERF_RECORD_FORK, fork, sizeof(fork), number,
				     t->cpu);
	} else if (!strcmp(word, "exit")) {
		u32 task[] = { t->tid, 0, t->tid, 0, 0, 0 };

		aux_recording__event(&t->rec.aux, PERF_RECORD_EXIT, task, sizeof(task), t->tid,
				     t->cpu);
	} else if (!strcmp(word, "rename")) {
		put_comm(t, arg, 0);
	} else if (!strcmp(word, "patch") || !strcmp(word, "unpatch")) {
		put_patch(t, *word == 'u');
	} else if (!strcmp(word, "alloc") && number > 0 && number <= 4) {
		put_ksymbol(t, number == 2 ? "first" : "second", 0);
		put_text_poke(t, TRAMPOLINE, 0, number);
	} else if (!strcmp(word, "reserve")) {
		put_ksymbol(t, "empty", 0);
	} else if (!strcmp(word, "nop")) {
		put_nop(t);
	} else if (!strcmp(word, "free")) {
		put_ksymbol(t, "any", PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	} else {
		return packet_word(t, word, arg);
	}
	return true;
}

/* The kernel had no room for @nr records. */
static void put_lost(struct tracer *t, u64 nr)
{
	u64 lost[] = { AUX_RECORDING_EVENT_ID, nr };

	aux_recording__event(&t->rec.aux, PERF_RECORD_LOST, lost, sizeof(lost), t->tid, t->cpu);
}

/* perf record found that the event with @id had lost @nr records in all. */
static void put_lost_count(struct tracer *t, u64 id, u64 nr)
{
	/* The thread, the time and the CPU are zero. */
	u64 count[] = { nr, 0, 0, 0, id };

	aux_recording__user_event(&t->rec.aux, PERF_RECORD_LOST_SAMPLES, count, sizeof(count));
}

/* Words for the side band. An argument is the time, which otherwise just goes up. */
static bool event_word(struct tracer *t, const char *word, const char *arg)
{
	u32 task[] = { t->tid, t->tid };

	if (!strcmp(word, "module")) {
		put_module(t, strtoull(arg, NULL, 16));
		return true;
	}

	if (strcmp(word, "now") && strcmp(word, "in") && strcmp(word, "out") &&
	    strcmp(word, "enable"))
		return change_word(t, word, arg);

	if (*arg)
		t->rec.aux.time = atoi(arg) - 1;

	if (!strcmp(word, "enable"))
		aux_recording__event(&t->rec.aux, PERF_RECORD_ITRACE_START, task, sizeof(task),
				     t->tid, t->cpu);
	else if (strcmp(word, "now"))
		put_switch(t, !strcmp(word, "out") ? PERF_RECORD_MISC_SWITCH_OUT : 0);
	return true;
}

/* A word is NAME or NAME=ARGUMENT. These are the ones that make no packet. */
static bool trace_word(struct tracer *t, const char *word, const char *arg)
{
	struct ete_stream *area = current_area(t);
	u32 number = atoi(arg);

	if (!strcmp(word, "cpu") && number < NR_TRACED) {
		t->cpu = number;
	} else if (!strcmp(word, "tid") && number < NR_THREADS) {
		t->tid = number;
	} else if (!strcmp(word, "el")) {
		t->el = number;
	} else if (!strcmp(word, "type")) {
		t->exception = number;
	} else if (!strcmp(word, "online")) {
		/* Go on with a CPU that the header does not describe. */
		u64 id = 1;

		t->cpu = NR_TRACED;
		aux_recording__event(&t->rec.aux, PERF_RECORD_AUX_OUTPUT_HW_ID, &id, sizeof(id),
				     t->tid, t->cpu);
	} else if (!strcmp(word, "cpu_wide")) {
		t->cpu_wide = true;
	} else if (!strcmp(word, "hold")) {
		/* Leave the last bytes for the record after the next. */
		t->hold_back = number;
	} else if (!strcmp(word, "record")) {
		end_record(t, 0);
	} else if (!strcmp(word, "partial")) {
		end_record(t, PERF_AUX_FLAG_PARTIAL);
	} else if (!strcmp(word, "truncated")) {
		end_record(t, PERF_AUX_FLAG_TRUNCATED);
	} else if (!strcmp(word, "collision")) {
		end_record(t, PERF_AUX_FLAG_COLLISION);
	} else if (!strcmp(word, "switch")) {
		/* Only an event that belongs to a CPU reports switches like this. */
		u32 next[] = { t->tid, t->tid };

		aux_recording__event(&t->rec.aux, PERF_RECORD_SWITCH_CPU_WIDE, next, sizeof(next),
				     t->tid, t->cpu);
	} else if (!strcmp(word, "anon")) {
		/* The thread has anonymous memory where the others have the program. */
		struct {
			u32 pid, tid;
			u64 start, len, pgoff;
			char name[8];
		} map = { t->tid, t->tid, 0, sizeof(program), 0, "//anon" };

		aux_recording__event(&t->rec.aux, PERF_RECORD_MMAP, &map, sizeof(map),
				     t->tid, t->cpu);
	} else if (!strcmp(word, "move")) {
		/* The thread also has the program from 0x400 on, at 0x10400. */
		aux_recording__map(&t->rec.aux, t->tid, 0x10400, 0x400);
	} else if (!strcmp(word, "oversized")) {
		struct perf_event_header header = { .type = PERF_RECORD_COMM, .size = 0xfff8 };

		t->rec.aux.failed |= fwrite(&header, sizeof(header), 1, t->rec.aux.file) != 1;
	} else if (!strcmp(word, "map_module")) {
		/* The thread maps the file of the module. */
		put_mmap(t, "program.ko", 0x10000, sizeof(program));
	} else if (!strcmp(word, "stat_round")) {
		u64 round[2] = {};

		aux_recording__user_event(&t->rec.aux, PERF_RECORD_STAT_ROUND, round,
					  sizeof(round));
	} else if (!strcmp(word, "clone")) {
		/* The thread belongs to process 1. */
		u32 fork[] = { 1, 1, t->tid, 1, 0, 0 };

		aux_recording__event(&t->rec.aux, PERF_RECORD_FORK, fork, sizeof(fork), 1, t->cpu);
	} else if (!strcmp(word, "skip")) {
		/* Move the head past the bytes so far, without a record. */
		area->head = area->tail + area->len;
	} else if (!strcmp(word, "lost")) {
		/* The same, for trace that the file has but whose record it lacks */
		if (t->rec.formatted)
			ete_stream__frames(area, &t->unframed, t->cpu, true);
		area->head = area->tail + area->len;
	} else if (!strcmp(word, "dropped")) {
		put_lost(t, number);
	} else if (!strcmp(word, "dropped_samples")) {
		put_lost_count(t, AUX_RECORDING_SAMPLER_ID, number);
	} else if (!strcmp(word, "dropped_side_band")) {
		put_lost_count(t, AUX_RECORDING_EVENT_ID, number);
	} else if (!strcmp(word, "from") && number < NR_TRACED) {
		/* The packets so far are from another CPU that shares the sink. */
		ete_stream__frames(area, &t->unframed, number, true);
	} else if (!strcmp(word, "sample")) {
		ete_recording__sample(&t->rec, area, t->sample_size ?: 256, strtoull(arg, NULL, 16),
				      t->tid, t->cpu);
	} else if (!strcmp(word, "bare")) {
		/* A sample that holds no trace */
		aux_recording__sample(&t->rec.aux, strtoull(arg, NULL, 16), t->tid, t->cpu,
				      NULL, 0);
	} else if (!strcmp(word, "size")) {
		/* The bytes of trace in each sample from now on */
		t->sample_size = number;
	} else if (!strcmp(word, "save")) {
		ete_recording__save(&t->rec, area, *arg ? number : SIZE_MAX, t->tid, t->cpu);
	} else {
		return event_word(t, word, arg);
	}
	return true;
}

static int write_recording(struct tracer *t, const char *trace)
{
	char *words = strdup(trace), *rest = words, *arg;
	int err;

	t->tid = 1;
	t->rec.aux.nr_cpus = NR_TRACED;
	err = words ? ete_recording__open(&t->rec, program, sizeof(program)) : -1;

	for (u32 tid = 0; !err && tid < NR_THREADS; tid++)
		aux_recording__thread(&t->rec.aux, tid);

	while (!err && (arg = strsep(&rest, " "))) {
		const char *word = strsep(&arg, "=");

		if (!trace_word(t, word, arg ?: "")) {
			pr_debug("bad word '%s'\n", word);
			err = -1;
		}
	}

	for (u32 i = 0; i < ARRAY_SIZE(t->area); i++) {
		if (!err)
			ete_recording__save(&t->rec, &t->area[i], SIZE_MAX, i, i);
		free(t->area[i].buf);
	}
	free(t->unframed.buf);
	free(words);
	return err ?: aux_recording__close(&t->rec.aux);
}

static int check_output(const struct decode_case *c, struct aux_recording *aux)
{
	int status, samples = -1;

	if (c->script)
		status = aux_recording__run(aux, "\"$PERF\" script -i perf.data %s", c->script);
	else
		status = aux_recording__run(aux, "%s", c->command);

	TEST_ASSERT_VAL("perf did not run", status >= 0);
	TEST_ASSERT_VAL("perf was killed", !aux_recording__killed(status));
	TEST_ASSERT_VAL("perf failed", !status || c->refused);
	TEST_ASSERT_VAL("perf succeeded, and should have refused", status || !c->refused);

	for (const char *p = aux->out; *p; p++)
		samples += *p == ';';
	if (c->samples && samples != c->samples) {
		pr_debug("wanted %d samples, got %d: %.500s\n", c->samples, samples, aux->out);
		return TEST_FAIL;
	}

	TEST_ASSERT_VAL("wrong output",
			aux_recording__match(aux->out, c->out, true) &&
			aux_recording__match(aux->out, c->not_out, false) &&
			aux_recording__match(aux->err, c->err, true) &&
			aux_recording__match(aux->err, c->not_err, false));
	return TEST_OK;
}

static int test__decode(struct test_suite *test, int subtest)
{
	const struct decode_case *c = test->test_cases[subtest].priv;
	struct tracer t = { .rec = c->rec };
	int ret = TEST_FAIL;

#ifndef HAVE_CSTRACE_SUPPORT
	return TEST_SKIP;
#endif
	if (!write_recording(&t, c->trace))
		ret = check_output(c, &t.rec.aux);

	aux_recording__exit(&t.rec.aux);
	return ret;
}

#define CASE(description, ...)						\
	{								\
		.name = "decode",					\
		.desc = description,					\
		.run_case = test__decode,				\
		.skip_reason = "built without OpenCSD",			\
		.priv = &(struct decode_case) { __VA_ARGS__ },		\
	}

#define BRANCHES	"--itrace=b -F flags,ip,addr"
#define INSTRUCTIONS	"--itrace=i1i -F ip"
#define CHAINS		"--itrace=i1ig -F tid,ip"
#define ERRORS		"--itrace=e"

#define SCRIPT		"\"$PERF\" script -i perf.data "
#define LOST		"[^;]*Lost AUX record[^;]*"

/* Cut the features off, and some bytes before them. The header says where they are. */
#define CUT_DATA(bytes)	"set -- $(od -An -tu8 -j40 -N16 perf.data) && " \
			"truncate -s $(($1 + $2 - " #bytes ")) perf.data && "

/* A recording with samples of another event, and how to see their stacks */
#define SAMPLES		.rec.timestamps = true, .rec.aux.sampler = true
#define AUX_SAMPLES	.rec.aux.sampler = true, .rec.aux.aux_samples = true
#define ADD_BRANCHES	"--itrace=L -F ip,brstack"
#define ADD_CHAINS	"--itrace=G -F ip"
#define BR(from, to)	" 0x" #from "/0x" #to "/[^ ;]*"
#define TO_SCAN		" 0x204/0x400/[^ ;]* 0x104/0x200/[^ ;]*"
#define LOOP		BR(408, 400)

/* An interrupt in scan() at the time 1000, and the thread's return from it */
#define INTERRUPTED	"start=100 time=900 E E irq=404 time=1000 "
#define RESUMED		"on=404 E time=2000 "

/* In a module, from scan() back to main(), and into scan() by another way */
#define CALL_AGAIN	"N E to=ffff800000200208 E to=ffff800000200108 " \
			"E E to=ffff800000200200 E E "

/* One pass through the loop of a library, and what it looks like with the name of each */
#define RUN		" start=10000 E "
#define WITH_DSO	"--itrace=i1ie -F ip,dso"
#define LIB2		"10000 [^;]*/lib2[)];10004 [^;]*/lib2[)];"
#define LIB3		"10000 [^;]*/lib3[)];10004 [^;]*/lib3[)];10008 [^;]*/lib3[)];"
#define REPLACED	"[^;]*code 13: [^;]*code replaced, order unknown;"

/* The thread runs one library, and between the times 2000 and 4000 replaces it. */
#define RELOADED	"load=2 start=10000 E time=1000 irq=10000 time=2000 now=3000 load=3 " \
			"on=10000 E time=4000 "

/* A kernel with the module, and how to decode it */
#define IN_KERNEL	"module=ffff800000200000 el=1 "
#define KERNEL_IPS	"--itrace=i1ie --kallsyms kallsyms -F ip"
#define K(offset)	"ffff800000" #offset ";"

/* A thread's trace, where neither it nor the events have a time */
#define UNTIMED		.rec.per_thread = true, .rec.aux.timeless = true

/* From main() through parse() to the top of the loop in scan() */
#define INTO_SCAN	"start=100 E E"

/* CPU 1 loses trace between the times 3000 and 5000. */
#define GAP_ON_CPU1	"cpu=1 tid=3 start=400 time=3000 E time=3000 E partial " \
			"start=400 time=5000 E record cpu=0 tid=1 "

/* Three ranges on CPU 0, the last of them after the time 8000 */
#define LATER		" time=8000 E time=8100 E time=8200 E record"

/* Thread 1 is in scan(), and is switched out from 2000 to 7000 in CPU-wide trace. */
#define SWITCHED_OUT	"start=100 time=1000 E E E tid=2 context=400 time=2000 E " \
			"tid=1 context=400 time=8000 E time=8100 E time=8200 E "
#define SWITCH_EVENTS	"cpu_wide cpu=0 tid=1 enable=900 out=1900 tid=2 in out=7000 tid=1 in " \
			"now=9000 "

/* Meanwhile, a thread runs on CPU 1. */
#define VISIT(tid)	"cpu_wide cpu=1 tid=3 enable=900 out=3000 tid=" #tid " in out=4000 " \
			"tid=3 in now=9100 cpu=0 tid=1 "
#define IDLE_CPU1	"cpu=1 tid=3 start=400 time=3000 E record cpu=0 tid=1 "

/* The chain of the last instruction of thread 1 on CPU 0 */
#define LAST_CHAIN(options) \
	"\"$PERF\" script -i perf.data --itrace=i1ig -F tid,cpu,ip " options \
	" | awk -v RS= '$1 == 1 && $2 == \"[000]\" { last = $0 } END { print last }'"
#define KEPT		" 408 208 108;$"
#define CUT		"] 408;$"

#define REFUSED(option, reason)						\
	CASE("An option is refused with the reason: " option,		\
	     .trace = "start=400 E record", .script = option,		\
	     .refused = true, .err = "Cannot support[^;]*" reason, .out = "^;$")

#define EXCEPTION(name, type, flags)					\
	CASE("The flags of an exception: " name,			\
	     .trace = "type=" #type " start=400 exception=408 to=800 E record", \
	     .script = BRANCHES, .out = ";" flags " 40[48] => 800;")

static struct test_case tests__cs_etm_decode[] = {
	CASE("Each instruction has a sample",
	     .trace = INTO_SCAN " E record",
	     .script = INSTRUCTIONS, .out = "^;100;104;200;204;400;404;408;$"),
	CASE("A period runs on from one range to the next",
	     .trace = INTO_SCAN " E=3 record",
	     .script = "--itrace=i5i -F period,ip", .out = "^;5 400;5 408;$"),
	CASE("A range can hold several periods",
	     .trace = "start=400 E=3 record",
	     .script = "--itrace=i2i -F ip", .out = "^;404;400;408;404;$"),
	CASE("An instruction sample has the bytes of its instruction",
	     .trace = "start=410 E to=100 record",
	     .script = "--itrace=i1i -F ip,insnlen,insn",
	     .out = "^;410 ilen: 4 insn: 1f 20 03 d5;414 ilen: 4 insn: c0 03 5f d6;$"),
	CASE("A branch sample has the bytes of its source",
	     .trace = "start=410 E to=100 E record",
	     .script = "--itrace=b -F ip,insn", .out = ";414 insn: c0 03 5f d6;"),
	CASE("More ranges than a packet queue holds are all decoded",
	     .trace = "start=400 E=3000 record", .script = INSTRUCTIONS, .samples = 9000),
	CASE("A direct call and its return are branches",
	     .trace = "start=104 E E N svc=410 on=410 E to=208 E to=108 E record",
	     .script = BRANCHES,
	     .out = ";call 104 => 200;call 204 => 400;.*;return 414 => 208;return 208 => 108;"),
	CASE("An indirect call is a call",
	     .trace = "start=300 E to=400 E record",
	     .script = BRANCHES, .out = ";call 300 => 400;"),
	CASE("A jump is not conditional",
	     .trace = "start=10c E E record", .script = BRANCHES, .out = ";jmp 10c => 100;"),
	CASE("Only a conditional branch that is taken has a sample",
	     .trace = "start=400 E N svc=410 to=800 E record",
	     .script = BRANCHES, .out = "=> 400;jcc 408 => 400;syscall "),
	CASE("A system call and its return are marked as such",
	     .trace = "start=40c svc=410 to=800 E to=410 E record",
	     .script = BRANCHES, .out = ";syscall 40c => 800;sysret 804 => 410;"),
	CASE("The return from an interrupt is marked as such",
	     .trace = "start=400 irq=404 to=800 E to=404 E record",
	     .script = BRANCHES, .out = ";iret 804 => 404;"),
	CASE("An ETMv4 marks the return from an exception with a packet",
	     .rec.etmv4 = true, .trace = "start=800 E byte=7 to=404 E record",
	     .script = BRANCHES, .out = ";iret 804 => 404;"),
	EXCEPTION("debug halt", 1, "hw int"),
	EXCEPTION("a call that is no SVC", 2, "int"),
	EXCEPTION("trap", 3, "int"),
	EXCEPTION("system error", 4, "hw int"),
	EXCEPTION("instruction debug", 6, "hw int"),
	EXCEPTION("data debug", 7, "hw int"),
	EXCEPTION("alignment", 10, "int"),
	EXCEPTION("instruction fault", 11, "int"),
	EXCEPTION("data fault", 12, "int"),
	EXCEPTION("IRQ", 14, "hw int"),
	EXCEPTION("FIQ", 15, "hw int"),
	EXCEPTION("the first that is implementation defined", 16, "int"),
	EXCEPTION("the last that is implementation defined", 23, "int"),
	CASE("A barrier ends a range, and is no branch",
	     .trace = "start=500 E E E record",
	     .script = BRANCHES, .out = "=> 500;jmp 504 => 100;"),
	CASE("A branch sample has its CPU, its thread and a period of one",
	     .trace = "cpu=2 tid=3 start=100 E E record",
	     .script = "--itrace=b -F tid,cpu,period,ip", .out = ";3 .002] 1 104;"),
	CASE("A discontinuity ends the trace and begins it again",
	     .trace = "start=100 E on=400 E record", .script = BRANCHES,
	     .out = "^;tr strt[^;]* 0 => 100;tr end call 104 => 0;tr strt[^;]* 0 => 400;"),
	CASE("Calls can have samples without other branches",
	     .trace = "start=204 E E N svc=410 on=410 E to=208 E to=108 E record",
	     .script = "--itrace=c -F flags,ip", .out = ";call 204;", .not_out = "jcc|return"),
	CASE("Returns can have samples without other branches",
	     .trace = "start=204 E E N svc=410 on=410 E to=208 E to=108 E record",
	     .script = "--itrace=r -F flags,ip", .out = ";return 414;", .not_out = ";(jcc|call)"),

	CASE("A branch stack has the newest branch first",
	     .trace = INTO_SCAN " E E record", .script = "--itrace=i10il -F brstack",
	     .out = "^;0x408/0x400/[^; ]* 0x204/0x400/[^; ]* 0x104/0x200/[^; ]*[; ]"),
	CASE("A branch stack is no longer than was asked for",
	     .trace = INTO_SCAN " E E record", .script = "--itrace=i10il2 -F brstack",
	     .out = "^;0x408/0x400/[^; ]* 0x204/0x400/[^; ]*;"),
	CASE("A branch stack does not span a discontinuity",
	     .trace = "start=100 E E on=400 E E record", .script = "--itrace=i1il -F ip,brstack",
	     .out = ";404 0x408/0x400/", .not_out = ";40. [^;]*0x104/"),
	CASE("The instructions before a discontinuity get a last branch stack",
	     .trace = INTO_SCAN " on=400 E record", .script = "--itrace=i100il -F period,ip,brstack",
	     .out = "^;4 204 [^;]*0x104/0x200/"),
	CASE("The period starts again after that sample",
	     .trace = INTO_SCAN " on=400 E E record", .script = "--itrace=i5il -F period,ip",
	     .out = ";4 204;5 404;"),
	CASE("The instructions at the end of the trace get a last branch stack",
	     .trace = INTO_SCAN " E record", .script = "--itrace=i100il -F period,ip,brstack",
	     .out = "(^|;)7 408 [^;]*0x104/0x200/"),
	CASE("A call chain has the return addresses",
	     .trace = INTO_SCAN " E record", .script = CHAINS, .out = ";1 204 108;1 400 208 108;"),
	CASE("A return takes a frame off the call chain",
	     .trace = "start=108 E E to=410 E to=304 E to=10c E record",
	     .script = CHAINS, .out = ";1 414 304 10c;1 304 10c;1 10c;$"),
	CASE("A call chain is no longer than was asked for",
	     .trace = INTO_SCAN " E record", .script = "--itrace=i1ig2 -F tid,ip",
	     .out = ";1 408 208;$"),
	CASE("A call chain does not span a discontinuity",
	     .trace = INTO_SCAN " E on=400 E record", .script = CHAINS, .out = ";1 408;$"),
	CASE("Each thread has its own call chain",
	     .trace = INTO_SCAN " E tid=2 context=400 E E record",
	     .script = CHAINS, .out = ";1 408 208 108;.*;2 408;$"),

	CASE("The context ID names the thread",
	     .trace = "tid=2 start=100 E tid=3 context=200 E record",
	     .script = "--itrace=i1i -F pid,tid,ip", .out = "^;2/2 100;2/2 104;3/3 200;3/3 204;$"),
	CASE("The virtual context ID names the thread with the kernel at EL2",
	     .rec.vhe = true, .trace = "tid=2 start=100 E tid=3 context=200 E record",
	     .script = "--itrace=i1i -F tid,ip", .out = "^;2 100;2 104;3 200;3 204;$"),
	CASE("The buffer names the thread of a per-thread recording",
	     .rec.per_thread = true, .rec.formatted = true, .trace = "tid=2 start=100 E record",
	     .script = "--itrace=i1i -F tid,ip", .out = "^;2 100;2 104;$"),
	CASE("A thread has the process ID of its parent",
	     .trace = "tid=2 clone start=100 E E record",
	     .script = "--itrace=i2ib -F pid,tid,ip", .out = ";1/2 104;", .not_out = "2/2"),
	CASE("A thread's code is read through its own maps",
	     .trace = "start=100 E tid=2 move context=10400 E tid=1 context=200 E record",
	     .script = INSTRUCTIONS, .out = "^;100;104;10400;10404;10408;200;204;$"),
	CASE("Kernel code is found in the kernel's maps",
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200400 E record",
	     .script = INSTRUCTIONS " --kallsyms kallsyms",
	     .out = "^;f+80+200400;f+80+200404;f+80+200408;$"),
	CASE("A sample has the privilege of its address",
	     .trace = "module=ffff800000200000 start=100 E el=1 context=ffff800000200200 E record",
	     .command = "\"$PERF\" inject --itrace=i2i --kallsyms kallsyms -i perf.data -o new && "
			"\"$PERF\" script -i new -F misc,ip",
	     .out = "^;U 104;K f+80+200204;$"),
	CASE("A branch has the privilege of its source",
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200800 E "
		      "el=0 context=100 E E record",
	     .command = "\"$PERF\" inject --itrace=b --kallsyms kallsyms -i perf.data -o new && "
			"\"$PERF\" script -i new -F misc,ip",
	     .out = ";K f+80+200804;U 104;"),
	CASE("EL1 is a guest under a kernel at EL2",
	     .rec.vhe = true,
	     .trace = "el=2 start=100 E el=1 context=400 E el=2 context=200 E record",
	     .script = INSTRUCTIONS, .out = "^;100;104;200;204;$"),
	CASE("A sample has the CPU of its TRBE",
	     .trace = "cpu=1 start=100 E record cpu=2 tid=2 start=200 E record",
	     .script = "--itrace=i2i -F cpu,ip", .out = "^;.001] 104;.002] 204;$"),
	CASE("A sample has the CPU of its trace ID",
	     .rec.formatted = true, .trace = "start=100 E from=1 tid=2 start=200 E from=2 record",
	     .script = "--itrace=i2i -F cpu,ip", .out = "^;.001] 104;.002] 204;$"),
	CASE("Trace IDs come from the metadata if the kernel reports none",
	     .rec.formatted = true, .rec.old_kernel = true, .rec.etmv4 = true,
	     .trace = "start=100 E from=1 tid=2 start=200 E from=2 record",
	     .script = "--itrace=i2i -F cpu,ip", .out = "^;.001] 104;.002] 204;$"),
	CASE("CPUs can be selected",
	     .trace = "start=100 E record cpu=1 tid=2 start=200 E record",
	     .script = INSTRUCTIONS " -C 1", .out = "^;200;204;$"),

	CASE("A range has the time of its timestamp",
	     .rec.timestamps = true, .trace = "start=100 time=5000 E E record",
	     .script = "--itrace=i2i --ns -F time,ip", .out = "^;0.000005000: 104;"),
	CASE("Ranges before the first timestamp are earlier by ten instructions a nanosecond",
	     .rec.timestamps = true, .trace = "start=400 E=100 time=5000 E E record",
	     .script = "--itrace=i3i --ns -F time", .out = "^;0.000004970:;"),
	CASE("Time goes on by ten instructions a nanosecond between timestamps",
	     .rec.timestamps = true, .trace = "start=400 time=5000 E time=9000 E=100 record",
	     .script = "--itrace=i300i --ns -F time", .out = "^;0.0000050(29|30):;$"),
	CASE("Time does not go on beyond the last timestamp",
	     .rec.timestamps = true, .trace = "start=400 time=5000 E time=5010 E=100 record",
	     .script = "--itrace=i300i --ns -F time", .out = "^;0.000005010:;$"),
	CASE("The trace after a discontinuity has the time of its own timestamp",
	     .rec.timestamps = true, .trace = "start=400 time=1000 E on=100 time=7000 E E record",
	     .script = "--itrace=i1i --ns -F time,ip", .out = ";0.000007000: 100;"),
	CASE("The trace after a switch has the time of its own timestamp",
	     .rec.timestamps = true,
	     .trace = "start=400 time=1000 E tid=2 context=100 time=7000 E E record",
	     .script = "--itrace=i1i --ns -F time,ip", .out = ";0.000007000: 100;"),
	CASE("A branch sample has a time",
	     .rec.timestamps = true, .trace = "start=100 time=5000 E E record",
	     .script = "--itrace=b --ns -F time,ip", .out = ";0.000005000: 104;"),
	CASE("Timestamps are converted to perf's time",
	     .rec.timestamps = true, .rec.slow_clock = true,
	     .trace = "start=100 time=5000 E E record",
	     .script = "--itrace=i2i --ns -F time", .out = "^;0.000012600:;"),
	CASE("Timestamps of another clock do not become the time of samples",
	     .rec.timestamps = true, .rec.own_clock = true,
	     .trace = "start=100 time=5000 E E now=800 record",
	     .script = "--itrace=i2i --ns -F time", .out = "^;0.000000800:;"),
	CASE("The CPU with the earlier time goes first",
	     .rec.timestamps = true,
	     .trace = "start=100 time=9000 E E record cpu=1 tid=2 start=400 time=1000 E E record",
	     .script = "--itrace=i1i -F tid", .out = "^(;2){6}(;1){4};$"),
	CASE("Timestamps can be ignored",
	     .rec.timestamps = true,
	     .trace = "start=100 time=9000 E E record cpu=1 tid=2 start=400 time=1000 E E record",
	     .script = "--itrace=Zi1i -F tid", .out = "^(;1){4}(;2){6};$"),

	CASE("Each record of a buffer is decoded once",
	     .trace = "start=100 E partial start=200 E partial start=400 E record",
	     .script = INSTRUCTIONS, .out = "^;100;104;200;204;400;404;408;$"),
	CASE("The decoder starts afresh after a record that lost trace",
	     .trace = "start=400 E partial E start=100 E record",
	     .script = INSTRUCTIONS, .out = "^;400;404;408;100;104;$"),
	CASE("A record in a later buffer is found by its offset",
	     .trace = "start=100 E=6 partial save start=200 E partial start=400 E record",
	     .script = INSTRUCTIONS, .out = ";200;204;400;404;408;$", .not_err = "find"),
	CASE("A record of a snapshot is found by its end",
	     .rec.snapshot = true, .trace = "start=100 E partial start=400 E record",
	     .script = INSTRUCTIONS, .out = "^;100;104;400;404;408;$"),
	CASE("The packets can be dumped",
	     .trace = "start=400 E record", .script = "-D",
	     .out = "I_ASYNC.*I_TRACE_ON.*Addr=0x0*400.*I_ATOM_F1"),
	CASE("perf inject writes the samples",
	     .trace = INTO_SCAN " E record",
	     .command = "\"$PERF\" inject --itrace=i3il --strip -i perf.data -o injected && "
			"\"$PERF\" script -i injected -F period,ip,brstack",
	     .out = "^;3 200 0x104/0x200/[^;]*;3 404 0x204/0x400/[^; ]* 0x104/0x200/"),
	CASE("perf report counts the samples",
	     .trace = "start=400 E=4 record",
	     .command = "\"$PERF\" report -i perf.data --stdio --itrace=i2i",
	     .out = "Samples: 6 of event 'instructions[^;]*;# Event count \\(approx.\\): 12;"),

	CASE("Calls, returns and a loop",
	     .trace = INTO_SCAN " E N svc=410 to=800 E to=410 E to=208 E to=108 E record",
	     .script = BRANCHES,
	     .out = "^;tr strt jmp 0 => 100;call 104 => 200;call 204 => 400;jcc 408 => 400;"
		    "syscall 40c => 800;sysret 804 => 410;return 414 => 208;return 208 => 108;"),

	CASE("The warning about gaps does not mention KVM",
	     .trace = "start=400 E partial",
	     .script = BRANCHES, .err = "had gaps in it 1 times", .not_err = "KVM"),
	CASE("perf inject warns of lost trace",
	     .trace = "start=400 E partial start=400 E truncated",
	     .command = "\"$PERF\" inject --itrace=i2il --strip -i perf.data -o injected",
	     .err = "lost 1 times out of 2.*had gaps in it 1 times"),

	CASE("Unreadable code makes no branch",
	     .trace = "start=300 E to=70000 E E to=304 E record",
	     .script = BRANCHES, .out = ";tr end call 300 => 0;tr strt jmp 0 => 304;"),
	CASE("Unreadable code makes no instruction sample",
	     .trace = "start=300 E to=70000 E to=300 E to=70000 E to=304 E record",
	     .script = "--itrace=i100il -F period", .out = "^;3;$"),
	CASE("A trace that ends at an untaken branch says so",
	     .trace = "start=400 N on=100 E record",
	     .script = BRANCHES, .out = ";tr end jcc/not_taken/ 408 => 0;"),
	CASE("An exception after an untaken branch is from the next instruction",
	     .trace = "start=400 N irq=40c to=800 E to=40c svc=410 to=800 E record",
	     .script = BRANCHES, .out = "=> 400;hw int 40c => 800;iret 804 => 40c;syscall 40c"),
	CASE("An exception for a fault is from the faulting instruction",
	     .trace = "start=400 fault=404 to=800 E to=404 E record",
	     .script = BRANCHES, .out = ";int 404 => 800;iret 804 => 404;"),
	CASE("An exception keeps the call before it",
	     .trace = "start=100 E irq=200 to=800 E to=200 E record",
	     .script = BRANCHES, .out = ";call 104 => 200;hw int 200 => 800;iret 804 => 200;"),
	CASE("An exception keeps the ERET before it",
	     .trace = "start=400 irq=404 to=800 E to=404 irq=404 to=800 E record",
	     .script = BRANCHES, .out = ";hw int 404 => 800;iret 804 => 404;hw int 404 => 800;"),
	CASE("An exception before any instruction has a sample",
	     .trace = "start=400 irq=400 to=800 irq=800 to=800 E record",
	     .script = BRANCHES,
	     .out = "^;tr strt jmp 0 => 400;hw int 400 => 800;hw int 800 => 800;"),
	CASE("An exception into untraced code ends the trace",
	     .trace = "start=100 E irq=200 on=200 E record",
	     .script = BRANCHES,
	     .out = ";call 104 => 200;tr end hw int 200 => 0;tr strt jmp 0 => 200;"),
	CASE("An exception leaves no frame behind",
	     .trace = INTO_SCAN " E irq=400 to=800 E to=400 E record",
	     .script = CHAINS, .out = ";1 804 400 208 108;1 400 208 108;"),

	CASE("A file without an index decodes",
	     .rec.aux.no_index = true, .trace = "start=400 E=4 record",
	     .script = INSTRUCTIONS, .samples = 12),
	CASE("Records are found among many buffers",
	     .trace = "start=400 E partial save cpu=1 start=400 E=2 partial save cpu=0 "
		      "start=400 E=3 partial start=400 E=4 partial save start=400 E=5 record",
	     .script = INSTRUCTIONS, .samples = 45, .not_err = "find"),
	CASE("A record whose data is missing is reported",
	     .trace = "start=400 E record save=0 start=400 E record",
	     .script = INSTRUCTIONS, .samples = 3, .err = "Couldn't find auxtrace buffer"),

	/* "start" is 25 bytes, and an atom one. */
	CASE("A snapshot decodes from inside a record",
	     .rec.snapshot = true,
	     .trace = "start=400 E=7 start=400 E=7 partial start=400 E=7 record save=72",
	     .script = INSTRUCTIONS, .samples = 42),
	CASE("A snapshot decodes at any size",
	     .rec.snapshot = true, .trace = "start=400 E=50 start=400 E=5 record save=35",
	     .script = INSTRUCTIONS, .samples = 15),
	CASE("A snapshot decodes from inside a frame",
	     .rec.snapshot = true, .rec.formatted = true,
	     .trace = "start=400 E=31 start=400 E=3 record save=37",
	     .script = INSTRUCTIONS, .samples = 9),
	CASE("A snapshot decodes after an earlier one",
	     .rec.snapshot = true,
	     .trace = "start=400 E record save start=400 E=50 start=400 E=2 record save=27",
	     .script = INSTRUCTIONS, .samples = 9),
	CASE("Overwritten records are not errors",
	     .rec.snapshot = true,
	     .trace = "start=400 E=7 record start=400 E=7 record save=32",
	     .script = INSTRUCTIONS, .samples = 21, .not_err = "find"),

	CASE("The idle thread has a branch stack with CoreSight",
	     .trace = "tid=0 " INTO_SCAN " E record",
	     .script = "--itrace=i1il -F brstack", .out = "0x204/0x400/[^;]* 0x104/0x200/"),
	CASE("A discontinuity leaves other CPUs' idle stacks",
	     .rec.timestamps = true,
	     .trace = "tid=0 cpu=1 start=400 time=3000 E on=400 time=4000 E record "
		      "cpu=0 start=100 time=1000 E E" LATER,
	     .script = "--itrace=i1ig -F cpu,ip", .out = ";\\[000] 408 208 108;$"),

	CASE("No sample has a period of zero",
	     .trace = "start=400 E partial start=400 E on=400 E record",
	     .script = "--itrace=i3il -F period", .out = "^;3;3;3;$"),
	CASE("Asking for a period of zero gives every instruction",
	     .trace = "start=400 E record",
	     .command = "\"$PERF\" script -i perf.data --itrace=i0 -F period | head",
	     .out = "^;1;1;1;$"),
	CASE("A sample that cannot be written ends the decoding",
	     .trace = "start=400 E=2000 record",
	     .command = "trap '' XFSZ; ulimit -f 64; "
			"\"$PERF\" inject --itrace=i1i -i perf.data -o injected",
	     .refused = true, .err = "failed to deliver", .not_err = "deliver.*deliver"),
	CASE("The last byte of a record is decoded in full",
	     .rec.timestamps = true,
	     .trace = "start=400 time=1000 E EEE partial start=400 time=2000 E=1019 EEE record",
	     .script = INSTRUCTIONS, .samples = 3 * 1026),
	CASE("Trace before the first timestamp is kept",
	     .rec.timestamps = true,
	     .trace = "start=400 E=9 partial start=400 E=1500 time=7000 E record",
	     .script = "--itrace=i1i --ns -F time,ip", .samples = 3 * 1510,
	     .out = "^;0.000006[0-9]{3}: 400;"),
	CASE("Trace that never gets a timestamp is kept",
	     .rec.timestamps = true, .trace = "start=400 E=5 record",
	     .script = INSTRUCTIONS, .samples = 15),
	CASE("CPUs take turns by time",
	     .rec.timestamps = true,
	     .trace = "start=400 time=1000 E on=400 time=3000 E record "
		      "cpu=1 tid=2 start=400 time=2000 E on=400 time=4000 E record",
	     .script = "--itrace=i3i --ns -F tid,time",
	     .out = "^;1 0.000001000:;2 0.000002000:;1 0.000003000:;2 0.000004000:;$"),
	CASE("A discontinuity has the time at which the trace stopped",
	     .rec.timestamps = true,
	     .trace = "start=400 time=1000 E on=400 time=3000 E record",
	     .script = "--itrace=b --ns -F time,flags",
	     .out = ";0.000001000: tr end[^;]*;0.000003000: tr strt"),
	CASE("The last branch of a recording has a sample",
	     .trace = INTO_SCAN " record",
	     .script = BRANCHES, .out = ";call 104 => 200;tr end call 204 => 0;$"),

	CASE("Each loss flag is an error event",
	     .trace = "cpu=2 start=400 E partial start=400 E collision start=400 E record truncated",
	     .script = ERRORS, .samples = 3,
	     .out = "cpu 2 [^;]*PARTIAL.*cpu 2 [^;]*COLLISION.*cpu 2 [^;]*TRUNCATED"),
	CASE("One gap is one error event",
	     .trace = "start=400 E partial truncated collision start=400 E record",
	     .script = ERRORS, .samples = 1, .out = "TRUNCATED"),
	CASE("A pause is no error if the trace after it was overwritten",
	     .rec.snapshot = true,
	     .trace = "start=400 E=7 record save partial start=400 E=7 record start=400 E=7 record "
		      "save=32",
	     .script = "--itrace=i21ie -F ip", .out = "^;408;408;$"),
	CASE("A pause is an error if the trace after it was saved",
	     .rec.snapshot = true, .trace = "start=400 E=7 record save partial start=400 E=7 record",
	     .script = "--itrace=i21ie -F ip", .out = "^;408;[^;]*PARTIAL.;408;$"),
	CASE("A loss is reported between the samples around it",
	     .rec.timestamps = true,
	     .trace = "start=100 time=1000 E partial start=400 time=2000 E record",
	     .script = "--itrace=i1ie -F ip",
	     .out = ";104;[^;]*time 0.000001000 [^;]*PARTIAL.;400;"),
	CASE("Error events for loss can be hidden",
	     .trace = "start=400 E partial", .script = "--itrace=e-l", .not_out = "error"),
	CASE("A decoder error is an event: bad packet",
	     .trace = "start=400 E byte=0 byte=9 E E start=400 E record",
	     .script = "--itrace=i1ie -F ip", .samples = 7,
	     .out = ";408;[^;]*Bad packet[^;]*;400;"),
	CASE("A decoder error is an event: wrong code",
	     .trace = "start=100 N E start=400 E record",
	     .script = ERRORS, .samples = 1, .out = "does not match the code"),
	CASE("A decoder error is an event: overflow",
	     .trace = "start=400 E byte=0 byte=5 start=400 E record",
	     .script = ERRORS, .samples = 1, .out = "Overflow"),
	CASE("A decoder error is an event: unreadable code",
	     .trace = "start=300 E to=70000 E to=70100 E to=304 E record",
	     .script = ERRORS, .samples = 1, .out = "ip 0x70000 .*Failed to get instruction"),
	CASE("A decoder error is an event: fatal",
	     .rec.formatted = true,
	     .trace = "start=400 E hold=3 partial skip start=400 E record",
	     .script = "--itrace=i1ie -F ip", .out = "Decoder failed.*;400;404;408;$"),
	CASE("Decoder errors are counted when not shown",
	     .trace = "start=400 E byte=0 byte=9 E start=400 E record",
	     .script = INSTRUCTIONS, .samples = 6, .err = "Could not follow the trace in 1 places"),

	CASE("Contiguous records are one stream",
	     .trace = INTO_SCAN " record E N svc=410 hold=3 record save to=800 E to=410 E record",
	     .script = CHAINS, .samples = 15, .out = ";1 414 208 108;$"),
	CASE("Contiguous records are dumped as one stream",
	     .trace = "start=400 E to=404 hold=2 record E record",
	     .script = "-D", .out = "Addr=0x0*404", .not_out = "NOT_SYNC"),
	CASE("A flag ends the stream",
	     .trace = "start=400 E partial E start=400 E collision E start=400 E record truncated "
		      "E record",
	     .script = INSTRUCTIONS, .samples = 9),
	CASE("A jump in the offset ends the stream",
	     .trace = "start=400 E record byte=70 skip E record",
	     .script = INSTRUCTIONS, .samples = 3),

	CASE("A gap elsewhere leaves a running thread's stack",
	     .rec.timestamps = true, .trace = GAP_ON_CPU1 "start=100 time=1000 E E" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A gap flushes its own thread's stack",
	     .trace = INTO_SCAN " E partial start=400 E record",
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A gap flushes a thread that was switched out",
	     .rec.timestamps = true,
	     .trace = GAP_ON_CPU1 "start=100 time=1000 E E E tid=2 context=400 time=2000 E "
		      "tid=1 context=400" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A gap that has not ended flushes a thread that was switched out",
	     .rec.timestamps = true,
	     .trace = "cpu=1 tid=3 start=400 time=500 E truncated cpu=0 tid=1 "
		      "start=100 time=1000 E E E tid=2 context=400 time=2000 E "
		      "tid=1 context=400" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A CPU that is left out flushes a thread that was switched out",
	     .rec.timestamps = true,
	     .trace = "start=100 time=1000 E E E tid=2 context=400 time=2000 E "
		      "tid=1 context=400" LATER " cpu=1 start=400 time=3000 E record",
	     .script = CHAINS " -C 0", .out = ";1 408;$"),
	CASE("A stack follows its thread to another CPU",
	     .rec.timestamps = true,
	     .trace = "cpu=1 start=100 time=1000 E E E tid=2 context=400 time=2000 E record "
		      "cpu=0 tid=1 start=400" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),

	CASE("A traced switch keeps the chain when a CPU was not recorded",
	     .rec.timestamps = true, .rec.aux.spare_cpus = 1, .trace = SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch cuts the chain if the thread ran on such a CPU",
	     .rec.timestamps = true, .rec.aux.spare_cpus = 1,
	     .trace = VISIT(1) SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = CUT),
	CASE("A traced switch keeps the chain when a CPU is left out",
	     .rec.timestamps = true, .trace = VISIT(2) IDLE_CPU1 SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN("-C 0"), .out = KEPT),
	CASE("A traced switch keeps the chain when a CPU is left out, without switch events",
	     .rec.timestamps = true, .rec.aux.no_switches = true,
	     .trace = IDLE_CPU1 SWITCHED_OUT "record", .command = LAST_CHAIN("-C 0"), .out = KEPT),
	CASE("A traced switch cuts the chain if the thread ran on the CPU that is left out",
	     .rec.timestamps = true, .trace = VISIT(1) IDLE_CPU1 SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN("-C 0"), .out = CUT),
	CASE("A traced switch keeps the chain without timestamps",
	     .trace = VISIT(2) IDLE_CPU1 SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch cuts the chain if the thread ran elsewhere, without timestamps",
	     .trace = VISIT(1) IDLE_CPU1 SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = CUT),
	CASE("A traced switch keeps the chain of a thread that moves later, without timestamps",
	     .trace = "cpu_wide cpu=1 tid=3 enable=900 out=8600 tid=1 in now=9100 " IDLE_CPU1
		      SWITCH_EVENTS "out=8500 tid=2 in now=9000 tid=1 " SWITCHED_OUT
		      "tid=2 context=400 E record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch keeps the chain of a task's thread that moves later",
	     .trace = "cpu=1 enable=8600 in start=400 E out record cpu=0 "
		      "enable=900 in out=1900 tid=2 in out=7000 tid=1 in out=8500 tid=2 in "
		      "now=9000 tid=1 " SWITCHED_OUT "tid=2 context=400 E record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch keeps the chain with neither timestamps nor switch events",
	     .rec.aux.no_switches = true, .trace = IDLE_CPU1 SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch cuts the chain of a thread that only another CPU's trace shows",
	     .rec.aux.no_switches = true,
	     .trace = SWITCHED_OUT "record cpu=1 start=400 E record",
	     .command = LAST_CHAIN(""), .out = CUT),
	CASE("A traced switch keeps the chain after another record of a shared sink",
	     .rec.timestamps = true, .rec.formatted = true,
	     .trace = "cpu=1 tid=3 start=400 time=500 E record cpu=0 tid=1 " SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch keeps the chain in a snapshot of a shared sink",
	     .rec.timestamps = true, .rec.formatted = true, .rec.snapshot = true,
	     .trace = SWITCHED_OUT "record", .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch keeps the chain beside a gap that never ends",
	     .rec.timestamps = true,
	     .trace = VISIT(2) "cpu=1 tid=3 start=400 time=950 E truncated "
		      SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch cuts the chain if the thread ran in that gap",
	     .rec.timestamps = true,
	     .trace = VISIT(1) "cpu=1 tid=3 start=400 time=950 E truncated "
		      SWITCH_EVENTS SWITCHED_OUT "record",
	     .command = LAST_CHAIN(""), .out = CUT),
	CASE("A traced switch keeps the chain across an overflow in another thread",
	     .rec.timestamps = true,
	     .trace = SWITCH_EVENTS "start=100 time=1000 E E E tid=2 context=400 time=2000 E "
		      "byte=0 byte=5 start=400 time=3000 E tid=1 context=400" LATER,
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A traced switch keeps the chain while another thread is in untraced user space",
	     .rec.timestamps = true,
	     .trace = "switch start=100 time=1000 E E E tid=2 context=800 time=2000 E "
		      "on=400 time=3000 E tid=1 context=400" LATER,
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A guest's exit keeps the chain when a CPU was not recorded",
	     .rec.vhe = true, .rec.aux.spare_cpus = 1,
	     .trace = "el=2 " INTO_SCAN " E el=1 context=70000 E el=2 context=400 E record",
	     .command = LAST_CHAIN(""), .out = KEPT),
	CASE("A new kernel thread has no frame from the switch",
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200400 E "
		      "tid=2 context=ffff800000200300 E to=ffff800000200414 E "
		      "to=ffff800000200100 E record",
	     .script = CHAINS " --kallsyms kallsyms",
	     .out = ";2 f+80+200414 f+80+200304;2 f+80+200100;"),

	CASE("An untraced exception keeps the call chain",
	     .trace = INTO_SCAN " irq=400 on=400 N svc=410 on=40c svc=410 on=410 E record",
	     .script = CHAINS, .out = ";1 414 208 108;$"),
	CASE("An untraced exception keeps the call chain across a migration",
	     .rec.timestamps = true,
	     .trace = "cpu=1 start=100 time=1000 E E irq=404 record cpu=0 start=404" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("An untraced exception keeps the call chain beside a gap",
	     .rec.timestamps = true,
	     .trace = GAP_ON_CPU1 "start=100 time=1000 E E irq=404 on=404" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A thread that may have moved into a gap is flushed",
	     .rec.timestamps = true,
	     .trace = GAP_ON_CPU1 "start=100 time=1000 E E irq=404 record start=404" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that may have moved into a gap is flushed, CPU-wide",
	     .rec.timestamps = true,
	     .trace = GAP_ON_CPU1 "switch start=100 time=1000 E E irq=404 on=404" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that may have moved into a gap is flushed, without switch events",
	     .rec.timestamps = true, .rec.aux.no_switches = true,
	     .trace = GAP_ON_CPU1 "start=100 time=1000 E E irq=404 on=404" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that may have moved to a CPU that was not recorded is flushed",
	     .rec.timestamps = true, .rec.aux.spare_cpus = 1,
	     .trace = "start=100 time=1000 E E irq=404 record start=404" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("An untraced exception keeps the call chain across a switch, beside a gap",
	     .rec.timestamps = true,
	     .trace = "cpu=1 tid=3 enable=400 in start=400 time=500 E out=600 truncated cpu=0 tid=1 "
		      "enable=900 in start=100 time=1000 E E irq=404 out=1900 record "
		      "enable=7000 in start=404 now=9000" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A thread that moved is flushed, with a shared sink and no timestamps",
	     .rec.formatted = true,
	     .trace = INTO_SCAN " irq=404 from=0 start=404 E irq=404 from=1 on=404 E record",
	     .command = LAST_CHAIN(""), .out = CUT),
	CASE("A thread that is only switched out and in keeps its chain, per-thread",
	     .rec.per_thread = true, .rec.aux.timeless = true,
	     .trace = "enable " INTO_SCAN " irq=404 out record enable in out "
		      "cpu=1 enable in start=404 E record",
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A thread that takes over a context and stays in the kernel keeps its chain",
	     .rec.timestamps = true,
	     .trace = "enable=900 in start=100 time=1000 E E irq=404 out=2000 record "
		      "cpu=1 tid=2 enable=3000 in out tid=1 in out "
		      "cpu=0 enable=7000 in start=404 now=9000" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A thread that is preempted after the sink's interrupt keeps its chain",
	     .rec.timestamps = true,
	     .trace = "enable=900 in start=100 time=1000 E E irq=404 now=2000 record out "
		      "enable=7000 in start=404 now=9000" LATER,
	     .script = CHAINS, .out = ";1 408 208 108;$"),
	CASE("A thread whose system call reaches the watermark keeps its chain",
	     .rec.timestamps = true,
	     .trace = "enable=900 in start=100 time=1000 E E E=65536 N svc=410 now=90000 record "
		      "out enable in start=410 time=95000 E now=99000 record",
	     .script = "--itrace=i196618ig -F tid,ip", .out = "^;1 414 208 108;$"),
	CASE("A thread that ran on from a system call after a disable is flushed",
	     .rec.timestamps = true,
	     .trace = "enable=900 in start=100 time=1000 E E N svc=410 now=2000 record out=6000 "
		      "enable=7000 in start=410 time=8000 E now=9000 record",
	     .script = CHAINS, .out = ";1 414;$"),
	CASE("A thread that ran while the event was disabled is flushed",
	     .rec.timestamps = true,
	     .trace = "enable=900 start=100 time=1000 E E irq=404 now=2000 record "
		      "enable=7000 start=404 now=9000" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that ran and slept while the event was disabled is flushed",
	     .rec.timestamps = true,
	     .trace = "enable=900 start=100 time=1000 E E irq=404 out=2000 record "
		      "cpu=1 in=3000 out=4000 cpu=0 enable=7000 in start=404 now=9000" LATER,
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that ran while the event was disabled is flushed, per-thread",
	     .rec.per_thread = true, .rec.aux.timeless = true,
	     .trace = "enable " INTO_SCAN " irq=404 out record in out enable in start=404 E record",
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that ran while the event was disabled is flushed, with a shared sink",
	     .rec.formatted = true,
	     .trace = "enable " INTO_SCAN " irq=404 out record in out enable in start=404 E record",
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that may have run while the event was disabled is flushed",
	     .rec.aux.no_switches = true, .trace = INTO_SCAN " irq=404 record start=404 E record",
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that may have been paused is flushed",
	     .rec.aux.aux_pause = true,
	     .trace = INTO_SCAN " irq=404 on=404 E record",
	     .script = CHAINS, .out = ";1 408;$"),
	CASE("A thread that resumes elsewhere is flushed",
	     .trace = INTO_SCAN " irq=404 on=200 E record",
	     .script = CHAINS, .out = ";1 204;$"),
	CASE("A branch stack does not span an untraced exception",
	     .trace = INTO_SCAN " irq=404 on=404 E E record",
	     .script = "--itrace=i1il -F brstack", .out = ";0x408/0x400/[^; ]*;$"),
	CASE("A call to unreadable code keeps the call chain",
	     .trace = "start=108 E E to=70000 E to=304 E record",
	     .script = CHAINS, .out = ";1 300 10c;1 304 10c;$"),
	CASE("A tail call to unreadable code keeps the call chain",
	     .trace = "start=108 E E to=380 E to=70000 E to=304 E record",
	     .script = CHAINS, .out = ";1 380 304 10c;1 304 10c;$"),
	CASE("A callback from unreadable code has no frames",
	     .trace = "start=108 E E to=70000 E to=400 E record",
	     .script = CHAINS, .out = ";1 300 10c;1 400;1 404;1 408;$"),
	CASE("A restarted or emulated instruction leaves no frame",
	     .trace = INTO_SCAN " fault=400 to=800 E to=404 N svc=410 to=800 E to=40c "
		      "svc=410 to=800 E to=410 E record",
	     .script = CHAINS, .out = ";1 414 208 108;$"),
	CASE("A return to user space leaves no kernel frame",
	     .trace = "start=ffff800000000100 irq=ffff800000000100 to=800 E to=400 E record",
	     .script = CHAINS, .out = ";1 400;1 404;1 408;$"),
	CASE("A return to user space after an exec leaves no frame at all",
	     .trace = INTO_SCAN " N svc=410 to=800 E to=100 E record",
	     .script = CHAINS, .out = ";1 100;1 104;$"),

	CASE("A thread moves between TRBEs",
	     .rec.per_thread = true,
	     .trace = "start=400 E record cpu=2 start=400 E record cpu=0 start=400 E record",
	     .script = "--itrace=i3i -F cpu", .out = "^;\\[000];\\[002];\\[000];$"),
	CASE("A thread moves between TRBEs on a kernel that reports no trace IDs",
	     .rec.per_thread = true, .rec.old_kernel = true,
	     .trace = "start=400 E record cpu=2 start=400 E record cpu=0 start=400 E record",
	     .script = "--itrace=i3i -F cpu", .out = "^;\\[000];\\[002];\\[000];$"),
	CASE("A CPU that came online late leaves the rest of a thread's trace",
	     .rec.per_thread = true,
	     .trace = "start=100 E record online start=200 E record cpu=0 start=400 E record",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;[^;]*cpu 3 [^;]*Lost[^;]*;400;",
	     .err = "Skipping the trace of CPU 3"),
	CASE("Each thread of a per-thread recording has its own samples",
	     .rec.per_thread = true, .trace = "start=400 E record tid=2 start=100 E record",
	     .script = "--itrace=i1i -F tid,ip", .out = "^;1 400;1 404;1 408;2 100;2 104;$"),
	CASE("Each thread of a per-thread recording has its own samples, formatted",
	     .rec.per_thread = true, .rec.formatted = true,
	     .trace = "start=400 E record tid=2 cpu=1 start=100 E record",
	     .script = "--itrace=i1i -F tid,ip", .out = "^;1 400;1 404;1 408;2 100;2 104;$"),
	CASE("A kernel at EL1 is the host",
	     .rec.per_thread = true,
	     .trace = "start=400 irq=404 el=1 context=800 E el=0 context=404 E record",
	     .script = INSTRUCTIONS, .out = "^;400;800;804;404;408;$"),
	CASE("EL1 below a kernel at EL2 is a guest",
	     .rec.per_thread = true, .trace = "el=2 start=800 E el=1 context=400 E record",
	     .script = INSTRUCTIONS, .out = "^;800;804;$"),
	CASE("A hypercall does not make the host a guest",
	     .rec.per_thread = true,
	     .trace = "el=1 start=400 N svc=410 el=2 context=70000 el=1 on=410 E record",
	     .script = INSTRUCTIONS, .out = ";40c;410;414;$"),
	CASE("EL1 is a guest if the host is excluded",
	     .rec.per_thread = true, .rec.aux.exclude_host = true,
	     .trace = "el=1 start=800 E el=2 context=400 E record",
	     .script = INSTRUCTIONS, .out = "^;400;404;408;$"),
	CASE("EL0 is a guest if the host is excluded",
	     .rec.per_thread = true, .rec.aux.exclude_host = true,
	     .trace = "el=0 start=400 E el=2 context=800 E record",
	     .script = INSTRUCTIONS, .out = "^;800;804;$"),
	CASE("A guest does not run the code of its vCPU thread",
	     .rec.per_thread = true, .rec.aux.exclude_host = true,
	     .trace = "el=0 start=400 E el=2 context=800 E record",
	     .script = INSTRUCTIONS " --guestmodules /dev/null", .out = "^;800;804;$"),
	CASE("A module below the kernel is decoded",
	     .trace = "module=ffff800000000000 el=1 start=ffff800000000400 E record",
	     .script = INSTRUCTIONS " --kallsyms kallsyms",
	     .out = "^;f+80+400;f+80+404;f+80+408;$"),

	CASE("An instruction sample has its own flags",
	     .trace = INTO_SCAN " N svc=410 to=800 E to=410 E record",
	     .script = "--itrace=i1i -F flags,ip",
	     .out = "^;100;call 104;200;call 204;400;404;jcc/not_taken/ 408;syscall 40c;800;"
		    "iret 804;410;return 414;$"),
	CASE("The last sample is made after an exception",
	     .trace = INTO_SCAN " irq=404 on=404 E N svc=410 record",
	     .script = "--itrace=i100il -F period,ip,brstack",
	     .out = "^;11 40c 0x408/0x400/[^; ]*;$"),
	CASE("The last sample is made after unreadable code",
	     .trace = "start=200 E N svc=410 on=300 E to=70000 E record",
	     .script = "--itrace=i100il -F period,ip", .out = "^;7 300;$"),
	CASE("The last sample is made for each thread",
	     .trace = INTO_SCAN " irq=404 tid=2 on=400 E irq=400 record",
	     .script = "--itrace=i100il -F tid,period,ip", .out = "^;1 5 400;2 3 408;$"),
	CASE("A period can be a time",
	     .rec.timestamps = true,
	     .trace = "start=400 time=1000 E on=400 time=1900 E on=400 time=2100 E "
		      "on=100 time=9000 E record",
	     .script = "--itrace=i1us --ns -F time,period,ip",
	     .out = "^;0.000001000: 1 400;0.000002100: 6 400;0.000009000: 3 100;$"),
	CASE("A period can be ticks of a clock of unknown rate",
	     .rec.timestamps = true, .rec.own_clock = true,
	     .trace = "start=400 time=1000 E on=400 time=1900 E on=100 time=2100 E record",
	     .script = "--itrace=i1000t -F period,ip", .out = "^;1 400;6 100;$"),
	CASE("A period of time counts instructions without timestamps, and says so",
	     .trace = "start=400 E=4 record", .script = "--itrace=i6ns -F period",
	     .out = "^;6;6;$", .err = "period is a time.*every 6 instructions"),
	CASE("The period counts instructions if there is no --itrace option",
	     .rec.timestamps = true,
	     .trace = "start=400 time=200000 E=50000 on=100 time=900000 E record",
	     .command = "\"$PERF\" report -i perf.data --stdio",
	     .out = "Samples: 1 of event 'instructions[^;]*;# Event count \\(approx.\\): 100000;"),
	CASE("The period counts instructions if --itrace gives no number",
	     .rec.timestamps = true,
	     .trace = "start=400 time=200000 E=50000 on=100 time=900000 E record",
	     .script = "--itrace=i -F period", .out = "^;100000;$"),
	CASE("The first samples can be skipped",
	     .trace = INTO_SCAN " record", .script = "--itrace=i1ibs4 -F event,ip",
	     .out = "^;instructions:u?[a-zA-Z]*:? 204;branches[^;]* 104;branches[^;]* 204;$"),
	CASE("Cycle samples have the cycles since the last",
	     .rec.cycles = true,
	     .trace = "start=400 E cycles=10 E cycles=20 E E cycles=5 E E record",
	     .script = "--itrace=y6i -F event,period",
	     .out = "^;10 [^;]*cycles[^;]*;20 [^;]*cycles[^;]*;5 [^;]*cycles[^;]*;$"),
	CASE("Samples have the IPC as of the last cycle count",
	     .rec.cycles = true, .trace = "start=400 E E cycles=12 E E record",
	     .script = "--itrace=i12i -F ip,ipc", .out = "^;408 IPC: 0.50 \\(6/12\\);$"),
	CASE("Samples can have an approximate IPC",
	     .rec.cycles = true, .trace = "start=400 E E cycles=12 E E record",
	     .script = "--itrace=Ai12i -F ip,ipc", .out = "^;408 IPC: 1.00 \\(12/12\\);$"),
	CASE("Interrupts can have samples without other branches",
	     .trace = INTO_SCAN " irq=404 to=800 E to=404 N svc=410 to=800 E record",
	     .script = "--itrace=I -F flags,ip,addr", .out = "^;hw int 404 => 800;$"),
	CASE("The debug log is a file",
	     .trace = "start=400 E record",
	     .command = "\"$PERF\" script -i perf.data --itrace=d && cat cs_etm.log",
	     .out = "PERF_RECORD_MMAP.*range 0x400-0x40c, 3 instructions"),
	CASE("The debug log can go to standard output, without perf's events",
	     .trace = "start=400 E record", .script = "--itrace=d+o-a",
	     .out = "range 0x400-0x40c", .not_out = "PERF_RECORD"),
	CASE("The debug log can be kept until an error",
	     .trace = "start=100 E partial start=400 E record", .script = "--itrace=d+o+e",
	     .out = "range 0x100-0x108.*ERROR: Lost trace data", .not_out = "range 0x400"),
	CASE("A tool without --itrace decodes with the defaults",
	     .trace = INTO_SCAN " record",
	     .command = "\"$PERF\" data convert -i perf.data --to-json json && cat json",
	     .out = "\"ip\": \"0x204\""),
	REFUSED("--itrace=y", "no cycle counts"),
	REFUSED("--itrace=bA", "no cycle counts"),
	REFUSED("--itrace=x", "transactions"),
	REFUSED("--itrace=w", "PTWRITE"),
	REFUSED("--itrace=p", "power events"),
	REFUSED("--itrace=o", "no other event"),
	REFUSED("--itrace=f", "data accesses"),
	REFUSED("--itrace=m", "data accesses"),
	REFUSED("--itrace=M", "data accesses"),
	REFUSED("--itrace=t", "data accesses"),
	REFUSED("--itrace=a", "data accesses"),
	REFUSED("--itrace=bq", "reading the code"),
	REFUSED("--itrace=G", "Use g"),
	REFUSED("--itrace=L", "Use l"),
	REFUSED("--itrace=bT", "no timestamps"),
	REFUSED("--itrace=e-x", "only o and l"),
	REFUSED("--itrace=d+x", "only a, e and o"),
	REFUSED("--time 1,2", "no timestamps"),
	REFUSED("--reltime", "no timestamps"),
	CASE("An option is refused with the reason: --vm-time-correlation",
	     .trace = "start=400 E record",
	     .command = "\"$PERF\" inject -i perf.data --vm-time-correlation=dry-run",
	     .refused = true, .err = "Intel PT only"),
	CASE("A time range is refused if the timestamps are not the kernel's",
	     .rec.timestamps = true, .rec.own_clock = true,
	     .trace = "start=400 time=1000 E record", .script = "--time 0,1",
	     .refused = true, .err = "Cannot support --time[^;]*add T"),
	CASE("An impossible event leaves the others",
	     .trace = "start=400 E record", .script = "--itrace=i3iw -F ip",
	     .out = "^;408;$", .err = "PTWRITE"),
	CASE("The lists of events that perf makes itself are not refused",
	     .trace = "start=400 E record",
	     .command = "\"$PERF\" script -i perf.data --itrace && "
			"\"$PERF\" script -i perf.data --call-trace",
	     .out = "tr strt|branches", .not_err = "Cannot support"),
	CASE("A CPU's trace is found in another's record when CPUs are left out",
	     .rec.formatted = true, .trace = "cpu=1 start=100 E from=0 tid=2 start=400 E record",
	     .script = INSTRUCTIONS " -C 0", .out = "^;100;104;$"),
	CASE("A CPU that is left out has no error events",
	     .trace = "start=100 E partial cpu=1 tid=2 start=400 E truncated",
	     .script = "--itrace=i1ige -F ip -C 0", .out = "PARTIAL", .not_out = "TRUNCATED"),

	CASE("A thread is not decoded with the code of another",
	     .trace = "start=400 E tid=2 anon context=400 E tid=1 context=400 E record",
	     .script = "--itrace=i3ie -F tid", .out = "^;1;[^;]*tid 2 [^;]*Failed to get[^;]*;1;$"),
	CASE("A formatted sink's loss is reported before its record",
	     .rec.formatted = true, .trace = "start=100 E record start=200 E truncated",
	     .script = "--itrace=i2ie -F ip", .out = "^;104;[^;]*TRUNCATED.;204;$"),
	CASE("The last branch has its own CPU, whatever else shares the sink",
	     .rec.per_thread = true, .rec.formatted = true,
	     .trace = "start=100 E record cpu=1 start=200 E record cpu=2 start=400 E record",
	     .script = "--itrace=b -F cpu,ip",
	     .out = "^;.000] 0;.000] 104;.001] 0;.001] 204;.002] 0;.002] 408;$"),

	CASE("An indirect jump is not a return",
	     .trace = "start=300 E to=380 E to=384 E to=304 E record",
	     .script = BRANCHES, .out = ";call 300 => 380;jmp 380 => 384;return 384 => 304;"),
	CASE("An indirect jump pops no frame",
	     .trace = "start=300 E to=380 E to=304 E record",
	     .script = CHAINS, .out = ";1 304 304;$"),
	CASE("An ETMv4 reset has a sample of its own",
	     .rec.etmv4 = true, .trace = "start=100 E reset context=200 E reset on=100 E record",
	     .script = BRANCHES,
	     .out = ";tr end call 104 => 0;tr strt hw int 0 => 200;tr end call 204 => 0;"
		    "tr end hw int 0 => 0;tr strt jmp 0 => 100;"),
	CASE("An ETMv4 reset ends the call chain",
	     .rec.etmv4 = true, .trace = INTO_SCAN " reset context=800 E record",
	     .script = CHAINS, .out = ";1 800;1 804;$"),

	CASE("Trace whose record was lost is decoded",
	     .trace = "start=100 E record E save lost save start=400 E record start=100 E lost",
	     .script = "--itrace=i1ie -F ip",
	     .out = "^;100;104;200;204;" LOST ";400;404;408;100;104;" LOST ";$"),
	CASE("Formatted trace whose record was lost is decoded",
	     .rec.formatted = true, .trace = "start=100 E lost start=200 E record",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;" LOST ";200;204;$"),
	CASE("A thread's trace whose record was lost is decoded",
	     .rec.per_thread = true, .trace = "cpu=1 start=100 E record start=200 E lost",
	     .script = "--itrace=i2ie -F cpu,ip", .out = "^;\\[001] 104;\\[001] 204;" LOST ";$"),
	CASE("Trace is decoded if every record was lost",
	     .trace = "start=100 E lost",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;" LOST ";$"),
	CASE("Frames are decoded if every record was lost",
	     .rec.formatted = true, .trace = "start=100 E lost",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;" LOST ";$"),
	CASE("Trace that lost its record and its trace ID is an error event",
	     .rec.formatted = true, .rec.no_trace_ids = true,
	     .trace = "start=100 E record cpu=1 start=200 E lost",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;" LOST ";$"),
	CASE("Padding between records is not a loss",
	     .trace = "start=100 E record byte=70 byte=70 skip start=200 E record",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;200;204;$"),

	CASE("The records of a shared sink are decoded in order",
	     .rec.formatted = true,
	     .trace = "cpu=1 start=100 E from=2 record cpu=0 start=200 E from=2 record "
		      "cpu=1 start=400 E from=2 record",
	     .script = "--itrace=i1i -F ip", .out = "^;100;104;200;204;400;404;408;$"),

	CASE("A file whose features are cut off decodes",
	     .trace = "start=400 E record",
	     .command = "truncate -s -8 perf.data && " SCRIPT "--itrace=i1ie -F ip",
	     .out = "^;400;404;408;$", .err = "cut off at offset 0x[0-9a-f]+, after its last"),
	CASE("A file that is cut off inside trace decodes up to there",
	     .trace = "start=400 E=55 record",
	     .command = CUT_DATA(48) SCRIPT "--itrace=i3ie -F ip",
	     .out = "^(;408){7};[^;]*not in the file;$", .err = "cut off at offset"),
	CASE("A file that is cut off inside a frame decodes up to there",
	     .rec.formatted = true, .trace = "start=400 E=31 record",
	     .command = CUT_DATA(21) SCRIPT "--itrace=i3ie -F ip",
	     .out = "^(;408){3};[^;]*not in the file;$", .err = "cut off at offset"),
	CASE("A file that is cut off inside an event decodes up to there",
	     .trace = "start=400 E record save E record",
	     .command = CUT_DATA(20) SCRIPT "--itrace=i3ie -F ip",
	     .out = "^;408;[^;]*not in the file;$", .err = "cut off at offset"),
	CASE("A file whose header was never finished decodes",
	     .trace = "start=400 E record",
	     .command = CUT_DATA(0) "dd if=/dev/zero of=perf.data bs=8 seek=6 count=1 "
			"conv=notrunc && " SCRIPT "--itrace=i3ie -F ip",
	     .out = "^;408;[^;]*not in the file;$", .err = "cut off at offset"),
	CASE("A file that is cut off still has the fields of trace",
	     .trace = "start=100 E record",
	     .command = CUT_DATA(0) SCRIPT "--itrace=i1ib -F ip,addr",
	     .out = "0 => 100;.*104 => 0;"),
	CASE("perf inject makes a whole file of one that is cut off",
	     .trace = "start=400 E=55 record",
	     .command = CUT_DATA(48) "\"$PERF\" inject -i perf.data -o whole 2>warnings && "
			"\"$PERF\" script -i whole --itrace=i3ie -F ip",
	     .out = "^(;408){7};[^;]*not in the file;$", .not_err = "cut off"),

	CASE("A sample gets the branches that led to it", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 " RESUMED "E record",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";$", .not_err = "not found"),
	CASE("A sample gets its callers", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 " RESUMED "E record",
	     .script = ADD_CHAINS, .out = "^;404 208 108;$"),
	CASE("A sample gets no more branches than were asked for", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 record",
	     .script = "--itrace=L1 -F ip,brstack", .out = "^;404" BR(204, 400) ";$"),
	CASE("A sample gets the stacks of its own interrupt of several at one address", SAMPLES,
	     .trace = INTERRUPTED RESUMED "E irq=404 time=3000 now=3500 sample=404 "
		      "on=404 E irq=404 time=4000 record",
	     .script = ADD_BRANCHES, .out = "^;404" LOOP LOOP ";$"),
	CASE("A sample gets nothing of the handler's trace", SAMPLES, .rec.aux.with_kernel = true,
	     .trace = "module=ffff800000200000 " INTERRUPTED "el=1 context=ffff800000200400 E "
		      "time=1200 E time=1400 now=1500 sample=404 E time=1600 record",
	     .script = ADD_BRANCHES " --kallsyms kallsyms", .out = "^;404" TO_SCAN ";$"),
	CASE("A sample is placed if the timestamp of its interrupt is late", SAMPLES,
	     .trace = "start=100 time=900 E E time=950 irq=404 now=1500 sample=404 " RESUMED
		      "record",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";$"),
	CASE("A sample that two interrupts fit gets no history", SAMPLES,
	     .trace = "start=100 time=900 E E irq=404 on=404 E irq=404 now=1500 sample=404 "
		      RESUMED "record",
	     .script = ADD_BRANCHES, .out = "^;404;$", .err = "1 of 1 samples were not found"),
	CASE("A sample gets no history from an interrupt at another address", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=408 " RESUMED "record",
	     .script = ADD_CHAINS, .out = "^;408;$"),
	CASE("A sample gets no history from an interrupt that has returned", SAMPLES,
	     .trace = INTERRUPTED RESUMED "now=2500 sample=404 E time=3000 record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample gets no history from another thread", SAMPLES,
	     .trace = INTERRUPTED "now=1500 tid=2 sample=404 tid=1 " RESUMED "record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample in a gap gets no history", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 partial start=404 E time=2000 record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample gets no history from before the trace was disabled", SAMPLES,
	     .trace = INTERRUPTED "now=1200 record now=1500 sample=404 "
		      "start=404 E time=2000 record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample gets no history from the one that paused the trace", SAMPLES,
	     .trace = INTERRUPTED "now=1200 sample=404 now=1500 sample=404 " RESUMED "record",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";404;$"),
	CASE("A sample in the untraced kernel gets the callers of the system call", SAMPLES,
	     .trace = "start=100 time=900 E E N svc=410 time=1000 now=1500 "
		      "sample=ffff800000100010 on=410 E time=2000 record",
	     .script = ADD_CHAINS, .out = "^;ffff800000100010 410 208 108;$"),
	CASE("A sample in the untraced kernel gets no callers from before a switch", SAMPLES,
	     .trace = "cpu_wide start=100 time=900 E E N svc=410 time=1000 out=1100 in=1400 "
		      "now=1500 sample=ffff800000100010 on=410 E time=2000 record",
	     .script = ADD_CHAINS, .out = "^;ffff800000100010;$"),
	CASE("A sample in the untraced kernel gets no callers from before a pause", SAMPLES,
	     .rec.aux.aux_pause = true,
	     .trace = INTERRUPTED "now=5000 sample=ffff800000100010 start=100 time=9000 E record",
	     .script = ADD_CHAINS, .out = "^;ffff800000100010;$"),
	CASE("A sample in a gap gets no history from after the gap", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 partial start=200 E irq=404 " RESUMED
		      "record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample at the end of the trace gets no history from an earlier interrupt", SAMPLES,
	     .trace = INTERRUPTED "on=404 E irq=404 now=2500 sample=404 record",
	     .script = ADD_BRANCHES, .out = "^;404;$"),
	CASE("A sample is placed if no timestamp follows the context before it", SAMPLES,
	     .rec.aux.with_kernel = true, .rec.aux.tracepoint = true,
	     .trace = "module=ffff800000200000 start=40c time=900 svc=410 time=1000 el=1 "
		      "context=ffff800000200100 E E E now=1500 sample=ffff800000200208 E "
		      "time=2000 record",
	     .script = ADD_CHAINS " --kallsyms kallsyms",
	     .out = "^;ffff800000200208 ffff800000200108 410;$"),
	CASE("A sample from a hook in the kernel gets the stacks of its call", SAMPLES,
	     .rec.aux.with_kernel = true, .rec.aux.tracepoint = true,
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200100 time=900 E E E "
		      "time=1000 now=1500 sample=ffff800000200208 E time=2000 record",
	     .script = ADD_CHAINS " --kallsyms kallsyms",
	     .out = "^;ffff800000200208 ffff800000200108;$"),
	CASE("A sample behind that of another hook gets no stacks of a later call", SAMPLES,
	     .rec.aux.with_kernel = true, .rec.aux.tracepoint = true,
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200100 time=900 E now=950 "
		      "sample=ffff800000200108 E E time=1000 now=1500 sample=ffff800000200208 "
		      CALL_AGAIN "now=1700 sample=ffff800000200208 time=2000 record",
	     .script = ADD_CHAINS " --kallsyms kallsyms",
	     .out = "^;ffff800000200108;ffff800000200208;"
		    "ffff800000200208 ffff800000200304 ffff80000020010c;$",
	     .err = "1 of 3 samples were not found"),
	CASE("A sample from a hook that was interrupted gets no stacks of a later call", SAMPLES,
	     .rec.aux.with_kernel = true, .rec.aux.tracepoint = true,
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200100 time=900 E E E "
		      "irq=ffff800000200404 time=1000 to=ffff800000200800 E to=ffff800000200404 E "
		      "now=1500 sample=ffff800000200208 " CALL_AGAIN "time=2000 record",
	     .script = ADD_CHAINS " --kallsyms kallsyms",
	     .out = "^;ffff800000200208;$", .err = "1 of 1 samples were not found"),
	CASE("Samples on several CPUs get their own stacks, and stay in order", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 cpu=1 tid=2 start=200 time=1100 E irq=404 "
		      "time=1550 now=1600 sample=404 on=404 E time=1700 record "
		      "cpu=2 tid=3 now=1800 sample=100 cpu=0 tid=1 " RESUMED "record",
	     .script = "--itrace=G -F tid,ip", .out = "^;1 404 208 108;2 404 208;3 100;$"),
	CASE("A sample gets its stacks from a shared sink", SAMPLES, .rec.formatted = true,
	     .trace = INTERRUPTED "now=1500 sample=404 " RESUMED "cpu=1 from=0 record",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";$"),
	CASE("A sample gets its stacks from its thread's trace", SAMPLES, .rec.per_thread = true,
	     .trace = "start=100 time=800 E irq=204 time=900 record cpu=1 start=204 E irq=404 "
		      "time=1000 now=1500 sample=404 " RESUMED "record",
	     .script = ADD_BRANCHES, .out = "^;404" BR(204, 400) ";$"),
	CASE("A sample with added stacks is in order with those of the trace", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 " RESUMED "E time=2100 E record",
	     .script = "--itrace=i5iL -F event,ip",
	     .out = "^;instructions:?[a-zA-Z]*: 400;.*cycles[^;]* 404;.*instructions"),
	CASE("perf report shows the branches that were added to samples", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 record",
	     .command = "\"$PERF\" report -i perf.data --itrace=L --stdio -s addr_from,addr_to",
	     .out = "0x0*104 [^;]*0x0*200"),
	CASE("perf inject writes the branches that were added to samples", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=L -o file && "
			"\"$PERF\" script -i file -F ip,brstack",
	     .out = "^;404" TO_SCAN ";$"),
	CASE("perf inject writes the callers that were added to samples", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=G -o file && "
			"\"$PERF\" script -i file -F ip",
	     .out = "^;404 208 108;$"),
	CASE("perf inject writes the stacks that were added to samples to a pipe", SAMPLES,
	     .trace = INTERRUPTED "now=1500 sample=404 record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=GL -o - | "
			"\"$PERF\" script -i - -F ip,brstack",
	     .out = "^;404 208 108[ ;]0x204/0x400/[^;]*0x104/0x200/"),
	CASE("Stacks for samples are refused without timestamps", .rec.aux.sampler = true,
	     .trace = "start=100 E sample=200 record", .script = ADD_BRANCHES, .refused = true,
	     .err = "--itrace=L: the trace has no timestamps"),
	CASE("Stacks for samples are refused with timestamps in another clock", SAMPLES,
	     .rec.own_clock = true, .trace = INTERRUPTED "sample=404 record",
	     .script = ADD_CHAINS, .refused = true, .err = "--itrace=G: [^;]*kernel's time"),
	CASE("Stacks for samples are refused if the samples have no time", SAMPLES,
	     .rec.per_thread = true, .rec.aux.timeless = true,
	     .trace = INTERRUPTED "sample=404 record",
	     .script = ADD_BRANCHES, .refused = true, .err = "--itrace=L: [^;]*Record with -T"),

	CASE("The trace in a sample is decoded before the sample", AUX_SAMPLES,
	     .trace = "start=100 E irq=204 sample=204 record", .script = "--itrace=i1ie -F ip",
	     .out = "^;100;104;200;204;$", .not_err = "Could"),
	CASE("The trace in a sample is decoded from its first A-sync", AUX_SAMPLES,
	     .trace = "start=400 E=20 start=100 E size=40 sample=999",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;999;$"),
	CASE("A sample that is all padding is no error", AUX_SAMPLES,
	     .trace = "sample=204 byte=70 record", .script = "--itrace=i1ibe -F ip",
	     .out = "^;204;$"),
	CASE("The trace in a sample can be of several threads", AUX_SAMPLES,
	     .trace = "tid=2 start=100 E tid=1 start=200 E sample=400",
	     .script = "--itrace=i2i -F tid,ip", .out = "^;2 104;1 204;1 400;$"),
	CASE("The trace in a sample is its thread's if it has no context IDs", AUX_SAMPLES,
	     .rec.per_thread = true, .trace = "tid=2 cpu=1 start=100 E sample=200",
	     .script = "--itrace=i2i -F tid,cpu,ip", .out = "^;2 .001] 104;2 .001] 200;$"),
	CASE("The trace in a sample has its time if it has no timestamps", AUX_SAMPLES,
	     .trace = "start=100 E now=1500 sample=200", .script = "--itrace=i2i --ns -F time,ip",
	     .out = "^;0.000001500: 104;0.000001500: 200;$"),
	CASE("The trace in a sample is decoded with the mappings of its time", AUX_SAMPLES,
	     .trace = "start=100 E sample=200 anon start=100 E sample=200",
	     .script = "--itrace=i2ie -F ip", .out = "^;104;200;[^;]*Failed to get[^;]*;200;$"),
	CASE("The trace in a sample is dumped", AUX_SAMPLES,
	     .trace = "start=100 E sample=200", .script = "-D",
	     .out = "PERF_RECORD_SAMPLE.*ETE Trace data: size 0x100.*I_ASYNC.*I_ATOM_F1"),
	CASE("perf inject decodes the trace in a sample", AUX_SAMPLES,
	     .trace = "start=100 E sample=200",
	     .command = "\"$PERF\" inject -i perf.data --itrace=i1i -o file && "
			"\"$PERF\" script -i file -F ip",
	     .out = "^;100;104;200;$"),
	CASE("perf inject decodes the trace in a sample to a pipe", AUX_SAMPLES,
	     .trace = "start=100 E sample=200",
	     .command = "\"$PERF\" inject -i perf.data --itrace=i1i -o - | "
			"\"$PERF\" script -i - -F ip",
	     .out = "^;100;104;200;$"),
	CASE("The trace in a sample is decoded from a pipe", AUX_SAMPLES,
	     .trace = "start=100 E sample=200",
	     .command = "\"$PERF\" inject -i perf.data -o - | \"$PERF\" script -i - " INSTRUCTIONS,
	     .out = "^;100;104;200;$"),
	CASE("Trace that is in two samples gives instructions once", AUX_SAMPLES,
	     .trace = "start=100 E sample=998 sample=998 E sample=999", .script = INSTRUCTIONS,
	     .out = "^;100;104;998;998;200;204;999;$"),
	CASE("Trace that is in two samples gives branches once", AUX_SAMPLES,
	     .trace = "start=100 E irq=204 sample=998 start=204 E irq=404 sample=999",
	     .script = "--itrace=b -F ip", .out = "^;0;104;204;998;0;204;404;999;$"),
	CASE("Trace that is like that of another CPU's sample is decoded", AUX_SAMPLES,
	     .trace = "start=100 E sample=998 cpu=1 start=100 E sample=999", .script = INSTRUCTIONS,
	     .out = "^;100;104;998;100;104;999;$"),
	CASE("A sample gets its branches from its own trace", AUX_SAMPLES,
	     .trace = "start=400 E irq=404 start=100 E E irq=404 sample=404 sample=404",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";404" TO_SCAN ";$"),
	CASE("A sample gets no history from its own trace if that goes on", AUX_SAMPLES,
	     .trace = "start=100 E E irq=404 on=404 E sample=404",
	     .script = ADD_BRANCHES, .out = "^;404;$", .err = "1 of 1 samples were not found"),
	CASE("A sample gets no history from its own trace if that was paused", AUX_SAMPLES,
	     .rec.aux.aux_pause = true,
	     .trace = "start=100 E E irq=404 sample=404 sample=404 start=200 E irq=404 sample=404",
	     .script = ADD_BRANCHES, .out = "^;404" TO_SCAN ";404;404" BR(204, 400) ";$",
	     .err = "1 of 3 samples were not found"),
	CASE("A sample gets no history if its trace only grew up to the pause", AUX_SAMPLES,
	     .rec.aux.aux_pause = true, .rec.aux.with_kernel = true,
	     .trace = "module=ffff800000200000 start=100 E E irq=404 el=1 "
		      "context=ffff800000200400 E sample=404 E E sample=404",
	     .script = ADD_BRANCHES " --kallsyms kallsyms", .out = "^;404" TO_SCAN ";404;$"),
	CASE("A sample gets no history from a pause whose sample has no trace", AUX_SAMPLES,
	     .rec.aux.aux_pause = true,
	     .trace = "start=100 E E irq=404 bare=404 sample=404 start=200 E irq=404 sample=404",
	     .script = ADD_BRANCHES, .out = "^;404;404;404" BR(204, 400) ";$"),
	CASE("A sample gets no callers from before its thread was away", AUX_SAMPLES,
	     .trace = "start=100 E irq=204 start=204 E irq=404 sample=404",
	     .script = ADD_CHAINS, .out = "^;404 208;$"),

	CASE("Cached code is not used for another thread's sample without context IDs",
	     AUX_SAMPLES, .rec.per_thread = true,
	     .trace = "tid=2 anon tid=1 start=100 E sample=998 tid=2 start=100 N E sample=999",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;998;[^;]*Failed to get[^;]*;999;$"),
	CASE("Cached code is not used for a guest without context IDs",
	     .rec.per_thread = true, .rec.aux.with_kernel = true,
	     .trace = "module=ffff800000200000 el=1 start=ffff800000200400 E E "
		      "el=2 on=ffff800000200100 E el=1 on=ffff800000200400 E record",
	     .script = "--itrace=i1ie --kallsyms kallsyms -F ip",
	     .out = "ffff800000200104;[^;]*Failed to get[^;]*;$"),

	CASE("Replaced code is decoded as it was in each record",
	     .trace = "load=2" RUN "record load=3 enable" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code is decoded as it was on each CPU",
	     .trace = "load=2 cpu=1" RUN "record load=3 cpu=0 enable" RUN "record "
		      "load=2 cpu=2 enable" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB3 LIB2 LIB2 "$"),
	CASE("Replaced code is decoded as it was in a thread's records that have no time",
	     .rec.per_thread = true, .rec.aux.timeless = true,
	     .trace = "load=2" RUN "record load=3 cpu=1 enable" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code is decoded as it was in a snapshot", .rec.snapshot = true,
	     .trace = "load=2" RUN "record load=3 enable" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code is decoded as it was in a pipe",
	     .trace = "load=2" RUN "record load=3 enable" RUN "record",
	     .command = "\"$PERF\" inject -i perf.data -o - | \"$PERF\" script -i - " WITH_DSO,
	     .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code is the target of a branch",
	     .trace = "load=2 start=300 E to=10000 E record load=3",
	     .script = "--itrace=b -F ip,addr,dso", .out = "=> 10000 [^;]*/lib2[)];"),
	CASE("Replaced code is an error event if the record has trace from either side",
	     .trace = "load=2" RUN "load=3" RUN "on=100 E record",
	     .script = "--itrace=i1ie -F ip", .out = "^;" REPLACED "100;104;$"),
	CASE("Replaced code is an error event if another thread's events have no time",
	     .rec.per_thread = true, .rec.aux.timeless = true,
	     .trace = "load=2" RUN "record tid=2 clone load=3",
	     .script = WITH_DSO, .out = "^;" REPLACED "$"),
	CASE("Replaced code ends at an exec, and not at the mapping after it",
	     .trace = "load=2" RUN "record exec enable load=3" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code of a child leaves that of its parent",
	     .trace = "load=2 tid=2 fork=1 enable" RUN "record load=3 enable" RUN
		      "tid=1" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 LIB2 "$"),
	CASE("Replaced code that was anonymous is not decoded with the file after it",
	     .trace = "rwx" RUN "record load=3",
	     .script = WITH_DSO, .out = "^;[^;]*code 10: Failed to get instruction;$"),
	CASE("A file that is mapped again replaces nothing",
	     .trace = "load=2" RUN "load=2" RUN "record", .script = WITH_DSO,
	     .out = "^;" LIB2 LIB2 "$"),
	CASE("A file in a hole of another replaces nothing",
	     .trace = "elf load=2" RUN "record", .script = WITH_DSO, .out = "^;" LIB2 "$"),
	CASE("A program that its exec maps twice replaces nothing",
	     .trace = "enable exec unaligned=lib2 load=2" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB2 "$"),
	CASE("A jitdump record replaces nothing in anonymous memory",
	     .trace = "rwx jit=2" RUN "record", .script = "--itrace=i1ie -F ip",
	     .out = "^;10000;10004;$"),

	CASE("A thread has the name of its record",
	     .trace = "start=100 E record rename enable start=200 E record",
	     .script = "--itrace=i2i -F comm,ip", .out = "^;traced 104;renamed 204;$"),
	CASE("A thread has the name of its time", .rec.timestamps = true,
	     .trace = "start=100 E time=1000 now=2000 exec on=200 E time=3000 now=4000 record",
	     .script = "--itrace=i2i -F comm,ip", .out = "^;traced 104;renamed 204;$"),
	CASE("A thread has its own code and name after its ID is used again",
	     .trace = "tid=2 load=3 rename tid=1 load=2" RUN "record exit fork=2 enable"
		      RUN "record",
	     .script = "--itrace=i1ie -F comm,ip,dso",
	     .out = "^;(traced [^;]*lib2.;){2}(renamed [^;]*lib3.;){3}$"),
	CASE("A thread is an error event if its ID is used again within the record",
	     .trace = "tid=2 load=3 tid=1 load=2" RUN "exit fork=2" RUN "record",
	     .script = WITH_DSO, .out = "^;" REPLACED "$"),

	CASE("Timestamps place a change within a record", .rec.timestamps = true,
	     .trace = RELOADED "E record", .script = WITH_DSO, .out = "^;" LIB2 LIB3 LIB3 "$"),
	CASE("Timestamps place a change in a thread's trace",
	     .rec.timestamps = true, .rec.per_thread = true,
	     .trace = RELOADED "now=5000 record cpu=1 start=10000 E time=6000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 LIB3 "$"),
	CASE("Timestamps place a change for each source of a shared sink",
	     .rec.timestamps = true, .rec.formatted = true,
	     .trace = "load=2 now=3000 load=3 start=100 E time=4000 on=10000 E time=4100 from=1 "
		      "start=10000 E time=1000 from=0 record",
	     .script = WITH_DSO, .out = ";" LIB2 LIB3 "$"),
	CASE("Timestamps place a change if a tick is not a nanosecond",
	     .rec.timestamps = true, .rec.slow_clock = true,
	     .trace = "load=2 start=10000 E time=400 now=1500 load=3 on=10000 E time=800 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Timestamps place the end of a thread whose ID is used again", .rec.timestamps = true,
	     .trace = "tid=2 load=3 tid=1 load=2" RUN "time=1000 now=2000 exit fork=2 "
		      "on=10000 E time=3000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("Timestamps place a change for perf inject", .rec.timestamps = true,
	     .trace = RELOADED "record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=i1i -o file && "
			"\"$PERF\" script -i file -F ip,dso",
	     .out = "^;" LIB2 LIB3 "$"),
	CASE("Timestamps on either side of another thread's change give an error event",
	     .rec.timestamps = true,
	     .trace = "tid=2 clone tid=1 load=2" RUN "time=1000 E time=2000 E now=3000 tid=2 "
		      "load=3 tid=1 time=4000 to=10000 E time=5000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB2 REPLACED LIB3 "$"),
	CASE("Timestamps do not place a thread's change if the trace stops between them",
	     .rec.timestamps = true,
	     .trace = "load=2 start=100 E time=1000 on=10000 E now=2000 load=3 on=100 E time=3000 "
		      "record",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;" REPLACED "100;104;$"),
	CASE("A new thread is after the changes that precede its fork", .rec.timestamps = true,
	     .trace = "load=2 start=10000 E time=1000 irq=10000 time=2000 now=3000 load=3 "
		      "tid=2 clone on=10000 E time=4000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB3 "$"),
	CASE("A new thread is after those changes without timestamps too",
	     .trace = "load=2 load=3 tid=2 clone" RUN "record",
	     .script = WITH_DSO, .out = "^;" LIB3 "$"),
	CASE("A new thread can be on either side of a change that follows its fork",
	     .rec.timestamps = true,
	     .trace = "load=2 start=10000 E time=1000 irq=10000 time=2000 now=3000 tid=2 clone "
		      "tid=1 load=3 tid=2 on=10000 E time=4000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 REPLACED "$"),
	CASE("Timestamps in another clock place no change",
	     .rec.timestamps = true, .rec.own_clock = true,
	     .trace = RELOADED "record", .script = WITH_DSO, .out = "^;(" REPLACED ")+$"),

	CASE("Kernel text is decoded as it was before and after each patch",
	     .rec.timestamps = true, .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "start=ffff800000200400 E time=1000 on=ffff800000200100 E "
		      "now=1500 patch time=2000 on=ffff800000200400 E time=3000 "
		      "on=ffff800000200100 E now=3500 unpatch time=4000 "
		      "on=ffff800000200400 E time=5000 now=6000 patch record",
	     .script = KERNEL_IPS,
	     .out = "^;" K(200400) K(200404) K(200408) K(200100) K(200104) K(200400)
		    K(200100) K(200104) K(200400) K(200404) K(200408) "$"),
	CASE("Kernel text that is patched as it runs is an error event",
	     .rec.timestamps = true, .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "start=ffff800000200400 E time=1000 E now=1500 patch time=2000 "
		      "to=ffff800000200400 E time=3000 record",
	     .script = KERNEL_IPS,
	     .out = "^;" K(200400) K(200404) K(200408) REPLACED K(200400) "$"),
	CASE("Kernel text that is freed and used again has the code and names of its time",
	     .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "alloc=2 start=ffff800000300000 E record free alloc=3 "
		      "enable start=ffff800000300000 E record free",
	     .script = KERNEL_IPS ",sym",
	     .out = "^;([0-9a-f]* first;){2}([0-9a-f]* second;){3}$"),
	CASE("New kernel text that no event supplied is an error event",
	     .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "reserve start=ffff800000300000 E record",
	     .script = KERNEL_IPS,
	     .out = "ip 0xffff800000300000 [^;]*Failed to get instruction", .not_out = K(300004)),
	CASE("New kernel text is decoded as far as events supplied it",
	     .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "reserve nop start=ffff800000300000 E record",
	     .script = KERNEL_IPS,
	     .out = "^;" K(300000) "[^;]*ip 0xffff800000300004 [^;]*Failed to get[^;]*;$"),
	CASE("Kernel text from before the recording is decoded until it is freed",
	     .rec.aux.with_kernel = true,
	     .trace = "module=ffff8000002ffc00 el=1 start=ffff800000300000 E record free alloc=2 "
		      "enable start=ffff800000300000 E record",
	     .script = KERNEL_IPS,
	     .out = "^;" K(300000) K(300004) K(300008) K(300000) K(300004) "$"),
	CASE("Kernel text from before the recording that is replaced in a record is an error event",
	     .rec.aux.with_kernel = true,
	     .trace = "module=ffff8000002ffc00 el=1 start=ffff800000300000 E free alloc=2 record",
	     .script = KERNEL_IPS, .out = "^;" REPLACED "$"),
	CASE("Kernel text is decoded as it was by perf inject", .rec.aux.with_kernel = true,
	     .trace = IN_KERNEL "alloc=2 start=ffff800000300000 E record free alloc=3 "
		      "enable start=ffff800000300000 E record",
	     .command = "\"$PERF\" inject -i perf.data --kallsyms kallsyms --itrace=i1i -o file && "
			"\"$PERF\" script -i file --kallsyms kallsyms -F ip",
	     .out = "^;" K(300000) K(300004) K(300000) K(300004) K(300008) "$"),

	CASE("A sample with added stacks has the name and mappings of its time", SAMPLES,
	     .trace = "load=2 start=10000 E time=900 irq=10000 time=1000 now=1500 sample=10000 "
		      "now=2000 exec load=3 record",
	     .script = "--itrace=L -F comm,ip,dso,brstack",
	     .out = "^;traced 10000 [^;]*/lib2[)] 0x10004 ?[(][^;]*/lib2[)]/", .not_out = "lib3"),

	CASE("The trace in a sample is an error event if its code was replaced since the last",
	     AUX_SAMPLES,
	     .trace = "load=2" RUN "sample=997" RUN "load=3 sample=998" RUN "sample=999",
	     .script = "--itrace=i1ie -F ip",
	     .out = "^;10000;10004;997;" REPLACED "998;10000;10004;10008;999;$"),

	CASE("An exec is placed at the system call that does not return", UNTIMED,
	     .trace = "enable exec load=2 start=10000 E svc=10000 on=10000 E svc=10000 exec load=3 "
		      "on=10004 E svc=10000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 LIB2 "10004 [^;]*/lib3[)];10008 [^;]*/lib3[)];$"),
	CASE("An exec is placed if the thread sleeps in it", UNTIMED,
	     .trace = "enable load=2 exec start=10000 E svc=10000 exec record cpu=1 enable load=3 "
		      "start=10008 E svc=10000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 "10008 [^;]*/lib3[)];$"),
	CASE("An exec is placed for the name of the thread", UNTIMED,
	     .trace = "enable exec=one start=100 E svc=200 exec=two on=300 E svc=304 record",
	     .script = "--itrace=i1i -F comm,ip", .out = "^;one 100;one 104;two 300;$"),
	CASE("An exec that may be at two system calls is an error event between them", UNTIMED,
	     .trace = "enable exec load=2 start=10000 E svc=10000 on=10004 E svc=10000 exec load=3 "
		      "on=10008 E svc=10000 record",
	     .script = WITH_DSO, .out = "^;" LIB2 REPLACED "10008 [^;]*/lib3[)];$"),
	CASE("An exec that may be in a gap is not placed", UNTIMED,
	     .trace = "load=2 enable start=100 E irq=200 exec load=3 byte=0 byte=5 start=10000 E "
		      "svc=10000 on=10008 E svc=10000 record",
	     .script = "--itrace=i1ie -F ip", .out = REPLACED "10008;$", .not_out = ";10000;"),

	CASE("Code from a jitdump in another clock is decoded",
	     .trace = "rwx jit=2-undated" RUN "record", .script = "--itrace=i1ie -F ip",
	     .out = "^;10000;10004;$"),
	CASE("Code from a jitdump in another clock is an error event if it is replaced",
	     .trace = "rwx jit=2-undated jit=3-undated enable" RUN "record",
	     .script = WITH_DSO, .out = "^;" REPLACED "$"),
	CASE("Code from a jitdump is injected if its clock is not that of the recording",
	     .trace = "rwx jitdump" RUN "record",
	     .command = "\"$PERF\" inject --jit -i perf.data -o file && "
			"\"$PERF\" script -i file --itrace=i1ie -F ip,sym",
	     .out = "^;10000 loop;10004 loop;$"),

	CASE("Replaced code keeps its mapping through perf inject if the trace has its own clock",
	     .rec.timestamps = true, .rec.own_clock = true,
	     .trace = "load=2" RUN "time=1 record load=3 enable" RUN "time=2 record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=i1i -o file && "
			"\"$PERF\" script -i file -F ip,dso",
	     .out = "^;" LIB2 LIB3 "$"),
	CASE("Replaced code makes perf inject warn if the samples have no time", UNTIMED,
	     .trace = "load=2" RUN "record load=3 enable" RUN "record",
	     .command = "\"$PERF\" inject -i perf.data --itrace=i1i -o file",
	     .err = "the samples have no time"),

	CASE("Lost events are an error event at their time", .rec.timestamps = true,
	     .trace = "start=100 time=1000 E irq=200 time=1100 now=1500 cpu=2 dropped=3 cpu=0 "
		      "on=400 time=2000 E record",
	     .script = "--itrace=i1ie -F ip",
	     .out = "^;100;104;[^;]*time 0.000001500 cpu 2 [^;]*code 14: Lost events[^;]*"
		    ";400;404;408;$"),
	CASE("Lost events are reported before trace that has no time",
	     .trace = "start=100 E record dropped=1",
	     .script = "--itrace=i1ie -F ip", .out = "^;[^;]*Lost events[^;]*;100;104;$"),
	CASE("Lost events can be hidden",
	     .trace = "start=100 E record dropped=1",
	     .script = "--itrace=i1ie-l -F ip", .out = "^;100;104;$"),
	CASE("Lost events that were all samples are no error", SAMPLES,
	     .trace = "start=100 time=1000 E record dropped=2 dropped=3 dropped_samples=5",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;$"),
	CASE("Lost events that were not all samples are errors", SAMPLES,
	     .trace = "start=100 time=1000 E record dropped=2 dropped=3 dropped_samples=4",
	     .script = ERRORS, .out = "^(;[^;]*Lost events[^;]*){2};$"),
	CASE("Lost events at the very end are an error", .rec.timestamps = true,
	     .trace = "start=100 time=1000 E record dropped_side_band=3",
	     .script = "--itrace=i1ie -F ip", .out = "^;[^;]*Lost events[^;]*;100;104;$"),
	CASE("Lost events that are counted at the end too are one error", .rec.timestamps = true,
	     .trace = "start=100 time=1000 E record dropped=3 dropped_side_band=3",
	     .script = ERRORS, .out = "^;[^;]*Lost events[^;]*;$"),
	CASE("Lost events at the very end that are samples are no error", SAMPLES,
	     .trace = "start=100 time=1000 E record dropped_samples=5",
	     .script = "--itrace=i1ie -F ip", .out = "^;100;104;$"),

	CASE("A pipe is decoded",
	     .trace = "start=400 E partial save cpu=1 start=100 E record",
	     .command = "\"$PERF\" inject -i perf.data -o - | "
			"\"$PERF\" script -i - --itrace=i1ie -F ip",
	     .out = "^;400;404;408;[^;]*PARTIAL.;100;104;$"),
	CASE("A pipe is decoded by perf inject",
	     .rec.formatted = true, .trace = "start=400 E record",
	     .command = "\"$PERF\" inject -i perf.data -o - | "
			"\"$PERF\" inject --itrace=i1i -i - -o file && "
			"\"$PERF\" script -i file -F ip",
	     .out = "^;400;404;408;$"),
	/* The reader has taken some of the pipe, and set its handler, when cat ends. */
	CASE("A pipe is decoded after the interrupt that ends its writer",
	     .trace = "start=400 E=200000 record",
	     .command = "\"$PERF\" inject -i perf.data -o - >piped && "
			"{ cat piped; kill -INT $(cat pid); } | "
			"sh -c 'echo $$ >pid; exec \"$PERF\" script -i - --itrace=i300000i -F ip'",
	     .out = "^;408;408;$"),
	CASE("A pipe is decoded up to where it is cut off",
	     .trace = "start=400 E=55 record",
	     .command = "\"$PERF\" inject -i perf.data -o - | head -c -48 | "
			"\"$PERF\" script -i - --itrace=i3ie -F ip",
	     .out = "^(;408){7};[^;]*not in the file;$", .err = "cut off"),
	CASE("A pipe can be made into a file",
	     .trace = "start=400 E record",
	     .command = "\"$PERF\" inject -i perf.data -o - | \"$PERF\" inject -i - -o file && "
			"\"$PERF\" script -i file " INSTRUCTIONS,
	     .out = "^;400;404;408;$"),
	CASE("Formatted trace without trace IDs is refused",
	     .rec.formatted = true, .rec.no_trace_ids = true, .trace = "cpu=1 start=400 E record",
	     .script = INSTRUCTIONS, .refused = true, .err = "no trace IDs"),
	CASE("Trace without its event is refused",
	     .rec.aux.other_pmu = true, .trace = "start=400 E record",
	     .script = "--itrace=b", .refused = true, .err = "no event that the trace belongs to"),
	CASE("An event that is larger than the file is refused",
	     .trace = "start=400 E record oversized",
	     .script = "--no-itrace", .refused = true, .err = "the event is damaged or cut off"),
	CASE("An event that is larger than the file is named when the decoder looks ahead",
	     .trace = "start=400 E record oversized",
	     .script = "--itrace=b", .refused = true, .err = "the event is damaged or cut off"),
	CASE("A process's mapping of a module is ignored",
	     .trace = "module=ffff800000000000 map_module start=400 E record",
	     .script = "--itrace=i1i -F ip --kallsyms kallsyms", .out = "^;400;404;408;$",
	     .err = "Ignoring a process's mapping"),
	CASE("A stat round without counts is refused",
	     .trace = "stat_round start=400 E record",
	     .script = "--itrace=b", .refused = true, .err = "stat round comes before"),
	{ .name = NULL, }
};

struct test_suite suite__cs_etm_decode = {
	.desc = "CoreSight decoding",
	.test_cases = tests__cs_etm_decode,
};
