"""How the bundled desktop tasks read, beside instructions that people wrote.

    python benchmarks/wording.py [--people FOLDER ...] [--apps excel,word]

A folder is searched for .json files with an "instruction", as OSWorld's and Windows Agent Arena's
examples have. With one, a classifier also tries to tell ours from people's by function words alone:
50% means that it can't.
"""

import argparse
import json
import re
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from user_task_generation import generate, load_app, rephrase

APPS = (
    "bingsearch,calculator,clock,excel,file_explorer,notepad,powerpoint,vlc,windows_settings,word"
)
TASKS_PER_APP = 400
# OSWorld's size. The share of distinct trigrams falls as a sample grows.
SAMPLE = 369
ROUNDS = 10
FOLDS = 5

QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
SENTENCE_END = re.compile(r"[.?!]+\s+(?=[A-Z\"])")
FEATURES = {
    "First person": r"\b(i|me|my|mine|we|our|us)\b",
    "A reason or context": (
        r"\b(because|since|so|i am|i'm|i've|i have|i was|we are"
        r"|we're|we have|as i|i don't|i can't|i do not|for (my|our))\b"
    ),
    '"then", "after that"': r"\b(then|after that|afterwards|that's done)\b",
    '"this", "current"': r"\b(this|these|current|currently)\b",
}
ABSOLUTE_PATH = re.compile(r"\b[A-Za-z]:[\\/](?!/)|(?<![\w:/.])~?/\w+/")
FUNCTION_WORDS = """
    a about after all also am an and any are as at be because been before but by can could do does
    don't each every for from has have help here how i i'd i'm i've if in into is it it's its just
    like me my need no not now of off on one only or our out over please should so some than that
    the their them then there these they this those to too up us want was we what when where which
    while who will with would you your
""".split()


def own_words(text):
    """Quoted values are not the writer's wording."""
    return QUOTED.sub('"x"', text.replace("’", "'"))


def figures(texts):
    plain = [own_words(text) for text in texts]
    row = {"Sentences": f"{mean(len(SENTENCE_END.split(text.strip())) for text in plain):.1f}"}
    for name, pattern in FEATURES.items():
        row[name] = f"{mean(bool(re.search(pattern, text.lower())) for text in plain):.0%}"
    row["An absolute path"] = f"{mean(bool(ABSOLUTE_PATH.search(text)) for text in texts):.0%}"
    size = min(SAMPLE, len(texts))
    samples = (Random(seed).sample(texts, size) for seed in range(ROUNDS))
    row[f"Distinct trigrams, in {SAMPLE} tasks"] = f"{mean(map(distinct_trigrams, samples)):.2f}"
    return row


def distinct_trigrams(texts):
    found = []
    for text in texts:
        words = text.lower().split()
        found += zip(words, words[1:], words[2:], strict=False)
    return len(set(found)) / len(found)


def classifier_accuracy(ours, theirs):
    """Logistic regression on which function words a text has: equal classes, cross-validated."""
    size, scores = min(len(ours), len(theirs)), []
    for seed in range(ROUNDS):
        texts = [*Random(seed).sample(ours, size), *Random(seed).sample(theirs, size)]
        words = [set(WORD.findall(own_words(text).lower())) for text in texts]
        rows = np.array([[1.0, *(one in has for one in FUNCTION_WORDS)] for has in words])
        labels, folds = np.repeat([0.0, 1.0], size), np.arange(2 * size) % FOLDS
        for fold in range(FOLDS):
            weights = fit(rows[folds != fold], labels[folds != fold])
            scores.append(np.mean((rows[folds == fold] @ weights > 0) == labels[folds == fold]))
    return float(np.mean(scores))


def fit(rows, labels):
    """Newton's method, with a squared penalty of weight 1."""
    weights = np.zeros(rows.shape[1])
    for _ in range(8):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * (chances * (1 - chances))) @ rows + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chances - labels) + weights)
    return weights


def instructions_in(folder):
    records = (json.loads(path.read_bytes()) for path in sorted(folder.rglob("*.json")))
    texts = [
        one["instruction"] for one in records if isinstance(one, dict) and "instruction" in one
    ]
    if len(texts) < FOLDS:
        raise SystemExit(f'{folder} has fewer than {FOLDS} .json files with an "instruction"')
    return list(dict.fromkeys(texts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=Path, nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--apps", default=APPS, help="names, with commas between them")
    options = parser.parse_args()
    apps = [load_app(name) for name in options.apps.split(",")]
    tasks = [task for app in apps for task in generate(app, count=TASKS_PER_APP)]
    ours = {
        "Ours": [task.instruction for task in tasks],
        "By the stub": [task.instruction for task in rephrase(tasks)],
    }
    people = {folder.name: instructions_in(folder) for folder in options.people}
    table = {name: figures(texts) for name, texts in (ours | people).items()}
    print(" " * 32, *(f"{name:>12}" for name in table))
    for figure in table["Ours"]:
        print(f"{figure:32}", *(f"{column[figure]:>12}" for column in table.values()))
    if people:
        theirs = sorted({text for texts in people.values() for text in texts})
        accuracies = (f"{classifier_accuracy(texts, theirs):>12.0%}" for texts in ours.values())
        print(f"{'Told from people (aim: 72%)':32}", *accuracies)
