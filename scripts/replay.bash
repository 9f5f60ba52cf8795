# shellcheck shell=bash
# Bash completion for replay. Verbs and options come from its --help, so they cannot go stale.

# Prints the help of the program on the command line, whose name may be quoted or start with a tilde.
_replay_help() {
    local program
    program=$(xargs printf %s <<<"${COMP_WORDS[0]}")
    "${program/#\~\//$HOME/}" "$@" --help
} 2>/dev/null

_replay() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} verb=() verbs choices=
    verbs=$(_replay_help | sed -n '/^Other verbs/,$s/^  \([a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$verbs"; then
        verb=("${COMP_WORDS[1]}")
    fi
    if [[ $previous == -- ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        return # The recorded command's own words.
    elif [[ $word == -* ]]; then
        choices=$(_replay_help "${verb[@]}" | grep -oP '^  \K-[\w-]+(, -[\w-]+)*' | tr -d ,)
    elif ((COMP_CWORD == 1)); then
        choices=$verbs
    elif [[ $previous == iface ]]; then
        choices="derive check show"
    elif [[ $previous == -target ]]; then
        choices="x64 arm64 arm"
    elif [[ $previous == -side ]]; then
        choices="base diff"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _replay replay
