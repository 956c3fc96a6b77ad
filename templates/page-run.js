// report.html, the page about one run.

const jobs = [];
const tests = [];
const logs = [];
const trends = [];
const sheets = {};
const pieces = [];
const earlierRuns = new Map();
let run, heading, studies;

const keepSheet = (kind) => [kind, (sheet) => (sheets[kind] = sheet.tables)];
readRecords({
  run: (value) => (run = value),
  heading: (value) => (heading = value),
  earlier: (value) => earlierRuns.set(value.run, value),
  scaling: (value) => (studies = value.studies),
  job: (job) => jobs.push({ ...job, samples: [], logs: [] }),
  test: (test) => tests.push(readTest(jobs.at(-1), test)),
  gpu: (points) => jobs.at(-1).samples.push(...points),
  piece: (piece) => pieces.push(piece),
  log: (log) => {
    const job = jobs[log.job];
    // One `prepare` serves all the shards of a job.
    const owners = known(log.attempt)
      ? [job]
      : jobs.filter((one) => one.group === job.group && !one.carried_from);
    logs.push({ ...log, job, pieces: pieces.splice(0) });
    for (const owner of owners) owner.logs.push(logs.at(-1));
  },
  trend: (trend) => trends.push(trend),
  ...Object.fromEntries(['sides', 'metrics', 'variants', 'notes', 'facts'].map(keepSheet)),
});

// In a comparison, the side "before" is expected to fail, and is no part of the totals.
const counted = jobs.filter((job) => job.side !== 'before');
const ranHere = jobs.filter((job) => !job.carried_from);
const nameOf = (job) => jobs.length > 1 && job.name;
const earlierLink = (id) => link(logsUrl(earlierRuns.get(id) ?? {}), id);
const valuesOf = (some, pick) => some.map(pick).filter(known);
const worstFirst = (some) =>
  [...some].sort((a, b) => RANKS.indexOf(lookOf(a)) - RANKS.indexOf(lookOf(b)));

function sheetTable({ columns, rows, footer }, change = (cells) => cells) {
  return [
    table(
      columns.map(({ name, right }) => (right ? '>' : '') + (name ?? '')),
      rows,
      (row) => change(row.cells),
    ),
    footer && el('p.aside', footer),
  ];
}

function verdictLines() {
  const carried = jobs.length - ranHere.length;
  const flaky = jobs.filter((job) => job.flaky).length;
  return [
    el('p', heading.reason),
    heading.caveat && el('p.toned', heading.caveat),
    flaky > 0 && el('p.toned.fault', `Flaky: ${count(flaky, 'job')} passed only on a retry.`),
    run.rerun_of &&
      el(
        'p.aside',
        ['A rerun of ', earlierLink(run.rerun_of)],
        carried > 0 && `, with the results of ${count(carried, 'job')} carried over`,
      ),
  ];
}

function runFigures() {
  const longest = (name, pick) => {
    const values = valuesOf(ranHere, pick);
    return (
      values.length && [name, duration(most(values)), values.length > 1 && 'the longest job’s']
    );
  };
  const use = valuesOf(ranHere, (job) => job.gpu.peak_utilization);
  const memory = valuesOf(ranHere, (job) => job.gpu.peak_memory_mib);
  return figures([
    testsFigure(),
    longest('Queue time', (job) => job.queue_seconds),
    longest('Run time', (job) => job.run_seconds),
    jobs.length && [
      'GPU-hours',
      gpuHours(run.gpu_seconds ?? 0),
      jobs.length === 1 && jobs[0].gpus > 0 && count(jobs[0].gpus, 'GPU'),
    ],
    use.length && [
      'GPU peak',
      `${Math.round(most(use))}%`,
      memory.length > 0 && `${whole(Math.round(most(memory)))} MiB of memory`,
    ],
  ]);
}

const plainSection = (sheet) => section(sheet.title, null, sheetTable(sheet));
const factsSection = ({ rows }) =>
  section(
    'Details',
    null,
    el(
      'dl.facts',
      rows.map(({ cells }) => [el('dt', cells[0].text), el('dd', cells[1].text)]),
      known(run.exit_code) && [el('dt', 'exit status'), el('dd', run.exit_code)],
    ),
  );

// On a red page, nothing stands between the verdict and its cause.
const isRed = wentWrong(run);
showPage(
  masthead(
    run.name,
    run.repository && link(repositoryUrl(run), run.repository),
    run.pull_request ? link(pullUrl(run), `pull request #${run.pull_request}`) : run.branch,
    run.commit && link(commitUrl(run), `commit ${testedCommit(run)}`),
    workflowUrl(run) && link(workflowUrl(run), 'workflow run'),
    timeText(run.created),
  ),
  header(lookOf(run), heading.title, verdictLines(), !isRed && runFigures()),
  failuresSection(),
  sheets.sides && comparisonSections(),
  troubledTestsSection('failed', 'Failed tests', null, testTotal('failed')),
  flakySection(),
  troubledTestsSection('flaky', 'Flaky tests', 'failed, then passed on a retry'),
  isRed && [commandsSection(), jobs.length > 0 && el('div.card', runFigures())],
  sheets.variants.map(variantsSection),
  jobs.length > 0 && timelineSection(),
  logsSection(),
  gpuSection(),
  sheets.metrics?.map(metricsSection),
  testsSection(),
  sheets.notes.map(plainSection),
  !isRed && commandsSection(),
  sheets.facts.map(factsSection),
);
followLogAddress();
