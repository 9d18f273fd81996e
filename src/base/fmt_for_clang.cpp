// Clang 18 and later mangle this name otherwise than the GCC that built Debian's fmt 9.
#include <fmt/format.h>

#if defined(__clang__) && FMT_VERSION < 100000
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
