from weaklink.results.summary import Run


def tables(run: Run) -> list:
    return []
