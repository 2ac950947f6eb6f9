// A .safetensors file is the length of its header in 8 bytes, the header in JSON, and the numbers.

#include "checkpoint.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "../../common/text.h"

namespace {

using nlohmann::json;
using std::filesystem::path;

[[noreturn]] void refuse(const path& file, const std::string& why) {
  throw std::runtime_error(file.string() + ": " + why);
}

std::ifstream open(const path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || !is_regular_file(file))
    refuse(file, "there is no such file, or it cannot be read");
  return stream;
}

// A key that is null counts as missing.
template <class T>
T setting(const json& object, const char* key, const T& otherwise) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<T>() : otherwise;
}

double positive(const path& file, const json& object, const char* key, double otherwise = 0) {
  const bool given = object.contains(key) && !object[key].is_null();
  const double value = !given ? otherwise : object[key].is_number() ? object[key].get<double>() : 0;
  if (!(value > 0 && value < 2e9)) refuse(file, formatted("%s must be a positive number", key));
  return value;
}

// Models that were stretched to longer texts turn some of their pairs more slowly.
std::vector<double> read_frequencies(const path& file, const json& config, int head_size) {
  const json rope =
      setting(config, "rope_scaling", setting(config, "rope_parameters", json::object()));
  const std::string kind =
      setting(rope, "rope_type", setting<std::string>(rope, "type", "default"));
  if (kind != "default" && kind != "linear" && kind != "llama3") {
    refuse(file, "unknown rotary scaling \"" + kind + "\"; only default, linear and llama3 work");
  }
  if (setting(rope, "partial_rotary_factor", setting(config, "partial_rotary_factor", 1.0)) != 1) {
    refuse(file, "partial_rotary_factor must be 1");
  }
  const double base = positive(file, rope, "rope_theta", positive(file, config, "rope_theta", 1e4));
  std::vector<double> frequencies = rotary_frequencies(head_size, base);
  if (kind == "default") return frequencies;
  for (double& frequency : frequencies) {
    double unchanged = 0;  // llama3 leaves the fast pairs alone, and blends those in between.
    if (kind == "llama3") {
      const double turns =
          positive(file, rope, "original_max_position_embeddings") * frequency / (2 * M_PI);
      const double low = positive(file, rope, "low_freq_factor");
      const double high = positive(file, rope, "high_freq_factor");
      unchanged = turns >= high ? 1 : turns <= low ? 0 : (turns - low) / (high - low);
    }
    frequency *= unchanged + (1 - unchanged) / positive(file, rope, "factor");
  }
  return frequencies;
}

void require_llama(const path& file, const json& config) {
  const std::string type = setting<std::string>(config, "model_type", "not given");
  if (type != "llama" && type != "mistral") {
    refuse(file, "the architecture is \"" + type + "\"; only llama and mistral work");
  }
  if (setting<std::string>(config, "hidden_act", "silu") != "silu") {
    refuse(file, "hidden_act must be silu");
  }
  if (setting(config, "attention_bias", false) || setting(config, "mlp_bias", false)) {
    refuse(file, "the model has biases, and these kernels add none");
  }
  if (!setting(config, "quantization_config", json()).is_null()) {
    refuse(file, "the model is already quantised; use its 16-bit original");
  }
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  if (exponent == 31) return NAN;
  const float size = std::ldexp(static_cast<float>(exponent ? fraction + 1024 : fraction),
                                std::max(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

// The tensors of all a model's files.
class Tensors {
 public:
  explicit Tensors(const path& folder) : folder_(folder) {
    const path index = folder / "model.safetensors.index.json";
    std::set<std::string> names = {"model.safetensors"};
    if (exists(index) && !exists(folder / "model.safetensors")) {
      names.clear();
      const json listing = json::parse(open(index));
      for (const json& name : listing.at("weight_map")) names.insert(name.get<std::string>());
    }
    if (!exists(index) && !exists(folder / "model.safetensors")) {
      refuse(folder / "model.safetensors", "there is no such file, and no other format is read");
    }
    for (const std::string& name : names) add_file(folder / name);
  }

  // Calls take(r, values) for each row. A vector is one row, and is asked for with `rows` 0.
  template <class Take>
  void read(const std::string& name, int rows, int columns, const Take& take) {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) refuse(folder_, "the weights lack " + name);
    const Tensor& tensor = found->second;
    const json shape = rows == 0 ? json::array({columns}) : json::array({rows, columns});
    if (tensor.shape != shape) {
      refuse(tensor.file, name + " has the shape " + tensor.shape.dump() +
                              ", but config.json implies " + shape.dump());
    }
    const bool is_float = tensor.type == "F32", is_half = tensor.type == "F16";
    if (!is_float && !is_half && tensor.type != "BF16") {
      refuse(tensor.file, name + " is of type " + tensor.type + "; only BF16, F16 and F32 work");
    }
    rows = std::max(rows, 1);
    const std::streamsize row_bytes = std::streamsize{is_float ? 4 : 2} * columns;
    if (tensor.bytes != static_cast<uint64_t>(rows * row_bytes)) {
      refuse(tensor.file, name + " has the wrong number of bytes for its shape");
    }

    std::ifstream stream = open(tensor.file);
    stream.seekg(static_cast<std::streamoff>(tensor.start));
    std::vector<float> values(columns);
    std::vector<uint16_t> narrow(columns);
    for (int r = 0; r < rows; ++r) {
      void* to = is_float ? static_cast<void*>(values.data()) : narrow.data();
      if (!stream.read(static_cast<char*>(to), row_bytes)) refuse(tensor.file, "reading failed");
      bool finite = true;
      for (int c = 0; c < columns; ++c) {
        if (!is_float) values[c] = is_half ? from_half(narrow[c]) : widen(Bfloat16{narrow[c]});
        finite &= std::isfinite(values[c]);
      }
      if (!finite) refuse(tensor.file, name + " holds an infinity or a NaN");
      take(r, values);
    }
  }

 private:
  struct Tensor {
    path file;
    std::string type;
    json shape;
    uint64_t start, bytes;
  };

  void add_file(const path& file) {
    std::ifstream stream = open(file);
    const uint64_t size = file_size(file);
    constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
    uint64_t length = 0;
    stream.read(reinterpret_cast<char*>(&length), sizeof length);
    if (!stream || length > std::min(size - sizeof length, kLongestHeader)) {
      refuse(file, "the file is truncated, or is not a safetensors file. Download it again");
    }
    std::string text(length, ' ');
    stream.read(text.data(), static_cast<std::streamsize>(length));
    const json header = json::parse(text, nullptr, false);
    if (!header.is_object()) refuse(file, "the header is damaged. Download the file again");
    const uint64_t start = sizeof length + length;
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const uint64_t first = entry.at("data_offsets").at(0), end = entry.at("data_offsets").at(1);
      if (first > end || end > size - start) {
        refuse(file, "the file is truncated: it ends before " + name + " does. Download it again");
      }
      tensors_[name] = {file, entry.at("dtype"), entry.at("shape"), start + first, end - first};
    }
  }

  path folder_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace

Config read_config(const std::string& folder) {
  const path file = path(folder) / "config.json";
  try {
    const json config = json::parse(open(file));
    require_llama(file, config);
    const auto count = [&](const char* key, int otherwise = 0) {
      return static_cast<int>(std::ceil(positive(file, config, key, otherwise)));
    };
    const int width = count("hidden_size"), heads = count("num_attention_heads");
    const Shape shape = {count("num_hidden_layers"),
                         width,
                         heads,
                         count("num_key_value_heads", heads),
                         count("head_dim", width / heads),
                         count("intermediate_size"),
                         count("vocab_size"),
                         static_cast<float>(positive(file, config, "rms_norm_eps", 1e-6))};
    if (const char* why = decoder::why_unsupported(shape)) refuse(file, why);
    // A sliding window changes nothing until the text outgrows it.
    const int longest = count("max_position_embeddings", 2048);
    return {shape, std::min(longest, count("sliding_window", longest)),
            setting(config, "tie_word_embeddings", false),
            read_frequencies(file, config, shape.head_size)};
  } catch (const json::exception& error) {
    refuse(file, error.what());
  }
}

Weights<Bfloat16> read_weights(const std::string& folder, const Config& config) try {
  const Shape& s = config.shape;
  Tensors tensors(folder);
  Weights<Bfloat16> model = blank_weights(s, config.tied);
  model.frequencies = config.frequencies;

  // Row r of the tensor becomes row first + place(r) of ours.
  bool rounded = false;
  const auto copy = [&](const std::string& name, int rows, Matrices<Bfloat16>& to, size_t first,
                        const std::function<int(int)>& place) {
    tensors.read(name + ".weight", rows, to.columns, [&](int r, const std::vector<float>& values) {
      Bfloat16* row = to.row(first + place(r));
      for (const float value : values) {
        *row = decoder::to_bfloat16(value);
        rounded |= widen(*row++) != value;
      }
    });
  };
  const auto copy_gains = [&](const std::string& name, size_t norm) {
    tensors.read(name + ".weight", 0, s.width, [&](int, const std::vector<float>& values) {
      std::copy(values.begin(), values.end(), &model.gains[norm * s.width]);
    });
  };
  const auto same = [](int r) { return r; };
  const auto every_other = [](int r) { return 2 * r; };
  // These files pair element i of a head with element i + head_size / 2. We put the two together.
  const auto paired = [&](int r) {
    const int i = r % s.head_size, half = s.head_size / 2;
    return r - i + 2 * (i % half) + i / half;
  };

  copy("model.embed_tokens", s.vocabulary, model.embedding, 0, same);
  if (!config.tied) copy("lm_head", s.vocabulary, model.own_output, 0, same);
  copy_gains("model.norm", size_t{2} * s.layers);
  for (size_t layer = 0; layer < static_cast<size_t>(s.layers); ++layer) {
    const std::string at = formatted("model.layers.%zu.", layer);
    const size_t q = layer * s.qkv_size(), k = q + s.q_size(), gate = layer * 2 * s.hidden;
    copy_gains(at + "input_layernorm", 2 * layer);
    copy(at + "self_attn.q_proj", s.q_size(), model.qkv, q, paired);
    copy(at + "self_attn.k_proj", s.kv_size(), model.qkv, k, paired);
    copy(at + "self_attn.v_proj", s.kv_size(), model.qkv, k + s.kv_size(), same);
    copy(at + "self_attn.o_proj", s.width, model.out, layer * s.width, same);
    copy_gains(at + "post_attention_layernorm", 2 * layer + 1);
    copy(at + "mlp.gate_proj", s.hidden, model.gate_up, gate, every_other);
    copy(at + "mlp.up_proj", s.hidden, model.gate_up, gate + 1, every_other);
    copy(at + "mlp.down_proj", s.width, model.down, layer * s.width, same);
  }
  if (rounded) fprintf(stderr, "The weights were not bfloat16, and have been rounded to it.\n");
  return model;
} catch (const json::exception& error) {
  refuse(folder, std::string("a list of tensors is damaged: ") + error.what());
}
