"""Each result is told once, and each id has one meaning, whichever sections come to it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from analysis.page.blocks import Block, Finding, Section, Table, findings_in


def tell_once(first: Sequence[Section], later: Sequence[Section]) -> None:
    """In the `later` sections, a repeated result points to the earlier one, and a taken id goes."""
    earlier = [each for section in first for each in section.findings]
    taken, told = {each.id for each in earlier}, {_numbers(each): each.id for each in earlier[::-1]}
    for section in later:
        blocks: list[Block] = []
        for block in section.blocks:
            findings = []
            for each in (each for each in findings_in(block) if each.id not in taken):
                taken.add(each.id)
                original = told.setdefault(_numbers(each), each.id)
                findings.append(each if original == each.id else replace(each, same_as=original))
            if not findings_in(block):
                blocks.append(block)
            elif isinstance(block, Table) and not all(each.same_as for each in findings):
                blocks.append(replace(block, findings=findings))
            else:
                blocks += findings
        section.blocks = blocks


def revise(sections: Sequence[Section], change: Callable[[Finding], Finding]) -> None:
    """Changes each result where it stands, be it a sentence or in a table."""
    for section in sections:
        for place, block in enumerate(section.blocks):
            if isinstance(block, Finding):
                section.blocks[place] = change(block)
            elif isinstance(block, Table) and block.findings:
                section.blocks[place] = replace(block, findings=[*map(change, block.findings)])


def yielded(id: str, taken: Collection[str]) -> str:
    """A lab's own contrast keeps its name, and a result that would have had it moves aside."""
    return f"{id}_usual" if id in taken else id


def yield_ids(sections: Sequence[Section], taken: Collection[str]) -> None:
    def moved(each: Finding) -> Finding:
        return replace(each, id=yielded(each.id, taken), same_as=yielded(each.same_as, taken))

    if taken:
        revise(sections, moved)


def _numbers(finding: Finding) -> object:
    """What two tellings of one result share, even if one is the other way round."""
    found = finding.statistic
    # Unrelated results can agree where nobody differs, as when everyone is always right.
    if not found or not (found.ci_high > found.ci_low or found.p > 0):
        return finding.id
    values = abs(found.value), found.ci_high - found.ci_low, found.p
    return found.kind, found.n, *(f"{value:.8g}" for value in values)
