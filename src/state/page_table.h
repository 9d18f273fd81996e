#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace weir {

// A growing run of fixed-size elements, kept in zero-filled pages that hold no pointers.
//
// Copying a table freezes it, in constant time: the copy shares every page, and while it lives the
// first edit of a page moves the original to another. Any thread may read and destroy the copy
// while the owner goes on. Editing a copy makes it a table of its own, in linear time.
class PageTable {
 public:
  static constexpr size_t kPageElements = 1024;

  explicit PageTable(size_t element_bytes, uint32_t page_elements = kPageElements)
      : element_bytes_(element_bytes), page_elements_(page_elements) {}
  PageTable(const PageTable& other);
  PageTable(PageTable&& other) noexcept : PageTable(other.element_bytes_, other.page_elements_) {
    swap(other);
  }
  PageTable& operator=(PageTable other) noexcept {
    swap(other);
    return *this;
  }
  ~PageTable();

  size_t capacity() const { return capacity_; }
  size_t bytes() const { return capacity_ * element_bytes_; }
  // Never moves a full page.
  void reserve(size_t elements) {
    if (elements > capacity_) grow(elements);
  }
  // Most pages will be edited just after each copy. So once there has been one, growing also sets
  // aside the memory for that, which would otherwise be asked of the system all at once.
  void expect_scattered_edits() { keeps_spares_ = true; }

  // Write only to pages that edit() has returned since the last copy. A page that edit() has left
  // behind can be read until the next copy.
  std::byte* const* pages() const { return pages_; }
  std::byte* edit(size_t page) {
    if (is_shared_ && !is_own(page)) [[unlikely]] {
      thaw(page);
    }
    return pages_[page];
  }
  // If not, every page may be written.
  bool has_frozen_pages() const { return is_shared_; }

 private:
  using Directory = std::vector<std::byte*>;
  class Family;

  bool is_own(size_t page) const { return page < born_.size() && born_[page] == epoch_; }
  size_t page_count() const { return (capacity_ + page_elements_ - 1) / page_elements_; }
  size_t page_bytes() const;
  void swap(PageTable& other) noexcept;
  void grow(size_t elements);
  void thaw(size_t page);
  void leave_family();
  void set_page(size_t page, std::byte* memory);

  std::byte* const* pages_ = nullptr;  // Those of `directory_`.
  size_t capacity_ = 0;                // Below `page_elements_`, the only page is a short one.
  size_t element_bytes_;
  uint32_t page_elements_;
  bool keeps_spares_ = false;
  bool is_copy_ = false;
  mutable bool is_shared_ = false;  // It may be.
  mutable bool is_directory_shared_ = false;
  // How many copies were made before. A copy sees the pages born up to its own epoch.
  mutable uint64_t epoch_ = 0;
  std::vector<uint64_t> born_;  // By page, if that was while the table was shared.
  std::shared_ptr<Directory> directory_;
  mutable std::shared_ptr<Family> family_;  // From the first copy on.
};

// A part of some state that no snapshot reads, such as an index or a batch's marks. A copy of it is
// empty, so its pages are never frozen.
template <typename T>
struct Unfrozen : T {
  Unfrozen() = default;
  Unfrozen(const Unfrozen&) : T() {}
  Unfrozen(Unfrozen&&) noexcept = default;
  Unfrozen& operator=(Unfrozen&&) noexcept = default;
};

// A PageTable of plain values, all zeros until edited.
template <typename T>
class PagedArray {
  static constexpr size_t kPage = PageTable::kPageElements;

 public:
  size_t capacity() const { return table_.capacity(); }
  size_t bytes() const { return table_.bytes(); }
  void reserve(size_t size) { table_.reserve(size); }

  // A reference lasts until the next edit() or reserve(). Requires: index < capacity().
  const T& operator[](size_t index) const {
    return reinterpret_cast<const T*>(table_.pages()[index / kPage])[index % kPage];
  }
  T& edit(size_t index) { return reinterpret_cast<T*>(table_.edit(index / kPage))[index % kPage]; }

  // For a loop that reads or edits anywhere. Each lasts until the next reserve() or copy, and the
  // first only until the next edit.
  template <typename Element>
  struct View {
    Element& operator[](size_t index) const {
      return reinterpret_cast<T*>(pages[index / kPage])[index % kPage];
    }

    std::byte* const* pages = nullptr;
    size_t capacity = 0;
  };
  using Editor = View<T>;
  View<const T> reader() const { return {table_.pages(), capacity()}; }
  Editor edit_all() {
    for (size_t index = 0; table_.has_frozen_pages() && index < capacity(); index += kPage)
      edit(index);
    return {table_.pages(), capacity()};
  }

 private:
  PageTable table_{sizeof(T)};
};

// A stack in pages.
template <typename T>
class PagedStack {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t bytes() const { return items_.bytes(); }

  const T& operator[](size_t index) const { return items_[index]; }
  auto reader() const { return items_.reader(); }
  T& edit(size_t index) { return items_.edit(index); }
  void push(T item) {
    items_.reserve(size_ + 1);
    items_.edit(size_++) = item;
  }
  void clear() { size_ = 0; }
  T pop() { return items_[--size_]; }

 private:
  PagedArray<T> items_;
  size_t size_ = 0;
};

}  // namespace weir
