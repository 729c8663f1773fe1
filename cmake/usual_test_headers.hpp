// The same for the tests.
#pragma once
#include <gmock/gmock.h>

#include "usual_headers.hpp"
