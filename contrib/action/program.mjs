// Running slurm-ci.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";

import { programPath } from "./install.mjs";
import { input } from "./runner.mjs";

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** @param {NodeJS.ProcessEnv} changes */
export function environment(changes) {
  const kept = Object.entries(process.env).filter(([name]) => !/^(INPUT|STATE)_/.test(name));
  const token = input("token");

  return { ...Object.fromEntries(kept), ...(token ? { GITHUB_TOKEN: token } : {}), ...changes };
}

/**
 * Runs slurm-ci to its end. The runner signals this process alone, so signals are passed on.
 * @param {string[]} args
 * @param {{env?: NodeJS.ProcessEnv, capture?: boolean}} [options] An undefined variable is unset.
 * @returns {Promise<{status: number, output: string, signalled: boolean}>} The status is 128+N
 *   after signal N.
 */
export function slurmCi(args, { env = {}, capture = false } = {}) {
  const program = programPath();
  const cwd = input("working-directory") || ".";

  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd: existsSync(cwd) ? cwd : undefined, // by the post step it may be gone
      env: environment(env),
      // The runner would show standard error ahead of a long log that it has yet to read.
      stdio: capture ? ["ignore", "pipe", 1] : ["ignore", "inherit", "inherit"],
    });
    let output = "";
    let signalled = false;
    const forward = (/** @type {NodeJS.Signals} */ signal) => {
      signalled = true;
      child.kill(signal);
    };

    SIGNALS.forEach((signal) => process.on(signal, forward));
    child.stdout?.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("error", (error) => {
      const cure = "install it on the runner's host, and put it on PATH or in the input 'program'";

      reject(new Error(`cannot run '${program}' (${error.message}): ${cure}`));
    });
    child.on("close", (code, signal) => {
      SIGNALS.forEach((name) => process.off(name, forward));
      resolve({ status: signal ? 128 + constants.signals[signal] : (code ?? 1), output, signalled });
    });
  });
}
