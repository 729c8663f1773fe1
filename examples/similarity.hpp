// Side data: scores each document against a matrix of topics, and gives the best.
#pragma once
#include "twinfold/mapreduce/job.hpp"

struct alignas(16) embedding {
  float weights[64];
};

struct similarity {
  struct output {
    std::uint32_t topic;
    float score;
  };

  twinfold::side_data<embedding> topics;

  TWINFOLD_HOST_DEVICE static float score(const embedding& a, const embedding& b) {
    float sum = 0;
    for (int i = 0; i < 64; ++i) sum += a.weights[i] * b.weights[i];
    return sum;
  }

  TWINFOLD_HOST_DEVICE void map(embedding document, auto& emit) const {
    output best{0, score(document, topics[0])};
    for (std::uint32_t topic = 1; topic < topics.size(); ++topic)
      if (const float found = score(document, topics[topic]); found > best.score)
        best = {topic, found};
    emit(best);
  }
};
