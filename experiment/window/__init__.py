"""The PsychoPy side of a session. Importing anything here needs the `lab` extra and a screen."""
