"""The short report's question and results: the findings, with the few exhibits that carry them."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..figures.chart import Chart
from ..statistics import ALPHA
from .document import (
    Block,
    Evidence,
    Finding,
    Gallery,
    ReportTable,
    Section,
    Text,
    blocks_in,
    cautions_of,
)
from .formats import printed
from .tested import DECLARED

MOST_WORDS, MOST_TABLES, MOST_FIGURES = 1800, 8, 6
_MOST_ROWS, _MOST_PANELS = 16, 8  # of an exhibit
_FIXED_WORDS = 60  # in the title, the banner and the link to the appendix
_MOST_LISTED = 12  # findings that are only named


def passes(finding: Finding) -> bool:
    return finding.test is not None and finding.test.get("p_exploratory", 1) < ALPHA


def statement(finding: Finding) -> str:
    """What the short report says of a finding, which may be nothing."""
    if finding.test is None or passes(finding):
        return finding.text
    is_null = "p_exploratory" in finding.test and finding.test["p"] >= ALPHA
    return finding.otherwise if is_null else ""


def short_results(
    sections: Sequence[Section],
    family: Sequence[ReportTable],
    rest: Callable[[Sequence[Section]], list[Section]],
) -> list[Section]:
    """As much as fits beside the `rest` of the report, which depends on what the results use.
    `family` is the table of exploratory tests.

    The first to go are the sentences on tests that found nothing, then exhibits beyond the first
    few, and then the detail of the least central findings, which are still named.
    """
    exploratory = [
        finding
        for section in sections
        for finding in section.findings
        if finding.test and statement(finding)
    ]
    exploratory.sort(key=lambda finding: (not passes(finding), finding.rank))
    n_passing = sum(map(passes, exploratory))
    n_figures = MOST_FIGURES - len(blocks_in(rest([]), Gallery))
    sizes = [
        *((n_told, n_figures) for n_told in range(len(exploratory), n_passing, -1)),
        *((n_passing, count) for count in range(n_figures, 3, -1)),
        *((n_told, 3) for n_told in range(min(n_passing, 20), -1, -1)),
        (0, 1),
    ]
    for n_told, n_figures in sizes:
        results = list(_results(sections, family, exploratory[n_told:], n_figures))
        if n_words([*results, *rest(results)]) <= MOST_WORDS:
            break
    return results


def _results(
    sections: Sequence[Section],
    family: Sequence[ReportTable],
    left_out: Sequence[Finding],
    n_figures: int,
) -> Iterator[Section]:
    """The first section says who was analysed, and the declared tests follow it."""
    skipped = set(map(id, left_out))
    told = [
        replace(section, findings=findings)
        for section in sections
        if (
            findings := [
                finding
                for finding in section.findings
                if statement(finding) and id(finding) not in skipped
            ]
        )
    ]
    shown = _exhibits(told, n_figures)
    n_leading = 1 + any(section.title == DECLARED for section in told)
    results = [
        Section(section.title, list(_blocks(section, shown)), method=section.method)
        for section in told
    ]
    yield from results[:n_leading]
    yield Section("Exploratory tests", [_exploration(table, left_out) for table in family])
    yield from results[n_leading:]
    cited = (
        block for section in told for finding in section.findings for block in finding.evidence
    )
    yield Section(
        "Cautions", list(cautions_of([block for block in cited if isinstance(block, ReportTable)]))
    )


def _exhibits(sections: Sequence[Section], n_figures: int) -> set[int]:
    """The `id` of each. Sections take turns: declared tests first, and then those with an
    effect."""

    def priority(section: Section) -> tuple[bool, bool]:
        return section.title != DECLARED, not any(map(passes, section.findings))

    figures: list[Chart] = []
    tables: dict[int, ReportTable] = {}
    turns = itertools.zip_longest(*map(_wanted, sorted(sections, key=priority)))
    for block in itertools.chain(*turns):
        if isinstance(block, ReportTable) and len(block.frame) <= _MOST_ROWS:
            tables[id(block)] = block
        elif (
            isinstance(block, Chart)
            and block.n_panels <= _MOST_PANELS
            and block.n_parts <= _MOST_ROWS
        ):
            figures += [] if any(block.data == other.data for other in figures) else [block]
    return {*map(id, figures[:n_figures]), *list(tables)[:MOST_TABLES]}


def _wanted(section: Section) -> list[Evidence]:
    """The figures of what was found, and the section's own exhibits."""
    found = (finding for finding in section.findings if not finding.test or passes(finding))
    figures = (block for finding in found for block in finding.evidence if isinstance(block, Chart))
    return list({id(block): block for block in (*figures, *section.exhibits)}.values())


def _blocks(section: Section, shown: set[int]) -> Iterator[Block]:
    """Each exhibit follows the first finding that cites it."""
    placed: set[int] = set()

    def new(blocks: Sequence[Evidence]) -> Iterator[Evidence]:
        for block in blocks:
            if id(block) in shown - placed:
                placed.add(id(block))
                yield block

    if section.meaning:
        yield Text(section.meaning)
    for finding in sorted(section.findings, key=lambda finding: finding.rank):
        yield Text(statement(finding), see=finding.evidence)
        yield from new(finding.evidence)
    yield from new(section.exhibits)


def _exploration(family: ReportTable, left_out: Sequence[Finding]) -> Text:
    p, corrected = family.frame["p"], family.frame["p_exploratory"]
    n_passing, n_failing = (corrected < ALPHA).sum(), ((p < ALPHA) & (corrected >= ALPHA)).sum()
    which = {1: "the one test", 2: "both"}.get(len(p), f"all {len(p):,} of them")
    text = (
        "The tests that follow were not declared in advance. An effect is stated only if it "
        f"passed Holm's correction over {which}, as {n_passing or 'none'} did; the p values "
        "quoted are the uncorrected ones."
    )
    if n_failing:
        text += f" Another {n_failing} had p < .05 but did not pass."
    if names := [finding.name for finding in left_out if passes(finding)]:
        more = [f"{len(names) - _MOST_LISTED} more"] if len(names) > _MOST_LISTED else []
        text += (
            " These passed, and are given only in the appendix: "
            f"{'; '.join([*names[:_MOST_LISTED], *more])}."
        )
    return Text(text, see=[family])


def n_words(sections: Sequence[Section]) -> int:
    """All that is printed, with each number of a table and each label."""
    texts = [section.title for section in sections]
    texts += [block.text + " Table 1" * len(block.see) for block in blocks_in(sections, Text)]
    texts += [f"Figure 1 {chart.caption} {chart.name}" for chart in blocks_in(sections, Chart)]
    for gallery in blocks_in(sections, Gallery):
        texts += [gallery.caption, *(label for _, label in gallery.pictures)]
    for table in blocks_in(sections, ReportTable):
        headings, _, rows = printed(table.frame, table.is_verbatim)
        texts += ["Table 1", table.caption, table.name, *headings, *itertools.chain(*rows)]
    return _FIXED_WORDS + len(" ".join(texts).split())
