// Uploading a run's logs and its page. Trouble is a warning, as it says nothing about the code
// under test.

import { uploadSettings } from "./arguments.mjs";
import { slurmCi } from "./program.mjs";
import { annotate, append, headSummary } from "./runner.mjs";

/**
 * @param {string} run
 * @returns {Promise<boolean>} False if a signal cut it short. A repeat uploads what is missing.
 */
async function uploadAll(run) {
  const { logs, report, options } = uploadSettings();
  // The logs go last, for whatever takes a workflow run's newest artifact.
  const artifacts = [
    {
      wanted: report,
      flags: ["--report"],
      key: "report-url",
      title: "Report",
      failure: "report.html was not uploaded by itself; the archive of the logs has it",
    },
    {
      wanted: logs,
      flags: [],
      key: "artifact-url",
      title: `Logs of run ${run}`,
      failure: `the logs were not uploaded; 'slurm-ci logs ${run}' shows them on the cluster`,
    },
  ];
  const links = [];

  for (const { flags, key, title, failure } of artifacts.filter(({ wanted }) => wanted)) {
    const args = ["artifacts", "upload", "--json", ...flags, ...options, run];
    const { status, output, signalled } = await slurmCi(args, { capture: true });

    if (signalled) {
      return false;
    }
    if (status !== 0) {
      annotate("warning", failure);
      continue;
    }
    const url = encodeURI(JSON.parse(output).url ?? "");
    if (url) {
      append("GITHUB_OUTPUT", `${key}=${url}\n`);
      links.push(`[${title}](${url})`);
    }
  }
  if (links.length) {
    headSummary(links.join(" · "));
  }
  return true;
}

/**
 * @param {string} run
 * @returns {Promise<boolean>} Whether it ran to its end.
 */
export function upload(run) {
  return uploadAll(run).catch((error) => {
    annotate("warning", error);
    return false;
  });
}
