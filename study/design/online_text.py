"""What only an online participant reads."""

from typing import Annotated

from study.design.settings import Settings
from study.design.wording import Footer, Option, PlainPage, allowing


class OnlineText(Settings):
    no_id: PlainPage = (
        "This link is not complete. Please open the study from the link that you were given."
    )
    phone: PlainPage = (
        "Thank you for your interest. This study needs a computer with a keyboard, so it cannot "
        "be done on a phone or a tablet.\n\nPlease open the same link on a computer."
    )
    too_small: PlainPage = (
        "Sorry, there is too little room for the study on this screen.\n\nIf the page is zoomed "
        "in, zoom out with Ctrl and − (⌘ and − on a Mac). Otherwise make the window larger, or "
        "open the same link on a computer with a larger screen."
    )
    too_coarse: PlainPage = (
        "Sorry, this screen cannot show the study's fine stripes.\n\nIf the box was smaller than "
        "your card, go back and match it again. Otherwise open the same link on a computer with a "
        "sharper screen."
    )
    old_browser: PlainPage = (
        "Sorry, this browser is too old for the study.\n\n"
        "Please update it, or open the same link in another browser."
    )
    no_storage: PlainPage = (
        "This browser does not let the study keep your answers safe while they are sent.\n\n"
        "Please allow site data for this page, and reload it."
    )
    full: PlainPage = (
        "Thank you for your interest. This study has all the participants that it needs."
    )
    no_place: PlainPage = (
        "Thank you for your interest. Every place in this study is taken at the moment.\n\n"
        "One may come free, so please try again in a few minutes."
    )
    taken: PlainPage = (
        "This study has already been started with your ID, and can be done only once.\n\n"
        "To go on with it, open the link in the browser in which you began."
    )
    taken_in_sessions: PlainPage = (
        "This study has already been started with your ID.\n\nTo go on with it, use your own link "
        "from the end of your last session, or the browser in which you began."
    )
    declined: PlainPage = "Thank you for your time. Nothing has been stored."
    bad_link: PlainPage = (
        "This link has expired, or did not come from Prolific.\n\n"
        "Please open the study again from your Prolific page."
    )
    full_screen: PlainPage = (
        "The study runs in full screen.\n\nPlease close anything that might distract you, and sit "
        "an arm's length from the screen."
    )
    card: PlainPage = (
        "Hold a bank card, or any card of that size, against the screen.\n"
        "Make the box as wide as the card, with the ← and → keys or the slider."
    )
    card_width: Footer = "The width of the box"
    card_unset: Footer = "Please make the box as wide as the card first."
    card_doubt: Annotated[str, allowing("cm")] = (
        "That would make your screen about {cm} cm wide, which is unusual.\n\n"
        "Please go back and match the box to the card again, unless you are sure."
    )
    pause_help: Annotated[str, allowing("pause")] = "During the task, {pause} pauses it."
    starting: Annotated[str, allowing("seconds")] = (
        "Put your fingers on the keys.\n\nThe task starts in {seconds} s."
    )
    left_blank: Footer = "This is the last question, and it is blank. Go on again to leave it so."
    still_there: PlainPage = "Are you still there? If not, your place will soon go to someone else."
    stop_question: PlainPage = (
        "If you stop, you cannot go on with the study later.\n\n"
        "May we keep the answers that you have given so far?"
    )
    keep: Option = "Yes, you may keep my answers"
    erase: Option = "No, erase my answers"
    stop_early: PlainPage = "Do you want to stop? Nothing has been stored."
    more: Annotated[str, allowing("proceed")] = "Scroll down, or press {proceed}, to read on."
    waiting: PlainPage = (
        "Waiting for the connection.\n\nYour answers are safe in this browser. The study will go "
        "on by itself, so please keep this tab open."
    )
    other_tab: PlainPage = "The study has been opened in another tab. Please close this one."
    away: PlainPage = (
        "Sorry, you were away for too long, so your session has ended.\n\n"
        "Please contact the researchers if you have any questions."
    )
    ended: PlainPage = (
        "This session has ended. Please contact the researchers if you have any questions."
    )
    stopped: PlainPage = "You have stopped the study. Thank you for your time."
    kept: PlainPage = "The answers that you gave are kept."
    erased: PlainPage = "All your answers have been erased."
    return_study: PlainPage = "If you came from Prolific, please return the study there."
    contact: Annotated[str, allowing("contact")] = "You can reach the researchers at {contact}"
    finished: PlainPage = "That is the end of the study, and all your answers are saved. Thank you!"
    come_back: PlainPage = (
        "All your answers are saved. To come back, open the study again in this browser, or use "
        "this link in any other. Please keep it, and do not share it."
    )
    copy_link: Footer = "Copy my link"
    copied: Footer = "Copied"
    too_early: PlainPage = "It is not yet time for your next session."
    too_late: Annotated[str, allowing("latest")] = (
        "Sorry, your next session had to begin by {latest}, so you cannot go on with the study.\n\n"
        "Thank you for the part that you did."
    )
    paid_apart: PlainPage = "Each session's part of the bonus is paid separately."
    code: Annotated[str, allowing("code")] = "Your completion code is {code}"
    next: Footer = "Next"
    back: Footer = "Back"
    agree: Footer = "I agree"
    decline: Footer = "I do not agree"
    stop: Footer = "Stop the study"
    stop_now: Footer = "Stop now"
    go_on: Footer = "Go on with the study"
    leave: Footer = "Finish"
    progress: Footer = "Your progress"
