// Cargo's runner for a wasm32-unknown-unknown test binary. That target has no arguments and no output: every test
// runs, and the first failure is a trap whose stack trace names the test.

import { readFileSync } from "node:fs";

Error.stackTraceLimit = 40;
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
process.exitCode = instance.exports.main(0, 0);
