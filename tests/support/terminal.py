#!/usr/bin/env python3
"""terminal.py FOLDER COMMAND...: runs the command on a real terminal of 24 by 80.

FOLDER gets `screen`, with all that the terminal has shown, and `pid`; at the end `modes`, which
says whether the terminal's are as before, and `status`. The FIFO `orders` there takes the lines
"type TEXT" (with backslash escapes), "resize ROWS COLUMNS" and "hang-up".
"""
import fcntl
import os
import pathlib
import select
import signal
import struct
import sys
import termios


def resize(master, rows, columns):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", int(rows), int(columns), 0, 0))


def start(slave):
    pid = os.fork()
    if pid == 0:
        os.setsid()
        fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
        for stream in 0, 1, 2:
            os.dup2(slave, stream)
        for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE:
            signal.signal(number, signal.SIG_DFL)
        os.execvp(sys.argv[2], sys.argv[2:])
    return pid


def obey(master, line):
    """Returns the master, or None once it is closed."""
    word, _, rest = line.partition(" ")
    if word == "hang-up":
        return os.close(master)
    if word == "type":
        os.write(master, rest.encode().decode("unicode_escape").encode("latin-1"))
    else:
        resize(master, *rest.split())
    return master


def main():
    folder = pathlib.Path(sys.argv[1])
    orders = os.open(folder / "orders", os.O_RDWR)
    master, slave = os.openpty()
    resize(master, 24, 80)
    modes = termios.tcgetattr(slave)
    pid = start(slave)
    (folder / "pid").write_text(str(pid))
    ended = 0
    with open(folder / "screen", "ab", buffering=0) as screen:
        while True:
            ready = select.select([fd for fd in (orders, master) if fd], [], [], 0.05)[0]
            if master in ready:
                screen.write(os.read(master, 65536))
            elif ended:
                break
            elif ready:
                for line in os.read(orders, 65536).decode().splitlines():
                    master = obey(master, line)
            if not ended:
                ended, status = os.waitpid(pid, os.WNOHANG)
    kept = master and termios.tcgetattr(slave) == modes
    (folder / "modes").write_text("kept" if kept else "lost")
    code = 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    (folder / "status").write_text(str(code))


main()
