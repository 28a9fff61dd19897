//===- History.cpp - Who touched which bytes, to find races ---------------===//

#include "Machine/History.h"

#include "Machine/Warp.h"

#include <utility>

using namespace cudasim;

History::History(uint64_t size)
    : lines(static_cast<Line *>(std::calloc(size / lineSize + 1, sizeof(Line))),
            &std::free) {
  if (!lines)
    throw std::bad_alloc();
}

/// A write supersedes what is ordered before it: whatever races with that also
/// races with the write. This keeps the lists short.
std::optional<Stamp> History::findUnordered(uint32_t &head, Bytes bytes,
                                            const Warp &warp, unsigned lane,
                                            bool supersedes) {
  for (uint32_t *link = &head; *link;) {
    Record &record = records[*link];
    if (record.bytes & bytes) {
      if (!warp.isOrderedAfter(lane, record.stamp))
        return record.stamp;
      if (supersedes)
        record.bytes &= ~bytes;
    }
    if (record.bytes) {
      link = &record.next;
    } else {
      uint32_t index = std::exchange(*link, record.next);
      record.next = std::exchange(freeRecords, index);
    }
  }
  return std::nullopt;
}

void History::prepend(uint32_t &head, Bytes bytes, Stamp stamp) {
  Record record{bytes, stamp, head};
  if (freeRecords) {
    head = std::exchange(freeRecords, records[freeRecords].next);
    records[head] = record;
  } else if (records.size() < maxRecords) {
    head = records.size();
    records.push_back(record);
  }
}

std::optional<Conflict> History::note(const Warp &warp, unsigned lane,
                                      uint64_t offset, unsigned size,
                                      bool isWrite, Stamp stamp) {
  Line &line = lines[offset / lineSize];
  if (!line.open) {
    line.open = openLines.size();
    openLines.push_back({&line, {}, {}});
  }
  OpenLine &open = openLines[line.open];
  Bytes bytes = bytesOf(offset, size);

  auto findAmong = [&](bool writes) -> std::optional<Conflict> {
    if (line.byEarlierClusters[writes] & bytes)
      return Conflict{writes, std::nullopt};
    if (open.touched[writes] & bytes)
      if (auto earlier =
              findUnordered(open.newest[writes], bytes, warp, lane, isWrite))
        return Conflict{writes, earlier};
    return std::nullopt;
  };
  std::optional<Conflict> conflict = isWrite ? findAmong(false) : std::nullopt;
  if (!conflict)
    conflict = findAmong(true);

  open.touched[isWrite] |= bytes;
  prepend(open.newest[isWrite], bytes, stamp);
  return conflict;
}

unsigned History::countWritten(uint64_t offset, unsigned size) const {
  const Line &line = lines[offset / lineSize];
  Bytes written = line.byEarlierClusters[1] | openLines[line.open].touched[1];
  return __builtin_popcountll(written & bytesOf(offset, size));
}

void History::finishCluster(bool memoryLivesOn) {
  for (size_t i = 1; i < openLines.size(); ++i) {
    OpenLine &open = openLines[i];
    open.line->open = 0;
    if (memoryLivesOn)
      for (bool writes : {false, true})
        open.line->byEarlierClusters[writes] |= open.touched[writes];
  }
  openLines.resize(1);
  records.resize(1);
  freeRecords = 0;
}
