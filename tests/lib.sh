# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by every suite. A suite prints KTAP. Given arguments, it runs only what matches
# one of those patterns: CHECK, or 'CHECK / CASE'. It fails if a pattern matches no check.
#
# Two lines at the top of a suite say what has to be built for it:
#   # Judges: PART...     of configs/parts; these come from VARIANT, with CONFIG
#   # Needs: TARGET...    make's targets for the rest, which is always the patched one
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib/config.sh"

SUITE=$(basename "$0" .test)
subject=${VARIANT:-patched}
CONFIG=$(config_fragments | paste -sd' ')
results=${RESULTS:-$(variant_dir "$subject")/results}/$SUITE
rerun=${0#"$TOP"/}
[[ $subject == patched ]] || rerun="VARIANT=$subject $rerun"
[[ -z $CONFIG ]] || rerun="CONFIG=${CONFIG@Q} $rerun"
unset RESULTS

# variant_for PATTERN: where that part comes from. A script with neither line takes all from the subject.
variant_for() {
	if grep -qE "^# Judges:.* $1" "$0" || ! grep -qE '^# (Judges|Needs):' "$0"; then
		echo "$subject"
	else
		echo patched
	fi
}

VARIANT=$(variant_for kernel-) PERF_VARIANT=$(variant_for 'perf-(arm64|x86_64)')
PERF=$(variant_dir "$(variant_for perf-host)")/perf-host/perf
[[ $VARIANT == "$subject" ]] || CONFIG=
export VARIANT PERF_VARIANT PERF CONFIG

patterns=("$@") unmatched=("$@") checks=0 failures=0
make_scratch
rm -rf "$results"
echo 'KTAP version 1'

finish() {
	local status=$?

	if ((!status && ${#unmatched[@]})); then
		say "no check's name matches: ${unmatched[*]}"
		status=1
	fi
	((!status)) || echo "not ok $((checks + 1)) the suite as a whole"
	# Checks may share recordings.
	((!failures)) || cp -r "$SCRATCH/." "$results/shared" 2>/dev/null || true
	rm -rf "$SCRATCH"
	exit $((status ? status : failures > 0))
}
trap finish EXIT
trap 'exit 130' INT TERM

GUEST_DIED='^vm: the (kernel reported|guest)'

# A kernel that hangs every guest would keep a suite busy for hours.
MOST_HANGS=3
note_hang() { echo >>"$SCRATCH/hangs"; }
hung_too_often() { [[ -e $SCRATCH/hangs ]] && (($(wc -l <"$SCRATCH/hangs") >= MOST_HANGS)); }

vm() {
	local status=0

	"$TOP/scripts/vm" --timeout 300 "$@" || status=$?
	((status != 124)) || [[ $SUITE == vm ]] || note_hang
	return $status
}

# selected CHECK: whether it is to run. This sets wanted_cases to patterns, or to none for all.
selected() {
	local i check whole=$((${#patterns[@]} == 0))

	wanted_cases=()
	for i in "${!patterns[@]}"; do
		check=${patterns[i]%% / *}
		# shellcheck disable=SC2053 # a pattern
		[[ $1 == "$check" || $1 == $check ]] || continue
		unset 'unmatched[i]'
		[[ ${patterns[i]} == *' / '* ]] || whole=1
		wanted_cases+=("${patterns[i]#* / }")
	done
	((!whole)) || wanted_cases=()
	((whole || ${#wanted_cases[@]}))
}

# The last AUX records of each recording in the check's folder.
aux_records() {
	local file

	find "$SCRATCH/check" -type f -size +0 | while read -r file; do
		cmp -s -n 8 "$file" <(echo PERFILE2) || continue
		timeout 60 "$BUILD/perf-host/perf" report -D --no-itrace -i "$file" 2>/dev/null |
			grep -ao 'PERF_RECORD_AUX .*' >"$file.records" || true
		tail -n 8 "$file.records" | sed "s/^PERF_RECORD_AUX/AUX: ${file##*/}:/"
	done
}

# What a failed check has to say: the guest's fate if it died, and else the command that failed.
failure_message() {
	grep -aE -m 1 -A 25 "$GUEST_DIED" "$SCRATCH/log" && return
	if [[ -s $SCRATCH/why ]]; then
		head -n 25 "$SCRATCH/why"
	else
		head -n 1 "$SCRATCH/commands"
		tail -n 25 "$SCRATCH/log"
	fi
}

# check NAME COMMAND...: run it in an empty folder. Any failing command in it fails the
# check, and the folder is then kept. Lines that start with "figure: " are always shown.
check() {
	local name=${1//#/} kept status

	shift
	selected "$name" || return 0
	checks=$((checks + 1))
	if hung_too_often; then
		echo "ok $checks $name # SKIP not run: $MOST_HANGS guests of this suite have hung"
		return
	fi
	rm -rf "$SCRATCH"/{check,why,absent}
	mkdir "$SCRATCH/check"
	: >"$SCRATCH/cases"
	: >"$SCRATCH/commands"
	set +e
	(
		set -eE
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: this failed: $BASH_COMMAND" >>"$SCRATCH/commands"' ERR
		# shellcheck disable=SC2317 # the command calls it
		die() { printf '%s\n' "$@" | tee "$SCRATCH/why" >&2; exit 1; }
		cd "$SCRATCH/check"
		"$@"
	) >"$SCRATCH/log" 2>&1 </dev/null
	status=$?
	set -e
	if [[ -e $SCRATCH/absent ]]; then
		echo "ok $checks $name # SKIP not run: $(<"$SCRATCH/absent")"
		return
	fi

	{ grep -aE '^(figure|recovered): ' "$SCRATCH/log" || true; } >"$SCRATCH/message"
	if ((status)); then
		{ failure_message && aux_records; } >>"$SCRATCH/message"
	elif [[ ! -s $SCRATCH/cases ]]; then
		sed 's/^/#   /' "$SCRATCH/message"
		echo "ok $checks $name"
		return
	fi
	kept=$results/$checks-$(tr -cs 'a-zA-Z0-9\n' - <<<"${name:0:60}")
	SUITE=$SUITE VARIANT=$subject "$TOP/scripts/run/results" check $checks "$name" $status "$SCRATCH/cases" \
		"${kept#"$TOP"/}" "$rerun" "${wanted_cases[@]}" <"$SCRATCH/message" && return
	failures=$((failures + 1))
	mkdir -p "$results"
	mv "$SCRATCH/check" "$kept"
	mv "$SCRATCH/log" "$kept/check.log"
}

# not_run REASON: end a check for which the subject has nothing to test.
not_run() {
	echo "$1" >"$SCRATCH/absent"
	exit 0
}

# expect WHAT GOT OPERATOR WANTED, with an operator of test(1).
expect() { test "$2" "$3" "$4" || die "$1: got '$2', wanted $3 '$4'"; }

# expect_line PATTERN FILE, and its opposite.
expect_line() { grep -aqE -- "$1" "$2" || die "no line matches '$1' in:" "$(tail -n 20 "$2")"; }
expect_no_line() { ! grep -aE -- "$1" "$2" || die "$(grep -aE -m 5 -- "$1" "$2" | sed 's/^/unwanted: /')"; }

# refused PATTERN COMMAND...: it must fail, and say why.
refused() {
	local pattern=$1

	shift
	! ("$@") >"$SCRATCH/refusal" 2>&1 || die "'$*' succeeded"
	rm -f "$SCRATCH/why"
	expect_line "$pattern" "$SCRATCH/refusal"
}

# tap COMMAND...: each result in its output, which is also left in $SCRATCH/tap, is a case
# of the check. The check itself fails only for what no case accounts for.
tap() {
	local status=0

	"$@" | tee "$SCRATCH/tap" || status=$?
	cat "$SCRATCH/tap" >>"$SCRATCH/cases"
	expect_line '^K?TAP version' "$SCRATCH/tap"
	expect_line '^ *(not )?ok ' "$SCRATCH/tap"
	((status == 0)) || { ((status == 1)) && grep -aq '^ *not ok ' "$SCRATCH/tap"; } ||
		die "'${*:1:6}' ended with status $status:" "$(tail -n 20 "$SCRATCH/tap")"
}
