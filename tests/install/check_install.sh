#!/usr/bin/env bash
# check_install.sh SOURCE BUILD COMPILER: installs the build, moves it, and uses it as a user and as a developer would.
set -euxo pipefail
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/moved été"
cmake --install "$build" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$prefix"
export PATH="$prefix/bin:$PATH" KSMITH_CACHE_DIR=$work/cache

cmake -S "$source/packaging/example" -B "$work/example" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_COMPILER="$3"
cmake --build "$work/example"
[[ $("$work/example/squares" | xargs) == "0 1 4 9" ]]

# The installed headers need none that was left out.
find "$prefix/include" -name '*.h' -printf '#include "%p"\n' |
    "$3" -std=c++20 -fsyntax-only -I "$prefix/include/kernelsmith" -x c++ -

grep -qF -- '\-\-max\-slowdown' "$prefix/share/man/man1/ksmith.1"

# shellcheck source=/dev/null
. "$prefix/share/bash-completion/completions/ksmith"
completions() {
    COMP_WORDS=(ksmith "$@") COMP_CWORD=$#
    _ksmith ksmith "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}
set +x
[[ $(completions pro) == profile ]]
[[ $(completions cache cl) == clear ]]
[[ $(completions run k.py --chec) == --check ]]
[[ $(completions export k.py --to cu) == "cuda cupy cubin" ]]
