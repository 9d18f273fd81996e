"""TLS and logins, with the properties of Java's client and of librdkafka."""

import subprocess
from pathlib import Path

from confluent_kafka.admin import AclOperation, ResourceType
from kafka_reading import WHOLE, ReadingTest, column
from support import unique, wait_for

SHADED = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security."


class Security(ReadingTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.access = cls.kafka.access
        cls.topic = cls.kafka.topic()
        cls.kafka.produce(cls.topic, [{"v": 1}])

    def attempt(self, listener, protocol, properties, env=None):
        given = {"bootstrap.servers": self.access[listener], "security.protocol": protocol}
        options = {f"properties.{name}": value for name, value in (given | properties).items()}
        return self.start(self.select(self.topic, WHOLE | options), env=env)

    def assert_reads(self, weir):
        self.assertEqual(column(weir.finish().rows()), [1])

    def login(self, password, user="weir", mechanism="PLAIN"):
        module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
        jaas = f'{SHADED}{module} required username="{user}" password="{password}";'
        return {"sasl.mechanism": mechanism, "sasl.jaas.config": jaas}

    def tool(self, command):
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)

    def test_logins(self):
        password, trust = self.access["password"], {"ssl.ca.location": self.access["ca"]}
        self.assert_reads(self.attempt("sasl", "SASL_PLAINTEXT", self.login(password)))
        from_environment = self.login("${SECRET}") | trust
        self.assert_reads(
            self.attempt("sasl_tls", "SASL_SSL", from_environment, {"SECRET": password})
        )
        native = {"sasl.mechanisms": "PLAIN", "sasl.username": "weir", "sasl.password": password}
        self.assert_reads(self.attempt("sasl", "sasl_plaintext", native))

    def test_a_wrong_password_is_not_shown(self):
        for mechanism in ("PLAIN", "SCRAM-SHA-256"):
            login = self.login("wrong-secret", mechanism=mechanism) | {"debug": "security"}
            errors = self.attempt("sasl", "SASL_PLAINTEXT", login).finish(1).errors()
            self.assertIn("error: the login to Kafka at", errors)
            self.assertNotIn("wrong-secret", errors)

    def test_scram_works_or_says_why_not(self):
        login = self.login(self.access["password"], mechanism="SCRAM-SHA-512")
        weir = self.attempt("sasl", "SASL_PLAINTEXT", login)
        if weir.process.wait() == 0:
            self.assert_reads(weir)
        else:
            self.assertIn("librdkafka before 2.6.1", weir.errors())

    def test_a_user_without_rights(self):
        login = self.login(self.access["guest_password"], "guest")
        errors = self.attempt("sasl", "SASL_PLAINTEXT", login).finish(1).errors()
        self.assertIn("topic authorization failed", errors)

    def test_a_user_without_rights_to_the_group(self):
        topic = self.kafka.topic()
        self.kafka.produce(topic, [{"v": 1}])
        self.kafka.allow_guest(ResourceType.TOPIC, topic, AclOperation.READ)
        given = {"bootstrap.servers": self.access["sasl"], "security.protocol": "SASL_PLAINTEXT"}
        given |= self.login(self.access["guest_password"], "guest")
        options = {f"properties.{name}": value for name, value in given.items()}
        wait_for(
            lambda: self.start(self.select(topic, WHOLE | options)).process.wait() == 0, "the right"
        )

        options["properties.group.id"] = unique("group")
        committing = self.start(self.select(topic, WHOLE | options))
        self.assertIn("group authorization failed", self.error(self.select(topic, options)))
        self.assert_reads(committing)
        self.assertRegex(committing.errors(), "cannot commit .*: group authorization failed")

    def test_an_unknown_authority_is_refused(self):
        errors = self.attempt("tls", "SSL", {}).finish(1).errors()
        self.assertRegex(errors, "TLS handshake with Kafka .* failed: certificate verify failed")

    def test_host_names_are_verified(self):
        # Another spelling of the broker's address, which its certificate does not have.
        other = {"bootstrap.servers": self.access["tls"].replace("127.0.0.1", "127.1")}
        other["ssl.truststore.location"] = self.access["ca"]
        self.assertIn(
            "certificate verify failed", self.attempt("tls", "SSL", other).finish(1).errors()
        )
        unchecked = other | {"ssl.endpoint.identification.algorithm": ""}
        self.assert_reads(self.attempt("tls", "SSL", unchecked))

    def test_a_missing_client_certificate(self):
        weir = self.attempt("mutual_tls", "SSL", {"ssl.truststore.location": self.access["ca"]})
        weir.wait_for_message("'properties.ssl.keystore.location'")

    def test_a_wrong_protocol_is_suspected(self):
        attempts = [("tls", "PLAINTEXT"), ("sasl", "PLAINTEXT"), ("plaintext", "SSL")]
        for weir in [self.attempt(listener, protocol, {}) for listener, protocol in attempts]:
            weir.wait_for_message("'properties.security.protocol'")

    def test_pem_in_properties(self):
        names = {
            "ssl.truststore.certificates": "ca",
            "ssl.keystore.certificate.chain": "client_certificate",
            "ssl.keystore.key": "client_key",
        }
        joined = {
            p: Path(self.access[name]).read_text().replace("\n", " ") for p, name in names.items()
        }
        self.assert_reads(self.attempt("mutual_tls", "SSL", joined | {"ssl.keystore.type": "PEM"}))

    def test_key_stores(self):
        ca, own, key = (self.access[name] for name in ("ca", "client_certificate", "client_key"))
        password = "store-secret"
        self.tool(
            f"openssl pkcs12 -export -in {own} -inkey {key} -out own.p12 -passout pass:{password}"
        )
        self.tool(
            f"keytool -importkeystore -srckeystore own.p12 -srcstorepass {password} "
            f"-destkeystore own.jks -deststoretype JKS -deststorepass {password}"
        )
        for ending, kind in (("p12", "PKCS12"), ("jks", "JKS")):
            self.tool(
                f"keytool -importcert -noprompt -file {ca} -keystore trust.{ending} "
                f"-storetype {kind} -storepass {password}"
            )
            stores = {}
            for store, name in (("truststore", "trust"), ("keystore", "own")):
                stores[f"ssl.{store}.location"] = f"{name}.{ending}"
                stores[f"ssl.{store}.password"] = password
                stores[f"ssl.{store}.type"] = kind
            self.assert_reads(self.attempt("mutual_tls", "SSL", stores))
            wrong = stores | {"ssl.keystore.password": "wrong-secret"}
            errors = self.attempt("mutual_tls", "SSL", wrong).finish(2).errors()
            self.assertIn("the password is wrong", errors)
            self.assertNotIn("-secret", errors)

    def test_names_from_the_environment_are_not_stored_or_shown(self):
        columns = {
            "topic": "${TOPIC}",
            "properties.bootstrap.servers": "${BROKER}",
            "format": "csv",
        }
        sql = self.select("", WHOLE | columns)
        env = {"TOPIC": self.topic, "BROKER": self.kafka.address}
        said = self.start(sql, "--state", "state", env=env).finish(1).errors()
        self.assertIn("topic ${TOPIC}, partition 0, offset 0", said)
        stored = [file.read_bytes() for file in self.folder.glob("state/**/*") if file.is_file()]
        for value in env.values():
            self.assertNotIn(value.encode(), b"".join([said.encode(), *stored]))
