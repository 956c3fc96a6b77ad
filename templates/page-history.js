// The page of `slurm-ci report`.

let past;
readRecords({ history: (value) => (past = value) });

const { runs, usage } = past;
// Runs of older releases do not name their server, so they take that of their repository's others.
const servers = new Map(
  runs.filter((run) => run.server).map((run) => [run.repository, run.server]),
);
for (const run of runs) run.server ??= servers.get(run.repository);
const runById = new Map(runs.map((run) => [run.run, run]));
const rowsAddress = (words) => `#${new URLSearchParams({ runs: words })}`;
/** Of a run, or whatever names one: its logs, else its commit, else its row in this page. */
function addressOf({ run: id }) {
  const run = runById.get(id);
  return (run && (logsUrl(run) || commitUrl(run))) || rowsAddress(id);
}
const dayOf = (time) => Math.floor(time / DAY);
const runDay = (run) => dayOf(runTime(run.run));
const today = Math.max(dayOf(Date.parse(past.until) / 1000), most(runs.map(runDay)));
const firstDay = Math.min(today - 6, least(runs.map(runDay)));
const days = [...groupBy(runs, runDay)].reverse();
const dayAddress = (time) => rowsAddress(new Date(time * 1000).toISOString().slice(0, 10));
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

function overview(series) {
  const waits = queueTimes(runs);
  const having = (verdict) => runs.filter((run) => run.verdict === verdict).length;
  const span = `${timeText(past.since)} to ${timeText(past.until)}`;
  const name = past.repository ?? (several ? null : runs[0]?.repository);
  return header(
    { tone: 'plain' },
    name ? `History of ${name}` : 'History',
    [
      el(
        'p',
        runs.length
          ? `${count(runs.length, 'run')}: ${tally(runs)}`
          : 'No run has finished in this time.',
      ),
      el('p.aside', span),
      series
        .filter(({ red }) => red?.length)
        .map(({ title, red }) =>
          el('p.toned.bad', `The nights of ${title} are red since `, nightLink(red.at(-1))),
        ),
    ],
    runs.length > 0 &&
      figures([
        ['Passed', `${Math.floor((having('passed') / runs.length) * 100)}%`, 'of all runs'],
        ['Cluster faults', whole(having('infrastructure')), 'not the code’s'],
        waits.length && [
          'Queue time',
          duration(median(waits)),
          `median; at most ${duration(most(waits))}`,
        ],
        ['GPU-hours', gpuHours(usage.gpu_seconds)],
        ['Flaky tests', whole(flaky.length)],
      ]),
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
      trendGrid(past.trends, titleOf, addressOf),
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
      leads: dayAddress(x),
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
    return { x: day * DAY, y: seconds / 3600, says, leads: dayAddress(day * DAY) };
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
        part.pull_request
          ? link(
              pullUrl({ ...part, server: servers.get(part.repository) }),
              `pull request #${part.pull_request}`,
            )
          : 'outside pull requests',
        whole(part.runs),
        gpuHours(part.gpu_seconds),
        share(part),
      ],
      8,
    ),
  );
}

const runLink = (id) => link(addressOf({ run: id }), id);

function flakySection() {
  const seen = (test) => [
    el(
      'p.aside',
      ['On ', commitLink({ ...test, server: servers.get(test.repository) })],
      ` it failed ${test.failures} of ${test.failures + test.passes} times: `,
      ['failed in ', runLink(test.failed_run), ', passed in ', runLink(test.passed_run), '.'],
    ),
    test.message && el('pre', test.message),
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

function runCells(run) {
  const source = present([
    several && run.repository,
    run.pull_request ? link(pullUrl(run), `#${run.pull_request}`) : run.branch,
    run.commit && commitLink(run),
  ]);
  return [
    el(
      'span',
      link(logsUrl(run) || commitUrl(run), run.run),
      el(
        'small.reason',
        joined(run.trigger, run.name),
        run.rerun_of && ` · rerun of ${run.rerun_of}`,
      ),
    ),
    { text: lookOf(run).word, tone: lookOf(run).tone },
    source.length > 0 &&
      el(
        'span',
        source.map((part, i) => [i > 0 && ' · ', part]),
      ),
    duration(run.queue_seconds),
    duration(run.run_seconds),
    run.verdict !== 'passed' && el('span', run.reason, run.cause && el('code.reason', run.cause)),
  ];
}

/** The address #runs=WORDS searches it. */
function runsSection() {
  const list = table(['run', 'verdict', 'source', '>queued', '>ran', 'reason'], runs, runCells, 10);
  const textOf = (run) =>
    joined(
      run.run,
      run.run.replace(/^(....)(..)(..).*/, '$1-$2-$3'),
      lookOf(run).word,
      run.trigger,
      run.name,
      run.repository,
      run.pull_request ? `#${run.pull_request}` : run.branch,
      run.commit,
      run.reason,
      run.cause,
    );
  const search = searchBox(list, runs, textOf, 'a run');
  const node = section('Runs', search, list);
  function follow() {
    const words = new URLSearchParams(location.hash.slice(1)).get('runs');
    if (!words) return;
    search.value = words;
    search.dispatchEvent(new Event('input'));
    fill(node, { tabindex: -1 }, []).focus();
    location.replace('#history'); // so that the same link works again
  }
  addEventListener('hashchange', follow);
  addEventListener('load', follow);
  return node;
}

const allSeries = nightlySeries();
showPage(
  masthead(),
  overview(allSeries),
  runs.length > 0 && [
    nightsSection(allSeries),
    trendsSection(),
    clusterSection(),
    flakySection(),
    runsSection(),
  ],
);
