# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the suites that run the CoreSight kselftests.
. "$(dirname "${BASH_SOURCE[0]}")/kernel-tests.sh"

# shellcheck disable=SC2034 # for the suites
NMI='--append irqchip.gicv3_pseudo_nmi=1'
# shellcheck disable=SC2034 # for the suites
NO_TRIGGER='--append coresight_trbe.trigger=0'
# A fault at every 40000th byte, as trbe_fault wants.
REPEAT=fault-at=20000,fault-period=40000

# counted 'VM OPTIONS' PROGRAM...: time is counted in instructions, so the host's load
# changes neither a result nor a time-out, and a sleep costs nothing.
counted() { kselftests arm64 "--icount $1" "${@:2}"; }

# faults FAULT 'VM OPTIONS' PROGRAM...
faults() { counted "--smp 1 --trbe fault=$1,$REPEAT $2" "${@:3}"; }
