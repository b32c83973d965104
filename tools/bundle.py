"""Makes a finished run the bundled model: python tools/bundle.py runs/compact"""

import shutil
import sys
from pathlib import Path

from opg.inference import model_folder


def main(run_dir: Path) -> None:
    model_folder.read_description(run_dir)  # fails unless the run is finished
    for path in (*run_dir.glob("*.safetensors"), run_dir / model_folder.DESCRIPTION_FILE):
        shutil.copyfile(path, model_folder.BUNDLED_DIR / path.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
