"""See `maximum_likelihood`."""

from .maximum_likelihood import PartFit, fit_pooled, fit_stretches

__all__ = ["PartFit", "fit_pooled", "fit_stretches"]
