"""Makes a finished run the bundled model: python tools/bundle.py runs/compact"""

import sys
from pathlib import Path

from opg.charting import model_folder


def main(run_dir: Path) -> None:
    model_folder.read_description(run_dir)  # fails unless the run is finished
    model_folder.copy_model(run_dir, model_folder.BUNDLED_DIR)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
