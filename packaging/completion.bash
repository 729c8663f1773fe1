# Completes twinfold's commands, flags and choices from its own --help, and otherwise file names.
_twinfold() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} help choices
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help 2>/dev/null | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
  else
    help=$("$1" "${COMP_WORDS[1]}" --help-all 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(sed -n 's/^  \(-[a-z],\)\{0,1\}\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
    else
      choices=$(awk -v flag="$before" '$1 == flag && gsub(/\|/, " ", $2) { print $2 }' <<<"$help")
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _twinfold twinfold
