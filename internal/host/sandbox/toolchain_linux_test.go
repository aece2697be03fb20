package sandbox

import (
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
)

// Each toolchain starts in an empty home, takes a dependency from a local
// source through its cache, and uses it.
var toolchains = []struct {
	program string
	files   map[string]string
	text    string
}{
	{"go", map[string]string{
		"go.mod":                          "module app\ngo 1.21\n",
		"app.go":                          "package app\nimport \"example.com/dep\"\nvar F = dep.F\n",
		"example.com/dep@v1.0.0/go.mod":   "module example.com/dep\n",
		"example.com/dep@v1.0.0/dep.go":   "package dep\nfunc F() {}\n",
		"p/example.com/dep/@v/v1.0.0.mod": "module example.com/dep\n", "p/example.com/dep/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
	}, `git init -q; git add example.com; git archive -o p/example.com/dep/@v/v1.0.0.zip "$(git write-tree)":example.com/dep@v1.0.0 --prefix=example.com/dep@v1.0.0/
		export GOPROXY=file://$PWD/p GOSUMDB=off GOFLAGS='-modcacherw -buildvcs=false' GOTOOLCHAIN=local
		go get example.com/dep@v1.0.0; go build .; test -d ~/go/pkg/mod/example.com`},
	{"npm", map[string]string{
		"package.json":     `{"name":"app","scripts":{"test":"node -e \"require('dep')\""}}`,
		"dep/package.json": `{"name":"dep","version":"1.0.0"}`, "dep/index.js": "",
	}, `export npm_config_offline=true npm_config_update_notifier=false npm_config_audit=false
		npm pack ./dep; npm install ./dep-1.0.0.tgz; npm test; test -d ~/.npm/_cacache`},
	{"cargo", map[string]string{
		"app/Cargo.toml": "[package]\nname='app'\nversion='0.1.0'\nedition='2021'\n[dependencies]\n", "app/src/main.rs": "fn main() { dep::f() }",
		"dep/Cargo.toml": "[package]\nname='dep'\nversion='0.1.0'\nedition='2021'\n", "dep/src/lib.rs": "pub fn f() {}",
	}, `cd dep; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm dep
		echo "dep={git='file://$PWD'}" >>../app/Cargo.toml; cd ../app; cargo run; test -d ~/.cargo/git/db`},
	{"mvn", map[string]string{
		"r/x/dep/1/dep-1.pom": `<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>dep</artifactId>
			<version>1</version><packaging>pom</packaging></project>`,
		"pom.in": `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
			<parent><groupId>x</groupId><artifactId>dep</artifactId><version>1</version><relativePath/></parent>
			<repositories><repository><id>central</id><url>file://HERE/r</url></repository></repositories></project>`,
		"settings.xml": "<settings/>",
	}, `sed "s,HERE,$PWD," pom.in >pom.xml
		MAVEN_OPTS="-Duser.home=$HOME -Djava.io.tmpdir=$TMPDIR -XX:TieredStopAtLevel=1" mvn -q -B -gs settings.xml validate
		test -d ~/.m2/repository/x/dep`},
}

func TestToolchainsDoNotNotice(t *testing.T) {
	for _, c := range toolchains {
		t.Run(c.program, func(t *testing.T) {
			testenv.Program(t, c.program)
			eachMechanism(t, func(t *testing.T, w *world) {
				w.addCredentials(t)
				for name, text := range c.files {
					testenv.Write(t, filepath.Join(w.work, name), text)
				}
				w.allowed(t, w.sandbox(t), c.text)
			})
		})
	}
}

func TestPipInAnActiveEnvironmentOutsideTheWorkspace(t *testing.T) {
	testenv.Program(t, "python3")
	eachMechanism(t, func(t *testing.T, w *world) {
		if output, ok := w.run(t, nil, "python3 -m venv --without-pip ~/venv; python3 -c 'import ensurepip'"); !ok {
			testenv.Skip(t, "needs Python's venv and ensurepip: %s", output)
		}
		for name, text := range map[string]string{
			"dep.py":                   "",
			"dep-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
			"dep-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"dep-1.dist-info/RECORD":   "",
		} {
			testenv.Write(t, filepath.Join(w.work, "dep", name), text)
		}
		w.addCredentials(t)
		// pip runs from the wheel that Python ships, which saves installing it.
		const install = `python3 -m zipfile -c dep-1-py3-none-any.whl dep/*
			pip=$(python3 -c 'import ensurepip, glob; print((glob.glob(ensurepip.__path__[0] + "/_bundled/pip*") + glob.glob("/usr/share/python-wheels/pip*"))[0])')
			~/venv/bin/python "$pip/pip" install --no-index --disable-pip-version-check dep-1-py3-none-any.whl
			~/venv/bin/python -Ic 'import dep, multiprocessing, os; multiprocessing.Lock(); os.openpty()'`
		w.denied(t, w.sandbox(t), install, "--allow-write "+w.home+"/venv")
		t.Setenv("VIRTUAL_ENV", w.home+"/venv")
		w.allowed(t, w.sandbox(t), install)
	})
}
