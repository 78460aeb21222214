"""The phases and screens of a Klein study."""
