// The inputs for a cluster that is reached over ssh.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { append, input } from "./runner.mjs";

/** @param {string} word */
function shellQuoted(word) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Writes an input to a file, and returns the option of ssh that names it.
 * @param {string} option
 * @param {string} folder
 * @param {string} name
 */
function fileOption(option, folder, name) {
  const path = join(folder, name);

  // OpenSSH reads no key with carriage returns, or without its last newline.
  writeFileSync(path, `${input(name).replaceAll("\r", "")}\n`, { mode: 0o600 });
  return `${option}="${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

/** The post step uses the same folder, and so removes what a killed step has left. */
function privateFolder() {
  const folder =
    process.env.STATE_ssh || mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), "slurm-ci-ssh-"));

  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  append("GITHUB_STATE", `ssh=${folder}\n`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function checkSshInputs() {
  const stray = ["ssh-key", "ssh-known-hosts", "send"].find(input);

  if (stray && !input("ssh") && !process.env.SLURM_CI_SSH) {
    throw new Error(`the input '${stray}' needs the input 'ssh', which is empty`);
  }
  if (input("ssh") && input("subcommand") === "nightly") {
    throw new Error("'nightly' does not work over ssh; run it from cron on the cluster");
  }
  if (input("ssh-key") && !input("ssh-key").includes("PRIVATE KEY-----")) {
    throw new Error("the input 'ssh-key' must be the text of a private key, not its name or .pub");
  }
}

/** From now on slurm-ci goes over ssh, if the inputs say so. The key's file ends with this step. */
export function useSsh() {
  const key = input("ssh-key");
  const hosts = input("ssh-known-hosts");

  if (input("ssh")) {
    process.env.SLURM_CI_SSH = input("ssh");
  }
  if (!key && !hosts) {
    return;
  }
  const folder = privateFolder();
  const options = [];

  if (key) {
    options.push(fileOption("IdentityFile", folder, "ssh-key"), "IdentitiesOnly=yes");
  }
  if (hosts) {
    options.push(fileOption("UserKnownHostsFile", folder, "ssh-known-hosts"));
    options.push("GlobalKnownHostsFile=/dev/null");
  }
  process.env.SLURM_CI_SSH_COMMAND = [
    process.env.SLURM_CI_SSH_COMMAND || "ssh",
    ...options.map((option) => `-o ${shellQuoted(option)}`),
  ].join(" ");
}
