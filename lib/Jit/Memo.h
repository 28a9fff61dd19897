// Remembers recent answers, for readers that take no lock.

#ifndef SOFTMAX_JIT_MEMO_H
#define SOFTMAX_JIT_MEMO_H

#include "llvm/ADT/ArrayRef.h"

#include <atomic>
#include <vector>

namespace mlir::softmax {

/// A set-associative cache from one fixed number of words to another. Any
/// threads may read while one writes: each slot is a sequence lock.
class Memo {
public:
  Memo(size_t keyWords, size_t valueWords)
      : slotWords(1 + keyWords + valueWords), words(kSets * kWays * slotWords) {
  }

  bool find(llvm::ArrayRef<int64_t> key,
            llvm::MutableArrayRef<int64_t> value) const {
    size_t first = getFirstSlot(key);
    for (size_t slot = first; slot < first + kWays; ++slot)
      if (read(&words[slot * slotWords], key, value))
        return true;
    return false;
  }

  void insert(llvm::ArrayRef<int64_t> key, llvm::ArrayRef<int64_t> value) {
    size_t first = getFirstSlot(key);
    size_t slot = first + nextWay[first / kWays]++ % kWays;
    Word *word = &words[slot * slotWords];
    Word &version = *word++;
    ++version;
    for (llvm::ArrayRef<int64_t> part : {key, value})
      for (int64_t each : part)
        *word++ = each;
    ++version;
  }

private:
  using Word = std::atomic<int64_t>;
  static constexpr unsigned kSetBits = 7;
  static constexpr size_t kSets = 1 << kSetBits, kWays = 8;

  static size_t getFirstSlot(llvm::ArrayRef<int64_t> key) {
    uint64_t hash = 0;
    for (int64_t word : key)
      hash = (hash + word) * 0x9E3779B97F4A7C15;
    return (hash >> (64 - kSetBits)) * kWays;
  }

  /// A slot's first word is 0 while it is empty, and odd while it is written.
  static bool read(const Word *slot, llvm::ArrayRef<int64_t> key,
                   llvm::MutableArrayRef<int64_t> value) {
    int64_t version = *slot;
    if (version == 0 || version % 2 != 0)
      return false;
    const Word *word = slot + 1;
    for (int64_t wanted : key)
      if (*word++ != wanted)
        return false;
    for (int64_t &each : value)
      each = *word++;
    return *slot == version;
  }

  size_t slotWords;
  std::vector<Word> words;
  uint8_t nextWay[kSets] = {};
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_MEMO_H
