"""briefly.py SECONDS SCRIPT ARGUMENT... runs a script, and exits with an error after so many seconds."""

import os
import runpy
import sys
import threading

threading.Timer(float(sys.argv[1]), os._exit, [1]).start()
sys.argv = sys.argv[2:]
runpy.run_path(sys.argv[0])
