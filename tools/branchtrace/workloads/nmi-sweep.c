// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: nmi-sweep STRIDE TRANSITION[:ACTION]...
 *
 * Land an NMI on every STRIDE-th instruction of each transition of a TRBE
 * session, and check the session each time. The NMI is the overflow of a sibling
 * event that throttles, pauses, resumes or samples the session; without an ACTION,
 * each of the four gets a sweep. This needs its plugin, pseudo-NMIs and icount.
 */
#include <inttypes.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "decode.h"
#include "nmi-sweep.h"
#include "session.h"
#include "util.h"
#include "verify.h"
#include "workload.h"

#define MAX_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_PERCENT	"/proc/sys/kernel/perf_cpu_time_max_percent"
#define CPU		"/sys/devices/system/cpu/cpu%d"

/* Periods of the timer sibling, in nanoseconds */
#define SOON		10000
#define NEVER		(1ULL << 50)

/* How much of a long record is decoded; the steps of a point take less. */
#define RECORD_HEAD	640

enum nmi_action { THROTTLE, PAUSE, RESUME, SAMPLE, NR_ACTIONS };
static const char * const action_names[] = { "throttle", "pause", "resume", "sample" };

#define SAMPLE_SIZE 1000

/* With or without the trace, the size divides a page, so no sample wraps. */
struct nmi_sample {
	struct perf_event_header header;
	uint64_t ip;
	/* Only for SAMPLE */
	uint64_t size;
	uint8_t trace[SAMPLE_SIZE];
};

struct reply {
	uint64_t state, point, taken_at, instructions, units;
};

struct sweep {
	const struct transition *transition;
	enum nmi_action action;
	uint64_t landmark;
	struct session session;
	int timer;
	struct perf_event_mmap_page *samples;
	/* What the session ought to be */
	bool enabled, paused, throttled;
	/* The number of the last step that was traced */
	uint32_t last_step;
};

struct transition {
	const char *name;
	/* The kernel function that is swept, and one that it calls when it does its work */
	const char *function, *landmark;
	/* Bring about a call of the function, and note what that does to the session. */
	void (*cause)(struct sweep *sw);
	struct session_options options;
	bool from_disabled, from_paused, from_running;
	/* The perf core drops a pause or a resume that interrupts another. */
	bool nested;
	/* The group has a timer, and the first sample of any event throttles it. */
	bool timer;
	/* The event stops anyway, so a throttle need not leave a PARTIAL record. */
	bool stops;
	/* The transition can end a record with a loss flag by itself. */
	bool flags;
};

/* What the parent reports of a sweep, even if that fails */
static struct progress {
	uint64_t point;
	unsigned int points, exact, acted, traced, length;
} *progress;

static unsigned int stride;

static struct reply plugin(uint64_t command, uint64_t a, uint64_t b, uint64_t c)
{
	register uint64_t x0 asm("x0") = command, x1 asm("x1") = a;
	register uint64_t x2 asm("x2") = b, x3 asm("x3") = c, x4 asm("x4");

	asm volatile(".inst %5" : "+r" (x0), "+r" (x1), "+r" (x2), "+r" (x3), "=r" (x4)
		     : "n" (NMI_SWEEP_CALL) : "memory");
	return (struct reply){ x0, x1, x2, x3, x4 };
}

static void arm(const struct sweep *sw)
{
	plugin(NMI_SWEEP_ARM, sw->landmark, 0, 0);
}

static bool waiting(void)
{
	return plugin(NMI_SWEEP_POLL, 0, 0, 0).state == NMI_SWEEP_WAITING;
}

struct symbol {
	uint64_t address;
	char name[64];
};

static struct symbol *symbols;
static size_t nr_symbols;

static void read_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	struct symbol symbol;

	while (file && fscanf(file, "%" SCNx64 " %*c %63s%*[^\n]", &symbol.address,
			      symbol.name) == 2) {
		symbols = grow(symbols, nr_symbols, sizeof(symbol));
		symbols[nr_symbols++] = symbol;
	}
	if (!nr_symbols)
		fail("cannot read /proc/kallsyms");
	fclose(file);
}

static uint64_t address_of(const char *name)
{
	for (size_t i = 0; i < nr_symbols; i++) {
		if (!strcmp(symbols[i].name, name))
			return symbols[i].address;
	}
	fail("the kernel has no function %s", name);
}

static struct symbol symbol_at(uint64_t address)
{
	struct symbol best = { .name = "" };

	for (size_t i = 0; i < nr_symbols; i++) {
		if (symbols[i].address <= address && symbols[i].address > best.address)
			best = symbols[i];
	}
	return best;
}

static void control(int fd, unsigned long request, const void *argument)
{
	if (ioctl(fd, request, argument))
		fail("ioctl %#lx: %m", request);
}

static void set_period(int fd, uint64_t period)
{
	control(fd, PERF_EVENT_IOC_PERIOD, &period);
}

/* Two system calls have siblings on them; see open_group(). */
static void set_paused(struct sweep *sw, bool paused)
{
	syscall(paused ? __NR_getpgid : __NR_getppid, 0);
	sw->paused = paused;
}

static void enable(struct sweep *sw)
{
	arm(sw);
	session_enable(&sw->session);
	sw->enabled = true;
}

static void disable(struct sweep *sw)
{
	arm(sw);
	control(sw->session.fd, PERF_EVENT_IOC_DISABLE, NULL);
	sw->enabled = false;
}

/* Make trace that is not the workload's until the TRBE interrupts. */
static void interrupt(struct sweep *sw)
{
	arm(sw);
	for (int i = 0; i < 10000 && waiting(); i++) {
		/* Each indirect branch has a new target, and so costs an address. */
		asm volatile(".rept 16; adr x0, 1f; br x0; .skip 512; 1: ; .endr" : : : "x0");
	}
}

static void pause_event(struct sweep *sw)
{
	arm(sw);
	set_paused(sw, true);
}

static void resume_event(struct sweep *sw)
{
	arm(sw);
	set_paused(sw, false);
}

static void update_filter(struct sweep *sw)
{
	arm(sw);
	control(sw->session.fd, PERF_EVENT_IOC_SET_FILTER, "");
}

static void throttle(struct sweep *sw)
{
	arm(sw);
	set_period(sw->timer, SOON);
	for (int i = 0; i < 100 * SOON && waiting(); i++)
		;
	sw->throttled = true;
}

/* A new period unthrottles the group, unless the tick happens to do so first. */
static void unthrottle(struct sweep *sw)
{
	unsigned int throttles = sw->session.nr_throttles;

	arm(sw);
	set_period(sw->timer, SOON);
	for (int i = 0; sw->session.nr_throttles == throttles; i++) {
		if (i > 100 * SOON)
			fail("the timer does not throttle the group");
		session_read(&sw->session);
	}
	set_period(sw->timer, NEVER);
}

/* The governor does not choose the power-down for every sleep. */
static void power_down(struct sweep *sw)
{
	arm(sw);
	for (int i = 0; i < 100 && waiting(); i++)
		usleep(300);
}

static int hotplug_state(const char *name)
{
	FILE *file = fopen("/sys/devices/system/cpu/hotplug/states", "r");
	char found[64];
	int state;

	while (file && fscanf(file, "%d: %63[^\n]", &state, found) == 2) {
		if (!strcmp(found, name)) {
			fclose(file);
			return state;
		}
	}
	fail("there is no hotplug state %s", name);
}

/*
 * Take the CPU down as far as perf's own step, which is told to fail. That runs
 * the TRBE's callbacks, and leaves the event in place to be checked.
 */
static void unplug(struct sweep *sw)
{
	static int state;
	int cpu = sw->session.cpu;

	state = state ?: hotplug_state("perf:online");
	move_to_cpu(trbe_cpu(0));
	if (!write_number(state, CPU "/hotplug/fail", cpu))
		fail("cannot make a hotplug step fail");
	arm(sw);
	if (write_number(0, CPU "/online", cpu))
		fail("CPU %d went offline", cpu);
	move_to_cpu(cpu);

	/* An event that was throttled all along had no record to truncate. */
	session_read(&sw->session);
	sw->enabled = !session_count(&sw->session, PERF_AUX_FLAG_TRUNCATED);
}

static const struct transition transitions[] = {
	{ "enable", "etm_event_add", "etm4_enable",
	  .cause = enable, .from_disabled = true },
	{ "disable", "etm_event_del", "arm_trbe_disable",
	  .cause = disable, .stops = true },
	{ "handler", "arm_trbe_irq_handler", "perf_aux_output_begin",
	  .cause = interrupt, .options.watermark = 4096, .from_running = true },
	{ "pause", "etm_event_stop", "etm4_pause_perf",
	  .cause = pause_event, .from_running = true, .nested = true },
	{ "resume", "etm_event_start", "etm4_resume_perf",
	  .cause = resume_event, .from_paused = true, .nested = true },
	{ "filter", "__perf_event_stop", "etm4_enable",
	  .cause = update_filter, .stops = true },
	{ "throttle", "etm_event_stop", "arm_trbe_disable",
	  .cause = throttle, .timer = true, .flags = true },
	{ "unthrottle", "etm_event_start", "etm4_enable",
	  .cause = unthrottle, .timer = true, .flags = true },
	{ "power-down", "psci_enter_idle_state", "etm4_cpu_restore",
	  .cause = power_down, .options.per_cpu = true },
	{ "kernel-power-down", "psci_enter_idle_state", "etm4_cpu_restore",
	  .cause = power_down, .options = { .per_cpu = true, .kernel = true }, .flags = true },
	{ "hotplug", "arm_trbe_cpu_teardown", "perf_aux_output_end",
	  .cause = unplug, .options = { .per_cpu = true, .nth_cpu = 1 }, .stops = true,
	  .flags = true },
};

static int add_sibling(struct sweep *sw, struct perf_event_attr attr)
{
	int fd = session_add_event(&sw->session, attr);

	if (fd < 0)
		fail("cannot open a sibling of type %u: %m", attr.type);
	return fd;
}

static void act_on_syscall(struct sweep *sw, enum nmi_action action, int nr)
{
	int fd = add_sibling(sw, (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = read_number(10, "/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"),
		.sample_period = 1,
		.aux_pause = action == PAUSE,
		.aux_resume = action == RESUME,
	});
	char filter[32];

	snprintf(filter, sizeof(filter), "id == %d", nr);
	control(fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

static bool nmi_throttles(const struct sweep *sw)
{
	return sw->action == THROTTLE || sw->transition->timer;
}

static void open_group(struct sweep *sw)
{
	struct session_options options = sw->transition->options;
	struct session *s = &sw->session;
	const char *why;
	char filter[64];
	int cycles;

	/* The rate is read-only while its automatic adjustment is off. */
	if (!write_number(25, MAX_PERCENT) ||
	    !write_number(nmi_throttles(sw) ? 1 : 100000, MAX_RATE) ||
	    !write_number(0, MAX_PERCENT))
		fail("cannot set perf_event_max_sample_rate");

	options.pages = 64;
	why = session_open(s, options);
	if (why)
		fail("%s", why);

	/* To decode the kernel's trace at each point would take most of the time. */
	if (options.kernel) {
		snprintf(filter, sizeof(filter), "filter %p/%td", workload_start,
			 workload_end - workload_start);
		control(s->fd, PERF_EVENT_IOC_SET_FILTER, filter);
	}

	/* Its period has always run out, and the plugin holds the interrupt back. */
	cycles = add_sibling(sw, (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | (sw->action == SAMPLE ? PERF_SAMPLE_AUX : 0),
		.aux_sample_size = sw->action == SAMPLE ? SAMPLE_SIZE : 0,
		.aux_pause = sw->action == PAUSE,
		.aux_resume = sw->action == RESUME,
	});
	sw->samples = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, cycles, 0);
	if (sw->samples == MAP_FAILED)
		fail("mmap: %m");
	if (session_map(s))
		fail("cannot map the AUX area");

	act_on_syscall(sw, PAUSE, __NR_getpgid);
	act_on_syscall(sw, RESUME, __NR_getppid);
	if (sw->transition->timer)
		sw->timer = add_sibling(sw, (struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_CPU_CLOCK,
			.sample_period = NEVER,
		});
}

/* The sample that the NMI has left, or NULL. It lasts until the next NMI. */
static const struct nmi_sample *take_sample(const struct sweep *sw)
{
	struct perf_event_mmap_page *page = sw->samples;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const struct nmi_sample *sample =
		(void *)page + page->data_offset + page->data_tail % page->data_size;
	size_t size = sw->action == SAMPLE ? sizeof(*sample) : offsetof(struct nmi_sample, size);

	if (head == page->data_tail)
		return NULL;
	if (head - page->data_tail != size || sample->header.type != PERF_RECORD_SAMPLE)
		fail("one NMI left something other than one sample");
	page->data_tail = head;
	return sample;
}

/* The newest branches of a decode */
struct history {
	struct branch last[BRANCHES_PER_STEP];
	size_t count;
};

static void remember(void *context, struct branch branch)
{
	struct history *h = context;

	h->last[h->count++ % BRANCHES_PER_STEP] = branch;
}

/* A sample is all padding, or else the workload's last branches in it are that step's. */
static void check_sample(const struct sweep *sw, const struct nmi_sample *sample, uint32_t number)
{
	const struct decode_ops ops = { .branch = remember };
	struct history h = {};

	if (sample->size != sizeof(sample->trace))
		fail("the sample has %" PRIu64 " bytes of trace", sample->size);
	if (leading_padding(sample->trace, sample->size) == sample->size)
		return;

	progress->traced++;
	if (!decode(sw->session.cpu, sample->trace, sample->size, &ops, &h))
		fail("the sample does not decode");

	/* Other trace may have pushed the step out, or a gap may have come since. */
	for (size_t i = 1; i <= h.count && i <= BRANCHES_PER_STEP; i++) {
		struct branch want = workload_branch((number + 1ULL) * BRANCHES_PER_STEP - i);
		struct branch got = h.last[(h.count - i) % BRANCHES_PER_STEP];

		if (got.offset != want.offset || got.taken != want.taken)
			fail("the sample does not end with step %u", number);
	}
}

/* Run a step. If it is not to be traced, it is one that verify() will not accept. */
static void step(struct sweep *sw)
{
	if (sw->enabled && !sw->paused) {
		sw->last_step = sw->session.steps;
		session_run(&sw->session, 1);
	} else {
		workload_run(WORKLOAD_STEPS - 1, 1);
	}
}

/* Judge the records of one point, and then forget them. */
static void check_session(struct sweep *sw, bool nmi_throttled)
{
	const struct transition *t = sw->transition;
	struct session *s = &sw->session;
	size_t partial = session_count(s, PERF_AUX_FLAG_PARTIAL);
	size_t truncated = session_count(s, PERF_AUX_FLAG_TRUNCATED);
	size_t fills = 0;
	struct verdict v;

	/* A driver may let the buffer fill for its interrupt, and a limit is page aligned. */
	for (struct record *r = s->records; r < s->records + s->nr_records; r++) {
		if (t->cause == interrupt && r->flags & PERF_AUX_FLAG_PARTIAL)
			fills += (r->start + r->size) % getpagesize() == 0;
	}

	if (t->cause == unplug ? !truncated && !nmi_throttled : truncated)
		fail("%zu records are TRUNCATED", truncated);
	if (partial > fills && !nmi_throttled && !t->flags)
		fail("a record is PARTIAL, though nothing was lost");
	if (!partial && nmi_throttled && !t->stops)
		fail("the throttle has not stopped the event");

	for (size_t i = 0; i < s->nr_records; i++) {
		if (s->records[i].size > RECORD_HEAD)
			s->records[i].size = RECORD_HEAD;
	}

	/* Whatever the flags excuse, only the step of a throttled event may be missing. */
	v = verify(s, 0);
	if (!v.complete || v.ran - v.decoded > (sw->throttled ? BRANCHES_PER_STEP : 0))
		fail("only %" PRIu64 " of %" PRIu64 " branches are in the trace", v.decoded, v.ran);

	s->page->aux_tail = s->head;
	while (s->nr_records)
		free(s->records[--s->nr_records].data);
	s->nr_serviced = 0;
	s->steps = 0;
}

/* Run a step before the transition, one after it, and one with the session running again. */
static struct reply try_point(struct sweep *sw)
{
	const struct transition *t = sw->transition;
	struct session *s = &sw->session;
	const struct nmi_sample *sampled;
	uint32_t step_before;
	struct reply reply;

	session_enable(s);
	sw->enabled = true;
	sw->throttled = false;
	if (t->from_paused || (sw->action == RESUME && !t->from_running))
		set_paused(sw, true);
	step(sw);
	if (t->from_disabled)
		session_stop(s);

	step_before = sw->last_step;
	t->cause(sw);
	reply = plugin(NMI_SWEEP_POLL, 0, 0, 0);
	progress->point = reply.point;
	if (reply.state != NMI_SWEEP_HANDLED && reply.state != NMI_SWEEP_COMPLETE)
		fail("the transition has left the plugin in state %" PRIu64, reply.state);
	if (reply.units == NMI_SWEEP_ETE)
		fail("the trace unit is enabled without the TRBE");
	if (reply.units && !sw->enabled)
		fail("the TRBE is enabled without a session");

	/* The kernel's own word on where the NMI came, and that the group saw it */
	sampled = take_sample(sw);
	if (sampled && sampled->ip != reply.taken_at)
		fail("the sample is at %#" PRIx64 ", not at %#" PRIx64,
		     sampled->ip, reply.taken_at);
	if (sampled) {
		progress->acted++;
		sw->throttled |= nmi_throttles(sw);
		if ((sw->action == PAUSE || sw->action == RESUME) && !t->nested)
			sw->paused = sw->action == PAUSE;
	}
	step(sw);

	if (t->timer)
		set_period(sw->timer, NEVER);
	if (!sw->enabled)
		session_enable(s);
	else if (sw->throttled)
		set_period(s->fd, 1);
	sw->enabled = true;
	if (sw->paused)
		set_paused(sw, false);
	step(sw);

	session_stop(s);
	if (plugin(NMI_SWEEP_POLL, 0, 0, 0).units)
		fail("a unit is still enabled after the session");
	if (sampled && sw->action == SAMPLE)
		check_sample(sw, sampled, step_before);
	check_session(sw, sampled && nmi_throttles(sw));
	return reply;
}

static void run_sweep(const struct transition *t, enum nmi_action action)
{
	struct sweep sw = { .transition = t, .action = action };
	int cpu = trbe_cpu(t->options.nth_cpu);
	struct reply reply;

	if (plugin(NMI_SWEEP_BEGIN, address_of(t->function), cpu, stride).state != NMI_SWEEP_IDLE)
		fail("QEMU does not have the plugin");
	sw.landmark = address_of(t->landmark);
	open_group(&sw);

	/* A context switch is a transition too, so other tasks run between the points. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		fail("cannot become a real-time task: %m");

	while ((reply = try_point(&sw)).state != NMI_SWEEP_COMPLETE) {
		progress->points++;
		progress->exact += reply.taken_at == reply.point;
		usleep(20);
	}
	progress->length = reply.instructions;
	session_close(&sw.session);
}

static void report_sweep(const struct transition *t, enum nmi_action action)
{
	int status = -1;
	pid_t pid;

	*progress = (struct progress){};
	fflush(stdout);
	pid = fork();
	if (!pid) {
		run_sweep(t, action);
		_exit(KSFT_PASS);
	}
	if (pid > 0)
		waitpid(pid, &status, 0);

	if (status && progress->point) {
		struct symbol symbol = symbol_at(progress->point);

		ksft_print_msg("the last NMI was raised at %s+%#" PRIx64 "\n", symbol.name,
			       progress->point - symbol.address);
	}
	ksft_print_msg("swept %s:%s: %u instructions, %u points, %u unmasked, %u acted\n",
		       t->name, action_names[action], progress->length, progress->points,
		       progress->exact, progress->acted);
	if (action == SAMPLE)
		ksft_print_msg("%u samples had trace\n", progress->traced);
	ksft_test_result(!status, "%s:%s\n", t->name, action_names[action]);
}

/* Count the sweeps that @word names, and run them if @run is set. */
static unsigned int find_sweeps(const char *word, bool run)
{
	unsigned int count = 0;
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		for (enum nmi_action action = 0; action < NR_ACTIONS; action++) {
			snprintf(name, sizeof(name), "%s:%s", transitions[i].name,
				 action_names[action]);
			if (strcmp(word, name) && strcmp(word, transitions[i].name))
				continue;
			if (run)
				report_sweep(&transitions[i], action);
			count++;
		}
	}
	if (!count)
		ksft_exit_fail_msg("there is no sweep %s\n", word);
	return count;
}

int main(int argc, char **argv)
{
	unsigned int plan = 0;

	stride = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	if (!stride)
		ksft_exit_fail_msg("Usage: %s STRIDE TRANSITION[:ACTION]...\n", argv[0]);

	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (progress == MAP_FAILED)
		ksft_exit_fail_perror("mmap");
	read_symbols();

	ksft_print_header();
	for (int i = 2; i < argc; i++)
		plan += find_sweeps(argv[i], false);
	ksft_set_plan(plan);
	for (int i = 2; i < argc; i++)
		find_sweeps(argv[i], true);
	ksft_finished();
}
