# Completion for clcdctl, which itself knows its verbs, options and buffers.

_clcdctl() {
    local words kind candidate
    # Bash also breaks words at "@", "=" and ":", so take them from the line instead.
    local line=${COMP_LINE:0:COMP_POINT}
    # shellcheck disable=SC2162  # the backslashes are quoting, and should go
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=("")
    local typed=${words[-1]}
    # The part of the word that Bash will leave in place. It replaces an "@", but no other break.
    local kept=${typed%"${typed##*[=:]}"}

    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r candidate; do
            printf -v candidate %q "${candidate#"$kept"}"
            COMPREPLY+=("$candidate")
        done
    } < <("$1" --complete "${words[@]:1}" 2>/dev/null)

    case $kind in
    files)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "${typed#"$kept"}")
        ;;
    programs)
        compopt -o default 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -c -- "$typed")
        ;;
    esac
}

complete -F _clcdctl clcdctl
