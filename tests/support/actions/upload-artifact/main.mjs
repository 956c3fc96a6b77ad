import { appendFileSync } from "node:fs";
import { dirname } from "node:path";

const { env } = process;
const { default: client } = await import(`${env.LAB_TOOLKIT}/lib/artifact.js`);
const { id } = await client.uploadArtifact(env.INPUT_NAME, [env.INPUT_PATH], dirname(env.INPUT_PATH), {
  skipArchive: env.INPUT_ARCHIVE === "false",
});
const run = `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`;

appendFileSync(env.GITHUB_OUTPUT, `artifact-url=${run}/artifacts/${id}\n`);
