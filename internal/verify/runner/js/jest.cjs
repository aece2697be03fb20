// Jest's --filter. It narrows what the project's settings find, where a path would add to it.
const { wantsFile } = require("./selection.cjs");

// Jest 30 reads paths, and earlier versions read objects.
module.exports = async (files) => ({ filtered: files.filter(wantsFile).flatMap((test) => [test, { test }]) });
