# SPDX-License-Identifier: GPL-2.0
# Builds the programs of one TARGET into $(O); scripts/build/tools runs it.
# A program is its own source file, the objects named for it below, and what
# it uses of lib/. QEMU builds the models, from their meson.build.

names = $(notdir $(basename $(wildcard $(1))))
checkers := $(call names,checkers/*.c)
plugins := $(addsuffix .so,$(call names,plugins/*.c))
arm-tests := trbe-test ete-test resource-test etr-test random-writes-test simulator-check

workloads-host := many-cpus one-sample wrap-capture
workloads-arm64 := branchy call-tree deep-calls known-count kvm-guest laps live-code \
	logged-stress mixed-work nmi-sweep poweroff steps
workloads-x86_64 := lbr-cost logged-walk poweroff

others-host := $(checkers) $(plugins) $(arm-tests) amd-pmu-test pmu-test
others-arm64 := bare-metal-test live-code-1.so live-code-2.so
others-x86_64 := pmu-check

in_o = $(addprefix $(O)/,$(1))
programs := $(call in_o,$(workloads-$(TARGET)) $(others-$(TARGET)))
all: $(programs)

obj := $(O)/.obj
objects = $(patsubst %,$(obj)/%.o,$(basename $(1)))
selftests := $(LINUX)/tools/testing/selftests

CFLAGS += -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror \
	-iquote lib -isystem $(OPENCSD)/include -isystem $(selftests)
sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all
opencsd := -L$(OPENCSD)/lib -lopencsd_c_api -lopencsd -lstdc++

# Checkers, and the workloads for a decoder
lib := $(call objects,$(wildcard lib/*.c))
$(call in_o,$(checkers)): $(O)/%: $(obj)/checkers/%.o $(obj)/lib.a
$(call in_o,$(checkers)): LDLIBS := $(opencsd)
$(call in_o,$(workloads-host)): $(obj)/lib.a

# Plugins
$(call in_o,$(plugins)): $(O)/%.so: $(obj)/plugins/%.o
$(call in_o,$(plugins)): LDLIBS := -shared
$(obj)/plugins/%: CFLAGS += -fPIC -isystem $(QEMU)/include/plugins \
	$(shell pkg-config --cflags glib-2.0)

# Workloads
$(call in_o,$(workloads-$(TARGET))): $(O)/%: $(obj)/workloads/%.o
$(O)/known-count $(O)/laps: LDLIBS := -nostdlib -static
$(O)/call-tree: LDLIBS := -static -pthread
$(O)/live-code $(O)/mixed-work: LDLIBS := -pthread
$(O)/steps: LDLIBS := -static-pie -pthread
$(obj)/workloads/steps.o: CFLAGS += -fPIE
$(O)/logged-walk: LDLIBS := -nostdlib -static -Wl,-e,main
$(obj)/workloads/logged-walk.o: CFLAGS += -fno-stack-protector
$(obj)/workloads/lbr-cost.o: CFLAGS += -iquote $(selftests)/perf_events

$(O)/live-code-1.so $(O)/live-code-2.so: $(O)/%.so: $(obj)/workloads/%.o
$(O)/live-code-%.so: LDLIBS := -shared -nostdlib
$(obj)/workloads/live-code-1.o $(obj)/workloads/live-code-2.o: $(obj)/workloads/live-code-%.o: \
		workloads/live-code-lib.c Makefile
	$(compile) -fPIC -Wno-missing-prototypes -DLIBRARY=$*

# These use the CoreSight kselftests' sessions and verifier. logged-stress
# is the stress test as it is, with three of its calls diverted.
sessions := $(call objects,$(addprefix coresight/,session util verify workload workload_step \
	decode_opencsd))
$(O)/kvm-guest: $(call objects,$(addprefix coresight/,guest util workload workload_step))
$(obj)/workloads/kvm-guest.o: CFLAGS += -iquote $(selftests)/coresight -Wno-unused-parameter
$(O)/nmi-sweep: $(sessions)
$(O)/nmi-sweep: LDLIBS := -pthread $(opencsd)
$(O)/logged-stress: $(sessions) $(obj)/coresight/trbe_stress.o
$(O)/logged-stress: LDLIBS := -pthread $(opencsd) -Wl,--wrap=srandom,--wrap=verify,--wrap=session_close
$(obj)/coresight/% $(obj)/workloads/nmi-sweep.o $(obj)/workloads/logged-stress.o: CFLAGS += -pthread \
	-iquote $(selftests)/coresight $(uapi) -Wno-unused-parameter -Wno-sign-compare
uapi := -isystem $(LINUX)/tools/include/uapi
# That copy of linux/kvm.h needs the kernel's own headers.
$(obj)/coresight/guest.o: uapi :=
vpath coresight/% $(selftests)

# The models' tests. Those on the host run under the sanitizers.
$(call in_o,$(arm-tests)): $(O)/%: $(obj)/arm-model/test/%.o $(obj)/lib.a \
	$(call objects,$(wildcard arm-model/ete/*.c arm-model/trbe/*.c) arm-model/test/rig)
$(O)/etr-test: $(call objects,$(wildcard arm-model/etr/*.c))
$(O)/ete-test: $(obj)/arm-model/test/program.o
$(call in_o,$(arm-tests)): LDLIBS := $(sanitize) $(opencsd)
$(O)/pmu-test: $(call objects,i386-model/test/pmu-test $(wildcard i386-model/intel/*.c))
$(O)/amd-pmu-test: $(call objects,i386-model/test/amd-pmu-test $(wildcard i386-model/amd/*.c))
$(O)/amd-pmu-test $(O)/pmu-test: LDLIBS := $(sanitize)
$(obj)/arm-model/test/%: CFLAGS += -Wno-override-init
$(obj)/i386-model/test/%: CFLAGS += -Wno-sign-compare -Wno-unused-parameter
ifeq ($(TARGET),host)
$(obj)/arm-model/% $(obj)/i386-model/%: CFLAGS += $(sanitize)
endif

$(O)/pmu-check: $(call objects,i386-model/test/pmu-check i386-model/test/sequences)
$(O)/pmu-check: LDLIBS := -Wl,-z,now

bare-metal := $(addprefix arm-model/test/bare-metal/,start runtime access buffer exceptions)
$(O)/bare-metal-test: $(call objects,$(bare-metal))
$(O)/bare-metal-test: LDLIBS := -nostdlib -static \
	-Wl,-N,-Ttext=0x40200000,--build-id=none,--no-warn-rwx-segments
$(call objects,$(bare-metal)): CFLAGS += -ffreestanding -fno-pie -mgeneral-regs-only \
	-mstrict-align -fno-stack-protector

$(programs):
	$(CC) -o $@ $(filter %.o,$^) $(filter $(obj)/lib.a,$^) $(LDLIBS)

$(obj)/lib.a: $(lib)
	rm -f $@
	$(AR) rcs $@ $^

compile = mkdir -p $(@D) && $(CC) $(CFLAGS) -MD -MP -MT $@ -c -o $@ $<
$(obj)/%.o: %.c Makefile
	$(compile)
$(obj)/%.o: %.S Makefile
	$(compile)

# Link again when OpenCSD has been rebuilt.
$(programs): $(OPENCSD)/lib/libopencsd.a

-include $(shell find $(obj) -name '*.d' 2>/dev/null)

.PHONY: all
.DELETE_ON_ERROR:
