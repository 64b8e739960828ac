// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: one-sample PATH BUILD_ID OFFSET
 *
 * Print a perf.data with one sample, at that hexadecimal offset of a mapped file.
 * BUILD_ID may be empty. The recording names no architecture, so perf takes it to
 * be from this one.
 */
#include <err.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PID	0x7fffff00
#define START	0x400000
#define LENGTH	0x100000

struct section {
	uint64_t offset, size;
};

struct file {
	struct {
		char magic[8];
		uint64_t size, attr_size;
		struct section attrs, data, event_types;
		uint64_t features[4];
	} header;
	struct {
		struct perf_event_attr attr;
		struct section ids;
	} event;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, length, offset;
		uint8_t id_size, reserved[3], id[20];
		uint32_t prot, flags;
		char path[PATH_MAX];
	} map;
	struct {
		struct perf_event_header header;
		uint64_t ip;
		uint32_t pid, tid;
	} sample;
};

static struct file file = {
	.header = {
		.magic = "PERFILE2", .size = sizeof(file.header), .attr_size = sizeof(file.event),
		.attrs = { sizeof(file.header), sizeof(file.event) },
		.data = {
			sizeof(file.header) + sizeof(file.event),
			sizeof(file.map) + sizeof(file.sample),
		},
	},
	.event.attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(file.event.attr), .sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	},
	.map = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, sizeof(file.map) },
		.pid = PID, .tid = PID, .start = START, .length = LENGTH,
		.prot = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE,
	},
	.sample = {
		.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(file.sample) },
		.pid = PID, .tid = PID,
	},
};

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: one-sample PATH BUILD_ID OFFSET");

	snprintf(file.map.path, sizeof(file.map.path), "%s", argv[1]);
	for (const char *hex = argv[2]; *hex; hex += 2) {
		if (!hex[1] || file.map.id_size == sizeof(file.map.id) ||
		    sscanf(hex, "%2hhx", &file.map.id[file.map.id_size++]) != 1)
			errx(2, "'%s' is not a build ID", argv[2]);
		file.map.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	}
	file.sample.ip = START + strtoull(argv[3], NULL, 16);

	if (fwrite(&file, sizeof(file), 1, stdout) != 1 || fflush(stdout))
		err(1, "write");
	return 0;
}
