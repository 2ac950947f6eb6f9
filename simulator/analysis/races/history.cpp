#include "analysis/races/history.h"

namespace cudasim {
namespace {

constexpr unsigned kHashBits = 12;

}  // namespace

Histories::Histories() : recent_(size_t{1} << kHashBits) { nodes_.add(); }

Histories::Id Histories::intern(Record record, u64 word, Id first, Id second, bool is_list) {
  record.lanes = std::rotr(record.lanes, turn(record, word));
  constexpr u64 kMix = 0x9E3779B97F4A7C15;
  const u64 who = (u64{record.block} << 32 | record.time) + (u64{record.agent} << 20) +
                  (u64{record.line} << 48);
  const u64 hash = ((who * kMix + record.lanes) * kMix + (u64{first} << 32 | second)) * kMix;
  Id& recent = recent_[hash >> (64 - kHashBits)];
  const Node& known = nodes_[recent];
  if (recent != 0 && known.references != 0 && known.first == first && known.second == second &&
      known.is_list == is_list && known.record.lanes == record.lanes &&
      known.record.is_same_access(record)) {
    drop(first);
    if (!is_list) drop(second);
    return keep(recent);
  }
  if (unused_.empty()) unused_.push_back(nodes_.add());
  recent = unused_.back();
  unused_.pop_back();
  nodes_[recent] = {record, first, second, 1, is_list};
  return recent;
}

void Histories::set(Id& cell, const History& history, u64 word) {
  drop(std::exchange(cell, intern(history.write, word, history.reads, history.strong, false)));
}

Histories::Id Histories::push(const Record& record, Id list, u64 word) {
  return intern(record, word, list, length(list) + 1, true);
}

void Histories::drop(Id id) {
  while (id != 0 && --nodes_[id].references == 0) {
    unused_.push_back(id);
    if (nodes_[id].is_list == 0) drop(nodes_[id].second);
    id = nodes_[id].first;
  }
}

}  // namespace cudasim
