"""The name by which the analysis imports the screen builder."""

from .screen_builder import ScreenBuilder

Stage = ScreenBuilder
