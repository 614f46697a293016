"""pawl's own PyTorch benchmarks. catalog.py declares them, and each other module runs one family."""

from pathlib import Path

from pawl._worker import LIBRARY_FOLDERS

LIBRARY_FOLDERS.append(Path(__file__).parent)
