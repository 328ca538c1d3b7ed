# shellcheck shell=bash
# Completion for pglab. It asks the program, so it knows what that release has.

_pglab() {
    local -r pglab=$1 word=$2 before=$3
    local choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$pglab" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$pglab" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
    else
        case $before in
        run | --scenario) choices=$("$pglab" list scenarios --names) ;;
        --stack | --workload | --route) choices=$("$pglab" list "${before#--}s" --names) ;;
        --cluster) choices=$("$pglab" list stacks | sed -n 's/.*clusters: //p' | tr -d ,) ;;
        --site) choices='local kind' ;;
        --time) choices='real skip' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _pglab pglab
