// SPDX-License-Identifier: GPL-2.0
/*
 * Decide whether a file on this machine is the one that a recording mapped.
 *
 * A path proves nothing, as files are rebuilt and recordings are moved. Nor
 * does a place in the build ID cache, whose files are hard links.
 */
#include "dso-match.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "build-id.h"
#include "dso.h"
#include "env.h"
#include "machine.h"
#include "namespaces.h"
#include "path.h"
#include "symbol.h"
#include "vdso.h"

/* One kernel can run the programs of a whole family. */
static u16 arch_family(u16 e_machine)
{
	switch (e_machine) {
	case EM_386:
		return EM_X86_64;
	case EM_ARM:
		return EM_AARCH64;
	case EM_PPC:
		return EM_PPC64;
	case EM_SPARC:
	case EM_SPARC32PLUS:
		return EM_SPARCV9;
	default:
		return e_machine;
	}
}

/* Whether both architectures are known, and are not of one family. */
static bool arch_differs(u16 a, u16 b)
{
	return a != EM_NONE && b != EM_NONE && arch_family(a) != arch_family(b);
}

/* Whether @machine was recorded on an architecture other than the one that perf runs on. */
bool machine__is_foreign(const struct machine *machine)
{
	return machine && machine->env && machine->env->arch &&
	       arch_differs(perf_env__e_machine_nocache(machine->env, /*e_flags=*/NULL),
			    perf_env__e_machine_nocache(/*env=*/NULL, /*e_flags=*/NULL));
}

static bool is_system_path(const char *path)
{
	static const char * const dirs[] = {
		"/bin/", "/boot/", "/lib/", "/lib32/", "/lib64/", "/sbin/", "/usr/",
	};

	/* The user has chosen these. */
	if ((symbol_conf.symfs[0] && strstarts(path, symbol_conf.symfs)) ||
	    (symbol_conf.vmlinux_name && !strcmp(path, symbol_conf.vmlinux_name)))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		if (strstarts(path, dirs[i]))
			return true;
	}
	return false;
}

/**
 * dso__is_host_file - Check a file that there is no build ID to check by.
 * @dso: The DSO.
 * @path: The file, in the current mount namespace.
 *
 * If a recording is from another architecture, this machine's system is not the
 * one that ran, even where it has libraries for that architecture. A file in
 * another place may well be shared with the target, or copied from it.
 *
 * Return: True if nothing must be taken from the file for @dso.
 */
bool dso__is_host_file(struct dso *dso, const char *path)
{
	struct machine *machine = dso__machine(dso);
	u16 e_machine;
	int fd;

	if (dso__has_build_id(dso) || !machine__is_foreign(machine) || !is_regular_file(path))
		return false;

	if (is_system_path(path))
		return true;

	/* perf inject --jit gives an image the architecture that it runs on itself. */
	if (strstarts(dso__short_name(dso), "jitted-"))
		return false;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;

	e_machine = dso__read_e_machine_endian(/*optional_dso=*/NULL, fd, /*e_flags=*/NULL,
					       /*is_big_endian=*/NULL);
	close(fd);
	return arch_differs(e_machine, perf_env__e_machine_nocache(machine->env, /*e_flags=*/NULL));
}

/**
 * dso__code_mismatch - Check a file before reading a DSO's code from it.
 * @dso: The DSO.
 * @path: The file, in the current mount namespace.
 *
 * Return: What is wrong with the file. That it is missing is left to open().
 */
enum dso_mismatch dso__code_mismatch(struct dso *dso, const char *path)
{
	struct build_id bid = { .size = 0, };

	/* A kcore has no build ID, and is checked by its addresses. */
	if (dso__is_kcore(dso) || !is_regular_file(path))
		return DSO_MISMATCH__NONE;

	if (dso__replaced(dso))
		return DSO_MISMATCH__REPLACED;

	if (!dso__has_build_id(dso))
		return dso__is_host_file(dso, path) ? DSO_MISMATCH__HOST_FILE : DSO_MISMATCH__NONE;

	symbol__elf_init();
	if (filename__read_build_id(path, &bid) < 0 || !dso__build_id_equal(dso, &bid))
		return DSO_MISMATCH__BUILD_ID;

	return filename__is_debug_only(path) ? DSO_MISMATCH__NO_CODE : DSO_MISMATCH__NONE;
}

static bool explain_file(struct dso *dso, const char *path, char *buf, size_t size)
{
	const char *vdso = machine__running_vdso(dso__machine(dso), dso);
	const char *name = vdso && !strcmp(path, vdso) ? "The running kernel's vDSO" : path;
	char wanted[SBUILD_ID_SIZE], found[SBUILD_ID_SIZE];

	switch (dso__code_mismatch(dso, path)) {
	case DSO_MISMATCH__BUILD_ID:
		build_id__snprintf(dso__bid(dso), wanted, sizeof(wanted));
		if (filename__snprintf_build_id(path, found, sizeof(found)) > 0)
			scnprintf(buf, size, "%s has build ID %s, but %s was recorded",
				  name, found, wanted);
		else
			scnprintf(buf, size, "%s has no build ID, but %s was recorded",
				  name, wanted);
		return true;
	case DSO_MISMATCH__NO_CODE:
		scnprintf(buf, size, "%s has only debug information", path);
		return true;
	case DSO_MISMATCH__REPLACED:
		scnprintf(buf, size,
			  "%s changed during the recording, and no build ID says which version ran",
			  dso__long_name(dso));
		return true;
	case DSO_MISMATCH__HOST_FILE:
		scnprintf(buf, size, "%s belongs to this machine, but the recording is from %s",
			  path, dso__machine(dso)->env->arch);
		return true;
	case DSO_MISMATCH__NONE:
	default:
		return false;
	}
}

/**
 * dso__explain_mismatch - Say why the code of a DSO could not be read.
 * @dso: The DSO.
 * @buf: Receives a clause that names a file and what is wrong with it.
 * @size: Size of @buf.
 *
 * Return: False if no file was refused, as when there is none.
 */
bool dso__explain_mismatch(struct dso *dso, char *buf, size_t size)
{
	const enum dso_binary_type types[] = {
		DSO_BINARY_TYPE__SYSTEM_PATH_DSO,
		DSO_BINARY_TYPE__BUILD_ID_CACHE,
		dso__binary_type(dso),
	};
	char path[PATH_MAX];
	bool found = false;

	/* What the cache has for it is a list of symbols. */
	if (dso__is_kallsyms(dso))
		return false;

	mutex_lock(dso__lock(dso));
	for (size_t i = 0; !found && i < ARRAY_SIZE(types); i++) {
		bool cached = types[i] == DSO_BINARY_TYPE__BUILD_ID_CACHE;
		struct nscookie nsc;

		nsinfo__mountns_enter(cached ? NULL : dso__nsinfo(dso), &nsc);
		found = !dso__read_binary_type_filename(dso, types[i], "", path, sizeof(path)) &&
			explain_file(dso, path, buf, size);
		nsinfo__mountns_exit(&nsc);
	}
	mutex_unlock(dso__lock(dso));
	return found;
}
