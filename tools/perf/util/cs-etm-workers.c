// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that decode the queues ahead of the main thread.
 *
 * A queue is decoded in steps, and what a step gives depends only on the steps
 * before it. The main thread asks for each step just when it would have run it,
 * so it makes the same samples in the same order. Two rules keep that true:
 *
 * - Whatever the queues have in common, such as threads, maps and DSOs, is used
 *   only under cs_etm_workers__lock().
 * - A step calls cs_etm_workers__wait_turn() before it does anything that the
 *   main thread or the user could notice, such as to print a message.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/zalloc.h>

#include "config.h"
#include "cs-etm.h"
#include "cs-etm-batch.h"
#include "cs-etm-workers.h"
#include "mutex.h"

/* The main thread cannot keep up with more than about this many. */
#define DEFAULT_MAX_THREADS	8
#define MAX_THREADS		64

/* The bytes of packets that may wait. Beyond that, a queue is only kept from running dry. */
#define MAX_AHEAD		MiB(64)

/* A worker stays with a queue for this many bytes, as to change or to wake a thread is slow. */
#define STINT			KiB(256)

/* The shared lock is seldom held for as long as it takes to sleep. */
#define LOCK_SPINS		2000

/**
 * struct lane - What has been decoded of a queue.
 * @etmq: The queue, or NULL if it is not for the workers.
 * @made: What the current step has made. It belongs to the thread in that step.
 * @batches: Those of the steps that the main thread has yet to take.
 * @size: The bytes in them.
 * @time: How far the queue has been decoded.
 * @trace_size: The bytes of trace in the queue.
 * @trace_left: Those that have not been decoded.
 * @busy: A thread is decoding it.
 * @held_up: That thread is waiting for its turn.
 * @ended: There will be no more steps.
 * @result: Why not: zero at the end of the trace, or an error.
 */
struct lane {
	struct cs_etm_queue *etmq;
	struct cs_etm_batches made;
	struct list_head batches;
	size_t size;
	u64 time;
	u64 trace_size;
	u64 trace_left;
	bool busy;
	bool held_up;
	bool ended;
	int result;
};

/**
 * struct cs_etm_workers - The threads, and their work.
 * @shared: The lock of cs_etm_workers__lock(). It is never held with @lock.
 * @lock: Protects the lanes, and whatever else here changes.
 * @work: A lane has room for a stint.
 * @progress: The awaited lane has something for the main thread, or a worker is held up.
 * @turn: The main thread waits for a lane that is held up.
 * @awaited: The lane that the main thread waits for, or NULL.
 * @stopping: The main thread wants nothing more.
 * @step: Runs a step.
 * @size: The bytes in all lanes.
 * @threads: The workers.
 * @nr_threads: How many there are.
 * @nr_held_up: How many of them are waiting for their turn.
 * @nr_lanes: The size of @lanes.
 * @lanes: One for each queue.
 */
struct cs_etm_workers {
	struct mutex shared;	/* For perf's threads, maps and DSOs */
	struct mutex lock;	/* For this structure */
	struct cond work;
	struct cond progress;
	struct cond turn;
	struct lane *awaited;
	bool stopping;
	cs_etm_step_fn step;
	size_t size;
	pthread_t threads[MAX_THREADS];
	unsigned int nr_threads;
	unsigned int nr_held_up;
	unsigned int nr_lanes;
	struct lane lanes[];
};

static __thread struct {
	/* Both are NULL in the main thread. */
	struct cs_etm_workers *workers;
	struct lane *lane;
	unsigned int lock_depth;
} self;

static unsigned int nr_usable_cpus(void)
{
	cpu_set_t cpus;

	/* This fails if the machine has more CPUs than fit in the set. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return max(sysconf(_SC_NPROCESSORS_ONLN), 1L);

	return CPU_COUNT(&cpus);
}

/*
 * How many workers to start, if any. With @dense output the main thread needs
 * every range, and to hand those over can cost more than the workers save.
 */
unsigned int cs_etm_workers__wanted(unsigned int nr_busy_queues, bool dense)
{
	int nr = 0;

	perf_config_scan("cs-etm.threads", "%d", &nr);
	if (nr <= 0 && (dense || nr_busy_queues < 2))
		return 0;

	if (nr <= 0)
		nr = min_t(int, nr_usable_cpus(), DEFAULT_MAX_THREADS);

	nr = min(nr, MAX_THREADS);
	return nr > 1 ? min_t(unsigned int, nr, nr_busy_queues) : 0;
}

static void lock_shared(struct cs_etm_workers *workers)
	NO_THREAD_SAFETY_ANALYSIS
{
	for (int i = 0; i < LOCK_SPINS; i++) {
		if (mutex_trylock(&workers->shared))
			return;
	}
	mutex_lock(&workers->shared);
}

/* Calls can be nested. */
void cs_etm_workers__lock(struct cs_etm_workers *workers)
{
	if (workers && !self.lock_depth++)
		lock_shared(workers);
}

void cs_etm_workers__unlock(struct cs_etm_workers *workers)
	NO_THREAD_SAFETY_ANALYSIS
{
	if (workers && !--self.lock_depth)
		mutex_unlock(&workers->shared);
}

/*
 * Wait until the main thread asks for the step that this thread is in, which it
 * then waits for. Others can take the shared lock meanwhile. Returns false if the
 * main thread has given up, and so would never have run the step.
 */
bool cs_etm_workers__wait_turn(void)
	NO_THREAD_SAFETY_ANALYSIS
{
	struct cs_etm_workers *workers = self.workers;
	struct lane *lane = self.lane;
	bool wanted;

	if (!lane)
		return true;

	if (self.lock_depth)
		mutex_unlock(&workers->shared);

	mutex_lock(&workers->lock);
	lane->held_up = true;
	workers->nr_held_up++;
	cond_signal(&workers->progress);
	while (!workers->stopping && (workers->awaited != lane || !list_empty(&lane->batches)))
		cond_wait(&workers->turn, &workers->lock);
	lane->held_up = false;
	workers->nr_held_up--;
	wanted = !workers->stopping;
	mutex_unlock(&workers->lock);

	if (self.lock_depth)
		lock_shared(workers);
	return wanted;
}

/* Run a step of a lane that this thread has made busy. Returns the bytes that it gave. */
static size_t run_step(struct cs_etm_workers *workers, struct lane *lane)
	EXCLUSIVE_LOCKS_REQUIRED(workers->lock)
{
	struct cs_etm_batch *batch;
	size_t size = 0;
	u64 done;
	int ret;

	mutex_unlock(&workers->lock);
	ret = workers->step(lane->etmq, &lane->made, &done);
	mutex_lock(&workers->lock);

	lane->trace_left = lane->trace_size - min(done, lane->trace_size);
	if (ret <= 0) {
		lane->ended = true;
		lane->result = ret;
		return 0;
	}

	list_for_each_entry(batch, &lane->made.list, list) {
		batch->more = !list_is_last(&batch->list, &lane->made.list);
		lane->time = batch->time;
		size += batch->size;
	}
	list_splice_tail_init(&lane->made.list, &lane->batches);
	lane->size += size;
	workers->size += size;
	return size;
}

static bool has_room(const struct cs_etm_workers *workers, const struct lane *lane)
{
	return lane->etmq && !lane->busy && !lane->ended &&
	       (workers->size < MAX_AHEAD || lane->size < STINT);
}

/*
 * Of the lanes that can be decoded, choose the one that the main thread will need
 * first. But one that has more than a thread's share of the remaining trace cannot
 * wait, or the other threads would have nothing to do at the end.
 */
static struct lane *next_lane(struct cs_etm_workers *workers)
	EXCLUSIVE_LOCKS_REQUIRED(workers->lock)
{
	struct lane *earliest = NULL, *longest = NULL;
	u64 left = 0;

	for (unsigned int i = 0; i < workers->nr_lanes; i++) {
		struct lane *lane = &workers->lanes[i];

		left += lane->trace_left;
		if (!has_room(workers, lane))
			continue;

		if (!earliest || lane->time < earliest->time)
			earliest = lane;
		if (!longest || lane->trace_left > longest->trace_left)
			longest = lane;
	}

	/* Leave a margin, as some trace is slower to decode than other. */
	if (longest && longest->trace_left > left / (workers->nr_threads + 1))
		return longest;

	return earliest;
}

static void *worker(void *arg)
{
	struct cs_etm_workers *workers = arg;

	self.workers = workers;
	unshare(CLONE_FS);

	mutex_lock(&workers->lock);
	while (!workers->stopping) {
		struct lane *lane = next_lane(workers);
		size_t done = 0;

		if (!lane) {
			cond_wait(&workers->work, &workers->lock);
			continue;
		}

		self.lane = lane;
		lane->busy = true;
		while (done < STINT && !lane->ended && !workers->stopping)
			done += run_step(workers, lane);
		lane->busy = false;

		if (workers->awaited == lane)
			cond_signal(&workers->progress);
	}
	mutex_unlock(&workers->lock);
	return NULL;
}

/*
 * Put the packets of a queue's next step in their packet queues. The shared lock
 * must not be held. Returns 0 when there is no trace left, 1 otherwise, or an error.
 */
int cs_etm_workers__next_step(struct cs_etm_workers *workers, unsigned int queue_nr)
{
	struct lane *lane = &workers->lanes[queue_nr];
	struct cs_etm_batch *batch, *next;
	LIST_HEAD(step);
	bool was_full;
	int ret;

	mutex_lock(&workers->lock);
	while (list_empty(&lane->batches) && !lane->ended) {
		/* Every worker could be waiting for a turn that comes after this step. */
		if (!lane->busy && workers->nr_held_up == workers->nr_threads) {
			lane->busy = true;
			run_step(workers, lane);
			lane->busy = false;
			continue;
		}

		workers->awaited = lane;
		if (lane->held_up)
			cond_broadcast(&workers->turn);
		else if (!lane->busy)
			cond_signal(&workers->work);
		cond_wait(&workers->progress, &workers->lock);
		workers->awaited = NULL;
	}

	was_full = workers->size >= MAX_AHEAD;
	ret = list_empty(&lane->batches) ? lane->result : 1;
	list_for_each_entry_safe(batch, next, &lane->batches, list) {
		list_move_tail(&batch->list, &step);
		lane->size -= batch->size;
		workers->size -= batch->size;
		if (!batch->more)
			break;
	}
	if (was_full && workers->size < MAX_AHEAD)
		cond_broadcast(&workers->work);
	else if (has_room(workers, lane))
		cond_signal(&workers->work);
	mutex_unlock(&workers->lock);

	list_for_each_entry_safe(batch, next, &step, list) {
		cs_etm_batch__unpack(batch);
		cs_etm_batch__delete(batch);
	}
	return ret;
}

struct cs_etm_workers *cs_etm_workers__new(unsigned int nr_queues, cs_etm_step_fn step)
{
	struct cs_etm_workers *workers = zalloc(struct_size(workers, lanes, nr_queues));

	if (!workers)
		return NULL;

	mutex_init(&workers->shared);
	mutex_init(&workers->lock);
	cond_init(&workers->work);
	cond_init(&workers->progress);
	cond_init(&workers->turn);
	workers->step = step;
	workers->nr_lanes = nr_queues;
	for (unsigned int i = 0; i < nr_queues; i++) {
		INIT_LIST_HEAD(&workers->lanes[i].made.list);
		INIT_LIST_HEAD(&workers->lanes[i].batches);
	}

	return workers;
}

void cs_etm_workers__add_queue(struct cs_etm_workers *workers, unsigned int queue_nr,
			       struct cs_etm_queue *etmq, u64 trace_size)
{
	workers->lanes[queue_nr].etmq = etmq;
	workers->lanes[queue_nr].trace_size = trace_size;
}

/* The main thread does the work of any thread that cannot be started. */
void cs_etm_workers__start(struct cs_etm_workers *workers, unsigned int nr_threads)
{
	sigset_t blocked, old;

	/* Leave the signals to the main thread, but for those that a worker itself causes. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGFPE);
	sigdelset(&blocked, SIGPIPE);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);

	mutex_lock(&workers->lock);
	while (workers->nr_threads < nr_threads &&
	       !pthread_create(&workers->threads[workers->nr_threads], NULL, worker, workers))
		workers->nr_threads++;
	mutex_unlock(&workers->lock);

	pthread_sigmask(SIG_SETMASK, &old, NULL);

	/*
	 * Any of the threads may have to open a file in a container, and setns()
	 * refuses one that shares its root directory. The workers do the same.
	 */
	unshare(CLONE_FS);
}

/* The shared lock must not be held. */
void cs_etm_workers__delete(struct cs_etm_workers *workers)
{
	if (!workers)
		return;

	mutex_lock(&workers->lock);
	workers->stopping = true;
	cond_broadcast(&workers->work);
	cond_broadcast(&workers->turn);
	mutex_unlock(&workers->lock);

	for (unsigned int i = 0; i < workers->nr_threads; i++)
		pthread_join(workers->threads[i], NULL);

	for (unsigned int i = 0; i < workers->nr_lanes; i++) {
		struct lane *lane = &workers->lanes[i];

		list_splice(&lane->batches, &lane->made.list);
		cs_etm_batches__exit(&lane->made);
	}

	cond_destroy(&workers->turn);
	cond_destroy(&workers->progress);
	cond_destroy(&workers->work);
	mutex_destroy(&workers->lock);
	mutex_destroy(&workers->shared);
	free(workers);
}
