"""Whether stimuli that are drawn from their features would look as the study says."""

from study.category.structure import Structure

_DARKEST = 32  # Below this, a screen has too few steps to draw a sine.
MOST_IN_A_BLOCK = 500  # gratings, since a browser makes them all before the block begins


def check_drawable(study: Structure) -> None:
    own, background = study.stimuli, max(bytes.fromhex(study.colours.background[1:]))
    for look, _ in study.looks:
        if look.ranges != own.ranges:
            raise ValueError(
                "a phase or an arm may not change the features of a grating or a line, or their "
                "ranges. Set them under [stimuli]."
            )
        lightest = int(255 / (1 + look.most("contrast")) ** (1 / look.gamma))
        if look.shape == "grating" and not _DARKEST <= background <= lightest:
            dark, light = (f"{each:02x}" * 3 for each in (_DARKEST, lightest))
            raise ValueError(
                "colours.background: a grating's stripes are lighter and darker than it. For this "
                f'contrast, use a grey from "#{dark}" to "#{light}".'
            )
    if own.is_drawn and study.rewards and study.rewards.drift:
        raise ValueError(
            f"rewards.drift follows each stimulus, and no {own.shape} need recur. Remove it."
        )
    for phase in study.every_trial_phase if own.shape == "grating" else ():
        if study.shape(phase)[1] * len(phase.tasks) > MOST_IN_A_BLOCK:
            raise ValueError(
                f"phase {phase.name}: a block may have {MOST_IN_A_BLOCK} gratings at most. Use "
                "more blocks, and shorter ones."
            )
