/* SPDX-License-Identifier: GPL-2.0 */
/* What ties the sessions and the verifier to the kselftest harness. */
#ifndef TRBE_TEST_H
#define TRBE_TEST_H

#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "../kselftest_harness.h"

#include "decode.h"
#include "session.h"
#include "util.h"
#include "verify.h"

/* Leave the test, if there is a reason to. */
static inline void skip_if(struct __test_metadata *_metadata, const char *reason)
{
	if (reason)
		SKIP(_exit(KSFT_SKIP), "%s", reason);
}

/* Each case has a process of its own, whose end closes the session. */
static inline struct session *open_session(struct __test_metadata *_metadata,
					   struct session_options options)
{
	struct session *s = malloc(sizeof(*s));

	ASSERT_NE(NULL, s);
	skip_if(_metadata, session_open(s, options));
	s->name = _metadata->name;
	return s;
}

static inline void map_aux(struct __test_metadata *_metadata, struct session *s)
{
	int err = session_map(s);

	if (err == EPERM)
		skip_if(_metadata, "no permission to lock the AUX area, see perf_event_mlock_kb");
	ASSERT_EQ(0, err);
}

static inline struct session *prepare(struct __test_metadata *_metadata,
				      struct session_options options)
{
	struct session *s = open_session(_metadata, options);

	map_aux(_metadata, s);
	return s;
}

static inline struct session *start(struct __test_metadata *_metadata,
				    struct session_options options)
{
	struct session *s = prepare(_metadata, options);

	session_enable(s);
	return s;
}

#define SYSCALL_ENTRY	"raw_syscalls/sys_enter"

/* An event that overflows each time that the tracepoint is hit. */
static inline struct perf_event_attr tracepoint_event(struct __test_metadata *_metadata,
						      const char *name)
{
	long id = read_number(10, "/sys/kernel/tracing/events/%s/id", name);

	if (id < 0)
		skip_if(_metadata, "tracefs is not readable, or lacks a tracepoint");
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = id,
		.sample_period = 1,
	};
}

/* Keep an event of SYSCALL_ENTRY to one system call. */
static inline void filter_syscall(struct __test_metadata *_metadata, int fd, int nr)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "id == %d", nr);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter));
}

/* Have a tracepoint pause or resume the session. Returns the sibling's descriptor. */
static inline int act_on(struct __test_metadata *_metadata, struct session *s,
			 enum aux_action what, const char *tracepoint, const char *filter)
{
	struct perf_event_attr attr = tracepoint_event(_metadata, tracepoint);
	int fd = session_add_event(s, with_aux_action(attr, what));

	ASSERT_GE(fd, 0);
	if (filter)
		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter));
	return fd;
}

static inline void act_on_syscall(struct __test_metadata *_metadata, struct session *s,
				  enum aux_action what, int nr)
{
	filter_syscall(_metadata, act_on(_metadata, s, what, SYSCALL_ENTRY, NULL), nr);
}

/* For the teardown of a fixture. */
static inline void finish(struct __test_metadata *_metadata)
{
	if (_metadata->exit_code == KSFT_FAIL)
		report_failure();
}

/* Run until the buffer is full, without handing any space back. */
static inline void overrun(struct session *s)
{
	/* Allow for a late interrupt. */
	session_run(s, STEPS_FOR_AT_LEAST(s->size) + 1000);
	session_read(s);
}

/* Verify a stopped session, for a rule about the branches. Without a decoder, this skips. */
static inline struct verdict check_trace(struct __test_metadata *_metadata,
					 const struct session *s, uint64_t from)
{
	skip_if(_metadata, decoder_missing());
	return verify(s, from);
}

/* Likewise for a rule about the records, which can pass without a decoder. */
static inline void check_some_trace(struct __test_metadata *_metadata, const struct session *s)
{
	ASSERT_GT(s->head, 0);
	if (!decoder_missing())
		ASSERT_GT(verify(s, 0).decoded, 0);
}

/* Check a stopped session in which collection had no cause to stop early. */
static inline void check_lossless(struct __test_metadata *_metadata, const struct session *s)
{
	/* The tests leave ample room for their own trace. */
	if (s->options.per_cpu && s->head >= s->size / 2)
		skip_if(_metadata, "other tasks on this CPU have filled the buffer");

	ASSERT_EQ(0, session_count(s, LOSS_FLAGS));
	ASSERT_GT(s->head, 8ULL * s->steps);
	check_some_trace(_metadata, s);
}

static inline void on_abort(int signal)
{
	report_failure();
}

/* The harness exits with success if every case skips, which the runner takes for a pass. */
static inline void exit_skip_if_nothing_ran(void)
{
	if (ksft_get_xskip_cnt() && !ksft_get_pass_cnt() && !ksft_get_fail_cnt()) {
		fflush(stdout);
		_exit(KSFT_SKIP);
	}
}

static inline int run_tests(int argc, char **argv)
{
	/* A failed assertion aborts. */
	signal(SIGABRT, on_abort);
	atexit(exit_skip_if_nothing_ran);
	return test_harness_run(argc, argv);
}

#endif
