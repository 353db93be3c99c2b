"""The works that a report cites."""

from collections.abc import Sequence

from .document import Section, Text, blocks_in

MODEL_SOURCES = {
    "alcove": "Kruschke, 1992",
    "atrium": "Erickson & Kruschke, 1998",
    "gcm": "Nosofsky, 1986",
    "rmc": "Anderson, 1991",
    "context-rmc": "Navarro, 2010",
    "hierarchical-rmc": "Navarro, 2010",
    "sustain": "Love et al., 2004",
}

# Each is listed if its citation is in the text.
_REFERENCES = {
    "Anderson, 1991": (
        "Anderson, J. R. (1991). The adaptive nature of human categorization. Psychological "
        "Review, 98, 409–429."
    ),
    "Erickson & Kruschke, 1998": (
        "Erickson, M. A., & Kruschke, J. K. (1998). Rules and exemplars in category learning. "
        "Journal of Experimental Psychology: General, 127, 107–140."
    ),
    "Kruschke, 1992": (
        "Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category "
        "learning. Psychological Review, 99, 22–44."
    ),
    "Love et al., 2004": (
        "Love, B. C., Medin, D. L., & Gureckis, T. M. (2004). SUSTAIN: A network model of "
        "category learning. Psychological Review, 111, 309–332."
    ),
    "Nosofsky, 1986": (
        "Nosofsky, R. M. (1986). Attention, similarity, and the identification–categorization "
        "relationship. Journal of Experimental Psychology: General, 115, 39–57."
    ),
    "Bates et al., 2015": (
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects "
        "models using lme4. Journal of Statistical Software, 67(1), 1–48."
    ),
    "Kittur, Holyoak & Hummel, 2006": (
        "Kittur, A., Holyoak, K. J., & Hummel, J. E. (2006). Using ideal observers in higher-order "
        "human category learning. Proceedings of the 28th Annual Conference of the Cognitive "
        "Science Society."
    ),
    "Navarro, 2010": (
        "Navarro, D. J. (2010). Learning the context of a category. Advances in Neural "
        "Information Processing Systems, 23."
    ),
    "Rouder et al., 2009": (
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t "
        "tests for accepting and rejecting the null hypothesis. Psychonomic Bulletin & Review, "
        "16, 225–237."
    ),
}


def reference_section(sections: Sequence[Section]) -> Section:
    text = " ".join(each.text for each in blocks_in(sections, Text))
    cited = sorted(work for citation, work in _REFERENCES.items() if citation in text)
    return Section("References", list(map(Text, cited)))
