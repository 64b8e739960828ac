// SPDX-License-Identifier: GPL-2.0
/*
 * The two libraries of live-code. Each has work() at the same offset, with its
 * branches in other places. work() needs no relocation, so it runs anywhere.
 */

unsigned long work(unsigned long turns)
{
	unsigned long x = 1;

	while (turns--) {
		asm volatile(".rept %c1\n\tnop\n\t.endr" : "+r" (x) : "i" (3 * LIBRARY));
		x = x * 5 + LIBRARY;
		if (x & 4)
			asm volatile(".rept %c0\n\tnop\n\t.endr" : : "i" (5 - LIBRARY));
	}
	return x;
}
