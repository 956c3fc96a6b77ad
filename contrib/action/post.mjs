// When the workflow's job ends, however it ends: frees the cluster, and reports and uploads what the
// step has not. Trouble here is a warning, as it says nothing about the code under test.

import { randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";

import { commandLine } from "./arguments.mjs";
import { slurmCi } from "./program.mjs";
import { annotate, parseOutputs } from "./runner.mjs";
import { useSsh } from "./ssh.mjs";
import { upload } from "./upload.mjs";

/** @param {string} run */
async function cancel(run) {
  const resume = randomUUID();

  // What it prints may quote the job.
  console.log(`::stop-commands::${resume}`);
  const { status } = await slurmCi(["cancel", run], { env: { GITHUB_ACTIONS: undefined } }).finally(
    () => console.log(`\n::${resume}::`),
  );
  if (status !== 0) {
    annotate("warning", `run ${run} may still hold the cluster: try 'slurm-ci cancel ${run}' there`);
  }
}

/**
 * The workflow's token ends with its job, so this is the last chance to report with it.
 * @param {string} run
 */
async function report(run) {
  const { status } = await slurmCi(["wait", "--report-only", run]);

  if (status !== 0) {
    annotate("warning", `the commit may lack the verdict of run ${run}: run this job again`);
  }
}

/** @param {string} path The file with the outputs of the main step. */
async function post(path) {
  useSsh();

  const outputs = parseOutputs(readFileSync(path, "utf8"));
  const runs = outputs.filter(([name]) => name === "run").map(([, value]) => value);
  const last = runs.at(-1);
  const detached = commandLine().includes("--detach");

  rmSync(dirname(path), { recursive: true });
  for (const run of new Set(runs)) {
    if (!detached && !new Map(outputs).get("verdict")) {
      await cancel(run);
    }
  }
  for (const run of new Set(runs)) {
    await report(run);
  }
  if (last && !detached && !process.env.STATE_uploaded) {
    await upload(last);
  }
}

if (process.env.STATE_outputs) {
  await post(process.env.STATE_outputs).catch((error) => annotate("warning", error));
}
