# shellcheck shell=bash
# Bash completion for replay. Verbs and options come from its --help, so they cannot go stale.

_replay() {
    local word=${COMP_WORDS[COMP_CWORD]} verb=() verbs choices=
    verbs=$("${COMP_WORDS[0]}" --help 2>/dev/null | sed -n '/^Other verbs/,$s/^  \([a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$verbs"; then
        verb=("${COMP_WORDS[1]}")
    fi
    if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        return # The recorded command's own words.
    elif [[ $word == -* ]]; then
        choices=$("${COMP_WORDS[0]}" "${verb[@]}" --help 2>/dev/null | grep -oP '(^  |^  -\S+, )\K--?\w[\w-]*')
    elif ((COMP_CWORD == 1)); then
        choices=$verbs
    elif ((COMP_CWORD == 2)) && [[ ${verb[*]} == iface ]]; then
        choices="derive check show"
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == -target ]]; then
        choices="x64 arm64 arm"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _replay replay
