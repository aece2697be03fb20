// A reporter for node:test that writes Jest's JSON.
const path = require("path");
const { fileURLToPath } = require("url");

module.exports = async function* (events) {
  const files = new Map();
  const groups = [];
  for await (const { type, data } of events) {
    if (type === "test:start") groups[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;

    const place = data.file ?? data.name;
    const name = place.startsWith("file:") ? fileURLToPath(place) : path.resolve(place);
    if (!files.has(name)) files.set(name, { name, assertionResults: [] });
    const file = files.get(name);
    const failed = type === "test:fail";
    const isFile = data.nesting === 0 && path.resolve(data.name) === name;
    if (isFile && failed) {
      file.status = "failed";
    } else if (data.details?.type !== "suite" || (failed && data.details.error?.failureType !== "subtestsFailed")) {
      const status = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
      file.assertionResults.push({ ancestorTitles: groups.slice(0, data.nesting), title: isFile ? "" : data.name, status });
    }
  }
  yield JSON.stringify({ testResults: [...files.values()] });
};
