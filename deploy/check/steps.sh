# shellcheck shell=bash
# How the checks report, wait and fail.

step() {
    printf '\n== %s\n' "$1"
}

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

# expect WHAT COMMAND...: the command succeeds now.
expect() {
    "${@:2}" || fail "it is not so that $1"
    echo "ok: $1"
}

# await WHAT COMMAND...: the command succeeds within a minute.
await() {
    local deadline=$((SECONDS + 60))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "it never happened that $1"
        sleep 0.5
    done
    echo "ok: $1"
}
