# A front for CMake's presets. Each target first installs the system packages that it lacks.
#   make           build/twinfold        make test   all tests
#   make demo      the main job          make bench  beside DuckDB and Polars
#   make package   .deb files            make wheel  a Python wheel
PRESET ?= $(if $(filter package,$(MAKECMDGOALS)),dist,release)
PREFIX ?= /usr/local
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))
CMAKE_FLAGS ?=
BENCH ?= peers frames start
FUZZ_SECONDS ?= 600

# The sanitizers' runtime must be the first library of a process, so that build has no module.
WITH_PYTHON := $(if $(filter release,$(PRESET)),-DTWINFOLD_PYTHON=ON \
                 -DPython_EXECUTABLE=$(CURDIR)/build/venv/bin/python)
WITH_MODULE := PYTHONPATH=$(BUILD)/python

BUILD_PACKAGES := g++ cmake ninja-build pkg-config libbrotli-dev libcctz-dev libcli11-dev \
                  libdeflate-dev libfmt-dev libhwy-dev libisal-dev liblz4-dev libre2-dev \
                  libsimdjson-dev libsnappy-dev libtbb-dev libutf8proc-dev libzstd-dev nlohmann-json3-dev
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev ieee-data dict-gcide \
                 bsdutils bzip2 procps tzdata unzip xz-utils
INSTALL_TEST_PACKAGES := binutils git man-db qemu-user zsh

.PHONY: all packages configure install package python-packages module wheel demo test-packages \
        test test-installs test-newest-xgboost test-pytorch fuzz bench bench-plan clean
.NOTPARALLEL:

all: configure
	cmake --build --preset $(PRESET) --target twinfold_cli

packages:
	@scripts/install-packages $(BUILD_PACKAGES)

configure: packages
	cmake --preset $(PRESET) $(CMAKE_FLAGS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package: all
	@scripts/install-packages dpkg-dev file
	cpack --config $(BUILD)/CPackConfig.cmake -B build/packages

python-packages:
	@scripts/install-packages python3-dev
	scripts/python-environment build/venv packaging/requirements.txt

module: override CMAKE_FLAGS += $(WITH_PYTHON)
module: python-packages all
	cmake --build --preset $(PRESET) --target twinfold_python

wheel: packages python-packages
	scripts/make-wheel build/venv build/packages

demo: all
	cmake --build --preset $(PRESET) --target twinfold_generate
	$(BUILD)/bench/twinfold_generate weather 2e8 $(BUILD)/weather.csv
	$(BUILD)/twinfold group $(BUILD)/weather.csv --by station --mean temperature --max temperature \
	    --count --top 10 --round 2 --format table --stats

test-packages: python-packages
	@scripts/install-packages $(TEST_PACKAGES)
	scripts/python-environment build/venv tests/requirements.txt

test: override CMAKE_FLAGS += -DTWINFOLD_TESTS=ON $(WITH_PYTHON)
test: test-packages configure
	cmake --build --preset $(PRESET)
	ctest --preset $(PRESET) --parallel $(shell nproc)
	TWINFOLD_BUILD=$(BUILD) build/venv/bin/python -m pytest -q -n $(shell nproc) tests/cli \
	    $(if $(WITH_PYTHON),tests/python tests/docs)

# After `test`, whose objects it uses again.
test-installs:
	@scripts/install-packages $(INSTALL_TEST_PACKAGES)
	TWINFOLD_BUILD=$(BUILD) build/venv/bin/python -m pytest -q tests/install

# After `test`. That XGBoost asks for a later Python than Debian's, but runs on it.
test-newest-xgboost:
	build/venv/bin/pip install --quiet --disable-pip-version-check --no-deps --ignore-requires-python \
	    --upgrade --target build/newest-xgboost --requirement tests/requirements-newest-xgboost.txt
	PYTHONPATH=build/newest-xgboost TWINFOLD_BUILD=$(BUILD) build/venv/bin/python -m pytest -q \
	    -n $(shell nproc) tests/*/test_*xgboost*.py

# The Clang that lints: version 14 cannot compile the ranges of GCC 12.
fuzz:
	@scripts/install-packages $(BUILD_PACKAGES) clang-22 libclang-rt-22-dev
	cmake --preset fuzz
	cmake --build build/fuzz --target tests/fuzz/all
	set -e; for name in rows numbers dialect model parquet json expression; do mkdir -p build/fuzz/found/$$name; \
	  case $$name in model|parquet) length=4000;; *) length=600;; esac; \
	  build/fuzz/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -max_len=$$length -entropic=0 \
	    -rss_limit_mb=2048 -malloc_limit_mb=512 -artifact_prefix=build/fuzz/ build/fuzz/found/$$name tests/fuzz/corpus/$$name; done

bench: module
	cmake --build --preset $(PRESET) --target bench/all \
	    $(if $(filter tensors,$(BENCH)),twinfold_sort_reduce)
	scripts/python-environment build/venv bench/requirements.txt
	$(if $(filter tensors,$(BENCH)),scripts/python-environment build/venv bench/requirements-gpu.txt)
	$(WITH_MODULE) build/venv/bin/python bench/run.py --build $(BUILD) $(BENCH)

bench-jobs-%: configure  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_generate bench/jobs/all
	set -e; for kind in words log; do \
	  $(BUILD)/bench/twinfold_generate $$kind $(if $(filter gpu,$*),1e9,1e8) $(BUILD)/$$kind.txt; done
	$(BUILD)/bench/jobs/twinfold_examples $* $(BUILD)/words.txt $(BUILD)/log.txt
	$(BUILD)/bench/jobs/twinfold_grouping $* $(BUILD)/words.txt

bench-plan: configure
	cmake --build --preset $(PRESET) --target twinfold_plan twinfold_plan_layers
	$(BUILD)/bench/twinfold_plan
	$(BUILD)/bench/twinfold_plan_layers

# XGBoost's wheels for the two devices cannot share an environment.
bench-trees-%: module  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_trees_bench
	scripts/python-environment build/venv-trees-$* bench/trees/requirements-$*.txt
	$(WITH_MODULE) build/venv-trees-$*/bin/python bench/trees/speed.py $* --build $(BUILD)
	$(WITH_MODULE) build/venv-trees-$*/bin/python bench/trees/features.py $*

# Apart from `test`, since PyTorch takes gigabytes.
test-pytorch: module
	scripts/python-environment build/venv-pytorch examples/pytorch/requirements.txt
	$(WITH_MODULE) build/venv-pytorch/bin/python examples/pytorch/train.py
	$(WITH_MODULE) build/venv-pytorch/bin/python examples/pytorch/train_graph.py
	$(WITH_MODULE) build/venv-pytorch/bin/python examples/pytorch/check_memory.py --device cpu
	scripts/python-environment build/venv-pytorch tests/requirements.txt
	TWINFOLD_BUILD=$(BUILD) build/venv-pytorch/bin/python -m pytest -q tests/python tests/docs -k torch

bench-segments-%: module  # With cpu or gpu.
	cmake --build --preset $(PRESET) --target twinfold_segments_$*
	scripts/python-environment build/venv bench/segments/requirements-$*.txt
	build/venv/bin/python bench/segments/compare.py $* --programs $(BUILD)/bench/segments \
	    --save $(BUILD)/segments-$*.csv
	$(WITH_MODULE) build/venv/bin/python bench/segments/from_python.py $* \
	    --programs $(BUILD)/bench/segments
	$(WITH_MODULE) build/venv/bin/python bench/segments/graphs.py $*

clean:
	rm -rf build
