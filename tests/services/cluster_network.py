"""Hosts in network namespaces, which a test can cut off. It needs no root."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

OUTER = "WEIR_OUTER_NETWORK"
ROUTER = "10.0.0.1"


def network_id() -> str:
    return os.readlink("/proc/self/ns/net")


def has_own_network() -> bool:
    return os.environ.get(OUTER, network_id()) != network_id()


def passes_in_own_network(test_id: str) -> bool:
    """Runs a test again, where there is no network but what it makes, and so no shared server."""
    env = {name: value for name, value in os.environ.items() if name != "WEIR_SERVICES"}
    env |= {OUTER: network_id(), "PYTHONPATH": str(Path(__file__).parent)}
    env["PATH"] += ":/usr/sbin:/sbin"
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-B", "-m", "unittest"]
    return subprocess.run([*command, test_id], env=env).returncode == 0


def shell(script: str, *via: str) -> None:
    subprocess.run([*via, "sh", "-ec", script], check=True)


class Host:
    """Its 127.0.0.1 is the router's, so it finds the servers at the addresses that they give."""

    def __init__(self, number: int, ending: ExitStack) -> None:
        self.address = f"10.0.1.{number}"
        holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        ending.enter_context(holder)
        assert holder.stdout and holder.stdout.readline(), "no network namespace could be made"
        self.via = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        shell(f"""
            ip link add host{number} up type veth peer name eth0 netns {holder.pid}
            ip route add {self.address} dev host{number}""")
        inside = f"""
            echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet
            ip link set lo up
            ip address flush lo
            ip link set eth0 up
            ip address add {self.address} dev eth0
            ip route add default via {ROUTER} dev eth0 onlink"""
        shell(inside, *self.via)

    @contextmanager
    def cut_off(self, *spared_ports: int) -> Iterator[None]:
        """Its packets vanish, both ways, except those of servers on the spared ports."""
        rules = [f"pref 20 {way} {self.address} blackhole" for way in ("from", "to")]
        for port in spared_ports:
            rules += [f"pref 10 from {self.address} ipproto tcp dport {port} lookup local"]
            rules += [f"pref 10 to {self.address} ipproto tcp sport {port} lookup main"]
        shell("\n".join(f"ip rule add {rule}" for rule in reversed(rules)))
        try:
            yield
        finally:
            shell("\n".join(f"ip rule del {rule}" for rule in rules))


@contextmanager
def hosts(count: int) -> Iterator[list[Host]]:
    """This process's namespace becomes the router between them."""
    assert has_own_network()
    shell(f"""
        echo 1 > /proc/sys/net/ipv4/ip_forward
        echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet
        ip link set lo up
        ip address add {ROUTER} dev lo
        # So that a rule can come before delivery to the router itself.
        ip rule add pref 100 lookup local
        ip rule del pref 0""")
    with ExitStack() as ending:
        yield [Host(number + 1, ending) for number in range(count)]
