# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by suites: a copy of the workbench whose upstream trees have a few files.

# Make it in repo/, beside linux/, qemu/ and opencsd/, and go there.
toy() {
	export HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache
	export KUNIT_TOOL=$BUILD/linux/tools/testing/kunit
	unset XDG_CONFIG_HOME GIT_CONFIG_GLOBAL LINUX_SRC QEMU_SRC OPENCSD_SRC VARIANT INSTALL KDIR SERIES SUITES OUT FROM MBOX CONFIG
	mkdir -p home repo linux/{drivers,tools/perf} qemu/target opencsd/decoder/include/opencsd
	git config --global user.name branchtrace
	git config --global user.email branchtrace@invalid

	printf 'VERSION = 7\nPATCHLEVEL = 3\nSUBLEVEL = 8\n' >linux/Makefile
	touch linux/Kconfig
	seq 20 >linux/drivers/old.c
	echo perf >linux/tools/perf/perf.c
	echo 11.1.4 >qemu/VERSION
	printf '#define OCSD_VER_%s\n' 'MAJOR 0x1' 'MINOR 0x5' 'PATCH 0x5' >opencsd/decoder/include/opencsd/ocsd_if_version.h

	cp -r "$TOP"/{Makefile,scripts,configs,mk} repo
	echo git >repo/configs/packages/host
	cd repo || return
}

toy_make() { make LINUX_SRC=../linux QEMU_SRC=../qemu OPENCSD_SRC=../opencsd "$@"; }

# toy_commit FILE SUBJECT: add a line to a file of build/linux.
toy_commit() {
	printf '%s \n' "$2" >>"build/linux/$1"
	git -C build/linux add "$1"
	git -C build/linux commit -qm "$2"
}

# toy_cover SERIES/TOPIC FIRST [HEADER-LINE...]
toy_cover() {
	printf '%s\n' "First: $2" 'Tree: toys' "${@:3}" "Subject: ${1/\//: }" '' 'The body.' '# A transcript' \
		>"patches/$1.cover"
}

toy_with_patches() {
	toy
	toy_make import
	toy_commit drivers/new.c 'Add a driver'
	toy_commit tools/perf/perf.c 'Fix perf'
	toy_make export
}
