# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# CoreSight measurements that 'make run', the benchmark and the suites share. Every guest
# counts time in instructions, so every result repeats. Each function works in the current folder.

# shellcheck disable=SC2034 # for those that source this
CPUS=(max neoverse-n2 cortex-a710) PROGRAMS=(sort gzip python3)
# The AUX area that each perf gives an ordinary user on two cores.
# shellcheck disable=SC2034
STOCK_KIB=128 PATCHED_KIB=2048

# measuring_vm stock|patched VM-OPTION...: VARIANT can name another kernel and perf than the patched.
measuring_vm() {
	[[ $1 != stock ]] || set -- "$1" --stock "${@:2}"
	"$TOP/scripts/vm" --icount --timeout 1800 "${@:2}"
}

# For a guest: run a command as an ordinary user, the same way each time.
as_user() {
	setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp PYTHONHASHSEED=0 "$@"
}

# For a guest. prepare PROGRAM PERCENT: make its input, and set 'command' to that part
# of a run of over 100 million instructions.
prepare() {
	echo 0 >/proc/sys/kernel/randomize_va_space
	case $1 in
	sort) seq $((800 * $2)) | rev >input && command=(sort input) ;;
	gzip) head -c $((4500 * $2)) /usr/bin/bash >input && command=(gzip -nc input) ;;
	python3) command=(python3 -c "sum(i * i for i in range($((1300 * $2))))") ;;
	esac
}

# by_default stock|patched PROGRAM PERCENT VM-OPTION...: an ordinary user records it in perf.data
# with no option but the event, on two cores. perf's messages are in 'told'. In 'counted' is the
# PMU's count of the instructions of another run, which is a little too high.
by_default() {
	measuring_vm "$1" --smp 2 --share . "${@:4}" arm64 -- bash -ec "
		$(declare -f as_user prepare)
		cd /tmp
		prepare $2 $3
		as_user perf record -e cs_etm//u \"\${command[@]}\" 2>told >/dev/null || { cat told >&2; exit 1; }
		as_user perf stat -x, -e instructions:u \"\${command[@]}\" 2>counted >/dev/null
		cp perf.data told counted ~-"
}

# Print the instructions of that recording if they are all those in the folder 'ran', with no
# loss flag. If not, say why and fail.
whole_recording() {
	local result

	if result=$("$BUILD/tools-host/trace-check" ran perf.data) && [[ $result == *'; 0 lost'* ]] &&
		! grep '^AUX data' told >&2; then
		rm -r ran
		grep -oP '\d+(?= instructions)' <<<"$result"
	else
		say "the trace is not whole: $result"
		return 1
	fi
}

# default_shares PROGRAM PERCENT VM-OPTION...: print the instructions that ran, and the percent of
# them that stock and patched recover, rounded down. trace-check cannot find where the stock
# kernel takes up after a gap, so the patched perf counts a trace that is not whole. If the patched
# trace is one of those, the total is the PMU's.
default_shares() {
	local ran patched=100.00

	by_default patched "$@" --insn-log ran || return
	if ! ran=$(whole_recording); then
		ran=$(cut -d, -f1 counted) && patched=$(decoded_share "$ran") || return
	fi
	by_default stock "$@" || return
	echo "$ran $(decoded_share "$ran") $patched"
}

# decoded_share TOTAL
decoded_share() {
	"$BUILD/bin/perf" script -i perf.data --symfs "$BUILD/sysroot-arm64" --itrace=i1000i -F ip 2>/dev/null |
		awk -v ran="$1" 'END { printf "%.2f\n", int(10000 * 1000 * NR / ran) / 100 }'
}

# driver_cost stock|patched CPU KIB ROUNDS: a real-time perf records that many rounds of laps on
# one core. Print the instructions of an interrupt and of a switch in and out, and for each MiB
# of trace the interrupts, their instructions, and those together with the switches'.
driver_cost() {
	local functions bytes

	functions=$(measuring_vm "$1" --smp 1 --cpu "$2" arm64 -- \
		grep -wE 'arm_trbe_irq_handler|etm_event_(add|del)' /proc/kallsyms |
		awk '{ printf ",%s=%s", $3, $1 }') || return
	bytes=$(measuring_vm "$1" --smp 1 --cpu "$2" --qemu -d --qemu plugin --qemu -D --qemu calls \
		--qemu -plugin --qemu "$BUILD/tools-host/call-cost.so$functions" arm64 -- sh -ec "
		perf record -qBN -r 1 -e cs_etm//u -m,$3K -o perf.data laps $4
		stat -c %s perf.data; rm perf.data") || return
	awk -v bytes="$bytes" '
		$2 < 5 { print "too few calls of " $1 >"/dev/stderr"; failed = 1; exit 1 }
		$1 ~ /irq/ { calls = $2; irq = $3; next }
		{ one_switch += $3 / $2; switches += $3 }
		END {
			if (!failed)
				printf "%.0f %.0f %.1f %.0f %.0f\n", irq / calls, one_switch, calls * 2^20 / bytes,
					irq * 2^20 / bytes, (irq + switches) * 2^20 / bytes
		}' calls
}
