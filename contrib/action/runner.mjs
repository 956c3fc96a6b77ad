// What the runner gives an action and takes from it.

import { Buffer } from "node:buffer";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

// Past this many bytes the runner drops a step's whole summary.
const SUMMARY_MAX = 1024 * 1024;

/** @param {string} name */
export function input(name) {
  return (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();
}

/**
 * @param {string} name
 * @param {boolean} fallback
 */
export function flag(name, fallback) {
  const text = input(name).toLowerCase() || String(fallback);

  if (text !== "true" && text !== "false") {
    throw new Error(`the input '${name}' must be true or false, not '${input(name)}'`);
  }
  return text === "true";
}

/**
 * @param {"GITHUB_OUTPUT" | "GITHUB_STATE"} variable
 * @param {string} text
 */
export function append(variable, text) {
  const path = process.env[variable];

  if (path) {
    appendFileSync(path, text);
  }
}

/**
 * Puts a paragraph at the top of the step's summary, if there is room.
 * @param {string} markdown
 */
export function headSummary(markdown) {
  const path = process.env.GITHUB_STEP_SUMMARY;
  const text = `${markdown}\n\n${path ? readFileSync(path, "utf8") : ""}`;

  if (path && Buffer.byteLength(text) <= SUMMARY_MAX) {
    writeFileSync(path, text);
  }
}

/**
 * Any text is safe here: it stays the message of this one command.
 * @param {"error" | "warning"} level
 * @param {unknown} cause
 */
export function annotate(level, cause) {
  const text = cause instanceof Error ? cause.message : String(cause);

  console.log(`::${level} title=slurm-ci::${text.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

/**
 * Reads the text of an output file, in order. An entry that was cut short is left out.
 * @param {string} text
 * @returns {[name: string, value: string][]}
 */
export function parseOutputs(text) {
  const entry = /([^=<\n]+)(?:=([^\n]*)|<<([^\n]+)\n(?:([^]*?)\n)??\3)\n/gy;

  return [...text.matchAll(entry)].map((match) => [match[1], match[2] ?? match[4] ?? ""]);
}
