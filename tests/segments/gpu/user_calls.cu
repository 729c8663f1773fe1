#include "segments/user_calls.cpp"
