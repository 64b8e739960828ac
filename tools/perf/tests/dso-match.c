// SPDX-License-Identifier: GPL-2.0
/* Which file the code of a DSO is read from, if any. */
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "dwarf-regs.h"
#include "tests.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/env.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/util.h"

#define SECTION_NAMES	"\0.text\0.shstrtab\0.note.gnu.build-id"

#ifdef __s390__
#define FOREIGN_ARCH	"aarch64"
#define FOREIGN_MACHINE	EM_AARCH64
#else
#define FOREIGN_ARCH	"s390x"
#define FOREIGN_MACHINE	EM_S390
#endif

/**
 * struct file - An ELF file to write.
 * @code: Its one byte of code, or 0 if there is no such file.
 * @id: Each byte of its build ID, or 0 if it has none.
 * @debug_only: Its .text is SHT_NOBITS.
 * @foreign: It is for FOREIGN_MACHINE.
 * @no_sections: It has no section headers.
 */
struct file {
	u8 code;
	u8 id;
	bool debug_only;
	bool foreign;
	bool no_sections;
};

/**
 * struct match_case - Some files, and the code that must come of them.
 * @id: Each byte of the recorded build ID, or 0 if there is none.
 * @foreign: The recording is from FOREIGN_ARCH.
 * @type: If set, the kind of file that is known to have given the symbols.
 * @at_path: The file at the recorded path.
 * @cached: The file that the cache has for @id.
 * @code: The code to be read, or 0 if reading must fail.
 */
struct match_case {
	u8 id;
	bool foreign;
	enum dso_binary_type type;
	struct file at_path;
	struct file cached;
	u8 code;
};

struct image {
	Elf64_Ehdr ehdr;
	Elf64_Phdr phdr;
	Elf64_Shdr shdr[4];
	struct {
		Elf64_Nhdr nhdr;
		char name[4];
		u8 id[BUILD_ID_SIZE];
	} note;
	char names[sizeof(SECTION_NAMES)];
	u8 code;
};

#define SECTION(name, type, member) {				\
	.sh_name = name,					\
	.sh_type = type,					\
	.sh_offset = offsetof(struct image, member),		\
	.sh_size = sizeof(((struct image *)NULL)->member),	\
}

static int write_image(const char *path, const void *image, size_t size)
{
	FILE *out = fopen(path, "w");
	bool written;

	if (!out)
		return -1;

	written = fwrite(image, size, 1, out) == 1;
	return fclose(out) || !written ? -1 : 0;
}

static int write_file(const char *path, const struct file *file)
{
	struct image image = {
		.ehdr = {
			.e_ident = {
				ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				host_is_bigendian() ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT,
			},
			.e_type = ET_DYN,
			.e_machine = file->foreign ? FOREIGN_MACHINE : EM_HOST,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct image, phdr),
			.e_shoff = offsetof(struct image, shdr),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 1,
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = file->id ? 4 : 3,
			.e_shstrndx = 2,
		},
		.phdr = {
			.p_type = file->id ? PT_NOTE : PT_NULL,
			.p_offset = offsetof(struct image, note),
			.p_filesz = sizeof(image.note),
		},
		.shdr = {
			[1] = SECTION(1, file->debug_only ? SHT_NOBITS : SHT_PROGBITS, code),
			[2] = SECTION(7, SHT_STRTAB, names),
			[3] = SECTION(17, SHT_NOTE, note),
		},
		.note = { .nhdr = { 4, BUILD_ID_SIZE, NT_GNU_BUILD_ID }, .name = "GNU" },
		.names = SECTION_NAMES,
		.code = file->code,
	};

	if (file->no_sections) {
		image.ehdr.e_shoff = 0;
		image.ehdr.e_shnum = 0;
		image.ehdr.e_shstrndx = SHN_UNDEF;
	}

	memset(image.note.id, file->id, sizeof(image.note.id));
	return file->code ? write_image(path, &image, sizeof(image)) : 0;
}

static int write_cached(struct dso *dso, const struct file *file)
{
	char path[PATH_MAX], *slash;

	if (!file->code)
		return 0;

	if (!dso__build_id_filename(dso, path, sizeof(path), /*is_debug=*/false))
		return -1;

	slash = strrchr(path, '/');
	*slash = '\0';
	if (mkdir_p(path, 0700))
		return -1;

	*slash = '/';
	return write_file(path, file);
}

static int read_code(const struct match_case *c, struct machine *machine, const char *dir)
{
	struct dso_id id = dso_id_empty;
	char path[PATH_MAX];
	int ret = TEST_FAIL;
	struct dso *dso;
	u8 code;

	id.build_id.size = c->id ? BUILD_ID_SIZE : 0;
	memset(id.build_id.data, c->id, BUILD_ID_SIZE);
	scnprintf(path, sizeof(path), "%s/program", dir);
	dso = machine__findnew_dso_id(machine, path, &id);
	if (!dso || write_file(path, &c->at_path) || write_cached(dso, &c->cached))
		goto out;

	if (c->type)
		dso__set_binary_type(dso, c->type);

	if (dso__data_read_offset(dso, machine, offsetof(struct image, code), &code, 1) != 1)
		code = 0;

	if (code == c->code)
		ret = TEST_OK;
	else
		pr_debug("read code %#x, wanted %#x\n", code, c->code);
out:
	dso__put(dso);
	return ret;
}

static int with_machine(const struct match_case *c,
			int (*check)(const struct match_case *, struct machine *, const char *))
{
	char dir[] = "/tmp/perf-test-dso-XXXXXX", old_cache[PATH_MAX];
	struct machine machine;
	struct perf_env env;
	int ret = TEST_FAIL;

#ifndef HAVE_LIBELF_SUPPORT
	return TEST_SKIP;
#endif
	TEST_ASSERT_VAL("no temporary directory", mkdtemp(dir));
	strlcpy(old_cache, buildid_dir, sizeof(old_cache));
	set_buildid_dir(dir);
	symbol__elf_init();

	perf_env__init(&env);
	env.arch = c->foreign ? strdup(FOREIGN_ARCH) : NULL;
	if (!machine__init(&machine, "", HOST_KERNEL_ID)) {
		machine.env = &env;
		ret = check(c, &machine, dir);
		machine__exit(&machine);
	}
	perf_env__exit(&env);

	set_buildid_dir(old_cache);
	rm_rf(dir);
	return ret;
}

static int test__match(struct test_suite *test, int subtest)
{
	return with_machine(test->test_cases[subtest].priv, read_code);
}

static struct dso *add_map(struct thread *thread, u64 start, char *name)
{
	struct map *map = map__new(maps__machine(thread__maps(thread)), start, /*len=*/0x1000,
				   /*pgoff=*/0, &dso_id_empty, PROT_EXEC, /*flags=*/0, name,
				   thread);
	struct dso *dso = map && !thread__insert_map(thread, map) ? map__dso(map) : NULL;

	/* The machine keeps the DSO. */
	map__put(map);
	return dso;
}

static int map_compat_vdso(const struct match_case *c, struct machine *machine, const char *dir)
{
	Elf32_Ehdr program[2] = { {
		.e_ident = {
			ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
			host_is_bigendian() ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT,
		},
		.e_machine = FOREIGN_MACHINE,
		.e_version = EV_CURRENT,
	} };
	struct thread *thread = machine__findnew_thread(machine, 1, 1);
	struct dso *recorded = machine__findnew_dso(machine, "[vdso]");
	struct build_id bid = { .size = BUILD_ID_SIZE };
	char path[PATH_MAX], name[] = "[vdso]";
	int ret = TEST_FAIL;
	struct dso *dso;
	u8 code;

	if (!thread || !recorded)
		goto out;

	memset(bid.data, c->id, sizeof(bid.data));
	dso__set_build_id(recorded, &bid);
	dso__set_header_build_id(recorded, true);
	scnprintf(path, sizeof(path), "%s/program", dir);
	if (write_cached(recorded, &c->cached) || write_image(path, program, sizeof(program)) ||
	    !add_map(thread, 0x1000, path))
		goto out;

	dso = add_map(thread, 0x2000, name);
	if (!dso)
		goto out;

	if (strcmp(dso__short_name(dso), "[vdso32]"))
		pr_debug("the task was given %s\n", dso__short_name(dso));
	else if (dso__data_read_offset(dso, machine, offsetof(struct image, code), &code, 1) > 0)
		pr_debug("the task was given the code of the 64-bit vDSO\n");
	else
		ret = TEST_OK;
out:
	dso__put(recorded);
	thread__put(thread);
	return ret;
}

static int test__compat_vdso(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct match_case c = { .id = 1, .foreign = true, .cached = { 0xa, 1 } };

	return with_machine(&c, map_compat_vdso);
}

#define MATCH(description, ...) {				\
	.name = "match",					\
	.desc = description,					\
	.run_case = test__match,				\
	.skip_reason = "no libelf",				\
	.priv = &(struct match_case) { __VA_ARGS__ },		\
}

static struct test_case tests__dso_match[] = {
	MATCH("The recorded build ID", .id = 1, .at_path = { 0xa, 1 }, .code = 0xa),
	MATCH("No recorded build ID", .at_path = { 0xa, 2 }, .code = 0xa),
	MATCH("Another build ID", .id = 1, .at_path = { 0xa, 2 }),
	MATCH("A file without a build ID", .id = 1, .at_path = { 0xa }),
	MATCH("No section headers",
	      .id = 1, .at_path = { 0xa, 1, .no_sections = true }, .code = 0xa),
	MATCH("No section headers and another build ID",
	      .id = 1, .at_path = { 0xa, 2, .no_sections = true }),
	MATCH("The right file in the cache",
	      .id = 1, .at_path = { 0xa, 2 }, .cached = { 0xb, 1 }, .code = 0xb),
	MATCH("An overwritten file in the cache",
	      .id = 1, .at_path = { 0xa, 1 }, .cached = { 0xb, 2 }, .code = 0xa),
	MATCH("Only a debug file", .id = 1, .cached = { 0xb, 1, .debug_only = true }),
	MATCH("Symbols from a debug file", .id = 1, .type = DSO_BINARY_TYPE__BUILD_ID_CACHE,
	      .at_path = { 0xa, 1 }, .cached = { 0xb, 1, .debug_only = true }, .code = 0xa),
	MATCH("This machine's file for a foreign recording", .foreign = true, .at_path = { 0xa }),
	MATCH("The target's file for a foreign recording",
	      .foreign = true, .at_path = { 0xa, .foreign = true }, .code = 0xa),
	TEST_CASE_REASON("The vDSO of a 32-bit task", compat_vdso, "no libelf"),
	{ .name = NULL, }
};

struct test_suite suite__dso_match = {
	.desc = "DSO file matching",
	.test_cases = tests__dso_match,
};
