"""The tweet applications, on files."""

import json
import subprocess
from pathlib import Path

from cli_screen import PATIENCE
from cli_support import WEIR, CommandTest

TWEETS = [
    {"id": 7, "text": "The #Flood is\nhere, #flood", "lang": "en", "user": {"fans": 10}},
    {"id": 8, "text": 'RT @a: la "inundación" #Río', "lang": "es-CL", "user": {"fans": 99}},
    {"id": 9, "text": None, "lang": "en", "user": None},
    {"id": 10, "text": "the THE", "lang": "fr", "user": {"fans": 1}},
]


class TweetsTest(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "t.jsonl").write_text("".join(json.dumps(one) + "\n" for one in TWEETS))
        quoted = [(one["id"], (one["text"] or "").replace('"', '""')) for one in TWEETS]
        (self.folder / "t.csv").write_text(
            "id,text\n" + "".join(f'{n},"{text}"\n' for n, text in quoted)
        )

    def results(self, application, path, *arguments):
        command = [Path(WEIR).with_name("weir-s4"), application, "--tweets", path, *arguments]
        done = subprocess.run(
            [*command, "--format", "jsonl"], cwd=self.folder, capture_output=True, timeout=PATIENCE
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]

    def test_hashtags_from_either_format(self):
        expected = [
            ("NRT", 0, None, 3),
            ("NRT", 1, "#flood", 2),
            ("RT", 0, None, 1),
            ("RT", 1, "#río", 1),
        ]
        for path in ("t.jsonl", "t.csv"):
            self.assertEqual(self.results("hashtags", path), expected)

    def test_the_language_is_guessed_unless_a_column_has_it(self):
        self.assertIn(("en", "the", 3), self.results("words", "t.csv"))
        words = self.results("words", "t.jsonl", "--column", "lang=lang")
        self.assertIn(("en", "the", 1), words)
        self.assertIn(("es", '"inundación"', 1), words)

    def test_the_classifier_ranks_by_the_columns_that_it_is_given(self):
        ranked = self.results("classifier", "t.jsonl", "--column", "followers=`user`.fans")
        self.assertEqual([row[2] for row in ranked], [8, 7, 10, 9])
