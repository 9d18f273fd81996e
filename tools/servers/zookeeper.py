"""One ZooKeeper server, from Debian's jars."""

import signal
from pathlib import Path
from typing import Any

from .server import HOST, Server

JARS = "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar"
JAVA_OPTIONS = """-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
-Djava.net.preferIPv4Stack=true -Dzookeeper.jmx.log4j.disable=true
-Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS"""
SETTINGS = """
clientPortAddress={host}
clientPort={port}
dataDir=data
admin.enableServer=false
maxClientCnxns=0
# A client's time-out is granted from two ticks up to the longest that Weir asks for.
tickTime=200
maxSessionTimeout=600000
# The log grows by this many KB.
preAllocSize=1024
"""


class ZooKeeper(Server):
    name = "zookeeper"
    usual_ports = {"port": 2181}
    ready_line = b"ContainerManager - Using checkIntervalMs"  # The last part to start.
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def set_up(self, ports: dict[str, int]) -> dict[str, Any]:
        return {"address": f"{HOST}:{ports['port']}"}

    def command(self, settings: list[str]) -> list[str | Path]:
        usual = SETTINGS.format(host=HOST, port=self.access()["ports"]["port"])
        (self.folder / "zoo.cfg").write_text(usual + "".join(f"{s}\n" for s in settings))
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        return ["java", *JAVA_OPTIONS.split(), "-cp", JARS, main, "./zoo.cfg"]
