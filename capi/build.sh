#!/bin/sh
# Builds the shared library into the file $1. `make lib` and `pip install` both run this.
# For another platform, set GOOS, GOARCH and CC. With --name, it only prints what the file is called there.
set -eu
system=$(go env GOOS 2>/dev/null || :)
case $system in
darwin) name=libndops.dylib ;;
windows) name=ndops.dll ;;
*) name=libndops.so.0 ;;
esac
case $1 in
--name) echo $name && exit ;;
/* | ?:*) target=$1 ;;
*) target=$PWD/$1 ;;
esac
cd "$(dirname "$0")/.."

missing() {
    echo "Building ndops needs $1" >&2
    exit 1
}
command -v go >/dev/null ||
    missing "Go 1.26 or later, and there is no 'go' on PATH. Install it from https://go.dev/dl/"
compiler=$(go env CC)
command -v "${compiler%% *}" >/dev/null ||
    missing "a C compiler, and there is no '$compiler' on PATH. Install gcc: 'apt install build-essential' or 'dnf install gcc'"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case $system in
linux)
    $compiler -E -dM -include limits.h -xc /dev/null | grep -qw __GLIBC__ ||
        missing "glibc's headers, and '$compiler' lacks them. musl, as on Alpine, cannot load a library that holds a Go runtime"
    linking="-Wl,--version-script=$PWD/capi/exports.map -Wl,-soname,$name"

    # The runtime gets a poller that holds no descriptors: see _runtime/netpoll.go. Go refuses an overlay on a toolchain
    # that it has downloaded into its module cache, so it is given the toolchain through a link.
    ln -s "$(go env GOROOT)" "$work/go"
    export GOROOT="$work/go" PATH="$work/go/bin:$PATH"
    printf '{"Replace": {"%s": "capi/_runtime/netpoll.go"}}' "$GOROOT/src/runtime/netpoll_epoll.go" >"$work/overlay.json"
    set -- -overlay "$work/overlay.json"
    ;;
darwin)
    linking="-Wl,-install_name,@rpath/$name"
    set --
    ;;
windows)
    linking="-Wl,--export-all-symbols -Wl,--version-script=$PWD/capi/exports.map -static -lpthread"
    set --
    ;;
*) missing "Linux, macOS or Windows" ;;
esac

# containermaxprocs=0: Go would keep the cgroup's files open.
# invalidptr=0: Go would abort at a pointer below 4096, which a wrong argument or an empty array may have.
# Go's build cache does not see files outside a package. The otherwise unused -D makes it see the headers.
headers=$(cat include/*.h | cksum | cut -d' ' -f1)
CGO_ENABLED=1 GOAMD64=v1 GOARM64=v8.0 go build -buildmode=c-shared -trimpath -buildvcs=false "$@" \
    -gcflags="ndops/capi=-D=headers$headers" \
    -ldflags="-w -X runtime.godebugDefault=invalidptr=0,containermaxprocs=0 -extldflags '$linking'" \
    -o "$work/$name" ./capi

# install replaces the file, where writing into it would crash a process that has it loaded.
mkdir -p "$(dirname "$target")"
install "$work/$name" "$target"
