// Loaded by Mocha's --require. It narrows the run and writes Jest's JSON, beside the project's own reporter.
const fs = require("fs");
const path = require("path");
const { wantsFile, titles } = require("./selection.cjs");

const exported = require("module").createRequire(fs.realpathSync(process.argv[1]))("mocha");
const Mocha = exported.default ?? exported;
const { loadFilesAsync, run } = Mocha.prototype;
const files = new Map();
const isWanted = (file) => !file || wantsFile(path.resolve(file));

function resultOf(file) {
  const name = path.resolve(file ?? ".");
  if (!files.has(name)) files.set(name, { name, assertionResults: [] });
  return files.get(name);
}

function record(test, status, title = test.title) {
  const ancestorTitles = test.titlePath().slice(0, -1);
  resultOf(test.file ?? test.parent?.file).assertionResults.push({ ancestorTitles, title, status });
}

// One file that does not load would end the whole run. All are loaded, since any may set up globals or hooks for the others.
Mocha.prototype.loadFilesAsync = async function (...args) {
  const all = this.files;
  for (const file of all) {
    this.files = [file];
    try {
      await loadFilesAsync.apply(this, args);
    } catch (error) {
      if (!isWanted(file)) continue;
      console.error(`${file} does not load:`, error);
      resultOf(file).status = "failed";
    }
  }
  this.files = all;
  this.lazyLoadFiles(true);
};

// One .only would switch off the tests of every other file. It counts as a failure, and all tests run.
function prepare(suite) {
  for (const focused of [...suite._onlyTests.splice(0), ...suite._onlySuites.splice(0)]) {
    if (!isWanted(focused.file)) continue;
    console.error(`Error: ${focused.file}: .only on "${focused.title}" keeps all other tests from running`);
    record(focused, "failed", `${focused.title} has .only`);
  }
  suite.tests = suite.tests.filter((test) => isWanted(test.file) && titles.test(test.fullTitle()));
  suite.suites.forEach(prepare);
}

Mocha.prototype.run = function (done) {
  prepare(this.suite);
  const failedEarly = files.size;
  return run
    .call(this, (failures) => {
      fs.writeFileSync(process.env.TWA_REPORT, JSON.stringify({ testResults: [...files.values()] }));
      done(failures + failedEarly);
    })
    .on("pass", (test) => record(test, "passed"))
    .on("pending", (test) => record(test, "skipped"))
    .on("fail", (test) => record(test, "failed"));
};
