#include "server/console_files.h"

#ifdef WEIR_CONSOLE
// Defines weir_NAME as the text of that file, which has no zero byte.
#define WEIR_EMBED(name, file)                                                  \
  asm(".pushsection .rodata\nweir_" #name ":\n.incbin \"" WEIR_CONSOLE "/" file \
      "\"\n.byte 0\n.popsection");                                              \
  extern "C" [[gnu::visibility("hidden")]] const char weir_##name[]
#else
#define WEIR_EMBED(name, file)   \
  constexpr char weir_##name[] = \
      "This build of Weir has no console. /openapi.json has its routes.\n"
#endif

WEIR_EMBED(page, "index.html");
WEIR_EMBED(script, "console.js");
WEIR_EMBED(style, "console.css");

namespace weir {

std::optional<Answer> console_file(std::string_view path) {
  if (path == "/") return Answer{200, "text/html; charset=utf-8", weir_page};
  if (path == "/console.js") return Answer{200, "text/javascript; charset=utf-8", weir_script};
  if (path == "/console.css") return Answer{200, "text/css; charset=utf-8", weir_style};
  return std::nullopt;
}

bool is_console_path(std::string_view path) {
  return path == "/" || path == "/console.js" || path == "/console.css";
}

}  // namespace weir
