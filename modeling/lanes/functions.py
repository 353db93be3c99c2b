"""exp, log and power on lanes, to within a few units in the last place. The C library's take one
number at a time."""

import math

from ..compiled import rare_step, step
from .vectors import (
    Lanes,
    all_lanes,
    exponent_as_last_bits,
    in_lanes,
    last_bits_as_exponent,
    maximum,
    minimum,
    multiply_add,
    sqrt,
    where,
)

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06
_LOG2_E, _ROOT_2 = 1 / math.log(2), math.sqrt(2)
_BIAS = 1023.0  # of a float's exponent field
_WHOLE = 2.0**52  # a float this large has no fraction, so its last bits are a whole number
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13))
_ATANH_SERIES = tuple(2 / (2 * n + 1) for n in range(11))
_SMALLEST_NORMAL, _LIFT, _LOG_LIFT = 2.0**-1022, 2.0**54, 54 * math.log(2)


@step
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Of even degree. Its odd and even terms are summed apart, so that neither waits."""
    square, degree = x * x, len(coefficients) - 1
    even, odd = coefficients[degree], coefficients[degree - 1]
    for n in range(degree - 2, 0, -2):
        even = multiply_add(even, square, coefficients[n])
        odd = multiply_add(odd, square, coefficients[n - 1])
    return multiply_add(odd, x, multiply_add(even, square, coefficients[0]))


@step
def exp(x: Lanes) -> Lanes:
    """2ᵏ exp(x − k ln 2). It is 0 below −708.7, and infinite above 709.4."""
    x = minimum(maximum(x, -709.0), 710.0)
    field = multiply_add(x, _LOG2_E, _WHOLE + _BIAS)
    k = field - (_WHOLE + _BIAS)
    rest = multiply_add(k, -_LN2_LOW, multiply_add(k, -_LN2_HIGH, x))
    return _polynomial(rest, _EXP_SERIES) * last_bits_as_exponent(field)


@step
def quick_log(x: Lanes) -> Lanes:
    """k ln 2 + 2 atanh((x − 2ᵏ) / (x + 2ᵏ)). Only for x from 10⁻³⁰⁷ to 10³⁰⁷."""
    field = exponent_as_last_bits(x * _ROOT_2)
    k, nearest = field - (_WHOLE + _BIAS), last_bits_as_exponent(field)
    ratio = (x - nearest) / (x + nearest)
    series = _polynomial(ratio * ratio, _ATANH_SERIES)
    return multiply_add(k, _LN2_HIGH, multiply_add(ratio, series, k * _LN2_LOW))


@step
def log(x: Lanes) -> Lanes:
    is_tiny, is_huge = x < _SMALLEST_NORMAL, x > 1 / _SMALLEST_NORMAL
    scale = where(is_tiny, _LIFT, where(is_huge, 1 / _LIFT, 1.0))
    finite = quick_log(x * scale) - where(is_tiny, _LOG_LIFT, where(is_huge, -_LOG_LIFT, 0.0))
    positive = where(x < math.inf, finite, x)
    return where(x > 0, positive, where(x == 0, -math.inf, math.nan))


@rare_step
def _any_power(base: Lanes, exponent: Lanes) -> Lanes:
    result = where(exponent == 0, 1.0, exp(exponent * log(base)))
    # As `power` gives them, so that a lane's last digit owes nothing to its neighbours.
    result = where(exponent == 1, base, where(exponent == 2, base * base, result))
    return where(exponent == 0.5, sqrt(base), result)


@step
def power(base: Lanes, exponent: Lanes) -> Lanes:
    """For a base from 0 up. It is quick if the exponent is 1, 2 or ½ in every lane."""
    if all_lanes(exponent == 1):
        return base
    if all_lanes(exponent == 2):
        return base * base
    if all_lanes(exponent == 0.5):
        return sqrt(base)
    return _any_power(in_lanes(base), exponent)
