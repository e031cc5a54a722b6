# The checks of the system tests. Each says what held, or ends the test.
# shellcheck shell=bash

fail() {
    echo "not ok: $*" >&2
    exit 1
}

# expect WHAT EXPECTED ACTUAL
expect() {
    [[ $3 == "$2" ]] || fail "$1: expected '$2', got '$3'"
    echo "ok: $1"
}

# refused WHAT PATTERN COMMAND...: it must fail with status 1 and a message that matches.
refused() {
    local what=$1 pattern=$2 output status=0
    shift 2
    output=$("$@" 2>&1 </dev/null) || status=$?
    [[ $status == 1 && $output =~ $pattern ]] || fail "$what: status $status, '$output'"
    echo "ok: $what"
}

# await SECONDS COMMAND...: repeats it until it succeeds.
await() {
    local end=$((SECONDS + $1))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || fail "still waiting for: $*"
        sleep 0.2
    done
}

has_ended() {
    [[ $(ps -o stat= -p "$1") =~ ^(Z|$) ]]
}
