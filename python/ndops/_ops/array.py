"""The array ops: those that the catalogue generates, and those with arguments of their own."""

# ruff: noqa: F403

from .angle import *
from .assign import *
from .checks import *
from .conditions import *
from .generated import *
from .metrics import *
from .parts import *
from .scans import *
from .statistics import *
from .summary import *
from .tads import *
