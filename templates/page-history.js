// The page of `slurm-ci report`.

const NIGHTS_MAX = 400;
let past;
readRecords({ history: (value) => (past = value) });

const { runs, usage } = past;
const dayOf = (time) => Math.floor(time / DAY);
const runDay = (run) => dayOf(runTime(run.run));
const today = Math.max(dayOf(Date.parse(past.until) / 1000), most(runs.map(runDay)));
const firstDay = Math.min(today - 6, least(runs.map(runDay)));
const days = [...groupBy(runs, runDay)].reverse();
const daysAxis = () =>
  axis((firstDay - 0.5) * DAY, (today + 0.5) * DAY, {
    label: dayText,
    step: (rough) => DAY * Math.ceil(rough / DAY),
    parts: 5,
  });
const several = new Set(runs.map((run) => run.repository)).size > 1;
const JOB_KEY = ['repository', 'folder', 'run_name', 'mode', 'target', 'gpu_model'];
const flaky = [
  ...groupBy(past.flaky_tests, (test) =>
    JSON.stringify([...JOB_KEY.map((key) => test[key]), test.sandbox, test.job, test.name]),
  ).values(),
].sort((a, b) => b.length - a.length);
const queueTimes = (some) => some.map((run) => run.queue_seconds).filter(known);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function overview() {
  const waits = queueTimes(runs);
  const having = (tone) => runs.filter((run) => lookOf(run).tone === tone).length;
  const span = `${timeText(past.since)} to ${timeText(past.until)}`;
  const name = past.repository ?? (several ? null : runs[0]?.repository);
  return header(
    { tone: 'plain' },
    name ? `History of ${name}` : 'History',
    el(
      'p',
      runs.length
        ? `${count(runs.length, 'run')}: ${tally(runs)}`
        : 'No run has finished in this time.',
      el('br'),
      el('small', span),
    ),
    runs.length
      ? [
          ['Passed', `${Math.floor((having('good') / runs.length) * 100)}%`, 'of all runs'],
          [
            'Cluster faults',
            whole(runs.filter((run) => run.verdict === 'infrastructure').length),
            'not the code’s',
          ],
          waits.length && [
            'Queue time',
            duration(median(waits)),
            `median; at most ${duration(most(waits))}`,
          ],
          ['GPU-hours', gpuHours(usage.gpu_seconds)],
          ['Flaky tests', whole(flaky.length)],
        ]
      : [],
  );
}

/** A tile for each run, and a gap for each day without one. */
function strip([title, nights]) {
  const told = el('p');
  const byDay = groupBy([...nights].reverse(), runDay);
  const tiles = [];
  function tell(night, tile) {
    for (const other of tiles) other.removeAttribute('aria-pressed');
    tile.setAttribute('aria-pressed', true);
    told.replaceChildren(
      el(`span.toned.${lookOf(night).tone}`, lookOf(night).word),
      ` ${night.reason ?? ''} `,
      el('small', joined(dayText(runTime(night.run)), shortCommit(night.commit), night.run)),
    );
  }
  const slots = [];
  for (let day = runDay(nights.at(-1)); day <= today; day++) {
    slots.push(...(byDay.get(day) ?? (day < today ? [day] : [])));
  }
  for (const night of slots.slice(-NIGHTS_MAX)) {
    if (known(night)) {
      tiles.push(el('span.none', { title: `${dayText(night * DAY)}: no run` }));
      continue;
    }
    const look = lookOf(night);
    const tile = el(
      `button.${look.tone}`,
      { title: `${dayText(runTime(night.run))}: ${look.word}`, click: () => tell(night, tile) },
      sign(look),
    );
    tiles.push(tile);
    if (night === nights[0]) tell(night, tile);
  }
  return el(
    'div.stack',
    el('div.bar', el('h3', title), el('small', tally(nights))),
    el('div.nights', tiles),
    told,
  );
}

function legend(...entries) {
  return el(
    'div.legend',
    entries.map(([tone, word]) => el('span', el(`i.${tone}`), word)),
  );
}

function nightsSection() {
  const branches = [...groupBy(usage.nights, (night) => joined(night.repository, night.branch))];
  return (
    branches.length > 0 &&
    section(
      'Nights',
      legend(
        ['good', 'passed'],
        ['bad', 'the code failed'],
        ['fault', 'cluster fault'],
        ['quiet', 'skipped or cancelled'],
      ),
      branches.map(strip),
    )
  );
}

function trendsSection() {
  const differ = (key) => new Set(past.trends.map((trend) => trend[key])).size > 1;
  const keys = ['repository', 'folder', 'branch', 'run_name', 'mode', 'target'].filter(differ);
  const titleOf = (trend) =>
    joined(
      trend.latest.name,
      trend.job,
      keys.map((key) => trend[key]),
    );
  return (
    past.trends.length > 0 &&
    section(
      'Metrics',
      past.trends_left_out > 0 && el('small', `${whole(past.trends_left_out)} more are left out`),
      trendGrid(past.trends, titleOf),
    )
  );
}

function queueChart() {
  const waited = days
    .map(([day, some]) => [day * DAY, queueTimes(some)])
    .filter(([, waits]) => waits.length);
  const series = (pick, word) =>
    waited.map(([x, waits]) => ({
      x,
      y: pick(waits),
      says: `${dayText(x)}: ${word} ${duration(pick(waits))}, of ${count(waits.length, 'run')}`,
    }));
  const [middle, longest] = [series(median, 'median'), series(most, 'longest')];
  return (
    waited.length > 0 &&
    chart({
      title: 'Queue time',
      remark: 'each day’s median, and its longest in grey',
      x: daysAxis(),
      y: timeAxis(most(longest.map((point) => point.y)), { widen: true }),
      layers: [
        { kind: 'dots', tone: 'quiet', points: longest },
        { kind: 'curve', tone: 'plain', points: middle },
        { kind: 'dots', tone: 'plain', points: middle },
      ],
    })
  );
}

function costChart() {
  const points = days.map(([day, some]) => {
    const seconds = sum(some.map((run) => run.gpu_seconds ?? 0));
    const says = `${dayText(day * DAY)}: ${gpuHours(seconds)} in ${count(some.length, 'run')}`;
    return { x: day * DAY, y: seconds / 3600, says };
  });
  return chart({
    title: 'GPU-hours',
    remark: 'of each day’s runs',
    x: daysAxis(),
    y: axis(0, most(points.map((point) => point.y)), { widen: true }),
    layers: [{ kind: 'columns', tone: 'second', width: DAY * 0.72, points }],
  });
}

function clusterSection() {
  const dearest = [...usage.spending].sort((a, b) => b.gpu_seconds - a.gpu_seconds);
  const share = (part) =>
    el(
      'div.track',
      el('i.second', {
        style: `width:${percent(part.gpu_seconds / (dearest[0].gpu_seconds || 1))}`,
      }),
    );
  return section(
    'The cluster',
    null,
    el('div.grid', queueChart(), costChart()),
    table(
      ['repository', 'for', '>runs', '>GPU-hours', ''],
      dearest,
      (part) => [
        part.repository ?? '(none)',
        part.pull_request ? `pull request #${part.pull_request}` : 'outside pull requests',
        whole(part.runs),
        gpuHours(part.gpu_seconds),
        share(part),
      ],
      8,
    ),
  );
}

function flakySection() {
  const seen = (test) => [
    el(
      'p.aside',
      `On ${shortCommit(test.commit)} it failed ${test.failures} of ${test.failures + test.passes} times: ` +
        `failed in ${test.failed_run}, passed in ${test.passed_run}.`,
    ),
    test.message && el('pre.wrap', test.message),
  ];
  const draw = (commits) => {
    const [{ name, repository, job, run_name, mode, target, gpu_model }] = commits;
    const where = joined(several && repository, job, run_name, mode, target, gpu_model);
    return entry(
      '',
      [
        el('span.name', name, el('small', ` ${where}`)),
        el('small', `on ${count(commits.length, 'commit')}`),
      ],
      () => commits.slice(0, 10).map(seen),
    );
  };
  return section(
    'Flaky tests',
    el('small', 'failed and passed in the same job on one commit'),
    flaky.length ? pager(flaky, 10, draw) : el('p.aside', 'None was seen.'),
  );
}

function runsSection() {
  const refOf = (run) => (run.pull_request ? `#${run.pull_request}` : run.branch);
  const list = table(
    ['run', 'verdict', 'source', '>queued', '>ran', 'reason'],
    runs,
    (run) => [
      run.run,
      { text: lookOf(run).word, tone: lookOf(run).tone },
      joined(several && run.repository, refOf(run), testedCommit(run)),
      duration(run.queue_seconds),
      duration(run.run_seconds),
      run.verdict !== 'passed' && run.reason,
    ],
    10,
  );
  const textOf = (run) =>
    joined(
      run.run,
      lookOf(run).word,
      run.trigger,
      run.repository,
      refOf(run),
      run.commit,
      run.reason,
    );
  return section('Runs', searchBox(list, runs, textOf, 'a run'), list);
}

showPage(
  masthead(),
  overview(),
  runs.length > 0 && [
    nightsSection(),
    trendsSection(),
    clusterSection(),
    flakySection(),
    runsSection(),
  ],
);
