/* SPDX-License-Identifier: GPL-2.0 */
/* For code that writes new kernel text, which decoders of hardware trace need. */
#ifndef _LINUX_PERF_TEXT_H
#define _LINUX_PERF_TEXT_H

#include <linux/types.h>

#ifdef CONFIG_PERF_EVENTS
void perf_event_text_new(const void *addr, size_t len);
void perf_event_text_region(const void *addr, size_t len, bool unregister,
			    const char *name);
#else
static inline void perf_event_text_new(const void *addr, size_t len) { }
static inline void perf_event_text_region(const void *addr, size_t len,
					  bool unregister, const char *name) { }
#endif

#endif /* _LINUX_PERF_TEXT_H */
