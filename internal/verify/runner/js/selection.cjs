// What the gate wants run: see jsSelection in jsrun.go.
const { Only, Skip, Titles } = require("./selection.json");

const only = new Set(Only);
const skip = new Set(Skip);

function isSkipped(name) {
  const parent = require("path").dirname(name);
  return skip.has(name) || (parent !== name && isSkipped(parent));
}

exports.wantsFile = (file) => (only.size === 0 || only.has(file)) && !isSkipped(file);
exports.titles = new RegExp(Titles);
