"""Runs the tweet applications on CrisisLexT26's files, and checks their counts.

Usage: crisis_tweets.py WEIR_S4 FOLDER. It also prints how the classifier's choice compares with
the labels of that data set's crowd workers.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

ENGLISH = b"the of and to in is for on at with from are this that it you was by my after".split()
SPANISH = b"de la el en que y los del las por un una con para se es al lo su tras".split()
COLUMNS = ["--column", "id=`Tweet ID`", "--column", "text=`Tweet Text`"]


def results(application: str, path: Path) -> list[tuple[Any, ...]]:
    command = [sys.argv[1], application, "--tweets", str(path), *COLUMNS, "--format", "jsonl"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]


def check_counts(path: Path, texts: list[str]) -> None:
    kinds: Counter[str] = Counter()
    words: Counter[tuple[str, str]] = Counter()
    hashtags: dict[str, Counter[bytes]] = {"NRT": Counter(), "RT": Counter()}
    for text in texts:
        tokens = text.encode().lower().split()
        kind = "RT" if text.startswith("RT @") else "NRT"
        kinds[kind] += 1
        hashtags[kind].update(token for token in tokens if token.startswith(b"#"))
        if lead := sum((token in ENGLISH) - (token in SPANISH) for token in tokens):
            language = "en" if lead > 0 else "es"
            words.update(
                (language, token.decode()) for token in tokens if not token.startswith(b"#")
            )
    expected: list[tuple[Any, ...]] = []
    for kind, counts in hashtags.items():
        best = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:5]
        expected.append((kind, 0, None, kinds[kind]))
        expected += [(kind, place, tag.decode(), n) for place, (tag, n) in enumerate(best, 1)]
    assert results("hashtags", path) == expected, path
    assert sorted(results("words", path)) == sorted((*key, n) for key, n in words.items()), path


def main() -> None:
    all_labels, chosen_labels, all_texts = [], [], []
    by_chance = 0.0
    for path in sorted(Path(sys.argv[2]).glob("*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file))[1:]
        all_texts += [row[1] for row in rows]
        labels = [row[4] == "Related and informative" for row in rows]
        label_of = {int(row[0]): label for row, label in zip(rows, labels, strict=True)}
        ranked = results("classifier", path)
        assert len(ranked) == 10 * (len(rows) // 1000) + min(len(rows) % 1000, 10), path
        for batch, _, tweet, *_ in ranked:
            chosen_labels.append(label_of[tweet])
            rivals = labels[1000 * batch : 1000 * (batch + 1)]
            by_chance += sum(rivals) / len(rivals)
        all_labels += labels
    check_counts(Path(sys.argv[2]), all_texts)
    for name, labels in (("top-ranked", chosen_labels), ("all", all_labels)):
        share = sum(labels) / len(labels)
        print(f"informative among {name}: {sum(labels)} of {len(labels)}, {share:.1%}")
    print(f"a random choice from the same batches: {by_chance / len(chosen_labels):.1%}")


main()
