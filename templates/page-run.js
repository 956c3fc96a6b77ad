// report.html, the page about one run.
'use strict';

const MANY_JOBS = 12;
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
      job: jobs.at(-1), name: text(name), step: text(step), status: text(status), seconds,
      message: text(message), place: text(file) + (text(file) && known(line) ? `:${line}` : ''),
      output: text(output).replace(/\p{Cc}\[[0-9;]*[A-Za-z]/gu, ''),
    });
  },
  gpu: (points) => jobs.at(-1).samples.push(points),
  log: (log) => (jobs.at(-1).log = log),
  trend: (trend) => trends.push(trend),
  ...Object.fromEntries(['sides', 'metrics', 'variants', 'notes', 'facts'].map(keepSheet)),
});

// In a comparison, the side "before" is expected to fail, and is no part of the totals.
const counted = jobs.filter((job) => job.side !== 'before');
const nameOf = (job) => jobs.length > 1 && job.name;
const valuesOf = (some, pick) => some.map(pick).filter(known);
const testTotal = (key) => sum(valuesOf(counted, (job) => job.tests[key]));
const worstFirst = (some) => [...some].sort((a, b) => RANKS.indexOf(lookOf(a)) - RANKS.indexOf(lookOf(b)));

function sheetTable({ columns, rows, footer }) {
  return [
    table(columns.map(({ name, right }) => (right ? '>' : '') + (name ?? '')), rows, (row) => row.cells),
    footer && el('p.aside', footer),
  ];
}

function testsFigure() {
  const [total, failed, skipped] = ['total', 'failed', 'skipped'].map(testTotal);
  const passed = total - failed - skipped;
  const counts = [[failed, 'failed'], [passed, 'passed'], [skipped, 'skipped']]
    .filter(([amount]) => amount).map(([amount, word]) => `${whole(amount)} ${word}`);
  return counted.some((job) => known(job.tests.total)) &&
    ['Tests', counts[0] ?? 'none ran', counts.slice(1).join(', ')];
}

function overview() {
  const longest = (name, pick) => {
    const values = valuesOf(jobs, pick);
    return values.length && [name, duration(most(values)), values.length > 1 && 'the longest job’s'];
  };
  const use = valuesOf(jobs, (job) => job.gpu.peak_utilization);
  const memory = valuesOf(jobs, (job) => job.gpu.peak_memory_mib);
  return header(lookOf(run), heading.title,
    [el('p', heading.reason, run.exit_code > 0 && [' ', el('small', `(exit\u00a0status\u00a0${run.exit_code})`)]),
      heading.caveat && el('p.toned', heading.caveat)],
    [
      testsFigure(),
      longest('Queue time', (job) => job.queue_seconds),
      longest('Run time', (job) => job.run_seconds),
      jobs.length && ['GPU-hours', gpuHours(run.gpu_seconds ?? 0), jobs.length === 1 && jobs[0].gpus > 0 && count(jobs[0].gpus, 'GPU')],
      use.length && ['GPU peak', `${Math.round(most(use))}%`, memory.length > 0 && `${whole(Math.round(most(memory)))} MiB of memory`],
    ]);
}

/** A step without a verdict was cut short by whatever ended its job. */
const stepTone = (job, step) => lookOf(step.verdict ? { verdict: step.verdict } : job).tone;

/** [{from, length, tone, label}], in seconds after the run was created. */
function spansOf(job) {
  const spans = [];
  let clock = 0;
  for (const attempt of job.attempts) {
    const last = attempt === job.attempts.at(-1);
    const [from, queued, ran] = [attempt.submitted ?? clock, attempt.queue_seconds ?? 0, attempt.run_seconds ?? 0];
    const start = from + queued;
    const steps = last ? job.steps.filter((step) => known(step.started)) : [];
    const tone = lookOf(last ? job : attempt).tone;
    if (queued) spans.push({ from, length: queued, tone: 'queued', label: 'queued' });
    if (steps.length) spans.push({ from: start, length: ran, tone: 'quiet.idle', label: '' });
    else if (ran) spans.push({ from: start, length: ran, tone, label: lookOf(last ? job : attempt).word });
    for (const step of steps) {
      const length = step.seconds ?? Math.max(ran - step.started, 0);
      spans.push({ from: start + step.started, length, tone: stepTone(job, step), label: step.name });
    }
    clock = start + ran;
  }
  return spans;
}

function track(spans, end, labelled) {
  return el('div.track', spans.map(({ from, length, tone, label }) => el(`i.${tone}`,
    { style: `left:${percent(from / end)};width:${percent(length / end)}`, title: joined(label, duration(length)) },
    labelled && el('span', label))));
}

function logOf(job) {
  const text = el('pre', { tabindex: 0 }, job.log.text);
  requestAnimationFrame(() => (text.scrollTop = text.scrollHeight));
  return [el('p.aside', job.log.step ? `The end of the log of step ‘${job.log.step}’` : 'The end of Slurm’s log'), text];
}

function stepsTable(job) {
  const end = most(job.steps.map((step) => (step.started ?? 0) + (step.seconds ?? 0))) || 1;
  const outcome = (step) => step.reason ?? (step.verdict ? '' : known(step.started) ? 'cut short' : 'did not run');
  return table(['step', '>code', '>time', '', ''], job.steps, (step) => [
    step.name,
    { text: String(step.exit_code ?? '–'), tone: step.verdict ? stepTone(job, step) : 'quiet' },
    duration(step.seconds),
    known(step.seconds) && track([{ from: step.started ?? 0, length: step.seconds, tone: stepTone(job, step) }], end),
    outcome(step),
  ]);
}

function jobDetails(job) {
  const look = lookOf(job);
  const { id, state, partition, nodes } = job.slurm;
  return [
    jobs.length > 1 && el('p', el(`span.toned.${look.tone}`, look.word), ` ${job.reason ?? ''}`,
      job.allow_failure && look.tone === 'bad' && el('small', ' · allow-failure permits this')),
    id && el('p.aside', joined(`Slurm job ${id}`, state, partition, nodes, job.gpu.model,
      known(job.queue_seconds) && `queued for ${duration(job.queue_seconds)}`)),
    job.attempts.slice(0, -1).map((attempt, i) => el('p.aside',
      el('span.toned.fault', `Attempt ${i + 1}`), ` ${joined(attempt.reason, attempt.nodes, attempt.slurm_id && `Slurm job ${attempt.slurm_id}`)}`)),
    job.steps.some((step) => known(step.started)) && stepsTable(job),
    jobs.length > 1 && job.log && logOf(job),
  ];
}

function timelineSection() {
  const spans = new Map(jobs.map((job) => [job, spansOf(job)]));
  const end = Math.max(most([...spans.values()].flat().map((span) => span.from + span.length)), 0.01);
  const many = jobs.length > MANY_JOBS;
  const order = many ? worstFirst(jobs) : jobs;
  let opened = jobs.length === 1 ? jobs[0] : null;
  const lanes = pager(order, MANY_JOBS, (job) => entry('.lane',
    [sign(lookOf(job)), el('span.name', job.name), track(spans.get(job), end, true), el('small.took', duration(job.run_seconds))],
    () => jobDetails(job), job === opened));
  const cell = (job) => el(`button.${lookOf(job).tone}`, {
    title: `${job.name}: ${lookOf(job).word}`,
    tabindex: -1,
    click: () => {
      opened = job;
      lanes.show([job, ...order.filter((other) => other !== job)]);
    },
  });
  return section('Timeline',
    [jobs.length > 1 && el('small', tally(jobs)),
      many && searchBox(lanes, order, (job) => joined(job.name, lookOf(job).word, job.reason, job.slurm.nodes), 'a job')],
    many && el('div.mosaic', jobs.map(cell)),
    el('div', el('div.ruler', tickLabels(timeAxis(end, { parts: 6 }), 'left')), lanes));
}

function failuresSection() {
  const failed = tests.filter((test) => test.status === 'failed' && test.job.side !== 'before');
  const missing = testTotal('failed') - failed.length;
  const list = pager(failed, 10, (test, i) => entry('',
    [sign(LOOKS.failed), el('span.name', test.name, nameOf(test.job) && el('small', ` ${test.job.name}`)), el('small', duration(test.seconds))],
    () => [
      el('p.aside', joined(test.step && `step ‘${test.step}’`, test.place)),
      test.message && !test.output.includes(test.message) && el('pre.wrap', test.message),
      test.output && el('pre', { tabindex: 0 }, test.output),
    ], i < 2));
  return testTotal('failed') > 0 && section('Failed tests',
    failed.length > 10 && searchBox(list, failed, (test) => `${test.job.name} ${test.name} ${test.message}`, 'a failure'),
    failed.length > 0 && list,
    missing > 0 && el('p.aside', `${whole(missing)} more are in the archive’s files.`));
}

function logSection() {
  const job = worstFirst(counted).find((one) => one.log);
  return job && section('Log', el('small', nameOf(job)), logOf(job));
}

function gpuCharts(job) {
  const end = Math.max(job.run_seconds ?? 0, most(job.samples.flat().map(([time]) => time)));
  const draw = (column, title, tone, unit, top) => {
    const steps = job.samples.map((step) => step.filter((sample) => known(sample[column])).map((sample) =>
      ({ x: sample[0], y: sample[column], says: `${whole(Math.round(sample[column]))}${unit} at ${duration(sample[0])}` })))
      .filter((points) => points.length);
    const peak = most(steps.flat().map((point) => point.y));
    return steps.length > 0 && chart({
      title: joined(nameOf(job), title),
      value: `${whole(Math.round(peak))}${unit}`,
      remark: joined('the busiest GPU', job.gpu.model),
      x: timeAxis(end),
      y: axis(0, top ?? peak, { widen: true, parts: top ? 2 : 4 }),
      layers: steps.flatMap((points) => [
        { kind: 'area', tone, points: [{ x: points[0].x, y: 0 }, ...points, { x: points.at(-1).x, y: 0 }] },
        { kind: points.length > 1 ? 'curve' : 'dots', tone, points },
      ]),
    });
  };
  return el('div.grid', draw(1, 'Utilization', 'plain', '%', 100), draw(2, 'Memory', 'second', ' MiB'));
}

function gpuSection() {
  const sampled = jobs.filter((job) => job.samples.length);
  const all = jobs.filter((job) => known(job.gpu.peak_utilization)).length;
  return sampled.length > 0 && section('GPU use',
    all > sampled.length && el('small', `of ${sampled.length} of ${count(all, 'job')}`),
    pager(sampled, 2, gpuCharts, el('div.stack')));
}

function speedUpChart(points) {
  const fewest = points[0].gpus;
  const widest = most(points.map((point) => point.gpus));
  const measured = [...points].sort((a, b) => a.gpus - b.gpus).map((point) => ({
    x: point.gpus,
    y: point.speed_up,
    says: `${point.variant}: ${number(point.speed_up)}× on ${count(point.gpus, 'GPU')}, ${Math.round(point.efficiency * 100)}% efficient`,
  }));
  const ideal = [measured[0].x, widest].map((x) => ({ x, y: x / fewest }));
  return chart({
    title: 'Speed-up',
    remark: 'against the number of GPUs; ideal is dashed',
    x: { ...axis(0, widest), ticks: [...new Set(measured.map((point) => point.x))] },
    y: axis(0, most([...measured, ...ideal].map((point) => point.y)), { widen: true, label: (y) => `${number(y)}×` }),
    layers: [{ kind: 'guide', tone: 'quiet', points: ideal }, { kind: 'curve', tone: 'plain', points: measured },
      { kind: 'dots', tone: 'plain', points: measured }],
  });
}

function ratioChart(points) {
  const columns = points.map((point, x) => ({ x, y: point.ratio, says: `${point.variant}: ${number(point.ratio)}×` }));
  const heights = [0, ...columns.map((point) => point.y)];
  return chart({
    title: 'Ratio',
    remark: 'to the first variant',
    x: axis(-0.5, points.length - 0.5, { label: (i) => points[i].variant.slice(0, 12), step: Math.ceil, parts: 5 }),
    y: axis(least(heights), most(heights), { widen: true, label: (y) => `${number(y)}×` }),
    layers: [{ kind: 'columns', tone: 'plain', width: 0.5, points: columns }],
  });
}

function variantsSection(sheet, i) {
  const having = (key) => studies[i].points.filter((point) => known(point[key]));
  const plot = having('efficiency').length > 1 ? speedUpChart(having('efficiency'))
    : having('ratio').length > 1 && ratioChart(having('ratio'));
  return section(sheet.title, null, el('div.grid', plot, el('div', sheetTable(sheet))));
}

function metricsSection(sheet) {
  const told = trends.filter((trend) => trend.points.length > 1);
  return section('Metrics', !told.length && el('small', 'no earlier run has these'), sheetTable(sheet),
    told.length > 0 && trendGrid(told, (trend) => joined(trend.latest.name, jobs.length > 1 && trend.job)));
}

function testsSection() {
  const slowest = [...tests].sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));
  const missing = sum(valuesOf(jobs, (job) => job.tests.total)) - tests.length;
  const tones = new Map([['passed', 'good'], ['failed', 'bad']]);
  const list = table(['test', jobs.length > 1 ? 'job' : 'step', 'outcome', '>time'], slowest, (test) =>
    [test.name, nameOf(test.job) || test.step, { text: test.status, tone: tones.get(test.status) ?? 'quiet' }, duration(test.seconds)], 5);
  return tests.length > 0 && section('All tests',
    [el('small', `${whole(tests.length)}, slowest first`),
      tests.length > 5 && searchBox(list, slowest, (test) => `${test.job.name} ${test.name} ${test.status}`, 'a test')],
    list, missing > 0 && el('p.aside', `${whole(missing)} more are in the archive’s files.`));
}

function againSection() {
  const command = el('pre.wrap', run.command);
  const click = async ({ target }) => {
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(run.command).then(() => (target.textContent = 'Copied'), () => {});
  };
  return run.command && section('Run it again', el('button', { click }, 'Copy'), command,
    run.commit && el('p.aside', `In a checkout of ${run.commit}`));
}

const plainSection = (sheet) => section(sheet.title, null, sheetTable(sheet));
const factsSection = ({ rows }) => section('Details', null,
  el('dl.facts', rows.map(({ cells }) => [el('dt', cells[0].text), el('dd', cells[1].text)])));

showPage(
  masthead(run.name, run.repository, run.pull_request ? `#${run.pull_request}` : run.branch,
    shortCommit(run.commit), timeText(run.created)),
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
  sheets.facts.map(factsSection));
