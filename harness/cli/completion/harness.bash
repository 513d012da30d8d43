# shellcheck shell=bash
# Completion for harness. Commands and options come from --help, so they are always this version's.
_harness() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=() commands words
    commands=$("$1" --help | sed -n '/^Commands/,$ s/^  \([a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=("${COMP_WORDS[1]}")
    fi
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $previous == --isolate ]]; then
        words="fork exec none"
    elif [[ $current == -* ]]; then
        words="--help --version $("$1" "${command[@]}" --help |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')"
    else
        ((COMP_CWORD == 1)) && words=$commands
        # compgen -f would lose the quoting of odd names unless readline knows they are files.
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current"; compgen -f -- "$current")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -F _harness harness
