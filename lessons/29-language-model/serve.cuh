// The lesson's side of scripts/chat, which knows about text where this program knows only tokens.
// It prints "ready", and then obeys these on stdin:
//
//   text COUNT TOKEN...   this is the text so far; what the cache has of it is not read again
//   stop COUNT TOKEN...   these end an answer
//   write MOST            adds up to MOST tokens, and prints each on a line as it comes
//   logits                prints the last step's, as raw floats
#pragma once

#include <iostream>

#include "../../common/kernels/decoder/prompt.cuh"
#include "top_p.cuh"
#include "variants.cuh"

template <class Weight>
class Server {
 public:
  Server(const Lesson& lesson, const Job<Weight>& job, Decode decode, float top_p)
      : lesson_(lesson),
        job_(job),
        decode_(std::move(decode)),
        top_p_(top_p),
        vocabulary_(job.model.shape.vocabulary),
        workspace_(decoder::prompt_workspace_bytes(job.model.shape, job.text.capacity)) {}

  void obey(const std::string& command) {
    if (command == "text") return set_text(read_tokens());
    if (command == "write") return write(read_number("the number to write", 1, room()));
    if (command == "logits" && cached_ > 0) return print_logits();
    if (command != "stop") lesson_.refuse("the commands are text, stop, write, and then logits");
    stops_ = read_tokens();
  }

 private:
  static constexpr int kLeastBatch = 8;  // Fewer tokens are sooner read one by one.

  int size() const { return static_cast<int>(text_.size()); }
  int room() const { return text_.empty() ? 0 : job_.text.capacity + 1 - size(); }

  int read_number(const char* what, int least, int most) const {
    int number = 0;
    if (std::cin >> number && number >= least && number <= most) return number;
    lesson_.refuse(formatted("%s must be from %d to %d", what, least, most));
  }

  std::vector<int> read_tokens() const {
    std::vector<int> tokens(read_number("a count", 0, std::max(job_.text.capacity, vocabulary_)));
    for (int& token : tokens) token = read_number("a token of this model", 0, vocabulary_ - 1);
    return tokens;
  }

  void set_text(const std::vector<int>& text) {
    if (text.empty() || text.size() > static_cast<size_t>(job_.text.capacity)) {
      lesson_.refuse(formatted("a text must have from 1 to %d tokens", job_.text.capacity));
    }
    // The last token is read in any case, for its logits.
    const auto differs =
        std::mismatch(text.begin(), text.end() - 1, text_.begin(), text_.begin() + cached_);
    cached_ = static_cast<int>(differs.first - text.begin());
    text_ = text;
  }

  void upload(int position, int count) const {
    CHECK(cudaMemcpy(job_.text.tokens + position, &text_[position], count * sizeof(int),
                     cudaMemcpyHostToDevice));
  }

  // Fills the cache for all but the last token.
  void read_prompt() {
    const int unread = size() - 1 - cached_;
    if (unread >= kLeastBatch) {
      upload(cached_, unread);
      CHECK(decoder::read_prompt(job_.model, job_.text, cached_, unread, workspace_, nullptr));
      cached_ += unread;
    }
    for (; cached_ < size() - 1; ++cached_) {
      upload(cached_, 1);  // over the one that the step before chose
      decode_(cached_, 1);
    }
    upload(cached_, 1);
  }

  void write(int most) {
    read_prompt();
    for (int written = 0; written < most; ++written) {
      decode_(cached_, 1);
      if (top_p_ < 1) {
        keep_top_p<<<1, 1024>>>(job_.logits, vocabulary_, job_.text, cached_, top_p_);
      }
      CHECK(cudaGetLastError());
      int token = 0;
      CHECK(cudaMemcpy(&token, job_.text.tokens + ++cached_, sizeof token, cudaMemcpyDeviceToHost));
      text_.push_back(token);
      std::cout << token << '\n' << std::flush;
      if (std::count(stops_.begin(), stops_.end(), token) > 0) return;
    }
  }

  void print_logits() const {
    std::string bytes(vocabulary_ * sizeof(float), 0);
    CHECK(cudaMemcpy(bytes.data(), job_.logits, bytes.size(), cudaMemcpyDeviceToHost));
    std::cout << bytes << std::flush;
  }

  const Lesson& lesson_;
  Job<Weight> job_;
  Decode decode_;
  float top_p_;
  int vocabulary_;
  DeviceBuffer<char> workspace_;  // for prompts
  std::vector<int> text_, stops_;
  int cached_ = 0;  // tokens of the text whose keys and values are in the cache
};

// `variant` may also be "best". The simulator is quickest on kernels that never wait for each
// other; a GPU that cannot run `tuned` gets a graph of those too.
template <class Weight>
int serve(const Lesson& lesson, const Weights<Weight>& weights, const Settings& settings,
          const std::string& variant) {
  const JobOnGpu<Weight> memory(weights, settings, 1);
  const Job<Weight>& job = memory.job();
  Decode decode;
  if (variant.rfind("best", 0) != 0) {
    decode = make_decoder(variant, job);
    if (!decode) lesson.refuse(variant + " " + why_skipped(variant));
  } else {
    if (!simulated()) decode = tuned_decoder(job);
    if (!decode) decode = graph_decoder(job, fused_step);
  }
  Server<Weight> server(lesson, job, decode, settings.top_p);
  std::cout << "ready\n" << std::flush;
  for (std::string command; std::cin >> command;) server.obey(command);
  return kExitRight;
}
