"""A relay in front of a plaintext broker, to watch requests and to lose or forge answers."""

import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Self

HOST = "127.0.0.1"
PRODUCE, FETCH, METADATA, FIND_COORDINATOR, INIT_PRODUCER_ID = 0, 1, 3, 10, 22
LIST_OFFSETS, API_VERSIONS, END_TRANSACTION, COMMIT_MARKER = 2, 18, 26, 28
# Versions with no varints and no topic ids, whose layout a forger can count on.
PLAIN_VERSIONS = {FETCH: 11, LIST_OFFSETS: 2, METADATA: 4}
Forger = Callable[[int, bytes, bytes], bytes]


def read_frame(connection: socket.socket) -> bytes:
    def exactly(size: int) -> bytes:
        received = connection.recv(size, socket.MSG_WAITALL)
        if len(received) < size:
            raise ConnectionError
        return received

    head = exactly(4)
    return head + exactly(int.from_bytes(head))


def with_plain_versions(answer: bytes) -> bytes:
    """Lowers what version 3 of ApiVersions offers."""
    edited = bytearray(answer)
    for at in range(11, 11 + 7 * (answer[10] - 1), 7):
        if most := PLAIN_VERSIONS.get(int.from_bytes(answer[at : at + 2])):
            edited[at + 4 : at + 6] = most.to_bytes(2)
    return bytes(edited)


class KafkaProxy:
    def __init__(self, broker: str, forge: Forger | None = None) -> None:
        """`forge` gets an API key, a request and its answer's body, and gives the body to send."""
        self.forge = forge
        self.broker_port = int(broker.rpartition(":")[2])
        self.listener = socket.create_server((HOST, 0))
        self.port: int = self.listener.getsockname()[1]
        self.address = f"{HOST}:{self.port}"
        self.requests: Counter[int] = Counter()  # By API key.
        self.direct_fetches = 0  # On connections that have carried nothing else.
        self.client_fetches = 0
        self.has_open_records = False  # Some were sent, and their commit is not answered.
        self.sprung = threading.Event()
        self.trap: tuple[int, bool] | None = None
        self.is_cut = False
        self.connections: set[socket.socket] = set()
        self.lock = threading.Lock()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def cut(self) -> None:
        """Drops all connections, and those that come until mend()."""
        with self.lock:
            self.is_cut = True
            for connection in self.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def mend(self) -> None:
        self.is_cut = False

    def cut_at(self, api: int, once_served: bool) -> None:
        """Cuts at the next such request, and then sets `sprung`. A commit must be of records.

        With `once_served`, the broker has carried it out, and only the answer is lost.
        """
        self.sprung.clear()
        self.has_open_records = False
        self.trap = (api, once_served)

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def serve(self, client: socket.socket) -> None:
        with (
            client,
            suppress(OSError),
            socket.create_connection((HOST, self.broker_port)) as broker,
        ):
            with self.lock:
                if self.is_cut:
                    return
                self.connections.add(client)
            for end in (client, broker):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                is_direct = True
                while True:
                    request = read_frame(client)
                    is_fetch = int.from_bytes(request[4:6]) == FETCH
                    is_direct &= is_fetch
                    self.direct_fetches += is_direct
                    self.client_fetches += is_fetch and not is_direct
                    self.relay(request, client, broker)
            finally:
                with self.lock:
                    self.connections.remove(client)

    def relay(self, request: bytes, client: socket.socket, broker: socket.socket) -> None:
        """One request and its answer, as a broker also takes them one at a time."""
        api = int.from_bytes(request[4:6])
        self.requests[api] += 1
        self.has_open_records |= api == PRODUCE
        self.spring_if((api, False))
        broker.sendall(request)
        answer = read_frame(broker)
        if api != END_TRANSACTION or answer[12:14] == b"\0\0":  # Else the client tries again.
            self.spring_if((api, True))
            self.has_open_records &= api != END_TRANSACTION
        if api in (METADATA, FIND_COORDINATOR):
            own, brokers = (HOST.encode() + p.to_bytes(4) for p in (self.port, self.broker_port))
            answer = answer.replace(brokers, own)
        if self.forge and api == API_VERSIONS:
            answer = with_plain_versions(answer)
        elif self.forge:
            body = answer[4:8] + self.forge(api, request, answer[8:])
            answer = len(body).to_bytes(4) + body
        client.sendall(answer)

    def spring_if(self, moment: tuple[int, bool]) -> None:
        if self.trap == moment and (self.has_open_records or moment[0] != END_TRANSACTION):
            self.trap = None
            self.cut()
            self.sprung.set()
        if self.is_cut:
            raise ConnectionError
