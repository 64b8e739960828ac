// SPDX-License-Identifier: GPL-2.0
/*
 * Give the samples of other events a branch stack and a call chain from the
 * trace, for --itrace=L and --itrace=G.
 *
 * Time alone cannot place a sample. The kernel reads the clock well inside a
 * handler, and a loop can run many times between two timestamps. But a sample's
 * address is where that handler returns to, and the trace gives that address
 * exactly, in the exception packet. For a tracepoint, the handler is a call.
 *
 * So copy the thread's stacks at each such departure, and use time only to tell
 * which one a sample was taken in. The timestamps on either side of the sample
 * leave few to choose from: those that had not returned at the first, and any
 * that came between the two. Unless exactly one of them fits the sample, it gets
 * no history at all.
 *
 * The trace is decoded when all of the side band is known. The samples are held
 * until then, and delivered in their order as the decoder passes them.
 *
 * A sample that holds its own trace needs neither the time nor the wait. That
 * trace ends inside the handler, so only the last departure can be the sample's.
 * But a paused trace ends inside the handler that paused it, however long ago.
 */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "auxtrace.h"
#include "branch.h"
#include "cs-etm.h"
#include "cs-etm-history.h"
#include "cs-etm-samples.h"
#include "cs-etm-switches.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "machine.h"
#include "perf.h"
#include "sample.h"
#include "session.h"
#include "thread.h"
#include "thread-stack.h"
#include "util.h"

/* An exception asks for a timestamp, so there is seldom more than one between two. */
#define MAX_DEPARTURES	8

/**
 * struct departure - A place where a thread left its code for a handler.
 * @addr: Where the handler returns to.
 * @time: The first timestamp after it, or zero if none has come.
 * @tid: The thread.
 * @is_call: It is a call, and not an exception.
 * @from_user: It is from user space.
 * @returned: The trace has shown its end.
 * @open_call: It is a call, and the trace has neither shown its end nor broken off.
 * @branches: The branches that led to it.
 * @chain: @addr, and the callers.
 */
struct departure {
	u64 addr;
	u64 time;
	pid_t tid;
	bool is_call;
	bool from_user;
	bool returned;
	bool open_call;
	struct branch_stack *branches;
	struct ip_callchain *chain;
};

/**
 * struct source - A CPU, or in a per-thread recording a thread.
 * @waiting: Its samples that the decoder has not passed.
 * @break_time: The time of its last AUX record or switch event.
 * @sample_times: For each event, the time of its last sample here.
 * @nr_events: Room in @sample_times.
 * @departures: Those that had not returned at the last timestamp, if any, and
 *              those since. The entries after them keep their memory.
 * @nr: How many there are.
 * @crowded: There have been more than fit, or a gap may hide some.
 * @just_left: The last of them is the last thing in the trace.
 * @unseen_pause: Its trace may have been paused since the last sample that held any.
 * @running: Its trace goes on, so a timestamp or a discontinuity is still to come.
 */
struct source {
	struct list_head waiting;
	u64 break_time;
	u64 *sample_times;
	size_t nr_events;
	struct departure departures[MAX_DEPARTURES];
	unsigned int nr;
	bool crowded;
	bool just_left;
	bool unseen_pause;
	bool running;
};

/**
 * struct query - A sample's place in the trace, as far as the sample knows it.
 * @ip: Its address.
 * @time: Its time.
 * @not_before: A departure before this time is not its own.
 * @tid: Its thread.
 * @by_call: It is from a hook in the kernel's code, and not from an exception.
 * @by_entry: It is in a kernel that is not traced. Any entry from user space fits.
 * @branches: The answer, or NULL.
 * @chain: Likewise.
 * @placed: The answer is from the trace.
 */
struct query {
	u64 ip;
	u64 time;
	u64 not_before;
	pid_t tid;
	bool by_call;
	bool by_entry;
	struct branch_stack *branches;
	struct ip_callchain *chain;
	bool placed;
};

/**
 * struct held_sample - A sample that has not been delivered.
 * @node: In the list of all of them.
 * @source_node: In the list of its source, until the decoder passes it.
 * @source: That source.
 * @query: Its place.
 * @file_offset: As in struct perf_sample. The session adds this to the event.
 * @cpu: Likewise.
 * @machine_pid: Likewise.
 * @vcpu: Likewise.
 * @change: The number of changes in the history before it.
 * @event: A copy of the event.
 */
struct held_sample {
	struct list_head node;
	struct list_head source_node;
	struct source *source;
	struct query query;
	u64 file_offset;
	u32 cpu;
	u32 machine_pid;
	u32 vcpu;
	u32 change;
	u64 event[];
};

/**
 * struct cs_etm_samples - The samples of the other events.
 * @params: The kind of recording.
 * @sources: A struct source for each CPU or thread that has had an event.
 * @hooks: The addresses of the held samples that are from calls.
 * @held: The samples that have not been delivered, in order of time.
 * @current: If samples hold the trace, the place of the latest.
 * @record_time: The time of the last AUX record of any source.
 * @nr_samples: How many samples lacked a stack.
 * @nr_unplaced: How many of them were not found in the trace.
 * @kernel_traced: The trace does not exclude the kernel.
 * @switches_known: A thread cannot leave its source and come back unnoticed.
 * @may_pause: An event can pause the trace, which leaves no mark in it.
 * @no_branches: The branch stack of a sample that was not found.
 * @no_callers: Its call chain, which has a context and an address.
 */
struct cs_etm_samples {
	struct cs_etm_samples_params params;
	struct intlist *sources;
	struct intlist *hooks;
	struct list_head held;
	struct query current;
	u64 record_time;
	u64 nr_samples;
	u64 nr_unplaced;
	bool kernel_traced;
	bool switches_known;
	bool may_pause;
	struct branch_stack *no_branches;
	struct ip_callchain *no_callers;
};

static struct branch_stack *branch_stack__new(size_t nr)
{
	struct branch_stack *branches = zalloc(struct_size(branches, entries, nr));

	if (branches)
		branches->hw_idx = -1ULL;
	return branches;
}

static struct ip_callchain *ip_callchain__new(size_t nr)
{
	struct ip_callchain *chain = zalloc(struct_size(chain, ips, nr));

	return chain;
}

static void query__exit(struct query *query)
{
	zfree(&query->branches);
	zfree(&query->chain);
}

static void held_sample__delete(struct held_sample *held)
{
	list_del(&held->node);
	query__exit(&held->query);
	free(held);
}

struct cs_etm_samples *cs_etm_samples__new(const struct cs_etm_samples_params *params)
{
	struct cs_etm_samples *s = zalloc(sizeof(*s));
	struct evsel *evsel;
	u64 added = 0;

	if (!s)
		return NULL;

	s->params = *params;
	INIT_LIST_HEAD(&s->held);
	s->sources = intlist__new(NULL);
	s->hooks = intlist__new(NULL);
	s->no_branches = branch_stack__new(0);
	s->no_callers = ip_callchain__new(2);
	if (!s->sources || !s->hooks || !s->no_branches || !s->no_callers) {
		cs_etm_samples__delete(s);
		return NULL;
	}

	if (params->opts->add_last_branch)
		added |= PERF_SAMPLE_BRANCH_STACK;
	if (params->opts->add_callchain)
		added |= PERF_SAMPLE_CALLCHAIN;

	s->switches_known = params->per_thread;
	evlist__for_each_entry(params->session->evlist, evsel) {
		s->switches_known |= evsel->core.attr.context_switch;
		s->may_pause |= evsel->core.attr.aux_pause;
		if (auxtrace__evsel_is_auxtrace(params->session, evsel))
			s->kernel_traced |= !evsel->core.attr.exclude_kernel;
		else
			evsel->synth_sample_type |= added & ~evsel->core.attr.sample_type;
	}

	return s;
}

void cs_etm_samples__delete(struct cs_etm_samples *s)
{
	struct held_sample *held, *next;
	struct int_node *node;

	if (!s)
		return;

	list_for_each_entry_safe(held, next, &s->held, node)
		held_sample__delete(held);

	for (node = s->sources ? intlist__first(s->sources) : NULL; node;
	     node = intlist__next(node)) {
		struct source *source = node->priv;

		for (unsigned int i = 0; i < MAX_DEPARTURES; i++) {
			free(source->departures[i].branches);
			free(source->departures[i].chain);
		}
		free(source->sample_times);
		free(source);
	}

	query__exit(&s->current);
	intlist__delete(s->sources);
	intlist__delete(s->hooks);
	free(s->no_branches);
	free(s->no_callers);
	free(s);
}

static struct source *find_source(struct cs_etm_samples *s, pid_t tid, int cpu)
{
	struct int_node *node = intlist__find(s->sources, s->params.per_thread ? tid : cpu);

	return node ? node->priv : NULL;
}

static struct source *findnew_source(struct cs_etm_samples *s, const struct perf_sample *sample)
{
	int cpu = cs_etm__sample_cpu(s->params.session->evlist, sample);
	struct source *source = find_source(s, sample->tid, cpu);
	struct int_node *node;

	if (source)
		return source;

	source = zalloc(sizeof(*source));
	if (!source)
		return NULL;

	node = intlist__findnew(s->sources, s->params.per_thread ? (int)sample->tid : cpu);
	if (!node) {
		free(source);
		return NULL;
	}

	INIT_LIST_HEAD(&source->waiting);
	node->priv = source;
	return source;
}

/* Whether the kernel's code calls perf for the event's samples */
static bool is_hook(const struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_TRACEPOINT ||
	       (evsel->core.attr.type == PERF_TYPE_SOFTWARE && !evsel__is_clock(evsel));
}

static int query__init(struct query *query, struct cs_etm_samples *s, struct source *source,
		       const struct perf_sample *sample)
{
	bool in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	size_t idx = sample->evsel->core.idx;

	*query = (struct query) {
		.ip		= sample->ip,
		.time		= sample->time,
		.tid		= sample->tid,
		.by_call	= in_kernel && s->kernel_traced && is_hook(sample->evsel),
		.by_entry	= in_kernel && !s->kernel_traced && s->switches_known &&
				  !s->may_pause,
	};

	/*
	 * The trace does not show a handler return if it stops first, or if the
	 * thread moves. Any CPU's AUX record can be the stop of a shared sink.
	 */
	query->not_before = source->break_time;
	if (s->params.formatted && !s->params.per_thread)
		query->not_before = max(query->not_before, s->record_time);

	/* A pause makes no record, but then an event has one sample for each departure. */
	if (realloc_array_as_needed(source->sample_times, source->nr_events, idx, NULL))
		return -ENOMEM;
	if (!query->by_entry)
		query->not_before = max(query->not_before, source->sample_times[idx]);
	source->sample_times[idx] = sample->time;
	return 0;
}

static bool departure__fits(const struct departure *d, const struct query *query)
{
	if (d->tid != query->tid || (d->time && d->time < query->not_before))
		return false;

	/* With no address to go by, it must be certain to have come first. */
	if (query->by_entry)
		return d->from_user && d->time;

	return d->addr == query->ip && (query->by_call || !d->is_call);
}

static int query__answer(struct query *query, const struct departure *d)
{
	query->placed = true;

	if (d->branches) {
		query->branches = memdup(d->branches,
					 struct_size(d->branches, entries, d->branches->nr));
		if (!query->branches)
			return -ENOMEM;
	}

	if (d->chain) {
		struct ip_callchain *chain = ip_callchain__new(d->chain->nr + 2);

		if (!chain)
			return -ENOMEM;

		/* The frames between the sample and user space are not known. */
		if (query->by_entry) {
			chain->ips[chain->nr++] = PERF_CONTEXT_KERNEL;
			chain->ips[chain->nr++] = query->ip;
		}
		memcpy(chain->ips + chain->nr, d->chain->ips, d->chain->nr * sizeof(u64));
		chain->nr += d->chain->nr;
		query->chain = chain;
	}

	return 0;
}

/* Choose among the first @nr departures of @source. */
static int query__place(struct query *query, const struct source *source, unsigned int nr)
{
	const struct departure *found = NULL;

	for (unsigned int i = 0; i < nr && !source->crowded; i++) {
		if (!departure__fits(&source->departures[i], query))
			continue;
		if (found)
			return 0;
		found = &source->departures[i];
	}

	return found ? query__answer(query, found) : 0;
}

static u64 callchain_context(u8 cpumode)
{
	if (cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return PERF_CONTEXT_KERNEL;
	return cpumode == PERF_RECORD_MISC_HYPERVISOR ? PERF_CONTEXT_HV : PERF_CONTEXT_USER;
}

/* A stack that the sample was recorded with stays. */
static void add_stacks(struct cs_etm_samples *s, const struct query *query,
		       struct perf_sample *sample)
{
	const unsigned long *cpus = s->params.opts->cpu_bitmap;
	int cpu = cs_etm__sample_cpu(s->params.session->evlist, sample);
	u64 added = sample->evsel->synth_sample_type;

	if (added & PERF_SAMPLE_BRANCH_STACK)
		sample->branch_stack = query->branches ?: s->no_branches;

	if (added & PERF_SAMPLE_CALLCHAIN) {
		s->no_callers->nr = 2;
		s->no_callers->ips[0] = callchain_context(sample->cpumode);
		s->no_callers->ips[1] = sample->ip;
		sample->callchain = query->chain ?: s->no_callers;
	}

	if (added && (!cpus || cpu < 0 || cpu >= MAX_NR_CPUS || test_bit(cpu, cpus))) {
		s->nr_samples++;
		s->nr_unplaced += !query->placed;
	}
}

/* Let the tool see the machine as it was when the sample was taken. */
static int deliver_in_past(struct cs_etm_samples *s, union perf_event *event,
			   struct perf_sample *sample, u32 change)
{
	struct perf_session *session = s->params.session;
	struct thread *latest = machine__find_thread(&session->machines.host, -1, sample->tid);
	struct cs_etm_moment moment = { .from = change, .to = change };
	struct cs_etm_scene scene = { .at_ip = moment, .moment = moment };
	int err;

	if (!latest)
		return perf_session__deliver_synth_event(session, event, sample);

	scene.thread = cs_etm_history__thread(s->params.history, latest, moment);
	cs_etm_history__enter(s->params.history, &scene);
	err = perf_session__deliver_synth_event(session, event, sample);
	cs_etm_history__leave(s->params.history);
	thread__put(latest);
	return err;
}

static int deliver(struct cs_etm_samples *s, struct held_sample *held)
{
	union perf_event *event = (union perf_event *)held->event;
	struct perf_session *session = s->params.session;
	struct events_stats *stats = evlist__stats(session->evlist);
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(session->evlist, event, &sample);
	if (!err) {
		sample.file_offset = held->file_offset;
		sample.cpu = held->cpu;
		sample.machine_pid = held->machine_pid;
		sample.vcpu = held->vcpu;
		add_stacks(s, &held->query, &sample);

		/* The session counted it when it was read, and is about to again. */
		stats->nr_events[0]--;
		stats->nr_events[PERF_RECORD_SAMPLE]--;
		err = deliver_in_past(s, event, &sample, held->change);
	}

	perf_sample__exit(&sample);
	return err;
}

static int hold(struct cs_etm_samples *s, struct source *source, const union perf_event *event,
		const struct perf_sample *sample)
{
	struct held_sample *held = malloc(sizeof(*held) + event->header.size);

	if (!held || query__init(&held->query, s, source, sample) ||
	    (held->query.by_call && !intlist__findnew(s->hooks, sample->ip))) {
		free(held);
		return -ENOMEM;
	}

	held->source = source;
	held->file_offset = sample->file_offset;
	held->cpu = sample->cpu;
	held->machine_pid = sample->machine_pid;
	held->vcpu = sample->vcpu;
	held->change = cs_etm_history__now(s->params.history);
	memcpy(held->event, event, event->header.size);
	list_add_tail(&held->node, &s->held);
	list_add_tail(&held->source_node, &source->waiting);
	return 1;
}

/**
 * cs_etm_samples__add_event - Take note of an event. They must come in order.
 * @s: The samples.
 * @event: The event.
 * @sample: Its fields.
 *
 * Return: 1 if the event is held and must not be delivered now, 0, or an error.
 */
int cs_etm_samples__add_event(struct cs_etm_samples *s, const union perf_event *event,
			      const struct perf_sample *sample)
{
	u32 type = event->header.type;
	struct source *source;

	if (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_AUX && type != PERF_RECORD_LOST &&
	    type != PERF_RECORD_SWITCH && type != PERF_RECORD_SWITCH_CPU_WIDE)
		return 0;

	source = findnew_source(s, sample);
	if (!source)
		return -ENOMEM;

	if (type == PERF_RECORD_SAMPLE)
		return s->params.sampled ? 0 : hold(s, source, event, sample);

	if (type == PERF_RECORD_LOST) {
		source->unseen_pause = s->may_pause;
		return 0;
	}

	if (sample->time == ULLONG_MAX)
		return 0;

	source->break_time = sample->time;
	if (type == PERF_RECORD_AUX)
		s->record_time = sample->time;
	return 0;
}

/* Place the samples of @source from before @time, among its first @nr departures. */
static int pass_samples(struct source *source, u64 time, unsigned int nr)
{
	struct held_sample *held, *next;

	list_for_each_entry_safe(held, next, &source->waiting, source_node) {
		if (held->query.time >= time && time != ULLONG_MAX)
			break;

		list_del_init(&held->source_node);
		if (query__place(&held->query, source, nr))
			return -ENOMEM;
	}

	return 0;
}

/**
 * cs_etm_samples__advance - Deliver the samples that the decoder has passed.
 * @s: The samples.
 * @time: No source has any more trace from before this time, or zero.
 *
 * Return: 0, or an error.
 */
int cs_etm_samples__advance(struct cs_etm_samples *s, u64 time)
{
	struct held_sample *held, *next;

	list_for_each_entry_safe(held, next, &s->held, node) {
		struct source *source = held->source;
		int err = 0;

		/*
		 * A departure waits for its timestamp, and leaves a doubt if none
		 * comes. Trace that goes on can be older than its estimated time.
		 */
		if (time == ULLONG_MAX ||
		    (!source->running && (!source->nr || source->departures[source->nr - 1].time)))
			err = pass_samples(source, time,
					   source->nr == 1 && source->departures[0].time);
		if (err || !list_empty(&held->source_node))
			return err;

		err = deliver(s, held);
		held_sample__delete(held);
		if (err)
			return err;
	}

	return 0;
}

/* Keep the departures that a later sample can be in. An interrupt does not end a call. */
static void source__prune(struct source *source, u64 time)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < source->nr; i++) {
		struct departure d = source->departures[i];

		if (d.returned || (!d.open_call && i != source->nr - 1))
			continue;

		d.time = d.time ?: time;
		source->departures[i] = source->departures[kept];
		source->departures[kept++] = d;
	}

	source->nr = kept;
}

static int source__timestamp(struct source *source, u64 time)
{
	/* A departure that has this very time is after the samples that come before it. */
	int err = pass_samples(source, time, source->nr - source->just_left);

	source__prune(source, time);
	source->crowded = false;
	source->just_left = false;
	return err;
}

static int source__depart(struct source *source, const struct itrace_synth_opts *opts,
			  struct thread *thread, const struct cs_etm_packet *packet,
			  u64 kernel_start)
{
	struct departure *d;

	if (source->nr == MAX_DEPARTURES) {
		source->crowded = true;
		source__prune(source, 0);
	}
	if (source->nr < MAX_DEPARTURES)
		source->nr++;
	source->just_left = true;

	d = &source->departures[source->nr - 1];
	d->addr = packet->end_addr;
	d->time = 0;
	d->tid = thread__tid(thread);
	d->is_call = packet->sample_type == CS_ETM_RANGE;
	d->from_user = d->addr < kernel_start;
	d->returned = false;
	d->open_call = d->is_call;

	if (opts->add_last_branch) {
		d->branches = d->branches ?: branch_stack__new(opts->last_branch_sz);
		if (!d->branches)
			return -ENOMEM;
		thread_stack__br_sample(thread, packet->cpu, d->branches, opts->last_branch_sz);
	}

	/* One more entry is for the context. */
	if (opts->add_callchain) {
		d->chain = d->chain ?: ip_callchain__new(opts->callchain_sz + 1);
		if (!d->chain)
			return -ENOMEM;
		thread_stack__sample(thread, packet->cpu, d->chain, opts->callchain_sz + 1, d->addr,
				     kernel_start);
	}

	return 0;
}

static bool departure__ends_in(const struct departure *d, const struct cs_etm_packet *range,
			       u64 kernel_start)
{
	if (range->start_addr < kernel_start)
		return true;

	return d->is_call ? range->start_addr == d->addr :
			    range->last_instr_subtype == OCSD_S_INSTR_V8_ERET;
}

static void source__return(struct source *source, const struct cs_etm_packet *range,
			   u64 kernel_start)
{
	for (unsigned int i = source->nr; i--;) {
		struct departure *d = &source->departures[i];

		if (d->returned || (!d->open_call && i != source->nr - 1) ||
		    !departure__ends_in(d, range, kernel_start))
			continue;

		d->returned = true;

		/* In the kernel, only the innermost ends. */
		if (range->start_addr >= kernel_start)
			break;
	}
}

/*
 * Calls are many, so follow only those that a sample can be in. That need not be
 * the next sample, which waits for a timestamp while the calls of others go by.
 */
static bool is_call_of(struct cs_etm_samples *s, const struct cs_etm_packet *range,
		       const struct query *next)
{
	if (!(range->flags & PERF_IP_FLAG_CALL) || !range->last_instr_taken_branch)
		return false;

	return (next->by_call && range->end_addr == next->ip) ||
	       intlist__has_entry(s->hooks, range->end_addr);
}

/* The query that is next on @source, or NULL */
static const struct query *next_query(const struct cs_etm_samples *s, const struct source *source)
{
	if (s->params.sampled)
		return &s->current;
	if (list_empty(&source->waiting))
		return NULL;

	return &list_first_entry(&source->waiting, struct held_sample, source_node)->query;
}

/**
 * cs_etm_samples__add_packet - Follow the trace.
 * @s: The samples.
 * @thread: The thread that is running. Its stacks must hold the branch to @packet.
 * @packet: A range, an exception, a discontinuity or a timestamp.
 * @kernel_start: The lowest kernel address.
 * @repeated: @packet was in the trace of an earlier sample too.
 *
 * Return: 0, or an error.
 */
int cs_etm_samples__add_packet(struct cs_etm_samples *s, struct thread *thread,
			       const struct cs_etm_packet *packet, u64 kernel_start, bool repeated)
{
	struct source *source = find_source(s, thread__tid(thread), packet->cpu);
	const struct query *query = source ? next_query(s, source) : NULL;

	if (!query)
		return 0;

	if (packet->sample_type == CS_ETM_TIMESTAMP)
		return source__timestamp(source, packet->exact_time) ?:
		       cs_etm_samples__advance(s, 0);

	source->just_left = false;
	source->running = packet->sample_type != CS_ETM_DISCONTINUITY;

	/* Any sample up to the next timestamp may be from inside a gap. */
	if (packet->sample_type == CS_ETM_DISCONTINUITY) {
		for (unsigned int i = 0; i < source->nr; i++)
			source->departures[i].open_call = false;

		if (packet->loss != CS_ETM_LOSS_NONE && packet->loss != CS_ETM_LOSS_RESYNC &&
		    packet->loss != CS_ETM_LOSS_NO_CODE) {
			source->nr = 0;
			source->crowded = true;
		}
		return 0;
	}

	if (packet->sample_type == CS_ETM_RANGE) {
		source__return(source, packet, kernel_start);
		if (!is_call_of(s, packet, query))
			return 0;
	}

	if (s->params.sampled) {
		source->nr = 0;
		source->crowded = false;

		/* The trace may have been paused in this handler, before the sample's began. */
		if (s->may_pause && (repeated || source->unseen_pause))
			return 0;
	}

	return source__depart(source, s->params.opts, thread, packet, kernel_start);
}

int cs_etm_samples__begin(struct cs_etm_samples *s, const struct perf_sample *sample)
{
	struct source *source = findnew_source(s, sample);

	query__exit(&s->current);
	if (!source || query__init(&s->current, s, source, sample))
		return -ENOMEM;

	/* Unless it is paused, the trace reaches the sample, so an address is proof enough. */
	if (!s->current.by_entry)
		s->current.not_before = 0;

	source->nr = 0;
	source->just_left = false;
	return 0;
}

/* Give @sample its stacks, which last until the next one begins. */
int cs_etm_samples__end(struct cs_etm_samples *s, struct perf_sample *sample)
{
	struct source *source = findnew_source(s, sample);

	if (!source ||
	    query__place(&s->current, source, source->nr && !source->departures[0].returned))
		return -ENOMEM;

	if (sample->aux_sample.size)
		source->unseen_pause = false;
	else if (sample->evsel->core.attr.aux_pause)
		source->unseen_pause = true;

	add_stacks(s, &s->current, sample);
	return 0;
}

/* Deliver the samples that are left at the end of the trace. */
int cs_etm_samples__finish(struct cs_etm_samples *s)
{
	int err = cs_etm_samples__advance(s, ULLONG_MAX);

	if (!err && s->nr_unplaced)
		ui__warning("CS ETM Trace: %" PRIu64 " of %" PRIu64 " samples were not found in the trace, and have no history from it.\n"
			    "The code that they are in was not traced, or its trace was lost.\n\n",
			    s->nr_unplaced, s->nr_samples);
	return err;
}
