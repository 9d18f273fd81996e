#include <map>
#include <thread>

#include <gtest/gtest.h>

#include "base/hash.h"
#include "state/key_table.h"
#include "state/slice.h"
#include "state/timer_heap.h"

namespace weir {
namespace {

TEST(PageTable, ACopyIsFrozenAndOnlyEditedPagesAreCopied) {
  PageTable table(1);
  table.reserve(3 * PageTable::kPageElements);
  table.edit(1)[0] = std::byte{1};
  const PageTable frozen = table;
  table.edit(1)[0] = std::byte{2};

  EXPECT_EQ(frozen.pages()[1][0], std::byte{1});
  EXPECT_EQ(frozen.pages()[0], table.pages()[0]);
  EXPECT_NE(frozen.pages()[1], table.pages()[1]);
}

TEST(PageTable, AShortFirstPageGrowsWithoutTouchingItsCopy) {
  PagedStack<int> stack;
  std::vector<PagedStack<int>> copies;
  for (int i = 0; i < 3000; ++i) {
    stack.push(i);
    if (i % 97 == 0) copies.push_back(stack);
    stack.edit(0) = -i;
  }
  for (size_t i = 1; i < copies.size(); ++i) {
    EXPECT_EQ(copies[i][0], 1 - 97 * static_cast<int>(i));
    EXPECT_EQ(copies[i][97 * i], 97 * i);
  }
}

TEST(PageTable, PagesThatACopyHasLeftAreUsedAgain) {
  PageTable table(1);
  table.reserve(PageTable::kPageElements);
  const std::byte* first = table.pages()[0];
  for (int round = 0; round < 2; ++round) {
    const PageTable frozen = table;
    EXPECT_NE(table.edit(0), frozen.pages()[0]);
  }
  EXPECT_EQ(table.pages()[0], first);
  // No copy is left, so this one needs none.
  EXPECT_EQ(PageTable(table).pages()[0], first);
  EXPECT_EQ(table.edit(0), first);
}

TEST(PageTable, SparePagesAreNotThoseThatACopyReads) {
  PageTable table(1);
  table.expect_scattered_edits();
  for (size_t pages = 1; pages < 8; ++pages) {
    const PageTable frozen = table;
    table.reserve(pages * PageTable::kPageElements);
    for (size_t page = 0; page < pages; ++page) table.edit(page)[0] = std::byte(pages);
    for (size_t page = 0; page + 1 < pages; ++page) {
      EXPECT_EQ(frozen.pages()[page][0], std::byte(pages - 1));
    }
  }
}

TEST(PageTable, CopiesMayBeCopiedEditedAndDestroyedInAnyOrder) {
  struct Twin {
    PagedStack<uint64_t> stack;
    std::vector<uint64_t> model;
  };
  Random random(5);
  std::vector<Twin> twins(1);
  for (int round = 0; round < 2000; ++round) {
    const size_t chosen = random.one_in(2) ? 0 : random.below(twins.size());
    if (random.one_in(3)) twins.push_back(Twin(twins[chosen]));
    Twin& twin = twins[chosen];
    for (size_t i = random.below(20); i > 0; --i) twin.stack.push(twin.model.emplace_back(i));
    for (size_t i = 0; i < twin.model.size(); i += 1 + random.below(3000)) {
      twin.stack.edit(i) = twin.model[i] = random.next();
    }
    if (twins.size() < 2 + random.below(5)) continue;
    const auto gone = twins.begin() + random.between(0, std::ssize(twins) - 1);
    for (size_t i = 0; i < gone->model.size(); ++i) ASSERT_EQ(gone->stack[i], gone->model[i]);
    twins.erase(gone);
  }
}

TEST(PageTable, AnotherThreadReadsACopyWhileTheOwnerEdits) {
  constexpr size_t kSize = 20'000;
  PagedArray<int> array;
  array.reserve(kSize);
  std::jthread reader;
  for (int round = 0; round < 100; ++round) {
    reader = std::jthread([frozen = array, round] {
      for (size_t i = 0; i < kSize; ++i) ASSERT_EQ(frozen[i], round);
    });
    for (size_t i = 0; i < kSize; ++i) ++array.edit(i * 1031 % kSize);
  }
}

TEST(BlobHeap, BehavesAsStringsDo) {
  Random random(1);
  BlobHeap heap;
  std::vector<std::pair<Blob, std::string>> blobs(20);
  for (int round = 0; round < 50; ++round) {
    const BlobHeap frozen = heap;
    const auto frozen_blobs = blobs;
    for (size_t i = 0; i < blobs.size(); ++i) {
      auto& [blob, text] = blobs[i];
      const auto& [other_blob, other_text] = blobs[(i + 1) % blobs.size()];
      if (random.one_in(3) || text.size() > 100'000) {
        heap.clear(blob);
        text.clear();
      }
      const std::string more(random.below(40), static_cast<char>(random.next()));
      const bool joins = random.one_in(2);
      heap.append(blob, joins ? heap.read(other_blob) : more);
      text += joins ? other_text : more;
    }
    for (const auto& [blob, text] : blobs) ASSERT_EQ(heap.read(blob), text);
    for (const auto& [blob, text] : frozen_blobs) ASSERT_EQ(frozen.read(blob), text);
  }
}

TEST(KeyTable, BehavesAsAMapDoesThroughSplitsAndErasures) {
  Random random(2);
  KeyTable table;
  std::map<std::string, uint32_t> model;
  std::vector<uint32_t> slots;
  for (int round = 0; round < 60; ++round) {
    std::vector<std::string> texts(1000);
    for (std::string& text : texts) {
      text = std::string(random.below(5) * 9, 'k') + std::to_string(random.below(10'000));
    }
    const std::vector<StringView> keys(texts.begin(), texts.end());
    table.find(keys, slots);
    for (size_t i = 0; i < texts.size(); ++i) {
      ASSERT_EQ(slots[i], model.contains(texts[i]) ? model[texts[i]] : kNoSlot);
    }
    table.find_or_add(keys, slots);
    for (size_t i = 0; i < texts.size(); ++i) {
      ASSERT_EQ(model.try_emplace(texts[i], slots[i]).first->second, slots[i]);
      ASSERT_EQ(table.key(slots[i]), texts[i]);
    }
    slots.clear();
    std::erase_if(model, [&](const auto& entry) {
      const bool goes = random.one_in(30);
      if (goes) slots.push_back(entry.second);
      return goes;
    });
    table.erase(slots);
    ASSERT_EQ(table.size(), model.size());
    if (round != 40) continue;
    table.clear();
    model.clear();
  }
}

TEST(Slice, GivesEachSlotOneCellWhetherDenseOrSparse) {
  for (const bool dense : {true, false}) {
    Random random(3);
    CellPool pool;
    Slice slice(dense);
    std::map<uint32_t, uint32_t> model;
    for (int i = 0; i < 8000; ++i) {
      const uint32_t slot = random.below(9000);
      const uint32_t cell = slice.cell_of(slot, pool);
      ASSERT_EQ(model.try_emplace(slot, cell).first->second, cell);
    }
    std::map<uint32_t, uint32_t> listed;
    SliceEntries entries;
    for (size_t cursor = 0; slice.read(cursor, entries);) {
      for (size_t i = 0; i < entries.slots.size(); ++i) listed[entries.slots[i]] = entries.cells[i];
    }
    EXPECT_EQ(listed, model);
    slice.give_back_cells(pool);
    EXPECT_EQ(pool.in_use(), 0);
  }
}

TEST(TimerHeap, PopsInOrder) {
  Random random(4);
  TimerHeap heap;
  for (uint64_t id = 0; id < 3000; ++id) heap.push({random.between(-50, 50), id});
  for (TimerHeap::Timer last = heap.pop(); !heap.empty();) {
    ASSERT_LT(last, heap.earliest());
    last = heap.pop();
  }
}

}  // namespace
}  // namespace weir
