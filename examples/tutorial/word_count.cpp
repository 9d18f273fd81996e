#include <iostream>
#include <sstream>

#include <weir/weir.h>

struct Word {
  std::string text;
};

struct Total {
  std::string word;
  int64_t count;
};

struct Split {
  void on(const std::string& line, weir::Context& context) {
    std::istringstream words(line);
    for (Word word; words >> word.text;) context.emit(word);
  }
};

struct Count {  // One for each word.
  int64_t count = 0;

  void on(const Word&) { ++count; }
  void on_end(weir::Context& context) { context.emit(Total{context.key<std::string>(), count}); }
};

int main(int argc, char** argv) {
  weir::App app;
  app.sql(R"(CREATE TABLE book (line STRING)
             WITH ('connector' = 'filesystem', 'path' = 'book.txt', 'format' = 'raw'))");
  auto split = app.element<Split>("split").from(app.query<std::string>("book"));
  auto count = app.element<Count>("count").from(split.output<Word>(), &Word::text);
  app.sink("print", count.output<Total>(),
           [](const Total& total) { std::cout << total.word << ' ' << total.count << '\n'; });
  return weir::run_main(app, argc, argv);
}
