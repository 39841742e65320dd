"""Runs untrusted cells. It has no knowledge of scores.

The grader holds an ``executor``. Each of its sessions talks to a ``kernel`` that a launcher started:
either as a child of the ``fork_server``, under a ``confinement``, or as an ordinary subprocess.
"""
