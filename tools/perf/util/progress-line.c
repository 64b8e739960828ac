// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <subcmd/pager.h>
#include <unistd.h>

#include "config.h"
#include "debug.h"
#include "progress-line.h"
#include "time-utils.h"
#include "ui/progress.h"
#include "ui/ui.h"

#define TITLE			"Decoding trace"
#define ERASE			"\r\033[K"
#define DEFAULT_DELAY_MS	2000
#define INTERVAL_NS		(250 * NSEC_PER_MSEC)
#define BYTES_PER_CLOCK_READ	1024

static struct {
	bool allowed;
	bool started;
	bool shown;
	/* The terminal, and whether standard output ends up there too */
	int fd;
	bool shares_stdout;
	u64 done, total;
	/* When the line is due, and how much has to be done before the clock is read */
	u64 next_time, next_done;
	/* What a browser shows instead */
	struct ui_progress bar;
} line = { .fd = -1 };

void progress_line__allow(void)
{
	line.allowed = true;
}

bool progress_line__is_waiting(void)
{
	return line.allowed && !line.started;
}

void progress_line__start(u64 total)
{
	int delay = DEFAULT_DELAY_MS;

	line.started = true;
	line.total = total;
	line.done = 0;
	line.next_done = 0;
	if (use_browser > 0) {
		ui_progress__init_size(&line.bar, total, TITLE "...");
		return;
	}

	perf_config_scan("ui.progress-delay", "%d", &delay);
	if (quiet || delay < 0)
		return;

	/* A pager has taken over standard error, but leaves the screen alone until it has input. */
	if (pager_in_use())
		line.fd = open("/dev/tty", O_WRONLY | O_CLOEXEC);
	else if (isatty(STDERR_FILENO))
		line.fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	line.shares_stdout = pager_in_use() || isatty(STDOUT_FILENO);
	line.next_time = rdclock() + delay * NSEC_PER_MSEC;
}

static void draw(void)
{
	/* A job in the background must not write over the shell's prompt. */
	if (tcgetpgrp(line.fd) != getpgrp())
		return;

	if (line.total)
		dprintf(line.fd, ERASE TITLE ": %d%%",
			(int)(100 * min(line.done, line.total) / line.total));
	else
		dprintf(line.fd, ERASE TITLE ": %.1f MB", line.done / 1e6);
	line.shown = true;
}

void progress_line__advance(u64 bytes)
{
	u64 now;

	if (line.started && use_browser > 0 && line.total)
		ui_progress__update(&line.bar, bytes);

	line.done += bytes;
	if (line.fd < 0 || line.done <= line.next_done)
		return;

	line.next_done = line.done + BYTES_PER_CLOCK_READ;
	now = rdclock();
	if (now >= line.next_time) {
		line.next_time = now + INTERVAL_NS;
		draw();
	}
}

static void erase(void)
{
	if (line.shown)
		dprintf(line.fd, ERASE);
	line.shown = false;
}

static void leave_terminal(void)
{
	erase();
	if (line.fd >= 0)
		close(line.fd);
	line.fd = -1;
}

void progress_line__yield(FILE *fp)
{
	/* The screen is the pager's from now on. */
	if (pager_in_use()) {
		line.allowed = false;
		leave_terminal();
	} else if (fp != stdout || line.shares_stdout) {
		erase();
	}
}

void progress_line__finish(void)
{
	leave_terminal();
	line.started = false;
}
