# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced, after lib.sh, by the suites that compare the LBR's stacks with the instruction log.

# agrees_with_log 'VM OPTIONS' EVENT FILTER [user|SPACING]
# The last argument is lbr-check's. Without it, the stacks must have kernel branches too.
agrees_with_log() {
	local options

	read -ra options <<<"$1"
	# perf keeps off the logged CPU. A context switch can change the spacing of the
	# samples, so nothing may preempt the program.
	vm "${options[@]}" --icount --share "$PWD" --insn-log log x86_64 -- \
		taskset 1 perf record -q -m 512 -e "$2" -j "$3" -c 251 --no-buildid taskset 2 chrt -f 1 logged-walk
	# The first and last stacks may reach outside the log.
	"$PERF" script --comms logged-walk -F brstack | sed '1d;$d' |
		"$BUILD/tools-host/lbr-check" log ${4:+"$4"} >result
	expect_line '^[0-9]{3} stacks agree' result
	[[ ${4:-} ]] || expect_line ', [0-9]{3,} of them in the kernel' result
	echo "figure: $(<result)"
}
