// A node:test reporter that writes one JSON line a result, and a last one when the run ends.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { inspect } from "node:util";

const filtered = process.execArgv.some((arg) => arg.startsWith("--test-name-pattern"));
const line = (event) => JSON.stringify(event) + "\n";

function declaresTests(file) {
  const source = readFileSync(file, "utf8");
  return source.includes("node:test") && /^(await )?(test|it|describe|suite)\(/m.test(source);
}

function describe(error) {
  const cause = error?.cause ?? error;
  return typeof cause === "string" ? cause : inspect(cause, { depth: 4 });
}

export default async function* report(events) {
  const titles = [];
  const printed = new Map();
  const unfinished = new Map();
  const count = (file, n) => unfinished.set(file, (unfinished.get(file) ?? 0) + n);
  for await (const { type, data } of events) {
    const file = data?.file && resolve(data.file.replace(/^file:\/\//, ""));
    const isFile = Boolean(data?.name) && data.nesting === 0 && resolve(data.name) === file;
    if (type === "test:stderr" || type === "test:stdout") {
      printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-16384));
    } else if (type === "test:dequeue" && !isFile) {
      count(file, 1);
    } else if (type === "test:start") {
      titles.splice(data.nesting, titles.length, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      if (!isFile) count(file, -1);
      const error = data.details?.error;
      const status = data.skip || data.todo ? "skip" : type === "test:pass" ? "pass" : "fail";
      const event = { file, line: data.line, titles: [...titles.slice(0, data.nesting), data.name], status };
      if (status === "fail") event.output = `${describe(error)}\n${printed.get(file) ?? ""}`;
      if (isFile && status === "fail") {
        yield line({ ...event, titles: [], fault: unfinished.has(file) ? "unfinished" : "build" });
      } else if (isFile && declaresTests(file)) {
        if (!filtered) count(file, Infinity);
      } else if (isFile) {
        yield line({ ...event, titles: ["exit status"] });
      } else if (data.details?.type !== "suite") {
        yield line(event);
      } else if (status === "fail" && error?.failureType !== "subtestsFailed") {
        yield line({ ...event, titles: [] });
      }
    }
  }
  for (const [file, n] of unfinished) {
    const output = `The file's process ended before its tests did.\n${printed.get(file) ?? ""}`;
    if (n > 0) yield line({ file, titles: [], status: "fail", fault: "unfinished", output });
  }
  yield line({ end: true });
}
