# For conda: `conda env create -f environment.yml`, in this folder.
# The dependencies are listed once, in pyproject.toml, and pinned in constraints.txt.
name: serlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[test,lab]
