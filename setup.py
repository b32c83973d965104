"""Builds the opg package, with its weights and its experiments' flagfiles inside."""

import re
from pathlib import Path

import setuptools

_HERE = Path(__file__).parent
_VERSION = re.findall(r'__version__ = "(.+)"', (_HERE / "opg" / "__init__.py").read_text("utf-8"))[
    0
]

_PLAIN = [
    "absl-py>=2",
    "ai-edge-litert>=1.2",
    "filelock>=3.12",
    "flask>=3.1",
    "jinja2>=3.1",
    "matplotlib>=3.7",
    "numpy>=1.26",
    "opencv-python-headless>=4.9",
    "ortools>=9.10",
    "ortools>=9.12; sys_platform == 'win32'",  # earlier ones are reported to crash there
    "pillow>=11.3",  # reads AVIF
    "psutil>=5.9",
    "pycocotools>=2.0.7",
    "pydicom>=3,<4",
    "python-gdcm>=3.0.24",  # decodes lossless and 12-bit JPEG; pylibjpeg-libjpeg is GPL
    "pyyaml>=6",
    "scipy>=1.11",
    "tifffile>=2023.7",
    "tqdm>=4.60",
]
_TRAIN = [
    "huggingface_hub>=0.24",
    "imgaug==0.4.0",
    "numpy<2",  # imgaug fails on NumPy 2
    "opencv-python==4.11.0.86",  # imgaug's, and the last for NumPy 1
    "opencv-python-headless==4.11.0.86",  # The two share a folder, so they must agree.
    "ortools==9.10.4067",  # later ones crash beside TensorFlow, or clash with it on protobuf
    "py-cpuinfo>=9",
    "safetensors>=0.4",
    "scikit-image>=0.22",
    "setuptools<81",  # Model Garden's tensorflow_hub imports pkg_resources
    "tensorboard>=2.20,<2.21",
    "tensorflow>=2.20,<2.21",
    "tf-keras>=2.20,<2.21",
    "tf-models-official==2.20.0",
]
# Model Garden's tensorflow-text has no wheel for Windows, and NumPy 1 none for Python 3.13.
# Elsewhere the extra is empty, and a command that needs it says where it can be had.
_TRAINABLE = "python_version < '3.13' and sys_platform != 'win32'"
# Unless it is told these limits, the pip that comes with Python 3.10 searches for very long.
_TRAIN_ON_3_10 = [
    "etils<1.14",  # later ones need Python 3.11
    "google-api-core<2.34",  # later ones need a later protobuf
    "protobuf>=5.28,<=6.32",  # tensorflow-metadata's cap there
    "tensorflow-metadata>=1.21",
]
_DEV = [
    "hypothesis",
    "mypy>=2.5,<2.6",
    "playwright",
    "pytest",
    "pytest-xdist>=3.2",
    "ruff>=0.17,<0.18",
    "scikit-learn",
    "statsmodels",
]

setuptools.setup(
    name="opg",
    version=_VERSION,
    description="Charts dental panoramic radiographs: DeepOPG (arXiv 2103.08290) as software.",
    long_description=(_HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10",
    packages=[
        *setuptools.find_namespace_packages(include=["opg", "opg.*"], exclude=["*.__pycache__"]),
        "opg.experiments",
    ],
    package_dir={"opg": "opg", "opg.experiments": "experiments"},
    package_data={
        "": ["*.css", "*.html", "*.js", "*.json", "*.md", "*.svg", "*.txt"],
        "opg.weights": ["*.safetensors", "*.tflite", "litert/*.tflite"],
        "opg.experiments": ["*.flags"],
    },
    entry_points={"console_scripts": ["opg = opg.cli.main:main"]},
    install_requires=_PLAIN,
    extras_require={
        "train": [
            *(f"{each}; {_TRAINABLE}" for each in _TRAIN),
            *(f"{each}; {_TRAINABLE} and python_version < '3.11'" for each in _TRAIN_ON_3_10),
        ],
        "dev": _DEV,
    },
)
