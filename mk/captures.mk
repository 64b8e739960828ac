# SPDX-License-Identifier: GPL-2.0

all: lister

lister: opencsd-host ## Build OpenCSD's trc_pkt_lister, which perf's decoding is compared with
	$(step) -a opencsd-host -o build/opencsd-host/bin lister scripts/build/opencsd stock host tests
	mkdir -p build/bin
	ln -sf ../opencsd-host/bin/trc_pkt_lister build/bin

decoder-tests: lister patched-opencsd-host
	$(step) -a patched-opencsd-host -o build/patched-opencsd-host/bin $@ scripts/build/opencsd patched host tests

.PHONY: lister decoder-tests
