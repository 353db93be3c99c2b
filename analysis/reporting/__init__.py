"""The HTML documents: the report, the preview, the power analysis and the reproduction."""
