# The front door. Everything here is CMake underneath; see docs/development.md.
PRESET ?= release
PREFIX ?= /usr/local
BUILD := build/$(PRESET)
COMPILE := cmake --build --preset $(PRESET) --parallel $$(nproc) --target

.PHONY: build run cluster test bench lint format install package configure clean

build: configure
	@$(COMPILE) weir weir_library weir-s4 weir-bench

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

bench: build
	$(BUILD)/bin/weir-bench trades
	$(BUILD)/bin/weir-bench trades --transport file
	$(BUILD)/bin/weir-bench checkpoints
	$(BUILD)/bin/weir-bench nexmark
	$(BUILD)/bin/weir-bench ysb
	$(BUILD)/bin/weir-bench s4
	$(BUILD)/bin/weir-bench sharing
	$(BUILD)/bin/weir-bench admission
	$(BUILD)/bin/weir-bench cluster
	$(BUILD)/bin/weir-bench predict
	$(BUILD)/bin/weir-bench probe
	$(BUILD)/bin/weir-bench compose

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
