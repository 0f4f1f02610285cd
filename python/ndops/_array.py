"""The array ops: those that the catalogue generates, and those with arguments of their own."""

# ruff: noqa: F403

from ._assign import *
from ._conditions import *
from ._generated.functions import *
from ._metrics import *
from ._statistics import *
from ._summary import *
from ._tads import *
