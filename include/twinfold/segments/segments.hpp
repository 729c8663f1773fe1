// All the calls on ragged arrays.
#pragma once
#include "twinfold/segments/expand.hpp"
#include "twinfold/segments/for_each_item.hpp"
#include "twinfold/segments/reduce.hpp"
#include "twinfold/segments/runs.hpp"
#include "twinfold/segments/scan.hpp"
#include "twinfold/segments/scatter.hpp"
#include "twinfold/segments/scratch.hpp"
#include "twinfold/segments/softmax.hpp"
