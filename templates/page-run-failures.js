// What page-run.js opens on: what went wrong, why, and what to do next.

const wentWrong = (ending) => ['bad', 'fault'].includes(lookOf(ending).tone);
/** Those that went wrong themselves, with the ones that turn the run red first. */
const redJobs = () =>
  worstFirst(counted.filter((job) => wentWrong(job) && !job.blocked_by)).sort(
    (a, b) => a.allow_failure - b.allow_failure,
  );

const tag = (tone, word) => [' ', el(`span.tag.${tone}`, word)];

function jobTags(job) {
  return [
    job.flaky && tag('fault', 'flaky'),
    job.carried_from && tag('quiet', 'carried over'),
    job.allow_failure && wentWrong(job) && tag('quiet', 'may fail'),
  ];
}

const carriedNote = (job) =>
  job.carried_from &&
  el(
    'p.aside',
    ['It did not run again. This is its result in run ', earlierLink(job.carried_from)],
    ', which has its logs.',
  );

/** The cause in its log, or else the log's end. */
function evidence(cause, log) {
  const where = known(log?.cause_line) ? `at line ${whole(log.cause_line)}` : 'at its end';
  return [
    cause && el('p.why', cause),
    log && [
      excerpt(log),
      el(
        'p',
        link(logAddress(log, log.cause_line), `Open the log ${where}`),
        el('small', ` · ${joined(logName(log), count(log.lines, 'line'))}`),
      ),
    ],
  ];
}

function jobEvidence(job) {
  const silent = job.logs.some((log) => log.step) && !redLog(job);
  return [
    evidence(job.cause?.text, redLog(job)),
    silent && el('p.aside', 'The step wrote nothing to its log.'),
    carriedNote(job),
  ];
}

function jobList(some) {
  const names = some.slice(0, 50).map((job, i) => [i > 0 && ', ', logLink(mainLog(job), job.name)]);
  return [names, some.length > 50 && ` and ${whole(some.length - 50)} more`];
}

/** Jobs that went wrong in the same way are told once. */
function failureEntry([job, ...alike], position) {
  const blocked = jobs.filter((other) => other.blocked_by === job.name);
  return entry(
    '',
    [
      sign(lookOf(job)),
      el(
        'span.name',
        job.name,
        alike.length > 0 && ` and ${count(alike.length, 'other job')}`,
        jobTags(job),
        el('small.reason', job.reason),
      ),
    ],
    () => [
      jobEvidence(job),
      alike.length > 0 && el('p.aside', 'Likewise: ', jobList(alike)),
      blocked.length > 0 && el('p.aside', 'So these did not run: ', jobList(blocked)),
    ],
    position < 2,
  );
}

function failuresSection() {
  const red = redJobs();
  const keyOf = (job) =>
    JSON.stringify([job.allow_failure, job.cause?.text ?? [job.base, job.reason]]);
  const kinds = [...groupBy(red, keyOf).values()];
  const title = wentWrong(run) ? 'What went wrong' : 'Failures that are allowed';
  if (jobs.length > 1)
    return (
      red.length > 0 &&
      section(
        title,
        el('small', `in ${whole(red.length)} of ${count(counted.length, 'job')}`),
        pager(kinds, 5, failureEntry),
      )
    );
  const told = present(red.map(jobEvidence));
  return told.length > 0 && section(title, null, told);
}

function flakySection() {
  const tries = logs.filter(
    (log) => log.job.flaky && log.red && log.job.attempts[log.attempt]?.verdict === 'failed',
  );
  const draw = (log, position) =>
    entry(
      '',
      [
        sign(LOOKS.flaky),
        el(
          'span.name',
          joined(log.job.name, attemptName(log)),
          el('small.reason', log.job.attempts[log.attempt].reason),
        ),
      ],
      () => evidence(log.cause, log),
      position === 0,
    );
  return (
    tries.length > 0 &&
    section('Flaky jobs', el('small', 'failed, then passed on a retry'), pager(tries, 5, draw))
  );
}

const shellWord = (word) =>
  /^[\w./:=@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function commandLine(...words) {
  const ssh = heading.came_over_ssh && ['--ssh', 'DESTINATION'];
  return present(['slurm-ci', words, ssh]).map(shellWord).join(' ');
}

function shellCommand(job) {
  const step = redLog(job)?.step;
  return commandLine('shell', run.run, job.name, step && ['--step', step]);
}

function command(purpose, text) {
  const code = el('code', text);
  const click = async ({ target }) => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(text).then(
      () => (target.textContent = 'Copied'),
      () => {},
    );
  };
  return el(
    'div',
    el('p.aside', purpose),
    el('div.command', code, el('button', { click, title: `Copy: ${purpose}` }, 'Copy')),
  );
}

function commandsSection() {
  const [red] = redJobs().filter((job) => job.slurm.nodes);
  // rerun takes no comparison, whose sides are measured together.
  const repeatable = !run.comparison.base && jobs.some((job) => job.verdict !== 'passed');
  const polled = run.trigger === 'poll' && run.pull_request;
  const comment = `/slurm-ci rerun${run.fork ? ` sha=${run.commit}` : ''}`;
  const commands = present([
    repeatable && command('Run again the jobs that did not pass', commandLine('rerun', run.run)),
    repeatable && polled && command('The same as a comment on the pull request', comment),
    red &&
      command(
        `Open a shell on a compute node, in the workspace of job ‘${red.name}’`,
        shellCommand(red),
      ),
    run.command &&
      command(
        `Run it all afresh${run.commit ? `, in a checkout of ${shortCommit(run.commit)}` : ''}`,
        run.command,
      ),
  ]);
  return (
    commands.length > 0 &&
    section(
      'Run it again',
      null,
      commands,
      heading.came_over_ssh &&
        el(
          'p.aside',
          'This run came over ssh. DESTINATION is how you reach the cluster, as in ',
          'user@login.example.org. On the cluster itself, leave --ssh out.',
        ),
    )
  );
}
