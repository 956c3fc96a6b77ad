// Charts. Shapes stretch with the page, while labels and dots are placed in percent and do not.

const TIME_STEPS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
];
const DAY = 86400;

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
}

function timeStep(rough) {
  if (rough < 1) return roundStep(rough);
  return TIME_STEPS.find((step) => step >= rough) ?? DAY * roundStep(rough / DAY);
}

/** An axis: at() gives a value's place from 0 to 1. With `widen`, both ends are round. */
function axis(low, high, { label = number, step = roundStep, parts = 4, widen = false } = {}) {
  if (!(high - low > Math.abs(high) * 1e-12)) {
    [low, high] = low ? [low - Math.abs(low) / 10, low + Math.abs(low) / 10] : [0, 1];
  }
  const size = step((high - low) / parts);
  if (widen) [low, high] = [Math.floor(low / size) * size, Math.ceil(high / size) * size];
  const first = Math.ceil(low / size - 1e-6);
  const length = Math.floor(high / size + 1e-6) - first + 1;
  const ticks = Array.from({ length }, (_, i) => (first + i) * size);
  return { at: (value) => (value - low) / (high - low), ticks, label };
}

const timeAxis = (high, options) => axis(0, high, { label: duration, step: timeStep, ...options });

function tickLabels({ ticks, at, label }, side) {
  const place = (tick) => percent(side === 'top' ? 1 - at(tick) : at(tick));
  return ticks.map((tick) => el('span', { style: `${side}:${place(tick)}` }, label(tick)));
}

/** The handlers of a plot. They call `show` with the chosen point, or with nothing. */
function chartControls(unordered, { left, top }, show) {
  const points = [...unordered].sort((a, b) => a.x - b.x);
  let [chosen, byMouse] = [null, false];
  const choose = (point) => show((chosen = point));
  const follow = (event) => event.currentTarget.parentNode.querySelector('[aria-live] a')?.click();
  function aim(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const distance = (one) =>
      Math.abs(box.left + left(one) * box.width - event.clientX) +
      Math.abs(box.top + top(one) * box.height - event.clientY) / 20;
    byMouse = event.pointerType === 'mouse';
    choose(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
    event.currentTarget.style.cursor = chosen.leads ? 'pointer' : '';
  }
  function keydown(event) {
    const to = keyTarget(event.key, points.indexOf(chosen), points.length);
    if (event.key === 'Enter') follow(event);
    if (!known(to)) return;
    event.preventDefault();
    choose(points[to] ?? chosen);
  }
  return {
    pointermove: aim,
    pointerdown: aim,
    pointerleave: () => byMouse && choose(null),
    // A finger only chooses; the link is then below the plot.
    click: (event) => byMouse && follow(event),
    focus: () => choose(chosen ?? points.at(-1)),
    keydown,
  };
}

/**
 * Layers are {kind, tone, points}, where kind is curve, guide, area, dots or columns (with a width)
 * and a point is {x, y, says, leads, tone, marked}. The pointer or the arrow keys choose one, to
 * show what it says; a click or Enter goes where it leads.
 */
function chart({ title, value, remark, note, x, y, layers }) {
  const left = (point) => x.at(point.x);
  const top = (point) => 1 - y.at(point.y);
  const spot = (point) => `${(left(point) * 100).toFixed(2)} ${(top(point) * 100).toFixed(2)}`;
  const place = (point) => `left:${percent(left(point))};top:${percent(top(point))}`;
  const path = (classes, d) => svg('path', { class: classes, d });
  const line = (points) => `M${points.map(spot).join('L')}`;
  const shape = ({ kind, tone, points, width }) => {
    if (kind !== 'columns')
      return path(`${kind} ${tone}`, line(points) + (kind === 'area' ? 'Z' : ''));
    const corners = (point) =>
      [
        [-1, 0],
        [-1, point.y],
        [1, point.y],
        [1, 0],
      ].map(([side, height]) => ({ x: point.x + (side * width) / 2, y: height }));
    return path(`column ${tone}`, points.map((point) => `${line(corners(point))}Z`).join(''));
  };
  const dots = ({ tone, points }) =>
    points.map((point) =>
      el(`i.${point.tone ?? tone}${point.marked ? '.marked' : ''}`, { style: place(point) }),
    );

  layers = layers.filter((layer) => layer && layer.points.length);
  const telling = layers.flatMap((layer) => layer.points).filter((point) => point.says);
  const readout = el('p.aside', { 'aria-live': 'polite' }, remark);
  const cursor = el('i.cursor', { hidden: '' });
  const controls = chartControls(telling, { left, top }, (point) => {
    readout.replaceChildren(point ? link(point.leads, point.says) : (remark ?? ''));
    cursor.style.cssText = point ? place(point) : '';
    cursor.hidden = !point;
  });
  const label = `${title}: the arrow keys choose a point`;
  return el(
    'figure',
    el('figcaption', el('h3', title), value && el('b', value)),
    note,
    el(
      'div.plot',
      telling.length ? { tabindex: 0, role: 'group', 'aria-label': label, ...controls } : {},
      svg(
        'svg',
        { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true },
        path('rule', y.ticks.map((tick) => `M0 ${100 - y.at(tick) * 100}H100`).join('')),
        layers.filter((layer) => layer.kind !== 'dots').map(shape),
      ),
      layers.filter((layer) => layer.kind === 'dots').map(dots),
      cursor,
      el(`div.ticks.x${x.ticks.length > 5 ? '.many' : ''}`, tickLabels(x, 'left')),
      el('div.ticks.y', tickLabels(y, 'top')),
    ),
    readout,
  );
}

/** When a metric began to regress, if it still does. `runs` are oldest first. */
function regressionNote(runs, leadsTo) {
  const good = runs.findLastIndex((run) => !run.regressed);
  const first = runs[good + 1];
  return (
    first &&
    el(
      'p.toned.bad',
      good < 0 ? 'Regressed at least since ' : 'Regressed since ',
      link(leadsTo(first), joined(dayText(runTime(first.run)), shortCommit(first.commit))),
    )
  );
}

/** A metric's values, a run at a time, with the latest baseline and where a regression begins. */
function trendChart(trend, title, leadsTo) {
  const { baseline, tolerance, better, value } = trend.latest;
  const runs = [...trend.points].reverse();
  const last = runs.length - 1;
  const points = runs.map((run, i) => ({
    x: i,
    y: run.value,
    tone: run.regressed ? 'bad' : 'plain',
    marked: i === last || run.regressed,
    says: joined(
      number(run.value),
      run.regressed && 'regressed',
      dayText(runTime(run.run)),
      shortCommit(run.commit),
      run.run,
    ),
    leads: leadsTo(run),
  }));
  const oneDay = runs[0].run.slice(0, 8) === runs[last].run.slice(0, 8);
  const when = oneDay ? (time) => new Date(time * 1000).toISOString().slice(11, 16) : dayText;
  const sides = { higher: [-1], lower: [1] }[better] ?? [-1, 1];
  const limits =
    known(baseline) && known(tolerance)
      ? sides.map((side) => baseline + side * tolerance * Math.abs(baseline))
      : [];
  const level = (tone, y) => ({
    kind: 'guide',
    tone,
    points: [
      { x: -0.5, y },
      { x: last + 0.5, y },
    ],
  });
  const values = present([points.map((one) => one.y), baseline, limits]);
  const [low, high] = [least(values), most(values)];
  // An axis that hugs a steady metric would make a cliff of its noise.
  const margin = Math.max(0, Math.abs(high) / 10 - (high - low)) / 2;
  return chart({
    title,
    value: number(value),
    note: regressionNote(runs, leadsTo),
    remark: joined(
      better && `${better} is better`,
      trend.gpu_model,
      trend.sandbox && 'sandbox',
      known(baseline) ? `baseline ${number(baseline)}` : known(tolerance) && 'no baseline',
      limits.length > 0 && `limit ${limits.map(number).join(' and ')}`,
    ),
    x: axis(-0.5, last + 0.5, { label: (i) => when(runTime(runs[i].run)), step: Math.ceil }),
    y: axis(low - margin, high + margin, { widen: true }),
    layers: [
      known(baseline) && level('quiet', baseline),
      ...limits.map((limit) => level('bad', limit)),
      { kind: 'curve', tone: 'plain', points },
      { kind: 'dots', points: points.filter((one) => one.marked || runs.length <= 40) },
    ],
  });
}

/** `leadsTo` says where a point leads. */
function trendGrid(trends, titleOf, leadsTo) {
  const urgent = [...trends].sort((a, b) => b.latest.regressed - a.latest.regressed);
  return pager(urgent, 6, (trend) => trendChart(trend, titleOf(trend), leadsTo), el('div.grid'));
}
