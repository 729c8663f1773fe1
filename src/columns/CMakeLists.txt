target_sources(twinfold PRIVATE
  casts.cpp
  categories.cpp
  collector.cpp
  cpu/coders.cpp
  cpu/decimal_column.cpp
  cpu/float_digits.cpp
  cpu/integer_loops.cpp
  cpu/numbers.cpp
  cpu/plain_dates.cpp
  cpu/readers.cpp
  number_forms.cpp
  printing.cpp
  time_zones.cpp
  type.cpp
  widening.cpp)
