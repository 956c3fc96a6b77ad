// report.html, the page about one run.

const jobs = [];
const tests = [];
const trends = [];
const sheets = {};
let run, heading, studies;

const keepSheet = (kind) => [kind, (sheet) => (sheets[kind] = sheet.tables)];
readRecords({
  run: (value) => (run = value),
  heading: (value) => (heading = value),
  scaling: (value) => (studies = value.studies),
  job: (job) => jobs.push({ ...job, samples: [] }),
  test: ({ name, step, status, seconds, message, file, line, output }) => {
    const text = (value) => (typeof value === 'string' ? value : '');
    tests.push({
      job: jobs.at(-1),
      name: text(name),
      step: text(step),
      status: text(status),
      seconds: known(seconds) ? seconds : null,
      message: text(message),
      place: text(file) + (text(file) && known(line) ? `:${line}` : ''),
      output: text(output).replace(/\p{Cc}\[[0-9;]*[A-Za-z]/gu, ''),
    });
  },
  gpu: (points) => jobs.at(-1).samples.push(...points),
  log: (log) => (jobs.at(-1).log = log),
  trend: (trend) => trends.push(trend),
  ...Object.fromEntries(['sides', 'metrics', 'variants', 'notes', 'facts'].map(keepSheet)),
});

// In a comparison, the side "before" is expected to fail, and is no part of the totals.
const counted = jobs.filter((job) => job.side !== 'before');
const nameOf = (job) => jobs.length > 1 && job.name;
const valuesOf = (some, pick) => some.map(pick).filter(known);
const testTotal = (key) => sum(valuesOf(counted, (job) => job.tests[key]));
const worstFirst = (some) =>
  [...some].sort((a, b) => RANKS.indexOf(lookOf(a)) - RANKS.indexOf(lookOf(b)));

function sheetTable({ columns, rows, footer }) {
  return [
    table(
      columns.map(({ name, right }) => (right ? '>' : '') + (name ?? '')),
      rows,
      (row) => row.cells,
    ),
    footer && el('p.aside', footer),
  ];
}

function testsFigure() {
  const [total, failed, skipped] = ['total', 'failed', 'skipped'].map(testTotal);
  const passed = total - failed - skipped;
  const counts = [
    [failed, 'failed'],
    [passed, 'passed'],
    [skipped, 'skipped'],
  ]
    .filter(([amount]) => amount)
    .map(([amount, word]) => `${whole(amount)} ${word}`);
  return (
    counted.some((job) => known(job.tests.total)) && [
      'Tests',
      counts[0] ?? 'none ran',
      counts.slice(1).join(', '),
    ]
  );
}

function overview() {
  const longest = (name, pick) => {
    const values = valuesOf(jobs, pick);
    return (
      values.length && [name, duration(most(values)), values.length > 1 && 'the longest job’s']
    );
  };
  const use = valuesOf(jobs, (job) => job.gpu.peak_utilization);
  const memory = valuesOf(jobs, (job) => job.gpu.peak_memory_mib);
  return header(
    lookOf(run),
    heading.title,
    [
      el(
        'p',
        heading.reason,
        run.exit_code > 0 && [' ', el('small', `(exit\u00a0status\u00a0${run.exit_code})`)],
      ),
      heading.caveat && el('p.toned', heading.caveat),
    ],
    [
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
    ],
  );
}

function failuresSection() {
  const failed = tests.filter((test) => test.status === 'failed' && test.job.side !== 'before');
  const missing = testTotal('failed') - failed.length;
  const list = pager(failed, 10, (test, i) =>
    entry(
      '',
      [
        sign(LOOKS.failed),
        el('span.name', test.name, nameOf(test.job) && el('small', ` ${test.job.name}`)),
        el('small', duration(test.seconds)),
      ],
      () => [
        el('p.aside', joined(test.step && `step ‘${test.step}’`, test.place)),
        test.message && !test.output.includes(test.message) && el('pre.wrap', test.message),
        test.output && el('pre', { tabindex: 0 }, test.output),
      ],
      i < 2,
    ),
  );
  return (
    testTotal('failed') > 0 &&
    section(
      'Failed tests',
      failed.length > 10 &&
        searchBox(
          list,
          failed,
          (test) => `${test.job.name} ${test.name} ${test.message}`,
          'a failure',
        ),
      failed.length > 0 && list,
      missing > 0 && el('p.aside', `${whole(missing)} more are in the archive’s files.`),
    )
  );
}

function logSection() {
  const job = worstFirst(counted).find((one) => one.log);
  return job && section('Log', el('small', nameOf(job)), logOf(job));
}

function testsSection() {
  const slowest = [...tests].sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));
  const missing = sum(valuesOf(jobs, (job) => job.tests.total)) - tests.length;
  const tones = new Map([
    ['passed', 'good'],
    ['failed', 'bad'],
  ]);
  const list = table(
    ['test', jobs.length > 1 ? 'job' : 'step', 'outcome', '>time'],
    slowest,
    (test) => [
      test.name,
      nameOf(test.job) || test.step,
      { text: test.status, tone: tones.get(test.status) ?? 'quiet' },
      duration(test.seconds),
    ],
    5,
  );
  return (
    tests.length > 0 &&
    section(
      'All tests',
      [
        el('small', `${whole(tests.length)}, slowest first`),
        tests.length > 5 &&
          searchBox(
            list,
            slowest,
            (test) => `${test.job.name} ${test.name} ${test.status}`,
            'a test',
          ),
      ],
      list,
      missing > 0 && el('p.aside', `${whole(missing)} more are in the archive’s files.`),
    )
  );
}

function againSection() {
  const command = el('pre.wrap', run.command);
  const click = async ({ target }) => {
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(run.command).then(
      () => (target.textContent = 'Copied'),
      () => {},
    );
  };
  return (
    run.command &&
    section(
      'Run it again',
      el('button', { click }, 'Copy'),
      command,
      run.commit && el('p.aside', `In a checkout of ${run.commit}`),
    )
  );
}

const plainSection = (sheet) => section(sheet.title, null, sheetTable(sheet));
const factsSection = ({ rows }) =>
  section(
    'Details',
    null,
    el(
      'dl.facts',
      rows.map(({ cells }) => [el('dt', cells[0].text), el('dd', cells[1].text)]),
    ),
  );

showPage(
  masthead(
    run.name,
    run.repository,
    run.pull_request ? `#${run.pull_request}` : run.branch,
    testedCommit(run),
    timeText(run.created),
  ),
  overview(),
  sheets.sides?.map(plainSection),
  jobs.length > 0 && timelineSection(),
  failuresSection(),
  logSection(),
  gpuSection(),
  sheets.variants.map(variantsSection),
  sheets.metrics?.map(metricsSection),
  testsSection(),
  sheets.notes.map(plainSection),
  againSection(),
  sheets.facts.map(factsSection),
);
