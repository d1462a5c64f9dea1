# From a checkout: conda env create -f environment.yml && conda activate rlm-workbench && rlm-workbench lab
name: rlm-workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - anywidget
  - ipywidgets
  - jupyterlab
  - nbval
  - pandas
  - tesseract
  - pip
  - pip:
      - .
