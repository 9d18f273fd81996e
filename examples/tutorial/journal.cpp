#include <filesystem>
#include <fstream>

#include <weir/weir.h>

struct Numbers {
  int64_t next = 0;  // Saved, so a restart goes on from here.

  weir::Flow read(weir::AdapterContext& context) {
    context.emit(next++);
    return next < 5'000'000 ? weir::Flow::More : weir::Flow::End;
  }
};

struct Journal {
  const std::filesystem::path path;  // A setting.
  int64_t bytes = 0;                 // Saved.
  weir::Unsaved<std::ofstream> file = {};

  void on_start() {
    file->exceptions(std::ios::failbit | std::ios::badbit);
    file->open(path, std::ios::app);
    std::filesystem::resize_file(path, bytes);  // What came after the checkpoint comes again.
  }
  void on(int64_t number) { *file << number << '\n'; }
  void on_checkpoint() {
    file->flush();
    bytes = static_cast<int64_t>(std::filesystem::file_size(path));
  }
};

int main(int argc, char** argv) {
  weir::App app;
  app.sink("journal", app.adapter<Numbers>("numbers").output<int64_t>(), Journal{"numbers.txt"});
  return weir::run_main(app, argc, argv);
}
