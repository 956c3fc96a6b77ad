// The tests of page-run.js.

/** A job can write these records, so nothing in them is taken on trust. */
function readTest(job, { name, step, status, seconds, message, file, line, output, flaky }) {
  const text = (value) => (typeof value === 'string' ? value : '');
  return {
    job,
    name: text(name),
    step: text(step),
    status: flaky === true ? 'flaky' : text(status),
    seconds: known(seconds) ? seconds : null,
    message: text(message),
    file: text(file),
    line: known(line) ? line : null,
    output: text(output).replace(/\p{Cc}\[[0-9;]*[A-Za-z]/gu, ''),
  };
}

const testTotal = (key, some = counted) => sum(valuesOf(some, (job) => job.tests[key]));

function testAddress(test) {
  const log = stepLog(test.job, test.step);
  return log && logAddress(log, null, { test: test.name });
}

function testsFigure() {
  const [total, failed, skipped] = ['total', 'failed', 'skipped'].map((key) => testTotal(key));
  const counts = [
    [failed, 'failed'],
    [total - failed - skipped, 'passed'],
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

function testEntry(test, open) {
  const place = test.file + (test.file && test.line ? `:${test.line}` : '');
  const address = testAddress(test);
  return entry(
    '',
    [
      sign(LOOKS[test.status]),
      el('span.name', test.name, nameOf(test.job) && el('small', ` ${test.job.name}`)),
      el('small', duration(test.seconds)),
    ],
    () => [
      test.message && !test.output.includes(test.message) && el('pre', test.message),
      test.output && el('pre', { tabindex: 0 }, test.output),
      el(
        'p',
        address && [link(address, 'Find it in the log'), el('small', ' · ')],
        el('small', joined(test.step, place)),
      ),
    ],
    open,
  );
}

const missingTests = (amount) =>
  amount > 0 &&
  el(
    'p.aside',
    `${whole(amount)} more are in the archive`,
    run.rerun_of && ' of this run or an earlier one',
    '.',
  );

/** Of those that are 'failed' or 'flaky'. */
function troubledTestsSection(status, title, remark, total = 0) {
  const some = tests.filter((test) => test.status === status && test.job.side !== 'before');
  const list = pager(some, 10, (test, i) => testEntry(test, i < 2 && status === 'failed'));
  const textOf = (test) => `${test.job.name} ${test.name} ${test.message}`;
  return (
    some.length + total > 0 &&
    section(
      title,
      [
        remark && el('small', remark),
        some.length > 10 && searchBox(list, some, textOf, `a ${status} test`),
      ],
      some.length > 0 && list,
      missingTests(total - some.length),
    )
  );
}

function testsSection() {
  const slowest = [...tests].sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));
  const tones = new Map([
    ['passed', 'good'],
    ['failed', 'bad'],
    ['flaky', 'fault'],
  ]);
  const list = table(
    ['test', jobs.length > 1 ? 'job' : 'step', 'outcome', '>time'],
    slowest,
    (test) => [
      link(testAddress(test), test.name),
      nameOf(test.job) || test.step,
      { text: test.status, tone: tones.get(test.status) ?? 'quiet' },
      duration(test.seconds),
    ],
    5,
  );
  const textOf = (test) => `${test.job.name} ${test.name} ${test.status}`;
  return (
    tests.length > 0 &&
    section(
      'All tests',
      [
        el('small', `${whole(tests.length)}, slowest first`),
        tests.length > 5 && searchBox(list, slowest, textOf, 'a test'),
      ],
      list,
      missingTests(testTotal('total', jobs) - tests.length),
    )
  );
}
