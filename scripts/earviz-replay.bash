# shellcheck shell=bash
# Completion of earviz-replay, under any of its names, for bash. The words come from the program itself.

_earviz_replay() {
    local program=$1 current=$2 option=$3 words='' at
    [ "$current" = = ] && current='' # bash splits --format=csv at the sign
    [ "$option" = = ] && option=${COMP_WORDS[COMP_CWORD - 2]}
    # -m takes all the words up to the next option.
    for ((at = COMP_CWORD - 1; at > 0; at--)); do
        case ${COMP_WORDS[at]} in
        -m | --metrics) option=-m && break ;;
        -*) break ;;
        esac
    done
    [[ $current == -* ]] && option=-

    case $option in
    -) words=$("$program" --help-all | sed -n 's/^  ....\(--[a-z-]*\).*/\1/p') ;;
    --format) words=$("$program" --help-all | sed -n '/^Formats:/,/^$/s/^  \([a-z0-9]*\) .*/\1/p') ;;
    -m) words=$("$program" --avail-metrics | sed -n 's/^Available .* metrics://p') ;;
    --by) words=$("$program" --by '?' 2>&1 | sed -n 's/.*choose from //p') ;;
    --aggregate) words='mean min max' ;;
    -s | --step-id) words='batch interactive' ;;
    esac
    # In a list with commas, the last name is the one to complete. With no words, bash offers files.
    local before=${current%"${current##*,}"}
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${current##*,}")
}

complete -o default -F _earviz_replay earviz-replay ear-job-visualizer ear-job-analytics
