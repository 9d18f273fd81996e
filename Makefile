# The front door. Everything here is CMake underneath; see docs/development.md.
PRESET ?= release
PREFIX ?= /usr/local
BUILD := build/$(PRESET)
BENCH := $(BUILD)/bin/weir-bench
COMPILE := cmake --build --preset $(PRESET) --parallel $$(nproc) --target

.PHONY: build run cluster test fuzz soak bench lint format install package configure clean

build: configure
	@$(COMPILE) weir weir_manual weir_library weir-s4 weir-bench

run: configure
	@$(COMPILE) weir
	$(BUILD)/bin/weir run examples/trade_monitor.sql --http 127.0.0.1:0

cluster: configure
	@$(COMPILE) weir
	@tools/cluster --weir $(BUILD)/bin/weir

test: configure
	@tools/setup.sh test
	@$(COMPILE) all
	ctest --preset $(PRESET) --parallel $$(nproc)

# Each parser for ten minutes; or some, for less: make fuzz ONLY="csv json" DURATION=60
fuzz:
	@tools/setup.sh fuzz
	@test -f build/fuzz/build.ninja || cmake --preset fuzz
	@cmake --build --preset fuzz --parallel $$(nproc) --target weir-fuzz
	tools/fuzz.sh $(or $(DURATION),600) $(ONLY)

soak: configure
	@tools/setup.sh test
	@$(COMPILE) weir
	WEIR=$(BUILD)/bin/weir build/venv/bin/python -B tests/services/soak.py $(or $(DURATION),1800)

# One workload, or a part of one: make bench ONLY="race --part nexmark --engine weir --quick"
ifdef ONLY
bench: build
	$(BENCH) $(ONLY)
else
bench: build
	$(BENCH) race --output build/bench
	$(BENCH) trades --transport file
	for workload in trades checkpoints nexmark ysb s4 sharing admission cluster predict probe compose; do \
	  $(BENCH) $$workload || exit; \
	done
	@$(COMPILE) weir-kernels
	$(BUILD)/bin/weir-kernels
endif

lint:
	@tools/setup.sh lint
	@cmake --preset release >/dev/null
	@tools/lint.sh

format:
	@tools/setup.sh lint
	@tools/lint.sh --fix

install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

package: build
	cd $(BUILD) && cpack -G DEB

configure:
	@tools/setup.sh
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

clean:
	rm -rf build
