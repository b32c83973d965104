"""Builds the opg package, with its weights and its experiments' flagfiles inside."""

import re
from pathlib import Path

import setuptools

_HERE = Path(__file__).parent
_VERSION = re.findall(r'__version__ = "(.+)"', (_HERE / "opg" / "__init__.py").read_text())[0]

setuptools.setup(
    name="opg",
    version=_VERSION,
    description="Charts dental panoramic radiographs: DeepOPG (arXiv 2103.08290) as software.",
    long_description=(_HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10,<3.13",  # as Model Garden's
    packages=[
        *setuptools.find_packages(include=["opg", "opg.*"]),
        "opg.reporting.templates",
        "opg.weights",
        "opg.experiments",
    ],
    package_dir={"opg": "opg", "opg.experiments": "experiments"},
    package_data={
        "opg.reporting.templates": ["*.html", "*.css", "*.js"],
        "opg.weights": ["*.safetensors", "*.tflite", "litert/*.tflite", "*.json", "*.md"],
        "opg.experiments": ["*.flags"],
    },
    entry_points={"console_scripts": ["opg = opg.cli.main:main"]},
    install_requires=[
        "absl-py>=2",
        "ai-edge-litert>=1.2",
        "filelock>=3.12",
        "flask>=3.1",
        "huggingface_hub>=0.24",
        "imgaug==0.4.0",
        "jinja2>=3.1",
        "matplotlib>=3.7",
        "numpy>=1.26,<2",  # imgaug fails on NumPy 2
        "opencv-python<4.12",  # later ones need NumPy 2
        "opencv-python-headless<4.12",  # Model Garden's; the two share a folder, so they must agree
        "ortools==9.10.4067",  # later ones crash beside TensorFlow, or clash with it on protobuf
        "pillow>=10.1",
        "py-cpuinfo>=9",
        "pycocotools>=2.0.7",
        "pydicom>=3,<4",
        "python-gdcm>=3.0.24",  # decodes JPEG lossless; pylibjpeg-libjpeg is GPL
        "pyyaml>=6",
        "safetensors>=0.4",
        "scikit-image>=0.22",
        "scipy>=1.11",
        "setuptools<81",  # Model Garden's tensorflow_hub imports pkg_resources
        "tensorboard>=2.20,<2.21",
        "tensorflow>=2.20,<2.21",
        "tf-keras>=2.20,<2.21",
        "tf-models-official==2.20.0",
        "tifffile>=2023",
        "tqdm>=4.60",
    ],
    extras_require={
        "dev": [
            "hypothesis",
            "mypy>=2.5,<2.6",
            "playwright",
            "psutil",
            "pytest",
            "pytest-xdist>=3.2",
            "ruff>=0.17,<0.18",
            "scikit-learn",
        ]
    },
)
