#include "state/page_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>

#include "state/page_memory.h"

namespace weir {
namespace {

std::byte* zeroed_page(size_t bytes, size_t held_bytes) {
  return static_cast<std::byte*>(std::memset(allocate_page(bytes, held_bytes), 0, bytes));
}

void free_pages(const std::vector<std::byte*>& pages) {
  for (std::byte* page : pages) ::operator delete(page);
}

}  // namespace

// What a table shares with its copies: which of them live, and the pages that it has left to them.
//
// A page that no copy sees any more is kept for the next freeze, since the system takes several
// times longer to supply a page than copying one does. If that has no use for it, it is freed.
class PageTable::Family {
 public:
  ~Family() {
    for (const Retired& retired : retired_) ::operator delete(retired.page);
    if (inheritance_) free_pages(*inheritance_);
  }

  void add_copy(uint64_t epoch) {
    const std::lock_guard lock(mutex_);
    copies_.insert(std::ranges::upper_bound(copies_, epoch), epoch);
  }

  void remove_copy(uint64_t epoch) {
    Directory unwanted;
    {
      const std::lock_guard lock(mutex_);
      copies_.erase(std::ranges::find(copies_, epoch));
      for (; retired_.size() > spares_ && has_unseen_page() && retired_.front().epoch <= epoch;
           retired_.pop_front()) {
        unwanted.push_back(retired_.front().page);
      }
    }
    free_pages(unwanted);
  }

  struct Retired {
    std::byte* page;
    size_t bytes;
    uint64_t epoch;  // Only earlier copies see it.
  };

  void retire(Retired retired) {
    const std::lock_guard lock(mutex_);
    retired_.push_back(retired);
  }

  void add_spare(std::byte* page, size_t bytes) {
    const std::lock_guard lock(mutex_);
    retired_.push_front({page, bytes, 0});
    ++spares_;
  }

  // Retires a page and returns memory to take its place, unless no copy is left.
  std::byte* exchange(Retired retired, size_t held_bytes) {
    std::unique_lock lock(mutex_);
    if (copies_.empty()) return nullptr;
    retired_.push_back(retired);
    for (; has_unseen_page() && retired_.front().bytes != retired.bytes; retired_.pop_front()) {
      ::operator delete(retired_.front().page);
    }
    std::byte* spare = has_unseen_page() ? retired_.front().page : nullptr;
    if (spare) retired_.pop_front();
    lock.unlock();
    return spare ? spare : allocate_page(retired.bytes, held_bytes);
  }

  // The table itself has ended.
  void inherit(std::shared_ptr<Directory> pages) { inheritance_ = std::move(pages); }

 private:
  bool has_unseen_page() const {
    return !retired_.empty() && (copies_.empty() || retired_.front().epoch <= copies_.front());
  }

  std::mutex mutex_;
  std::vector<uint64_t> copies_;  // Their epochs, rising.
  std::deque<Retired> retired_;
  size_t spares_ = 0;  // That many are never freed.
  std::shared_ptr<Directory> inheritance_;
};

PageTable::PageTable(const PageTable& other)
    : PageTable(other.element_bytes_, other.page_elements_) {
  if (!other.family_ && (other.capacity_ > 0 || other.keeps_spares_)) {
    other.family_ = std::make_shared<Family>();
  }
  if (other.capacity_ == 0) return;
  other.family_->add_copy(other.epoch_);
  pages_ = other.pages_;
  capacity_ = other.capacity_;
  is_copy_ = is_shared_ = true;
  epoch_ = other.epoch_;
  directory_ = other.directory_;
  family_ = other.family_;
  if (other.is_copy_) return;
  other.is_shared_ = other.is_directory_shared_ = true;
  ++other.epoch_;
}

PageTable::~PageTable() {
  if (is_copy_) {
    family_->remove_copy(epoch_);
  } else if (family_) {
    family_->inherit(std::move(directory_));
  } else if (directory_) {
    free_pages(*directory_);
  }
}

void PageTable::swap(PageTable& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(capacity_, other.capacity_);
  std::swap(element_bytes_, other.element_bytes_);
  std::swap(page_elements_, other.page_elements_);
  std::swap(keeps_spares_, other.keeps_spares_);
  std::swap(is_copy_, other.is_copy_);
  std::swap(is_shared_, other.is_shared_);
  std::swap(is_directory_shared_, other.is_directory_shared_);
  std::swap(epoch_, other.epoch_);
  born_.swap(other.born_);
  directory_.swap(other.directory_);
  family_.swap(other.family_);
}

size_t PageTable::page_bytes() const {
  return std::min<size_t>(capacity_, page_elements_) * element_bytes_;
}

// `page` may be the one after the last.
void PageTable::set_page(size_t page, std::byte* memory) {
  if (!directory_) directory_ = std::make_shared<Directory>();
  if (std::exchange(is_directory_shared_, false)) {
    directory_ = std::make_shared<Directory>(*directory_);
  }
  if (page == directory_->size()) directory_->emplace_back();
  (*directory_)[page] = memory;
  pages_ = directory_->data();
  if (!is_shared_) return;
  born_.resize(directory_->size());
  born_[page] = epoch_;
}

void PageTable::leave_family() {
  PageTable own(element_bytes_, page_elements_);
  own.reserve(capacity_);
  for (size_t page = 0; page < page_count(); ++page) {
    std::memcpy(own.pages_[page], pages_[page], page_bytes());
  }
  swap(own);
}

void PageTable::thaw(size_t page) {
  if (is_copy_) return leave_family();
  if (std::byte* memory = family_->exchange({pages_[page], page_bytes(), epoch_}, bytes())) {
    std::memcpy(memory, pages_[page], page_bytes());
    set_page(page, memory);
  } else {
    is_shared_ = is_directory_shared_ = false;
  }
}

void PageTable::grow(size_t elements) {
  if (is_copy_) leave_family();
  if (capacity_ < page_elements_) {
    const size_t first = std::min<size_t>(std::bit_ceil(elements), page_elements_);
    std::byte* longer = zeroed_page(first * element_bytes_, 0);
    if (capacity_ > 0) {
      std::memcpy(longer, pages_[0], page_bytes());
      family_ ? family_->retire({pages_[0], page_bytes(), epoch_}) : ::operator delete(pages_[0]);
    }
    set_page(0, longer);
    capacity_ = first;
  }
  for (; capacity_ < elements; capacity_ += page_elements_) {
    set_page(page_count(), zeroed_page(page_bytes(), bytes()));
    if (keeps_spares_ && family_)
      family_->add_spare(zeroed_page(page_bytes(), bytes()), page_bytes());
  }
}

}  // namespace weir
