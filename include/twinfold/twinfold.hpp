// The whole library. A job's own header needs only "twinfold/mapreduce/job.hpp".
#pragma once
#include "twinfold/core/devices.hpp"
#include "twinfold/io/frame.hpp"
#include "twinfold/jobs/count.hpp"
#include "twinfold/jobs/describe.hpp"
#include "twinfold/jobs/group.hpp"
#include "twinfold/mapreduce/run.hpp"
#include "twinfold/schedule/comparison.hpp"
#include "twinfold/schedule/plan.hpp"
#include "twinfold/segments/segments.hpp"
#include "twinfold/trees/trees.hpp"
