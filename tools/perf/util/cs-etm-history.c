// SPDX-License-Identifier: GPL-2.0
/*
 * Keep what perf's events replace, for the trace that came before them.
 *
 * Trace is decoded after the events, when the machine is in its last state.
 * Nearly all of that state is right for any trace: an address that was only
 * ever mapped once had that code or none. So keep only what an event takes the
 * place of, and number those changes. Each version of a thing then has the
 * number of the change that ended it, and the machine has the last version.
 *
 * Trace has no exact time, only a struct cs_etm_moment: the changes that it
 * certainly follows and those that it certainly precedes. If that leaves two
 * versions of the code at an address, there is no answer.
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/interval_tree_generic.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <tools/libc_compat.h>

#include "cs-etm-history.h"
#include "dso.h"
#include "event.h"
#include "hashmap.h"
#include "intlist.h"
#include "jit.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "util.h"
#include "vdso.h"

/* An answer is for no more than this. */
#define MAX_CODE_SIZE	512
#define INSN_SIZE	4

#define NEVER		UINT_MAX
#define NO_TID		(-1)

/**
 * struct version - Something that a change replaced.
 * @change: The number of that change.
 * @tid: The thread that made it, or NO_TID.
 * @map: A mapping, or NULL if there was no code.
 * @thread: A thread.
 * @comm: The name that it had.
 * @text: Kernel text. The bytes from before the change, and then those after.
 * @old_len: The number of the first.
 * @new_len: The number of the second.
 * @freed: The change freed the code in @map.
 * @in_kcore: The machine wrote the new text over that of kcore.
 */
struct version {
	u32 change;
	pid_t tid;
	struct map *map;
	struct thread *thread;
	struct comm *comm;
	u8 *text;
	u16 old_len;
	u16 new_len;
	bool freed;
	bool in_kcore;
};

/**
 * struct range - The versions that had exactly the same addresses.
 * @rb: In an interval tree.
 * @start: The first address.
 * @last: The last.
 * @subtree_last: For the tree.
 * @versions: Oldest first.
 * @nr: How many there are. There is room up to the next power of two.
 * @undated: From this change on their order is not known, or NEVER.
 * @tid: The thread that made all the changes, or NO_TID.
 */
struct range {
	struct rb_node rb;
	u64 start;
	u64 last;
	u64 subtree_last;
	struct version *versions;
	size_t nr;
	u32 undated;
	pid_t tid;
};

#define RANGE_START(range)	((range)->start)
#define RANGE_LAST(range)	((range)->last)

INTERVAL_TREE_DEFINE(struct range, rb, u64, subtree_last, RANGE_START, RANGE_LAST,
		     static __maybe_unused, ranges)

#define for_each_range(range, tree, start, last)			\
	for (range = ranges_iter_first(tree, start, last); range;	\
	     range = ranges_iter_next(range, start, last))

/**
 * struct space - The address space of a process, or the kernel's.
 * @maps: Its mappings now.
 * @past: Those that they replaced.
 * @fresh: What has been mapped since its last exec. These have no versions.
 * @exec: That change, or NEVER.
 * @nr_mmaps: The number of mmap events since.
 * @trial: The first of those mappings, until it is known to have been kept.
 */
struct space {
	struct maps *maps;
	struct rb_root_cached past;
	struct rb_root_cached fresh;
	u32 exec;
	u64 nr_mmaps;
	struct map *trial;
};

/* The offsets in a file that its executable segments span */
struct segment {
	u64 start;
	u64 end;
};

/* The part of @map, or of a hole if that is NULL, that an event is about to cover */
struct piece {
	struct map *map;
	u64 start;
	u64 last;
};

/**
 * struct pending - An event that changes mappings, which the tool has yet to get.
 * @space: Where, or NULL if there is no such event.
 * @pieces: What was at its addresses.
 * @nr: How many there are.
 * @alloc: Room in @pieces.
 * @time: Its time.
 * @tid: Its thread, or NO_TID for the kernel's code.
 * @frees: It is the end of the code at those addresses.
 */
struct pending {
	struct space *space;
	struct piece *pieces;
	size_t nr;
	size_t alloc;
	u64 time;
	pid_t tid;
	bool frees;
};

/**
 * struct cs_etm_history - All that has changed in the host.
 * @machine: The host.
 * @timed: AUX records have a time. If not, only each thread's events are in order.
 * @times: The time of each change.
 * @nr_changes: How many there are.
 * @alloc: Room in @times.
 * @code_changes: The number of changes up to the last that replaced code.
 * @spaces: Each struct space, by its maps.
 * @segments: A struct segment for each DSO that may_run() has looked at.
 * @names: The versions of each thread's name, with the thread ID for an address.
 * @threads: Likewise, the threads whose ID has been used again.
 * @forks: Likewise, the number of changes before each thread began.
 * @execs: Likewise, each thread's execs.
 * @nr_execs: How many those are.
 * @text: The changes to the kernel's text.
 * @pending: The last event.
 * @scene: The sample that is being delivered.
 * @past: How the machine finds what belongs to it.
 */
struct cs_etm_history {
	struct machine *machine;
	bool timed;
	u64 *times;
	u32 nr_changes;
	size_t alloc;
	u32 code_changes;
	struct hashmap spaces;
	struct intlist *segments;
	struct rb_root_cached names;
	struct rb_root_cached threads;
	struct rb_root_cached forks;
	struct rb_root_cached execs;
	u32 nr_execs;
	struct rb_root_cached text;
	struct pending pending;
	struct cs_etm_scene scene;
	struct machine_past past;
};

static struct range *ranges__findnew(struct rb_root_cached *tree, u64 start, u64 last)
{
	struct range *range;

	for_each_range(range, tree, start, start) {
		if (range->start == start && range->last == last)
			return range;
	}

	range = zalloc(sizeof(*range));
	if (!range)
		return NULL;

	range->start = start;
	range->last = last;
	range->undated = NEVER;
	ranges_insert(range, tree);
	return range;
}

/* Add a version for the caller to fill in. */
static struct version *ranges__add(struct rb_root_cached *tree, u64 start, u64 last, u32 change,
				   pid_t tid, bool undated)
{
	struct range *range = ranges__findnew(tree, start, last);

	if (!range)
		return NULL;

	if (!(range->nr & (range->nr - 1))) {
		void *versions = reallocarray(range->versions, 2 * range->nr ?: 1,
					      sizeof(*range->versions));

		if (!versions)
			return NULL;
		range->versions = versions;
	}

	range->tid = !range->nr || range->tid == tid ? tid : NO_TID;
	if (undated)
		range->undated = min(range->undated, change);

	range->versions[range->nr] = (struct version) { .change = change, .tid = tid };
	return &range->versions[range->nr++];
}

static void version__exit(struct version *version)
{
	map__put(version->map);
	thread__put(version->thread);
	free(version->text);
}

static void ranges__clear(struct rb_root_cached *tree)
{
	while (!RB_EMPTY_ROOT(&tree->rb_root)) {
		struct range *range = rb_entry(rb_first_cached(tree), struct range, rb);

		for (size_t i = 0; i < range->nr; i++)
			version__exit(&range->versions[i]);

		ranges_remove(range, tree);
		free(range->versions);
		free(range);
	}
}

/* How many of the versions of @range ended before @change */
static size_t range__ended(const struct range *range, u32 change)
{
	size_t low = 0, high = range->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (range->versions[mid].change < change)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* The version that was at @addr just before @change, or NULL for the present one */
static const struct version *ranges__version(struct rb_root_cached *tree, u64 addr, u32 change)
{
	const struct version *found = NULL;
	struct range *range;

	for_each_range(range, tree, addr, addr) {
		size_t i = range__ended(range, change);

		if (i < range->nr && (!found || range->versions[i].change < found->change))
			found = &range->versions[i];
	}
	return found;
}

static size_t hash_maps(long key, void *ctx __maybe_unused)
{
	return maps__hash((struct maps *)key);
}

static bool same_maps(long a, long b, void *ctx __maybe_unused)
{
	return maps__equal((struct maps *)a, (struct maps *)b);
}

static struct space *find_space(const struct cs_etm_history *h, struct maps *maps)
{
	struct space *space;

	return hashmap__find(&h->spaces, maps, &space) ? space : NULL;
}

static struct space *findnew_space(struct cs_etm_history *h, struct maps *maps)
{
	struct space *space = find_space(h, maps);

	if (space)
		return space;

	space = zalloc(sizeof(*space));
	if (!space)
		return NULL;

	space->maps = maps__get(maps);
	space->exec = NEVER;
	if (hashmap__add(&h->spaces, space->maps, space)) {
		maps__put(space->maps);
		free(space);
		return NULL;
	}
	return space;
}

static void pending__clear(struct pending *pending)
{
	while (pending->nr)
		map__put(pending->pieces[--pending->nr].map);
	pending->space = NULL;
}

struct cs_etm_history *cs_etm_history__new(struct machine *machine, bool timed)
{
	struct cs_etm_history *h = zalloc(sizeof(*h));

	if (!h)
		return NULL;

	h->segments = intlist__new(NULL);
	if (!h->segments) {
		free(h);
		return NULL;
	}

	h->machine = machine;
	h->timed = timed;
	hashmap__init(&h->spaces, hash_maps, same_maps, NULL);
	return h;
}

void cs_etm_history__delete(struct cs_etm_history *h)
{
	struct hashmap_entry *entry;
	struct int_node *node;
	size_t bucket;

	if (!h)
		return;

	hashmap__for_each_entry(&h->spaces, entry, bucket) {
		struct space *space = entry->pvalue;

		ranges__clear(&space->past);
		ranges__clear(&space->fresh);
		map__put(space->trial);
		maps__put(space->maps);
		free(space);
	}
	hashmap__clear(&h->spaces);

	intlist__for_each_entry(node, h->segments)
		free(node->priv);
	intlist__delete(h->segments);

	ranges__clear(&h->names);
	ranges__clear(&h->threads);
	ranges__clear(&h->forks);
	ranges__clear(&h->execs);
	ranges__clear(&h->text);
	pending__clear(&h->pending);
	free(h->pending.pieces);
	free(h->times);
	free(h);
}

/* The number of changes so far, which is also that of the next */
u32 cs_etm_history__now(const struct cs_etm_history *h)
{
	return h->nr_changes;
}

/* The number of changes before @time */
u32 cs_etm_history__before(const struct cs_etm_history *h, u64 time)
{
	u32 low = 0, high = h->nr_changes;

	while (low < high) {
		u32 mid = low + (high - low) / 2;

		if (h->times[mid] < time)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* Whether a change from @since on replaced any code */
bool cs_etm_history__code_changed(const struct cs_etm_history *h, u32 since)
{
	return h->code_changes > since;
}

u32 cs_etm_history__nr_execs(const struct cs_etm_history *h)
{
	return h->nr_execs;
}

/* The first exec of @tid from the change @since on, or CS_ETM_LAST_MOMENT */
u32 cs_etm_history__next_exec(struct cs_etm_history *h, pid_t tid, u32 since)
{
	const struct version *version = ranges__version(&h->execs, (u32)tid, since);

	return version ? version->change : CS_ETM_LAST_MOMENT;
}

/* The last time before @change. It is not zero, as such a sample would not be sorted. */
u64 cs_etm_history__time_before(const struct cs_etm_history *h, u32 change)
{
	return max_t(u64, h->times[change], 2) - 1;
}

/* Returns the number of the change, or an error. */
static int add_change(struct cs_etm_history *h, u64 time)
{
	u64 last = h->nr_changes ? h->times[h->nr_changes - 1] : 0;

	if (h->nr_changes == CS_ETM_LAST_MOMENT ||
	    realloc_array_as_needed(h->times, h->alloc, h->nr_changes, NULL))
		return -ENOMEM;

	/* The events that perf record synthesizes have a time of zero. */
	h->times[h->nr_changes] = time == ULLONG_MAX ? last : max(time, last);
	return h->nr_changes++;
}

/* Events with a time are sorted, and that loses their place among those without. */
static bool is_undated(const struct cs_etm_history *h, u64 time)
{
	return time && h->timed != (time != ULLONG_MAX);
}

static bool is_anonymous(struct map *map)
{
	return map__mapping_type(map) == MAPPING_TYPE__IDENTITY && !dso__kernel(map__dso(map));
}

/* perf inject --jit made it from a record in a jitdump file. */
static bool is_jitted(struct map *map)
{
	return !strncmp(dso__short_name(map__dso(map)), "jitted-", strlen("jitted-"));
}

/* That record's time was in another clock. */
static bool is_undated_jit(struct map *map)
{
	return map && is_jitted(map) && strstr(dso__short_name(map__dso(map)), JIT_UNDATED_SUFFIX);
}

/* @map, if it can have code */
static struct map *executable(struct map *map)
{
	if (map && ((map__prot(map) & PROT_EXEC) || dso__kernel(map__dso(map)) || is_jitted(map)))
		return map;
	return NULL;
}

static bool same_code(struct map *a, struct map *b, u64 addr)
{
	if (!a || !b)
		return a == b;
	if (is_anonymous(a) && is_anonymous(b))
		return true;

	return RC_CHK_EQUAL(map__dso(a), map__dso(b)) &&
	       map__map_ip(a, addr) == map__map_ip(b, addr);
}

static int pending__add_piece(struct pending *pending, struct map *map, u64 start, u64 last)
{
	if (realloc_array_as_needed(pending->pieces, pending->alloc, pending->nr, NULL))
		return -ENOMEM;

	pending->pieces[pending->nr++] = (struct piece) { map__get(map), start, last };
	return 0;
}

/*
 * Only the machine knows which DSO an event stands for. So note what is at its
 * addresses now, and let cs_etm_history__settle() see what became of that.
 */
static int add_pending(struct cs_etm_history *h, struct maps *maps, u64 start, u64 len, pid_t tid,
		       u64 time)
{
	struct pending *pending = &h->pending;
	u64 end = start + len;
	int err = 0;

	if (end <= start)
		return 0;

	pending->space = findnew_space(h, maps);
	pending->time = time;
	pending->tid = tid;
	if (!pending->space)
		return -ENOMEM;

	while (!err && start < end) {
		struct map *map = maps__find_from(maps, start);
		bool hole = !map || map__start(map) > start;
		u64 stop = !map ? end : min(end, hole ? map__start(map) : map__end(map));

		err = pending__add_piece(pending, hole ? NULL : map, start, stop - 1);
		map__put(map);
		start = stop;
	}
	return err;
}

/* @now is the mapping that has taken the place of @piece. @change is set if need be. */
static int settle_piece(struct cs_etm_history *h, const struct piece *piece, struct map *now,
			int *change)
{
	struct pending *pending = &h->pending;
	struct space *space = pending->space;
	bool undated = is_undated(h, pending->time);
	struct map *old = executable(piece->map);
	bool same = same_code(old, now, piece->start);
	struct version *version;
	bool stale;

	if (same && !(old && pending->frees))
		return 0;

	/* The machine keeps the mappings of a program after the exec that ended them. */
	stale = old && space->exec != NEVER &&
		!ranges_iter_first(&space->fresh, piece->start, piece->last);

	/* This is no new code, but a description of what was in that memory. */
	if (old && now && is_anonymous(old) && is_jitted(now))
		old = NULL;

	if (old && space->nr_mmaps > 1 && same_code(old, space->trial, piece->start))
		old = NULL;

	/* An exec often puts the vDSO in a hole of the dynamic linker. See may_run(). */
	if (now && !stale && dso__is_vdso(map__dso(now)))
		old = NULL;

	/* A time without code matters only between two versions. */
	if (!old && !ranges_iter_first(&space->past, piece->start, piece->last))
		return 0;

	undated |= is_undated_jit(old) || is_undated_jit(now);

	if (*change < 0)
		*change = add_change(h, pending->time);
	if (*change < 0)
		return *change;

	version = ranges__add(&space->past, piece->start, piece->last,
			      stale ? space->exec : (u32)*change, pending->tid, undated && !stale);
	if (!version)
		return -ENOMEM;

	version->map = map__get(old);
	version->freed = old && pending->frees;
	h->code_changes = h->nr_changes;
	return 0;
}

/*
 * To align a static PIE, an exec maps it wherever there is room, unmaps it and maps
 * it again. Nothing ever runs in the first mapping.
 */
static void follow_exec(struct space *space, u64 start)
{
	struct map *map, *first = space->trial;

	if (space->exec == NEVER || ++space->nr_mmaps > 2)
		return;

	map = maps__find(space->maps, start);
	if (space->nr_mmaps == 1)
		space->trial = map__get(map);
	else if (!map || !first || !RC_CHK_EQUAL(map__dso(map), map__dso(first)) ||
		 map__pgoff(map) != map__pgoff(first) || map__start(map) == map__start(first))
		map__zput(space->trial);
	map__put(map);
}

/* The tool has had the last event. */
int cs_etm_history__settle(struct cs_etm_history *h)
{
	struct pending *pending = &h->pending;
	struct space *space = pending->space;
	int change = -1, err = 0;

	if (!space)
		return 0;

	follow_exec(space, pending->pieces[0].start);

	for (size_t i = 0; !err && i < pending->nr; i++) {
		struct map *now = maps__find(space->maps, pending->pieces[i].start);

		err = settle_piece(h, &pending->pieces[i], executable(now), &change);
		map__put(now);
	}

	if (!err && space->exec != NEVER &&
	    !ranges__findnew(&space->fresh, pending->pieces[0].start,
			     pending->pieces[pending->nr - 1].last))
		err = -ENOMEM;

	pending__clear(pending);
	pending->frees = false;
	return err;
}

static int add_mmap(struct cs_etm_history *h, const struct perf_record_mmap *mmap, u64 time)
{
	struct thread *thread = machine__findnew_thread(h->machine, mmap->pid, mmap->tid);
	int err;

	if (!thread)
		return -ENOMEM;

	err = add_pending(h, thread__maps(thread), mmap->start, mmap->len, mmap->tid, time);
	thread__put(thread);
	return err;
}

static int add_exec(struct cs_etm_history *h, struct thread *thread, u32 change)
{
	struct space *space = findnew_space(h, thread__maps(thread));

	if (!space)
		return -ENOMEM;

	if (!ranges__add(&h->execs, (u32)thread__tid(thread), (u32)thread__tid(thread), change,
			 NO_TID, false))
		return -ENOMEM;

	h->nr_execs++;
	space->exec = change;
	space->nr_mmaps = 0;
	map__zput(space->trial);
	ranges__clear(&space->fresh);
	return 0;
}

/* Keep @thread and its name in @tree. */
static int keep_thread(struct rb_root_cached *tree, struct thread *thread, u32 change)
{
	u32 tid = thread__tid(thread);
	struct version *version = ranges__add(tree, tid, tid, change, tid, false);

	if (!version)
		return -ENOMEM;

	version->thread = thread__get(thread);
	version->comm = thread__comm(thread);
	return 0;
}

static int add_comm(struct cs_etm_history *h, const struct perf_record_comm *comm, u64 time)
{
	struct thread *thread = machine__findnew_thread(h->machine, comm->pid, comm->tid);
	int change = thread ? add_change(h, time) : -ENOMEM;
	int err = min(change, 0);

	if (!err && (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		err = add_exec(h, thread, change);
	if (!err && thread__comm_set(thread))
		err = keep_thread(&h->names, thread, change);

	thread__put(thread);
	return err;
}

static int add_fork(struct cs_etm_history *h, const struct perf_record_fork *fork, u64 time)
{
	struct thread *thread = machine__find_thread(h->machine, -1, fork->tid);
	int change, err = 0;

	/* Any other thread with this ID is the same one, which an earlier event named. */
	if (thread && thread__exited(thread)) {
		change = add_change(h, time);
		err = change < 0 ? change : keep_thread(&h->names, thread, change) ?:
					    keep_thread(&h->threads, thread, change);
		h->code_changes = h->nr_changes;
	}

	/* The forks that perf record synthesizes do not say when the thread began. */
	if (!err && h->timed && time && time != ULLONG_MAX &&
	    !ranges__add(&h->forks, fork->tid, fork->tid, h->nr_changes, NO_TID, false))
		err = -ENOMEM;

	thread__put(thread);
	return err;
}

static int add_ksymbol(struct cs_etm_history *h, const struct perf_record_ksymbol *ksymbol,
		       u64 time)
{
	/* Until the kernel is loaded a module has its file, which is not relocated. */
	if (ksymbol->ksym_type == PERF_RECORD_KSYMBOL_TYPE_OOL)
		machine__load_kernel_map(h->machine);

	h->pending.frees = ksymbol->len && (ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	return add_pending(h, machine__kernel_maps(h->machine), ksymbol->addr, ksymbol->len,
			   NO_TID, time);
}

static int add_text_poke(struct cs_etm_history *h, const struct perf_record_text_poke_event *poke,
			 u64 time)
{
	size_t size = poke->old_len + poke->new_len;
	u64 end = poke->addr + max(poke->old_len, poke->new_len);
	struct version *version;
	struct map *map;
	int change;

	if (end <= poke->addr || poke->header.size < offsetof(typeof(*poke), bytes) + size)
		return 0;

	change = add_change(h, time);
	if (change < 0)
		return change;

	version = ranges__add(&h->text, poke->addr, end - 1, change, NO_TID, is_undated(h, time));
	if (version)
		version->text = memdup(poke->bytes, size);
	if (!version || !version->text)
		return -ENOMEM;

	version->old_len = poke->old_len;
	version->new_len = poke->new_len;
	machine__load_kernel_map(h->machine);
	map = maps__find(machine__kernel_maps(h->machine), poke->addr);
	version->in_kcore = map && dso__is_kcore(map__dso(map));
	map__put(map);
	h->code_changes = h->nr_changes;

	/* New text can get a mapping of its own. */
	if (poke->old_len)
		return 0;
	return add_pending(h, machine__kernel_maps(h->machine), poke->addr, poke->new_len, NO_TID,
			   time);
}

/* Take note of what @event is about to replace. Events must come in order. */
int cs_etm_history__add_event(struct cs_etm_history *h, const union perf_event *event,
			      const struct perf_sample *sample)
{
	u8 cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	int err = cs_etm_history__settle(h);

	if (err || cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    cpumode == PERF_RECORD_MISC_GUEST_USER)
		return err;

	switch (event->header.type) {
	/* The two begin alike. The kernel's own mappings come only from perf record. */
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return cpumode == PERF_RECORD_MISC_KERNEL ? 0 :
		       add_mmap(h, &event->mmap, sample->time);
	case PERF_RECORD_COMM:
		return add_comm(h, &event->comm, sample->time);
	case PERF_RECORD_FORK:
		return add_fork(h, &event->fork, sample->time);
	case PERF_RECORD_KSYMBOL:
		return add_ksymbol(h, &event->ksymbol, sample->time);
	case PERF_RECORD_TEXT_POKE:
		return add_text_poke(h, &event->text_poke, sample->time);
	default:
		return 0;
	}
}

/*
 * Cut @code short where the ranges in @tree begin or end. Returns whether any
 * of them has @addr. If their changes cannot be placed in the trace of @tid,
 * @moment is widened to take them all in.
 */
static bool survey(const struct cs_etm_history *h, struct rb_root_cached *tree, pid_t tid,
		   u64 addr, struct cs_etm_moment *moment, struct cs_etm_code *code)
{
	u64 last = addr + min(code->size - 1, ~addr);
	bool found = false, undated = false;
	struct range *range;

	for_each_range(range, tree, addr, last) {
		if (range->start > addr) {
			code->size = min(code->size, range->start - addr);
			break;
		}

		found = true;
		code->size = min(code->size, range->last - addr + 1);
		undated |= !h->timed && (range->tid != tid || tid == NO_TID);
		undated |= range->undated != NEVER && (!h->timed || range->undated < moment->to);
	}

	if (undated)
		*moment = (struct cs_etm_moment) { .to = CS_ETM_LAST_MOMENT };

	code->changes |= found;
	return found;
}

/* Whether the change that ended @version is behind @tid, though within @moment */
static bool is_done(const struct version *version, pid_t tid, struct cs_etm_moment moment)
{
	return moment.own_done && version->change < moment.to && version->tid == tid &&
	       tid != NO_TID;
}

static int add_segment(u64 addr __maybe_unused, u64 len, u64 offset, void *data)
{
	struct segment *segment = data;

	segment->start = segment->end ? min(segment->start, offset) : offset;
	segment->end = max(segment->end, offset + len);
	return 0;
}

static const struct segment *find_segment(struct cs_etm_history *h, struct map *map)
{
	struct dso *dso = map__dso(map);
	struct int_node *node = intlist__findnew(h->segments, (unsigned long)RC_CHK_ACCESS(dso));
	bool is_64_bit;
	int fd;

	if (!node || node->priv)
		return node ? node->priv : NULL;

	node->priv = zalloc(sizeof(struct segment));
	map__load(map);
	if (node->priv && dso__data_get_fd(dso, h->machine, &fd)) {
		file__read_maps(fd, /*exe=*/true, add_segment, node->priv, &is_64_bit);
		dso__data_put_fd(dso);
	}
	return node->priv;
}

/*
 * A loader first maps all the addresses that a file needs, as executable. No event
 * says that it has put data in some and unmapped others, but the file does.
 */
static bool may_run(struct cs_etm_history *h, struct map *map, u64 addr)
{
	const struct segment *segment;
	u64 offset = map__dso_map_ip(map, addr);

	if (is_anonymous(map) || is_jitted(map) || dso__kernel(map__dso(map)))
		return true;

	/* If it has none of those segments, the program itself made it executable. */
	segment = find_segment(h, map);
	if (!segment || map__pgoff(map) >= segment->end ||
	    map__pgoff(map) + map__size(map) <= segment->start)
		return true;

	return offset >= segment->start && offset < segment->end;
}

/* Whether a @later mapping is a better answer than one that was @found. There may be two. */
static bool offer_map(struct cs_etm_history *h, struct map *found, struct map *later, u64 addr,
		      bool *differ)
{
	if (!found || !later || same_code(found, later, addr))
		return later;

	if (!may_run(h, later, addr))
		return false;

	*differ |= may_run(h, found, addr);
	return true;
}

/* Whether @dso is a kcore, but not one that perf record copied ahead of the trace */
bool cs_etm__is_other_kcore(const struct dso *dso)
{
	const char *name = dso__long_name(dso);

	return dso__binary_type(dso) == DSO_BINARY_TYPE__KCORE &&
	       (!strcmp(name, "/proc/kcore") || strstr(name, DSO__NAME_KCORE));
}

/* The CPU's last timestamp can be from long before the thread that it runs now. */
static void start_at_fork(struct cs_etm_history *h, pid_t tid, struct cs_etm_moment *moment)
{
	struct range *range = ranges_iter_first(&h->forks, (u32)tid, (u32)tid);
	size_t nr = range ? range__ended(range, moment->to + 1U) : 0;

	if (nr)
		moment->from = max(moment->from, range->versions[nr - 1].change);
}

static void find_map(struct cs_etm_history *h, struct maps *maps, pid_t tid, u64 addr,
		     struct cs_etm_moment moment, struct cs_etm_code *code)
{
	struct space *space = find_space(h, maps);
	const struct version *version, *found = NULL;
	bool differ = false;

	start_at_fork(h, tid, &moment);
	if (!space || !survey(h, &space->past, tid, addr, &moment, code))
		return;

	for (version = ranges__version(&space->past, addr, moment.from); version;
	     version = ranges__version(&space->past, addr, version->change + 1)) {
		if (is_done(version, tid, moment)) {
			found = NULL;
			differ = false;
			continue;
		}

		if (offer_map(h, found ? found->map : NULL, version->map, addr, &differ))
			found = version;
		if (version->change >= moment.to || (differ && !moment.own_done))
			break;
	}

	if (found && !version) {
		struct map *now = maps__find(maps, addr);

		if (offer_map(h, found->map, executable(now), addr, &differ))
			found = NULL;
		map__put(now);
	}

	code->ambiguous |= differ;
	if (found && !code->ambiguous)
		code->map = found->map;
	code->gone = code->map && found->freed && cs_etm__is_other_kcore(map__dso(code->map));
}

/* The text at @addr from before the change or after it, or NULL. It limits @code. */
static const u8 *text_of(const struct range *range, size_t i, bool after, u64 addr,
			 struct cs_etm_code *code)
{
	const struct version *version = &range->versions[i];
	u64 offset = addr - range->start, len = after ? version->new_len : version->old_len;

	if (offset >= len)
		return NULL;

	code->size = min(code->size, len - offset);
	return version->text + (after ? version->old_len : 0) + offset;
}

/* Take @text as a candidate. Two must agree, at least on the first instruction. */
static void offer_text(const u8 *text, struct cs_etm_code *code)
{
	if (text && code->bytes) {
		code->size = min_t(u64, code->size, INSN_SIZE);
		code->ambiguous |= !!memcmp(text, code->bytes, code->size);
	}
	code->bytes = text ?: code->bytes;
}

/* Whether @moment began with kernel code at @addr that was freed before @change */
static bool was_freed(struct cs_etm_history *h, u64 addr, struct cs_etm_moment moment, u32 change,
		      struct cs_etm_code *code)
{
	struct space *space = find_space(h, machine__kernel_maps(h->machine));
	const struct version *version;

	if (!space || !survey(h, &space->past, NO_TID, addr, &moment, code))
		return false;

	version = ranges__version(&space->past, addr, moment.from);
	return version && version->freed && version->change < change;
}

/* Returns the first change to the kernel's text at @addr since @moment began, or NULL. */
static const struct version *find_text(struct cs_etm_history *h, u64 addr,
				       struct cs_etm_moment moment, struct cs_etm_code *code)
{
	const u8 *written = NULL, *replaced = NULL;
	const struct version *next = NULL;
	struct range *range;
	u32 last = 0;

	if (!survey(h, &h->text, NO_TID, addr, &moment, code))
		return NULL;

	for_each_range(range, &h->text, addr, addr) {
		size_t i = range__ended(range, moment.from);

		if (i && range->versions[i - 1].change >= last) {
			last = range->versions[i - 1].change;
			written = text_of(range, i - 1, true, addr, code);
		}
		if (i < range->nr && (!next || range->versions[i].change < next->change)) {
			next = &range->versions[i];
			replaced = text_of(range, i, false, addr, code);
		}
		for (; i < range->nr && range->versions[i].change < moment.to && !code->ambiguous;
		     i++)
			offer_text(text_of(range, i, true, addr, code), code);
	}

	/* No poke has the bytes of code from before the recording, but that can have run too. */
	if (code->bytes && !replaced && !written)
		code->ambiguous |= was_freed(h, addr, moment, next->change, code);

	offer_text(replaced ?: written, code);
	return next;
}

static void find_kernel_code(struct cs_etm_history *h, u64 addr, struct cs_etm_moment moment,
			     struct cs_etm_code *code)
{
	const struct version *next = find_text(h, addr, moment, code);

	if (code->bytes || code->ambiguous)
		return;

	/* The machine has written the later text into kcore, or the mapping that is there now. */
	find_map(h, machine__kernel_maps(h->machine), NO_TID, addr, moment, code);
	code->gone |= next && (!code->map || next->in_kcore);
}

/*
 * The thread that had the ID of @thread at @moment, or the later one if that
 * is in doubt. It is valid for as long as @thread and @h are.
 */
struct thread *cs_etm_history__thread(struct cs_etm_history *h, struct thread *thread,
				      struct cs_etm_moment moment)
{
	const struct version *version;

	if (maps__machine(thread__maps(thread)) != h->machine)
		return thread;

	version = ranges__version(&h->threads, (u32)thread__tid(thread), moment.to);
	return version ? version->thread : thread;
}

static struct thread *find_thread(struct cs_etm_history *h, struct thread *thread,
				  struct cs_etm_moment moment, struct cs_etm_code *code)
{
	u32 tid = thread__tid(thread);
	const struct version *version = ranges__version(&h->threads, tid, moment.from);

	code->changes = !!ranges_iter_first(&h->threads, tid, tid);
	code->ambiguous = version && version->change < moment.to && !moment.own_done;
	return cs_etm_history__thread(h, thread, moment);
}

/* Find the code that @thread had at @addr at @moment. */
void cs_etm_history__find_code(struct cs_etm_history *h, struct thread *thread, u8 cpumode,
			       u64 addr, struct cs_etm_moment moment, struct cs_etm_code *code)
{
	*code = (struct cs_etm_code) { .size = MAX_CODE_SIZE };

	if (!h->code_changes || maps__machine(thread__maps(thread)) != h->machine)
		return;

	if (cpumode == PERF_RECORD_MISC_KERNEL)
		find_kernel_code(h, addr, moment, code);
	if (cpumode != PERF_RECORD_MISC_USER)
		return;

	thread = find_thread(h, thread, moment, code);
	find_map(h, thread__maps(thread), thread__tid(thread), addr, moment, code);
}

static bool find_past_map(struct machine_past *past, struct maps *maps, u64 addr, struct map **map)
{
	struct cs_etm_history *h = container_of(past, struct cs_etm_history, past);
	struct cs_etm_code code = { .size = 1 };

	find_map(h, maps, thread__tid(h->scene.thread), addr,
		 addr == h->scene.ip ? h->scene.at_ip : h->scene.moment, &code);
	*map = map__get(code.map);
	return code.map || code.ambiguous;
}

static struct comm *find_comm(struct cs_etm_history *h, const struct cs_etm_scene *scene)
{
	const struct version *version;
	u32 change = scene->at_ip.to;

	if (scene->time)
		change = min(change, cs_etm_history__before(h, scene->time));
	change = max(change, scene->at_ip.from);

	version = ranges__version(&h->names, (u32)thread__tid(scene->thread), change);
	return version && RC_CHK_EQUAL(version->thread, scene->thread) ? version->comm : NULL;
}

/* Until cs_etm_history__leave(), let the tool see the machine as it was for @scene. */
void cs_etm_history__enter(struct cs_etm_history *h, const struct cs_etm_scene *scene)
{
	h->scene = *scene;
	if (maps__machine(thread__maps(scene->thread)) != h->machine)
		return;

	h->past.find_map = h->code_changes ? find_past_map : NULL;
	h->past.thread = scene->thread;
	thread__set_past_comm(scene->thread, find_comm(h, scene));
	h->machine->past = &h->past;
}

void cs_etm_history__leave(struct cs_etm_history *h)
{
	thread__set_past_comm(h->scene.thread, NULL);
	h->machine->past = NULL;
}
