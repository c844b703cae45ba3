"""The manual's code, for tests to run as it is written."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / path).read_text(), re.DOTALL)
