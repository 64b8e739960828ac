# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the suites that run the CoreSight tests on a kernel with larger pages.
. "$(dirname "${BASH_SOURCE[0]}")/coresight.sh"

# Each of these takes the page size from $page, and the options for that kernel from $kernel.
page_size() {
	local options

	read -ra options <<<"$kernel"
	vm --smp 1 --icount "${options[@]}" arm64 -- env LD_SHOW_AUXV=1 true >out
	expect_line "^AT_PAGESZ: +$page\$" out
}

# With no locked memory of their own, perf gives a user 128 KiB, which may be as little as two pages.
unprivileged() {
	local options

	read -ra options <<<"$kernel"
	vm --smp 1 --icount --share . --insn-log log --cpu neoverse-n2 --trbe irq-delay=200 "${options[@]}" arm64 -- sh -ec '
		echo 0 >/proc/sys/kernel/perf_event_paranoid
		ulimit -l 0
		setpriv --reuid 65534 perf record -qBN -e cs_etm//u -o /tmp/perf.data mixed-work 1
		cp /tmp/perf.data .'
	"$BUILD/tools-host/trace-check" log perf.data | tee result
	expect_line ' [1-9][0-9]{4,} instructions.*; [0-9]+ lost in flagged gaps' result
	echo "figure: $(<result)"
}

# check_page_size BYTES 'VM OPTIONS'
check_page_size() {
	local page=$1 kernel=$2

	check 'the page size' page_size
	check 'KUnit' kunit_tests arm64 "--icount $kernel" 'coresight*'
	check 'max' counted "$kernel --trbe irq-delay=200" trbe_{stream,snapshot,full,control,sink,continuous} \
		'trbe_enable / !(*.prompt_enable)' 'trbe_throttle / *.sibling' ete_{config,filter}
	check 'errata on the first CPU' counted "$kernel --trbe errata-cpus=1,irq-delay=200" \
		'trbe_migrate / *.smallest_* *.every_pair' 'trbe_snapshot / *.at_wrap restart.smallest.*' \
		'trbe_stream / stream.thread.laps *.exact_end' 'trbe_full / *.thread.l* *.small*' \
		'trbe_lossless / lossless.1m.* stopped_reader.small*'
	# The interrupt at a watermark waits for the end of a page, so the faults must be further apart.
	check 'stage 1 faults' counted "$kernel --smp 1 --trbe fault=stage1,fault-at=$page,fault-period=$((page * 5 / 2))" \
		'trbe_fault precise / fault.*'
	check "an unprivileged user's trace on neoverse-n2 lacks only what is flagged" unprivileged
}
