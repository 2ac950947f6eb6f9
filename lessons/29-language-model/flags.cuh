// The lesson's flags, and the model that they choose.
#pragma once

#include "checkpoint.h"
#include "job.cuh"

//                       layers, width, heads, kv heads, head size, hidden, vocabulary
constexpr Shape kTiny = {2, 48, 4, 2, 12, 80, 101, 1e-5f};
constexpr Shape k135m = {30, 576, 9, 3, 64, 1536, 49152, 1e-5f};   // SmolLM2-135M
constexpr Shape k1b = {16, 2048, 32, 8, 64, 8192, 128256, 1e-5f};  // Llama 3.2 1B

constexpr int kLongestText = 1 << 20;

struct Flags {
  std::string shape;
  int context, tokens;
  std::string folder = {}, temperature = {}, top_p = {}, serve = {};
  bool describe = false;
  Shape sizes = {};  // 0 leaves a size as --shape has it

  void declare(Lesson& lesson, std::vector<const char*> variants) {
    lesson.option("--shape", &shape, "The size of a model with seeded weights",
                  {"tiny", "135m", "1b"});
    lesson.option("--model", &folder, "A folder with real weights, in place of --shape");
    lesson.option("--context", &context, "Tokens already in the cache", 0, kLongestText);
    lesson.option("--tokens", &tokens, "Tokens to generate", 1, kLongestText);
    lesson.option("--temperature", &temperature, "Above 0, tokens are drawn at random");
    lesson.option("--layers", &sizes.layers, "Changes --shape", 1, 1024);
    lesson.option("--width", &sizes.width, "Changes --shape", 1, 1 << 20);
    lesson.option("--heads", &sizes.heads, "Changes --shape", 1, 1024);
    lesson.option("--kv-heads", &sizes.kv_heads, "Changes --shape", 1, 1024);
    lesson.option("--head-size", &sizes.head_size, "Changes --shape", 1, decoder::kLargestHead);
    lesson.option("--hidden", &sizes.hidden, "Changes --shape", 1, 1 << 20);
    lesson.option("--vocabulary", &sizes.vocabulary, "Changes --shape", 1, 1 << 20);
    variants.insert(variants.end(), {"best", "best-int8"});
    lesson.option("--serve", &serve, "For scripts/chat: decode the tokens on stdin", variants);
    lesson.option("--top-p", &top_p, "For scripts/chat: draw only from the likeliest tokens");
    lesson.option("--describe", &describe, "For scripts/chat: print the model's limits");
  }

  Settings settings(const Lesson& lesson) const {
    const float heat = number_in(temperature, 0), share = number_in(top_p, 1);
    if (!(heat >= 0 && heat <= 100)) lesson.refuse("--temperature must be from 0 to 100");
    if (!(share > 0 && share <= 1)) lesson.refuse("--top-p must be above 0, and at most 1");
    if (share < 1 && heat == 0) lesson.refuse("--top-p needs a --temperature above 0");
    if (!top_p.empty() && serve.empty() && !describe) lesson.refuse("--top-p is for scripts/chat");
    return {context, tokens, heat, share, static_cast<uint32_t>(lesson.seed())};
  }

  // Reads or makes the weights, or exits saying why not.
  Weights<Bfloat16> weights(const Lesson& lesson) try {
    const Config config = folder.empty() ? seeded_config(lesson) : real_config(lesson);
    const Shape& s = config.shape;
    if (describe) {
      printf("%s %d %d\n", simulated() ? "sim" : "gpu", s.vocabulary, config.longest_text);
      exit(kExitRight);
    }
    if (context + tokens > config.longest_text) {
      lesson.refuse(formatted("%d tokens are too many: this model takes %d", context + tokens,
                              config.longest_text));
    }
    const double count = count_weights(s, config.tied);
    const double cache = 8.0 * static_cast<double>(settings(lesson).cache_size(s));
    const double logits = serve.empty() ? 4.0 * tokens * s.vocabulary : 0;
    lesson.require_memory(2 * count + cache + logits, 3 * count + cache + 2 * logits);
    Random random(lesson.seed());
    return folder.empty() ? seeded_weights(s, random) : read_weights(folder, config);
  } catch (const std::runtime_error& error) {
    lesson.refuse(error.what());
  }

 private:
  // NaN if it is not one.
  static float number_in(const std::string& text, float otherwise) {
    char* end = nullptr;
    const float value = strtof(text.c_str(), &end);
    return text.empty() ? otherwise : *end == 0 ? value : NAN;
  }

  static std::vector<int*> sizes_of(Shape& s) {
    return {&s.layers, &s.width, &s.heads, &s.kv_heads, &s.head_size, &s.hidden, &s.vocabulary};
  }

  Config seeded_config(const Lesson& lesson) {
    Shape named = shape == "1b" ? k1b : shape == "135m" ? k135m : kTiny;
    const std::vector<int*> given = sizes_of(sizes), usual = sizes_of(named);
    for (size_t i = 0; i < given.size(); ++i) {
      if (*given[i] == 0) *given[i] = *usual[i];
    }
    sizes.epsilon = named.epsilon;
    if (const char* why = decoder::why_unsupported(sizes)) lesson.refuse(why);
    return {sizes, kLongestText, true, {}};
  }

  Config real_config(const Lesson& lesson) {
    if (!read_config) lesson.refuse("--model needs a JSON library: use scripts/run");
    for (const int* size : sizes_of(sizes)) {
      if (*size > 0) lesson.refuse("the sizes of a real model cannot be changed");
    }
    shape.clear();  // so that the heading does not name it
    Config config = read_config(folder);
    config.longest_text = std::min(config.longest_text, kLongestText);
    sizes = config.shape;
    return config;
  }
};
