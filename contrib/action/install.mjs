// Which slurm-ci to run: the input's, the one on PATH, or one that install.sh provides.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, URL } from "node:url";

import { input } from "./runner.mjs";

const SCRIPT = fileURLToPath(new URL("install.sh", import.meta.url));
// Later steps of the job find it here, unless they use another version of the action.
const FOLDER = join(
  process.env.RUNNER_TEMP || tmpdir(),
  `slurm-ci-program-${createHash("sha256").update(SCRIPT).digest("hex").slice(0, 16)}`,
);
const INSTALLED = join(FOLDER, "bin", "slurm-ci");

export function programPath() {
  const named = input("program") || "slurm-ci";
  return named === "slurm-ci" && existsSync(INSTALLED) ? INSTALLED : named;
}

/** @param {NodeJS.ProcessEnv} env */
export function provideProgram(env) {
  const onPath = (env.PATH ?? "").split(delimiter).some((bin) => existsSync(join(bin, "slurm-ci")));

  if (onPath || programPath() !== "slurm-ci") {
    return;
  }
  if (spawnSync("bash", [SCRIPT, FOLDER], { env, stdio: ["ignore", 1, 1] }).status !== 0) {
    throw new Error("slurm-ci is not on PATH, and installing it failed; the step's log says why");
  }
}
