// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: live-code STAGE...
 *
 * Change the code that is at some address, again and again, and run it on every
 * CPU after each change. The stages of user space run in a process for each CPU,
 * all at once. Those of the kernel follow, one at a time. Each stage fails
 * unless the change took effect.
 */
#include <dlfcn.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/filter.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define ROUNDS		4
#define TURNS		50
#define TRACEFS		"/sys/kernel/tracing/"
#define FUNCTION	"__arm64_sys_getppid"

#define A64_NOP		0xd503201f
#define A64_RET		0xd65f03c0
#define A64_B(n)	(0x14000000 | (n))
#define A64_MOV_X0(n)	(0xd2800000 | (n) << 5)

typedef unsigned long work_fn(unsigned long turns);

static int nr_cpus;
static work_fn *work;

static void must(bool done, const char *what)
{
	if (!done)
		err(1, "%s", what);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % nr_cpus, &set);
	must(!sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

/* This ends on another CPU than it began on, where the next change is then made. */
static void on_each_cpu(void (*function)(void))
{
	int first = sched_getcpu();

	for (int i = 0; i < nr_cpus; i++) {
		move_to(first + i);
		function();
	}
}

static void reap(void)
{
	int status;

	must(wait(&status) > 0, "wait");
	if (status)
		errx(1, "a child failed");
}

static bool in_child(void)
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	return !pid;
}

static void call_work(void)
{
	work(TURNS);
}

static const char *library(int round)
{
	return round % 2 ? "/usr/local/bin/live-code-2.so" : "/usr/local/bin/live-code-1.so";
}

static void *open_library(int round)
{
	void *handle = dlopen(library(round), RTLD_NOW);

	work = handle ? dlsym(handle, "work") : NULL;
	if (!work)
		errx(1, "%s", dlerror());
	return handle;
}

static void *worker(void *unused)
{
	on_each_cpu(call_work);
	return unused;
}

/* Another thread runs each library, beside the one that loaded it. */
static void stage_dlclose(void)
{
	work_fn *first = NULL;

	for (int round = 0; round < ROUNDS; round++) {
		void *handle = open_library(round);
		pthread_t thread;

		first = first ?: work;
		if (work != first)
			errx(1, "a library did not take the address of the last");
		must(!pthread_create(&thread, NULL, worker, NULL), "pthread_create");
		worker(NULL);
		pthread_join(thread, NULL);
		dlclose(handle);
	}
}

/* The child keeps one library while its parent has the other at that address. */
static void stage_fork(void)
{
	void *handle = open_library(0);
	int go[2];
	char byte;

	must(!pipe(go), "pipe");
	if (in_child()) {
		must(read(go[0], &byte, 1) == 1, "read");
		on_each_cpu(call_work);
		_exit(0);
	}
	dlclose(handle);
	handle = open_library(1);
	must(write(go[1], "", 1) == 1, "write");
	on_each_cpu(call_work);
	reap();
	dlclose(handle);
}

static void stage_mremap(void)
{
	void *handle = open_library(0);
	char *place = NULL;
	size_t offset, size;
	Dl_info info;

	must(dladdr(work, &info), "dladdr");
	offset = (char *)work - (char *)info.dli_fbase;
	size = offset + getpagesize();
	dlclose(handle);

	for (int round = 0; round < ROUNDS; round++) {
		int fd = open(library(round), O_RDONLY);
		char *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

		must(code != MAP_FAILED, "mmap");
		close(fd);
		if (place)
			code = mremap(code, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
		place = code;
		must(place != MAP_FAILED, "mremap");
		work = (work_fn *)(place + offset);
		on_each_cpu(call_work);
	}
}

static void read_clock(void)
{
	struct timespec time;

	must(!clock_gettime(CLOCK_MONOTONIC, &time), "clock_gettime");
}

static void stage_vdso(void)
{
	on_each_cpu(read_clock);
}

static uint64_t counter(void)
{
	uint64_t ticks;

	asm volatile("isb\n\tmrs %0, cntvct_el0\n\tisb" : "=r" (ticks));
	return ticks;
}

/* The format is in tools/perf/Documentation/jitdump-specification.txt. */
static void stage_jit(void)
{
	struct {
		uint32_t magic, version, size, machine, pad, pid;
		uint64_t time, times_are_ticks;
	} header = { 0x4a695444, 1, sizeof(header), EM_AARCH64, 0, getpid(), counter(), 1 };
	struct {
		uint32_t id, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, length, index;
		char name[8];
		uint32_t code[ROUNDS + 4];
	} load = { .size = sizeof(load), .pid = getpid(), .tid = getpid(), .name = "jitted" };
	char *code = mmap(NULL, sizeof(load.code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];
	int fd;

	sprintf(name, "jit-%d.dump", getpid());
	fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
	must(code != MAP_FAILED && write(fd, &header, sizeof(header)) == sizeof(header), name);
	must(mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED,
	     name);
	load.vma = (uintptr_t)code;
	load.address = load.vma;
	load.length = sizeof(load.code);
	work = (work_fn *)code;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(load.code); i++)
			load.code[i] = A64_NOP;
		load.code[round] = A64_B(2);
		load.code[ROUNDS + 2] = A64_MOV_X0(round);
		load.code[ROUNDS + 3] = A64_RET;
		memcpy(code, load.code, sizeof(load.code));
		__builtin___clear_cache(code, code + sizeof(load.code));

		load.index = round;
		load.time = counter();
		must(write(fd, &load, sizeof(load)) == sizeof(load), name);
		if (work(0) != round)
			errx(1, "the old code ran");
		on_each_cpu(call_work);
	}
}

/* Without randomization, that program takes the addresses of this one. */
static void stage_exec(void)
{
	if (in_child()) {
		on_each_cpu(read_clock);
		execl("/usr/bin/true", "true", NULL);
		err(1, "true");
	}
	reap();
}

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_APPEND);

	must(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text), path);
	close(fd);
}

/* How many entries ftrace's buffer has for this CPU. */
static long ftrace_count(void)
{
	char path[64];
	long count;
	FILE *file;

	sprintf(path, TRACEFS "per_cpu/cpu%d/stats", sched_getcpu());
	file = fopen(path, "r");
	must(file && fscanf(file, "entries: %ld", &count) == 1, path);
	fclose(file);
	return count;
}

/* Nothing else in the guest runs this function, or passes that tracepoint. */
static void call_kernel(void)
{
	syscall(SYS_getppid);
	prctl(INT_MAX, 0, 0, 0, 0);
}

static void switch_and_call(const char *path, const char *text, long wanted)
{
	long before;

	put(path, text);
	before = ftrace_count();
	call_kernel();
	if (ftrace_count() - before != wanted)
		errx(1, "writing %s to %s had no effect", text, path);
	on_each_cpu(call_kernel);
}

static void toggle(const char *path, const char *on, const char *off)
{
	on_each_cpu(call_kernel);
	for (int round = 0; round < ROUNDS / 2; round++) {
		switch_and_call(path, on, 1);
		switch_and_call(path, off, 0);
	}
}

static void stage_static_key(void)
{
	toggle(TRACEFS "events/task/task_prctl_unknown/enable", "1", "0");
}

/* It takes long to choose a function, so the caller has put FUNCTION in set_ftrace_filter. */
static void stage_ftrace(void)
{
	toggle(TRACEFS "current_tracer", "function", "nop");
}

static void stage_kprobe(void)
{
	put(TRACEFS "kprobe_events", "p:live_code " FUNCTION);
	toggle(TRACEFS "events/kprobes/live_code/enable", "1", "0");
	put(TRACEFS "kprobe_events", "-:live_code");
}

/* The caller has unloaded these, and linked to their files. They take turns at one address. */
static void stage_module(void)
{
	static const char * const modules[] = { "etm4x_cfg_kunit", "coresight_trbe_kunit" };

	for (int round = 0; round < 2; round++) {
		int fd = open(modules[round], O_RDONLY);

		move_to(sched_getcpu() + 1);
		must(fd >= 0 && !syscall(SYS_finit_module, fd, "", 0), modules[round]);
		move_to(sched_getcpu() + 1);
		must(!syscall(SYS_delete_module, modules[round], 0), modules[round]);
		close(fd);
	}
}

/* The modules of KUnit tests that are loaded run their code again. */
static void stage_rerun(void)
{
	const char *pattern = "/sys/kernel/debug/kunit/*/run";
	glob_t found;

	must(!glob(pattern, 0, NULL, &found), pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		put(found.gl_pathv[i], "1");
	globfree(&found);
}

/* A module that was there before the recording goes, and then its neighbour runs. */
static void stage_unload(void)
{
	const char *path = "/sys/bus/coresight/devices/trbe0/align";
	int fd = open(path, O_RDONLY);
	char byte;

	must(!syscall(SYS_delete_module, "etm4x_cfg_kunit", 0), "etm4x_cfg_kunit");
	must(read(fd, &byte, 1) == 1, path);
	close(fd);
}

static int bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	int fd = syscall(SYS_bpf, cmd, attr, sizeof(*attr));

	must(fd >= 0, "bpf");
	memset(attr, 0, sizeof(*attr));
	return fd;
}

static int sockets[2];
static ssize_t bytes_let_through;

static void send_packet(void)
{
	char packet[16] = "";

	must(write(sockets[0], packet, sizeof(packet)) == sizeof(packet), "write");
	if (read(sockets[1], packet, sizeof(packet)) != bytes_let_through)
		errx(1, "the socket's filter did not run");
}

/* A program that returns @value, with a branch whose place depends on that. */
static void describe_program(union bpf_attr *attr, int value)
{
	static struct bpf_insn insns[ROUNDS + 6];
	const size_t nr = ARRAY_SIZE(insns);

	for (size_t i = 0; i < nr; i++)
		insns[i] = (struct bpf_insn) { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = value };
	insns[0] = (struct bpf_insn) {
		.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_smp_processor_id,
	};
	insns[1] = (struct bpf_insn) {
		.code = BPF_JMP | BPF_JEQ | BPF_K, .imm = 1, .off = 1 + value,
	};
	insns[nr - 1] = (struct bpf_insn) { .code = BPF_JMP | BPF_EXIT };

	attr->insns = (uintptr_t)insns;
	attr->insn_cnt = nr;
	attr->license = (uintptr_t)"GPL";
}

/* A socket's filter is replaced, and a trampoline is attached to each. A classic one comes last. */
static void stage_bpf(void)
{
	/* A trampoline needs the BTF of its target: int f(void), which is type 3. */
	struct {
		struct btf_header header;
		uint32_t types[10];
		char names[4];
	} btf = {
		{
			.magic = BTF_MAGIC, .version = BTF_VERSION, .hdr_len = sizeof(btf.header),
			.type_len = sizeof(btf.types),
			.str_off = sizeof(btf.types), .str_len = sizeof(btf.names),
		},
		{
			1, BTF_KIND_INT << 24, sizeof(int), 32,
			0, BTF_KIND_FUNC_PROTO << 24, 1,
			1, BTF_KIND_FUNC << 24, 2,
		},
		"\0f",
	};
	struct bpf_func_info function = { .type_id = 3 };
	struct sock_filter classic = BPF_STMT(BPF_RET | BPF_K, 7);
	struct sock_fprog program = { 1, &classic };
	static union bpf_attr attr;
	int types;

	must(!socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets), "socketpair");
	attr.btf = (uintptr_t)&btf;
	attr.btf_size = sizeof(btf);
	types = bpf(BPF_BTF_LOAD, &attr);

	for (int round = 1; round <= ROUNDS; round++) {
		int filter, fentry, link;

		describe_program(&attr, round);
		attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
		attr.prog_btf_fd = types;
		attr.func_info = (uintptr_t)&function;
		attr.func_info_cnt = 1;
		attr.func_info_rec_size = sizeof(function);
		filter = bpf(BPF_PROG_LOAD, &attr);
		must(!setsockopt(sockets[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof(filter)),
		     "SO_ATTACH_BPF");
		bytes_let_through = round;
		on_each_cpu(send_packet);

		describe_program(&attr, 0);
		attr.prog_type = BPF_PROG_TYPE_TRACING;
		attr.expected_attach_type = BPF_TRACE_FENTRY;
		attr.attach_prog_fd = filter;
		attr.attach_btf_id = function.type_id;
		fentry = bpf(BPF_PROG_LOAD, &attr);
		attr.raw_tracepoint.prog_fd = fentry;
		link = bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
		on_each_cpu(send_packet);

		close(link);
		close(fentry);
		on_each_cpu(send_packet);
		close(filter);
	}

	must(!setsockopt(sockets[1], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)),
	     "SO_ATTACH_FILTER");
	bytes_let_through = classic.k;
	on_each_cpu(send_packet);
}

/* For a probe that was there before the recording. */
static void stage_call(void)
{
	on_each_cpu(call_kernel);
}

static const struct stage {
	const char *name;
	void (*run)(void);
	bool kernel;
} stages[] = {
	{ "dlclose", stage_dlclose, false },
	{ "fork", stage_fork, false },
	{ "mremap", stage_mremap, false },
	{ "vdso", stage_vdso, false },
	{ "jit", stage_jit, false },
	{ "exec", stage_exec, false },
	{ "call", stage_call, true },
	{ "static-key", stage_static_key, true },
	{ "module", stage_module, true },
	{ "rerun", stage_rerun, true },
	{ "unload", stage_unload, true },
	{ "ftrace", stage_ftrace, true },
	{ "kprobe", stage_kprobe, true },
	{ "bpf", stage_bpf, true },
};

static const struct stage *find_stage(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		if (!strcmp(stages[i].name, name))
			return &stages[i];
	}
	errx(2, "there is no stage '%s'", name);
}

static void run_stages(char **names, bool kernel)
{
	for (; *names; names++) {
		if (find_stage(*names)->kernel == kernel)
			find_stage(*names)->run();
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: live-code STAGE...");
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		if (in_child()) {
			move_to(cpu);
			run_stages(argv + 1, false);
			return 0;
		}
	}
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		reap();

	run_stages(argv + 1, true);
	return 0;
}
