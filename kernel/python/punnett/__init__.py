"""Punnett is an executable. This package only lets Jupyter start it, with `python -m punnett`."""
