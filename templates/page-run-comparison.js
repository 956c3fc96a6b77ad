// The two sides of a comparison, in page-run.js.

function sideCard(title, commit, some) {
  const [worst] = worstFirst(some);
  const look = lookOf(worst);
  const log = mainLog(worst);
  return el(
    `div.side.stack.${look.tone}`,
    el('div.bar', el('h3', title), link(commitUrl(run, commit), shortCommit(commit))),
    el('p.outcome', sign(look), el('span.toned', some.length > 1 ? tally(some) : look.word)),
    wentWrong(worst) && el('p', joined(some.length > 1 && worst.name, worst.reason)),
    worst.cause && el('p.why', worst.cause.text),
    log &&
      el('p', logLink(log, some.length > 1 ? `Open the log of ${worst.name}` : 'Open the log')),
  );
}

/** A test that changed leads to the log of the side on which it has something to say. */
function changedTestLink([change, ...rest], byName) {
  const side = ['fixed', 'lost'].includes(change.text) ? 'before' : 'after';
  const name = rest.at(-1).text;
  const test = byName
    .get(name)
    ?.find(
      ({ job }) => job.side === side && (rest.length < 2 || job.name === `${side}/${rest[0].text}`),
    );
  return [change, ...rest.slice(0, -1), link(test && testAddress(test), name)];
}

/** The table calls a step's row by the name of its workflow output, which says nothing here. */
function plainStepName(cell) {
  const isStep = cell.text?.endsWith('_rc') && !counted.some((job) => cell.text in job.metrics);
  return isStep ? `exit code of ${cell.text.slice(0, -3)}` : cell;
}

function comparisonSections() {
  const [outcomes, changes] = sheets.sides;
  const { base } = run.comparison;
  const side = (name) => jobs.filter((job) => job.side === name);
  const byName = groupBy(tests, (test) => test.name);
  const url = changesUrl(run, base, run.commit);
  return [
    section(
      'Before and after',
      url && link(url, 'See the changes'),
      el(
        'div.grid',
        sideCard('Before', base, side('before')),
        sideCard('After', run.commit, side('after')),
      ),
      sheetTable(outcomes, (cells) => cells.map((cell, i) => (i < 2 ? plainStepName(cell) : cell))),
    ),
    changes &&
      section(
        changes.title,
        el('small', 'a lost test ran only before, an added one only after'),
        sheetTable(changes, (cells) => changedTestLink(cells, byName)),
      ),
  ];
}
