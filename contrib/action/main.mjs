// The step itself: runs slurm-ci, uploads its logs and ends with its status.

import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { commandLine, uploadSettings } from "./arguments.mjs";
import { provideProgram } from "./install.mjs";
import { mayTakeOurName } from "./later.mjs";
import { environment, slurmCi } from "./program.mjs";
import { annotate, append, input, parseOutputs } from "./runner.mjs";
import { checkSshInputs, useSsh } from "./ssh.mjs";
import { upload } from "./upload.mjs";

const USAGE_STATUS = 64;

async function main() {
  const args = commandLine();
  const folder = input("working-directory");
  // A bad input fails now, and not after hours on the cluster.
  const { report } = uploadSettings();
  const uploadsNow = !args.includes("--detach") && (report || !mayTakeOurName());

  if (folder && !existsSync(folder)) {
    throw new Error(`the input 'working-directory' names '${folder}', which does not exist`);
  }
  checkSshInputs();
  provideProgram(environment({ GITHUB_TOKEN: undefined, ACTIONS_RUNTIME_TOKEN: undefined }));

  // The post step finds the run in this file, even if this process is killed.
  const outputs = join(mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), "slurm-ci-")), "out");
  writeFileSync(outputs, "");
  append("GITHUB_STATE", `outputs=${outputs}\n`);
  useSsh();

  const env = { GITHUB_OUTPUT: outputs, ACTIONS_RUNTIME_TOKEN: undefined };
  const { status, signalled } = await slurmCi(args, { env });
  const text = readFileSync(outputs, "utf8");
  const { run, verdict } = Object.fromEntries(parseOutputs(text));

  append("GITHUB_OUTPUT", text);
  // Later steps see only this step's outputs. After a signal it has seconds left, though, and the
  // post step uploads.
  if (run && verdict && !signalled && uploadsNow && (await upload(run))) {
    append("GITHUB_STATE", "uploaded=true\n");
  }
  return status;
}

process.exitCode = await main().catch((error) => {
  annotate("error", error);
  return USAGE_STATUS;
});
