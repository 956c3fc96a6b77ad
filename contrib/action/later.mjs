// What the workflow's later steps may do. The runner tells an action nothing of them.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import { input } from "./runner.mjs";

/**
 * The texts of the workflows and local actions of the checkout that has this folder.
 * @param {string} folder
 * @returns {string[]}
 */
function workflowTexts(folder) {
  const own = join(folder, ".github");

  if (!existsSync(own)) {
    return [process.cwd(), "/"].includes(folder) ? [] : workflowTexts(dirname(folder));
  }
  return readdirSync(own, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.ya?ml$/.test(entry.name))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
}

/**
 * Whether one may upload under our artifact's name. It would fail where we had been first, while we
 * can take another name.
 */
export function mayTakeOurName() {
  const signs = [/contrib\/action/, /upload-artifact/, /artifact[-_]name/];

  try {
    return workflowTexts(resolve(input("working-directory"))).some((text) =>
      signs.every((sign) => sign.test(text)),
    );
  } catch {
    return true;
  }
}
