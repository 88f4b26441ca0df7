"""Markdown tables, printed a row at a time."""


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def among(corpora, *names):
    """The corpora that a table is about, or all that there are if it has none of them."""
    return [corpora[name] for name in names if name in corpora] or list(corpora.values())
