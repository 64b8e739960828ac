# SPDX-License-Identifier: GPL-2.0
#: PERF_SEEDS=N        seeds for 'make stress-perf'; each gives 20 damaged files (default: 25)

recordings: qemu tests-arm64 guest-arm64
	$(step) $(addprefix -a ,qemu kernel-arm64 perf-arm64 tools-arm64) -o build/recordings \
		recordings scripts/build/recordings

real-traces: qemu tests-arm64 guest-arm64
	$(step) $(addprefix -a ,qemu kernel-arm64 perf-arm64) -o build/real-traces real-traces scripts/build/real-traces

plain-perf: tree-linux ## Build our perf with unpatched OpenCSD, as build/bin/perf-plain
	mkdir -p build/plain
	ln -sfn ../linux build/plain/linux
	$(MAKE) VARIANT=plain perf-host

bench: $(if $(filter perf-decode%,$(or $(BENCHES),perf-decode)),real-traces plain-perf)

stress-perf: perf-host ## Decode random programs and damaged files with perf under ASan
	mkdir -p build/asan
	ln -sfn ../linux build/asan/linux
	DEBUG=1 EXTRA_CFLAGS=-fsanitize=address $(MAKE) VARIANT=asan perf-host
	ASAN_OPTIONS=abort_on_error=1:detect_leaks=0:allocator_may_return_null=1 \
		VARIANT=asan PERF_TEST_SEEDS=$(or $(PERF_SEEDS),25) tests/perf-decode.test
	build/bin/perf-asan test -F 'Growing an array'

check-profiles: packages-profiles qemu guest-arm64 perf-host ## Check that BOLT and llvm-profgen accept a guest's trace
	VARIANT=$(VARIANT) tests/perf-profile.check

.PHONY: recordings real-traces plain-perf stress-perf check-profiles
