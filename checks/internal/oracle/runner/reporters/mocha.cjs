// A mocha reporter that writes one JSON line a result, and a last one when the run ends.
const fs = require("fs");
const path = require("path");

module.exports = function (runner) {
  const report = fs.openSync(path.join(__dirname, "results.json"), "w");
  const write = (event) => fs.writeSync(report, JSON.stringify(event) + "\n");
  const show = (value) => require("util").inspect(value, { depth: 6 });
  const result = (status) => (test, error) => {
    const event = { file: test.file || (test.parent && test.parent.file), titles: test.titlePath(), status };
    if (status === "fail") {
      event.output = String((error && error.stack) || error);
      if (error && error.showDiff) event.output += `\n\nactual: ${show(error.actual)}\nexpected: ${show(error.expected)}`;
      // A failed hook keeps the rest of its group from running.
      if (test.type === "hook") Object.assign(event, { titles: [], output: `${test.title}\n${event.output}` });
    }
    write(event);
  };
  runner.on("pass", result("pass"));
  runner.on("fail", result("fail"));
  runner.on("pending", result("skip"));
  runner.once("end", () => write({ end: true }));
};
