# How the tests of each repository run. A file given to --environments has the
# same form, and its keys beat these.

"*":
  test: python -m pytest -v -rA --color=no {tests}
  log: pytest
  pythonpath: [., src]

astropy/astropy:
  # The project's own header and style options hide the names of tests.
  test: python -m pytest -v -rA --color=no -o console_output_style=classic {tests}
  setup: python setup.py build_ext --inplace

django/django:
  test: python tests/runtests.py -v2 --settings=test_sqlite --parallel=1 {tests}
  log: django
  env: {LANG: C.UTF-8, LC_ALL: C.UTF-8, PYTHONIOENCODING: utf8}

matplotlib/matplotlib:
  pythonpath: [lib]
  setup: python setup.py build_ext --inplace
  env: {MPLBACKEND: agg}

mwaskom/seaborn:
  env: {MPLBACKEND: agg}

pallets/flask: {}

psf/requests: {}

pydata/xarray: {}

pylint-dev/pylint: {}

pytest-dev/pytest:
  # An installation would have setuptools-scm write this file.
  setup: |
    package=src/_pytest
    test -d $package || package=_pytest
    cat > $package/_version.py <<END
    __version__ = version = "{version}.0"
    __version_tuple__ = version_tuple = tuple(int(n) for n in version.split(".") if n.isdigit())
    END

scikit-learn/scikit-learn:
  setup: python setup.py build_ext --inplace

sphinx-doc/sphinx: {}

sympy/sympy:
  test: python -W ignore bin/test -C --verbose --no-colors {tests}
  log: sympy
