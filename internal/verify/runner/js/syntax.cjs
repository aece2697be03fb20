// Prints the syntax errors of the files that are its arguments, and none of which it is unsure.
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// Each of these returns nothing, or Node's account of the error: place, source line, marker and message.
function asScript(text) {
  try {
    vm.compileFunction(text.replace(/^#!/, "//"), [], { filename: "file" });
  } catch (error) {
    return error.stack;
  }
}

function asModule(text) {
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: text, encoding: "utf8" });
  return status === 0 ? undefined : stderr;
}

function errorIn(file, text) {
  if (file.endsWith(".mjs")) return asModule(text);
  const inScript = asScript(text);
  if (!inScript || file.endsWith(".cjs")) return inScript;
  const inModule = asModule(text);
  return inModule && (/^\s*(import|export)\b/m.test(text) ? inModule : inScript);
}

// Babel's plugins and Flow add syntax that Node does not know.
function compilerAccepts(file, text) {
  for (let dir = path.dirname(path.resolve(file)); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    const names = ["babel.config.js", "babel.config.cjs", "babel.config.json", ".babelrc", ".babelrc.js", ".babelrc.json", ".flowconfig"];
    if (!names.some((name) => fs.existsSync(path.join(dir, name)))) continue;
    try {
      require(require.resolve("@babel/core", { paths: [dir] })).parseSync(text, { filename: path.resolve(file), cwd: dir });
      return true;
    } catch (error) {
      return error.code !== "BABEL_PARSE_ERROR" || Boolean(error.missingPlugin) || fs.existsSync(path.join(dir, ".flowconfig"));
    }
  }
  return /@flow\b/.test(text);
}

for (const file of process.argv.slice(2)) {
  const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  const [, line, source, message] = /:(\d+)\n(.*)\r?\n[^]*?^(SyntaxError: .*)/m.exec(errorIn(file, text) ?? "") ?? [];
  const isJSX = /token '<'/.test(message) && /<\/|\/>/.test(text);
  const isDecoratorOrTemplate = /^\s*(export )?@\w|^---|\{\{|\{%|<%|<\?/.test(source);
  if (message && !isJSX && !isDecoratorOrTemplate && !compilerAccepts(file, text)) console.log(`${file}:${line}: ${message}`);
}
