# SPDX-License-Identifier: GPL-2.0
#: KDIR=PATH           your own kernel tree, for apply, b4, take, test and report
#: OUT=DIR             where 'make b4' writes the mails (default: build/mail/SERIES/TOPIC)

# A path reaches the scripts as typed, whatever is in it.
override KDIR := $(value KDIR)
override OUT := $(value OUT)
export KDIR OUT

topics: ## List the topics: name, number of patches, the topics it needs, and subject
	scripts/series/topics

apply: ## Apply the series, or SERIES and what it needs, to KDIR: all of it, or nothing
	scripts/series/apply

b4: ## Make a b4 branch in KDIR for each topic of SERIES, and write its mails to a folder
	scripts/series/prepare-mail

take: have-kdir known-SERIES base-linux ## Bring the b4 branches of SERIES, as revised in KDIR, back into patches/
	scripts/series/take

tables: ## Write the manual's tables of topics and patches
	scripts/series/tables update

applies-to: known-SERIES base-linux ## Measure which older releases each topic applies to, and note that in its cover
	scripts/series/applies-to update
	scripts/series/tables update

dist: ## Pack what is committed as build/branchtrace.tar.gz
	mkdir -p build
	git --git-dir=.git archive --prefix=branchtrace/ -o build/branchtrace.tar.gz HEAD
	echo build/branchtrace.tar.gz

# Only the checks of a whole series need clang and Sphinx.
series_packages := $(if $(filter-out $(basename $(wildcard patches/*/*.cover)),$(or $(SERIES:%=patches/%),all)),packages-series)

check-series: plain-path known-SERIES $(series_packages) tree-linux ## Build each topic alone, commit by commit, boot it and run its tests
	scripts/series/check-series

test-releases: plain-path known-SERIES tree-linux ## Run the first coresight topic's tests on the older releases
	scripts/series/check-releases

test-all: plain-path ## Run test, test-slow, test-configs and test-releases, each even if another fails
	$(MAKE) --keep-going test test-slow test-configs test-releases

have-kdir:
	scripts/build/user-tree --check

user-tree: have-kdir base-linux
	$(step) copy-kdir scripts/build/user-tree

user: ## Build guests and perf from KDIR
	$(MAKE) VARIANT=user variant

.PHONY: topics apply b4 take tables applies-to dist check-series test-releases test-all have-kdir user-tree user
