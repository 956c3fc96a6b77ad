// From the action's inputs to the arguments of slurm-ci.

import { flag, input } from "./runner.mjs";

const SUBCOMMANDS = ["submit", "compare", "nightly"];
const OPTIONS = ["mode", "target", "name", "key", "artifact-name"];

/**
 * Splits at white space, with a shell's quotes and backslashes, and expands nothing.
 * @param {string} text
 */
function splitWords(text) {
  const piece = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|([^\s'"\\]+)|[^]/g;
  /** @type {string[]} */
  const words = [];
  let inWord = false;

  for (const [all, space, single, double, escaped, plain] of text.matchAll(piece)) {
    const part = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain;

    if (space === undefined && part === undefined) {
      throw new Error(`the input 'args' has a ${all} that nothing closes`);
    }
    if (space === undefined) {
      words.push((inWord ? words.pop() : "") + part);
    }
    inWord = space === undefined;
  }
  return words;
}

/** A value here would end up on the command line, so nothing of a bad input is repeated. */
function secretNames() {
  const names = input("secrets").split(/[\s,]+/).filter(Boolean);

  if (!names.every((name) => Object.hasOwn(process.env, name))) {
    throw new Error("the input 'secrets' takes only names of variables; set each in the step's 'env'");
  }
  return names;
}

/** @returns {string[]} */
export function commandLine() {
  const subcommand = input("subcommand") || "submit";
  const jobs = input("jobs").split(/\s+/).filter(Boolean);
  const command = input("command");
  const option = jobs.find((job) => job.startsWith("-"));

  if (!SUBCOMMANDS.includes(subcommand)) {
    throw new Error(`the input 'subcommand' must be submit, compare or nightly, not '${subcommand}'`);
  }
  if (command && (jobs.length || subcommand !== "submit")) {
    throw new Error("the input 'command' goes with neither 'jobs' nor 'subcommand'");
  }
  if (option) {
    throw new Error(`'${option}' in the input 'jobs' is no job's name; options belong in 'args'`);
  }
  return [
    subcommand,
    ...OPTIONS.filter(input).map((name) => `--${name}=${input(name)}`),
    ...(flag("detach", false) ? ["--detach"] : []),
    ...(input("send").match(/\S(.*\S)?/g) ?? []).map((pattern) => `--send=${pattern}`),
    ...secretNames().map((name) => `--secret=${name}`),
    ...splitWords(input("args")),
    ...jobs,
    ...(command ? ["--", "bash", "-e", "-o", "pipefail", "-c", command] : []),
  ];
}

/** What to upload, and the options of `artifacts upload`. */
export function uploadSettings() {
  const days = input("retention-days");

  if (days && !/^[1-9][0-9]*$/.test(days)) {
    throw new Error(`the input 'retention-days' must be a number from 1 up, not '${days}'`);
  }
  return {
    logs: flag("upload", true),
    report: flag("upload-report", false),
    options: days ? [`--retention=${days}d`] : [],
  };
}
