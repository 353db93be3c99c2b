"""A published number beside ours."""

from dataclasses import dataclass

AGREEMENT = (
    "Two numbers agree if they differ by no more than the published rounding plus twice our ±, "
    "which is the standard deviation of our runs unless the remark says otherwise. A row that "
    "agrees is 'reproduced', unless it rests on the reconstructed layout, which was calibrated: "
    "then it is 'calibrated', and is consistent with the paper without replicating it."
)


@dataclass(frozen=True)
class Claim:
    source: str
    quantity: str
    published: str
    ours: str
    verdict: str
    remark: str = ""


def compared(
    source: str,
    quantity: str,
    published: str,
    ours: float,
    *,
    spread: float = 0,
    calibrated: bool = False,
    remark: str = "",
) -> Claim:
    decimals = len(published.partition(".")[2])
    agrees = abs(float(published) - ours) <= 0.5 * 10**-decimals + 2 * spread
    verdict = "different" if not agrees else "calibrated" if calibrated else "reproduced"
    shown = f"{ours:.{decimals + 1}f}" + (f" ± {spread:.{decimals + 1}f}" if spread > 0 else "")
    return Claim(source, quantity, published, shown, verdict, remark)


def not_checkable(source: str, quantity: str, published: str, why: str, ours: str = "–") -> Claim:
    return Claim(source, quantity, published, ours, "not checkable", why)
