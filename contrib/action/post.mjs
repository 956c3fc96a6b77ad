// When the workflow's job ends, however it ends: frees the cluster, and uploads the logs if the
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

/** @param {string} path The file with the outputs of the main step. */
async function post(path) {
  useSsh();

  const outputs = parseOutputs(readFileSync(path, "utf8"));
  const runs = outputs.filter(([name]) => name === "run").map(([, value]) => value);
  const last = runs.at(-1);

  rmSync(dirname(path), { recursive: true });
  if (!last || commandLine().includes("--detach")) {
    return;
  }
  if (!new Map(outputs).get("verdict")) {
    for (const run of new Set(runs)) {
      await cancel(run);
    }
  }
  if (!process.env.STATE_uploaded) {
    await upload(last);
  }
}

if (process.env.STATE_outputs) {
  await post(process.env.STATE_outputs).catch((error) => annotate("warning", error));
}
