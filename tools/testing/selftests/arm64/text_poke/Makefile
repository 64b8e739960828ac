# SPDX-License-Identifier: GPL-2.0

CFLAGS += -Wall -O2 $(KHDR_INCLUDES)
TEST_GEN_PROGS := text_poke

include ../../lib.mk
