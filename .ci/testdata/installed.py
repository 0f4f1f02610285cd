"""Uses an installed ndops: the README's example for NumPy, and a few results against NumPy's."""

import os
import pathlib
import re
import sys

import numpy as np

import ndops as nd

readme = (pathlib.Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
(example,) = (code for code in re.findall(r"```python\n(.*?)```", readme, re.DOTALL) if "pandas" not in code)
exec(example, {})

x = np.random.default_rng(0).standard_normal((2000, 300)).astype(np.float32)
exact = x.astype(np.float64)
np.testing.assert_allclose(nd.var(x, axis=0), exact.var(axis=0), rtol=2e-7)
np.testing.assert_allclose(nd.exp(x), np.exp(exact), rtol=3e-7)
np.testing.assert_array_equal(nd.argmax(x, axis=1), x.argmax(axis=1))
assert os.path.isfile(nd.get_library()) and os.path.isfile(nd.get_include() + "/ndops.h")
assert pathlib.Path(nd.__file__).with_name("py.typed").exists()
print(f"  Python {sys.version.split()[0]}, NumPy {np.__version__}, {nd.env.isa}, {nd.get_library()}")
