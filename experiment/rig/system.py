"""What Windows and macOS must be told or asked before a window opens."""

import ctypes
import sys
from contextlib import suppress

from study.errors import InputError

_PER_MONITOR_AWARE_V2 = -4  # Qt asks for the same, and warns if another has been set.


def use_real_pixels() -> None:
    """Windows gives a program a shrunken screen, 1536 × 864 at 125%, until it says this.

    Qt's dialog says it too, so without this `check` and `run` would see different screens.
    """
    if sys.platform == "win32":
        with suppress(AttributeError):  # before Windows 10
            context = ctypes.c_void_p(_PER_MONITOR_AWARE_V2)
            ctypes.windll.user32.SetProcessDpiAwarenessContext(context)


def require_keyboard_permission(backend: str) -> None:
    """Without its permission, macOS lets a keyboard start and then gives it no keys."""
    if sys.platform != "darwin":
        return
    if backend == "ptb":
        import Quartz

        setting = "Input Monitoring"
        allowed = Quartz.CGPreflightListenEventAccess() or Quartz.CGRequestListenEventAccess()
    else:
        import ApplicationServices as services

        setting = "Accessibility"  # iohub's event tap is of the kind that could change keys.
        allowed = services.AXIsProcessTrustedWithOptions(
            {services.kAXTrustedCheckOptionPrompt: True}
        )
    if not allowed:
        raise InputError(
            "macOS does not let this program read the keyboard. In System Settings, open Privacy "
            f"& Security, then {setting}, and turn on the program that you typed this command in, "
            "such as Terminal. Quit that program, open it again, and repeat the command."
        )
