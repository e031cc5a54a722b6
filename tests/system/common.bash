# Sourced by the system tests: a temporary folder, servers that end with the test, and checks.
# shellcheck shell=bash
set -euo pipefail

system=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(cd "$system/../.." && pwd)
folder=$(mktemp -d -t clcd-system.XXXXXX)
servers=()
PATH=$PATH:/usr/sbin:/sbin
unset CLCD_SOCKET CLCD_POOL

clean_up() {
    local status=$? index
    for ((index = ${#servers[@]} - 1; index >= 0; index--)); do
        kill "${servers[index]}" 2>/dev/null || true
        wait "${servers[index]}" 2>/dev/null || true
    done
    if ((status == 0)); then
        rm -rf "$folder"
        echo "PASSED"
    else
        echo "FAILED; the logs are in $folder" >&2
    fi
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# shellcheck source=tests/system/checks.bash
source "$system/checks.bash"

# serve NAME COMMAND...: runs it in the background, with its output in NAME.log. $! is its pid.
serve() {
    local name=$1
    shift
    "$@" >>"$folder/$name.log" 2>&1 </dev/null &
    servers+=($!)
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# example HEADING: the first code block under that heading of docs/remote.md
example() {
    awk -v heading="## $1" '$0 == heading { found = 1 }
        found && /^```/ { if (inside) exit; inside = 1; next }
        inside' "$checkout/docs/remote.md"
}
