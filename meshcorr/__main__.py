"""`python -m meshcorr`."""

from meshcorr.cli.main import main

main(prog_name="meshcorr")
