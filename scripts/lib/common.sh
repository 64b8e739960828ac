# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by every script: where things are, and the few shared helpers.
set -euo pipefail
shopt -s nullglob inherit_errexit
export LC_ALL=C

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD=$TOP/build
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/branchtrace
JOBS=${JOBS:-$(nproc)}
export TOP BUILD CACHE JOBS

# Paths under the checkout reach ccache in relative form, so the stock build,
# the patched build and other checkouts all share objects.
export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_BASEDIR=$TOP
export CCACHE_NOHASHDIR=1 CCACHE_MAXSIZE=${CCACHE_MAXSIZE:-10G}
export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime,locale

# The upstream build systems must not inherit our make's variables or jobs.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES

say() { printf '%s\n' "$@" >&2; }

die() {
	say "${0##*/}: $1" "${@:2}"
	exit 1
}

# Tell the user something from inside a step, whose output goes to a log.
notice() {
	say "$@"
	[[ -z ${STEP_NOTICES:-} ]] || printf '%s\n' "$@" >>"$STEP_NOTICES"
}

# git without the user's settings, which would leak into commits and patches.
plain_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
	GIT_COMMITTER_NAME=branchtrace GIT_COMMITTER_EMAIL=branchtrace@invalid \
		git -c core.attributesFile=/dev/null -c gc.auto=0 "$@"
}

# hold_lock FILE: wait for the lock, and keep it until this shell exits.
hold_lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}>"$1"
	flock "$fd"
}

# user_path PATH: not every shell expands a ~ after an equals sign.
user_path() { printf '%s\n' "${1/#\~\//$HOME/}"; }

# Set SCRATCH to a folder that goes away with this shell.
make_scratch() {
	SCRATCH=$(mktemp -d "$(realpath -- "${TMPDIR:-/tmp}")/branchtrace.XXXXXX")
	trap 'rm -rf "$SCRATCH"' EXIT
}

# triplet ARCH: the compiler prefix for host, arm64, arm or x86_64.
triplet() {
	case $1 in
	host) gcc -dumpmachine ;;
	arm64) echo aarch64-linux-gnu ;;
	arm) echo arm-linux-gnueabihf ;;
	x86_64) echo x86_64-linux-gnu ;;
	*) die "unknown architecture '$1': use arm64 or x86_64" ;;
	esac
}

# variant_dir VARIANT: the folder that holds its linux/ and what is built from it.
variant_dir() {
	if [[ $1 == patched ]]; then
		echo "$BUILD"
	else
		echo "$BUILD/$1"
	fi
}

# The lines of list files, without comments and blank lines.
list_items() { sed -e 's/[[:space:]]*#.*//' -e 's/\r$//' -e '/^$/d' "$@"; }

# part_files PART: its pathspecs, on one line.
part_files() { sed -n "s/^$1\t\+//p" "$TOP/configs/parts"; }

# suite_field FIELD SUITE...: the words of those suites' "# FIELD:" lines, each once.
suite_field() {
	local suite

	for suite in "${@:2}"; do
		sed -n "s/^# $1: //p" "$TOP/tests/$suite.test"
	done | tr ' ' '\n' | awk '!seen[$0]++'
}

# suites_with PATTERN [-L]: those with such a line, or those without.
suites_with() { grep "${2:--l}" -E "^# $1" /dev/null "$TOP"/tests/*.test | sed -n 's,.*/\(.*\)\.test$,\1,p'; }

# The suites that run unless others are named. Those with these lines have targets of their own.
all_suites() { suites_with '(Config|Slow):' -L; }

# update_file FILE: write standard input to it, keeping its date if nothing differs.
update_file() {
	local text

	text=$(cat)
	[[ -f $1 && $(<"$1") == "$text" ]] || printf '%s\n' "$text" >"$1"
}

# kbuild SOURCE OUTPUT ARCH ARGUMENT...: run the kernel's make. The fixed
# identity keeps the host's name out of the image and the objects cacheable,
# and NOCPP2 saves ccache from preprocessing each file twice.
kbuild() {
	local prefix

	prefix=$(triplet "$3")-
	KBUILD_BUILD_TIMESTAMP=@0 KBUILD_BUILD_USER=branchtrace KBUILD_BUILD_HOST=branchtrace \
	KBUILD_BUILD_VERSION=1 CCACHE_NOCPP2=1 \
		make -C "$1" -j "$JOBS" O="$2" ARCH="$3" LOCALVERSION= \
		CROSS_COMPILE="$prefix" CC="ccache ${prefix}gcc" HOSTCC='ccache gcc' "${@:4}"
}

# lost_options WANTED CONFIG: the lines of WANTED that Kconfig dropped. It does so
# in silence if an option is misspelt, or if its dependencies are off.
lost_options() {
	grep -vxFf <(sed -E 's/^# (CONFIG_\w+) is not set/\1=n/' "$2") "$1"
}

# target_cc host|arm64|x86_64 [gcc|g++]: the compiler for user-space programs.
target_cc() {
	local triplet root=$BUILD/sysroot-$1

	triplet=$(triplet "$1")
	printf 'ccache %s' "$triplet-${2:-gcc}"
	[[ $1 == host ]] || printf ' %s' "--sysroot=$root" "-L$root/usr/lib/$triplet" \
		"-Wl,-rpath-link,$root/usr/lib/$triplet"
}

# Pack the files named on standard input as a piece of an initramfs.
pack_cpio() { sort | cpio --quiet -o -H newc -R 0:0 --reproducible; }
