/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DSO_MATCH_H
#define __PERF_DSO_MATCH_H

#include <stdbool.h>
#include <stddef.h>

struct dso;
struct machine;

/**
 * enum dso_mismatch - Why a file does not hold the code that a DSO ran.
 * @DSO_MISMATCH__NONE: Nothing says that it does not.
 * @DSO_MISMATCH__BUILD_ID: It lacks the recorded build ID.
 * @DSO_MISMATCH__NO_CODE: It has the build ID, but only debug information.
 * @DSO_MISMATCH__REPLACED: It changed during the recording, which has no build ID for it.
 * @DSO_MISMATCH__HOST_FILE: It is this machine's, and the recording is from another.
 */
enum dso_mismatch {
	DSO_MISMATCH__NONE,
	DSO_MISMATCH__BUILD_ID,
	DSO_MISMATCH__NO_CODE,
	DSO_MISMATCH__REPLACED,
	DSO_MISMATCH__HOST_FILE,
};

bool machine__is_foreign(const struct machine *machine);
bool dso__is_host_file(struct dso *dso, const char *path);
enum dso_mismatch dso__code_mismatch(struct dso *dso, const char *path);
bool dso__explain_mismatch(struct dso *dso, char *buf, size_t size);

#endif /* __PERF_DSO_MATCH_H */
