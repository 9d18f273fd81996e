"""A stand-in for the name server, which a program gets through LD_PRELOAD."""

import os
import subprocess
from pathlib import Path

SOURCE = r"""
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

extern "C" int getaddrinfo(const char* name, const char* port, const addrinfo* hints,
                           addrinfo** found) {
  const auto real = (decltype(&getaddrinfo))dlsym(RTLD_NEXT, "getaddrinfo");
  if (!name || strcmp(name, NAME) != 0) return real(name, port, hints, found);
  FILE* file = fopen(FOLDER "/addresses", "r");
  if (!file) return EAI_AGAIN;
  for (char address[64]; fscanf(file, "%63s", address) == 1;) {
    real(address, port, hints, found);
    while (*found) found = &(*found)->ai_next;
  }
  fclose(file);
  return 0;
}
"""


class Resolver:
    """It answers for `name` alone, and is down at first. `environment` puts it to use."""

    name = "server.test"

    def __init__(self, folder: Path) -> None:
        self.addresses, library = folder / "addresses", folder / "resolver.so"
        compiler = [os.environ.get("CXX", "g++"), "-shared", "-fPIC", "-o", str(library)]
        compiler += [f'-DNAME="{self.name}"', f'-DFOLDER="{folder}"', "-xc++", "-"]
        subprocess.run(compiler, input=SOURCE.encode(), check=True)
        asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.environment = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": asan}

    def answer(self, *addresses: str) -> None:
        draft = self.addresses.with_suffix(".new")
        draft.write_text(" ".join(addresses))
        draft.rename(self.addresses)

    def go_down(self) -> None:
        self.addresses.unlink()
