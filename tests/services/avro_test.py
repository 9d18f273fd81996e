"""Avro and raw messages through a real broker, checked against fastavro in both directions."""

import base64
import random
import ssl
import struct
import subprocess
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from kafka_support import Kafka, Record
from registry_support import Registry
from support import ServiceTest, with_options

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def record(name, **fields):
    listed = [{"name": key, "type": value} for key, value in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


NUMBER = record("number", n="int")
ORDER = record(
    "shop.Order",
    id="long",
    unread=record("Link", weights={"type": "map", "values": "float"}, next=["null", "Link"]),
    paid="boolean",
    weight="float",
    note=["string", "null"],
    blob="bytes",
    state={"type": "enum", "name": "State", "symbols": ["NEW", "SENT"]},
    ref=logical("string", "uuid"),
    price=logical("fixed", "decimal", precision=30, scale=4, size=13) | {"name": "Price"},
    due=logical("int", "date"),
    opens=logical("long", "time-micros"),
    placed=logical("long", "timestamp-micros"),
    items={"type": "array", "items": record("Item", sku="string", n=["null", "int", "long"])},
    tags=["null", {"type": "map", "values": "double"}],
)
ORDER_COLUMNS = """id BIGINT NOT NULL, paid BOOLEAN, weight FLOAT, note STRING, `blob` BYTES,
    `state` STRING, `ref` STRING, price DECIMAL(30, 4), due DATE, opens TIME(3),
    placed TIMESTAMP(6), items ARRAY<ROW<sku STRING, n BIGINT>>, tags MAP<STRING, DOUBLE>"""


def random_order(rng):
    def text():
        return "".join(rng.choices("ab\n\0é中😀", k=rng.choice([0, 2, 9, 70])))

    def whole():
        return rng.randrange(-(2**63), 2**63) >> rng.randrange(64)

    link = None
    for _ in range(rng.randint(1, 4)):
        link = {"weights": {text(): 1.0}, "next": link}
    return {
        "id": whole(),
        "unread": link,
        "paid": rng.random() < 0.5,
        "weight": rng.randrange(-999, 999) / 8,
        "note": rng.choice([None, text()]),
        "blob": rng.randbytes(rng.randrange(20)),
        "state": rng.choice(["NEW", "SENT"]),
        "ref": str(uuid.UUID(int=rng.getrandbits(128))),
        "price": Decimal(f"{whole() * rng.choice([1, 99_999_999_999])}e-4"),
        "due": date.fromordinal(rng.randint(1, 3_652_059)),
        "opens": time(rng.randrange(24), 1, 2, 1000 * rng.randrange(1000)),
        "placed": EPOCH + timedelta(microseconds=rng.randrange(-(10**16), 10**17)),
        "items": [
            {"sku": text(), "n": rng.choice([None, whole()])} for _ in range(rng.randrange(4))
        ],
        "tags": rng.choice([None, {text(): rng.random() for _ in range(rng.randrange(30))}]),
    }


class FormatTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.kafka = Kafka()
        self.registry = self.enterContext(Registry())

    def topic_with(self, messages):
        topic = self.kafka.topic()
        self.kafka.produce(topic, messages)
        return topic

    def source(self, columns, topic, options):
        bounds = {"scan.startup.mode": "earliest-offset", "scan.bounded.mode": "latest-offset"}
        options = self.kafka.options(topic) | bounds | options
        return f"CREATE TABLE input ({columns}) {with_options(options)};"

    def sink(self, columns, topic, options, connector="kafka"):
        options = self.kafka.options(topic, connector) | options
        return f"CREATE TABLE output ({columns}) {with_options(options)};"

    def avro(self, prefix="value.", more=None, name="avro-confluent"):
        options = {"url": self.registry.url} | (more or {})
        return {f"{prefix}format": name} | {f"{prefix}{name}.{k}": v for k, v in options.items()}

    def run_script(self, sql):
        self.start(sql).finish()


class AvroTest(FormatTest):
    def test_every_type_passes_through_unchanged(self):
        rng = random.Random(4)
        orders = [random_order(rng) for _ in range(1500)]
        source = self.topic_with(self.registry.encode(ORDER, order) for order in orders)
        sink = self.kafka.topic()
        self.run_script(
            self.source(ORDER_COLUMNS, source, self.avro())
            + self.sink(ORDER_COLUMNS, sink, self.avro(""))
            + "INSERT INTO output SELECT * FROM input"
        )
        written = [self.registry.decode(r.value) for r in self.kafka.consume(sink)]
        self.assertEqual(len(written), len(orders))
        for found, order in zip(written, orders, strict=True):
            self.assertEqual(found | {"unread": order["unread"]}, order)
        self.assertEqual(list(self.registry.subjects), [f"{sink}-value"])

    def test_versions_mix_and_each_is_fetched_once(self):
        first = record("v", id="int", old="string")
        second = record("v", added=["null", "float"], id="long")
        messages = [
            self.registry.encode(*pair)
            for n in range(300)
            for pair in [(first, {"id": n, "old": "x"}), (second, {"added": 0.5, "id": n << 32})]
        ]
        topic = self.kafka.topic(4)
        self.kafka.produce(topic, [Record(m, partition=i % 3) for i, m in enumerate(messages)])
        rows = self.rows(
            self.source("id BIGINT, added DOUBLE", topic, self.avro())
            + "SELECT SUM(id) AS ids, SUM(added) AS added, COUNT(*) AS n FROM input"
        )
        self.assertEqual(rows, [{"ids": 44_850 + (44_850 << 32), "added": 150.0, "n": 600}])
        self.assertCountEqual(self.registry.requests, ["/schemas/ids/1", "/schemas/ids/2"])

    def test_upserts_have_flinks_keys(self):
        topic = self.kafka.topic()
        columns = "k STRING, n INT, PRIMARY KEY (k) NOT ENFORCED"
        self.run_script(
            self.sink(columns, topic, self.avro("key.") | self.avro(), "upsert-kafka")
            + "INSERT INTO output VALUES ('a', 1)"
        )
        [written] = self.kafka.consume(topic)
        self.assertEqual(written.key[5:], b"\2a")  # No union, since a key is NOT NULL.
        self.assertEqual(self.registry.decode(written.value), {"k": "a", "n": 1})
        self.assertCountEqual(self.registry.subjects, [f"{topic}-key", f"{topic}-value"])

    def test_change_events(self):
        event = record("Envelope", before=["null", NUMBER], after=["null", "number"], op="string")
        one, two, three = ({"n": n} for n in (1, 2, 3))
        changes = [(None, one, "c"), (None, two, "r"), (one, three, "u"), (two, None, "d")]
        messages = [
            self.registry.encode(event, {"before": b, "after": a, "op": op}) for b, a, op in changes
        ]
        options = self.avro(name="debezium-avro-confluent")
        source = self.source("n INT", self.topic_with([*messages, None]), options)
        sink = self.kafka.topic()
        self.run_script(
            source + self.sink("n INT", sink, options) + "INSERT INTO output SELECT * FROM input"
        )
        events = [self.registry.decode(r.value) for r in self.kafka.consume(sink)]
        self.assertEqual(
            [(e["op"], (e["before"] or e["after"])["n"]) for e in events],
            [("c", 1), ("c", 2), ("d", 1), ("c", 3), ("d", 2)],
        )

    def test_a_bad_message_is_named_with_its_place(self):
        good = self.registry.encode(NUMBER, {"n": 1})
        topic = self.topic_with([good, b"\0\0\0\0\x63\2"])
        errors = self.error(self.source("n INT", topic, self.avro()) + "SELECT * FROM input")
        self.assertIn("with id 99, is not in the schema registry", errors)
        self.assertIn("offset 1", errors)
        self.assertNotIn("set ''", errors)

    def test_bad_messages_become_dead_letters_with_their_bytes(self):
        good = self.registry.encode(NUMBER, {"n": 1})
        bad = [b"", b"{}", good[:-1], good + b"\xff", good[:5] + b"\xff" * 11, b"\0\0\0\0\x63\2"]
        dead = self.kafka.topic()
        source = self.topic_with([good, *bad, good])
        rows = self.rows(
            self.sink("record BYTES", dead, {"format": "raw"})
            + self.source("n INT", source, self.avro() | {"dead-letter.table": "output"})
            + "SELECT * FROM input"
        )
        self.assertEqual(rows, [{"n": 1}, {"n": 1}])
        self.assertEqual([r.value for r in self.kafka.consume(dead)], bad)


class RegistryTest(FormatTest):
    def query(self, more):
        topic = self.topic_with([self.registry.encode(NUMBER, {"n": 7})])
        return self.source("n INT", topic, self.avro(more=more)) + "SELECT * FROM input"

    def test_a_job_waits_for_a_registry_that_fails(self):
        self.registry.failure = 503
        weir = self.start(self.query({}))
        weir.wait_for_message("status 503: as the test asked")
        self.registry.failure = None
        self.assertEqual(weir.finish().rows(), [{"n": 7}])
        self.assertEqual(weir.errors().count("status 503"), 1)

    def test_a_server_that_is_no_registry_stops_the_job_and_makes_no_dead_letter(self):
        dead = self.kafka.topic()
        topic = self.topic_with([self.registry.encode(NUMBER, {"n": 7})])
        sql = self.sink("record BYTES", dead, {"format": "raw"})
        sql += self.source("n INT", topic, self.avro() | {"dead-letter.table": "output"})
        for status in (404, 501):
            self.registry.failure = status
            self.assertIn(f"answers with status {status}", self.error(sql + "SELECT * FROM input"))
        self.assertEqual(self.kafka.consume(dead), [])

    def test_the_next_url_is_tried(self):
        with Registry() as broken:
            broken.failure = 500
            sql = self.query({"url": f"{broken.url}, {self.registry.url}/"})
            self.assertEqual(self.rows(sql), [{"n": 7}])

    def test_an_incompatible_schema_stops_the_job(self):
        self.registry.failure = 409
        sink = self.sink("n INT", self.kafka.topic(), self.avro(more={"subject": "numbers"}))
        errors = self.error(sink + "INSERT INTO output VALUES (1)")
        self.assertIn("incompatible with those of the subject 'numbers'", errors)

    def test_logins(self):
        basic = "Basic " + base64.b64encode(b"ann:hunter2").decode()
        logins = [
            ({"basic-auth.user-info": "ann:hunter2"}, basic),
            ({"url": self.registry.url.replace("//", "//ann:hunter2@")}, basic),
            ({"bearer-auth.token": "hunter2"}, "Bearer hunter2"),
        ]
        for options, header in logins:
            sql = self.query(options)
            self.registry.authorization = header
            self.assertEqual(self.rows(sql), [{"n": 7}])
            self.registry.authorization = "another"
            errors = self.error(sql)
            self.assertIn("status 401", errors)
            self.assertNotIn("hunter2", errors)
            self.assertNotIn(header, errors)

    def openssl(self, command):
        subprocess.run(
            ["openssl", *command.split()], cwd=self.folder, check=True, capture_output=True
        )

    def identity(self, name, address):
        """Makes NAME.crt, and NAME.pem and NAME.p12 that also hold its key."""
        self.openssl(
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -addext subjectAltName=IP:{address} -keyout {name}.pem -out {name}.crt"
        )
        both = self.folder / f"{name}.pem"
        both.write_text(both.read_text() + (self.folder / f"{name}.crt").read_text())
        self.openssl(f"pkcs12 -export -in {name}.pem -out {name}.p12 -passout pass:hunter2")

    def serve_tls(self, name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / f"{name}.pem")
        context.load_verify_locations(self.folder / "client.crt")
        context.verify_mode = ssl.CERT_REQUIRED
        self.registry = self.enterContext(Registry(context))

    def test_tls(self):
        self.identity("server", "127.0.0.1")
        self.identity("client", "127.0.0.2")
        self.serve_tls("server")
        trust, own = "ssl.truststore.location", "ssl.keystore.location"
        pem = {trust: "server.crt", own: "client.pem"}
        p12 = {trust: "server.p12", own: "client.p12"}
        passwords = {f"ssl.{store}store.password": "hunter2" for store in ("trust", "key")}
        self.assertEqual(self.rows(self.query(pem)), [{"n": 7}])
        self.assertEqual(self.rows(self.query(p12 | passwords)), [{"n": 7}])
        self.assertIn("the password is wrong or missing", self.error(self.query(p12), status=2))
        self.assertIn("is not trusted", self.error(self.query({own: "client.pem"})))
        self.assertIn("refuses the TLS connection", self.error(self.query({trust: "server.crt"})))

        self.serve_tls("client")
        pem[trust] = "client.crt"
        self.assertIn("IP address mismatch", self.error(self.query(pem)))
        unchecked = {"properties.ssl.endpoint.identification.algorithm": ""}
        self.assertEqual(self.rows(self.query(pem | unchecked)), [{"n": 7}])


class RawTest(FormatTest):
    def test_keys_and_values_pass_through_with_their_nulls(self):
        pairs = [(struct.pack(">i", -2), "é\n".encode("latin1")), (None, b""), (b"\0\0\0\n", None)]
        source = self.topic_with(Record(value, key) for key, value in pairs)
        sink = self.kafka.topic()
        raw = {
            "key.format": "raw",
            "key.fields": "k",
            "value.format": "raw",
            "value.fields-include": "EXCEPT_KEY",
        }
        self.run_script(
            self.source("k INT, v STRING", source, raw | {"value.raw.charset": "ISO-8859-1"})
            + self.sink("k INT, v STRING", sink, raw | {"key.raw.endianness": "little-endian"})
            + "INSERT INTO output SELECT * FROM input"
        )
        self.assertEqual(
            [(r.key, r.value) for r in self.kafka.consume(sink)],
            [(struct.pack("<i", -2), "é\n".encode()), (None, b""), (b"\n\0\0\0", None)],
        )
