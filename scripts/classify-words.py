#!/usr/bin/env python3
"""Write the planner for SEC facts a list of English words with their parts of speech, from WordNet 3.0.

    apt-get install wordnet-base
    scripts/classify-words.py /usr/share/wordnet crates/tieout-lang/data/words.txt \
        > crates/tieout-plan-filings/data/word-classes.txt

A line is a word and one letter for each class that it has, commonest first. `link/lexicon.rs` names the letters.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

# WordNet's lexicographer files for nouns, by number. All others are ideas.
NOUNS = {
    "t": (5, 6, 8, 13, 15, 17, 19, 20, 27),
    "p": (18,),
    "g": (14,),
    "m": (21,),
    "q": (23,),
    "e": (4, 11, 22),
}
RELATIONAL_ADJECTIVES = 1
PARTS = {"noun": "1", "verb": "2", "adj": "3", "adv": "4"}


def letter(part: str, file: int) -> str:
    if part == "noun":
        return next((name for name, files in NOUNS.items() if file in files), "i")
    if part == "adj":
        return "k" if file == RELATIONAL_ADJECTIVES else "a"
    return "v" if part == "verb" else "d"


def entries(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def main() -> None:
    wordnet, common = Path(sys.argv[1]), set(Path(sys.argv[2]).read_text().split())
    uses: Counter[tuple[str, str]] = Counter()
    for key, _, count in entries(wordnet / "cntlist.rev"):
        word, sense = key.split("%")
        uses[word, sense[0].replace("5", "3")] += int(count)
    classes: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for part, code in PARTS.items():
        files = {fields[0]: int(fields[1]) for fields in entries(wordnet / f"data.{part}")}
        for fields in entries(wordnet / f"index.{part}"):
            word, senses = fields[0], int(fields[2])
            if word.isalpha() and len(word) > 2:
                classes[word].append((uses[word, code] + senses, letter(part, files[fields[-senses]])))
    for form, root, *_ in entries(wordnet / "verb.exc"):
        if form in common and not form.endswith(("ed", "ing", "s")):
            classes[form].append((uses[root, PARTS["verb"]], "v"))
    notice = (wordnet / "data.noun").read_text().splitlines()[:29]
    print("\n".join(f"# {line.split(maxsplit=1)[1].strip()}" for line in notice if len(line.split()) > 1))
    for word, found in sorted(classes.items()):
        if word in common or max(found)[0] > 1 or max(found)[1] == "v":
            print(word, "".join(dict.fromkeys(name for _, name in sorted(found, reverse=True))))


if __name__ == "__main__":
    main()
