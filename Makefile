# make builds into bin/. make demo, make test and make bench install what they need.
# docs/install.md describes make deb and make install.

GO ?= go
CFLAGS ?= -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LIBEXEC := /usr/libexec/keyprint
C_FLAGS := -std=c23 -D_GNU_SOURCE -Wall -Wextra -Werror
MODULE_FLAGS := $(C_FLAGS) -fPIC -fvisibility=hidden \
	-DHELPER_PATH='"$(LIBEXEC)/keyprint-pam"'

.PHONY: all papers programs deps dist deb rpm arch install uninstall purge demo test stress test-vm bench train lint clean

all: programs bin/keyprint-reader bin/pam_keyprint.so bin/pam.d/other bin/libonnxruntime.so

deps:
	@scripts/deps.sh run

programs: | deps
	$(GO) build -o bin/ ./cmd/keyprint ./cmd/keyprintd ./cmd/keyprint-sandbox ./cmd/keyprint-boot
	CGO_ENABLED=0 $(GO) build -o bin/ ./cmd/keyprint-pam

bin/pam_keyprint.so: $(wildcard pam/module/*) | deps
	@mkdir -p bin
	$(CC) $(MODULE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,relro,-z,now,-z,defs -o $@ pam/module/*.c -lpam

bin/keyprint-reader: $(wildcard sensors/fprint/host/*) | deps
	@mkdir -p bin
	$(CC) $(C_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now -o $@ sensors/fprint/host/*.c $$(pkg-config --cflags --libs libfprint-2) -ldl

bin/pam.d/other: packaging/pam/verify
	install -Dm644 $< $@

# Cropped palms, and so the demo, work without it.
bin/libonnxruntime.so: scripts/onnxruntime.sh | deps
	scripts/onnxruntime.sh bin || echo "WARNING: without ONNX Runtime, faces and whole hands will not work." >&2

# Everything in packaging/files.
dist: all
	rm -rf build/share
	$(GO) run ./packaging/manual build/share
	mkdir -p build/share/doc/keyprint
	scripts/copyright.sh >build/share/doc/keyprint/copyright

deb rpm: dist
	@scripts/package.sh $@

arch: dist
	@scripts/package.sh archlinux

# Under sudo it installs what make dist has built, since root's PATH often has no Go.
install: $(if $(and $(SUDO_USER),$(wildcard build/share)),,dist)
	@DESTDIR='$(DESTDIR)' scripts/install.sh install

uninstall purge:
	@DESTDIR='$(DESTDIR)' scripts/install.sh $@

demo: all
	@$(GO) build -o build/ ./internal/synth/draw
	@bin/keyprint sandbox -- scripts/demo.sh build/draw

test: all
	@scripts/deps.sh test
	@scripts/test.sh

stress: all
	@scripts/deps.sh test
	KEYPRINT_STRESS=1 $(GO) test -count=1 -timeout 120m -run '^TestStress' ./...
	@scripts/fuzz.sh

test-vm: deb
	scripts/guest.sh
	$(GO) test -tags vm -count=1 -v -timeout 240m ./vmtest

bench: all
	-@[ ! -d ../shared ] || scripts/peers.sh
	@$(GO) run ./internal/bench

# Rebuilds every shipped network on a CPU. PYTHON may name an interpreter that has PyTorch and onnx.
train: all
	@PYTHON='$(PYTHON)' scripts/train.sh

# ROWS is an expression, such as ROWS=vein, for the rows to measure again.
papers: all
	@$(GO) run ./internal/eval/papers -only '$(ROWS)'

lint: | deps
	@scripts/lint.sh

clean:
	rm -rf bin build
