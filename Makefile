# A front for CMake's presets. Each target first installs the system packages that it lacks.
#   make           build/twinfold        make test   all tests
#   make demo      the main job          make bench  beside DuckDB and Polars
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))
CMAKE_FLAGS ?=
BENCH ?= peers start
FUZZ_SECONDS ?= 600

BUILD_PACKAGES := g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev libhwy-dev libtbb-dev \
                  libutf8proc-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev ieee-data dict-gcide \
                 bzip2 jq unzip xz-utils

.PHONY: all configure test-packages demo test test-pytorch fuzz bench bench-plan clean
.NOTPARALLEL:

all: configure
	cmake --build --preset $(PRESET) --target twinfold_cli

configure:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake --preset $(PRESET) $(CMAKE_FLAGS)

demo: all
	cmake --build --preset $(PRESET) --target twinfold_generate
	$(BUILD)/bench/twinfold_generate weather 2e8 $(BUILD)/weather.csv
	$(BUILD)/twinfold group $(BUILD)/weather.csv --by station --mean temperature --max temperature \
	    --count --top 10 --round 2 --format table --stats

test-packages:
	@scripts/install-packages $(TEST_PACKAGES)
	scripts/python-environment build/venv tests/requirements.txt

test: override CMAKE_FLAGS += -DTWINFOLD_TESTS=ON
test: test-packages configure
	cmake --build --preset $(PRESET)
	ctest --preset $(PRESET) --parallel $(shell nproc)
	TWINFOLD_BUILD=$(BUILD) build/venv/bin/python -m pytest -q

fuzz:
	@scripts/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev
	cmake --preset fuzz
	cmake --build build/fuzz --target tests/fuzz/all
	set -e; for name in rows numbers dialect model; do mkdir -p build/fuzz/found/$$name; \
	  length=600; [ $$name != model ] || length=4000; \
	  build/fuzz/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -max_len=$$length -entropic=0 \
	    -artifact_prefix=build/fuzz/ build/fuzz/found/$$name tests/fuzz/corpus/$$name; done

bench: all
	cmake --build --preset $(PRESET) --target bench/all
	scripts/python-environment build/venv bench/requirements.txt
	build/venv/bin/python bench/run.py --build $(BUILD) $(BENCH)

bench-jobs-%: configure  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_generate bench/jobs/all
	set -e; for kind in words log; do \
	  $(BUILD)/bench/twinfold_generate $$kind $(if $(filter gpu,$*),1e9,1e8) $(BUILD)/$$kind.txt; done
	$(BUILD)/bench/jobs/twinfold_examples $* $(BUILD)/words.txt $(BUILD)/log.txt
	$(BUILD)/bench/jobs/twinfold_grouping $* $(BUILD)/words.txt

bench-plan: configure
	cmake --build --preset $(PRESET) --target twinfold_plan
	$(BUILD)/bench/twinfold_plan

# XGBoost's wheels for the two devices cannot share an environment.
bench-trees-%: all  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_trees_bench
	scripts/python-environment build/venv-trees-$* bench/trees/requirements-$*.txt
	build/venv-trees-$*/bin/python bench/trees/speed.py $* --build $(BUILD)

# Apart from `test`, since PyTorch takes gigabytes.
test-pytorch: all
	scripts/python-environment build/venv-pytorch examples/pytorch/requirements.txt
	build/venv-pytorch/bin/python examples/pytorch/train.py --twinfold $(BUILD)/twinfold

bench-segments-%: configure  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_segments_$*
	scripts/python-environment build/venv bench/segments/requirements-$*.txt
	build/venv/bin/python bench/segments/compare.py $* --programs $(BUILD)/bench/segments \
	    --save $(BUILD)/segments-$*.csv

clean:
	rm -rf build
