"""What the command shows only in a terminal."""

import os
import subprocess
import sys

import pytest

termios = pytest.importorskip("termios")


def test_a_message_is_wrapped_in_a_terminal_and_one_line_in_a_log(run):
    line = "train data --model linear-svc --loss huber"
    logged = run(line, code=1)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 50))
    subprocess.run([sys.executable, "-m", "widestreet", *line.split()], stderr=terminal)
    shown = os.read(screen, 4096).decode()
    for end in (screen, terminal):
        os.close(end)
    assert logged.count("\n") == 1
    assert max(map(len, shown.splitlines())) <= 50 < len(logged)
    assert shown.split() == logged.split()
