package runner

// newDjango returns the runner of Django's own test suite. Its worker processes
// cannot report a failure unless tblib is installed, so it gets only one.
func newDjango(py python) Runner {
	usage := py.start(".") + " tests/runtests.py --parallel=1"
	return unittest{python: py, usage: usage, options: " -v2 --noinput", probe: usage + " --help", base: "tests/"}
}

// newManage returns the runner of a site that is built on Django.
func newManage(py python) Runner {
	usage := py.start() + " manage.py test"
	return unittest{python: py, usage: usage, options: " -v2 --noinput", probe: py.start() + " manage.py check"}
}
