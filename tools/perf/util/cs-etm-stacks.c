// SPDX-License-Identifier: GPL-2.0
/*
 * Decide when a thread's call stack and branch stack are still right.
 *
 * They are right for as long as all that the thread ran was decoded, in order.
 * While the thread is on a CPU, only that CPU's trace matters. When it leaves
 * the trace, note where and how. When it comes back, flush its stacks if it
 * could have run unseen in between: in a gap, with the event off, or on a CPU
 * whose trace is not decoded or cannot be put in order with this one.
 *
 * Switch events tell where the thread did run. Without them, it could have been
 * anywhere.
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "auxtrace.h"
#include "cs-etm-stacks.h"
#include "cs-etm-switches.h"
#include "env.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "machine.h"
#include "maps.h"
#include "session.h"
#include "thread.h"
#include "thread-stack.h"

enum place_state {
	PLACE_SEEN,
	/* Its sink wrapped. It may be idle, or its decoder may have yet to find a sync. */
	PLACE_UNSYNCED,
	/* It is between a loss and the next instruction. */
	PLACE_LOST,
};

/**
 * struct place - A CPU, or in a per-thread recording a thread's queue.
 * @state: Whether its trace is missing now.
 * @changed_at: The value of cs_etm_stacks::clock when @state last changed.
 * @recorded: It has a trace unit in the recording.
 * @running: Its trace is showing a thread.
 */
struct place {
	enum place_state state;
	u64 changed_at;
	bool recorded;
	bool running;
};

enum absence_kind {
	ABSENCE_NONE,
	/* The trace shows a switch to another thread. */
	ABSENCE_SWITCH,
	/* It shows an entry to a guest. */
	ABSENCE_GUEST,
	/* It stops at an exception whose handler is not traced, or at unreadable code. */
	ABSENCE_EXCEPTION,
	/* Likewise, and the exception is asynchronous. */
	ABSENCE_INTERRUPT,
	/* It stops for any other reason. */
	ABSENCE_STOP,
};

/**
 * struct absence - How a thread left the trace.
 * @kind: Why it did, or ABSENCE_NONE if it is back.
 * @place: Where it was.
 * @buffer_nr: The buffer that it was last seen in.
 * @time: A time at which it had not yet left, or zero to go by the buffer.
 * @left_at: The value of cs_etm_stacks::clock then.
 * @nr_switches: The value of cs_etm_flow::nr_switches then.
 * @min_ip: The lowest address at which it can come back with the same stack.
 * @max_ip: The highest.
 */
struct absence {
	enum absence_kind kind;
	struct place *place;
	u32 buffer_nr;
	u64 time;
	u64 left_at;
	u64 nr_switches;
	u64 min_ip;
	u64 max_ip;
};

/**
 * struct cs_etm_stacks - What is known about missing trace and absent threads.
 * @params: The kind of recording.
 * @switches: The side band.
 * @buffers: The buffers of all queues, by number.
 * @places: The CPUs or queues, and then one that stands for any other.
 * @nr_places: How many there are, without that one.
 * @absences: A struct absence for each thread, of the host and of guests.
 * @homes: From a survey, the one place where each thread runs, or else NULL.
 * @trace_nr: The last number given to a thread stack.
 * @clock: Counts the starts and ends of gaps.
 * @lost_at: Its value at the last of them that was known to be a loss.
 * @nr_in_state: The number of places in each state but PLACE_SEEN.
 * @partial: Some CPU was not recorded, or cannot be put in order.
 * @untracked_cpus: Some CPU has neither trace nor switch events.
 * @may_pause: Another event can pause the trace, which leaves no mark in it.
 */
struct cs_etm_stacks {
	struct cs_etm_stacks_params params;
	struct cs_etm_switches switches;
	struct auxtrace_buffer **buffers;
	struct place *places;
	unsigned int nr_places;
	struct intlist *absences[2];
	struct intlist *homes;
	u64 trace_nr;
	u64 clock;
	u64 lost_at;
	int nr_in_state[PLACE_LOST + 1];
	bool partial;
	bool untracked_cpus;
	bool may_pause;
};

static struct place *place_at(const struct cs_etm_stacks *s, unsigned int nr)
{
	return &s->places[min(nr, s->nr_places)];
}

static struct place *place_of(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
			      const struct cs_etm_packet *packet)
{
	return place_at(s, s->params.per_thread ? flow->queue_nr : (unsigned int)packet->cpu);
}

static bool is_unordered(const struct cs_etm_stacks *s)
{
	return s->params.timeless && !s->params.per_thread && s->params.nr_sources > 1;
}

static bool is_guest(struct thread *thread)
{
	return !machine__is_host(maps__machine(thread__maps(thread)));
}

struct cs_etm_stacks *cs_etm_stacks__new(const struct cs_etm_stacks_params *params)
{
	struct auxtrace_queues *queues = params->queues;
	struct evlist *evlist = params->session->evlist;
	struct cs_etm_stacks *s = zalloc(sizeof(*s));
	struct auxtrace_buffer *buffer;
	struct evsel *evsel;

	if (!s)
		return NULL;

	s->params = *params;
	s->nr_places = queues->nr_queues;
	s->places = calloc(s->nr_places + 1, sizeof(*s->places));
	s->buffers = calloc(queues->next_buffer_nr + 1, sizeof(*s->buffers));
	s->absences[0] = intlist__new(NULL);
	s->absences[1] = intlist__new(NULL);
	s->homes = intlist__new(NULL);
	if (cs_etm_switches__init(&s->switches, evlist, params->per_thread, params->formatted) ||
	    !s->places || !s->buffers || !s->absences[0] || !s->absences[1] || !s->homes) {
		cs_etm_stacks__delete(s);
		return NULL;
	}

	for (unsigned int i = 0; i < queues->nr_queues; i++) {
		list_for_each_entry(buffer, &queues->queue_array[i].head, list)
			s->buffers[buffer->buffer_nr] = buffer;
	}

	for (int i = 0; !params->per_thread && i < params->nr_cpus; i++)
		place_at(s, params->metadata[i][CS_ETM_CPU])->recorded = true;

	evlist__for_each_entry(evlist, evsel) {
		s->may_pause |= evsel->core.attr.aux_pause;
		s->params.perf_time &= !evsel->core.attr.use_clockid;
	}

	/* The side band of a per-thread recording is only in order. */
	s->params.perf_time &= !params->per_thread;
	s->switches.tracked &= params->per_thread || params->has_tids;
	s->partial = is_unordered(s) ||
		     params->nr_cpus < perf_session__env(params->session)->nr_cpus_online;
	return s;
}

void cs_etm_stacks__delete(struct cs_etm_stacks *s)
{
	struct int_node *node;

	if (!s)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(s->absences); i++) {
		if (!s->absences[i])
			continue;

		intlist__for_each_entry(node, s->absences[i])
			free(node->priv);
		intlist__delete(s->absences[i]);
	}

	intlist__delete(s->homes);
	cs_etm_switches__exit(&s->switches);
	free(s->buffers);
	free(s->places);
	free(s);
}

int cs_etm_stacks__add_event(struct cs_etm_stacks *s, const union perf_event *event,
			     const struct perf_sample *sample)
{
	if (s->params.sampled)
		return 0;

	return cs_etm_switches__add(&s->switches, s->params.session->evlist, event, sample);
}

int cs_etm_stacks__end_events(struct cs_etm_stacks *s)
{
	int known = s->params.nr_cpus;
	struct int_node *node;

	if (s->params.per_thread)
		return 0;

	intlist__for_each_entry(node, s->switches.timelines)
		known += !place_at(s, node->i)->recorded;
	s->untracked_cpus = known < perf_session__env(s->params.session)->nr_cpus_online;

	return cs_etm_switches__sort(&s->switches);
}

/* Whether only the trace of other CPUs can tell that a thread ran there */
bool cs_etm_stacks__need_all_cpus(const struct cs_etm_stacks *s)
{
	return s->params.own_stacks && !cs_etm_switches__complete(&s->switches);
}

/* Whether, moreover, that trace must go through cs_etm_stacks__survey() first */
bool cs_etm_stacks__need_survey(const struct cs_etm_stacks *s)
{
	return is_unordered(s) && cs_etm_stacks__need_all_cpus(s);
}

int cs_etm_stacks__survey(struct cs_etm_stacks *s, const struct cs_etm_packet *packet)
{
	struct place *place = place_at(s, packet->cpu);
	struct int_node *node;

	if (packet->sample_type != CS_ETM_CONTEXT || packet->tid == -1)
		return 0;

	node = intlist__find(s->homes, packet->tid);
	if (node) {
		if (node->priv != place)
			node->priv = NULL;
		return 0;
	}

	node = intlist__findnew(s->homes, packet->tid);
	if (!node)
		return -ENOMEM;

	node->priv = place;
	return 0;
}

static void set_state(struct cs_etm_stacks *s, struct place *place, enum place_state state)
{
	place->changed_at = ++s->clock;
	if (place->state == PLACE_LOST || state == PLACE_LOST)
		s->lost_at = s->clock;

	s->nr_in_state[place->state]--;
	s->nr_in_state[state]++;
	place->state = state;
}

/* Start a gap, if whole threads can come and go in a discontinuity of this kind. */
static void start_gap(struct cs_etm_stacks *s, struct place *place, enum cs_etm_loss loss)
{
	bool shared = s->params.formatted && !s->params.per_thread;

	/* Context packets still show when the code is unreadable. */
	if (loss == CS_ETM_LOSS_NONE || loss == CS_ETM_LOSS_NO_CODE)
		return;

	/* In snapshot mode, a sink with a formatter wraps without setting a flag. */
	if (loss == CS_ETM_LOSS_RESYNC && !(s->params.formatted && s->params.snapshot))
		return;

	if (!shared || loss == CS_ETM_LOSS_OVERFLOW || loss == CS_ETM_LOSS_BAD_TRACE) {
		set_state(s, place, PLACE_LOST);
		return;
	}

	/* What a shared sink loses can be from any CPU. */
	for (place = s->places; place < s->places + s->nr_places; place++) {
		if (place->recorded && !place->running)
			set_state(s, place, PLACE_UNSYNCED);
	}
	s->lost_at = loss == CS_ETM_LOSS_RESYNC ? s->lost_at : s->clock;
}

/* The trace of a queue is missing from the beginning of the recording. */
void cs_etm_stacks__start_in_gap(struct cs_etm_stacks *s, unsigned int queue_nr,
				 enum cs_etm_loss loss)
{
	start_gap(s, place_at(s, queue_nr), loss);
}

static bool had_gap(const struct place *place, const struct absence *absence)
{
	return place->state != PLACE_SEEN || place->changed_at > absence->left_at;
}

static struct cs_etm_span span_of(const struct cs_etm_stacks *s, u32 buffer_nr)
{
	if (!s->buffers[buffer_nr])
		return (struct cs_etm_span) { 0, ULLONG_MAX };

	return cs_etm_switches__span(&s->switches, s->buffers[buffer_nr]);
}

/*
 * Without perf's time in the trace, a switch can still be dated by counting.
 * If the event ran throughout a record, its switches are those of the side band.
 */
static void enter_record(struct cs_etm_stacks *s, struct cs_etm_flow *flow,
			 const struct cs_etm_packet *packet)
{
	if (flow->record == packet->buffer_nr + 1ULL)
		return;

	flow->record = packet->buffer_nr + 1ULL;
	flow->run = NULL;
	if (!s->params.perf_time && (s->switches.cpu_wide || !s->params.formatted) &&
	    !s->params.per_thread && cs_etm_switches__complete(&s->switches))
		flow->run = cs_etm_switches__of_cpu(&s->switches, packet->cpu,
						    span_of(s, packet->buffer_nr), &flow->runs_end);
}

static void count_switch(struct cs_etm_flow *flow, pid_t next_tid, int cpu)
{
	const struct cs_etm_run *run = flow->run;

	if (run && run + 1 < flow->runs_end && run[0].id == cs_etm_run__id(flow->host_tid, cpu) &&
	    run[1].id == cs_etm_run__id(next_tid, cpu))
		flow->run++;
	else
		flow->run = NULL;
}

static bool is_within(u64 time, struct cs_etm_span span)
{
	return time > span.from && time <= span.to;
}

/* The times between which a thread that comes back at @packet was absent, at most */
static struct cs_etm_span absent_for(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
				     const struct absence *absence,
				     const struct cs_etm_packet *packet)
{
	struct cs_etm_span left = span_of(s, absence->buffer_nr);
	struct cs_etm_span back = span_of(s, packet->buffer_nr);
	u64 back_time = 0;

	if (s->params.perf_time)
		back_time = packet->timestamp;
	else if (flow->switched_in && flow->run)
		back_time = flow->run->from;

	/* A packet keeps an old time until a timestamp comes, so check both. */
	return (struct cs_etm_span) {
		.from = is_within(absence->time, left) ? absence->time : left.from,
		.to = is_within(back_time, back) ? back_time : back.to,
	};
}

/* Whether the side band shows that the thread ran where it may have been missed */
static bool ran_unseen(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow, int id,
		       const struct absence *absence, const struct cs_etm_packet *packet)
{
	struct cs_etm_span span = absent_for(s, flow, absence, packet);
	bool between_switches = absence->kind == ABSENCE_SWITCH && flow->switched_in;
	const struct cs_etm_run *run, *end;

	run = cs_etm_switches__of_thread(&s->switches, id, span.from, &end);
	for (; run < end && run->id == id && run->from < span.to; run++) {
		const struct place *place = place_at(s, run->cpu);

		/* The sink's own interrupt ends a record, and its reader then preempts. */
		if (run->traced_to < min(run->to, span.to) &&
		    !(run->quiet_end && absence->kind == ABSENCE_INTERRUPT))
			return true;
		if (s->params.per_thread)
			continue;

		if (place->recorded && !had_gap(place, absence) &&
		    (run->cpu == packet->cpu || !is_unordered(s)))
			run += run->alike;
		/* The trace shows how the run before ended, and how the run after began. */
		else if (!between_switches || (run->from >= span.from && run->to <= span.to))
			return true;
	}

	return false;
}

/* For a thread that may have been on any CPU while it was off its own */
static bool keep_without_switches(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
				  struct thread *thread, const struct absence *absence,
				  const struct place *place)
{
	struct int_node *home;

	/*
	 * A task's event ends its record when the task is scheduled out, unless
	 * the sink is shared. So with no other thread in between, it never left.
	 */
	if (absence->kind == ABSENCE_EXCEPTION || absence->kind == ABSENCE_INTERRUPT)
		return !s->switches.cpu_wide && !s->params.formatted && absence->place == place &&
		       absence->nr_switches == flow->nr_switches;

	if (absence->kind != ABSENCE_SWITCH || s->nr_in_state[PLACE_LOST] ||
	    s->lost_at > absence->left_at)
		return false;

	/* Nothing can tell of a CPU that was not recorded. Assume that it was not there. */
	home = intlist__find(s->homes, thread__tid(thread));
	return !is_unordered(s) || (home && home->priv == place);
}

static bool keep_stack(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
		       struct thread *thread, const struct absence *absence,
		       const struct cs_etm_packet *packet)
{
	const struct place *place = place_of(s, flow, packet);
	bool bound = s->params.per_thread || !thread__tid(thread) || is_guest(thread);
	bool same_record = absence->buffer_nr == packet->buffer_nr;
	bool switched = absence->kind == ABSENCE_SWITCH;
	bool tracked = cs_etm_switches__complete(&s->switches) && !is_guest(thread);
	bool all_seen = !s->partial && s->clock == absence->left_at &&
			!s->nr_in_state[PLACE_UNSYNCED] && !s->nr_in_state[PLACE_LOST];

	/* A sample's trace does not tell whether its threads ran elsewhere in between. */
	if (s->params.sampled)
		return false;

	if (absence->kind == ABSENCE_NONE ||
	    packet->start_addr < absence->min_ip || packet->start_addr > absence->max_ip)
		return false;

	if (had_gap(place, absence) && !(tracked && switched && flow->switched_in))
		return false;

	if (absence->place != place &&
	    (is_unordered(s) || (!switched && had_gap(absence->place, absence))))
		return false;

	/* A thread that enters a guest stays on its CPU until the host shows a switch. */
	if (absence->kind == ABSENCE_GUEST && absence->place == place &&
	    absence->nr_switches == flow->nr_switches && same_record)
		return true;

	/* The event was on throughout, since a disable ends the record. */
	if (same_record && (all_seen || (bound && !had_gap(place, absence))))
		return true;

	if (!is_guest(thread) &&
	    ran_unseen(s, flow, cs_etm_run__id(thread__tid(thread), packet->cpu), absence, packet))
		return false;

	if (tracked && (bound || switched || !s->untracked_cpus))
		return true;

	/* Only the side band tells a disable from the other reasons for a new record. */
	if (!same_record)
		return s->switches.tracked && !s->params.formatted && (all_seen || bound);

	return keep_without_switches(s, flow, thread, absence, place);
}

static unsigned long absence_key(struct thread *thread, int cpu)
{
	return (unsigned int)cs_etm_run__id(thread__tid(thread), cpu);
}

/* @packet is the first range or exception of @thread since it was not running. */
void cs_etm_stacks__resume(struct cs_etm_stacks *s, struct cs_etm_flow *flow,
			   struct thread *thread, const struct cs_etm_packet *packet)
{
	struct place *place = place_of(s, flow, packet);
	struct int_node *node = NULL;

	enter_record(s, flow, packet);

	if (flow->interrupted)
		set_state(s, place, PLACE_LOST);
	if (place->state != PLACE_SEEN) {
		set_state(s, place, PLACE_SEEN);
		flow->run = NULL;
	}

	if (thread__ts(thread))
		node = intlist__find(s->absences[is_guest(thread)],
				     absence_key(thread, packet->cpu));

	/* A new number, so that two CPUs can never add to the same frames */
	flow->trace_nr = ++s->trace_nr;
	if (node && node->priv && keep_stack(s, flow, thread, node->priv, packet))
		thread_stack__carry_over(thread, packet->cpu, flow->trace_nr);
	else
		thread_stack__set_trace_nr(thread, packet->cpu, flow->trace_nr);

	if (node && node->priv)
		((struct absence *)node->priv)->kind = ABSENCE_NONE;

	if (!is_guest(thread))
		flow->host_tid = thread__tid(thread);
	flow->fresh = flow->switched_in && !thread_stack__depth(thread, packet->cpu);
	flow->switched_in = false;
	flow->interrupted = false;
	flow->running = true;
	place->running = true;
}

/* The thread left the trace after @last. */
static int suspend(struct cs_etm_stacks *s, struct cs_etm_flow *flow, struct thread *thread,
		   const struct cs_etm_packet *last, enum absence_kind kind, u64 min_ip, u64 max_ip)
{
	struct place *place = place_of(s, flow, last);
	struct absence *absence;
	struct int_node *node;

	flow->running = false;
	place->running = false;
	if (!thread__ts(thread))
		return 0;

	node = intlist__findnew(s->absences[is_guest(thread)], absence_key(thread, last->cpu));
	if (node && !node->priv)
		node->priv = malloc(sizeof(*absence));
	if (!node || !node->priv)
		return -ENOMEM;

	thread_stack__set_trace_nr(thread, last->cpu, flow->trace_nr);

	absence = node->priv;
	*absence = (struct absence) {
		.kind		= kind,
		.place		= place,
		.buffer_nr	= last->buffer_nr,
		.left_at	= s->clock,
		.nr_switches	= flow->nr_switches,
		.min_ip		= min_ip,
		.max_ip		= max_ip,
	};

	if (s->params.perf_time)
		absence->time = last->timestamp;
	else if (kind == ABSENCE_SWITCH && flow->run)
		absence->time = flow->run->from;
	return 0;
}

/* The context in @packet changes the thread from @prev to @next. */
int cs_etm_stacks__switch(struct cs_etm_stacks *s, struct cs_etm_flow *flow,
			  struct thread *prev, struct thread *next,
			  const struct cs_etm_packet *last, const struct cs_etm_packet *packet)
{
	if (!is_guest(next) && thread__tid(next) != flow->host_tid) {
		if (flow->running) {
			enter_record(s, flow, packet);
			count_switch(flow, thread__tid(next), packet->cpu);
		} else {
			flow->run = NULL;
		}

		flow->host_tid = thread__tid(next);
		flow->nr_switches++;
	}

	flow->switched_in = flow->running && !is_guest(prev) && !is_guest(next);
	if (!flow->running)
		return 0;

	return suspend(s, flow, prev, last, flow->switched_in ? ABSENCE_SWITCH : ABSENCE_GUEST,
		       0, ULLONG_MAX);
}

static bool is_exception_return(const struct cs_etm_packet *packet)
{
	return (packet->flags & PERF_IP_FLAG_RETURN) &&
	       (packet->flags & (PERF_IP_FLAG_INTERRUPT | PERF_IP_FLAG_SYSCALLRET));
}

/* Whether a task's event stopped inside the kernel, as it does at a switch */
static bool stopped_in_kernel(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
			      const struct cs_etm_packet *last, const struct cs_etm_packet *packet)
{
	return !s->switches.cpu_wide && flow->kernel_start && last->sample_type == CS_ETM_RANGE &&
	       last->start_addr >= flow->kernel_start &&
	       (packet->loss == CS_ETM_LOSS_RESYNC || packet->loss == CS_ETM_LOSS_NONE);
}

/* Whether other threads can run before the trace goes on, without a loss to say so */
static bool is_interruption(const struct cs_etm_stacks *s, const struct cs_etm_flow *flow,
			    struct thread *thread, const struct cs_etm_packet *last,
			    const struct cs_etm_packet *packet)
{
	if (packet->loss != CS_ETM_LOSS_NONE && packet->loss != CS_ETM_LOSS_RESYNC)
		return false;
	if (s->may_pause)
		return true;

	/* No switch is missed at a lower exception level, or while the CPU sleeps. */
	return last->sample_type != CS_ETM_EXCEPTION && !is_exception_return(last) &&
	       thread__tid(thread) && !stopped_in_kernel(s, flow, last, packet);
}

/* Where the unreadable code after @last returns to, or zero. That frame is popped. */
static u64 leave_to_unreadable(struct cs_etm_flow *flow, struct thread *thread,
			       const struct cs_etm_packet *last)
{
	u64 ret_addr = thread_stack__ret_addr(thread, last->cpu);

	if (!last->last_instr_taken_branch || (last->flags & PERF_IP_FLAG_RETURN))
		return 0;

	/* A call gets its frame only when its target runs. */
	if (last->flags & PERF_IP_FLAG_CALL)
		return last->end_addr;

	/* A jump, as from a PLT entry, is a tail call. */
	if (ret_addr)
		thread_stack__event(thread, last->cpu, PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_RETURN,
				    last->end_addr, ret_addr, 0, flow->trace_nr, true, 0, false);
	return ret_addr;
}

static int stop_thread(struct cs_etm_stacks *s, struct cs_etm_flow *flow, struct thread *thread,
		       const struct cs_etm_packet *last, const struct cs_etm_packet *packet)
{
	/* The thread took an exception, and the handler is not traced. */
	if (!s->may_pause && last->sample_type == CS_ETM_EXCEPTION) {
		bool async = last->flags & PERF_IP_FLAG_ASYNC;
		u64 max_ip = last->end_addr;

		/* A system call can be restarted, and a trapped instruction emulated. */
		if (!async && !(last->flags & PERF_IP_FLAG_SYSCALLRET))
			max_ip += 4;

		thread_stack__flush_branches(thread, last->cpu);
		return suspend(s, flow, thread, last, async ? ABSENCE_INTERRUPT : ABSENCE_EXCEPTION,
			       last->start_addr, max_ip);
	}

	/* Unreadable code leaves the outer frames as they are, if it just returns. */
	if (packet->loss == CS_ETM_LOSS_NO_CODE && s->params.own_stacks && !s->may_pause) {
		u64 ip = leave_to_unreadable(flow, thread, last);

		thread_stack__flush_branches(thread, last->cpu);
		if (ip)
			return suspend(s, flow, thread, last, ABSENCE_EXCEPTION, ip, ip);
	}

	/* It was scheduled out, and comes back by another path through the kernel. */
	if (!s->may_pause && s->params.own_stacks && stopped_in_kernel(s, flow, last, packet) &&
	    (packet->loss == CS_ETM_LOSS_RESYNC || packet->buffer_nr != last->buffer_nr)) {
		thread_stack__flush_kernel(thread, last->cpu, flow->kernel_start);
		thread_stack__flush_branches(thread, last->cpu);
		return suspend(s, flow, thread, last, ABSENCE_STOP, flow->kernel_start, ULLONG_MAX);
	}

	flow->interrupted = is_interruption(s, flow, thread, last, packet);

	/* The call/return export has its own way with the end of a trace. */
	if (s->params.own_stacks)
		thread_stack__flush_cpu(thread, last->cpu);
	return suspend(s, flow, thread, last, ABSENCE_STOP, 0, ULLONG_MAX);
}

/* Deal with the discontinuity in @packet. */
int cs_etm_stacks__stop(struct cs_etm_stacks *s, struct cs_etm_flow *flow, struct thread *thread,
			const struct cs_etm_packet *last, const struct cs_etm_packet *packet)
{
	/* If the thread is not running here, it may be on another CPU by now. */
	int err = flow->running ? stop_thread(s, flow, thread, last, packet) : 0;

	flow->switched_in = false;
	start_gap(s, place_of(s, flow, packet), packet->loss);
	return err;
}

/*
 * The context ID changes before the call that switches stacks, so that call goes
 * on the stack of the next thread. A new thread does not return to where the
 * call was made, but to its own entry point.
 */
static void pop_switch(struct cs_etm_flow *flow, struct thread *thread, int cpu, u64 to)
{
	size_t depth = thread_stack__depth(thread, cpu);

	if (depth > 1 || thread_stack__ret_addr(thread, cpu) == to)
		return;

	thread_stack__flush_kernel(thread, cpu, flow->kernel_start);
	flow->fresh = false;
}

/*
 * The kernel moves the return address of an exception back to restart a system
 * call, and forward past an instruction that it emulated. Pop the frame anyway.
 */
static void pop_exception(struct cs_etm_flow *flow, struct thread *thread,
			  const struct cs_etm_packet *eret, u64 from, u64 to)
{
	u64 ret_addr;

	/* No call in the kernel outlives a return to user space. */
	if (to < flow->kernel_start)
		thread_stack__flush_kernel(thread, eret->cpu, flow->kernel_start);

	ret_addr = thread_stack__ret_addr(thread, eret->cpu);
	if (!ret_addr || ret_addr == to)
		return;

	if (ret_addr + 4 >= to && ret_addr <= to + 4) {
		thread_stack__event(thread, eret->cpu, eret->flags, from, ret_addr, 0,
				    flow->trace_nr, true, 0, false);
	} else if (to < flow->kernel_start) {
		/* A signal or an exec. After the latter, no frame is valid. */
		thread_stack__flush_kernel(thread, eret->cpu, 0);
	}
}

/* Drop the frames that a return ends, but that thread_stack__event() would keep. */
void cs_etm_flow__return(struct cs_etm_flow *flow, struct thread *thread,
			 const struct cs_etm_packet *branch, u64 from, u64 to)
{
	if (is_exception_return(branch))
		pop_exception(flow, thread, branch, from, to);
	else if (flow->fresh)
		pop_switch(flow, thread, branch->cpu, to);
}
