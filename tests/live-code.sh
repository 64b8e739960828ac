# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the suites that trace the workload live-code.
. "$(dirname "${BASH_SOURCE[0]}")/kernel-tests.sh"

# shellcheck disable=SC2034 # for the suites
USER_STAGES='dlclose fork mremap vdso jit exec'
# shellcheck disable=SC2034 # for the suites
TEXT_POKE=/opt/kselftest/arm64/text_poke/text_poke
# The suite's options for its guests.
KERNEL=()

# guest VM-OPTION... <<SCRIPT: run it there, in this check's folder.
guest() { vm --icount --share "$PWD" "${KERNEL[@]}" "$@" arm64 -- bash -euo pipefail -c "$(cat)"; }

# record 'PERF RECORD OPTIONS' 'STAGES' ['COMMANDS BEFORE']: on 4 CPUs. This leaves perf.data, the
# log, and the files that ran under root/. With KUnit enabled, a module of tests runs code as it loads.
record() {
	guest --smp 4 --insn-log log --append 'kunit.enable=1 kunit.autorun=1' \
		--append 'kunit.filter_glob=coresight_*.*_test_limit' <<-EOF
		echo 0 >/proc/sys/kernel/randomize_va_space
		# Tracing would otherwise patch the scheduler, which the other CPUs may be in.
		echo 0 >/sys/kernel/tracing/options/record-cmd
		mkdir /run/work "$PWD/root"
		cd /run/work
		for module in etm4x_cfg_kunit coresight_trbe_kunit; do
			rmmod \$module
			ln -s "\$(modinfo -n \$module)" \$module
		done
		${3:-}
		perf --buildid-dir "$PWD/root/.debug" record -q -m 1M,16M $1 -- live-code $2
		if [[ '$2' == *jit* ]]; then
			perf --buildid-dir "$PWD/root/.debug" inject --jit -i perf.data -o "$PWD/perf.data"
		else
			cp -r perf.data "$PWD"
		fi
		cp -L --parents /usr/local/bin/live-code* /usr/bin/true /usr/lib/*/{ld-linux-*,libc.so.6} \
			\$(find /run/work -name 'jitted-*') "$PWD/root"
	EOF
}

script() { "$PERF" script -i perf.data --symfs root "$@"; }

# equals_log AT-LEAST ARGUMENT...: record that. perf must give every instruction of the log, and no error.
equals_log() {
	record "${@:2}"
	script --itrace=i1ie -F cpu,ip 2>errors | "$BUILD/tools-host/trace-check" log - >result 2>&1 ||
		die "$(cat result errors)"
	expect_no_line . errors
	expect 'instructions' "$(awk '{ print $4 }' result)" -ge "$1"
	echo "figure: $(cut -d' ' -f1-5 result)"
}

# ran PATTERN...: the decode names a function that matches each.
ran() {
	local pattern

	script --itrace=b -F ip,sym | awk '!seen[$2]++ { print $2 }' >functions
	for pattern; do
		expect_line "$pattern" functions
	done
}
