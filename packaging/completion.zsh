#compdef twinfold
# Completes twinfold's commands, flags and choices from its own --help, and otherwise file names.
local -a help choices
if ((CURRENT == 2)); then
  choices=(--help --version
    $($words[1] --help 2>/dev/null | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'))
else
  help=(${(f)"$($words[1] $words[2] --help-all 2>/dev/null)"})
  if [[ $PREFIX == -* ]]; then
    choices=($(print -rl -- $help | sed -n 's/^  \(-[a-z],\)\{0,1\}\(--[a-z0-9-]*\).*/\2/p'))
  else
    choices=($(print -rl -- $help |
      awk -v flag=$words[CURRENT-1] '$1 == flag && gsub(/\|/, " ", $2) { print $2 }'))
  fi
fi
if (($#choices)); then compadd -a choices; else _files; fi
