// SPDX-License-Identifier: GPL-2.0
/*
 * Copies of kcore that belong to recordings.
 *
 * The kernel patches itself, so its build ID does not identify its text. These
 * copies have a hash of their contents in place of a build ID. They are kept
 * apart from those in DSO__NAME_KCORE, which serve any recording of that kernel.
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "blake2s.h"
#include "build-id.h"
#include "debug.h"
#include "kcore-cache.h"
#include "symbol.h"
#include "util.h"

/* What kcore_copy() makes */
static const char * const files[] = { "kallsyms", "modules", "kcore" };

static int hash_file(struct blake2s_ctx *ctx, const char *dir, const char *name)
{
	char path[PATH_MAX];
	u8 buf[64 * 1024];
	ssize_t len;
	int fd;

	scnprintf(path, sizeof(path), "%s/%s", dir, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;

	while ((len = read(fd, buf, sizeof(buf))) > 0)
		blake2s_update(ctx, buf, len);

	close(fd);
	return len;
}

static int hash_copy(const char *dir, struct build_id *id)
{
	struct blake2s_ctx ctx;
	u8 hash[BUILD_ID_SIZE];

	blake2s_init(&ctx, sizeof(hash));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (hash_file(&ctx, dir, files[i]))
			return -1;
	}
	blake2s_final(&ctx, hash);
	build_id__init(id, hash, sizeof(hash));
	return 0;
}

/* Each file replaces an equal one, if any, so a reader of that is not disturbed. */
static int move_copy(const char *from_dir, const char *id)
{
	char dir[PATH_MAX], from[PATH_MAX], to[PATH_MAX];

	scnprintf(dir, sizeof(dir), "%s/%s/%s", buildid_dir, KCORE_CACHE_NAME, id);
	if (mkdir(dir, 0700) && errno != EEXIST)
		return -1;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		scnprintf(from, sizeof(from), "%s/%s", from_dir, files[i]);
		scnprintf(to, sizeof(to), "%s/%s", dir, files[i]);
		if (rename(from, to))
			return -1;
	}
	return 0;
}

/* perf archive and perf buildid-cache find every entry by such a link. */
static int link_copy(const char *id)
{
	char link[PATH_MAX], target[PATH_MAX];

	scnprintf(link, sizeof(link), "%s/.build-id/%.2s", buildid_dir, id);
	if (mkdir_p(link, 0755) || !build_id_cache__linkname(id, link, sizeof(link)))
		return -1;

	scnprintf(target, sizeof(target), "../../%s/%s", KCORE_CACHE_NAME, id);
	return symlink(target, link) && errno != EEXIST ? -1 : 0;
}

/* Copy the kcore in @proc_dir to the build ID cache. @id is set only on success. */
int kcore_cache__add(const char *proc_dir, struct build_id *id)
{
	char dir[PATH_MAX], name[SBUILD_ID_SIZE];
	struct build_id hash;
	int err;

	scnprintf(dir, sizeof(dir), "%s/%s", buildid_dir, KCORE_CACHE_NAME);
	if (mkdir_p(dir, 0755))
		return -1;

	scnprintf(dir, sizeof(dir), "%s/%s.XXXXXX", buildid_dir, KCORE_CACHE_NAME);
	if (!mkdtemp(dir))
		return -1;

	err = kcore_copy(proc_dir, dir) ?: hash_copy(dir, &hash);
	if (!err) {
		build_id__snprintf(&hash, name, sizeof(name));
		err = move_copy(dir, name) ?: link_copy(name);
	}
	if (!err)
		*id = hash;

	rm_rf(dir);
	return err;
}

/* The path of the kallsyms beside that copy, to be freed, or NULL if it cannot be read */
char *kcore_cache__kallsyms(const char *id)
{
	char path[PATH_MAX], *kallsyms;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		scnprintf(path, sizeof(path), "%s/%s/%s/%s", buildid_dir, KCORE_CACHE_NAME, id,
			  files[i]);
		if (access(path, R_OK)) {
			pr_debug("Cannot read %s: %m\n", path);
			return NULL;
		}
	}

	if (asprintf(&kallsyms, "%s/%s/%s/kallsyms", buildid_dir, KCORE_CACHE_NAME, id) < 0)
		return NULL;
	return kallsyms;
}
