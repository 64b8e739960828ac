# SPDX-License-Identifier: GPL-2.0
# OpenCSD's own makefiles build in its source tree, for one target at a time.
# This builds the two static libraries outside it, and on request the test programs.
sources := $(shell find $(SOURCE)/source -name '*.cpp' | sort)
objects := $(sources:$(SOURCE)/source/%.cpp=obj/%.o)
c_api := $(filter obj/c_api/%,$(objects))

all: lib/libopencsd.a lib/libopencsd_c_api.a
lib/libopencsd.a: $(filter-out $(c_api),$(objects))
lib/libopencsd_c_api.a: $(c_api)

lib/%.a:
	$(RM) $@
	$(AR) rcs $@ $^

obj/%.o: $(SOURCE)/source/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++11 -O2 -DNDEBUG -fPIC -MMD -MP -I$(SOURCE)/include -I$(SOURCE)/source -c $< -o $@

# The test programs, under the names by which OpenCSD's scripts call them.
tests := $(SOURCE)/tests
echo_decoder := $(tests)/ext_dcd_test_eg/c_api_echo_test
test_flags := -w -MMD -MP -I$(SOURCE)/include -I$(tests)/snapshot_parser_lib/include -I$(echo_decoder)
objects_of = $(patsubst $(tests)/%,tests/%.o,$(basename $(wildcard $(1))))

programs := $(addprefix bin/,trc_pkt_lister c_api_pkt_print_test frame-demux-test mem-acc-test mem-buffer-eg \
	$(if $(wildcard $(tests)/source/block_cache_test.cpp),block-cache-test))
tests: $(programs)
bin/trc_pkt_lister: tests/source/trc_pkt_lister.o $(call objects_of,$(tests)/snapshot_parser_lib/source/*.cpp)
bin/c_api_pkt_print_test: tests/source/c_api_pkt_print_test.o $(call objects_of,$(echo_decoder)/*.c)
bin/frame-demux-test: tests/source/frame_demux_test.o
bin/mem-acc-test: tests/source/mem_acc_test.o
bin/mem-buffer-eg: tests/source/mem_buff_demo.o
bin/block-cache-test: tests/source/block_cache_test.o

$(programs): lib/libopencsd_c_api.a lib/libopencsd.a
	@mkdir -p $(@D)
	$(CXX) $(filter %.o,$^) $(filter %.a,$^) -o $@

tests/%.o: $(tests)/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++11 $(test_flags) -c $< -o $@

tests/%.o: $(tests)/%.c
	@mkdir -p $(@D)
	$(CC) $(test_flags) -c $< -o $@

-include $(objects:.o=.d) $(wildcard tests/*/*.d tests/*/*/*.d)
.PHONY: all tests
.DELETE_ON_ERROR:
