"""A report's results as sections, for tests that need no files."""

from sortal.analysis.figures.chart import Chart
from sortal.analysis.pipeline import result_sections
from sortal.analysis.reporting.document import Text, blocks_in
from sortal.analysis.reporting.short_report import statement


def findings_of(results):
    """What the short report would state, given room."""
    sections = result_sections(results.analysis)
    return list(filter(None, (statement(one) for section in sections for one in section.findings)))


def words_of(results):
    """The findings and the prose."""
    sections = result_sections(results.analysis)
    findings = [statement(finding) for section in sections for finding in section.findings]
    return " ".join([*findings, *(block.text for block in blocks_in(sections, Text))])


def charts_of(results):
    """What each figure is drawn from, by its name."""
    return {chart.name: chart.data for chart in blocks_in(result_sections(results.analysis), Chart)}
