#!/usr/bin/env bash
# install_test.sh SOURCE_DIR BUILD_DIR LIBDIR
# Installs the build, moves the prefix, and uses it as a stranger to the source tree would.
set -euo pipefail
source_dir=$1 build_dir=$2
cmake=${CMAKE:-cmake} cc=${CC:-cc} cxx=${CXX:-c++}
read -ra flags <<<"${CFLAGS:-}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
prefix=$work/prefix
lib=$prefix/$3

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

expect_ranking() {
    diff <("$@") - <<'END' || fail "$* prints the wrong ranking"
cedar 2, was 2
ash 0.5, was 0
elm 0.5, was 3
fir -1, was 4
birch nan, was 1
END
}

needs() {
    readelf --dynamic "$1" | grep -E "NEEDED.*($2)" >/dev/null
}

"$cmake" --install "$build_dir" --prefix "$work/first"
mv "$work/first" "$prefix"
cp -r "$source_dir/examples" examples
export PKG_CONFIG_PATH=$lib/pkgconfig
version=$(pkg-config --modversion lanesort)

echo "== the command runs where it was installed"
"$prefix/bin/lanesort" info | grep -F "$version" || fail "lanesort info does not print version $version"

echo "== the shared library is versioned, and needs neither CUDA nor C++"
[[ -f $lib/liblanesort.so.$version ]] || fail "liblanesort.so.$version is missing"
readelf --dynamic "$lib/liblanesort.so" | grep "SONAME.*liblanesort.so.${version%%.*}]" || fail "wrong soname"
if needs "$lib/liblanesort.so" 'cuda|stdc\+\+'; then fail "liblanesort.so links CUDA or C++"; fi

echo "== both libraries export the header's functions, all pinned in abi.c, and nothing else"
grep '^LANESORT_API' "$prefix/include/lanesort.h" | grep -oE 'lanesort_[a-z_0-9]+\(' | tr -d '(' | sort >declared
sed -n 's/^FUNCTION(\([a-z_0-9]*\),.*/\1/p' "$source_dir/tests/install/abi.c" | sort | diff declared -
nm --dynamic --defined-only "$lib/liblanesort.so" | awk '{print $3}' | sort | diff declared -
# AddressSanitizer adds a marker for each global variable.
nm --extern-only --defined-only "$lib/liblanesort.a" | awk 'NF == 3 && $3 !~ /asan/ {print $3}' | sort | diff declared -

echo "== abi.c pins every enumerator, struct, field and initializer"
"$cc" -E -P -dD "$prefix/include/lanesort.h" >header
{
    grep -oE 'LANESORT_[A-Z_0-9]+ =' header | tr -d ' ='
    sed -n 's/^#define \(LANESORT_[A-Z_]*\)(.*/\1/p' header
    awk '/^}/ { type = "" }
         type && /;/ { sub(/(\)\(.*|\[.*|;)$/, ""); sub(/.*[ *]/, ""); print type, $0 }
         /^typedef struct lanesort_/ { print type = $3 }' header
} | sort >declared
sed -nE -e 's/^(ENUMERATOR|STRUCT|INITIALIZER)\((\w+),.*/\2/p' -e 's/^FIELD\((\w+), (\w+),.*/\1 \2/p' \
    "$source_dir/tests/install/abi.c" | sort | diff declared -

echo "== find_package, shared and static"
"$cmake" -S examples -B cmake-build -DCMAKE_PREFIX_PATH="$prefix"
"$cmake" --build cmake-build
needs cmake-build/sort_host liblanesort || fail "lanesort::lanesort is not the shared library"
expect_ranking cmake-build/sort_host
"$cmake" -S examples -B cmake-build -DEXAMPLES_LIBRARY=lanesort::lanesort_static
"$cmake" --build cmake-build
if needs cmake-build/sort_host liblanesort; then fail "lanesort::lanesort_static is not static"; fi
expect_ranking cmake-build/sort_host

echo "== pkg-config, shared and static"
read -ra shared <<<"$(pkg-config --cflags --libs lanesort)"
read -ra static <<<"$(pkg-config --cflags --libs --static lanesort)"
strict=(-Wall -Wextra -Wpedantic -Werror "${flags[@]}")
"$cc" -std=c99 "${strict[@]}" examples/sort_host.c "${shared[@]}" -o shared
expect_ranking env LD_LIBRARY_PATH="$lib" ./shared
"$cc" -std=c11 "${strict[@]}" examples/sort_host.c "${static[@]/#-llanesort/-l:liblanesort.a}" -o static
expect_ranking ./static

echo "== the header in C++"
"$cxx" -std=c++20 "${strict[@]}" -Wno-missing-field-initializers -x c++ examples/sort_host.c -x none \
    "${shared[@]}" -o as-cxx
expect_ranking env LD_LIBRARY_PATH="$lib" ./as-cxx
"$cxx" -std=c++11 "${strict[@]}" -fsyntax-only -x c++ "$prefix/include/lanesort.h"
