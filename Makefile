# SPDX-License-Identifier: GPL-2.0
#
# The steps and their order. scripts/step decides from a step's inputs whether
# it has to run, so every target here is phony.

#: JOBS=N              parallel jobs for each step, and suites at a time (default: one a CPU)
#: INSTALL=no          print the missing Debian packages instead of installing them
#: LINUX_SRC=PATH      your own Linux tarball or tree as the base
#: QEMU_SRC=PATH       likewise for QEMU 11.1.y
#: OPENCSD_SRC=PATH    likewise for OpenCSD 1.5.y; our perf needs patches/opencsd to apply to it
#: DEBIAN_MIRROR=URL   where Debian's packages are (default: the mirror that apt uses)
#: DEBIAN_RELEASE=NAME the release that guests are made from (default: the host's)
#: SUITES='NAME...'    the suites of tests/ that 'make test' or 'make report' runs
#: BENCHES='NAME...'   the benchmarks of bench/ that 'make bench' runs (default: all)
#: RUNS=N              how often the benchmarks that scatter repeat (default: each has its own)
#: SERIES=NAME         the series for 'make b4', and for apply, report, prove and check-series (default: all)
#: VARIANT=stock       a guest's targets, such as guest-ARCH, build the unpatched tree
#: CONFIG='NAME...'    more kernel options: debug, kasan, 64k, 16k, kvm, bpf, patching, or a fragment's path
#: XDG_CACHE_HOME=DIR  downloads and ccache live in DIR/branchtrace (default: ~/.cache)

.NOTPARALLEL:
MAKEFLAGS += --no-print-directory
.SILENT:

GUESTS := $(patsubst scripts/lib/machine-%.sh,%,$(wildcard scripts/lib/machine-*.sh))

# A variant is a kernel tree and what is built from it: 'patched' in build/,
# any other in build/VARIANT/.
VARIANT := patched
ifeq ($(VARIANT),patched)
dir := build
else
dir := build/$(VARIANT)
tag := -$(VARIANT)
endif

# A path reaches the scripts as typed, whatever is in it.
quote = '$(subst ','\'',$(1))'
override CONFIG := $(value CONFIG)
export CONFIG

# A kernel with more options is built in a folder of its own.
config_sh = bash -c '. scripts/lib/config.sh; CONFIG=$$1; $(1)' make $(call quote,$(CONFIG))
config := $(if $(CONFIG),$(or $(shell $(call config_sh,config_name)),$(error CONFIG cannot be used)))
kernels := $(dir)$(config:%=/config-%)
kernel_tag := $(tag)$(config:%=-%)

# $(call files,PART): the tree and pathspecs that it is built from.
files = '$(dir)/linux $(shell sed -n 's/^$(1)\t\+//p' configs/parts)'

step := scripts/step -i scripts/lib/common.sh
source_linux := $(LINUX_SRC)
source_qemu := $(QEMU_SRC)
source_opencsd := $(OPENCSD_SRC)

all: qemu tools-host patched stock ## Build everything, run nothing

run: qemu tests-arm64 guest-arm64 tools-host perf-host ## Record a trace on the stock and the patched kernel, and compare
	$(MAKE) VARIANT=stock guest-arm64
	scripts/run/demo

subject := $(if $(value KDIR),user,$(VARIANT))
common_sh = $(shell bash -c '. scripts/lib/common.sh; $(1)')

# Of another tree, the suites that test only the kit would say nothing.
suites = $(or $(SUITES),$(filter $(if $(value KDIR),$(call common_sh,suites_with Judges:),%),$(call common_sh,all_suites)))
suite_field = $(call common_sh,suite_field $(1) $(suites:.test=))

# What those suites need, apart from the kernel and perf that they judge.
kit: plain-path known-SUITES packages tree-linux
	$(MAKE) VARIANT=patched CONFIG= plain-path $(call suite_field,Needs)

test: $(if $(value KDIR),have-kdir) kit ## Run the suites, on KDIR's kernel and perf if that is given
	$(MAKE) VARIANT=$(subject) plain-path $(addprefix part-,$(call suite_field,Judges))
	VARIANT=$(subject) scripts/run/tests $(suites)

test-configs: ## Run the suites that need a kernel with other options
	$(MAKE) test SUITES='$(call common_sh,suites_with Config:)'

test-slow: ## Run the suites that would take CI past its hour
	$(MAKE) test SUITES='$(call common_sh,suites_with Slow:)'

bench: known-BENCHES all ## Measure stock against patched; tables, CSV and plots go to build/bench
	scripts/run/benches $(BENCHES)

lint: plain-path packages-lint tree-qemu $(GUESTS:%=kernel-%) ## Run the linters
	scripts/series/lint

import: base-linux base-qemu base-opencsd ## Rebuild build/linux, build/qemu and build/opencsd from patches/
	scripts/series/import linux
	scripts/series/import qemu
	scripts/series/import opencsd

export: ## Write the commits in those trees to patches/
	scripts/series/export

check-saved: ## Fail if one of them holds work that is not exported
	scripts/series/check-saved

clean: ## Remove what was built; keep those trees and the cache
	[ ! -d build ] || find build -mindepth 1 -maxdepth 1 \
		! -name linux ! -name qemu ! -name opencsd ! -name base -exec rm -rf {} +

help: ## Show this list
	echo 'Targets:'
	sed -n 's/^\([a-z][^:#]*\):.* ## /\1\t/p' $(MAKEFILE_LIST) | sed 's/%/ARCH/' | expand -t 20 | sed 's/^/  /'
	printf '\nVariables:\n'
	sed -n 's/^#: /  /p' $(MAKEFILE_LIST)

packages: ## Install the missing Debian packages
	scripts/build/packages

packages-%: packages FORCE
	scripts/build/packages configs/packages/$*

# Refuse a misspelt name before the build, not after it.
known := known-SUITES known-BENCHES known-SERIES
$(known): known-%:
	scripts/lib/check-names $* $($*)

# Upstream would say so too, but only after the downloads.
plain-path:
	case $$(pwd -P) in *[[:space:]:]*) \
		echo "Linux and QEMU cannot be built in a path with a space or a colon: move '$$(pwd -P)'" >&2; \
		exit 1;; \
	esac

# A source given once stays the base until another is given.
base-%: packages FORCE
	[ -z '$(source_$*)' ] && [ -e build/base/$* ] && [ build/stamp/source-$* -nt configs/sources ] || { \
		$(step) fetch-$* scripts/build/fetch $* '$(source_$*)' && touch build/stamp/source-$*; }

tree-%: base-% FORCE
	scripts/series/import --if-stale $*

pristine-%: base-% FORCE
	$(step) -i build/base/$*/refs -o $(dir)/$* checkout-$*$(tag) scripts/build/checkout $* $(dir)/$*

# The target that makes a variant's tree. Whatever builds another variant sets its tree.
patched_tree = tree-$(1)
stock_tree = pristine-$(1)
user_tree = user-tree
tree = $(call $(VARIANT)_tree,$(1))

qemu: plain-path $(call tree,qemu) ## Build QEMU with the models
	$(step) -g $(dir)/qemu $(addprefix -i ,$(filter-out %/test,$(wildcard tools/branchtrace/*-model/*))) \
		-o $(dir)/bin/qemu-system-aarch64 qemu$(tag) scripts/build/qemu $(VARIANT)

kernel-%: plain-path $(call tree,linux) FORCE ## Build a guest's kernel
	$(step) -g $(call files,kernel-$*) -i configs/kernel/guest.config -i configs/kernel/older-releases -i Kconfig.fragment \
		$(if $(config),-t "$$($(call config_sh,config_fragments) | xargs -d '\n' cat)") \
		-o $(kernels)/kernel-$*/image kernel-$*$(kernel_tag) scripts/build/kernel $(VARIANT) $*

# Our own perf links the patched OpenCSD, and so does a side of a comparison that can use its cache.
uses_cache = $(and $(filter subject-%,$(VARIANT)), \
	$(shell grep -ls PKTDEC_BLOCK_CACHE $(dir)/linux/tools/perf/util/cs-etm-decoder/*.c))
decoder := $(if $(or $(filter patched asan,$(VARIANT)),$(uses_cache)),patched-)opencsd

perf-%: plain-path $(call tree,linux) $(decoder)-% FORCE ## Build perf for a guest, or for 'host'
	$(step) -g $(call files,perf-$*) -a $(decoder)-$* -t '$(if $(filter subject-%,$(VARIANT)),$(QUICK_PERF))' \
		-o $(dir)/perf-$*/perf perf-$*$(tag) scripts/build/perf $(VARIANT) $* $(decoder)

# The parts of configs/parts, each ready to be run.
part-kernel-%: kernel-% opencsd-% FORCE
	$(step) -a kernel-$*$(kernel_tag) -o $(kernels)/kernel-$*/modules.cpio \
		modules-$*$(kernel_tag) scripts/build/pack-kernel $(VARIANT) $*
	$(step) -g $(call files,selftests-$*) -a opencsd-$* -i scripts/build/install-selftests \
		-o $(dir)/selftests-$*.cpio selftests-$*$(tag) scripts/build/pack-own-selftests $(VARIANT) $*

part-perf-host: perf-host ;
part-perf-%: perf-% FORCE
	$(step) -a perf-$*$(tag) -o $(dir)/perf-$*.cpio pack-perf-$*$(tag) scripts/build/pack-perf $(VARIANT) $*

guest-%: part-kernel-% part-perf-% sysroot-% FORCE ; ## Build a guest's kernel and perf, and pack them

tests-%: kernel-% tools-% FORCE ## Build the kselftests and tools that a guest runs
	$(step) -g 'build/linux tools/testing/selftests' -a tools-$* -i scripts/guest -i scripts/build/install-selftests \
		-o build/tests-$*.cpio tests-$* scripts/build/guest-tests $*

tools-%: opencsd-% tree-linux tree-qemu FORCE ## Build tools/branchtrace for a guest, or for 'host'
	$(step) -i tools/branchtrace -g 'build/linux tools/testing/selftests' -a opencsd-$* \
		-o build/tools-$* tools-$* scripts/build/tools $*

opencsd_step = $(step) -i scripts/build/opencsd.mk $(if $(filter host,$*),,-a sysroot-$*) -o build/$@/include

opencsd-%: base-opencsd sysroot-% FORCE
	$(opencsd_step) -i build/base/opencsd/refs $@ scripts/build/opencsd stock $*

patched-opencsd-%: tree-opencsd sysroot-% FORCE
	$(opencsd_step) -g build/opencsd $@ scripts/build/opencsd patched $*

sysroot-host: ;
sysroot-%: packages FORCE
	$(step) -i configs/guest-packages -o build/root-$*.cpio sysroot-$* scripts/build/sysroot $*

variant: perf-host $(GUESTS:%=guest-%)

patched: variant $(GUESTS:%=tests-%) ## Build the patched guests and perf

stock: ## Build the unpatched guests and perf
	$(MAKE) VARIANT=stock variant

stock-%: FORCE
	$(MAKE) VARIANT=stock $*

-include mk/*.mk

FORCE:
.SECONDARY:
.PHONY: all run kit test test-configs test-slow part-perf-host bench lint import export check-saved clean help packages plain-path \
	$(known) qemu sysroot-host variant patched stock FORCE
