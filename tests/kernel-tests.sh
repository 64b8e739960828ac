# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the suites that run kselftests and KUnit tests in a guest.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The harness ends a case long before this, so a guest that is silent for so long has hung.
SILENCE=120
MOST_GUESTS=12

# one_guest ARCH 'VM OPTIONS' PROGRAM...: its output goes to 'output', and its fate to 'fate'.
one_guest() {
	local options line guest status=0 reading

	read -ra options <<<"$2"
	exec 3< <(exec "$TOP/scripts/vm" --timeout 3000 --share . --console console "${options[@]}" "$1" -- \
		run-cases "$(<started)" "$(printf '%s\n' "${wanted_cases[@]}")" "${@:3}" 2>fate)
	guest=$!
	while IFS= read -r -t $SILENCE -u 3 line || { reading=$? && false; }; do
		printf '%s\n' "$line"
	done >output
	((reading <= 128)) || kill $guest
	wait $guest || status=$?
	exec 3<&-
	if ((reading > 128)); then
		note_hang
		{ echo "vm: the guest hung, with no output for $SILENCE s" && tail -n 20 console; } >fate
	fi
	return $status
}

# kselftests ARCH 'VM OPTIONS' 'PROGRAM [ARGUMENT...] [/ PATTERN...]'...
# Run the cases of these harness programs, or those whose names match. A kernel warning,
# a crash or a hang is the failure of the case that was running, and a new guest takes
# up after it. All of the output is left in $SCRATCH/tap.
kselftests() {
	local guests status running

	: >started
	: >"$SCRATCH/tap"
	for ((guests = 1; ; guests++)); do
		status=0
		one_guest "$@" || status=$?
		tee -a "$SCRATCH"/{tap,cases} <output
		cat fate >&2
		((status > 1)) || break

		sed -n 's/^#  RUN  *\(.*\) \.\.\.$/\1/p' output >>started
		running=$(awk '/^#  RUN / { name = $3 } /^(not )?ok / { name = "" } END { print name }' output)
		[[ $running ]] || die "$(<fate)"
		# The case answers for the guest's fate, and the check does not.
		: >"$SCRATCH/log"
		{
			echo 'KTAP version 1'
			head -n 25 fate | sed 's/^/#   /'
			echo "not ok 1 $running"
		} >>"$SCRATCH/cases"
		mv console "console-$running"
		! hung_too_often || return 0
		((guests < MOST_GUESTS)) || die "$MOST_GUESTS cases have brought the kernel down, so the rest did not run"
	done
	[[ $guests -gt 1 ]] || expect_line '^(not )?ok ' output
}

# kunit_tests ARCH 'VM OPTIONS' PATTERN: the subject's own KUnit suites whose names match.
# With kunit.filter_glob, a kernel such as 6.18.15 frees the suites that debugfs then reads.
kunit_tests() {
	local options status=0

	read -ra options <<<"$2"
	vm --smp 1 "${options[@]}" --append 'kunit.enable=1 kunit.autorun=1' "$1" -- \
		find /sys/kernel/debug/kunit -path "*/kunit/$3/results" -exec cat {} + >kunit || status=$?
	[[ -s kunit || $status != 0 ]] || not_run 'this tree has no KUnit tests of the driver'
	cat kunit >>"$SCRATCH/cases"
	return $status
}

# own_kselftests ARCH 'VM OPTIONS' PATTERN: those of the subject's own whose names match,
# through the kernel's run_kselftest.sh.
own_kselftests() {
	local options

	read -ra options <<<"$2"
	grep -aq run_kselftest.sh "$(variant_dir "$VARIANT")/selftests-$1.cpio" ||
		not_run 'this tree has no kselftests of the driver'
	vm --timeout 1200 "${options[@]}" "$1" -- run-own-kselftests "$3" | tee output
	[[ -s output ]] || not_run 'this tree has no kselftests of the driver'
	cat output >>"$SCRATCH/cases"
	expect_line '^(not )?ok ' output
}
