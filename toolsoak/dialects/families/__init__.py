"""The table of dialects. Each module here has one entry, `DIALECT`, and needs no registering."""

import importlib
import pkgutil

from toolsoak.dialects.syntax import Dialect

DIALECTS: dict[str, Dialect] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").DIALECT
    for module in pkgutil.iter_modules(__path__)
}
