"""One Kafka node that is its own controller."""

import base64
import os
import secrets
import shlex
import signal
from pathlib import Path
from typing import Any

from .maven import class_path
from .server import HOST, Server, make_certificates, run

POM = Path(__file__).with_name("pom.xml")
# For a quick start and a small footprint. KAFKA_OPTS replaces them.
JAVA_OPTIONS = "-Xms128m -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
LOGGING = {
    "defaultLogLevel": "warn",
    "showDateTime": "true",
    "dateTimeFormat": "HH:mm:ss.SSS",
    "log.kafka.server.KafkaRaftServer": "info",
}
PROTOCOLS = {
    "plaintext": "PLAINTEXT",
    "tls": "SSL",
    "mutual_tls": "SSL",
    "sasl": "SASL_PLAINTEXT",
    "sasl_tls": "SASL_SSL",
    "controller": "PLAINTEXT",
}
SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
log.dirs=data

offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=2
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
group.initial.rebalance.delay.ms=0
group.coordinator.append.linger.ms=0
# After a kill, the broker waits for its former self to time out.
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
# Records may carry event times of any age.
log.retention.ms=-1
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
num.network.threads=2
num.io.threads=4

ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location=ca.pem
listener.name.mutual_tls.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:weir;User:CN=client
"""


def java(*arguments: str) -> list[str | Path]:
    options = shlex.split(os.environ.get("KAFKA_OPTS", JAVA_OPTIONS))
    options += [f"-Dorg.slf4j.simpleLogger.{name}={value}" for name, value in LOGGING.items()]
    options += ["-Djava.net.preferIPv4Stack=true", "-XX:-UsePerfData"]
    return ["java", *options, "-cp", class_path("kafka", POM), *arguments]


def listener_settings(ports: dict[str, int], passwords: dict[str, str]) -> dict[str, str]:
    listeners = ",".join(f"{name.upper()}://{HOST}:{port}" for name, port in ports.items())
    settings = {
        "listeners": listeners,
        "advertised.listeners": listeners,
        "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in PROTOCOLS.items()),
        "controller.quorum.voters": f"1@{HOST}:{ports['controller']}",
    }
    users = " ".join(f'user_{user}="{password}"' for user, password in passwords.items())
    modules = {"PLAIN": f"plain.PlainLoginModule required {users}"}
    modules |= dict.fromkeys(SCRAM, "scram.ScramLoginModule required")
    for listener in ("sasl", "sasl_tls"):
        for mechanism, module in modules.items():
            name = f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"
            settings[name] = f"org.apache.kafka.common.security.{module};"
    return settings


class Kafka(Server):
    """`weir` may do anything. `guest` can log in, and do only what an ACL allows."""

    name = "kafka"
    usual_ports = dict(zip(PROTOCOLS, range(9092, 9098)))
    ready_line = b"Kafka Server started"
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def set_up(self, ports: dict[str, int]) -> dict[str, Any]:
        make_certificates(self.folder, "broker", "client")
        (self.folder / "keystore.pem").write_text(
            "".join((self.folder / name).read_text() for name in ("broker.key", "broker.pem"))
        )
        passwords = {user: secrets.token_hex(12) for user in ("weir", "guest")}
        lines = [f"{name}={value}\n" for name, value in listener_settings(ports, passwords).items()]
        (self.folder / "server.properties").write_text(SETTINGS + "".join(lines))

        # A file keeps the passwords out of the list of processes.
        cluster = base64.urlsafe_b64encode(b"\0" + secrets.token_bytes(15)).decode().rstrip("=")
        arguments = ["kafka.tools.StorageTool", "format", "-c", "server.properties", "-t", cluster]
        for user, password in passwords.items():
            arguments += [f"--add-scram={m}=[name={user},password={password}]" for m in SCRAM]
        (self.folder / "format.arguments").write_text("\n".join(arguments))
        run(*java("@format.arguments"), cwd=self.folder)

        return {name: f"{HOST}:{ports[name]}" for name in PROTOCOLS if name != "controller"} | {
            "user": "weir",
            "password": passwords["weir"],
            "guest_password": passwords["guest"],
            "ca": str(self.folder / "ca.pem"),
            "client_certificate": str(self.folder / "client.pem"),
            "client_key": str(self.folder / "client.key"),
            "class_path": class_path("kafka", POM),
        }

    def command(self, settings: list[str]) -> list[str | Path]:
        overrides = [word for setting in settings for word in ("--override", setting)]
        return java("kafka.Kafka", "server.properties", *overrides)
