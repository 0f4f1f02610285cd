# Each target does its own set-up. Python tools go in .venv.
PYTHON ?= python3
OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= $(shell for minor in $$(seq 20 -1 10); do python3.$$minor -c "" 2>/dev/null && echo python3.$$minor && break; done)
PREFIX ?= /usr/local
VENV ?= .venv
FUZZTIME ?= 10m

VERSION := $(shell sed -n 's/.*define NDOPS_VERSION "\(.*\)"/\1/p' include/ndops.h)
SONAME := libndops.so.0
LIBRARY := python/ndops/$(shell sh capi/build.sh --name)
# Folders are listed too, so that removing a file rebuilds.
SOURCES := go.mod go.sum $(shell find $(wildcard capi core include native tad) -name _gen -prune -o ! -name '*_test.go' -print)
RUN := PYTHONPATH="$(CURDIR)/python" "$(abspath $(VENV))/bin/python"
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2

.PHONY: lib generate test test-go test-python test-versions test-oldest test-newest harden harden-python harden-races harden-emulated fuzz lint demo bench dist install clean

lib: $(LIBRARY) $(if $(filter %/$(SONAME),$(LIBRARY)),build/libndops.so)

$(LIBRARY): $(SOURCES)
	sh capi/build.sh $@

# For C programs: -Iinclude -Lbuild -lndops
build/libndops.so:
	mkdir -p build
	ln -sf ../$(LIBRARY) build/$(SONAME)
	ln -sf $(SONAME) $@

generate:
	cd native/_gen && programs=$$(go list -f '{{if eq .Name "main"}}{{.ImportPath}}{{end}}' ./...) && \
		for program in $$programs; do go run $$program || exit; done

test: test-go test-python

# The race detector makes the kernels' tests ten times as slow, so here it watches only the workers, the allocator
# and the settings.
test-go:
	go test ./...
	go test -race ./native/pool ./native/memory ./native/env
	cd native/_gen && go test ./...

test-python: lib $(VENV)/has-test
	$(RUN) -m pytest --timeout=300 --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

# The Python tests on the oldest versions that pyproject.toml claims, and on the newest that pip finds.
test-versions: test-oldest test-newest

test-oldest: PYTHON = $(OLDEST_PYTHON)
test-oldest: VERSIONS = $(shell grep -oE '"(numpy|threadpoolctl|dask)[^"]*>=[0-9.]+"' pyproject.toml | sed 's/>=/==/' | sort -u)
test-newest: PYTHON = $(NEWEST_PYTHON)
test-newest: VERSIONS = --upgrade --upgrade-strategy eager
test-oldest test-newest: lib
	test -x build/.$@/bin/python || $(PYTHON) -m venv build/.$@
	build/.$@/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[test]' $(VERSIONS)
	build/.$@/bin/python -m pip list --disable-pip-version-check | grep -E '^(numpy|threadpoolctl|dask) '
	build/.$@/bin/python -m pytest --timeout=300 $(ARGS)

# The reliability tests at full size. docs/reliability.md describes them.
harden: harden-python harden-races harden-emulated fuzz

harden-races:
	go test -race -timeout 1h ./...

harden-python: lib $(VENV)/has-test
	HARDEN=1 $(RUN) -m pytest python/tests/reliability python/tests/test_fuse_random_programs.py $(ARGS)
	cd python/tests && $(RUN) -m reliability.measure

harden-emulated: dist
	.ci/check-platforms all

# Go fuzzes one target at a time. Unbounded, it can spend most of that time on shrinking inputs.
fuzz:
	grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]]*' core native tad | while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x </dev/null || exit; done

lint: $(VENV)/has-lint $(VENV)/bin/staticcheck
	! gofmt -l .ci capi core native tad $(wildcard examples) | grep .
	for module in . native/_gen; do \
		(cd $$module && go vet ./... && "$(abspath $(VENV))/bin/staticcheck" ./...) || exit; done
	$(RUN) -m ruff check .
	$(RUN) -m mypy

demo: lib $(VENV)/has-demo
	$(RUN) examples/demo.py $(if $(FILE),"$(FILE)")

bench: lib $(VENV)/has-bench
	cd python && env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(RUN) -m bench $(ARGS)

# The wheels are built from the sdist. Zig's C compiler links against an old glibc, for either architecture,
# and a wheel gets its tag once auditwheel has confirmed it. `auditwheel repair` cannot name a foreign tag.
dist: $(VENV)/has-dist
	rm -rf dist
	$(RUN) -m build --sdist
	$(call wheel,x86_64,amd64)
	$(call wheel,aarch64,arm64)

define wheel
PATH="$$($(RUN) -c 'import ziglang; print(*ziglang.__path__)'):$$PATH" CC="zig cc -target $(1)-linux-gnu.2.28" \
	_PYTHON_HOST_PLATFORM=linux-$(1) GOARCH=$(2) $(RUN) -m pip wheel -q --no-deps --wheel-dir dist dist/*.tar.gz
$(RUN) -m auditwheel show dist/*-linux_$(1).whl | tr '\n' ' ' | grep -E 'platform +tag: +"manylinux_2_(1[0-9]|2[0-8])_$(1)"'
$(RUN) -m wheel tags --remove --platform-tag manylinux_2_28_$(1) dist/*-linux_$(1).whl
endef

install: lib
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 644 include/*.h "$(DESTDIR)$(PREFIX)/include"
	install $(LIBRARY) "$(DESTDIR)$(PREFIX)/lib/libndops.so.$(VERSION)"
	ln -sf libndops.so.$(VERSION) "$(DESTDIR)$(PREFIX)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libndops.so"
	{ echo "prefix=$$(realpath -ms "$(PREFIX)")"; sed 's/@VERSION@/$(VERSION)/' capi/ndops.pc.in; } \
		> "$(DESTDIR)$(PREFIX)/lib/pkgconfig/ndops.pc"

clean:
	rm -rf build dist $(VENV) $(LIBRARY)

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

# Installs the package's dependencies and one of its extras.
$(VENV)/has-%: pyproject.toml | $(VENV)/bin/python $(LIBRARY)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@

$(VENV)/bin/staticcheck: | $(VENV)/bin/python
	GOBIN="$(abspath $(VENV))/bin" go install $(STATICCHECK)
