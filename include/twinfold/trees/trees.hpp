// Boosted trees. docs/trees.md has the rules.
#pragma once
#include "twinfold/trees/model.hpp"
#include "twinfold/trees/predict.hpp"
#include "twinfold/trees/train.hpp"
