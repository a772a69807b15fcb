"""`python -m rlm`."""

from rlm.cli import main

main(prog_name="rlm")
