# Writes MAN_PAGE, and a packed copy, from what PROGRAM says with --help-all.
cmake_minimum_required(VERSION 3.22)

function(ask text)
  execute_process(COMMAND "${PROGRAM}" ${ARGN} OUTPUT_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" said "${said}")
  string(REPLACE "-" "\\-" said "${said}")
  string(REPLACE "'" "\\(aq" said "${said}")
  set(${text} "${said}" PARENT_SCOPE)
endfunction()

function(append_help help)
  # Examples end at a blank line, and are set apart so that they are not taken for options.
  string(REGEX MATCH "\nExamples:\n(  [^\n]*\n)+" examples "${help}")
  if(examples)
    string(REPLACE "${examples}" "\n<examples>\n" help "${help}")
    string(REPLACE "\nExamples:\n" ".SS Examples\n.EX\n" examples "${examples}.EE")
  endif()
  string(REGEX REPLACE "\nUsage: ([^\n]*)" "\n.PP\n.B \\1" help "${help}")
  string(REGEX REPLACE "\n   +" "  " help "${help}")
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" help "${help}")
  string(REGEX REPLACE "\n\n+([A-Z][^\n]*):\n" "\n.SS \\1\n" help "${help}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" help "${help}")
  string(REPLACE ".PP\n<examples>" "${examples}" help "${help}")
  set(page "${page}${help}" PARENT_SCOPE)
endfunction()

ask(version --version)
string(STRIP "${version}" version)
ask(overview --help-all)
set(page ".TH TWINFOLD 1 \"\" \"${version}\"
.SH NAME
twinfold \\- group, count and learn from data on CPU cores and a GPU
.SH DESCRIPTION
")
append_help("${overview}")

string(REGEX MATCH "Subcommands:(\n  [^\n]*)+" listed "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" commands "${listed}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  string(TOUPPER "${command}" heading)
  string(APPEND page ".SH ${heading}\n")
  ask(help ${command} --help-all)
  append_help("${help}")
endforeach()
string(APPEND page ".SH SEE ALSO\nThe manual is in share/doc/twinfold, under the same prefix as this page.\n")

file(WRITE "${MAN_PAGE}" "${page}")
file(ARCHIVE_CREATE OUTPUT "${MAN_PAGE}.gz" PATHS "${MAN_PAGE}" FORMAT raw COMPRESSION GZip)
