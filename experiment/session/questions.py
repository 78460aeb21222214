"""Consent and demographics. Each answer is saved as it is given."""

from experiment.session.live import LiveSession, Stopped
from experiment.session.screens import Choosing, Message, Typing
from study.design.base import Study


class ConsentDeclined(Stopped):
    pass


def ask_consent(live: LiveSession[Study]) -> None:
    consent, keys = live.study.consent, live.study.keys
    question = Message(live.study.worded(consent.question))
    if live.choose(question, keys.yes, keys.no, after=consent.pages) == keys.no:
        live.page(consent.declined)
        raise ConsentDeclined("consent was declined")


def ask_demographics(live: LiveSession[Study], phase: str = "") -> None:
    """A session's first answers go under their questions' names, and later ones as name.phase."""
    text, answers = live.study.text, live.session.demographics
    done = live.session.phases_done
    earlier = done[: done.index(phase)] if phase in done else done
    phases = getattr(live.study, "phases", ())
    again = any(each.kind == "demographics" and each.name in earlier for each in phases)
    for asked, question in live.study.demographics.items():
        name = f"{asked}.{phase}" if again else asked  # No question's own name has a dot.
        if name in answers:
            continue
        if question.options:
            form = Choosing(question.text, text.choice_help, tuple(question.options))
            answers[name] = question.options[live.ask(form).chosen or 0]
        elif question.range:
            low, high = question.range
            hint = live.study.worded(text.number_help, low=low, high=high)
            typed = live.ask(Typing(question.text, hint, range=question.range)).typed
            answers[name] = int(typed) if typed else ""
        else:
            answers[name] = live.ask(Typing(question.text, text.typing_help)).typed
        live.save()
