"""Runs a command in a pseudo-terminal, whose keyboard and screen are this process's input and output."""

import os
import pty
import sys

sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))
