// The step itself: runs slurm-ci and ends with its status.

import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { commandLine, uploadOptions } from "./arguments.mjs";
import { slurmCi } from "./program.mjs";
import { annotate, append, input } from "./runner.mjs";

const USAGE_STATUS = 64;

async function main() {
  const args = commandLine();
  const folder = input("working-directory");

  uploadOptions(); // a bad input fails now, and not after hours on the cluster
  if (folder && !existsSync(folder)) {
    throw new Error(`the input 'working-directory' names '${folder}', which does not exist`);
  }

  // The post step finds the run in this file, even if this process is killed.
  const outputs = join(mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), "slurm-ci-")), "out");
  writeFileSync(outputs, "");
  append("GITHUB_STATE", `outputs=${outputs}\n`);

  const env = { GITHUB_OUTPUT: outputs, ACTIONS_RUNTIME_TOKEN: undefined };
  const { status } = await slurmCi(args, { env });
  append("GITHUB_OUTPUT", readFileSync(outputs, "utf8"));
  return status;
}

process.exitCode = await main().catch((error) => {
  annotate("error", error);
  return USAGE_STATUS;
});
