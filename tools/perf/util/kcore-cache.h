/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_KCORE_CACHE_H
#define __PERF_KCORE_CACHE_H

/* The name of a copy, in the build ID cache and in a recording */
#define KCORE_CACHE_NAME	"[kernel.text]"

struct build_id;

int kcore_cache__add(const char *proc_dir, struct build_id *id);
char *kcore_cache__kallsyms(const char *id);

#endif /* __PERF_KCORE_CACHE_H */
