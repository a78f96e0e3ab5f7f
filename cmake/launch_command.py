#!/usr/bin/env python3
"""The wheel's `lanesort` script. The command itself lies in the package, beside the kernels that both use."""

import os
import signal
import sys
from importlib.util import find_spec

# Python ignores these, and the command would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)

# Importing the package would load NumPy. An editable install has two folders.
package = find_spec("lanesort")
for folder in (package and package.submodule_search_locations) or ():
    if os.access(command := f"{folder}/lanesort", os.X_OK):
        os.execv(command, ["lanesort", *sys.argv[1:]])
sys.exit(f"lanesort: {sys.executable} finds no lanesort package that holds the command")
