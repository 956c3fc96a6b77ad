// What both pages are made of. Text from a run only ever becomes a text node or an attribute.
'use strict';

/** Calls handlers[kind] with the value of each record, in order. */
function readRecords(handlers) {
  for (const line of document.getElementById('records').textContent.split('\n')) {
    const gap = line.indexOf(' ');
    let value;
    try {
      value = JSON.parse(line.slice(gap));
    } catch {
      continue; // A file that a job could reach may hold anything.
    }
    if (value) handlers[line.slice(0, gap)](value);
  }
}

const present = (parts) => parts.flat(Infinity).filter((part) => part || part === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of present(children)) node.append(child);
  return node;
}

/** el('p.aside', {title: 'x'}, children...); the attributes may be left out. */
function el(spec, ...rest) {
  const [tag, ...classes] = spec.split('.');
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(' ');
  return fill(node, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const known = (value) => typeof value === 'number';
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const percent = (fraction) => `${(fraction * 100).toFixed(3)}%`;
const whole = (value) => value.toLocaleString('en');
const count = (value, noun) => `${whole(value)} ${noun}${value === 1 ? '' : 's'}`;
const joined = (...parts) => present(parts).join(' · ');
const shortCommit = (commit) => commit?.slice(0, 10);
const testedCommit = (run) =>
  run.uncommitted ? `${shortCommit(run.commit)} with uncommitted changes` : shortCommit(run.commit);
const dayText = (time) =>
  new Date(time * 1000).toLocaleDateString('en', {
    day: 'numeric',
    month: 'short',
    timeZone: 'UTC',
  });
const timeText = (iso) => iso && `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;

const isWebAddress = (address) => /^https?:\/\//i.test(address);

/** Plain text where there is nowhere to go. Only this page and the web are gone to. */
function link(address, ...content) {
  return isWebAddress(address) || /^#/.test(address)
    ? el('a', { href: address }, content)
    : el('span', content);
}

/** These take a run, or whatever has its keys, and give a false value where it is not on GitHub. */
function repositoryUrl({ server, repository }, ...path) {
  const valid = isWebAddress(server) && /^[\w.-]+\/[\w.-]+$/.test(repository);
  return (
    valid && path.every(Boolean) && [server, repository, ...path.map(encodeURIComponent)].join('/')
  );
}
const commitUrl = (run, commit = run.commit) => repositoryUrl(run, 'commit', commit);
const pullUrl = (run) => repositoryUrl(run, 'pull', run.pull_request);
const changesUrl = (run, from, to) =>
  repositoryUrl(run, 'compare', from && to && `${from}...${to}`);
const workflowUrl = (run) =>
  repositoryUrl(
    run,
    'actions',
    'runs',
    run.workflow_run,
    ...(run.workflow_attempt > 1 ? ['attempts', run.workflow_attempt] : []),
  );
const logsUrl = (run) => (isWebAddress(run.logs_url) && run.logs_url) || workflowUrl(run);

function runTime(id) {
  return Date.parse(id.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6Z')) / 1000;
}

function number(value) {
  const size = Math.abs(value);
  if (size >= 1e6 || (size && size < 1e-4)) return value.toExponential(3).replace(/\.?0*e\+?/, 'e');
  return String(size >= 1000 ? Math.round(value) : Number(value.toPrecision(4)));
}

function duration(seconds) {
  if (!known(seconds)) return '';
  if (seconds < 9.95) return `${Number(seconds.toFixed(seconds < 0.995 ? 2 : 1))}s`;
  const all = Math.round(seconds);
  const two = (size, unit, small, smallUnit) => {
    const rest = Math.floor((all % size) / small);
    return Math.floor(all / size) + unit + (rest ? String(rest).padStart(2, '0') + smallUnit : '');
  };
  if (all < 60) return `${all}s`;
  if (all < 3600) return two(60, 'm', 1, 's');
  return all < 86400 ? two(3600, 'h', 60, 'm') : two(86400, 'd', 3600, 'h');
}

function gpuHours(seconds) {
  const hours = seconds / 3600;
  if (hours < 0.005) return hours > 0 ? '<0.01' : '0';
  return hours.toFixed(hours < 10 ? 2 : 1);
}

/** Where a key leads from position `at` in a row of things, if it is a key for that. */
const keyTarget = (key, at, length) =>
  ({ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: length - 1 })[key];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Each verdict has a shape too, for those who cannot tell the colours apart.
const CROSS = 'M8.5 8.5l7 7m0-7l-7 7';
const BANG = 'M12 7v6m0 4v0';
const TICK = 'M7.5 12.5l3 3l6-7';
const LOOKS = {
  refused: { word: 'refused', tone: 'fault', path: BANG },
  failed: { word: 'failed', tone: 'bad', path: CROSS },
  out_of_memory: { word: 'out of memory', tone: 'bad', path: CROSS },
  timeout: { word: 'timed out', tone: 'bad', path: 'M12 7v5.5l3.5 2' },
  cancelled: { word: 'cancelled', tone: 'quiet', path: 'M8 16l8-8' },
  infrastructure: { word: 'cluster fault', tone: 'fault', path: BANG },
  unfinished: { word: 'unfinished', tone: 'plain', path: 'M7.5 12v0m4.5 0v0m4.5 0v0' },
  flaky: { word: 'passed on a retry', tone: 'shaky', path: TICK },
  passed: { word: 'passed', tone: 'good', path: TICK },
  skipped: { word: 'skipped', tone: 'quiet', path: 'M8 12h8' },
};
const RANKS = Object.values(LOOKS);

/** Of a run or a job. A finished one without a verdict was refused. */
function lookOf({ verdict, flaky, state = 'finished' }) {
  if (flaky && verdict === 'passed') return LOOKS.flaky;
  return LOOKS[state === 'finished' ? (verdict ?? 'refused') : 'unfinished'];
}

function sign({ tone, word, path }) {
  return svg(
    'svg',
    { class: `sign ${tone}`, viewBox: '0 0 24 24', role: 'img', 'aria-label': word },
    svg('circle', { cx: 12, cy: 12, r: 12 }),
    svg('path', { d: path }),
  );
}

function tally(items) {
  const groups = groupBy(items, lookOf);
  return RANKS.filter((look) => groups.has(look))
    .map((look) => `${whole(groups.get(look).length)} ${look.word}`)
    .join(', ');
}

function masthead(...parts) {
  return el(
    'div.masthead',
    present(['slurm-ci', parts]).map((part) => el('span', part)),
  );
}

/** Each is [name, value, remark]. */
function figures(all) {
  const figure = ([name, value, remark]) =>
    el('div', el('dt', name), el('dd', el('b', value), remark && el('small', remark)));
  return el('dl.figures', all.filter((one) => one && one[1]).map(figure));
}

function header(look, title, lines, below) {
  return el(
    'header',
    el(`div.verdict.${look.tone}`, look.path && sign(look), el('div', el('h1', title), lines)),
    below,
  );
}

function section(title, aside, ...content) {
  return el('section', el('div.bar', el('h2', title), aside), content);
}

/** Draws `size` items, and more on request. Its show() replaces them. */
function pager(items, size, draw, holder = el('div'), frame = holder) {
  let shown = 0;
  const button = el('button', { click: showMore });
  const nothing = el('p.aside', 'Nothing matches.');
  function more(amount) {
    holder.append(...items.slice(shown, shown + amount).map((item, i) => draw(item, shown + i)));
    shown = Math.min(items.length, shown + amount);
    button.textContent = `Show more (${whole(items.length - shown)} left)`;
    button.hidden = shown === items.length;
    nothing.hidden = shown > 0;
  }
  function showMore() {
    const first = shown;
    more(Math.max(size, 50));
    // The keyboard goes on from the first new item.
    fill(holder.children[first], { tabindex: -1 }, []).focus({ preventScroll: true });
  }
  function show(others) {
    [items, shown] = [others, 0];
    holder.replaceChildren();
    more(size);
  }
  more(size);
  return Object.assign(el('div.pager', frame, nothing, button), { show });
}

function searchBox(list, items, textOf, what) {
  const input = ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    list.show(
      items.filter((item) => {
        const text = textOf(item).toLowerCase();
        return words.every((word) => text.includes(word));
      }),
    );
  };
  return el('input', {
    type: 'search',
    placeholder: `Find ${what}`,
    'aria-label': `Find ${what}`,
    input,
  });
}

/**
 * A column's name starts with '>' to be set to the right. A cell is text, a node or {text, tone}.
 * On a phone, each row of a wide table becomes a few lines.
 */
function table(columns, items, cellsOf, size = 20) {
  const side = (i) => (columns[i].startsWith('>') ? '.right' : '');
  const cell = (value, i) => {
    const { text, tone } = value?.constructor === Object ? value : { text: value };
    const long = (text?.textContent ?? text)?.length > 32;
    return el(
      `td${side(i)}${tone ? `.${tone}` : ''}${long ? '.long' : ''}`,
      { 'data-name': columns[i].replace('>', '') },
      text,
    );
  };
  const head =
    columns.some(Boolean) &&
    el(
      'thead',
      el(
        'tr',
        columns.map((name, i) => el(`th${side(i)}`, name.replace('>', ''))),
      ),
    );
  const body = el('tbody');
  return pager(
    items,
    size,
    (item) => el('tr', cellsOf(item).map(cell)),
    body,
    el('div.scroll', el(columns.length > 3 ? 'table.wide' : 'table', head, body)),
  );
}

/** A row whose content is made when it is first opened. */
function entry(spec, summary, content, open) {
  const node = el(`details.entry${spec}`, el('summary', summary));
  const make = () =>
    node.open && node.children.length === 1 && node.append(el('div.stack', content()));
  node.addEventListener('toggle', make);
  node.open = Boolean(open);
  make();
  return node;
}

function showPage(...parts) {
  fill(document.querySelector('main'), {}, parts);
}
