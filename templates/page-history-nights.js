// The nightly series of page-history.js.

const NIGHTS_MAX = 400;

/** Each has its nights, newest first. Those of older releases do not name their series. */
function nightlySeries() {
  const nights = runs.filter((run) => run.trigger === 'nightly');
  const titleOf = (night) => joined(several && night.repository, night.branch, night.name);
  return [...groupBy(nights, titleOf)].flatMap(([title, all]) => {
    const commands = new Set(present(all.map((night) => night.series)));
    if (commands.size < 2) return [{ title, nights: all, ...redSpell(all) }];
    return [...groupBy(all, (night) => night.series)].map(([command, some]) => ({
      title: joined(title, command?.replace(/^slurm-ci nightly ?/, '') ?? 'earlier nights'),
      nights: some,
      ...(command && redSpell(some)),
    }));
  });
}

/** The nights on which the code has failed since the last green one. A cluster fault is neither. */
function redSpell(nights) {
  const green = nights.find((night) => night.verdict === 'passed');
  const since = green ? nights.slice(0, nights.indexOf(green)) : nights;
  return { green, red: since.filter((night) => lookOf(night).tone === 'bad') };
}

const nightLink = (night) => link(addressOf(night), dayText(runTime(night.run)));
const commitLink = (run) => link(commitUrl(run), testedCommit(run));

function turnText({ green, red }) {
  const first = red.at(-1);
  const changes = green && changesUrl(first, green.commit, first.commit);
  return el(
    'div.turn',
    el(
      'p',
      el('span.toned.bad', green ? 'Red since ' : 'Red at least since ', nightLink(first)),
      [', at ', commitLink(first), `; ${count(red.length, 'red night')}. `],
      green && ['Last green on ', nightLink(green), ', at ', commitLink(green), '. '],
      green?.commit === first.commit
        ? 'The commit is the same.'
        : changes && link(changes, 'See what changed'),
    ),
    el('p.why', first.cause ?? first.reason),
  );
}

/** The strip is one stop for the Tab key; the arrow keys move within it. */
function moveAlong(event, tiles) {
  const to = tiles[keyTarget(event.key, tiles.indexOf(event.target), tiles.length)];
  if (!to) return;
  event.preventDefault();
  [event.target.tabIndex, to.tabIndex] = [-1, 0];
  to.focus();
}

/** A tile for each run, and a gap for each day without one. */
function strip(series) {
  const { title, nights, red } = series;
  const told = el('p.told');
  const tell = (night) =>
    told.replaceChildren(
      nightLink(night),
      ': ',
      el(`span.toned.${lookOf(night).tone}`, lookOf(night).word),
      ` ${night.cause ?? night.reason ?? ''} `,
      el('small', commitLink(night)),
    );
  const tile = (night) =>
    el(
      `a.${lookOf(night).tone}${night === red?.at(-1) ? '.turned' : ''}`,
      {
        href: addressOf(night),
        'aria-label': `${dayText(runTime(night.run))}: ${lookOf(night).word}`,
        tabindex: night === nights[0] ? 0 : -1,
        focus: () => tell(night),
        pointerenter: () => tell(night),
      },
      sign(lookOf(night)),
      dateLabel(runDay(night)),
    );
  const gap = (day) => el('span.none', { title: `${dayText(day * DAY)}: no run` }, dateLabel(day));
  const byDay = groupBy([...nights].reverse(), runDay);
  const slots = [];
  for (let day = runDay(nights.at(-1)); day <= today; day++) {
    slots.push(...(byDay.get(day) ?? (day < today ? [day] : [])));
  }
  const tiles = slots.slice(-NIGHTS_MAX).map((slot) => (known(slot) ? gap(slot) : tile(slot)));
  const links = tiles.filter((one) => one.href);
  tell(nights[0]);
  return el(
    'div.stack.series',
    el('div.bar', el('h3', title), el('small', tally(nights))),
    red?.length > 0 && turnText(series),
    el('div.nights', { keydown: (event) => moveAlong(event, links) }, tiles),
    told,
  );
}

/** The day of the month, or on its first the month. */
function dateLabel(day) {
  const [month, date] = dayText(day * DAY).split(' ');
  return el('small', date === '1' ? el('b', month) : date);
}

function nightsSection(all) {
  const legend = [
    ['good', 'passed'],
    ['bad', 'the code failed'],
    ['fault', 'cluster fault (!) or flaky (✓)'],
    ['quiet', 'skipped or cancelled'],
  ].map(([tone, word]) => el('span', el(`i.${tone}`), word));
  const isRed = (series) => series.red?.length > 0;
  const redFirst = [...all].sort((a, b) => isRed(b) - isRed(a));
  return all.length > 0 && section('Nights', el('div.legend', legend), redFirst.map(strip));
}
