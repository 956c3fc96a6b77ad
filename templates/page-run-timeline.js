// The timeline of page-run.js, and what each job shows when it is opened.

const MANY_JOBS = 12;

/** A step without a verdict was cut short by whatever ended its job. */
const stepTone = (job, step) => lookOf(step.verdict ? { verdict: step.verdict } : job).tone;

/** [{from, length, tone, label}], in seconds after the run was created. */
function spansOf(job) {
  const spans = [];
  let clock = 0;
  for (const attempt of job.carried_from ? [] : job.attempts) {
    const last = attempt === job.attempts.at(-1);
    const [from, queued, ran] = [
      attempt.submitted ?? clock,
      attempt.queue_seconds ?? 0,
      attempt.run_seconds ?? 0,
    ];
    const start = from + queued;
    const steps = last ? job.steps.filter((step) => known(step.started)) : [];
    const tone = lookOf(last ? job : attempt).tone;
    if (queued) spans.push({ from, length: queued, tone: 'queued', label: 'queued' });
    if (steps.length) spans.push({ from: start, length: ran, tone: 'quiet.idle', label: '' });
    else if (ran)
      spans.push({ from: start, length: ran, tone, label: lookOf(last ? job : attempt).word });
    for (const step of steps) {
      const length = step.seconds ?? Math.max(ran - step.started, 0);
      spans.push({
        from: start + step.started,
        length,
        tone: stepTone(job, step),
        label: step.name,
      });
    }
    clock = start + ran;
  }
  return spans;
}

function track(spans, end, labelled) {
  return el(
    'div.track',
    spans.map(({ from, length, tone, label }) =>
      el(
        `i.${tone}`,
        {
          style: `left:${percent(from / end)};width:${percent(length / end)}`,
          title: joined(label, duration(length)),
        },
        labelled && el('span', label),
      ),
    ),
  );
}

function stepsTable(job) {
  const end = most(job.steps.map((step) => (step.started ?? 0) + (step.seconds ?? 0))) || 1;
  const outcome = (step) =>
    step.reason ?? (step.verdict ? '' : known(step.started) ? 'cut short' : 'did not run');
  return table(['step', '>exit code', '>time', '', ''], job.steps, (step) => [
    logLink(stepLog(job, step.name), step.name),
    { text: String(step.exit_code ?? '–'), tone: step.verdict ? stepTone(job, step) : 'quiet' },
    duration(step.seconds),
    known(step.seconds) &&
      track([{ from: step.started ?? 0, length: step.seconds, tone: stepTone(job, step) }], end),
    outcome(step),
  ]);
}

/** Links to those of the logs that are not empty. */
function logLinks(some) {
  return some
    .filter((log) => log.bytes > 0)
    .map((log) => [' · ', logLink(log, log.step && 'log of ', partName(log))]);
}

function earlierAttempt(job, attempt, i) {
  return el(
    'p.aside',
    el(`span.toned.${lookOf(attempt).tone}`, `Attempt ${i + 1}`),
    ' ',
    joined(attempt.reason, attempt.nodes, attempt.slurm_id && `Slurm job ${attempt.slurm_id}`),
    logLinks(job.logs.filter((log) => log.attempt === i)),
  );
}

function slurmLine(job) {
  const { id, state, partition, nodes } = job.slurm;
  const queued = known(job.queue_seconds) && `queued for ${duration(job.queue_seconds)}`;
  return el(
    'p.aside',
    id ? joined(`Slurm job ${id}`, state, partition, nodes, job.gpu.model, queued) : 'No Slurm job',
    logLinks(job.logs.filter((log) => !log.step && isLatest(log))),
  );
}

function jobDetails(job) {
  const look = lookOf(job);
  return [
    jobs.length > 1 &&
      el('p', el(`span.toned.${look.tone}`, look.word), job.reason && ` · ${job.reason}`),
    carriedNote(job),
    slurmLine(job),
    job.attempts.slice(0, -1).map((attempt, i) => earlierAttempt(job, attempt, i)),
    job.steps.some((step) => known(step.started)) && stepsTable(job),
    job.cache.reason &&
      el('p.aside', `Cache: ${joined(job.cache.warm ? 'warm' : 'cold', job.cache.reason)}`),
    job.workspace && el('p.aside', 'Workspace: ', el('code', job.workspace)),
    jobs.length > 1 &&
      wentWrong(job) &&
      job.slurm.nodes &&
      command('Open a shell in its workspace', shellCommand(job)),
  ];
}

function timelineSection() {
  const spans = new Map(jobs.map((job) => [job, spansOf(job)]));
  const end = Math.max(
    most([...spans.values()].flat().map((span) => span.from + span.length)),
    0.01,
  );
  const many = jobs.length > MANY_JOBS;
  const order = many ? worstFirst(jobs) : jobs;
  let opened = jobs.length === 1 ? jobs[0] : null;
  const lanes = pager(order, MANY_JOBS, (job) =>
    entry(
      '.lane',
      [
        sign(lookOf(job)),
        el('span.name', job.name, jobTags(job)),
        track(spans.get(job), end, true),
        el('small.took', duration(job.run_seconds)),
      ],
      () => jobDetails(job),
      job === opened,
    ),
  );
  const cell = (job) =>
    el(`button.${lookOf(job).tone}`, {
      title: `${job.name}: ${lookOf(job).word}`,
      tabindex: -1,
      click: () => {
        opened = job;
        lanes.show([job, ...order.filter((other) => other !== job)]);
      },
    });
  return section(
    jobs.length > 1 ? 'Jobs' : 'Steps',
    [
      jobs.length > 1 && el('small', tally(jobs)),
      many &&
        searchBox(
          lanes,
          order,
          (job) => joined(job.name, lookOf(job).word, job.reason, job.slurm.nodes),
          'a job',
        ),
    ],
    many && el('div.mosaic', jobs.map(cell)),
    el('div', el('div.ruler', tickLabels(timeAxis(end, { parts: 6 }), 'left')), lanes),
  );
}
