#!/usr/bin/env bash
# Links examples/vault.c statically and dynamically, and plays it against a real server on loopback.
# Needs Linux, cc and c++. With --valgrind, it also plays once under valgrind.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=client-sdk/c/serve.sh
source serve.sh

flags=(-Wall -Wextra -Wpedantic -Werror -Iinclude)
# A field added later could hide in padding, without changing the struct's size.
cc -std=c99 "${flags[@]}" -Wpadded -fsyntax-only -x c include/portent.h

echo '== C++'
c++ -std=c++11 "${flags[@]}" -x c++ - -L"$lib" -lportent_c -Wl,-rpath,"$lib" -o "$out/cpp" <<'CPP'
#include "portent.h"
int main() {
    PortentClient client{};
    uint32_t count;
    return portent_count(&client, PORTENT_TABLE_TAG, &count) == PORTENT_BAD_HANDLE ? 0 : 1;
}
CPP
"$out/cpp"

echo '== static'
cc -std=c99 "${flags[@]}" examples/vault.c "$lib/libportent_c.a" -lpthread -ldl -lm -o "$out/static"
"$out/static" "$address" "$fingerprint"

echo '== shared'
cc -std=c99 -g "${flags[@]}" examples/vault.c -L"$lib" -lportent_c -Wl,-rpath,"$lib" -o "$out/shared"
"$out/shared" "$address" "$fingerprint"

echo '== shutdown'
cc -std=c11 "${flags[@]}" tests/shutdown.c -L"$lib" -lportent_c -Wl,-rpath,"$lib" -o "$out/shutdown"
"$out/shutdown" "$address"

if [[ "${1:-}" == --valgrind ]]; then
  echo '== valgrind'
  valgrind --error-exitcode=1 --leak-check=full --show-leak-kinds=all --errors-for-leak-kinds=all \
    --suppressions=valgrind.supp "$out/shared" "$address" "$fingerprint"
fi
