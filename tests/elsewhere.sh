# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that record in a guest and decode on the host.

# The host has no cache of its own, so all that it knows comes with the recording.
export HOME=$SCRATCH/home PERF_CONFIG=/dev/null
mkdir "$HOME"

# compile OUTPUT NOPS GCC-OPTION...: a program that calls leaf() and the vDSO 100 times, and
# rare() 10 times. NOPS moves all that comes after leaf().
compile() {
	cat >program.c <<-'END'
		#include <time.h>
		__attribute__((noipa)) void leaf(void) { asm volatile(".rept " NOPS "\nnop\n.endr"); }
		__attribute__((noipa)) void rare(void) { asm volatile(""); }
		__attribute__((noipa)) void work(int round)
		{
			struct timespec now;

			leaf();
			if (round % 10 == 0)
				rare();
			clock_gettime(CLOCK_MONOTONIC, &now);
		}
		int main(void)
		{
			for (int round = 0; round < 100; round++)
				work(round);
			return 0;
		}
	END
	aarch64-linux-gnu-gcc -O1 -g -Wl,--build-id -DNOPS="\"$2\"" -o "$1" "${@:3}" program.c
}
