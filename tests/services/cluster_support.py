"""Real nodes around a real ZooKeeper."""

import atexit
import functools
import http.client
import json
import os
import re
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from support import PATIENCE, ROOT, WEIR, OwnServices, ServiceTest, T, Weir, unique, wait_for

JOINED = re.compile(r"joined the cluster \S+ as (\S+)\n.*?serving on (\S+)\n", re.DOTALL)
TOKEN = secrets.token_hex(16)
WORD_COUNT = """
#include <sstream>
#include <weir/weir.h>

struct Word { std::string text; };
struct Total { std::string word; int64_t total; };

struct Split {
  void on(const std::string& line, weir::Context& context) {
    std::istringstream words(line);
    for (Word word; words >> word.text;) context.emit(word);
  }
};

struct Count {
  int64_t count = 0;
  void on(const Word& word, weir::Context& context) { context.emit(Total{word.text, ++count}); }
};

WEIR_PLUGIN(app) {
  auto split = app.element<Split>("split").from(app.query<std::string>("lines"));
  auto count = app.element<Count>("count").from(split.output<Word>(), &Word::text);
  app.table("word_counts", count.output<Total>());
}
"""


@functools.cache
def word_count_plugin() -> str:
    """Its table `word_counts` has a row for each word of `lines`, with the count so far."""
    folder = tempfile.mkdtemp(prefix="weir-plugin-")
    atexit.register(shutil.rmtree, folder)
    plugin = f"{folder}/word_count.so"
    compiler = [os.environ.get("CXX", "g++"), "-std=c++20", f"-I{ROOT}/include", "-shared", "-fPIC"]
    subprocess.run([*compiler, "-o", plugin, "-xc++", "-"], input=WORD_COUNT.encode(), check=True)
    return plugin


class Node(Weir):
    """Its name and address are known once it has joined."""

    def joined(self) -> re.Match[str]:
        return self.wait_for(lambda: JOINED.search(self.errors()), "a node to join")

    @functools.cached_property
    def name(self) -> str:
        return self.joined()[1]

    @functools.cached_property
    def url(self) -> str:
        return self.joined()[2]

    def call(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        address = self.url.removeprefix("http://")
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        text = None if body is None else json.dumps(body)
        with closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as connection:
            connection.request(method, f"/api/v1/{path}", text, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def ask(self, path: str, body: object = None) -> Any:
        """Asks again while the node is out of touch with its cluster, as a starved one may be."""
        statuses = []

        def answered() -> list[Any] | None:
            status, answer = self.call("GET" if body is None else "POST", path, body)
            statuses.append(status)
            was_done_before = status == 409 and len(statuses) > 1
            assert status < 300 or status == 503 or was_done_before, (status, answer)
            return None if status == 503 else [answer]

        return self.wait_for(answered, f"an answer about {path}")[0]

    def members(self) -> dict[str, Any]:
        return {member["name"]: member for member in self.ask("node")["cluster"]["nodes"]}

    def query(self, name: str) -> Any:
        query = self.ask(f"queries/{name}")
        assert query["state"] != "failed", f"{name} failed: {query['error']}"
        return query

    def holders(self, query: str) -> set[str]:
        """The nodes that have some of its keys or readers."""
        shares = self.query(query)["placement"]
        return {share["node"] for share in shares if share["key_groups"] or share["readers"]}

    def submit(self, name: str, sql: str) -> None:
        self.ask("queries", {"name": name, "sql": sql})

    def client(self, *arguments: str, status: int = 0) -> str:
        """What a command of weir's that is aimed at this node writes."""
        done = subprocess.run(
            [WEIR, *arguments, "--server", self.url],
            env=os.environ | {"WEIR_TOKEN": TOKEN},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, f"{arguments} gave {done.returncode}:\n{done.stderr}"
        return done.stdout + done.stderr


class ClusterTest(ServiceTest):
    """Each test has a cluster of its own. `nodes` are those that should be running."""

    services: OwnServices
    timeout: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.services = cls.enterClassContext(OwnServices())

    def setUp(self) -> None:
        super().setUp()
        self.files = self.folder / "files"
        self.files.mkdir()
        self.nodes: list[Node] = []
        self.all_nodes: list[Node] = []
        self.env = {"WEIR_TOKEN": TOKEN}
        self.cluster = unique("cluster")

    @functools.cached_property
    def zookeeper(self) -> str:
        self.services.start("zookeeper")
        return str(self.services.access("zookeeper")["address"])

    def serve(
        self, options: Mapping[str, str | None] | None = None, via: Sequence[str] = ()
    ) -> Node:
        """Starts a node that is not one of `nodes`. None removes an option."""
        usual = {
            "--zookeeper": self.zookeeper,
            "--zookeeper-timeout": self.timeout,
            "--cluster": self.cluster,
            "--state": "state",
            "--files": "files",
            "--http": "127.0.0.1:0",
            "--threads": "1",
            "--checkpoint-every": "200ms",
        }
        given = [f"{k}={v}" for k, v in {**usual, **(options or {})}.items() if v is not None]
        node = Node(self.folder, ["serve", *given], self.env, via)
        self.addCleanup(node.kill)
        self.all_nodes.append(node)
        return node

    def add_nodes(self, count: int, options: Mapping[str, str] | None = None) -> list[Node]:
        added = [self.serve(options) for _ in range(count)]
        self.nodes += added
        self.await_members()
        return added

    def kill(self, node: Node) -> None:
        self.nodes.remove(node)
        node.kill()

    def until(self, condition: Callable[[], T | None], what: str) -> T:
        """Fails at once if a node ends, and then shows what all have said."""

        def met() -> T | None:
            for node in self.nodes:
                assert node.process.poll() is None, f"a node ended with {node.process.returncode}"
            return condition()

        try:
            return wait_for(met, what)
        except (AssertionError, OSError) as failure:
            failure.add_note(f"while waiting for {what}\n{self.logs()}")
            raise

    def logs(self) -> str:
        return "".join(
            f"--- {node.process.pid}\n{node.errors()[-3000:]}" for node in self.all_nodes
        )

    def await_members(self) -> None:
        """Until each of `nodes` knows of just those, and reaches them."""
        names = {node.name for node in self.nodes}

        def knows_all(node: Node) -> bool:
            members = node.members()
            states = {member["state"] for member in members.values()}
            return members.keys() == names and "unreachable" not in states

        self.until(lambda: all(map(knows_all, self.nodes)), f"the members to be {names}")

    def await_spread(self, query: str, nodes: list[Node]) -> None:
        names = {node.name for node in nodes}
        self.until(lambda: nodes[0].holders(query) == names, f"{query} to be on {names}")

    def coordinator(self) -> Node:
        def found() -> Node | None:
            members = self.nodes[0].members()
            return next((n for n in self.nodes if members.get(n.name, {}).get("coordinator")), None)

        return self.until(found, "a coordinator")


def committed_files(folder: Path) -> list[Path]:
    return list(folder.glob("[!._]*"))
