"""python -m benchmarks.tokens CORPORA: documents on which the kernel and jieba.lcut differ."""

import argparse
import logging
import time

import jieba

from benchmarks.corpora import find_corpora, read_rows, split_file, whole_text
from tagtide.plugin import Text
from tagtide_plugins.jieba import Jieba


def compare(tokenizer, corpus):
    documents = characters = mismatches = ours = theirs = 0
    for split in ("train", "test"):
        for text in map(whole_text, read_rows(split_file(corpus, split))):
            start = time.process_time()
            (spans,) = tokenizer.tokenize(Text.of([text]))
            middle = time.process_time()
            expected = jieba.lcut(text)
            ours, theirs = ours + middle - start, theirs + time.process_time() - middle
            documents, characters = documents + 1, characters + len(text)
            mismatches += spans.strings() != [expected]
    speeds = f"{characters / ours / 1e6:.1f} | {characters / theirs / 1e6:.2f}"
    print(f"| {corpus.name} | {documents:,} | {mismatches} | {speeds} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", help="a corpus folder, or a folder of them")
    corpora = find_corpora(parser.parse_args().corpora)
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    plain = Jieba(normalize=False, punctuation=True)
    tokenizer = plain.loaded(plain.fit([]))
    tokenizer.tokenize(Text.of(["预热"]))
    print("| corpus | documents | mismatches | million characters a CPU second | jieba |")
    print("|---|---|---|---|---|")
    for corpus in corpora:
        compare(tokenizer, corpus)


if __name__ == "__main__":
    main()
