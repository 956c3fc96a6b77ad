const { env } = process;
const { default: client } = await import(`${env.LAB_TOOLKIT}/lib/artifact.js`);
const { artifacts } = await client.listArtifacts({ latest: true });

for (const { id, name, digest } of artifacts) {
  // As in the real action, each gets a folder of its own only if there are several.
  const path = artifacts.length === 1 ? env.INPUT_PATH : `${env.INPUT_PATH}/${name}`;
  const { digestMismatch } = await client.downloadArtifact(id, { path, expectedHash: digest });

  if (digestMismatch) {
    throw new Error(`'${name}' has another digest`);
  }
}
