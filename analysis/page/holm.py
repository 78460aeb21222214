"""Holm's correction of the primary tests, beside each plain p."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from analysis.page.blocks import Finding, Section
from analysis.page.repeats import revise
from analysis.stats.statistic import ALPHA


def holm(ps: Sequence[float]) -> list[float]:
    order, corrected = np.argsort(ps), np.empty(len(ps))
    corrected[order] = np.maximum.accumulate(np.sort(ps) * np.arange(len(ps), 0, -1))
    return corrected.clip(max=1).tolist()


def correct_by_holm(sections: Sequence[Section], primary: Collection[str]) -> None:
    """The family is those of the primary results that are tests, if there are several."""
    ps = {
        each.id: each.statistic.final_p
        for section in sections
        for each in section.findings
        if each.id in primary and each.statistic and not np.isnan(each.statistic.p)
    }
    corrected = dict(zip(ps, holm([*ps.values()]), strict=True))

    def with_holm(finding: Finding) -> Finding:
        if not (plain := finding.statistic) or finding.id not in corrected:
            return finding
        found = replace(plain, p_holm=corrected[finding.id])
        sentence = finding.sentence.replace(plain.apa(), found.apa())
        if plain.clear and found.p_holm >= ALPHA:
            sentence += " This did not survive Holm's correction."
        return replace(finding, statistic=found, sentence=sentence)

    if len(ps) > 1:
        revise(sections, with_holm)
