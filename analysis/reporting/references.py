"""The works that a report cites."""

from collections.abc import Sequence

from .document import ReportTable, Section, Text, blocks_in

# Each is listed if its citation is in the text.
_REFERENCES = {
    "Anderson, 1991": (
        "Anderson, J. R. (1991). The adaptive nature of human categorization. Psychological "
        "Review, 98, 409–429."
    ),
    "Brown & Heathcote, 2008": (
        "Brown, S. D., & Heathcote, A. (2008). The simplest complete model of choice response "
        "time: Linear ballistic accumulation. Cognitive Psychology, 57, 153–178."
    ),
    "Erickson & Kruschke, 1998": (
        "Erickson, M. A., & Kruschke, J. K. (1998). Rules and exemplars in category learning. "
        "Journal of Experimental Psychology: General, 127, 107–140."
    ),
    "Hautus, 1995": (
        "Hautus, M. J. (1995). Corrections for extreme proportions and their biasing effects on "
        "estimated values of d′. Behavior Research Methods, Instruments, & Computers, 27, 46–51."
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
    "Ashby & Waldron, 1999": (
        "Ashby, F. G., & Waldron, E. M. (1999). On the nature of implicit categorization. "
        "Psychonomic Bulletin & Review, 6, 363–378."
    ),
    "Ashby, Paul & Maddox, 2011": (
        "Ashby, F. G., Paul, E. J., & Maddox, W. T. (2011). COVIS. In E. M. Pothos & A. J. Wills "
        "(Eds.), Formal approaches in categorization. Cambridge University Press."
    ),
    "Conaway & Kurtz, 2014": (
        "Conaway, N. B., & Kurtz, K. J. (2014). Now you know it, now you don't: Asking the right "
        "question about category knowledge. Proceedings of the 36th Annual Conference of the "
        "Cognitive Science Society, 2062–2067."
    ),
    "Gluck & Bower, 1988": (
        "Gluck, M. A., & Bower, G. H. (1988). From conditioning to category learning: An adaptive "
        "network model. Journal of Experimental Psychology: General, 117, 227–247."
    ),
    "Kruschke, 2001": (
        "Kruschke, J. K. (2001). The inverse base-rate effect is not explained by eliminative "
        "inference. Journal of Experimental Psychology: Learning, Memory, and Cognition, 27, "
        "1385–1400."
    ),
    "Kurtz, 2007": (
        "Kurtz, K. J. (2007). The divergent autoencoder (DIVA) model of category learning. "
        "Psychonomic Bulletin & Review, 14, 560–576."
    ),
    "Maddox & Ashby, 1993": (
        "Maddox, W. T., & Ashby, F. G. (1993). Comparing decision bound and exemplar models of "
        "categorization. Perception & Psychophysics, 53, 49–70."
    ),
    "Minda & Smith, 2001": (
        "Minda, J. P., & Smith, J. D. (2001). Prototypes in category learning: The effects of "
        "category size, category structure, and stimulus complexity. Journal of Experimental "
        "Psychology: Learning, Memory, and Cognition, 27, 775–799."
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
    text = " ".join(block.text for block in blocks_in(sections, Text))
    text += " ".join(table.caption for table in blocks_in(sections, ReportTable))
    cited = sorted(work for citation, work in _REFERENCES.items() if citation in text)
    return Section("References", list(map(Text, cited)), is_part=bool(cited))
